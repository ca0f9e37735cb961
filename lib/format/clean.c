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

static bool
ends_in_tab(Text field)
{
	size_t nbackslashes = 0;

	if (!fx_ends(field, FX_TEXT("\\t")))
		return false;
	while (nbackslashes + 1 < field.len && field.ptr[field.len - 2 - nbackslashes] == '\\')
		nbackslashes++;
	return nbackslashes % 2;
}

/* As fx_trim would its value. */
static Text
trim_field(Text field)
{
	for (field = fx_trim(field); fx_starts(field, FX_TEXT("\\t"));)
		field = fx_trim(fx_slice(field, 2, field.len));
	while (ends_in_tab(field))
		field = fx_trim(fx_slice(field, 0, field.len - 2));
	return field;
}

static void
put_clean(Cleaner *in, const Batch *batch, size_t row, size_t col)
{
	Text field = fx_field(batch, row, col);

	if (in->options->trim)
		field = batch->escaped ? trim_field(field) : fx_trim(field);
	if (field.len > 4 * FX_BLOCK) { /* longer than any argument */
		fx_move_fields(&in->records, field);
	} else if (fx_spells_null(
	               in->options, batch->escaped ? fx_unescape(field, batch->scratch) : field) &&
	           !(in->was_quoted && in->was_quoted(in->inner, row, col))) {
		fx_put_field(&in->records, FX_NULL_FIELD);
	} else {
		fx_put_fields(&in->records, field);
	}
}

static bool
read_clean(Reader *reader, Batch *batch)
{
	Cleaner *in = (Cleaner *)reader;
	Batch dirty;

	fx_empty(&in->records);
	if (!fx_read(in->inner, &dirty))
		return false;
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
