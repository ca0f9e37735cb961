/* Compiling date formats, and writing dates by them. */
#include <stdlib.h>

#include "stream/stream.h"
#include "value/calendar.h"

enum { POSIX_FIRST_YEAR = 1969, ITEM_BYTES = 16 };

static const struct {
	char letter;
	DateItem item;
} directives[] = {
	{ 'Y', { FX_YEAR, 4, 4, '0' } },
	{ 'y', { FX_SHORT_YEAR, 2, 2, '0' } },
	{ 'm', { FX_MONTH, 2, 1, '0' } },
	{ 'd', { FX_DAY_OF_MONTH, 2, 1, '0' } },
	{ 'e', { FX_DAY_OF_MONTH, 2, 1, ' ' } },
	{ 'j', { FX_DAY_OF_YEAR, 3, 1, '0' } },
	{ 'H', { FX_HOUR, 2, 1, '0' } },
	{ 'I', { FX_HOUR_OF_12, 2, 1, '0' } },
	{ 'M', { FX_MINUTE, 2, 2, '0' } },
	{ 'S', { FX_SECOND, 2, 2, '0' } },
	{ 'u', { FX_WEEKDAY, 1, 1, '0' } },
	{ 'V', { FX_WEEK, 2, 1, '0' } },
	{ 'G', { FX_WEEK_YEAR, 4, 4, '0' } },
	{ 'q', { FX_QUARTER, 1, 1, '0' } },
	{ 'b', { FX_MONTH_NAME, 3, 0, 0 } },
	{ 'h', { FX_MONTH_NAME, 3, 0, 0 } },
	{ 'B', { FX_MONTH_NAME, 0, 0, 0 } },
	{ 'a', { FX_WEEKDAY_NAME, 3, 0, 0 } },
	{ 'A', { FX_WEEKDAY_NAME, 0, 0, 0 } },
	{ 'f', { FX_FRACTION, 0, 0, 0 } },
	{ 'p', { FX_MERIDIEM, 0, 0, 0 } },
	{ 'z', { FX_ZONE, 0, 0, 'z' } },
	{ 'Z', { FX_ZONE, 0, 0, 'Z' } },
	{ 's', { FX_EPOCH, 0, 0, 0 } },
	{ '%', { FX_LITERAL, 1, 0, '%' } },
};

static const struct {
	const char *name, *meaning;
} shorthands[] = {
	{ "%F", "%Y-%m-%d" },
	{ "%T", "%H:%M:%S" },
	{ "%R", "%H:%M" },
	{ "%D", "%m/%d/%y" },
};

static void
add_item(DateFormat *format, DateItem item)
{
	format->items = fx_grow(format->items, &format->cap, format->nitems + 1, sizeof item);

	/* With nothing between two numbers, only their full widths can part them. */
	DateItem *last = format->nitems > 0 ? &format->items[format->nitems - 1] : nullptr;
	if (last && last->field < FX_NUMERIC_FIELDS && item.field < FX_NUMERIC_FIELDS) {
		last->least = last->width;
		item.least = item.width;
	}
	format->items[format->nitems++] = item;
	format->fields |= 1U << item.field;
}

/* What follows a %: perhaps a minus or a number, and then a letter. */
static const char *
add_directive(DateFormat *format, Text *text)
{
	bool unpadded = fx_take_byte(text, '-');
	Text digits = fx_take_digits(text);
	Units number = 0;

	fx_extend_units(&number, digits);
	for (size_t i = 0; i < FX_COUNT(directives); i++) {
		DateItem item = directives[i].item;

		if (!fx_take_byte(text, directives[i].letter))
			continue;
		if (item.field == FX_SHORT_YEAR && digits.len == 4 && number > 0 && number <= 9900)
			format->first_year = (int)number;
		else if (item.field == FX_FRACTION && digits.len == 1)
			item.width = (uint8_t)number;
		else if (digits.len > 0)
			return "has a number after %, which only the likes of %1930y and %3f take";
		if (unpadded && item.field < FX_NUMERIC_FIELDS)
			item.byte = '\0';
		add_item(format, item);
		return nullptr;
	}
	return "has an unknown directive after %; see fx-expr(7)";
}

