/*
 * Spreads cells over a column for each heading. Records and columns come in the order first seen.
 */
#ifndef FX_PIVOT_H
#define FX_PIVOT_H

#include "table/overflow.h"
#include "table/table.h"

typedef struct {
	Sink sink;
	Writer in;
	Index index;
	size_t nnames;
	Header header;
	Table headings;
	Overflow cells;
	uint64_t ncells;
} Pivot;

/*
 * Returns where to write the cells. Each is a record of the header's columns, the last of which is
 * the heading, and then the value. No two may differ in the value alone.
 */
Writer *fx_begin_pivot(Pivot *, Header);

/* Writes the stream, with NULL for each missing cell, and frees what the Pivot holds. */
void fx_end_pivot(Pivot *);

#endif
