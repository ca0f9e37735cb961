/* Each instruction set, at any block boundary, against slow code that is plainly right. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "stream/frame.h"

#include <cmocka.h>
#include <utf8proc.h>

enum { ROUNDS = 1500, LONGEST = 400, STRETCH_BYTES = 4096, MOST_FOUND = 4 * STRETCH_BYTES };

#define PICK(choices) fx_text((choices)[below(FX_COUNT(choices))])

static const Scanner *scanner;

/* Makes each scanner in turn the one in use; false after the last. */
static bool
next_scanner(void)
{
	static size_t rank;

	if ((scanner = fx_scanner_at(rank++)))
		fx_use_scanner(scanner);
	else
		rank = 0;
	return scanner != nullptr;
}

static size_t
below(size_t bound)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(state >> 33) % bound;
}

static void
assert_same(Text a, Text b)
{
	assert_int_equal(a.len, b.len);
	assert_memory_equal(a.ptr, b.ptr, a.len);
}

static void
append_piece(Buffer *buf, const char *const *pieces, size_t npieces)
{
	const char *piece = pieces[below(npieces)];

	fx_append(buf, (Text){ piece, fx_max(strlen(piece), 1) }); /* "" stands for NUL */
}

static Text
random_text(Buffer *buf, const char *const *pieces, size_t npieces, size_t longest)
{
	size_t plain = below(30);

	buf->len = 0;
	for (size_t len = below(longest); buf->len < len;)
		if (below(plain + 1) > 0)
			fx_append_byte(buf, 'a');
		else
			append_piece(buf, pieces, npieces);
	return fx_contents(buf);
}

