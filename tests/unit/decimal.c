/* Decimals obey the laws of arithmetic, and every way to read or compare one agrees. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "value/type.h"

#include <cmocka.h>

enum { ROUNDS = 100000, ROOM = FX_DECIMAL_BYTES + FX_SLACK };

static unsigned seed = 1;

static int
below(int bound)
{
	return rand_r(&seed) % bound;
}

/* Often all nines or ending in zeros, where carries and limits lie. */
static Decimal
random_decimal(int most_digits)
{
	int style = below(4), ndigits = below(most_digits + 1);
	Units units = 0;

	for (int i = 0; i < ndigits; i++)
		units = 10 * units + (style == 0 ? 9 : style == 1 && i > 2 ? 0 : below(10));
	return (Decimal){ below(2) ? units : -units, below(below(2) ? 4 : most_digits + 1) };
}

static Text
spell(Decimal number, char room[ROOM])
{
	char *end = fx_format_decimal(room, number);

	*end = '\0';
	return (Text){ room, (size_t)(end - room) };
}

static void
assert_same(Decimal a, Decimal b)
{
	assert_true(a.units == b.units);
	assert_int_equal(a.scale, b.scale);
}

static Decimal
absolute(Decimal number)
{
	return (Decimal){ number.units < 0 ? -number.units : number.units, number.scale };
}

static void
what_is_written_reads_back(void **)
{
	for (int round = 0; round < ROUNDS; round++) {
		Decimal number = random_decimal(FX_DIGITS), back;
		char room[ROOM];

		assert_null(fx_parse_decimal(spell(number, room), &back));
		assert_same(number, back);
		assert_null(fx_parse_money(spell(number, room), '.', &back));
		assert_same(number, back);
	}
}

static void
small_numbers_are_written_as_printf_would(void **)
{
	for (int round = 0; round < ROUNDS; round++) {
		Decimal number = random_decimal(18);
		long long units = (long long)absolute(number).units;
		long long one = (long long)fx_powers_of_ten[number.scale];
		char room[ROOM], expected[ROOM];

		snprintf(expected, sizeof expected, "%s%lld%s%.*lld", number.units < 0 ? "-" : "",
		    units / one, number.scale > 0 ? "." : "", number.scale, units % one);
		assert_string_equal(spell(number, room).ptr, expected);
	}
}

static void
the_quick_readers_agree_with_the_full_one(void **)
{
	static const char bytes[] = "0123456789012345678900099..--+ e/:\xB9\xFF";

	for (int round = 0; round < 10 * ROUNDS; round++) {
		char room[ROOM];
		Text text = { room, (size_t)below(below(4) ? 10 : 22) };
		Decimal by_word = {}, by_byte, in_full;

		for (size_t at = 0; at < 24; at++)
			room[at] = bytes[below(sizeof bytes - 1)];

		bool taken = fx_parse_short_decimal(text, &by_byte);
		assert_int_equal(fx_parse_field_decimal(text, &by_word), taken);
		if (!taken)
			continue;
		assert_null(fx_parse_any_decimal(text, &in_full));
		assert_same(by_byte, in_full);
		assert_same(by_word, in_full);
	}
}

static void
the_money_types_give_what_money_reads(void **)
{
	static const char *const pieces[] = { "0", "7", "12", "345", ",678", ".901", ",", ".", "-",
		" " };
	Arena arena = {};

	for (int round = 0; round < 10 * ROUNDS; round++) {
		char room[ROOM] = "1", *end = room, point = below(2) ? '.' : ',';
		Type type = { .id = point == '.' ? FX_TYPE_MONEY : FX_TYPE_MONEY_COMMA };
		Decimal amount;

		for (int n = below(below(8) ? 5 : 12); n >= 0; n--)
			end = stpcpy(end, pieces[below(FX_COUNT(pieces))]);

		Text value = fx_text(room), converted = value;
		if (fx_trim(value).len == 0)
			continue;

		const char *reason = fx_convert(&type, &converted, &arena);
		assert_ptr_equal(reason, fx_parse_money(value, point, &amount));
		assert_true(fx_equal(converted, reason ? value : fx_decimal_text(amount, &arena)));
		fx_arena_reset(&arena);
	}
	fx_arena_free(&arena);
}

static void
implied_decimals_take_a_sign_at_either_end_or_overpunched(void **)
{
	static const char *const cases[][2] = { { "0012345", "123.45" }, { "1234E", "123.45" },
		{ "1234N", "-123.45" }, { "12}", "-1.20" }, { "{", "0.00" }, { "J23", "-1.23" },
		{ "12u", "-1.25" }, { "-  5", "-0.05" }, { "5-", "-0.05" }, { "1.25" }, { "-12J" },
		{ "1J2" }, { "-" } };

	for (size_t i = 0; i < FX_COUNT(cases); i++) {
		Decimal amount;
		char room[ROOM];

		assert_int_equal(
		    !fx_parse_implied(fx_text(cases[i][0]), 2, &amount), !!cases[i][1]);
		if (cases[i][1])
			assert_string_equal(spell(amount, room).ptr, cases[i][1]);
	}
}

