/*
 * CSV and its kin. Plain records go straight to the outlet, if there is one. Any other frame is
 * converted to stream text whole, and the rows that the index finds wrong are looked at one by one.
 */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "format/chunks.h"
#include "format/delimited/delimited.h"
#include "format/direct.h"

#define GLUED ", as if two files were glued together; read them with fxread A B"

typedef struct {
	Reader reader;
	const ReadOptions *options;
	Member member;
	Raw raw;
	Heading heading;
	Screen screen; /* open from the first read, if there are several columns */
	Scrutiny scrutiny[FX_MOST_WORKERS];
	Chunks *chunks;
	bool started;
	enum { FROM_FRAME, FROM_CHUNK, FROM_BLANKS } batch_from;

	Buffer text; /* the frame's chosen records */
	Index index;
	size_t first; /* the batch's first row, among them */
	Cursor cursor;
	Buffer made, shaped; /* batches that could not be taken from the text as it was */
	Index made_index, shaped_index;

	/* With one column, blank lines count only if something follows them. */
	uint64_t nblanks, blank_line;

	uint64_t gap_line; /* the line after the latest empty row, until a record follows */
	bool had_record;
	atomic_bool noted_quotes;
	uint64_t nmended;
} Delimited;

/* The frame that holds a row of the batch, and the row's record in it. */
static const Framer *
locate(Delimited *in, size_t row, size_t *record)
{
	const Raw *raw = in->batch_from == FROM_CHUNK ? fx_chunk_raw(in->chunks) : &in->raw;

	*record = fx_raw_record(raw, in->first + row);
	return &raw->framer;
}

static Origin
delimited_origin(Reader *reader, size_t row)
{
	Delimited *in = (Delimited *)reader;
	size_t record;

	if (in->batch_from == FROM_BLANKS)
		return (Origin){ fx_text(in->member.source->name), in->blank_line + row, 0,
			FX_TEXT("") };

	const Framer *framer = locate(in, row, &record);
	return fx_frame_origin(framer, record);
}

static bool
was_quoted(Reader *reader, size_t row, size_t col)
{
	Delimited *in = (Delimited *)reader;
	size_t record;

	if (in->batch_from == FROM_BLANKS)
		return false;

	const Framer *framer = locate(in, row, &record);
	return fx_field_is_quoted(framer, &in->cursor, record, col);
}

static void
note_gap(Delimited *in, size_t row)
{
	if (in->had_record)
		in->gap_line = delimited_origin(&in->reader, row).line + 1;
}

/* After an empty row, words above numbers are the header of another table. */
static void
note_record(Delimited *in, const Batch *batch, size_t row)
{
	if (in->gap_line && row + 1 < batch->nrows && !in->options->no_header) {
		RowShape names = fx_row_shape(fx_rows(batch, row, row + 1), 0);

		if (names.filled == in->heading.sniff.ncols && !names.numeric &&
		    fx_row_shape(fx_rows(batch, row + 1, row + 2), 0).numeric)
			fx_die_at(fx_origin(batch, row),
			    "a second table seems to start here; read one at a time, with --until or --skip");
	}
	in->gap_line = 0;
	in->had_record = true;
}

static void
inspect(Delimited *in, Batch *batch)
{
	for (size_t row = 0; row < batch->nrows; row++) {
		size_t plain = row;
		Oddity oddity = fx_next_odd_row(&in->heading, &in->raw, in->first, batch, &row);

		if (plain < row)
			note_record(in, batch, plain);
		switch (oddity) {
		case FX_PLAIN_ROW:
			break;
		case FX_EMPTY_ROW:
			batch->keep[row] = false;
			note_gap(in, row);
			break;
		case FX_SURPLUS:
			fx_reject(batch, row,
			    "%s stands after the last column, where earlier records have nothing; name every column with --names",
			    fx_show(fx_trim(
			        fx_fields(batch, row, in->heading.sniff.ncols, batch->ncols))));
			break;
		case FX_GLUED_BY_BOM:
			fx_reject(batch, row, "a byte order mark starts this line" GLUED);
			break;
		case FX_GLUED_BY_NAMES:
			fx_reject(batch, row, "the header's names are repeated" GLUED);
			break;
		}
	}
}

