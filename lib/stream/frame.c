#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stream/frame.h"

enum {
	SHORT_REACH = 512,
	MAX_STRAYS = 16, /* in one record; past that, none of its quotes counts */
	MASKS = 4,
};

Framer
fx_framer(Source *source, Dialect dialect)
{
	return (Framer){ .dialect = dialect,
		.window = { .source = source, .by_line = true },
		.line = 1,
		.reach = SIZE_MAX };
}

Framer
fx_framer_within(const Framer *owner, Text lines, Dialect dialect)
{
	return (Framer){ .dialect = dialect,
		.window = { .source = owner->window.source,
		    .buf = { (char *)lines.ptr, lines.len, 0 } },
		.line = owner->line,
		.reach = 4 * SHORT_REACH,
		.begun = true,
		.sealed = true,
		.borrowed = true };
}

static void
unpark(Framer *framer)
{
	if (framer->parked > 0)
		munmap((void *)framer->bytes, framer->parked);
	framer->parked = 0;
}

void
fx_free_framer(Framer *framer)
{
	unpark(framer);
	if (!framer->borrowed)
		free(framer->window.buf.ptr);
	free(framer->starts);
	free(framer->lines);
	free(framer->marks.ends);
	free(framer->marks.calm);
}

/* The first set bit from `from` and before `to`, or FX_NONE. */
static size_t
next_bit(const uint64_t *masks, size_t from, size_t to)
{
	for (; from < to; from += FX_WORD - from % FX_WORD) {
		uint64_t mask = masks[from / FX_WORD] >> from % FX_WORD;

		if (mask) {
			from += (size_t)__builtin_ctzll(mask);
			break;
		}
	}
	return from < to ? from : FX_NONE;
}

size_t
fx_frame_separator(const Framer *framer, size_t record, size_t offset)
{
	return next_bit(framer->marks.separators, offset, framer->starts[record + 1]);
}

/* At the end it makes the text close with a line end, once. */
bool
fx_frame_read_ahead(Framer *framer)
{
	Window *window = &framer->window;
	Buffer *buf = &window->buf;

	if (framer->sealed)
		return false;
	if (buf->len - window->start > fx_max_record() + FX_BLOCK)
		fx_record_too_long(window->source->name, framer->line, nullptr);
	fx_window_fill(window);
	while (!framer->begun && fx_window_rest(window).len < FX_BOM.len &&
	       fx_starts(FX_BOM, fx_window_rest(window)) && fx_window_fill(window))
		;
	if (!framer->begun && fx_starts(fx_window_rest(window), FX_BOM))
		window->start += FX_BOM.len;
	framer->begun = true;
	if (window->ended) {
		if (buf->len > window->start && buf->ptr[buf->len - 1] == FX_DOS_END_OF_FILE)
			buf->len--;
		if (buf->len > window->start && buf->ptr[buf->len - 1] != '\n')
			fx_append_byte(buf, '\n');
		framer->sealed = true;
	}
	memset(fx_reserve(buf, 0), ' ', FX_SLACK);
	return true;
}

static void
flip_bit(uint64_t *masks, size_t at)
{
	masks[at / FX_WORD] ^= UINT64_C(1) << at % FX_WORD;
}

/* In a loose dialect, spaces between a closing quote and the field's end are no flaw. */
static void
excuse_spaces(Framer *framer, size_t len)
{
	Marks *marks = &framer->marks;

	for (size_t flaw = marks->flawed_from;
	    (flaw = next_bit(marks->flaws, flaw, len)) != FX_NONE; flaw++) {
		size_t end = flaw;

		while (end < len && framer->bytes[end] == ' ')
			end++;
		if (end < len && !fx_is_marked(marks->separators, end) &&
		    !fx_is_marked(marks->ends, end) && framer->bytes[end] != '\r')
			continue;
		flip_bit(marks->flaws, flaw);
		for (size_t at = flaw; at < end; at++)
			flip_bit(marks->drops, at);
	}
}

/*
 * The marks keep their places from one frame to the next, and with them what is known to be calm.
 */
