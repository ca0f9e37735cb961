/* Private to lib/value: what the readers and writers of dates share. */
#ifndef FX_CALENDAR_H
#define FX_CALENDAR_H

#include "value/date.h"
#include "value/digits.h"

enum { FX_NANO_DIGITS = 9, FX_DAY_BYTES = sizeof "2024-01-31" - 1 };

static inline bool
fx_is_leap(int year)
{
	return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline bool
fx_is_day(Civil c)
{
	static const int8_t lengths[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };

	if (c.year < 1 || c.month < 1 || c.month > 12 || c.day < 1)
		return false;
	return c.day <= lengths[c.month - 1] || (c.day == 29 && fx_is_leap(c.year));
}

static inline bool
fx_in_calendar(int64_t seconds)
{
	return seconds >= FX_FIRST_SECOND && seconds <= FX_LAST_SECOND;
}

/* Two digits as a number, or else one that is far out of any range. */
static inline int
fx_pair_at(const char *at)
{
	unsigned tens = (unsigned)(uint8_t)at[0] - '0', ones = (unsigned)(uint8_t)at[1] - '0';

	return tens <= 9 && ones <= 9 ? (int)(10 * tens + ones) : -100000;
}

static inline char *
fx_write_triple(char *to, unsigned first, unsigned second, unsigned third, char between)
{
	to[2] = to[5] = between;
	fx_write_pair(to, first);
	fx_write_pair(to + 3, second);
	return fx_write_pair(to + 6, third);
}

static inline char *
fx_write_day(char *to, Civil c)
{
	to = fx_write_pair(to, (unsigned)c.year / 100);
	return fx_write_triple(to, (unsigned)c.year % 100, (unsigned)c.month, (unsigned)c.day, '-');
}

/*
 * A short cut for a year, month and day in digits at full width. False leaves it to fx_parse_date.
 */
bool fx_read_plain_day(const DateFormat *, Text, Civil *);

bool fx_take_fraction(Text *, Date *);        /* the digits after the point of a second */
bool fx_take_zone(Text *, int *seconds_east); /* Z, UTC, GMT, +01, +0100 or +01:00 */
char *fx_write_fraction(char *to, Date, int decimals);

/* The month, from 1, or the weekday, from Monday as 1, whose name is taken; else 0. */
int fx_take_month(Text *);
int fx_take_weekday(Text *);

extern const char *const fx_month_names[12], *const fx_weekday_names[7];

/* What a format is compiled to. Those before FX_NUMERIC_FIELDS are read and written as digits. */
typedef enum {
	FX_YEAR,
	FX_SHORT_YEAR,
	FX_MONTH,
	FX_DAY_OF_MONTH,
	FX_DAY_OF_YEAR,
	FX_HOUR,
	FX_HOUR_OF_12,
	FX_MINUTE,
	FX_SECOND,
	FX_WEEKDAY,
	FX_WEEK,
	FX_WEEK_YEAR,
	FX_QUARTER,
	FX_NUMERIC_FIELDS,
	FX_MONTH_NAME = FX_NUMERIC_FIELDS,
	FX_WEEKDAY_NAME,
	FX_FRACTION,
	FX_MERIDIEM,
	FX_ZONE,
	FX_EPOCH,
	FX_LITERAL,
} DateField;

typedef struct {
	uint8_t field;
	uint8_t width; /* in full; 0 is a name's or a fraction's own */
	uint8_t least; /* digits that will do when reading */
	char byte;     /* a literal, or what pads a number (0 for nothing) */
} DateItem;

/* A format of %Y, %m, %d and literals, which is checked by its first and its last eight bytes. */
typedef struct {
	size_t len;       /* or FX_NONE, if the format is no such one */
	char pattern[16]; /* with 0 for each digit */
	char carries[16]; /* that set the top bit of a byte if it is too far from the pattern's */
	uint8_t offsets[FX_DAY_OF_MONTH + 1]; /* by field */
} PlainDay;

struct DateFormat {
	PlainDay plain;
	DateItem *items;
	size_t nitems, cap;
	size_t
	    fixed_len;   /* of a date at full width, if that is only literals and pairs of digits */
	uint32_t fields; /* a bit for each that it has */
	int first_year;  /* of the hundred that a short year can be */
	uint8_t parts;
	char *misspelt, *impossible; /* reasons */
};

static inline bool
fx_format_has(const DateFormat *format, DateField field)
{
	return format->fields >> field & 1;
}

static inline int
fx_weekday(int64_t days)
{
	return (int)((days - FX_FIRST_SECOND / FX_DAY) % 7) + 1; /* the first day was a Monday */
}

#endif
