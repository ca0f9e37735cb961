/* --trim and --null, for any format. */
#include <stdlib.h>

#include "format/read.h"

typedef struct {
	Reader reader;
	Reader *inner;
	const ReadOptions *options;
	WasQuoted *was_quoted;
	Buffer records;
	Index index;
} Cleaner;

static void
put_clean(Cleaner *in, const Batch *batch, size_t row, size_t col)
{
	Text field = fx_field(batch, row, col), value = fx_value(batch, row, col);
	bool plain = value.ptr == field.ptr;

	if (in->options->trim)
		value = fx_trim(value);
	if (fx_spells_null(in->options, value) &&
	    !(in->was_quoted && in->was_quoted(in->inner, row, col)))
		fx_put_field(&in->records, FX_NULL_FIELD);
	else if (plain)
		fx_put_fields(&in->records, value);
	else
		fx_put_value(&in->records, value);
}

static bool
read_clean(Reader *reader, Batch *batch)
{
	Cleaner *in = (Cleaner *)reader;
	Batch dirty;

	if (!fx_read(in->inner, &dirty))
		return false;
	in->records.len = 0;
	for (size_t row = 0; row < dirty.nrows; row++) {
		for (size_t col = 0; col < dirty.ncols; col++)
			put_clean(in, &dirty, row, col);
		fx_end_record(&in->records);
	}
	*batch = fx_batch_like(&in->index, fx_contents(&in->records), dirty.ncols, &dirty);
	return true;
}

static Origin
clean_origin(Reader *reader, size_t row)
{
	Reader *inner = ((Cleaner *)reader)->inner;

	return inner->origin(inner, row);
}

static void
close_clean(Reader *reader)
{
	Cleaner *in = (Cleaner *)reader;

	in->inner->close(in->inner);
	fx_free_index(&in->index);
	free(in->records.ptr);
	free(in);
}

Reader *
fx_clean(Reader *inner, const ReadOptions *options, WasQuoted *was_quoted)
{
	if (!options->trim && options->nnulls == 0)
		return inner;

	Cleaner *in = fx_alloc(1, sizeof *in);
	in->reader = (Reader){ inner->header, read_clean, clean_origin, close_clean, {} };
	in->inner = inner;
	in->options = options;
	in->was_quoted = was_quoted;
	return &in->reader;
}