static const char *
take_shorthand(Text *text)
{
	for (size_t i = 0; i < FX_COUNT(shorthands); i++) {
		if (fx_starts(*text, fx_text(shorthands[i].name))) {
			fx_take_bytes(text, 2);
			return shorthands[i].meaning;
		}
	}
	return nullptr;
}

static const char *
add_items(DateFormat *format, Text text)
{
	const char *reason = nullptr, *meaning;

	while (text.len > 0 && !reason) {
		if ((meaning = take_shorthand(&text)))
			reason = add_items(format, fx_text(meaning));
		else if (fx_take_byte(&text, '%'))
			reason = add_directive(format, &text);
		else
			add_item(
			    format, (DateItem){ FX_LITERAL, 1, 0, *fx_take_bytes(&text, 1).ptr });
	}
	return reason;
}

static int
count_items(const DateFormat *format, DateField one, DateField other)
{
	int count = 0;

	for (size_t i = 0; i < format->nitems; i++)
		count += format->items[i].field == one || format->items[i].field == other;
	return count;
}

/* A format for reading must name one day, or one time, and leave nothing to guess. */
static const char *
settle_parts(DateFormat *format)
{
	int years = count_items(format, FX_YEAR, FX_SHORT_YEAR);
	int months = count_items(format, FX_MONTH, FX_MONTH_NAME);
	int days = count_items(format, FX_DAY_OF_MONTH, FX_DAY_OF_YEAR);
	int hours = count_items(format, FX_HOUR, FX_HOUR_OF_12);
	int minutes = count_items(format, FX_MINUTE, FX_MINUTE);
	int seconds = count_items(format, FX_SECOND, FX_SECOND);
	int fractions = count_items(format, FX_FRACTION, FX_FRACTION);
	int epochs = count_items(format, FX_EPOCH, FX_EPOCH);

	months += fx_format_has(format, FX_DAY_OF_YEAR);
	if (format->fields & (1U << FX_WEEK | 1U << FX_WEEK_YEAR | 1U << FX_QUARTER))
		return "has %G, %V or %q, which are only for writing";
	if (years + epochs > 1 || months > 1 || days > 1 || hours + epochs > 1 || minutes > 1 ||
	    seconds > 1)
		return "reads one part twice (%m is the month and %M the minute)";
	if (minutes > hours || seconds > minutes || fractions > seconds + epochs)
		return "has a smaller part of the time without the larger (%m is the month and %M "
		       "the minute)";
	if (months > years || days > months)
		return "leaves out the year or the month, which would have to be guessed";
	if (fx_format_has(format, FX_HOUR_OF_12) != fx_format_has(format, FX_MERIDIEM))
		return "needs %I and %p together (%H is the hour of 24)";
	format->parts = (years + epochs ? FX_HAS_DAY : 0) | (hours + epochs ? FX_HAS_TIME : 0);
	return format->parts ? nullptr : "has neither a year nor an hour";
}

static size_t
fixed_len(const DateFormat *format)
{
	size_t len = 0;

	for (size_t i = 0; i < format->nitems; i++) {
		DateItem item = format->items[i];

		if (item.field != FX_LITERAL && (item.field >= FX_NUMERIC_FIELDS || item.width % 2))
			return FX_NONE;
		len += item.width;
	}
	return len;
}

static PlainDay
plain_day(const DateFormat *format)
{
	const uint32_t fields = 1U << FX_YEAR | 1U << FX_MONTH | 1U << FX_DAY_OF_MONTH;
	PlainDay plain = {};

	if ((format->fields & ~(1U << FX_LITERAL)) != fields ||
	    format->fixed_len < sizeof(uint64_t) || format->fixed_len > sizeof plain.pattern)
		return (PlainDay){ .len = FX_NONE };
	for (const DateItem *item = format->items; item < format->items + format->nitems;
	    plain.len += item++->width) {
		bool literal = item->field == FX_LITERAL;

		memset(plain.pattern + plain.len, literal ? item->byte : '0', item->width);
		memset(plain.carries + plain.len, literal ? 0x7F : 0x7F - 9, item->width);
		if (!literal)
			plain.offsets[item->field] = (uint8_t)plain.len;
	}
	return plain;
}

