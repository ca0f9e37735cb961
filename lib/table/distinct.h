/* Keeps the first record of each key, in the order of the input. */
#ifndef FX_DISTINCT_H
#define FX_DISTINCT_H

#include "table/overflow.h"
#include "table/table.h"

/* Start with { .columns = ... }; with no columns, the key is the whole record. */
typedef struct {
	Columns columns;
	Table seen;
	Lookup lookup;
	Overflow overflow;
	uint64_t ndeferred;
} Distinct;

/*
 * Of the rows that the batch keeps, drops those whose key was seen before. Past the budget it also
 * drops, and defers, those of which it cannot yet tell.
 */
void fx_keep_distinct(Distinct *, Batch *);

/* At the end of the input: each deferred record that is the first of its key, with its LF. */
bool fx_next_deferred(Distinct *, Text *record);

#endif
