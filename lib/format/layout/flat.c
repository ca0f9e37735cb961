/* Plain fixed-width records: a record from every line, and every field at a position. */
#include <stdlib.h>

#include "format/layout/readers.h"

/* Neighbouring fields that lie within one word of a line's mask share a look at it. */
typedef struct {
	size_t from, to;
	uint64_t mask; /* of the field in the word */
	size_t word,
	    count; /* in the first to share one: the position where it starts, and the fields */
} Range;

typedef struct {
	Reader reader;
	Lines lines;
	const Block *block;
	Range *ranges;
	size_t width; /* a blank line as wide as this is a record */
	size_t reach; /* the end of the last field; FX_NONE if one is too wide for fx_cut_narrow */

	size_t next;       /* among the frame's chosen records */
	uint32_t *records; /* for each row of the batch */
	size_t records_cap;
	Buffer text;
	Index index;
} Flat;

/* The usual case, in which nothing need be asked about each field. */
static void
put_plain(Flat *in, const Line *line)
{
	const Range *range = in->ranges, *end = range + in->reader.header.ncols;
	char *to = fx_reserve(&in->text, in->reader.header.ncols * FX_WORD);

	while (range < end) {
		const char *bytes = line->text.ptr + range->word;
		uint64_t ink = fx_word_from(line->inked, line->bit + range->word);

		for (const Range *last = range + range->count; range < last; range++) {
			Text value = fx_inked_part(bytes, ink & range->mask);

			to = fx_copy(to, value.ptr, value.len);
			*to++ = '\t';
		}
	}
	in->text.len = (size_t)(to - in->text.ptr);
}

static void
put_any(Flat *in, const Line *line)
{
	size_t limit =
	    in->text.len + 4 * fx_max_record() + FX_MAX_COLUMNS; /* an escape takes up to 4 */

	for (size_t i = 0; i < in->reader.header.ncols; i++) {
		Text value = fx_cut(line, in->ranges[i].from, in->ranges[i].to);

		if (line->odd)
			fx_put_value(&in->text, value);
		else
			fx_put_fields(&in->text, value);
		if (in->text.len > limit)
			fx_record_too_long(in->lines.path.ptr, line->number, "its fields overlap");
	}
}

static bool
is_sound(const Flat *in, const Line *line)
{
	if (line->flaw) {
		fx_reject_at(fx_line_origin(&in->lines, line), "%s", line->flaw);
		return false;
	}
	for (size_t i = 0; line->offsets && in->lines.ruler.bytes && i < in->block->nfields; i++) {
		const Field *field = &in->block->fields[i];

		if (fx_splits_character(line, field->from) ||
		    fx_splits_character(line, field->to)) {
			fx_reject_at(fx_line_origin(&in->lines, line), FX_SPLIT_CHARACTER,
			    (int)field->name.len, field->name.ptr);
			return false;
		}
	}
	return true;
}

/* A flawed line starts a batch, so that bad records are met in order, whoever finds them. */
static bool
read_flat(Reader *reader, Batch *batch)
{
	Flat *in = (Flat *)reader;
	const Raw *raw = &in->lines.raw;
	size_t nrows = 0;
	Line line;

	if (in->next == raw->nchosen) {
		if (!fx_next_frame(&in->lines))
			return false;
		in->next = 0;
		in->records =
		    fx_grow(in->records, &in->records_cap, raw->nchosen, sizeof(uint32_t));
	}
	in->text.len = 0;
	while (in->next < raw->nchosen && in->text.len < 2 * FX_BLOCK) {
		size_t record = fx_raw_record(raw, in->next);

		fx_take_line(&in->lines, record, &line);
		if (line.flaw && nrows > 0)
			break;
		in->next++;
		if (!is_sound(in, &line) || (line.width < in->width && fx_is_blank_line(&line)))
			continue;
		if (line.odd || line.offsets || line.width < in->reach)
			put_any(in, &line);
		else
			put_plain(in, &line);
		fx_end_record(&in->text);
		in->records[nrows++] = (uint32_t)record;
	}
	fx_reserve(&in->text, 0);
	*batch = fx_batch_of(&in->index, fx_contents(&in->text), reader->header.ncols, reader);
	return true;
}

static Origin
flat_origin(Reader *reader, size_t row)
{
	Flat *in = (Flat *)reader;

	return fx_frame_origin(&in->lines.raw.framer, in->records[row]);
}

static void
close_flat(Reader *reader)
{
	Flat *in = (Flat *)reader;

	fx_close_lines(&in->lines);
	fx_free_header(&reader->header);
	fx_free_index(&in->index);
	free(in->ranges);
	free(in->records);
	free(in->text.ptr);
	free(in);
}

static void
share_words(Range *ranges, size_t count)
{
	for (Range *range = ranges, *first = ranges; range < ranges + count; range++) {
		if (range == ranges || range->from < first->word ||
		    range->to - first->word >= FX_WORD) {
			first = range;
			first->word = range->from;
		}
		first->count++;
		range->mask = ((UINT64_C(1) << (range->to - range->from)) - 1)
		              << (range->from - first->word);
	}
}

Reader *
fx_read_flat(const Member *member, const ReadOptions *options)
{
	const Layout *layout = options->layout;
	Flat *in = fx_alloc(1, sizeof *in);

	in->reader =
	    (Reader){ fx_copy_header(layout->names), read_flat, flat_origin, close_flat, {} };
	in->block = layout->blocks;
	in->ranges = fx_alloc(in->block->nfields, sizeof *in->ranges);
	in->width = layout->record_length;
	for (size_t i = 0; i < in->block->nfields; i++) {
		const Field *field = &in->block->fields[i];

		in->ranges[i] = (Range){ .from = field->from, .to = field->to };
		in->width = fx_max(in->width, field->to);
		in->reach =
		    fx_max(in->reach, field->to - field->from < FX_WORD ? field->to : FX_NONE);
	}
	if (in->reach != FX_NONE)
		share_words(in->ranges, in->block->nfields);
	fx_open_lines(&in->lines, member, options);
	return &in->reader;
}
