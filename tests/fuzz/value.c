/* Numbers, amounts and dates. The input is a date format, a value and another, on three lines. */
#include "harness.h"
#include "value/type.h"

static void
check_written(Decimal number, Arena *arena)
{
	Decimal back;

	FUZZ_CHECK(!fx_parse_decimal(fx_decimal_text(number, arena), &back));
	FUZZ_CHECK(back.units == number.units && back.scale == number.scale);
}

static void
check_arithmetic(Decimal a, Decimal b, Arena *arena)
{
	static const char *(*const operations[])(
	    Decimal, Decimal, Decimal *) = { fx_add_any, fx_multiply_any, fx_divide, fx_remainder };
	Decimal result;

	for (size_t i = 0; i < FX_COUNT(operations); i++)
		if (!operations[i](a, b, &result))
			check_written(result, arena);
	for (Rounding rounding = FX_HALF_AWAY; rounding <= FX_CEILING; rounding++)
		if (!fx_round(a, (int)(b.units % (FX_DIGITS + 1)), rounding, &result))
			check_written(result, arena);
}

static void
check_numbers(Text first, Text second, Arena *arena)
{
	Decimal a, b;
	Numeral x, y;

	if (!fx_parse_money(first, '.', &a) || !fx_parse_money(first, ',', &a) ||
	    !fx_parse_implied(first, 2, &a))
		check_written(a, arena);
	if (fx_parse_numeral(first, &x) || fx_parse_numeral(second, &y))
		return;
	FUZZ_CHECK(fx_compare_numerals(&x, &y) == -fx_compare_numerals(&y, &x));
	if (fx_parse_decimal(first, &a) || fx_parse_decimal(second, &b))
		return;
	FUZZ_CHECK(fx_compare_numerals(&x, &y) == fx_compare_decimals(a, b));
	check_arithmetic(a, b, arena);
}

static void
check_date(Text pattern, Text value, Arena *arena)
{
	const char *reason;
	DateFormat *reading = fx_date_format(pattern, FX_FOR_READING, &reason);
	DateFormat *writing = fx_date_format(pattern, FX_FOR_WRITING, &reason);
	Date date, back;

	fx_looks_like_date(value);
	if ((!reading || fx_parse_date(reading, value, &date)) && fx_parse_iso(value, &date))
		return;
	if (date.parts & FX_HAS_DAY)
		FUZZ_CHECK(!fx_parse_iso(fx_iso_text(date, arena), &back) &&
		           !fx_compare_dates(date, back));
	if (writing)
		fx_format_date(fx_alloc(fx_date_room(writing), 1), writing, date);
}

/* In memory of its own, so that a read past either end is seen. */
static Text
alone(Text text)
{
	return (Text){ memcpy(fx_alloc(text.len, 1), text.ptr, text.len), text.len };
}

static void
body(Text input)
{
	Text pattern = alone(fuzz_until(&input, '\n')), first = alone(fuzz_until(&input, '\n'));
	Arena arena = {};

	check_numbers(first, alone(input), &arena);
	check_date(pattern, first, &arena);
}

FUZZ_TARGET(body)
