/* The calendar, and ISO dates. */
#include <strings.h>

#include "value/calendar.h"

const char *const fx_month_names[] = { "January", "February", "March", "April", "May", "June",
	"July", "August", "September", "October", "November", "December" };
const char *const fx_weekday_names[] = { "Monday", "Tuesday", "Wednesday", "Thursday", "Friday",
	"Saturday", "Sunday" };

const char *
fx_add_days(Date date, int64_t days, Date *later)
{
	if (days != (int32_t)days || !fx_in_calendar(date.seconds += days * FX_DAY))
		return "falls outside the years 1 to 9999";
	*later = date;
	return nullptr;
}

static bool
take_pair(Text *text, int most, int *value)
{
	if (text->len < 2)
		return false;
	*value = fx_pair_at(fx_take_bytes(text, 2).ptr);
	return *value >= 0 && *value <= most;
}

bool
fx_take_fraction(Text *text, Date *date)
{
	Text digits = fx_take_digits(text);

	date->decimals = (uint8_t)digits.len;
	date->nanos = 0;
	for (size_t at = 0; at < FX_NANO_DIGITS; at++)
		date->nanos =
		    10 * date->nanos + (uint32_t)(at < digits.len ? digits.ptr[at] - '0' : 0);
	return digits.len > 0 && digits.len <= FX_NANO_DIGITS;
}

bool
fx_take_zone(Text *text, int *seconds_east)
{
	bool named = fx_starts(*text, FX_TEXT("UTC")) || fx_starts(*text, FX_TEXT("GMT"));
	int hours, minutes = 0;

	*seconds_east = 0;
	if (fx_take_byte(text, 'Z') || fx_take_byte(text, 'z'))
		return true;
	if (named)
		fx_take_bytes(text, 3);

	bool west = fx_take_byte(text, '-');
	if (!west && !fx_take_byte(text, '+'))
		return named;
	if (!take_pair(text, 23, &hours))
		return false;
	if ((fx_take_byte(text, ':') || (text->len > 0 && fx_is_digit(*text->ptr))) &&
	    !take_pair(text, 59, &minutes))
		return false;
	*seconds_east = (west ? -60 : 60) * (60 * hours + minutes);
	return true;
}

static bool
read_time(Text text, Date *date)
{
	int hour, minute, second = 0, east = 0;

	if (!(fx_take_byte(&text, ' ') || fx_take_byte(&text, 'T') || fx_take_byte(&text, 't')) ||
	    !take_pair(&text, 23, &hour) || !fx_take_byte(&text, ':') ||
	    !take_pair(&text, 59, &minute))
		return false;
	if (fx_take_byte(&text, ':') &&
	    (!take_pair(&text, 59, &second) ||
	        (fx_take_byte(&text, '.') && !fx_take_fraction(&text, date))))
		return false;
	fx_take_byte(&text, ' ');
	if (text.len > 0 && !fx_take_zone(&text, &east))
		return false;
	date->seconds += 3600 * hour + 60 * minute + second - east;
	date->parts |= FX_HAS_TIME;
	return text.len == 0 && fx_in_calendar(date->seconds);
}

const char *
fx_parse_iso(Text text, Date *date)
{
	static const char not_iso[] = "is not an ISO date such as 2024-01-31; read it with date(x, "
	                              "FORMAT) (in a layout: date FORMAT)";

	if (text.len != FX_DAY_BYTES)
		text = fx_trim(text);
	if (text.len < FX_DAY_BYTES || text.ptr[4] != '-' || text.ptr[7] != '-')
		return not_iso;

	Civil civil = { 100 * fx_pair_at(text.ptr) + fx_pair_at(text.ptr + 2),
		fx_pair_at(text.ptr + 5), fx_pair_at(text.ptr + 8) };
	if (!fx_is_day(civil))
		return (civil.year | civil.month | civil.day) < 0 ? not_iso
		                                                  : "is no day of the calendar";
	*date = (Date){ .seconds = fx_days_of(civil) * FX_DAY, .parts = FX_HAS_DAY };
	if (text.len > FX_DAY_BYTES && !read_time(fx_slice(text, FX_DAY_BYTES, text.len), date))
		return not_iso;
	return nullptr;
}

