/* Reading dates by a compiled format. */
#include "value/calendar.h"
#include "value/characters.h"

typedef struct {
	int values[FX_NUMERIC_FIELDS];
	int east; /* seconds */
	Date date;
} Reading;

static const Reading defaults = { .values = { [FX_YEAR] = 1970,
	                              [FX_MONTH] = 1,
	                              [FX_DAY_OF_MONTH] = 1,
	                              [FX_HOUR_OF_12] = 12,
	                              [FX_WEEKDAY] = -1 } };

static inline bool
take_number(Text *text, DateItem item, int *value)
{
	size_t len = 0, most;
	int number = 0;

	if (item.byte == ' ' && fx_take_byte(text, ' '))
		item.width = item.least = 1;
	for (most = fx_min(item.width, text->len); len < most && fx_is_digit(text->ptr[len]); len++)
		number = 10 * number + (text->ptr[len] - '0');
	fx_take_bytes(text, len);
	*value = number;
	return len >= item.least;
}

/* A space stands for any run of them, and a letter for itself in either case. */
static inline bool
take_literal(Text *text, char byte)
{
	if (byte != ' ')
		return fx_take_byte(text, byte) ||
		       (fx_is_letter(byte) && fx_take_byte(text, (char)(byte ^ ' ')));

	/* The spaces may have gone to an earlier one of the format, or be Unicode's narrow one. */
	size_t len = text->len;
	if (fx_starts(*text, FX_TEXT("\u202F")))
		fx_take_bytes(text, FX_TEXT("\u202F").len);
	while (fx_take_byte(text, ' '))
		;
	return text->len < len || text->ptr[-1] == ' ';
}

static bool
take_epoch(Text *text, int64_t *seconds)
{
	bool negative = fx_take_byte(text, '-');
	Text digits = fx_take_digits(text);
	Units units = 0;

	if (digits.len == 0 || digits.len > 18)
		return false;
	fx_extend_units(&units, digits);
	*seconds = (int64_t)(negative ? -units : units);
	return true;
}

static bool
take_item(Text *text, DateItem item, Reading *reading)
{
	switch (item.field) {
	case FX_LITERAL:
		return take_literal(text, item.byte);
	case FX_MONTH_NAME:
		return (reading->values[FX_MONTH] = fx_take_month(text)) > 0;
	case FX_WEEKDAY_NAME:
		return (reading->values[FX_WEEKDAY] = fx_take_weekday(text)) > 0;
	case FX_FRACTION:
		return fx_take_fraction(text, &reading->date);
	case FX_MERIDIEM:
		reading->values[FX_HOUR] = take_literal(text, 'P') ? 12 : 0;
		return (reading->values[FX_HOUR] || take_literal(text, 'A')) &&
		       take_literal(text, 'M');
	case FX_ZONE:
		return fx_take_zone(text, &reading->east);
	case FX_EPOCH:
		return take_epoch(text, &reading->date.seconds);
	default:
		return take_number(text, item, &reading->values[item.field]);
	}
}

static inline Civil
civil_of(const DateFormat *format, const int *values)
{
	Civil civil = { values[FX_YEAR], values[FX_MONTH], values[FX_DAY_OF_MONTH] };

	if (fx_format_has(format, FX_SHORT_YEAR))
		civil.year = format->first_year +
		             (values[FX_SHORT_YEAR] + 100 - format->first_year % 100) % 100;
	return civil;
}

static bool
add_day(const DateFormat *format, Reading *reading)
{
	const int *values = reading->values;
	Civil civil = civil_of(format, values);

	if (!fx_is_day(civil))
		return false;

	int64_t days = fx_days_of(civil);
	if (fx_format_has(format, FX_DAY_OF_YEAR)) {
		if (values[FX_DAY_OF_YEAR] < 1 ||
		    values[FX_DAY_OF_YEAR] > 365 + fx_is_leap(civil.year))
			return false;
		days += values[FX_DAY_OF_YEAR] - 1;
	}
	reading->date.seconds += days * FX_DAY;
	return values[FX_WEEKDAY] < 0 || !(format->parts & FX_HAS_DAY) ||
	       values[FX_WEEKDAY] == fx_weekday(days);
}

