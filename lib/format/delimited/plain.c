/*
 * The marks show a record's width, and its first byte and length clear it of nearly all else. The
 * few that are left in doubt go through the reader's own checks.
 */
#include <stdlib.h>

#include "format/delimited/delimited.h"

/* A record may be empty, a BOM's line, or the header again with any quoting and padding. */
static void
list_doubts(Screen *screen)
{
	const Heading *heading = screen->heading;
	const Dialect *dialect = &heading->sniff.dialect;
	size_t longest =
	    2 * heading->header_line.len + heading->sniff.width * (dialect->separator.len + 3) + 2;
	uint32_t as_header = dialect->loose ? UINT32_MAX : (uint32_t)longest,
	         *up_to = screen->doubtful_up_to;

	for (size_t byte = 0; byte < FX_COUNT(screen->doubtful_up_to); byte++)
		up_to[byte] = byte <= ' '                    ? UINT32_MAX
		              : heading->echo.initials[byte] ? as_header
		                                             : 0;
	if (heading->header_line.len > 0)
		up_to[(uint8_t)*heading->header_line.ptr] |= as_header;
	up_to[(uint8_t)dialect->quote] |= as_header;
	up_to[(uint8_t)dialect->escape] |= as_header;
	up_to[(uint8_t)*dialect->separator.ptr] = up_to[(uint8_t)*FX_BOM.ptr] = UINT32_MAX;
}

void
fx_open_screen(Screen *screen, const Heading *heading, const Selection *wanted)
{
	const Sniff *sniff = &heading->sniff;
	bool *taken = fx_alloc(sniff->width, sizeof *taken);

	*screen = (Screen){ .heading = heading };
	if (wanted)
		screen->rest = fx_narrow_selection(wanted, taken);
	else
		memset(taken, true, sniff->ncols);
	*taken |= !memchr(taken, true, sniff->ncols); /* a record needs a field */
	for (size_t col = 0; col < sniff->ncols; col++)
		screen->ncols += taken[col];
	screen->whole = !wanted || fx_selects_all(&screen->rest, screen->ncols);
	screen->comb = fx_comb(sniff->width, taken);
	list_doubts(screen);
	free(taken);
}

void
fx_close_screen(Screen *screen)
{
	free(screen->comb.teeth);
	fx_free_selection(&screen->rest);
}

void
fx_free_scrutiny(Scrutiny *scrutiny)
{
	free(scrutiny->doubtful);
	free(scrutiny->text.ptr);
	fx_free_index(&scrutiny->index);
}

/* Whether the record's last bytes are so many separators. */
static bool
trails(const Framer *framer, size_t record, size_t count)
{
	size_t end = framer->starts[record] + fx_frame_record(framer, record).len;

	for (size_t at = end - count; at < end; at++)
		if (!fx_is_marked(framer->marks.separators, at))
			return false;
	return true;
}

/* Lists the doubtful records of a run, without a branch, and returns the end of the list. */
static uint32_t *
list_doubtful(const Screen *screen, const Framer *framer, RecordRun run, uint32_t *to)
{
	const uint8_t *bytes = (const uint8_t *)framer->bytes,
	              quote = (uint8_t)framer->dialect.quote;
	const uint32_t *starts = framer->starts;
	const size_t trailing = screen->heading->sniff.width - screen->heading->sniff.ncols;

	for (uint32_t record = (uint32_t)run.from; record < run.to; record++) {
		const uint8_t *start = bytes + starts[record];
		uint8_t initial = start[*start == quote];

		*to = record;
		to += (starts[record + 1] - starts[record] <= screen->doubtful_up_to[initial]) |
		      (trailing > 0 && !trails(framer, record, trailing));
	}
	return to;
}

static bool
bear_scrutiny(const Heading *heading, const Raw *raw, Scrutiny *scrutiny, size_t count)
{
	Raw doubtful = { .framer = raw->framer, .chosen = scrutiny->doubtful, .nchosen = count };
	size_t row = 0;

	scrutiny->text.len = 0;
	fx_raw_convert(&doubtful, &scrutiny->text);
	fx_index(&scrutiny->index, fx_contents(&scrutiny->text), heading->sniff.width, false);

	Batch batch = fx_take_sound(&scrutiny->index, fx_contents(&heading->header_line), nullptr);
	return batch.nrows == count &&
	       fx_next_odd_row(heading, &doubtful, 0, &batch, &row) == FX_PLAIN_ROW;
}

bool
fx_screen_passes(const Screen *screen, const Raw *raw, Scrutiny *scrutiny)
{
	const Framer *framer = &raw->framer;
	uint32_t *end = scrutiny->doubtful =
	    fx_grow(scrutiny->doubtful, &scrutiny->cap, raw->nchosen, sizeof *end);

	for (RecordRun run = {}; fx_raw_next_run(raw, &run);) {
		size_t from = framer->starts[run.from], to = framer->starts[run.to];

		if (!fx_scanner()->fits(&framer->marks, from, to, &screen->comb) ||
		    !fx_frame_is_utf8(framer, run.from, run.to))
			return false;
		end = list_doubtful(screen, framer, run, end);
	}
	return end == scrutiny->doubtful ||
	       (!fx_frame_is_long(framer) && bear_scrutiny(screen->heading, raw, scrutiny,
	                                         (size_t)(end - scrutiny->doubtful)));
}

void
fx_comb_records(const Screen *screen, const Raw *raw, Buffer *buf)
{
	const Framer *framer = &raw->framer;

	for (RecordRun run = {}; fx_raw_next_run(raw, &run);)
		fx_scanner()->convert(buf, framer->bytes, &framer->marks, framer->starts[run.from],
		    framer->starts[run.to], &screen->comb);
}
