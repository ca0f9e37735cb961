#include <stdlib.h>

#include "table/table.h"

void
fx_lookup_resize(Lookup *lookup, size_t count)
{
	lookup->count = count;
	if (lookup->keys && count <= lookup->cap)
		return;
	lookup->keys = fx_grow(lookup->keys, &lookup->cap, count, sizeof *lookup->keys);
	lookup->values = fx_resize(lookup->values, lookup->cap, sizeof *lookup->values);
	lookup->added = fx_resize(lookup->added, lookup->cap, sizeof *lookup->added);
	lookup->hashes = fx_resize(lookup->hashes, lookup->cap, sizeof *lookup->hashes);
}

static bool
side_by_side(Columns columns)
{
	for (size_t i = 1; i < columns.count; i++)
		if (columns.at[i] != columns.at[0] + i)
			return false;
	return columns.count > 0;
}

static void
join_fields(Lookup *lookup, const Batch *batch, Columns columns)
{
	Buffer *joined = &lookup->joined;

	joined->len = 0;
	for (size_t row = 0; row < batch->nrows; row++) {
		size_t start = joined->len;

		for (size_t i = 0; i < columns.count; i++)
			fx_put_fields(joined, fx_field(batch, row, columns.at[i]));
		joined->len -= columns.count > 0;
		lookup->keys[row].len = joined->len - start;
	}
	fx_reserve(joined, 0);

	const char *next = joined->ptr;
	for (size_t row = 0; row < batch->nrows; row++) {
		lookup->keys[row].ptr = next;
		next += lookup->keys[row].len;
	}
}

void
fx_lookup_rows(Lookup *lookup, const Batch *batch, Columns columns)
{
	fx_lookup_resize(lookup, batch->nrows);
	if (!side_by_side(columns)) {
		join_fields(lookup, batch, columns);
		return;
	}
	for (size_t row = 0, first = columns.at[0]; row < batch->nrows; row++)
		lookup->keys[row] = fx_fields(batch, row, first, first + columns.count);
}

void
fx_free_lookup(Lookup *lookup)
{
	free(lookup->keys);
	free(lookup->values);
	free(lookup->added);
	free(lookup->hashes);
	free(lookup->joined.ptr);
	*lookup = (Lookup){};
}
