#include <stdlib.h>

#include "expr/groups.h"

struct Groups {
	Columns columns;
	Aggregates *aggregates;
	Table states;
	Lookup lookup;
	Evaluation evaluation;
	Overflow overflow;
	uint64_t nspilled;
	const void *written; /* the last state to have been */
};

Groups *
fx_groups(Columns columns, Aggregates *aggregates)
{
	Groups *groups = fx_alloc(1, sizeof *groups);

	groups->columns = columns;
	groups->aggregates = aggregates;
	groups->states.value_size = aggregates->state_size;
	if (columns.count == 0)
		fx_table_add(&groups->states, FX_TEXT(""), nullptr);
	return groups;
}

static void
spill_states(Groups *groups)
{
	for (const void *state = nullptr; (state = fx_table_next(&groups->states, state));)
		fx_spill_state(groups->aggregates, state, &groups->overflow,
		    (Piece){ fx_table_key(&groups->states, state), .place = groups->nspilled++ });
	fx_free_table(&groups->states);
	fx_forget_states(groups->aggregates);
}

void
fx_group_rows(Groups *groups, Batch *batch)
{
	if (fx_must_overflow(
	        fx_table_size(&groups->states) + fx_aggregates_size(groups->aggregates)))
		spill_states(groups);
	fx_lookup_rows(&groups->lookup, batch, groups->columns);
	fx_table_add_all(&groups->states, &groups->lookup);
	fx_begin_batch(&groups->evaluation, batch);
	fx_aggregate_rows(groups->aggregates, &groups->evaluation, groups->lookup.values);
}

static void
put_group(Groups *groups, Buffer *buf, Text key, const void *state)
{
	if (groups->columns.count > 0)
		fx_put_fields(buf, key);
	fx_put_results(buf, groups->aggregates, state);
	fx_end_record(buf);
}

static void
merge_spilled(Groups *groups)
{
	Aggregates *aggregates = groups->aggregates;
	void *state = fx_alloc(aggregates->state_size + 1, 1);
	Buffer key = {}, record = {};
	Piece piece;

	spill_states(groups);
	for (bool more = fx_overflow_next(&groups->overflow, &piece); more;) {
		uint64_t place = piece.place;

		key.len = record.len = 0;
		fx_append(&key, piece.group);
		do
			fx_merge_state(aggregates, state, piece);
		while ((more = fx_overflow_next(&groups->overflow, &piece)) && !piece.opens_group);
		put_group(groups, &record, fx_contents(&key), state);
		fx_overflow_put_result(&groups->overflow, place, fx_contents(&record));
		fx_forget_states(aggregates);
		memset(state, 0, aggregates->state_size);
	}
	free(state);
	free(key.ptr);
	free(record.ptr);
}

bool
fx_put_next_group(Groups *groups, Buffer *buf)
{
	if (fx_overflowed(&groups->overflow)) {
		Text record;

		if (groups->overflow.pieces)
			merge_spilled(groups);
		if (!fx_overflow_next_result(&groups->overflow, &record))
			return false;
		fx_append(buf, record);
		return true;
	}

	const void *state = fx_table_next(&groups->states, groups->written);
	if (!state)
		return false;
	put_group(groups, buf, fx_table_key(&groups->states, state), state);
	groups->written = state;
	return true;
}

void
fx_free_groups(Groups *groups)
{
	fx_forget_states(groups->aggregates);
	fx_free_table(&groups->states);
	fx_free_lookup(&groups->lookup);
	fx_free_evaluation(&groups->evaluation);
	fx_free_overflow(&groups->overflow);
	free(groups);
}
