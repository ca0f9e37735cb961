/* Plain fixed-width records: a record from every line, and every field at a position. */
#include <stdlib.h>

#include "format/layout/readers.h"

enum { BATCH_BYTES = 2 * FX_BLOCK };

/* The records that have been cut from some lines of a frame. */
typedef struct {
	Buffer text;
	uint32_t *starts;
	uint32_t *records; /* of the frame, for each row */
	bool *keep;
	size_t nrows, starts_cap, records_cap, keep_cap;
	bool escaped;
	Arena scratch;
} Rows;

typedef struct {
	Reader reader;
	Lines lines;
	const Block *block;
	Cutter cutter;
	size_t width; /* a blank line as wide as this is a record */

	size_t next; /* among the frame's chosen records */
	Rows rows;
} Flat;

static void
begin_rows(Rows *rows, const Raw *raw, size_t ncols, size_t room)
{
	rows->text.len = rows->nrows = 0;
	rows->escaped = false;
	fx_reserve(&rows->text, room);
	rows->starts = fx_grow(rows->starts, &rows->starts_cap,
	    1 + fx_min(raw->nchosen * ncols, rows->text.cap + ncols), sizeof(uint32_t));
	rows->records = fx_grow(rows->records, &rows->records_cap, raw->nchosen, sizeof(uint32_t));
	rows->keep = fx_grow(rows->keep, &rows->keep_cap, raw->nchosen + FX_WORD, sizeof(bool));
	rows->starts[0] = 0;
}

static Batch
take_rows(Rows *rows, size_t ncols, Reader *reader)
{
	fx_arena_reset(&rows->scratch);
	return (Batch){ reader, rows->text.ptr, rows->starts, memset(rows->keep, true, rows->nrows),
		rows->nrows, ncols, 0, rows->escaped, &rows->scratch };
}

static void
free_rows(Rows *rows)
{
	free(rows->text.ptr);
	free(rows->starts);
	free(rows->records);
	free(rows->keep);
	fx_arena_free(&rows->scratch);
}

/* Cuts chosen records from `next` on while they are plain, and returns how many. */
static size_t
cut_plain(const Flat *in, const Raw *raw, size_t next, Rows *rows)
{
	LineList list = { raw->framer.bytes, raw->framer.starts, raw->chosen, next, raw->nchosen };
	size_t count = fx_cutting()->cut_plain(
	    &rows->text, rows->starts + 1 + rows->nrows * in->cutter.nranges, &in->cutter, list);
	uint32_t *records = rows->records + rows->nrows;

	for (size_t i = 0; i < count; i++)
		records[i] = (uint32_t)fx_raw_record(raw, next + i);
	rows->nrows += count;
	return count;
}

static void
cut_line(const Flat *in, const Line *line, size_t record, Rows *rows)
{
	const Cutter *cutter = &in->cutter;
	size_t limit =
	    rows->text.len + 4 * fx_max_record() + FX_MAX_COLUMNS; /* an escape takes 4 */
	size_t step = cutter->depth * line->text.len > fx_max_record() ? 1 : cutter->nranges;
	uint32_t *ends = rows->starts + 1 + rows->nrows * cutter->nranges;

	for (size_t i = 0; i < cutter->nranges; i += step) {
		fx_cutting()->cut(&rows->text, ends + i, cutter->ranges + i, step,
		    (Positions){ line->text, line->width, line->offsets, line->odd });
		if (rows->text.len > limit)
			fx_record_too_long(in->lines.path.ptr, line->number, "its fields overlap");
	}
	fx_end_record(&rows->text);
	rows->escaped |= line->odd;
	rows->records[rows->nrows++] = (uint32_t)record;
}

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