static void
reserve_marks(Framer *framer, size_t len)
{
	Marks *marks = &framer->marks;

	if (len / FX_STRETCH < framer->nstretches)
		return;
	framer->nstretches = fx_max(len / FX_STRETCH + 1, framer->nstretches * 3 / 2);

	size_t each = framer->nstretches * (FX_STRETCH / FX_WORD);
	uint64_t *masks = fx_resize(marks->ends, MASKS * each, sizeof *masks);
	Calm *calm = fx_resize(marks->calm, framer->nstretches, sizeof *calm);

	*marks = (Marks){ masks, masks + each, masks + 2 * each, masks + 3 * each,
		.calm = memset(calm, FX_BUSY, framer->nstretches) };
}

static void
list_records(Framer *framer, size_t len)
{
	const Marks *marks = &framer->marks;

	framer->starts =
	    fx_grow(framer->starts, &framer->starts_cap, len + 1 + FX_WORD, sizeof *framer->starts);
	framer->starts[0] = 0;
	framer->nrecords = 0;
	if (len % FX_WORD)
		marks->ends[len / FX_WORD] &= (UINT64_C(1) << len % FX_WORD) - 1;
	for (size_t at = 0; at < len; at += FX_STRETCH)
		if (marks->calm[at / FX_STRETCH] == FX_BUSY)
			framer->nrecords += fx_scanner()->offsets(marks->ends + at / FX_WORD,
			    (fx_min(len - at, FX_STRETCH) + FX_WORD - 1) / FX_WORD,
			    (uint32_t)at + 1, framer->starts + 1 + framer->nrecords);
}

/* Finds the whole records in the first `len` bytes. */
static void
mark(Framer *framer, size_t len, const Dialect *dialect)
{
	reserve_marks(framer, len);
	fx_scanner()->mark((Text){ framer->bytes, len }, dialect, &framer->marks);
	if (dialect->loose)
		excuse_spaces(framer, len);
	list_records(framer, len);
}

/* An LF may be about to follow a CR, or two. */
static void
withdraw_last_crs(Framer *framer, size_t len)
{
	for (size_t end = len; end + 2 > len && end > 0 && framer->bytes[end - 1] == '\r'; end--)
		framer->nrecords -= framer->starts[framer->nrecords] == end;
}

static void
count_lines(Framer *framer)
{
	framer->uneven =
	    framer->marks.multiline || framer->dialect.form_feed || framer->dialect.escape;
	if (!framer->uneven)
		return;
	framer->lines =
	    fx_grow(framer->lines, &framer->lines_cap, framer->nrecords + 1, sizeof *framer->lines);
	fx_scanner()->count_lines(framer->bytes, framer->starts, framer->nrecords,
	    framer->dialect.cr_is_text, framer->lines);
}

/* Notes the quote that opens the field in which `offset` lies, in the first record. */
static char *
note_stray(Framer *framer, size_t offset, bool closed)
{
	size_t start = 0, field = 0;

	for (size_t at; (at = next_bit(framer->marks.separators, start, offset)) != FX_NONE;
	    field++)
		start = at + 1;
	if (framer->stray == FX_NO_STRAY) {
		framer->stray = closed ? FX_TEXT_AFTER_QUOTE : FX_QUOTE_NOT_CLOSED;
		framer->stray_field = field;
		framer->stray_line = framer->line;
		for (size_t at = 0; at < start; at++)
			framer->stray_line += framer->bytes[at] == '\n';
	}
	return memchr(framer->bytes + start, framer->dialect.quote, offset - start);
}

/*
 * Marks the records of the first `len` bytes, stopping before one with a stray quote. If that is
 * the first, the quote is hidden from the scanner, which then takes it for text.
 */
