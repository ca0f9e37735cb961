/*
 * What whole entries do: they open and close groups, put values in force, and make records. The
 * open groups form one chain, from the report at depth 0 inwards.
 */
#ifndef FX_LAYOUT_NESTING_H
#define FX_LAYOUT_NESTING_H

#include "format/layout/explain.h"
#include "format/layout/outbox.h"
#include "format/layout/tally.h"

typedef struct {
	Entry *entry; /* that opened it; NULL for the report */
	bool has_rows;
	uint64_t bad_line; /* of a rejected entry whose values its rows would lack, or 0 */
	size_t holder;     /* the depth at which its rows wait, or FX_NONE */
} Level;

typedef struct {
	const Layout *layout;
	const ReadOptions *options;
	Explainer *explainer;
	Tally tally;
	Outbox outbox;

	const Block **open; /* at each depth */
	Level *levels;
	const Block *row; /* whose values are in force, or NULL */
	size_t depth;
	bool ended; /* by `end report`; a later group or row starts the report afresh */

	/* For each block. A page comes into force only with the next group or row to start. */
	Entry **latest, **coming;
	bool *turned;
	bool any_turned;
	uint64_t bad_page; /* like a bad_line */
} Nesting;

Header fx_open_nesting(Nesting *, const Lines *, const ReadOptions *, Explainer *);
void fx_close_nesting(Nesting *);

static inline bool
fx_is_open(const Nesting *nesting, const Block *group)
{
	return group->depth <= nesting->depth && nesting->open[group->depth] == group;
}

/*
 * Takes an entry that has all its lines, and leaves a spare one in its place. The entry is
 * returned, to be settled once nothing more can wrap onto it, and before another but a page is
 * admitted.
 */
Entry *fx_admit_entry(Nesting *, Entry **);
void fx_settle_entry(Nesting *, Entry *);

void fx_turn_page(Nesting *); /* brings the latest pages into force */

/* Closes the groups at this depth and below, at a line or (with line 0) at the end of the file. */
void fx_close_from(Nesting *, size_t depth, Origin);

void fx_refuse_lines(Nesting *, Origin, const char *fault); /* makes a bad record */

#endif