DateFormat *
fx_date_format(Text text, DateUse use, const char **reason)
{
	DateFormat *format = fx_alloc(1, sizeof *format);

	format->first_year = POSIX_FIRST_YEAR;
	*reason = add_items(format, use == FX_FOR_READING ? fx_trim(text) : text);
	if (!*reason && (format->fields & ~(1U << FX_LITERAL)) == 0)
		*reason = "has no directive; write it in the manner of %d/%m/%Y";
	if (!*reason && use == FX_FOR_READING)
		*reason = settle_parts(format);
	if (*reason) {
		fx_free_date_format(format);
		return nullptr;
	}
	format->fixed_len = fixed_len(format);
	format->plain = plain_day(format);
	format->misspelt = fx_format("is not a date in the format %s", fx_show(text));
	format->impossible = fx_format("is no real date or time in the format %s", fx_show(text));
	return format;
}

void
fx_free_date_format(DateFormat *format)
{
	if (!format)
		return;
	free(format->items);
	free(format->misspelt);
	free(format->impossible);
	free(format);
}

unsigned
fx_date_parts(const DateFormat *format)
{
	return format->parts;
}

size_t
fx_date_room(const DateFormat *format)
{
	return format->nitems * ITEM_BYTES + FX_DECIMAL_BYTES;
}

static int
day_of_year(int64_t days)
{
	return (int)(days - fx_days_of((Civil){ fx_civil(days).year, 1, 1 })) + 1;
}

/* An ISO week belongs to the year of its Thursday. */
static int64_t
thursday_of(int64_t days)
{
	return days - fx_weekday(days) + 4;
}

static int
field_value(DateField field, Civil civil, int64_t days, int time)
{
	switch (field) {
	case FX_YEAR:
		return civil.year;
	case FX_SHORT_YEAR:
		return civil.year % 100;
	case FX_MONTH:
		return civil.month;
	case FX_DAY_OF_MONTH:
		return civil.day;
	case FX_DAY_OF_YEAR:
		return day_of_year(days);
	case FX_HOUR:
		return time / 3600;
	case FX_HOUR_OF_12:
		return (time / 3600 + 11) % 12 + 1;
	case FX_MINUTE:
		return time / 60 % 60;
	case FX_SECOND:
		return time % 60;
	case FX_WEEK:
		return (day_of_year(thursday_of(days)) + 6) / 7;
	case FX_WEEK_YEAR:
		return fx_civil(thursday_of(days)).year;
	case FX_QUARTER:
		return (civil.month + 2) / 3;
	default:
		return fx_weekday(days);
	}
}

static char *
write_number(char *to, DateItem item, unsigned value)
{
	char digits[2 * 4];
	size_t from = 4 - (size_t)item.width;

	fx_write_pair(fx_write_pair(digits, value / 100), value % 100);
	for (size_t at = from; item.byte != '0' && at < 3 && digits[at] == '0'; at++) {
		digits[at] = item.byte;
		from += !item.byte;
	}
	memcpy(to, digits + from, 4);
	return to + 4 - from;
}

static char *
write_name(char *to, DateItem item, const char *name)
{
	return mempcpy(to, name, item.width ? item.width : strlen(name));
}

char *
fx_format_date(char *to, const DateFormat *format, Date date)
{
	int64_t days = fx_day_of(date);
	int time = (int)(date.seconds - days * FX_DAY);
	Civil civil = fx_civil(days);

	for (size_t i = 0, nitems = format->nitems; i < nitems; i++) {
		DateItem item = format->items[i];

		if (item.field == FX_LITERAL)
			*to++ = item.byte;
		else if (item.field < FX_NUMERIC_FIELDS)
			to = write_number(
			    to, item, (unsigned)field_value(item.field, civil, days, time));
		else if (item.field == FX_MONTH_NAME)
			to = write_name(to, item, fx_month_names[civil.month - 1]);
		else if (item.field == FX_WEEKDAY_NAME)
			to = write_name(to, item, fx_weekday_names[fx_weekday(days) - 1]);
		else if (item.field == FX_FRACTION)
			to = fx_write_fraction(
			    to, date, item.width ? item.width : (int)fx_max(date.decimals, 1));
		else if (item.field == FX_MERIDIEM)
			to = write_name(to, item, time < FX_DAY / 2 ? "AM" : "PM");
		else if (item.field == FX_ZONE)
			to = write_name(to, item, item.byte == 'z' ? "+0000" : "UTC");
		else
			to = fx_format_decimal(to, (Decimal){ date.seconds, 0 });
	}
	return to;
}
