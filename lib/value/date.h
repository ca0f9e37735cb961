/* Dates and times in UTC, in the years 1 to 9999. Reasons are as in decimal.h. */
#ifndef FX_DATE_H
#define FX_DATE_H

#include "stream/memory.h"

enum {
	FX_DAY = 86400,     /* seconds */
	FX_DATE_BYTES = 32, /* room for fx_format_iso */
};

enum { FX_HAS_DAY = 1, FX_HAS_TIME = 2 };

typedef struct {
	int64_t seconds; /* from 1970-01-01, which is also the day of a time alone */
	uint32_t nanos;
	uint8_t parts;    /* FX_HAS_DAY, FX_HAS_TIME or both; 0 holds a NULL */
	uint8_t decimals; /* of a second, as written */
} Date;

static inline int
fx_compare_dates(Date a, Date b)
{
	if (a.seconds != b.seconds)
		return a.seconds < b.seconds ? -1 : 1;
	return (a.nanos > b.nanos) - (a.nanos < b.nanos);
}

/* The calendar. Days count from 1970-01-01. */

typedef struct {
	int year, month, day;
} Civil;

constexpr int64_t FX_FIRST_SECOND = -719'162 * (int64_t)FX_DAY;
constexpr int64_t FX_LAST_SECOND = 2'932'897 * (int64_t)FX_DAY - 1;

/* Years are reckoned from March, so that a leap day comes last. */
enum { FX_DAYS_TO_1970 = 719468, FX_DAYS_IN_400_YEARS = 146097, FX_DAYS_IN_4_YEARS = 1461 };

static inline int64_t
fx_days_of(Civil c)
{
	unsigned year = (unsigned)(c.year - (c.month <= 2));
	unsigned month = (unsigned)(c.month + (c.month <= 2 ? 9 : -3));
	unsigned before = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;

	return (int64_t)before + c.day - 1 - FX_DAYS_TO_1970;
}

static inline Civil
fx_civil(int64_t days)
{
	unsigned quarters = 4 * (unsigned)(days + FX_DAYS_TO_1970) + 3;
	unsigned in_century = quarters % FX_DAYS_IN_400_YEARS | 3;
	unsigned year = 100 * (quarters / FX_DAYS_IN_400_YEARS) + in_century / FX_DAYS_IN_4_YEARS;
	unsigned in_year = in_century % FX_DAYS_IN_4_YEARS / 4;
	unsigned month = (5 * in_year + 2) / 153;

	return (Civil){ (int)year + (month >= 10), (int)month + (month >= 10 ? -9 : 3),
		(int)(in_year - (153 * month + 2) / 5) + 1 };
}

static inline int64_t
fx_day_of(Date date)
{
	return (int64_t)((uint64_t)(date.seconds - FX_FIRST_SECOND) / FX_DAY) +
	       FX_FIRST_SECOND / FX_DAY;
}

const char *fx_add_days(Date, int64_t days, Date *later);

/*
 * 2024-01-31, then perhaps a space or T and 23:59[:59[.123456789]], then perhaps Z or an offset.
 * Spaces may surround it.
 */
const char *fx_parse_iso(Text, Date *);

/* 2024-01-31, 2024-01-31 23:59:59[.123] or 23:59:59[.123], by its parts. Returns the end. */
char *fx_format_iso(char *to, Date);
Text fx_iso_text(Date, Arena *);

/* Whether text has the shape of a date that does not order by its bytes: 31/01/2024, 5 Jan 24. */
bool fx_looks_like_date(Text);

/* A compiled format such as %d/%m/%Y: see fx-expr(7). Threads may share one. */
typedef struct DateFormat DateFormat;

typedef enum { FX_FOR_READING, FX_FOR_WRITING } DateUse;

/* NULL if the format is bad, with a reason that reads on from it. */
DateFormat *fx_date_format(Text format, DateUse, const char **reason);
void fx_free_date_format(DateFormat *);
unsigned fx_date_parts(const DateFormat *); /* of the dates that it reads */

/* The reason lasts as the format does. */
const char *fx_parse_date(const DateFormat *, Text, Date *);
size_t fx_date_room(const DateFormat *);                  /* bytes that fx_format_date may write */
char *fx_format_date(char *to, const DateFormat *, Date); /* returns the end */

#endif
