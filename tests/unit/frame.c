/* The framer, with each instruction set and however the text arrives. */
#include "scanning.h"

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

/*
 * Whole stretches are marked on a guess, which fails here at or near their edges. Short ones are
 * not.
 */
static void
frames_alike_where_plain_text_turns_awkward(void **)
{
	static const char *const plain[] = { "ab", "c", ",", "\n" };
	static const char *const turns[] = { ",\"", "\"", "\",", "\"\n", "\r", "\r\n", "\r\r\n" };
	const Dialect dialect = { FX_TEXT(","), .quote = '"' };
	Buffer buf = {}, whole = {}, pieces = {};

	for (size_t round = 0; round < ROUNDS / 10; round++) {
		buf.len = 0;
		for (size_t edge = FX_STRETCH; edge <= 4 * FX_STRETCH; edge += FX_STRETCH) {
			for (size_t len = edge - 4 + below(6); buf.len < len;)
				append_piece(&buf, plain, FX_COUNT(plain));
			if (below(2))
				append_piece(&buf, turns, FX_COUNT(turns));
		}
		frame_all(&pieces, fx_contents(&buf), dialect, 500);
		while (next_scanner())
			assert_same(frame_all(&whole, fx_contents(&buf), dialect, FX_BLOCK),
			    fx_contents(&pieces));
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
		fx_appendf(&buf, "%*s%*s\"\n", (int)(FX_STRETCH - 2 + round % 6), edges[round / 6],
		    2 * FX_STRETCH, "");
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
			append_both(&field, csv, with_calm(&value, 1000),
			    (Punctuation){ .separator = ',' });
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
		cmocka_unit_test(frames_sound_tables_in_every_dialect),
		cmocka_unit_test(frames_damaged_text_alike_however_it_arrives),
		cmocka_unit_test(frames_alike_where_plain_text_turns_awkward),
		cmocka_unit_test(frames_alike_at_the_edge_of_a_calm_stretch),
		cmocka_unit_test(combs_columns_out_of_records),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