static void
mark_sound(Framer *framer, size_t len, bool last)
{
	Dialect dialect = framer->dialect;
	char *hidden[MAX_STRAYS];
	size_t nhidden = 0;

	framer->stray = FX_NO_STRAY;
	for (;;) {
		mark(framer, len, &dialect);
		if (!last)
			withdraw_last_crs(framer, len);
		if (nhidden > 0)
			framer->nrecords = fx_min(framer->nrecords, 1);

		/* Near the end of an unfinished record, a flaw may be the start of a separator. */
		size_t known = framer->nrecords > 0 ? framer->starts[framer->nrecords]
		               : last               ? len
		                                    : len - fx_min(len, FX_MAX_SEPARATOR);
		size_t flaw = next_bit(framer->marks.flaws, framer->marks.flawed_from, known);

		if (flaw == FX_NONE && (framer->nrecords > 0 || !last))
			break;
		framer->reach = SHORT_REACH;
		if (framer->nrecords > 0 && flaw >= framer->starts[1]) {
			while (framer->starts[framer->nrecords] > flaw)
				framer->nrecords--;
			break;
		}

		char *quote = note_stray(framer, fx_min(flaw, len), flaw != FX_NONE);
		if (quote && dialect.quote && nhidden < MAX_STRAYS)
			*(hidden[nhidden++] = quote) = (char)0xFF;
		else
			dialect.quote = dialect.escape = '\0';
	}
	while (nhidden > 0)
		*hidden[--nhidden] = framer->dialect.quote;
	if (framer->stray != FX_NO_STRAY)
		framer->nrecords = fx_min(framer->nrecords, 1);
}

static void
check_lengths(const Framer *framer, size_t len)
{
	size_t limit = fx_max_record(), record = 0;

	if (len <= limit)
		return;
	while (record < framer->nrecords && fx_frame_record(framer, record).len <= limit)
		record++;
	if (record < framer->nrecords || (record == 0 && len > limit + 1))
		fx_record_too_long(framer->window.source->name,
		    record ? fx_frame_line(framer, record) : framer->line,
		    framer->marks.multiline ? "a quote on this line may never be closed" : nullptr);
}

void
fx_frame_cut(Framer *framer, size_t nrecords)
{
	framer->nrecords = nrecords;
}

void
fx_frame_drop(Framer *framer)
{
	if (framer->nrecords == 0)
		return;
	if (fx_frame_is_long(framer) && !framer->borrowed) {
		fx_release_pages(fx_slice(fx_window_rest(&framer->window), 0, framer->starts[1]));
		fx_release_pages((Text){ (char *)framer->marks.ends,
		    framer->nstretches * MASKS * FX_STRETCH / CHAR_BIT });
		unpark(framer);
	}
	framer->line = fx_frame_line(framer, framer->nrecords);
	framer->window.start += framer->starts[framer->nrecords];
	framer->nrecords = 0;
}

void
fx_frame_park(Framer *framer)
{
	if (!fx_frame_is_long(framer) || framer->parked > 0)
		return;

	Text record = { framer->bytes, framer->starts[1] };
	int fd = fx_scratch_file();

	fx_scratch_write(fd, (Text){ record.ptr, record.len + FX_SLACK });
	framer->bytes = fx_scratch_map(fd, record.len + FX_SLACK);
	close(fd);
	framer->parked = record.len + FX_SLACK;
	fx_release_pages(record);
}

/* Converts the next piece of some bytes, in whole characters, and returns where it ends. */
static size_t
convert_piece(const Framer *framer, size_t from, size_t to, Buffer *buf)
{
	size_t start = from / FX_BLOCK * FX_BLOCK,
	       end = to - from < 2 * FX_BLOCK ? to : start + FX_BLOCK;

	for (int n = 0; n < 3 && end < to && fx_continues(framer->bytes[end]); n++)
		end++;
	fx_scanner()->convert(buf, framer->bytes, &framer->marks, from, end, nullptr);
	if (framer->parked > 0)
		fx_release_pages((Text){ framer->bytes + start, end - start });
	return end;
}

void
fx_frame_convert(const Framer *framer, size_t from, size_t to, Buffer *buf)
{
	for (size_t at = framer->starts[from]; at < framer->starts[to];)
		at = convert_piece(framer, at, framer->starts[to], buf);
}

void
fx_frame_write(const Framer *framer, size_t from, size_t to, Writer *out)
{
	for (; from < to; fx_drain(out))
		from = convert_piece(framer, from, to, &out->buf);
}

