/*
 * Each instruction set's cutting, of any ranges and lines, against slow code that is plainly right.
 */
#include "stream/cut.h"
#include "scanning.h"

enum { MOST_RANGES = 40, NLINES = 6 };

/* Runs of spaces and letters, with an unusual character here and there unless it is to be plain. */
static Text
append_line(Buffer *buf, size_t len, bool plain)
{
	static const char *const unusual[] = { "\t", "\\", "", "\x1B", "é", "日", "😀" };
	size_t start = buf->len, longest_run = 1 + below(below(2) ? 4 : 150),
	       rarity = 1 + below(60);

	fx_reserve(buf, len);
	for (bool blank = below(2); buf->len < start + len; blank = !blank)
		for (size_t run = 1 + below(longest_run); run > 0 && buf->len < start + len; run--)
			if (!plain && below(rarity) == 0)
				append_piece(buf, unusual, FX_COUNT(unusual));
			else
				fx_append_byte(buf, blank ? ' ' : (char)('a' + below(26)));
	memset(fx_reserve(buf, 0), below(2) ? '\\' : 'x', FX_SLACK);
	return fx_slice(fx_contents(buf), start, buf->len);
}

/* They touch, leave gaps, overlap, and may run to the end of the line. */
static Cutter
random_cutter(Range *ranges, size_t length)
{
	size_t count = 1 + below(MOST_RANGES), widest = 1 + below(below(2) ? 8 : 140), at = 0;

	for (size_t i = 0; i < count; i++) {
		at = below(12) == 0 ? below(LONGEST) : below(4) == 0 ? at + below(5) : at;
		ranges[i] = (Range){ .from = at };
		at += 1 + below(widest);
		ranges[i].to = below(30) == 0 ? FX_NONE : at;
	}
	return fx_cutter(ranges, count, length);
}

static size_t
slow_offset(Text line, size_t position)
{
	for (size_t at = 0; at < line.len; at++)
		if ((line.ptr[at] & 0xC0) != 0x80 && position-- == 0)
			return at;
	return line.len;
}

static Text
slow_value(Text line, Range range)
{
	return fx_trim(fx_slice(line, slow_offset(line, range.from), slow_offset(line, range.to)));
}

static void
slow_cut(Buffer *buf, const Cutter *cutter, Text line)
{
	for (size_t i = 0; i < cutter->nranges; i++) {
		Text value = slow_value(line, cutter->ranges[i]);

		for (size_t at = 0; at < value.len; at++)
			append_slowly_escaped(buf, value.ptr[at]);
		fx_append_byte(buf, i + 1 < cutter->nranges ? '\t' : '\n');
	}
}

static Traits
slow_inspect(Text line)
{
	Traits traits = {};

	for (size_t at = 0; at < line.len; at++) {
		uint8_t byte = (uint8_t)line.ptr[at];

		traits.wide |= byte >= 0x80;
		traits.odd |= byte < ' ' || byte == '\\';
		traits.coded |= byte < ' ' && byte != '\t';
	}
	return traits;
}

static bool
is_plain(Text line)
{
	Traits traits = slow_inspect(line);

	return !traits.wide && !traits.odd;
}

static void
inspects_trims_and_cuts_any_line(void **)
{
	Buffer text = {}, expected = {};
	Range ranges[MOST_RANGES];
	uint32_t offsets[LONGEST + 2 * FX_WORD];

	for (int round = 0; round < ROUNDS; round++, text.len = expected.len = 0) {
		Cutter cutter = random_cutter(ranges, 0);
		Text line = append_line(&text, below(LONGEST), below(4) == 0);
		Traits traits = slow_inspect(line);

		slow_cut(&expected, &cutter, line);
		while (next_scanner()) {
			Traits found = scanner->cutting->inspect(line);
			size_t width = scanner->cutting->characters(line, offsets);
			Buffer record = {};

			assert_memory_equal(&found, &traits, sizeof traits);
			assert_same(scanner->cutting->trim(line), fx_trim(line));
			offsets[width] = (uint32_t)line.len;
			scanner->cutting->cut(&record, &cutter,
			    &(Positions){
			        line, width, traits.wide ? offsets : nullptr, traits.odd });
			assert_same(fx_contents(&record), fx_contents(&expected));
			free(record.ptr);
		}
		free(cutter.bundles);
	}
	free(text.ptr);
	free(expected.ptr);
}

static bool
slow_keeps_within(const Fences *fences, Text line)
{
	for (size_t at = 0; at < fx_min(line.len, FX_FENCED_WORDS * FX_WORD); at++)
		if (line.ptr[at] != ' ' &&
		    (fx_is_marked(fences->gutters, at) ||
		        (fx_is_marked(fences->edges, at) && at > 0 && line.ptr[at - 1] != ' ')))
			return false;
	return true;
}

