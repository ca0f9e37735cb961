/*
 * count, sum, avg, min, max, first, last, distinct and list. All but count() pass over empty and
 * NULL. A group's running totals are its *state*: state_size bytes, zeroed at first, aligned to 8,
 * and free to be moved.
 */
#ifndef FX_AGGREGATE_H
#define FX_AGGREGATE_H

#include "expr/expr.h"
#include "table/overflow.h"
#include "table/table.h"

/* The calls in some expressions. Start with { .first_input = ... }. */
typedef struct {
	size_t first_input; /* call i is input first_input + i to the expression that holds it */
	bool zero_sums;     /* the sum of no values is 0, and not NULL */

	struct Aggregate *at;
	size_t count, cap;
	size_t state_size;

	Region store; /* the text that states hold */
	Table values; /* that distinct has seen */
	uint32_t nsets;
	Lookup lookup;
	Buffer scratch, last_rank;
} Aggregates;

/* For Scope.aggregate, with the Aggregates as its context. */
const char *fx_add_aggregate(void *aggregates, AggregateCall *);

/*
 * Adds each kept row of the Evaluation's batch to states[row], after fx_begin_batch. A row whose
 * argument cannot be evaluated is rejected, and added to nothing. Other faults are fatal.
 */
void fx_aggregate_rows(Aggregates *, Evaluation *, void *const *states);

/* The value of call i, made in the arena. FX_SLACK follows it. */
Text fx_aggregate_result(const Aggregates *, size_t i, const void *state, Arena *);
void fx_put_results(Buffer *, const Aggregates *, const void *state); /* a field for each call */

size_t fx_aggregates_size(const Aggregates *); /* bytes held for all states, outside them */
void fx_forget_states(Aggregates *);           /* frees those; zero a state to use it again */
void fx_free_aggregates(Aggregates *);

/*
 * To spill: a state is put as pieces, given their group and place. Merged in the order in which
 * they come back, those of a group make one state, which can give results but take no more rows.
 */
void fx_spill_state(Aggregates *, const void *state, Overflow *, Piece);
void fx_merge_state(Aggregates *, void *state, Piece);

#endif
