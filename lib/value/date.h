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

int64_t fx_days_of(Civil);
Civil fx_civil(int64_t days);
int64_t fx_day_of(Date);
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

const char *fx_parse_date(
    const DateFormat *, Text, Date *);                    /* the reason lasts as the format does */
size_t fx_date_room(const DateFormat *);                  /* bytes that fx_format_date may write */
char *fx_format_date(char *to, const DateFormat *, Date); /* returns the end */

#endif