/* Missing fields become NULL. Surplus ones join the last, unless they are empty. */
static Batch
mend(Delimited *in, Flaw flaw)
{
	size_t ncols = in->heading.sniff.ncols, nfields = flaw.nfields;
	Text row = fx_slice(flaw.text, 0, flaw.text.len - 1);
	Buffer *out = &in->made;

	for (; nfields > ncols && fx_ends(row, FX_TEXT("\t")); nfields--)
		row.len--;
	for (size_t col = 1;; col++) {
		const char *tab = memchr(row.ptr, '\t', row.len);
		size_t len = tab ? (size_t)(tab - row.ptr) : row.len;

		fx_append_moved(out, fx_slice(row, 0, len));
		if (!tab)
			break;
		if (col < ncols)
			fx_append_byte(out, '\t');
		else
			fx_append_escaped(out, in->raw.framer.dialect.separator);
		row = fx_slice(row, len + 1, row.len);
	}
	fx_append_byte(out, '\t');
	for (; nfields < ncols; nfields++)
		fx_put_field(out, FX_NULL_FIELD);
	fx_end_record(out);
	in->nmended += in->raw.framer.stray == FX_NO_STRAY; /* else it is counted already */
	return fx_batch_of(&in->made_index, fx_contents(out), ncols, &in->reader);
}

static void
reject_flawed(Delimited *in, Flaw flaw)
{
	const Sniff *sniff = &in->heading.sniff;
	size_t trailing = sniff->width - sniff->ncols;
	char skip[80] = "", hint[200];
	const char *cure =
	    sniff->guessed ? "; if commas are text here, give -d tab"
	    : trailing > 0 ? ", counting none for the separator that trails each record"
	    : sniff->better_skip > 0 || fx_rejecting() ? ""
	                                               : "; see --footer, --lenient or --rejects";

	if (sniff->better_skip > 0)
		snprintf(skip, sizeof skip,
		    "; if the header is line %" PRIu64 ", give --skip %" PRIu64,
		    sniff->better_skip + 1, sniff->better_skip);
	snprintf(hint, sizeof hint, "%s%s", cure, skip);
	flaw.nfields -= fx_min(trailing, flaw.nfields - 1);
	fx_reject_at(
	    delimited_origin(&in->reader, 0), "%s", fx_flaw_reason(flaw, in->heading.header, hint));
}

/* The batch for the next rows of the frame, which may be none. */
static Batch
take_rows(Delimited *in)
{
	in->batch_from = FROM_FRAME;
	in->first = in->index.line;

	Batch batch = fx_take_sound(&in->index, fx_contents(&in->heading.header_line), &in->reader);
	if (batch.nrows > 0) {
		inspect(in, &batch);
		return batch;
	}

	Flaw flaw = fx_take_flawed(&in->index);
	if (batch.ncols != 1 &&
	    fx_is_empty_row(&in->raw.framer, fx_raw_record(&in->raw, in->first), flaw.text))
		note_gap(in, 0);
	else if (flaw.kind == FX_RAGGED && in->options->lenient && batch.ncols > 0)
		return mend(in, flaw);
	else
		reject_flawed(in, flaw);
	return batch;
}

static Batch
take_blanks(Delimited *in)
{
	size_t count = in->nblanks < FX_BLOCK ? (size_t)in->nblanks : FX_BLOCK;

	memset(fx_reserve(&in->made, count), '\n', count);
	in->nblanks -= count;
	in->blank_line += in->batch_from == FROM_BLANKS ? FX_BLOCK : 0;
	in->batch_from = FROM_BLANKS;
	return fx_batch_of(&in->made_index, (Text){ in->made.ptr, count }, 1, &in->reader);
}

