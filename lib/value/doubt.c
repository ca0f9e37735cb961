#include <stdio.h>

#include "value/calendar.h"
#include "value/digits.h"
#include "value/doubt.h"

/* 9:30 or 100:00:00. With two digits of hours, times do order. */
static bool
is_unpadded_time(Text text)
{
	size_t nhours = fx_take_digits(&text).len;

	if (nhours == 0 || !fx_take_byte(&text, ':') || fx_take_digits(&text).len != 2)
		return false;
	if (fx_take_byte(&text, ':') && fx_take_digits(&text).len != 2)
		return false;
	if (fx_take_byte(&text, '.'))
		fx_take_digits(&text);
	text = fx_trim(text);
	return text.len == 0
	           ? nhours != 2
	           : fx_equal_nocase(text, FX_TEXT("am")) || fx_equal_nocase(text, FX_TEXT("pm"));
}

static bool
is_month_and_year(Text text)
{
	size_t ndigits = fx_take_digits(&text).len;

	return ndigits >= 1 && ndigits <= 2 && fx_take_byte(&text, '/') &&
	       fx_take_digits(&text).len == 4 && text.len == 0;
}

static bool
is_percentage(Text text)
{
	return fx_ends(text, FX_TEXT("%")) && fx_looks_like_money(fx_slice(text, 0, text.len - 1));
}

bool
fx_starts_plainly(Text value)
{
	size_t nletters = 0;

	while (nletters < fx_min(value.len, 4) && fx_is_letter(value.ptr[nletters]))
		nletters++;

	bool may_be_currency =
	    nletters == 3 || (nletters < value.len && value.ptr[nletters] == '$');
	return nletters > 0 && !may_be_currency &&
	       (nletters < 3 || !(fx_take_month(&value) || fx_take_weekday(&value)));
}

const char *
fx_doubt(Text value)
{
	Text text = fx_trim(value);

	if (fx_starts_plainly(text))
		return nullptr;

	if (fx_looks_like_date(text) || is_month_and_year(text))
		return "looks like a date that does not order as text; add its format to the key, as in :date=%d/%m/%Y, or else :text";
	if (is_unpadded_time(text))
		return "looks like a time that does not order as text; add its format to the key, as in :date=%H:%M, or else :text";
	if (fx_looks_like_money(text))
		return "looks like an amount that does not order as text; convert it with money(), or else add :text to the key";
	if (is_percentage(text))
		return "looks like a percentage that does not order as text; remove the % with replace(), or else add :text to the key";
	return nullptr;
}

/* What follows the day of an ISO date, or NULL if the text does not start with one. */
static Text
after_day(Text value)
{
	Text text = fx_trim(value);
	bool iso = fx_take_digits(&text).len == 4 && fx_take_byte(&text, '-') &&
	           fx_take_digits(&text).len == 2 && fx_take_byte(&text, '-') &&
	           fx_take_digits(&text).len == 2;

	return iso ? text : FX_NULL;
}

/*
 * The Z or offset that ends a time, perhaps empty; NULL if this is not just a time after T or
 * space.
 */
static Text
zone_of(Text time)
{
	if (!(fx_take_byte(&time, 'T') || fx_take_byte(&time, ' ')) ||
	    fx_take_digits(&time).len != 2 || !fx_starts(time, FX_TEXT(":")))
		return FX_NULL;
	while (fx_take_byte(&time, ':') || fx_take_byte(&time, '.'))
		fx_take_digits(&time);

	Text zone = fx_trim(time);
	bool is_offset = zone.len <= strlen("+09:00") &&
	                 (fx_starts(zone, FX_TEXT("+")) || fx_starts(zone, FX_TEXT("-")));
	return zone.len == 0 || is_offset || fx_equal(zone, FX_TEXT("Z")) ? zone : FX_NULL;
}

bool
fx_has_utc_offset(Text value)
{
	return zone_of(after_day(value)).len > 1;
}

const char *
fx_doubt_spelling(IsoSpelling *seen, Text value)
{
	Text time = after_day(value), zone = zone_of(time);
	IsoSpelling own = *seen;

	if (!time.ptr)
		return nullptr;
	own.day_end = (size_t)(time.ptr - value.ptr);
	if (zone.ptr) {
		own.separator = *time.ptr;
		own.zone_start = zone.len > 0 ? (size_t)(zone.ptr - time.ptr) : 0;
		snprintf(own.zone, sizeof own.zone, "%.*s", (int)zone.len, zone.ptr);
	}
	if ((seen->day_end && own.day_end != seen->day_end) ||
	    (seen->separator &&
	        (own.separator != seen->separator || own.zone_start != seen->zone_start ||
	            strcmp(own.zone, seen->zone) != 0)))
		return "is not spelled like the dates before it, so they do not order as text; add :date to the key, or else :text";
	*seen = own;
	return nullptr;
}