char *
fx_write_fraction(char *to, Date date, int decimals)
{
	char digits[FX_NANO_DIGITS];

	for (size_t at = sizeof digits; at-- > 0; date.nanos /= 10)
		digits[at] = (char)('0' + date.nanos % 10);
	return mempcpy(to, digits, (size_t)decimals);
}

char *
fx_format_iso(char *to, Date date)
{
	int64_t days = fx_day_of(date);

	if (date.parts & FX_HAS_DAY) {
		to = fx_write_day(to, fx_civil(days));
		if (!(date.parts & FX_HAS_TIME))
			return to;
		*to++ = ' ';
	}

	unsigned time = (unsigned)(date.seconds - days * FX_DAY);
	to = fx_write_triple(to, time / 3600, time / 60 % 60, time % 60, ':');
	if (date.decimals == 0)
		return to;
	*to++ = '.';
	return fx_write_fraction(to, date, date.decimals);
}

Text
fx_iso_text(Date date, Arena *arena)
{
	char *start = fx_arena_room(arena, FX_DATE_BYTES);

	return fx_arena_take(arena, fx_format_iso(start, date));
}

/* A whole word that is three or more letters from the start of a name: Sep, SEPT, september. */
static int
take_name(Text *text, const char *const *names, int count)
{
	size_t len = 0;

	while (len < text->len && fx_is_letter(text->ptr[len]))
		len++;
	for (int i = 0; i < count && len >= 3; i++) {
		const char *name = names[i];

		if (!((name[0] ^ text->ptr[0]) & ~' ') && !((name[2] ^ text->ptr[2]) & ~' ') &&
		    strncasecmp(name, text->ptr, len) == 0) {
			fx_take_bytes(text, len);
			return i + 1;
		}
	}
	return 0;
}

int
fx_take_month(Text *text)
{
	return take_name(text, fx_month_names, FX_COUNT(fx_month_names));
}

int
fx_take_weekday(Text *text)
{
	return take_name(text, fx_weekday_names, FX_COUNT(fx_weekday_names));
}

/* A letter for what comes next: d for one or two digits, Y for four, b for a month's name. */
static char
take_date_part(Text *text)
{
	size_t ndigits = fx_take_digits(text).len;

	if (ndigits == 0)
		return fx_take_month(text) ? 'b' : '?';
	return ndigits <= 2 ? 'd' : ndigits == 4 ? 'Y' : '?';
}

static char
take_date_mark(Text *text)
{
	char mark = '\0';

	if (text->len > 0 && *text->ptr && strchr("/-., ", *text->ptr))
		mark = *fx_take_bytes(text, 1).ptr;
	fx_take_byte(text, ' ');
	return mark;
}

bool
fx_looks_like_date(Text text)
{
	static const char named[] = "dbY dbd bdY bdd Ybd";
	char shape[4] = "", marks[2];

	text = fx_trim(text);
	if (fx_take_weekday(&text))
		take_date_mark(&text);

	size_t len = text.len;
	for (size_t i = 0; i < 3; i++) {
		if ((shape[i] = take_date_part(&text)) == '?')
			return false;
		if (i < 2)
			marks[i] = take_date_mark(&text);
	}
	if (text.len > 0 && *text.ptr != ' ' && *text.ptr != 'T' && *text.ptr != ',')
		return false;
	if (strchr(shape, 'b'))
		return strstr(named, shape);
	if (marks[0] != marks[1] || marks[0] == ' ' || marks[0] == ',')
		return false;
	if (strcmp(shape, "Ydd") == 0)
		return len - text.len < sizeof "2024/01/31" - 1; /* at full width it does order */
	/* 1.2.3 is more likely a version than a date. */
	return strcmp(shape, "ddY") == 0 ||
	       (strcmp(shape, "ddd") == 0 && (marks[0] != '.' || len - text.len == 8));
}
