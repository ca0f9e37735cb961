/* Keys order as their values do, and a Sorter agrees with qsort at any budget. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "table/sorter.h"
#include "value/decimal.h"
#include "value/key.h"

#include <cmocka.h>

static unsigned seed = 1;

static size_t
below(size_t bound)
{
	return (size_t)rand_r(&seed) % bound;
}

static int
sign(int number)
{
	return (number > 0) - (number < 0);
}

static void
append_some(Buffer *buf, Text alphabet, size_t count)
{
	while (count-- > 0)
		fx_append_byte(buf, alphabet.ptr[below(alphabet.len)]);
}

/* Mostly zeros, so that different spellings often have one value. */
static Text
random_number(Buffer *buf)
{
	const Text digits = FX_TEXT("000019");
	size_t most = below(2) ? 3 : 18, nwhole = below(most);

	buf->len = 0;
	append_some(buf, FX_TEXT("--+"), below(2));
	append_some(buf, digits, nwhole);
	if (nwhole == 0 || below(2)) {
		fx_append_byte(buf, '.');
		append_some(buf, digits, below(most) + (nwhole == 0));
	}
	if (below(4) == 0)
		fx_appendf(buf, "e%d", below(2) ? (int)below(5) - 2 : (int)below(141) - 70);
	return fx_contents(buf);
}

static void
numbers_order_by_value_however_they_are_spelled(void **)
{
	Buffer texts[2] = {}, encoded[2] = {};
	Numeral numerals[2];

	for (size_t round = 0; round < 300000; round++) {
		Key key = { .type = FX_KEY_NUMBER, .descending = below(2) };

		for (size_t i = 0; i < 2; i++) {
			Text number = random_number(texts + i);

			encoded[i].len = 0;
			assert_null(fx_parse_numeral(number, numerals + i));
			assert_null(fx_encode_key(&key, number, encoded + i));
		}

		Text a = fx_contents(encoded), b = fx_contents(encoded + 1);
		int expected = sign(fx_compare_numerals(numerals, numerals + 1));

		assert_int_equal(
		    sign(fx_compare_bytes(a, b)), key.descending ? -expected : expected);
		assert_int_equal(fx_starts(a, b), expected == 0);
	}
	for (size_t i = 0; i < 2; i++) {
		free(texts[i].ptr);
		free(encoded[i].ptr);
	}
}

static int
by_key_then_number(const void *a, const void *b)
{
	const Item *x = a, *y = b;
	int order = fx_compare_bytes(x->key, y->key);

	return order != 0 ? order : fx_compare_bytes(x->data, y->data);
}

static void
check_sorter(size_t count, size_t budget)
{
	Item *items = fx_alloc(count, sizeof *items), item;
	Sorter *sorter = fx_sorter(budget);
	size_t shared = below(40), longest = 1 + below(30);
	Buffer key = {};
	Arena arena = {};

	for (size_t i = 0; i < count; i++) {
		char *number = fx_arena_bytes(&arena, sizeof(uint64_t));

		key.len = 0;
		append_some(&key, FX_TEXT("p"), below(8) ? shared : below(shared + 1));
		append_some(&key, FX_TEXT("\0\0\1\xFF"), below(longest));
		fx_store_ordered(number, i);
		items[i] = (Item){ fx_arena_copy(&arena, fx_contents(&key)),
			{ number, sizeof(uint64_t) } };
		fx_sorter_put(sorter, items[i].key, items[i].data);
	}
	qsort(items, count, sizeof *items, by_key_then_number);
	for (size_t i = 0; i < count; i++) {
		assert_true(fx_sorter_next(sorter, &item));
		assert_int_equal(by_key_then_number(&item, items + i), 0);
	}
	assert_false(fx_sorter_next(sorter, &item));
	fx_free_sorter(sorter);
	fx_arena_free(&arena);
	free(key.ptr);
	free(items);
}

static void
the_sorter_is_stable_at_any_budget(void **)
{
	for (size_t count = 0; count < 200; count++)
		check_sorter(count, (size_t)1 << below(16));
	for (size_t round = 0; round < 20; round++)
		check_sorter(below(8000), (size_t)1 << (12 + below(10)));
	check_sorter(100000, SIZE_MAX);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_order_by_value_however_they_are_spelled),
		cmocka_unit_test(the_sorter_is_stable_at_any_budget),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
