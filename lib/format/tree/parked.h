/*
 * Rows set aside until a file's columns are known, which is not until its end. A parked row holds
 * only the fields that it has, each with the number of its column, in any order.
 */
#ifndef FX_PARKED_H
#define FX_PARKED_H

#include "stream/stream.h"
#include "table/spill.h"

typedef uint16_t ColumnId;

typedef struct {
	uint64_t line;
	uint32_t text_end, ids_end, aside_end; /* in bytes, in the parts of Rows */
	bool bad;
} RowNote;

/* A field for the rows `from` up to `to`. Its bytes follow it, padded for the next. */
typedef struct {
	uint64_t from, to;
	uint32_t len;
	ColumnId id;
} Spread;

Spread *fx_next_spread(const Buffer *spreads, size_t *offset); /* NULL at the end */

/* Rows in the making. Start with {}. */
typedef struct {
	Buffer notes;   /* a RowNote for each */
	Buffer spreads; /* fields that several of these rows share */
	Buffer ids;     /* a ColumnId for each field */
	Buffer text;    /* a line of fields for each */
	Buffer asides;  /* for each, its original text or why it is bad, if either */
} Rows;

static inline void
fx_add_id(Rows *rows, size_t col)
{
	memcpy(fx_reserve(&rows->ids, sizeof(ColumnId)), &(ColumnId){ (ColumnId)col },
	    sizeof(ColumnId));
	rows->ids.len += sizeof(ColumnId);
}

static inline size_t
fx_count_rows(const Rows *rows)
{
	return rows->notes.len / sizeof(RowNote);
}

void fx_end_row(Rows *, uint64_t line, bool bad); /* it has at least one field */
void fx_rewind_rows(Rows *, const Rows *earlier); /* to how they were */
void fx_renumber_columns(Rows *, const ColumnId *new_ids);
void fx_free_rows(Rows *);

/* Start with {}. */
typedef struct {
	Spill spill;
	uint64_t nrows;
	Buffer spreads; /* those that reach back past the Rows in which they ended */
} Parking;

/* Gives a field to each of the last `count` rows, which may have been parked since. */
void fx_spread(Rows *, Parking *, uint64_t count, size_t col, Text field);
void fx_park(Parking *, Rows *, uint64_t line_shift); /* leaves the Rows empty */
void fx_free_parking(Parking *);

/* Goes through parked rows. Start with { .parking = ... }, and end with free(space.ptr). */
typedef struct {
	const Parking *parking;
	Buffer space;
	size_t next_block;
	Rows rows; /* a view of the block */
	uint64_t line_shift;
	size_t row; /* the next of those */
} Walk;

typedef struct {
	uint64_t line;
	const ColumnId *ids;
	size_t nfields;
	Text text, aside;
	bool bad;
} ParkedRow;

bool fx_next_parked(Walk *, ParkedRow *); /* it lasts until the next call */

/*
 * The text of the latest row and of all that follow it in its block, if none is bad, each has the
 * same columns in the same order, and none is the `unwanted` line. Else NULL.
 */
Text fx_like_rows(const Walk *, Text unwanted);

/* What to make of parked rows. */
typedef struct {
	const char *path;
	Header header;
	ColumnId *ids; /* of each column of the header; fields of any other are dropped */
	size_t nids;   /* more than the greatest in any row */
	Text absent;   /* the field for a column that a row lacks */
	uint64_t first_line, last_line;
	bool keeps_gaps; /* each line that is missing between rows is a record of absent fields */
} Replay;

Reader *fx_replay(Parking *, Replay); /* takes over the parking, the header and the ids */

#endif
