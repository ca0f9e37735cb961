#include <ctype.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "db/type.h"
#include "value/date.h"
#include "value/decimal.h"

#define ROUNDED "would be rounded"

enum { NUMBER_BYTES = 64 };

static bool
is_word(Text value, Text word)
{
	return fx_equal_nocase(fx_trim(value), word);
}

static bool
is_infinity(Text value)
{
	return is_word(value, FX_TEXT("infinity")) || is_word(value, FX_TEXT("-infinity"));
}

static const char *
check_length(const DbType *type, Text value)
{
	size_t length = value.len;

	if (type->length == 0 || length <= type->length)
		return nullptr;
	for (size_t at = 0; at < value.len && !type->in_bytes; at++)
		length -= fx_continues(value.ptr[at]);
	return length > type->length ? "is too long" : nullptr;
}

/* Numbers. */

static int64_t
count_digits(const Numeral *number)
{
	return (int64_t)(number->head.len + number->tail.len);
}

/* Whether the nearest float or double, written to as many digits, is the same number. */
static bool
survives_binary(const Numeral *number, bool single)
{
	int64_t digits = count_digits(number);
	char text[NUMBER_BYTES];
	Numeral stored;

	if (digits <= (single ? FLT_DIG : DBL_DIG) &&
	    llabs(number->exponent) < -(single ? FLT_MIN_10_EXP : DBL_MIN_10_EXP))
		return true;
	if (digits > (single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG))
		return false;
	snprintf(text, sizeof text, "%s0.%.*s%.*se%lld", number->negative ? "-" : "",
	    (int)number->head.len, number->head.len ? number->head.ptr : "", (int)number->tail.len,
	    number->tail.len ? number->tail.ptr : "", (long long)number->exponent);

	double nearest = single ? strtof(text, nullptr) : strtod(text, nullptr);
	snprintf(text, sizeof text, "%.*e", (int)digits - 1, nearest);
	return !fx_parse_numeral(fx_text(text), &stored) &&
	       fx_compare_numerals(number, &stored) == 0;
}

static const char *
check_number(const DbType *type, Text value)
{
	Decimal small;
	Numeral number;

	if (type->kind == FX_DB_DECIMAL && fx_parse_short_decimal(value, &small) &&
	    (!type->scaled || small.scale <= type->scale))
		return nullptr;

	const char *reason = fx_parse_numeral(value, &number);
	if (reason)
		return is_infinity(value) || is_word(value, FX_TEXT("NaN")) ? nullptr : reason;
	if (type->kind != FX_DB_DECIMAL)
		return survives_binary(&number, type->kind == FX_DB_FLOAT) ? nullptr : ROUNDED;

	int64_t digits = count_digits(&number);
	return type->scaled && digits > 0 && digits - number.exponent > type->scale ? ROUNDED
	                                                                            : nullptr;
}

/* PostgreSQL passes over a comma wherever it stands, and so reads 1,5 as 15. */
static const char *
check_money(const DbType *type, Text value)
{
	Decimal amount, kept;
	const char *reason = fx_parse_money(value, '.', &amount);

	if (reason || (reason = fx_round(amount, type->scale, FX_FLOOR, &kept)))
		return reason;
	return fx_compare_decimals(amount, kept) != 0 ? ROUNDED : nullptr;
}

static bool
is_small_integer(Text value)
{
	Decimal number;
	int64_t whole;

	for (size_t at = 1; at < value.len; at++)
		if (!isdigit((unsigned char)value.ptr[at]))
			return false;
	return *value.ptr != '.' && !fx_parse_decimal(value, &number) &&
	       fx_whole_number(number, &whole);
}

/* Whether SQLite writes a number that it has stored unharmed just as it was given. */
static bool
is_plainly_spelt(Text value, const Numeral *number)
{
	char plain[FX_DECIMAL_BYTES];
	Decimal decimal;

	if (fx_parse_decimal(value, &decimal) || number->exponent < -3)
		return false;
	if (decimal.scale > 0 ? decimal.units % 10 == 0 : !is_small_integer(value))
		return false;
	return fx_equal(
	    value, (Text){ plain, (size_t)(fx_format_decimal(plain, decimal) - plain) });
}