/* Cuts chosen records from `next` on, and returns where it stops: at a bad one, or when full. */
static size_t
cut_lines(const Flat *in, Lines *lines, const Raw *raw, size_t next, Rows *rows, size_t room)
{
	begin_rows(rows, raw, in->cutter.nranges, room);
	while ((next += cut_plain(in, raw, next, rows)) < raw->nchosen && rows->text.len < room) {
		size_t record = fx_raw_record(raw, next);
		Line line = fx_bare_line(&raw->framer, record);

		fx_examine_line(lines, &raw->framer, &line);
		if (line.flaw || split_field(in, &line))
			break;
		if (line.width >= in->width || fx_trim(line.text).len > 0)
			cut_line(in, &line, record, rows);
		next++;
		if (rows->text.len >= room)
			break;
	}
	return next;
}

static void
reject_line(Flat *in, size_t record)
{
	Line line = fx_bare_line(&in->lines.raw.framer, record);

	fx_examine_line(&in->lines, &in->lines.raw.framer, &line);
	if (line.flaw) {
		fx_reject_at(fx_line_origin(&in->lines, &line), "%s", line.flaw);
	} else {
		Text name = split_field(in, &line)->name;

		fx_reject_at(
		    fx_line_origin(&in->lines, &line), FX_SPLIT_CHARACTER, (int)name.len, name.ptr);
	}
}

/* A bad line starts a batch, so that bad records are met in order, whoever finds them. */
static bool
read_flat(Reader *reader, Batch *batch)
{
	Flat *in = (Flat *)reader;
	Raw *raw = &in->lines.raw;

	if (in->next == raw->nchosen) {
		if (!fx_raw_next(raw))
			return false;
		in->lines.next_invalid = FX_NONE;
		in->next = 0;
	}

	size_t next = cut_lines(in, &in->lines, raw, in->next, &in->rows, BATCH_BYTES);
	if (next == in->next)
		reject_line(in, fx_raw_record(raw, next++));
	in->next = next;
	*batch = take_rows(&in->rows, reader->header.ncols, reader);
	return true;
}

static Origin
flat_origin(Reader *reader, size_t row)
{
	Flat *in = (Flat *)reader;

	return fx_frame_origin(&in->lines.raw.framer, in->rows.records[row]);
}

static void
close_flat(Reader *reader)
{
	Flat *in = (Flat *)reader;

	fx_close_lines(&in->lines);
	fx_free_header(&reader->header);
	free_rows(&in->rows);
	free(in->cutter.ranges);
	free(in);
}

static Cutter
make_cutter(const Block *block, size_t length)
{
	Cutter cutter = { fx_alloc(block->nfields, sizeof(Range)), block->nfields, 1, length };
	Range *first = nullptr;

	for (size_t i = 0; i < block->nfields; i++) {
		size_t from = block->fields[i].from, to = block->fields[i].to;
		Range *range = &cutter.ranges[i];

		*range = (Range){ .from = from, .to = to, .word = from };
		if (!first || from < first->word || to - first->word > FX_WORD)
			first = to - from <= FX_WORD ? range : nullptr;
		if (first) {
			first->count++;
			range->mask = UINT64_MAX >> (FX_WORD - (to - from)) << (from - first->word);
		}
		cutter.depth += i > 0 && from < range[-1].to;
	}
	return cutter;
}

Reader *
fx_read_flat(const Member *member, const ReadOptions *options)
{
	const Layout *layout = options->layout;
	Flat *in = fx_alloc(1, sizeof *in);
	size_t reach = in->width = layout->record_length;

	in->reader =
	    (Reader){ fx_copy_header(layout->names), read_flat, flat_origin, close_flat, {} };
	in->block = layout->blocks;
	in->cutter = make_cutter(in->block, layout->record_length);
	for (size_t i = 0; i < in->block->nfields; i++) {
		const Field *field = &in->block->fields[i];

		in->width = fx_max(in->width, field->to);
		reach = fx_max(reach, field->to == FX_NONE ? field->from : field->to);
	}
	fx_open_lines(&in->lines, member, options);
	in->lines.reach = reach;
	return &in->reader;
}