/* Now and then, so long a run of letters that the scanner can pass over whole stretches of it. */
static Text
with_calm(Buffer *buf, size_t rarity)
{
	size_t at = below(buf->len + 1), len = 2 * STRETCH_BYTES - at % FX_WORD + below(3) - 1;

	if (below(rarity) == 0) {
		fx_reserve(buf, len);
		memmove(buf->ptr + at + len, buf->ptr + at, buf->len - at);
		memset(buf->ptr + at, 'a', len);
		buf->len += len;
	}
	return fx_contents(buf);
}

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
append_slowly_escaped(Buffer *buf, char byte)
{
	const char *code = byte == '\t'   ? "\\t"
	                   : byte == '\n' ? "\\n"
	                   : byte == '\r' ? "\\r"
	                   : byte == '\\' ? "\\\\"
	                   : byte == '\0' ? "\\x00"
	                                  : nullptr;

	fx_append(buf, code ? fx_text(code) : (Text){ &byte, 1 });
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

static const char *const awkward[] = { "\t", "\n", "\r", "\r\n", "\\", "", ",", "\"", "\"\"", " ",
	"|", "||", "é", "\f", "\x01" };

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

/* Appends a value as a field and as a cell, with neither one's bound. */
static void
append_both(Buffer *fields, Buffer *cells, Text value, char separator)
{
	bool quoted = false;

	for (size_t at = 0; at < value.len; at++)
		quoted |=
		    memchr((char[]){ '"', '\n', '\r', separator }, value.ptr[at], 4) != nullptr;
	fx_append(cells, (Text){ "\"", quoted });
	for (size_t at = 0; at < value.len; at++) {
		append_slowly_escaped(fields, value.ptr[at]);
		fx_append(cells, (Text){ "\"", value.ptr[at] == '"' });
		fx_append_byte(cells, value.ptr[at]);
	}
	fx_append(cells, (Text){ "\"", quoted });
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
		Punctuation punctuation = { ",,\tnN\\"[below(6)], eol.ptr[eol.len - 1],
			eol.len > 1 };
		size_t npieces = 1 + below(FX_COUNT(pieces)), longest = (size_t)1 << below(9);

		fields.len = slow.len = 0;
		for (size_t left = 1 + below(200); left-- > 0;) {
			bool last = left == 0 || below(4) == 0;

			if (npieces > 5 && below(9) == 0)
				fx_append(&fields, FX_NULL_FIELD);
			else
				append_both(&fields, &slow,
				    random_text(&value, pieces, npieces, longest),
				    punctuation.separator);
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

typedef struct {
	Source source;
	Text rest;
	size_t step;
} Dribble;

static size_t
dribble(Source *source, char *to, size_t room)
{
	Dribble *in = (Dribble *)source;
	size_t len = fx_min(fx_min(room, in->rest.len), 1 + below(in->step));

	memcpy(to, in->rest.ptr, len);
	in->rest = fx_slice(in->rest, len, in->rest.len);
	return len;
}

/* Each record as a line of stream text, after its line number and whether a quote strays in it. */
static Text
frame_all(Buffer *out, Text text, Dialect dialect, size_t step)
{
	Dribble in = { { dribble, "test", -1, false }, text, step };
	Framer framer = fx_framer(&in.source, dialect);

	out->len = 0;
	while (fx_frame(&framer)) {
		for (size_t record = 0; record < framer.nrecords; record++) {
			fx_append_count(out, fx_frame_line(&framer, record));
			fx_append_byte(out, framer.stray == FX_NO_STRAY ? ':' : '!');
			fx_frame_convert(&framer, record, record + 1, out);
		}
	}
	fx_free_framer(&framer);
	return fx_contents(out);
}

static Dialect
random_dialect(void)
{
	static const char *const separators[] = { ",", ",", "\t", "|", "||", "|~|", "é" };
	Dialect dialect = {
		.separator = PICK(separators), .quote = '"', .escape = below(4) ? '\0' : '\\'
	};

	dialect.loose = below(5) == 0;
	dialect.padded = !dialect.loose && dialect.separator.len == 1 && below(5) == 0;
	return dialect;
}

/* Writes a value as a person might, quoted only if it must be or on a whim. Returns its breaks. */
static size_t
write_value(Buffer *csv, Text value, const Dialect *dialect)
{
	bool quoted = below(3) == 0 || value.len == 0 || *value.ptr == '"' || *value.ptr == ' ';
	size_t nlines = 0;

	for (size_t at = 0; at < value.len; at++)
		quoted |= value.ptr[at] && (strchr("\n\r", value.ptr[at]) ||
		                               memchr(dialect->separator.ptr, value.ptr[at],
		                                   dialect->separator.len));
	fx_append(csv, (Text){ "   ", dialect->loose ? below(4) : 0 });
	fx_append(csv, (Text){ "\"", quoted });
	for (size_t at = 0; at < value.len; at++) {
		if (dialect->escape && value.ptr[at] == dialect->escape)
			fx_append_byte(csv, dialect->escape);
		if (quoted && value.ptr[at] == '"')
			fx_append(csv, dialect->escape && below(2) ? FX_TEXT("\\") : FX_TEXT("\""));
		fx_append_byte(csv, value.ptr[at]);
		nlines += value.ptr[at] == '\n' ||
		          (value.ptr[at] == '\r' &&
		              !fx_starts(fx_slice(value, at, value.len), FX_TEXT("\r\n")) &&
		              !fx_starts(fx_slice(value, at, value.len), FX_TEXT("\r\r\n")));
	}
	fx_append(csv, (Text){ "\"   ", quoted ? 1 + dialect->loose * below(4) : 0 });
	return nlines;
}

static void
write_table(Buffer *csv, Buffer *expected, const Dialect *dialect)
{
	static const char *const ends[] = { "\n", "\r\n", "\r\r\n" };
	Buffer value = {};
	uint64_t line = 1;

	csv->len = expected->len = 0;
	for (size_t nrows = 1 + below(12); nrows > 0; nrows--, line++) {
		fx_append_count(expected, line);
		fx_append_byte(expected, ':');
		for (size_t ncols = 1 + below(6); ncols > 0; ncols--) {
			random_text(&value, awkward, FX_COUNT(awkward), below(8) ? 8 : 150);

			Text text = with_calm(&value, 500);
			line += write_value(csv, text, dialect);
			for (size_t at = 0; at < text.len; at++)
				append_slowly_escaped(expected, text.ptr[at]);
			fx_append_byte(expected, ncols > 1 ? '\t' : '\n');
			fx_append(csv, ncols > 1               ? dialect->separator
			               : nrows > 1 || below(2) ? PICK(ends)
			                                       : FX_TEXT(""));
			fx_append(csv, (Text){ " ", ncols > 1 && dialect->padded });
		}
	}
	free(value.ptr);
}

static void
frames_sound_tables_in_every_dialect(void **)
{
	Buffer csv = {}, expected = {}, framed = {};

	for (size_t round = 0; round < ROUNDS; round++) {
		Dialect dialect = random_dialect();

		write_table(&csv, &expected, &dialect);
		while (next_scanner()) {
			assert_same(
			    frame_all(&framed, fx_contents(&csv), dialect, (size_t)1 << below(12)),
			    fx_contents(&expected));
		}
	}
	free(csv.ptr);
	free(expected.ptr);
	free(framed.ptr);
}

static void
frames_damaged_text_alike_however_it_arrives(void **)
{
	Buffer buf = {}, whole = {}, pieces = {};

	for (size_t round = 0; round < ROUNDS; round++) {
		Dialect dialect = random_dialect();
		Text text = random_text(&buf, awkward, FX_COUNT(awkward), 4 * LONGEST);

		if (below(5) == 0)
			dialect = (Dialect){};
		dialect.form_feed = below(5) == 0;
		dialect.cr_is_text = below(5) == 0;
		frame_all(&whole, text, dialect, FX_BLOCK);
		while (next_scanner()) {
			assert_same(frame_all(&pieces, text, dialect, (size_t)1 << below(9)),
			    fx_contents(&whole));
		}
	}
	free(buf.ptr);
	free(whole.ptr);
	free(pieces.ptr);
}

/* The stretch after an edge is calm, and each of these lies across that edge in turn. */
static void
frames_alike_at_the_edge_of_a_calm_stretch(void **)
{
	static const char *const edges[] = { ",\"b\"", ",\"b", ",b\"",
		",b" }; /* only the first is a flaw */
	Buffer buf = {};

	for (size_t round = 0; round < 6 * FX_COUNT(edges); round++) {
		buf.len = 0;
		fx_appendf(&buf, "%*s%*s\"\n", (int)(STRETCH_BYTES - 2 + round % 6),
		    edges[round / 6], 2 * STRETCH_BYTES, "");
		while (next_scanner()) {
			Dribble in = { { dribble, "test", -1, false }, fx_contents(&buf),
				SIZE_MAX };
			Framer framer =
			    fx_framer(&in.source, (Dialect){ FX_TEXT(","), .quote = '"' });

			assert_true(fx_frame(&framer));
			assert_int_equal(framer.stray == FX_TEXT_AFTER_QUOTE, round < 6);
			assert_int_equal(framer.starts[1], buf.len);
			fx_free_framer(&framer);
		}
	}
	free(buf.ptr);
}

/* Rows of quoted and bare fields, and their taken columns as stream text. One row may be ragged. */
static bool
write_rows(Buffer *csv, Buffer *expected, size_t width, const bool *taken)
{
	size_t nrows = 1 + below(20), ragged = below(3 * nrows), longest = (size_t)1 << below(8);
	Buffer value = {}, field = {};

	csv->len = expected->len = 0;
	for (size_t row = 0; row < nrows; row++) {
		for (size_t col = 0; col < width; col++) {
			field.len = 0;
			random_text(&value, awkward, FX_COUNT(awkward), longest);
			append_both(&field, csv, with_calm(&value, 1000), ',');
			if (taken[col])
				fx_put_field(expected, fx_contents(&field));
			fx_append(csv, (Text){ ",", col + 1 < width || row == ragged });
		}
		fx_end_record(expected);
		fx_append(csv, below(2) ? FX_TEXT("\n") : FX_TEXT("\r\n"));
	}
	free(value.ptr);
	free(field.ptr);
	return ragged >= nrows;
}

static void
combs_columns_out_of_records(void **)
{
	Buffer csv = {}, expected = {}, combed = {};
	Framer framer = fx_framer(nullptr, (Dialect){ FX_TEXT(","), .quote = '"' });
	bool taken[150];

	for (size_t round = 0; round < ROUNDS; round++) {
		size_t width = 1 + below(below(4) ? 8 : FX_COUNT(taken));

		for (size_t col = 0; col < width; col++)
			taken[col] = below(2);
		taken[below(width)] = true;

		Comb comb = fx_comb(width, taken);
		bool regular = write_rows(&csv, &expected, width, taken);
		memset(fx_reserve(&csv, 0), ',', FX_SLACK);
		while (next_scanner()) {
			bool fits = fx_frame_text(&framer, fx_contents(&csv), csv.len);
			size_t cuts[] = { 0, framer.starts[below(framer.nrecords) + 1], csv.len };

			combed.len = 0;
			for (size_t i = 0; i < 2 && cuts[i] < csv.len; i++)
				if ((fits &=
				        scanner->fits(&framer.marks, cuts[i], cuts[i + 1], &comb)))
					scanner->convert(&combed, csv.ptr, &framer.marks, cuts[i],
					    cuts[i + 1], &comb);
			assert_int_equal(fits, regular);
			if (regular)
				assert_same(fx_contents(&combed), fx_contents(&expected));
		}
		free(comb.teeth);
	}
	fx_free_framer(&framer);
	free(csv.ptr);
	free(expected.ptr);
	free(combed.ptr);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_where_utf8_goes_wrong),
		cmocka_unit_test(finds_and_escapes_bytes),
		cmocka_unit_test(unescapes_and_quotes),
		cmocka_unit_test(spells_fields_as_cells),
		cmocka_unit_test(finds_the_first_bad_escape),
		cmocka_unit_test(indexes_every_field),
		cmocka_unit_test(frames_sound_tables_in_every_dialect),
		cmocka_unit_test(frames_damaged_text_alike_however_it_arrives),
		cmocka_unit_test(frames_alike_at_the_edge_of_a_calm_stretch),
		cmocka_unit_test(combs_columns_out_of_records),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
