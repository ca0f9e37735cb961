/* Each instruction set, at any block boundary, against slow code that is plainly right. */
#include "scanning.h"

#include <utf8proc.h>

static size_t
slow_valid_utf8(Text text)
{
	size_t at = 0;
	int32_t character;

	for (ssize_t len; at < text.len; at += (size_t)len)
		if ((len = utf8proc_iterate((const uint8_t *)text.ptr + at,
		         (ssize_t)(text.len - at), &character)) <= 0)
			break;
	return at;
}

static void
finds_where_utf8_goes_wrong(void **)
{
	static const char *const sound[] = { "\xC2\x80", "\xDF\xBF", "\xE0\xA0\x80", "\xED\x9F\xBF",
		"\xEF\xBF\xBF", "\xF0\x90\x80\x80", "\xF4\x8F\xBF\xBF", "\xE2\x82\xAC" };
	static const char *const wrong[] = { "\x80", "\xC0\x80", "\xC1\xBF", "\xC2", "\xE0\x9F\xBF",
		"\xED\xA0\x80", "\xE2\x82", "\xF0\x8F\xBF\xBF", "\xF4\x90\x80\x80",
		"\xF5\x80\x80\x80", "\xF0\x90\x80", "\xFF", "a" };
	Buffer buf = {};
	uint32_t ends[MOST_FOUND];

	for (size_t round = 0; round < 20 * ROUNDS; round++) {
		random_text(&buf, sound, FX_COUNT(sound), 200);
		append_piece(&buf, wrong, FX_COUNT(wrong));
		fx_append(&buf, (Text){ "0123456789", below(2) * below(10) });

		Text text = with_calm(&buf, 50);
		while (next_scanner()) {
			assert_int_equal(fx_valid_utf8(text), slow_valid_utf8(text));
			assert_int_equal(
			    scanner->index(text, ends).utf8, slow_valid_utf8(text) == text.len);
		}
	}
	free(buf.ptr);
}

/* Each pair of bytes, and then each of the tails that could matter, across the edge of a word. */
static void
judges_every_start_of_a_character(void **)
{
	static const char tails[][2] = { { 'a', 'a' }, { '\x80', 'a' }, { '\xBF', '\x80' } };
	char bytes[2 * FX_WORD];

	for (size_t pair = 0x7F00; pair <= UINT16_MAX; pair++)
		for (size_t i = 0; i < FX_COUNT(tails); i++) {
			size_t at = FX_WORD - below(5);
			Text text = { memset(bytes, 'a', sizeof bytes),
				below(2) ? at + 4 : sizeof bytes };

			memcpy(bytes + at,
			    (char[]){ (char)(pair >> 8), (char)pair, tails[i][0], tails[i][1] }, 4);

			size_t valid = slow_valid_utf8(text);
			while (next_scanner()) {
				assert_int_equal(
				    scanner->valid_utf8(text) == text.len, valid == text.len);
				assert_int_equal(fx_valid_utf8(text), valid);
			}
		}
}

static void
finds_one_byte_anywhere(void **)
{
	static const ByteSet sets[] = { { { '"', ',', ',', ',' }, 0 },
		{ { '"', ';', '|', '\xA9' }, 0 } };
	char text[10 * FX_WORD + 5];

	memset(text, 'a', sizeof text);
	for (size_t at = 0; at < sizeof text; text[at++] = 'a')
		for (size_t i = 0; i < 8; i++) {
			text[at] = sets[i / 4].any[i % 4];
			while (next_scanner()) {
				assert_true(
				    scanner->holds((Text){ text, sizeof text }, sets[i / 4]));
				assert_false(scanner->holds((Text){ text, at }, sets[i / 4]));
			}
		}
}

static void
finds_and_escapes_bytes(void **)
{
	Buffer buf = {}, slow = {}, fast = {};
	uint32_t found[MOST_FOUND];
	ByteSet set = { { ',', '"', '\xA9', '\\' }, 2 };

	for (size_t round = 0; round < ROUNDS; round++) {
		Text text = random_text(&buf, awkward, FX_COUNT(awkward), LONGEST);

		while (next_scanner()) {
			size_t nfound = scanner->find(text, set, found), n = 0;

			slow.len = fast.len = 0;

			for (size_t at = 0; at < text.len; at++) {
				if (memchr(set.any, text.ptr[at], sizeof set.any) ||
				    (uint8_t)text.ptr[at] < set.below)
					assert_int_equal(found[n++], at);

				append_slowly_escaped(&slow, text.ptr[at]);
			}
			assert_int_equal(nfound, n);
			assert_int_equal(scanner->holds(text, set), n > 0);
			scanner->escape(&fast, text);
			assert_same(fx_contents(&fast), fx_contents(&slow));
		}
	}
	free(buf.ptr);
	free(slow.ptr);
	free(fast.ptr);
}

