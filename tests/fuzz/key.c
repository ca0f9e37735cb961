/* The input is a key and two values, a line each. The encodings must order as the values do. */
#include "value/key.h"
#include "harness.h"
#include "value/decimal.h"

static int
sign(int number)
{
	return (number > 0) - (number < 0);
}

static void
body(Text input)
{
	Header header = {};
	Buffer encoded[2] = {};
	Numeral numerals[2];
	Text values[2];

	if (fx_valid_utf8(input) < input.len)
		return;
	fx_add_column(&header, FX_TEXT("a"));
	fx_add_column(&header, FX_TEXT("a:b,c"));

	char *spec = (char *)fuzz_string(fuzz_until(&input, '\n'));
	Key *key = fx_keys(header, &spec, 1).at;

	for (size_t i = 0; i < 2; i++) {
		values[i] = fuzz_until(&input, '\n');
		if (fx_trim(values[i]).len == 0 || fx_encode_key(key, values[i], encoded + i))
			return;
		FUZZ_CHECK(*encoded[i].ptr != FX_BLANK_KEY);
	}

	int order = sign(fx_compare_bytes(fx_contents(encoded), fx_contents(encoded + 1)));
	KeyType type = key->type == FX_KEY_UNTYPED ? key->found : key->type;

	FUZZ_CHECK(order == 0 || !fx_starts(fx_contents(encoded), fx_contents(encoded + 1)));
	if (key->descending)
		order = -order;
	if (type == FX_KEY_TEXT)
		FUZZ_CHECK(order == sign(fx_compare_bytes(values[0], values[1])));
	if (key->found == FX_KEY_TEXT)
		FUZZ_CHECK(fx_parse_numeral(values[1], numerals) && !fx_looks_like_date(values[1]));
	if (type == FX_KEY_NUMBER) {
		FUZZ_CHECK(!fx_parse_numeral(values[0], numerals));
		FUZZ_CHECK(!fx_parse_numeral(values[1], numerals + 1));
		FUZZ_CHECK(order == sign(fx_compare_numerals(numerals, numerals + 1)));
	}
}

FUZZ_TARGET(body)