/* Holds back the blank lines that end a frame. Returns whether any record is left. */
static bool
hold_blanks(Delimited *in)
{
	Raw *raw = &in->raw;
	size_t filled = raw->nchosen;

	while (filled > 0 && fx_frame_record(&raw->framer, fx_raw_record(raw, filled - 1)).len == 0)
		filled--;
	if (filled > 0) {
		fx_raw_cut(raw, filled);
		return true;
	}
	if (in->nblanks == 0)
		in->blank_line = raw->framer.line;
	in->nblanks += raw->nchosen;
	return false;
}

static void
reject_stray(const Delimited *in)
{
	const Framer *framer = &in->raw.framer;
	Origin origin = fx_frame_origin(framer, 0);
	Header header = in->heading.header;

	if (!fx_rejecting())
		origin.line = framer->stray_line;
	fx_reject_at(origin, "%s %s",
	    framer->stray_field < header.ncols ? header.names[framer->stray_field].ptr : "a field",
	    fx_stray_reason(framer));
}

static bool
convert_plain(Reader *reader, size_t worker, const Raw *raw, Buffer *text)
{
	Delimited *in = (Delimited *)reader;
	const char *why;

	if (!fx_screen_passes(&in->screen, raw, &in->scrutiny[worker]) ||
	    (!in->noted_quotes && fx_find_odd_quotes(&in->heading, raw, &why) != FX_NONE))
		return false;
	fx_comb_records(&in->screen, raw, text);
	return true;
}

/* Writes the outlet's selection of a plain record, straight from the frame. */
static void
write_spans(Delimited *in, size_t record)
{
	const Framer *framer = &in->raw.framer;
	const Selection *selection = in->reader.outlet.selection;
	const size_t width = in->heading.sniff.width;
	Writer *out = in->reader.outlet.out;
	size_t *starts = fx_alloc(width + 1, sizeof *starts);

	starts[0] = framer->starts[record];
	starts[width] = framer->starts[record + 1];
	for (size_t col = 1; col < width; col++)
		starts[col] = fx_frame_separator(framer, record, starts[col - 1]) + 1;
	for (size_t i = 0; i < selection->nspans; i++) {
		struct Span span = selection->spans[i];

		if (span.constant)
			fx_write(out, fx_span_constants(selection, &span));
		else
			fx_write_converted(
			    framer, &in->member, starts[span.from], starts[span.to] - 1, out);
		fx_append_byte(&out->buf, i + 1 < selection->nspans ? '\t' : '\n');
	}
	free(starts);
}

/* Writes the frame to the outlet, if it is plain. */
static bool
pass_frame(Delimited *in)
{
	const Screen *screen = &in->screen;
	const Raw *raw = &in->raw;
	const Framer *framer = &raw->framer;
	bool lengthy = framer->starts[framer->nrecords] >= framer->nrecords * FX_BLOCK;
	Writer *out = in->reader.outlet.out;

	if (!out || !screen->heading || in->gap_line ||
	    !fx_screen_passes(screen, raw, in->scrutiny))
		return false;
	if (screen->whole && screen->comb.takes_all) {
		for (RecordRun run = {}; fx_raw_next_run(raw, &run);)
			fx_write_converted(framer, &in->member, framer->starts[run.from],
			    framer->starts[run.to], out);
	} else if (lengthy) {
		for (size_t i = 0; i < raw->nchosen; i++)
			write_spans(in, fx_raw_record(raw, i));
	} else if (screen->whole) {
		fx_comb_records(screen, raw, &out->buf);
		fx_drain(out);
	} else {
		fx_comb_records(screen, raw, &in->text);

		Batch taken =
		    fx_batch_of(&in->index, fx_contents(&in->text), screen->ncols, nullptr);
		fx_write_selected(out, &screen->rest, &taken);
	}
	/* The next command can do nothing with such a record until it has the end. */
	if (lengthy)
		fx_hurry_stdout();
	fx_count_accepted(raw->nchosen);
	return in->had_record = true;
}