static bool
add_time(const DateFormat *format, Reading *reading)
{
	const int *values = reading->values;
	int hour = values[FX_HOUR] + values[FX_HOUR_OF_12] % 12;
	Date *date = &reading->date;

	if (hour > 23 || values[FX_MINUTE] > 59 || values[FX_SECOND] > 59 ||
	    values[FX_HOUR_OF_12] < 1 || values[FX_HOUR_OF_12] > 12)
		return false;
	date->seconds += 3600 * hour + 60 * values[FX_MINUTE] + values[FX_SECOND] - reading->east;
	if (!(format->parts & FX_HAS_DAY))
		date->seconds = (date->seconds + FX_DAY) % FX_DAY;
	return fx_in_calendar(date->seconds);
}

/* The usual case, with each item at a known place. Failing it, read_items has the last word. */
static inline bool
read_fixed(const DateFormat *format, const char *at, Reading *reading)
{
	const DateItem *item = format->items, *end = item + format->nitems;

	for (; item < end; at += item++->width) {
		if (item->field == FX_LITERAL) {
			if (*at != item->byte)
				return false;
			continue;
		}

		int value = fx_pair_at(at);
		if (item->width == 4)
			value = 100 * value + fx_pair_at(at + 2);
		if (value < 0)
			return false;
		reading->values[item->field] = value;
	}
	return true;
}

static bool
read_items(const DateFormat *format, Text text, Reading *reading)
{
	for (size_t i = 0; i < format->nitems; i++)
		if (!take_item(&text, format->items[i], reading))
			return false;
	return text.len == 0;
}

/* Sets the top bit of some byte unless the eight from an offset fit the pattern. */
static inline uint64_t
misfits(const PlainDay *plain, const char *text, size_t at)
{
	uint64_t word, pattern, carries;

	memcpy(&word, text + at, sizeof word);
	memcpy(&pattern, plain->pattern + at, sizeof pattern);
	memcpy(&carries, plain->carries + at, sizeof carries);
	return (word ^ pattern) | ((word ^ pattern) + carries);
}

static inline int
digit_pair(const char *at)
{
	return 10 * at[0] + at[1] - 11 * '0';
}

FX_INLINE bool
read_plain_day(const PlainDay *plain, Text text, Civil *civil)
{
	if (text.len != plain->len ||
	    (misfits(plain, text.ptr, 0) | misfits(plain, text.ptr, text.len - sizeof(uint64_t))) &
	        FX_EACH_BYTE(0x80))
		return false;

	const char *year = text.ptr + plain->offsets[FX_YEAR];
	*civil = (Civil){ 100 * digit_pair(year) + digit_pair(year + 2),
		digit_pair(text.ptr + plain->offsets[FX_MONTH]),
		digit_pair(text.ptr + plain->offsets[FX_DAY_OF_MONTH]) };
	return fx_is_day(*civil);
}

bool
fx_read_plain_day(const DateFormat *format, Text text, Civil *civil)
{
	return read_plain_day(&format->plain, text, civil);
}

[[gnu::noinline]] static const char *
read_any_date(const DateFormat *format, Text text, Date *date)
{
	Reading reading = defaults;

	if (!(text.len == format->fixed_len && read_fixed(format, text.ptr, &reading)) &&
	    !read_items(format, fx_trim(text), &reading))
		return format->misspelt;
	if (!add_day(format, &reading) ||
	    (format->parts & FX_HAS_TIME && !add_time(format, &reading)))
		return format->impossible;
	*date = (Date){ reading.date.seconds, reading.date.nanos, format->parts,
		reading.date.decimals };
	return nullptr;
}

const char *
fx_parse_date(const DateFormat *format, Text text, Date *date)
{
	Civil civil;

	if (!read_plain_day(&format->plain, text, &civil))
		return read_any_date(format, text, date);
	*date = (Date){ .seconds = fx_days_of(civil) * FX_DAY, .parts = FX_HAS_DAY };
	return nullptr;
}