static const char *
check_loose(const DbType *type, Text value)
{
	Text bare = value;
	Numeral number;

	while (bare.len > 0 && isspace((unsigned char)bare.ptr[bare.len - 1]))
		bare.len--;
	while (bare.len > 0 && isspace((unsigned char)*bare.ptr))
		bare = fx_slice(bare, 1, bare.len);

	bool for_numbers = type->kind == FX_DB_LOOSE_REAL || type->kind == FX_DB_LOOSE_NUMBER;
	const char *reason = fx_parse_numeral(bare, &number);
	if (reason)
		return for_numbers ? reason : nullptr;
	if (!survives_binary(&number, false) &&
	    (type->kind == FX_DB_LOOSE_REAL || !is_small_integer(bare)))
		return ROUNDED;
	return for_numbers || is_plainly_spelt(value, &number) ? nullptr
	                                                       : "would be rewritten as a number";
}

/* Dates and times. */

static const char *
check_fraction(const DbType *type, Text value)
{
	const char *point = memrchr(value.ptr, '.', value.len), *end = value.ptr + value.len;

	if (!point || !type->scaled)
		return nullptr;
	for (const char *at = point + 1; at < end && isdigit((unsigned char)*at); at++)
		if (at - point > type->scale && *at != '0')
			return ROUNDED;
	return nullptr;
}

/* Whether a time of day ends in an offset other than that of UTC. */
static bool
has_offset(Text time)
{
	bool signed_yet = false;

	for (size_t at = 0; at < time.len; at++) {
		signed_yet |= time.ptr[at] == '+' || time.ptr[at] == '-';
		if (signed_yet && time.ptr[at] >= '1' && time.ptr[at] <= '9')
			return true;
	}
	return false;
}

static const char *
check_time(const DbType *type, Text value)
{
	if (!type->zoned && has_offset(value))
		return "would lose its date or its time zone";
	return check_fraction(type, value);
}

/* Only ISO 8601 reads the same under every setting of a database: 2024-01-31, or 20240131. */
static const char *
check_date(const DbType *type, Text value)
{
	const size_t day_len = sizeof "2024-01-31" - 1;
	const char *v = (value = fx_trim(value)).ptr;
	Date date;

	if (value.len == sizeof "20240131" - 1) {
		char dashed[] = { v[0], v[1], v[2], v[3], '-', v[4], v[5], '-', v[6], v[7] };

		if (!fx_parse_iso((Text){ dashed, day_len }, &date))
			return nullptr;
	}

	const char *reason = fx_parse_iso(value, &date);
	if (reason)
		return is_infinity(value) ? nullptr : reason;
	if (value.len == day_len)
		return nullptr;
	if (type->kind == FX_DB_DATE && (date.seconds % FX_DAY != 0 || date.nanos != 0))
		return "would lose its time of day";
	if (!type->zoned && has_offset(fx_slice(value, day_len, value.len)))
		return "would lose its time zone";
	return check_fraction(type, value);
}

static const char *
check_one(const DbType *type, Text value)
{
	switch (type->kind) {
	case FX_DB_TEXT:
		return check_length(type, value);
	case FX_DB_DECIMAL:
	case FX_DB_FLOAT:
	case FX_DB_DOUBLE:
		return check_number(type, value);
	case FX_DB_MONEY:
		return check_money(type, value);
	case FX_DB_FRACTION:
		return check_fraction(type, value);
	case FX_DB_DATE:
	case FX_DB_TIMESTAMP:
		return check_date(type, value);
	case FX_DB_TIME:
		return check_time(type, value);
	case FX_DB_LOOSE_REAL:
	case FX_DB_LOOSE_NUMBER:
	case FX_DB_LOOSE_TEXT:
	case FX_DB_LOOSE_OTHER:
		return check_loose(type, value);
	case FX_DB_OTHER:
		break;
	}
	return nullptr;
}

/* The items of {1.5,NULL} or ["2024-01-31 00:00",). No number or date holds such punctuation. */
static const char *
check_list(const DbType *type, Text list)
{
	for (size_t start = 0, end = 0; end <= list.len; end++) {
		if (end < list.len && !strchr("{}[](),\"", list.ptr[end]))
			continue;

		Text item = fx_trim(fx_slice(list, start, end));
		start = end + 1;
		if (item.len == 0 || is_word(item, FX_TEXT("NULL")) ||
		    is_word(item, FX_TEXT("empty")))
			continue;

		const char *reason = check_one(type, item);
		if (reason)
			return reason;
	}
	return nullptr;
}

const char *
fx_db_check(const DbType *type, Text value)
{
	if (!type->list)
		return check_one(type, value);
	return type->kind == FX_DB_TEXT ? nullptr : check_list(type, value);
}
