/* The values in force while blocks are read, the totals over them, and assertions about both. */
#ifndef FX_LAYOUT_TALLY_H
#define FX_LAYOUT_TALLY_H

#include "format/layout/entry.h"

typedef struct {
	Reader reader; /* tells the aggregates where a bad value came from */
	const Layout *layout;
	Text *values;            /* for each of the layout's columns, and then each of its totals */
	bool *plain;             /* for each column: its value needs no escaping */
	struct Running *running; /* for each total */

	/* An expression sees the values as the extra inputs of a batch of one row and no columns.
	 */
	const Text **inputs;
	Batch batch;
	bool keep;
	Origin origin;
	Evaluation evaluation;
	Arena arena;
	Buffer shown;
} Tally;

void fx_open_tally(Tally *, const Layout *); /* it must not be moved while it is open */
void fx_close_tally(Tally *);

/* Puts the checked values of an entry in force, or takes them out of it. */
void fx_set_values(Tally *, const Entry *, size_t repeat);
void fx_clear_values(Tally *, const Block *);

/*
 * Adds the values in force to the totals that run `over` rows (FX_NONE) or over the groups at a
 * depth. `open` is the open group at each depth up to `depth`.
 */
void fx_add_to_totals(Tally *, size_t over, const Block *const *open, size_t depth, Origin);
void fx_restart_totals(Tally *, const Block *group);

void fx_check_assertions(Tally *, Entry *); /* blames the entry for one that fails */

#endif
