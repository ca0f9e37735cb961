/* Plain fixed-width records: a record from every line, and every field at a position. */
#include <stdlib.h>

#include "format/chunks.h"
#include "format/direct.h"
#include "format/layout/readers.h"
#include "value/long_record.h"

enum { BATCH_BYTES = 2 * FX_BLOCK, MOST_CHUNK_BYTES = 16 * FX_BLOCK };

typedef struct {
	Reader reader;
	Member member;
	Lines lines;
	const Block *block;
	size_t width;    /* a blank line as wide as this is a record */
	size_t most_cut; /* a line that may make more than this is cut by itself */

	Chunks *chunks;
	Lines workers[FX_MOST_WORKERS]; /* these only examine lines */
	bool started, from_chunk;

	size_t first, next; /* the batch's rows, among the frame's chosen records */
	Buffer text;
	Index index;
} Flat;

/* The first field whose bytes cut through a character, or NULL. */
static const Field *
split_field(const Flat *in, const Line *line)
{
	for (size_t i = 0; line->offsets && in->lines.ruler.bytes && i < in->block->nfields; i++) {
		const Field *field = &in->block->fields[i];

		if (fx_splits_character(line, field->from) || fx_splits_character(line, field->to))
			return field;
	}
	return nullptr;
}

static bool
is_blank(const Flat *in, const Line *line)
{
	return line->width < in->width && fx_trim(line->text).len == 0;
}

/* Cuts chosen records from `next` on, and returns where it stops: when full, or at a hard one. */
static size_t
cut_lines(const Flat *in, Lines *lines, const Raw *raw, size_t next, Buffer *text, size_t room)
{
	const Cutter *cutter = &in->block->cutter;
	LineList list = { raw->framer.bytes, raw->framer.starts, raw->chosen, next, raw->nchosen };

	fx_reserve(text, BATCH_BYTES);
	for (; list.from < list.to && text->len < room; list.from++) {
		list.from += in->lines.cutting->cut_plain(text, cutter, list);
		if (list.from == list.to)
			break;

		Line line;
		fx_bare_line(&raw->framer, fx_raw_record(raw, list.from), 0, &line);
		if (fx_most_cut(cutter, line.raw.len) > in->most_cut ||
		    !fx_examine_line(lines, &raw->framer, &line) || split_field(in, &line) ||
		    is_blank(in, &line))
			break;
		in->lines.cutting->cut(
		    text, cutter, &(Positions){ line.text, line.width, line.offsets, line.odd });
	}
	return list.from;
}

static bool
convert_chunk(Reader *reader, size_t worker, const Raw *raw, Buffer *text)
{
	Flat *in = (Flat *)reader;
	Lines *lines = &in->workers[worker];

	lines->next_invalid = FX_NONE;
	return cut_lines(in, lines, raw, 0, text, MOST_CHUNK_BYTES) == raw->nchosen;
}

/* The first frame shows how long the lines are. */
static void
start_threads(Flat *in)
{
	const Framer *framer = &in->lines.raw.framer;
	size_t usual = framer->starts[framer->nrecords] / framer->nrecords;

	in->started = true;
	if (in->block->cutter.length > 0)
		return;
	for (size_t i = 0; i < FX_MOST_WORKERS; i++)
		in->workers[i] = (Lines){ .layout = in->lines.layout,
			.ruler.bytes = in->lines.ruler.bytes,
			.reach = in->lines.reach };
	in->chunks = fx_chunks(&in->member, &in->lines.raw,
	    (Conversion){
	        convert_chunk, &in->reader, in->block->cutter.nranges, usual, in->reader.outlet });
}

static Text
value_at(const Flat *in, const Line *line, size_t nth)
{
	return fx_cut(line, in->block->fields[nth].from, in->block->fields[nth].to);
}

static void
write_long_line(const Flat *in, const Line *line, Writer *out)
{
	for (size_t i = 0; i < in->block->nfields; i++) {
		Text value = value_at(in, line, i);

		if (line->odd)
			fx_write_escaped(out, value);
		else
			fx_write_verbatim(&in->lines.raw.framer, &in->member, value, out);
		fx_append_byte(&out->buf, i + 1 < in->block->nfields ? '\t' : '\n');
	}
	fx_hurry_stdout();
	fx_count_accepted(1);
}

