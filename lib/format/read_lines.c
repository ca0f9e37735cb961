/* -f lines: each line is a record of one column, blank or not. */
#include <stdlib.h>

#include "format/heading.h"
#include "format/raw.h"

typedef struct {
	Reader reader;
	Raw raw;
	Buffer text;
	Index index;
	size_t first; /* the batch's first row, among the chosen records */
} Lines;

static Origin
line_origin(Reader *reader, size_t row)
{
	Lines *in = (Lines *)reader;

	return fx_frame_origin(&in->raw.framer, fx_raw_record(&in->raw, in->first + row));
}

static bool
read_lines(Reader *reader, Batch *batch)
{
	Lines *in = (Lines *)reader;

	if (in->index.line == in->index.nlines) {
		fx_empty(&in->text);
		if (!fx_raw_next(&in->raw))
			return false;
		fx_frame_park(&in->raw.framer);
		fx_raw_convert(&in->raw, &in->text);
		fx_index(&in->index, fx_contents(&in->text), 1, false);
	}
	in->first = in->index.line;
	*batch = fx_take_sound(&in->index, FX_NULL, reader);
	if (batch->nrows == 0)
		fx_reject_at(line_origin(reader, 0), "%s",
		    fx_flaw_reason(fx_take_flawed(&in->index), reader->header, ""));
	return true;
}

static void
close_lines(Reader *reader)
{
	Lines *in = (Lines *)reader;

	fx_free_header(&reader->header);
	fx_raw_close(&in->raw);
	fx_free_index(&in->index);
	free(in->text.ptr);
	free(in);
}

Reader *
fx_read_lines(const Member *member, const ReadOptions *options)
{
	Lines *in = fx_alloc(1, sizeof *in);
	Header header = fx_name_columns(member->source->name, &FX_TEXT("line"), 1, options);

	in->reader = (Reader){ header, read_lines, line_origin, close_lines, {} };
	fx_raw_open(&in->raw, member->source, options, (Dialect){});
	return &in->reader;
}