Text
fx_frame_calm(const Framer *framer, size_t from, size_t to)
{
	const Calm *calm = framer->marks.calm;
	size_t first = (from + FX_STRETCH - 1) / FX_STRETCH, limit = to / FX_STRETCH;

	while (first < limit && calm[first] == FX_BUSY)
		first++;
	if (first >= limit)
		return (Text){ framer->bytes + to, 0 };

	size_t after = first + 1;
	while (after < limit && calm[after] != FX_BUSY)
		after++;
	from = first * FX_STRETCH, to = after * FX_STRETCH;
	while (fx_continues(framer->bytes[from]))
		from++;
	while (fx_continues(framer->bytes[to]))
		to--;
	return (Text){ framer->bytes + from, to - from };
}

/* Passes over calm ASCII, which ends before the record does. */
static size_t
skip_calm(const Framer *framer, size_t at)
{
	while (framer->marks.calm[at / FX_STRETCH] == FX_CALM_ASCII)
		at += FX_STRETCH - at % FX_STRETCH;
	return at;
}

bool
fx_frame_is_utf8(const Framer *framer, size_t from, size_t to)
{
	for (size_t at = framer->starts[from], end = framer->starts[to]; at < end;) {
		size_t start = at = skip_calm(framer, at);

		while (at < end && framer->marks.calm[at / FX_STRETCH] < FX_CALM_ASCII)
			at = fx_min(at - at % FX_STRETCH + FX_STRETCH, end);
		if (fx_scanner()->valid_utf8((Text){ framer->bytes + start, at - start }) <
		    at - start)
			return false;
	}
	return true;
}

bool
fx_frame_text(Framer *framer, Text text, size_t limit)
{
	framer->bytes = text.ptr;
	framer->nrecords = 0;
	if (text.len > 0)
		mark_sound(framer, text.len, false);
	while (framer->nrecords > 0 && framer->starts[framer->nrecords - 1] >= limit)
		framer->nrecords--;
	if (framer->nrecords > 0)
		count_lines(framer);
	return framer->nrecords > 0;
}

/* Whether it could hold a whole record. A long one is thus marked only once. */
static bool
holds_line_end(const Framer *framer, Text text)
{
	return memrchr(text.ptr, '\n', text.len) || memchr(text.ptr, '\r', text.len) ||
	       (framer->dialect.form_feed && memchr(text.ptr, '\f', text.len));
}

/* Until its last word, its `ends` are all zeros, which need no memory. */
static void
isolate_long_record(Framer *framer)
{
	size_t nwords = (framer->starts[1] - 1) / FX_WORD;

	framer->nrecords = 1;
	fx_release_pages((Text){ (char *)framer->marks.ends, nwords * sizeof(uint64_t) });
}

bool
fx_frame(Framer *framer)
{
	fx_frame_drop(framer);
	for (;;) {
		Text rest = fx_window_rest(&framer->window);
		size_t reach = framer->reach, len = fx_min(rest.len, reach);
		size_t further = reach < SIZE_MAX / 2 ? 2 * reach : SIZE_MAX;

		framer->bytes = rest.ptr;
		if (holds_line_end(framer, fx_slice(rest, 0, len))) {
			framer->reach = further;
			mark_sound(framer, len, framer->sealed && len == rest.len);
			count_lines(framer);
			check_lengths(framer, len);
			if (fx_frame_is_long(framer))
				isolate_long_record(framer);
			framer->window.by_line = framer->nrecords > 0;
			if (framer->nrecords > 0)
				return true;
		}
		framer->reach = len < rest.len ? further : reach;
		if (len == rest.len && !fx_frame_read_ahead(framer))
			return false;
	}
}

void
fx_frame_seek(Framer *framer, uint64_t line)
{
	fx_frame_drop(framer);
	while (framer->line < line && fx_frame(framer)) {
		while (framer->nrecords > 1 && fx_frame_line(framer, framer->nrecords - 1) >= line)
			framer->nrecords--;
		fx_frame_drop(framer);
	}
}