static void
slices_plain_lines_and_minds_fences(void **)
{
	Buffer text = {};
	Range ranges[MOST_RANGES];
	Text values[MOST_RANGES];

	for (int round = 0; round < ROUNDS; round++, text.len = 0) {
		Cutter cutter = random_cutter(ranges, 0);
		Text line = append_line(&text, below(LONGEST), true);
		Fences fences = {};

		fences.edges[below(FX_FENCED_WORDS)] = UINT64_C(1)
		                                       << (below(4) ? below(FX_WORD) : 0);
		fences.gutters[below(FX_FENCED_WORDS)] = (uint64_t)below(2) << below(FX_WORD);
		while (next_scanner()) {
			assert_true(scanner->cutting->slice(&cutter, nullptr, line, values));
			for (size_t i = 0; i < cutter.nranges; i++)
				assert_same(values[i], slow_value(line, ranges[i]));
			assert_int_equal(scanner->cutting->slice(&cutter, &fences, line, values),
			    slow_keeps_within(&fences, line));
		}
		free(cutter.bundles);
	}
	free(text.ptr);
}

/* Most of the lines are plain and of that length. */
static void
frame_lines(Framer *framer, Buffer *text, size_t length)
{
	text->len = 0;
	for (int i = 0; i < NLINES; i++) {
		append_line(text, length > 0 && below(10) ? length : below(LONGEST), below(10));
		fx_append(text, below(4) ? FX_TEXT("\n") : FX_TEXT("\r\n"));
	}
	assert_true(fx_frame_text(framer, fx_contents(text), text->len));
	assert_int_equal(framer->nrecords, NLINES);
}

static size_t
slow_cut_plain(Buffer *buf, const Cutter *cutter, const Framer *framer, LineList list, size_t room)
{
	for (size_t nth = list.from; nth < list.to; nth++) {
		Text line = fx_frame_record(framer, list.chosen ? list.chosen[nth] : nth);
		size_t start = buf->len;

		slow_cut(buf, cutter, line);
		if (!is_plain(line) || (cutter->length > 0 && line.len != cutter->length) ||
		    buf->len == start + cutter->nranges ||
		    start + fx_most_cut(cutter, line.len) > room) {
			buf->len = start;
			return nth - list.from;
		}
	}
	return list.to - list.from;
}

static void
cuts_lines_for_as_long_as_they_are_plain(void **)
{
	static const uint32_t chosen[] = { 1, 2, 5 };
	Framer framer = fx_framer(nullptr, (Dialect){});
	Buffer text = {}, expected = {};
	Range ranges[MOST_RANGES];

	for (int round = 0; round < ROUNDS; round++, expected.len = 0) {
		Cutter cutter = random_cutter(ranges, below(2) * below(LONGEST));
		size_t room = below(4 * NLINES * LONGEST);

		frame_lines(&framer, &text, cutter.length);

		LineList list =
		    below(2)
		        ? (LineList){ text.ptr, framer.starts, nullptr, below(2), NLINES }
		        : (LineList){ text.ptr, framer.starts, chosen, below(2), FX_COUNT(chosen) };
		size_t count = slow_cut_plain(&expected, &cutter, &framer, list, room);
		while (next_scanner()) {
			Buffer records = { fx_alloc(room + FX_SLACK, 1), 0, room + FX_SLACK };

			assert_int_equal(
			    scanner->cutting->cut_plain(&records, &cutter, list), count);
			assert_same(fx_contents(&records), fx_contents(&expected));
			free(records.ptr);
		}
		free(cutter.bundles);
	}
	fx_free_framer(&framer);
	free(text.ptr);
	free(expected.ptr);
}

static void
finds_the_next_unusual_byte(void **)
{
	Framer framer = fx_framer(nullptr, (Dialect){});
	Buffer text = {};

	for (int round = 0; round < ROUNDS; round++) {
		frame_lines(&framer, &text, 0);

		size_t from = below(text.len + 1), at = from;
		while (at < text.len && (text.ptr[at] == '\r' || text.ptr[at] == '\n' ||
		                            is_plain((Text){ text.ptr + at, 1 })))
			at++;
		while (next_scanner())
			assert_int_equal(
			    scanner->cutting->find_unusual(fx_contents(&text), &framer.marks, from),
			    at);
	}
	fx_free_framer(&framer);
	free(text.ptr);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(inspects_trims_and_cuts_any_line),
		cmocka_unit_test(slices_plain_lines_and_minds_fences),
		cmocka_unit_test(cuts_lines_for_as_long_as_they_are_plain),
		cmocka_unit_test(finds_the_next_unusual_byte),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