static void
cut_long_line(Flat *in, Line *line)
{
	size_t len = 0;

	for (size_t i = 0; i < in->block->nfields && in->block->cutter.depth > 1; i++)
		len += value_at(in, line, i).len;
	if (len > fx_max_record())
		fx_record_too_long(in->lines.path.ptr, line->number, "its fields overlap");
	if (fx_takes_all(&in->reader)) {
		write_long_line(in, line, in->reader.outlet.out);
		return;
	}
	fx_park_line(&in->lines, line);
	for (size_t i = 0; i < in->block->nfields; i++)
		fx_put_line_value(&in->lines, &in->text, value_at(in, line, i));
	fx_end_record(&in->text);
}

/* For a record at which cut_lines stopped: it is bad, blank or long. */
static void
take_hard_line(Flat *in, size_t record)
{
	Lines *lines = &in->lines;
	const Framer *framer = &lines->raw.framer;
	const Field *split;
	Line line;

	fx_bare_line(framer, record, fx_frame_line(framer, record), &line);
	if (!fx_examine_line(lines, framer, &line))
		fx_reject_at(fx_line_origin(lines, &line), "%s", fx_word_flaw(lines, &line));
	else if ((split = split_field(in, &line)))
		fx_reject_at(fx_line_origin(lines, &line), FX_SPLIT_CHARACTER, (int)split->name.len,
		    split->name.ptr);
	else if (!is_blank(in, &line))
		cut_long_line(in, &line);
}

/* A hard line is a batch by itself, so that bad records are met in order, whoever finds them. */
static bool
read_flat(Reader *reader, Batch *batch)
{
	Flat *in = (Flat *)reader;
	Raw *raw = &in->lines.raw;

	fx_empty(&in->text);
	if (in->next == raw->nchosen) {
		in->first = 0;
		if ((in->from_chunk = in->chunks && fx_take_chunk(in->chunks, batch)))
			return true;
		if (!fx_raw_next(raw))
			return false;
		if (!in->started)
			start_threads(in);
		in->lines.next_invalid = FX_NONE;
		in->next = 0;
	}
	in->first = in->next;
	in->next = cut_lines(in, &in->lines, raw, in->first, &in->text, BATCH_BYTES);
	if (in->next == in->first) {
		take_hard_line(in, fx_raw_record(raw, in->next++));
	} else if (fx_takes_all(reader)) {
		fx_write(reader->outlet.out, fx_contents(&in->text));
		fx_count_accepted(in->next - in->first);
		in->text.len = 0;
	}
	*batch = fx_batch_of(&in->index, fx_contents(&in->text), reader->header.ncols, reader);
	return true;
}

static Origin
flat_origin(Reader *reader, size_t row)
{
	Flat *in = (Flat *)reader;
	const Raw *raw = in->from_chunk ? fx_chunk_raw(in->chunks) : &in->lines.raw;

	return fx_frame_origin(&raw->framer, fx_raw_record(raw, in->first + row));
}

static void
close_flat(Reader *reader)
{
	Flat *in = (Flat *)reader;

	if (in->chunks)
		fx_free_chunks(in->chunks);
	for (size_t i = 0; i < FX_MOST_WORKERS; i++)
		free(in->workers[i].offsets);
	fx_close_lines(&in->lines);
	fx_free_header(&reader->header);
	fx_free_index(&in->index);
	free(in->text.ptr);
	free(in);
}

Reader *
fx_read_flat(const Member *member, const ReadOptions *options)
{
	const Layout *layout = options->layout;
	Flat *in = fx_alloc(1, sizeof *in);

	in->reader =
	    (Reader){ fx_copy_header(layout->names), read_flat, flat_origin, close_flat, {} };
	in->member = *member;
	in->block = layout->blocks;
	in->most_cut = fx_min(2 * FX_BLOCK, fx_max_record());
	in->width = layout->record_length;
	for (size_t i = 0; i < in->block->nfields; i++)
		in->width = fx_max(in->width, in->block->fields[i].to);
	fx_open_lines(&in->lines, member, options);
	return &in->reader;
}
