/* The values in force while blocks are read, the totals over them, and assertions about both. */
#ifndef FX_LAYOUT_TALLY_H
#define FX_LAYOUT_TALLY_H

#include "format/layout/entry.h"

typedef struct {
	const Layout *layout;
	Text *values;            /* for each of the layout's columns, and then each of its totals */
	bool *plain;             /* for each column: its value needs no escaping */
	bool new_heading;        /* some value that is not of a row has changed; see fx_post_row */
	struct Running *running; /* for each total */

	const Text **inputs; /* each of the values, as an array of one */
	Evaluation evaluation;
	Arena arena;
	Buffer shown;
} Tally;

void fx_open_tally(Tally *, const Layout *);
void fx_close_tally(Tally *);

/* Puts the checked values of an entry in force, or takes them out of it. */
static inline void
fx_set_values(Tally *tally, const Entry *entry, size_t repeat)
{
	const Field *field = entry->block->fields, *end = field + entry->block->nfields;
	const Text *value = entry->values + repeat * entry->block->nfields;
	Text *values = tally->values;
	bool *plain = tally->plain, all_plain = entry->plain;

	tally->new_heading |= entry->block->kind != FX_ROW;
	for (; field < end; field++, value++) {
		size_t col = field->column;

		values[col] = *value;
		plain[col] = all_plain;
	}
}

static inline void
fx_clear_values(Tally *tally, const Block *block)
{
	tally->new_heading |= block->kind != FX_ROW;
	for (size_t i = 0; i < block->nfields; i++)
		tally->values[block->fields[i].column] = FX_NULL;
	if (block->repeats > 0)
		tally->values[block->across_column] = FX_NULL;
}

/*
 * Adds the values in force to the totals that run `over` rows (FX_NONE) or over the groups at a
 * depth. `open` is the open group at each depth up to `depth`.
 */
void fx_add_to_totals(Tally *, size_t over, const Block *const *open, size_t depth, const Entry *);
void fx_restart_totals(Tally *, const Block *group);

void fx_check_assertions(Tally *, Entry *); /* blames the entry for one that fails */

#endif