static void
unescapes_and_quotes(void **)
{
	static const char *const pieces[] = { "\\", "\\\\", "\t", "\n", "\r", "", "\"", "t", "n",
		"x00" };
	Buffer buf = {}, field = {}, slow = {}, fast = {};

	for (size_t round = 0; round < 4 * ROUNDS; round++) {
		Text text = random_text(&buf, pieces, 1 + below(FX_COUNT(pieces)), LONGEST);

		field.len = slow.len = 0;

		for (size_t at = 0; at < text.len; at++) {
			append_slowly_escaped(&field, text.ptr[at]);
			fx_append(&slow,
			    text.ptr[at] == '"' ? FX_TEXT("\"\"") : fx_slice(text, at, at + 1));
		}

		while (next_scanner()) {
			fast.len = 0;

			char *value = fx_reserve(&fast, field.len);
			assert_same(
			    (Text){ value,
			        (size_t)(scanner->unescape(value, fx_contents(&field)) - value) },
			    text);
			fx_append_doubling_quotes(&fast, text);
			assert_same(fx_contents(&fast), fx_contents(&slow));
		}
	}
	free(buf.ptr);
	free(field.ptr);
	free(slow.ptr);
	free(fast.ptr);
}

static void
spells_fields_as_cells(void **)
{
	static const char *const pieces[] = { "\"", ",", "\"\"\"\"\"\"\"\"", "n", "N", "\t", "\n",
		"\r", "\\", "" };
	static const char *const eols[] = { "\n", "\r\n", "\r" };
	Buffer value = {}, fields = {}, slow = {}, fast = {};

	for (size_t round = 0; round < ROUNDS; round++) {
		Text eol = PICK(eols);
		Punctuation punctuation = { ",,\tnN\\"[below(6)], eol.ptr[eol.len - 1], eol.len > 1,
			below(3) };
		size_t npieces = 1 + below(FX_COUNT(pieces)), longest = (size_t)1 << below(9);

		fields.len = slow.len = 0;
		for (size_t left = 1 + below(200); left-- > 0;) {
			bool last = left == 0 || below(4) == 0;

			if (npieces > 5 && below(9) == 0)
				fx_append(&fields, FX_NULL_FIELD);
			else
				append_both(&fields, &slow,
				    random_text(&value, pieces, npieces, longest), punctuation);
			fx_append_byte(&fields, last ? '\n' : '\t');
			fx_append(&slow, last ? eol : (Text){ &punctuation.separator, 1 });
		}
		memset(fx_reserve(&fields, 0), "\t\"\\"[below(3)], FX_SLACK);
		while (next_scanner()) {
			fast.len = 0;
			for (size_t at = 0, taken; at < fields.len; at += taken)
				assert_true(taken = scanner->cells(&fast,
				                fx_slice(fx_contents(&fields), at, fields.len),
				                npieces > 5, punctuation));
			assert_same(fx_contents(&fast), fx_contents(&slow));
		}
	}
	free(value.ptr);
	free(fields.ptr);
	free(slow.ptr);
	free(fast.ptr);
}

static void
finds_the_first_bad_escape(void **)
{
	static const char *const sound[] = { "\\\\", "\\t", "\\n", "\\r", "\\x00", "\t\\N\n",
		"\n\\N\t\\N\t", "N", "\t" };
	static const char *const wrong[] = { "\\q", "\\x01", "\\x0", "\\Nx", "\\!", "\\", "\r",
		"" };
	Buffer buf = {};

	for (size_t round = 0; round < 8 * ROUNDS; round++) {
		size_t len = random_text(&buf, sound, FX_COUNT(sound), 200).len;
		bool flawed = below(4) > 0;

		if (flawed)
			append_piece(&buf, wrong, FX_COUNT(wrong));
		fx_append_byte(&buf, '\n');
		while (next_scanner())
			assert_int_equal(
			    scanner->valid_escapes(fx_contents(&buf)), flawed ? len : buf.len);
	}
	free(buf.ptr);
}

static void
indexes_every_field(void **)
{
	Buffer buf = {};
	uint32_t ends[MOST_FOUND];

	for (size_t round = 0; round < ROUNDS; round++) {
		random_text(&buf, awkward, 1 + below(FX_COUNT(awkward)), LONGEST);

		Text text = with_calm(&buf, 10);
		while (next_scanner()) {
			Survey survey = scanner->index(text, ends);
			size_t nfields = 0, nlines = 0;

			for (size_t at = 0; at < text.len; at++) {
				if (text.ptr[at] == '\t' || text.ptr[at] == '\n')
					assert_int_equal(ends[nfields++], at + 1);
				nlines += text.ptr[at] == '\n';
			}
			assert_int_equal(survey.nfields, nfields);
			assert_int_equal(survey.nlines, nlines);
			assert_true(survey.escaped || !(memchr(text.ptr, '\\', text.len) ||
			                                  memchr(text.ptr, '\r', text.len) ||
			                                  memchr(text.ptr, '\0', text.len)));
		}
	}
	free(buf.ptr);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_where_utf8_goes_wrong),
		cmocka_unit_test(judges_every_start_of_a_character),
		cmocka_unit_test(finds_one_byte_anywhere),
		cmocka_unit_test(finds_and_escapes_bytes),
		cmocka_unit_test(unescapes_and_quotes),
		cmocka_unit_test(spells_fields_as_cells),
		cmocka_unit_test(finds_the_first_bad_escape),
		cmocka_unit_test(indexes_every_field),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
