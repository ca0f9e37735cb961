#include "table/distinct.h"

/* Sets a key for each kept row, in order. */
static void
take_keys(Distinct *distinct, const Batch *batch)
{
	Lookup *lookup = &distinct->lookup;
	bool whole = distinct->columns.count == 0;

	if (whole)
		fx_lookup_resize(lookup, batch->nrows);
	else
		fx_lookup_rows(lookup, batch, distinct->columns);
	lookup->count = 0;
	for (size_t row = 0; row < batch->nrows; row++) {
		lookup->keys[lookup->count] =
		    whole ? fx_rows(batch, row, row + 1) : lookup->keys[row];
		lookup->count += batch->keep[row];
	}
}

static void
defer_unseen(Distinct *distinct, Batch *batch)
{
	Lookup *lookup = &distinct->lookup;

	fx_table_find_all(&distinct->seen, lookup);
	for (size_t row = 0, i = 0; row < batch->nrows; row++) {
		if (!batch->keep[row])
			continue;

		Piece piece = { .group = lookup->keys[i], .place = distinct->ndeferred++ };
		if (distinct->columns.count > 0) /* else the key is the record */
			piece.data = fx_rows(batch, row, row + 1);
		if (!lookup->values[i++])
			fx_overflow_put(&distinct->overflow, piece);
		batch->keep[row] = false;
	}
}

void
fx_keep_distinct(Distinct *distinct, Batch *batch)
{
	take_keys(distinct, batch);
	if (fx_must_overflow(fx_table_size(&distinct->seen))) {
		defer_unseen(distinct, batch);
		return;
	}
	fx_table_add_all(&distinct->seen, &distinct->lookup);
	for (size_t row = 0, i = 0; row < batch->nrows; row++)
		if (batch->keep[row])
			batch->keep[row] = distinct->lookup.added[i++];
}

bool
fx_next_deferred(Distinct *distinct, Text *record)
{
	fx_free_table(&distinct->seen);
	for (Piece piece; fx_overflow_next(&distinct->overflow, &piece);)
		if (piece.opens_group)
			fx_overflow_put_result(&distinct->overflow, piece.place,
			    distinct->columns.count > 0 ? piece.data : piece.group);
	return fx_overflow_next_result(&distinct->overflow, record);
}