/* Converts and indexes the frame, unless there is nothing in it to take. */
static void
open_frame(Delimited *in)
{
	Framer *framer = &in->raw.framer;
	size_t width = in->heading.sniff.width, record;
	const char *why;

	if (in->raw.nchosen == 0 || (width == 1 && !hold_blanks(in)))
		return;
	if (framer->stray != FX_NO_STRAY && !in->options->lenient) {
		reject_stray(in);
		return;
	}
	in->nmended += framer->stray != FX_NO_STRAY;
	/* Nothing proves such quotes wrong, so the first are only worth a word. */
	if (!in->noted_quotes &&
	    (record = fx_find_odd_quotes(&in->heading, &in->raw, &why)) != FX_NONE) {
		fx_notice("%s:%" PRIu64 ": %s", in->member.source->name,
		    fx_frame_line(framer, record), why);
		in->noted_quotes = true;
	}
	if (pass_frame(in))
		return;
	fx_frame_park(framer);
	fx_raw_convert(&in->raw, &in->text);
	fx_index(&in->index, fx_contents(&in->text), width, false);
}

static void
start(Delimited *in)
{
	const Sniff *sniff = &in->heading.sniff;
	Outlet outlet = in->reader.outlet;

	in->started = true;
	if (sniff->width < 2)
		return;
	fx_open_screen(&in->screen, &in->heading, outlet.selection);
	outlet.selection = outlet.selection ? &in->screen.rest : nullptr;
	in->chunks = fx_chunks(&in->member, &in->raw,
	    (Conversion){ convert_plain, &in->reader, in->screen.ncols, sniff->longest, outlet });
}

static bool
take_chunk(Delimited *in, Batch *batch)
{
	if (!in->chunks || in->gap_line || !fx_take_chunk(in->chunks, batch))
		return false;
	in->batch_from = FROM_CHUNK;
	in->first = 0;
	in->had_record = true;
	return true;
}

static bool
read_delimited(Reader *reader, Batch *batch)
{
	Delimited *in = (Delimited *)reader;

	if (!in->started)
		start(in);
	in->cursor.record = nullptr;
	fx_empty(&in->made);
	fx_empty(&in->shaped);
	while (in->index.line == in->index.nlines) {
		fx_empty(&in->text);
		if (take_chunk(in, batch))
			return true;
		if (!fx_raw_next(&in->raw))
			return false;
		open_frame(in);
	}
	*batch = in->nblanks > 0 ? take_blanks(in) : take_rows(in);
	if (in->heading.shape.nspans > 0)
		*batch = fx_select_batch(batch, &in->heading.shape, &in->shaped, &in->shaped_index);
	return true;
}

static void
close_delimited(Reader *reader)
{
	Delimited *in = (Delimited *)reader;

	if (in->nmended > 0)
		fx_notice("%s: mended %" PRIu64 " record%s", in->member.source->name, in->nmended,
		    fx_plural(in->nmended));
	if (in->chunks)
		fx_free_chunks(in->chunks);
	fx_close_screen(&in->screen);
	for (size_t i = 0; i < FX_MOST_WORKERS; i++)
		fx_free_scrutiny(&in->scrutiny[i]);
	fx_raw_close(&in->raw);
	fx_free_header(&in->heading.header);
	fx_free_selection(&in->heading.shape);
	free(in->heading.header_line.ptr);
	fx_free_index(&in->index);
	fx_free_index(&in->made_index);
	fx_free_index(&in->shaped_index);
	free(in->text.ptr);
	free(in->made.ptr);
	free(in->shaped.ptr);
	free(in);
}

Reader *
fx_read_delimited(const Member *member, const ReadOptions *options)
{
	Delimited *in = fx_alloc(1, sizeof *in);

	in->options = options;
	in->member = *member;
	fx_raw_open(&in->raw, member->source, options, (Dialect){});
	in->raw.every_frame = true;
	in->heading = fx_read_heading(&in->raw, member, options);
	in->reader =
	    (Reader){ in->heading.header, read_delimited, delimited_origin, close_delimited, {} };
	return fx_clean(&in->reader, options, was_quoted);
}