static void
values_and_their_digits_order_alike(void **)
{
	for (int round = 0; round < ROUNDS; round++) {
		int digits = below(2) ? 2 : FX_DIGITS;
		Decimal a = random_decimal(digits), b = random_decimal(digits), difference;
		char rooms[2][ROOM];
		Numeral x, y;

		assert_null(fx_parse_numeral(spell(a, rooms[0]), &x));
		assert_null(fx_parse_numeral(spell(b, rooms[1]), &y));
		assert_int_equal(fx_compare_decimals(a, b), fx_compare_numerals(&x, &y));
		if (!fx_subtract(a, b, &difference))
			assert_int_equal(fx_compare_decimals(a, b),
			    (difference.units > 0) - (difference.units < 0));
	}
}

static void
multiplication_distributes_over_addition(void **)
{
	for (int round = 0; round < ROUNDS; round++) {
		Decimal a = random_decimal(12), b = random_decimal(12), c = random_decimal(12);
		Decimal sum, whole, first, second, parts;

		assert_null(fx_add(b, c, &sum));
		assert_null(fx_multiply(a, sum, &whole));
		assert_null(fx_multiply(a, b, &first));
		assert_null(fx_multiply(a, c, &second));
		assert_null(fx_add(first, second, &parts));
		assert_same(whole, parts);
	}
}

static void
division_undoes_multiplication(void **)
{
	for (int round = 0; round < ROUNDS; round++) {
		Decimal a = random_decimal(19), b = random_decimal(19), product, back, rest;

		if (b.units == 0)
			continue;
		assert_null(fx_multiply(a, b, &product));
		assert_null(fx_divide(product, b, &back));
		assert_int_equal(fx_compare_decimals(a, back), 0);
		assert_null(fx_remainder(a, b, &rest));
		assert_true(fx_compare_decimals(absolute(rest), absolute(b)) < 0);
		if (!fx_subtract(a, rest, &product) && !fx_remainder(product, b, &rest))
			assert_true(rest.units == 0);
	}
}

static void
rounding_lies_between_floor_and_ceiling(void **)
{
	for (int round = 0; round < ROUNDS; round++) {
		Decimal number = random_decimal(18), low, high, nearest, down, up;
		int places = below(12) - 4;

		assert_null(fx_round(number, places, FX_FLOOR, &low));
		assert_null(fx_round(number, places, FX_CEILING, &high));
		assert_null(fx_round(number, places, FX_HALF_AWAY, &nearest));
		assert_null(fx_subtract(number, low, &down));
		assert_null(fx_subtract(high, number, &up));
		assert_true(
		    down.units >= 0 && up.units >= 0 && (down.units == 0) == (up.units == 0));

		int order = fx_compare_decimals(down, up);
		assert_same(nearest, order < 0 || (order == 0 && number.units < 0) ? low : high);
	}
}

static void
the_thirty_ninth_digit_is_refused(void **)
{
	Decimal most = { fx_powers_of_ten[FX_DIGITS] - 1, 0 }, result;

	assert_null(fx_add(most, (Decimal){ 0, 0 }, &result));
	assert_non_null(fx_add(most, (Decimal){ 1, 0 }, &result));
	assert_non_null(fx_add(most, (Decimal){ 1, FX_DIGITS }, &result));
	assert_non_null(fx_multiply(most, most, &result));
	assert_non_null(fx_divide(most, (Decimal){ 1, 1 }, &result));
	assert_non_null(fx_round(most, -1, FX_HALF_AWAY, &result));
	assert_non_null(fx_parse_decimal(FX_TEXT("1e38"), &result));
	assert_non_null(fx_parse_decimal(FX_TEXT("1e-39"), &result));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_written_reads_back),
		cmocka_unit_test(small_numbers_are_written_as_printf_would),
		cmocka_unit_test(the_quick_readers_agree_with_the_full_one),
		cmocka_unit_test(the_money_types_give_what_money_reads),
		cmocka_unit_test(implied_decimals_take_a_sign_at_either_end_or_overpunched),
		cmocka_unit_test(values_and_their_digits_order_alike),
		cmocka_unit_test(multiplication_distributes_over_addition),
		cmocka_unit_test(division_undoes_multiplication),
		cmocka_unit_test(rounding_lies_between_floor_and_ceiling),
		cmocka_unit_test(the_thirty_ninth_digit_is_refused),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
