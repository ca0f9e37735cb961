/*
 * The records that blocks.c makes, on their way out. Those of a group whose `end` has fields wait
 * in a Spill for its depth. They gain the fields at the right, and move on to the next group out
 * that holds them; so the columns of ends come last, deepest first, until a batch is handed out.
 */
#ifndef FX_LAYOUT_OUTBOX_H
#define FX_LAYOUT_OUTBOX_H

#include "format/layout/tally.h"
#include "table/spill.h"

typedef struct {
	uint64_t line;
	uint32_t block; /* its index in the layout */
	uint32_t len;   /* of the fields that follow this in a Spill */
} Stamp;

typedef struct {
	const Layout *layout;
	const Lines *lines;
	size_t max_record;
	size_t *order; /* the layout's column for each field of a record */
	size_t ncols;
	size_t *reach;   /* for each depth: the fields that come before those of its ends */
	size_t nheading; /* the first fields, which are of pages and groups, */
	Buffer heading;  /* and their text in the latest record */
	Selection reordering;
	bool in_order;

	Spill *held;
	Spill *leaving; /* on its way out, or NULL: no record may be added until it has gone */
	size_t next_block;
	Buffer ending, space;

	Buffer ready, reordered; /* stream text */
	Stamp *stamps;
	size_t nready, stamps_cap;
	Index index, reindex;
} Outbox;

Header fx_open_outbox(Outbox *, const Lines *);
void fx_close_outbox(Outbox *);

/* Makes a record of the values in force. `holder` is a depth, or FX_NONE. */
void fx_post_row(Outbox *, Stamp, Tally *, size_t holder);
void fx_release_rows(Outbox *, size_t depth, const Text *values, size_t holder);

void fx_move_leaving(Outbox *); /* makes some more of those ready */
Batch fx_take_ready(Outbox *, Reader *);

/* Call this before adding to a batch that has been taken. */
static inline void
fx_forget_ready(Outbox *outbox)
{
	fx_empty(&outbox->ready);
	fx_empty(&outbox->reordered);
	outbox->nready = 0;
}

#endif
