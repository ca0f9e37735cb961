#include <stdlib.h>

#include "expr/aggregate.h"
#include "format/layout/check.h"
#include "format/layout/tally.h"

typedef struct Running {
	Aggregates aggregates; /* just one, so that each total can start afresh by itself */
	void *state;
} Running;

static Origin
tally_origin(Reader *reader, size_t row)
{
	(void)row;
	return ((Tally *)reader)->origin;
}

void
fx_open_tally(Tally *tally, const Layout *layout)
{
	size_t ninputs = layout->names.ncols + layout->ntotals;

	*tally = (Tally){ .reader.origin = tally_origin,
		.layout = layout,
		.values = fx_alloc(ninputs, sizeof(Text)),
		.plain = fx_alloc(ninputs, sizeof(bool)),
		.running = fx_alloc(layout->ntotals, sizeof(Running)),
		.inputs = fx_alloc(ninputs, sizeof(Text *)) };
	tally->batch = (Batch){ .reader = &tally->reader,
		.keep = &tally->keep,
		.nrows = 1,
		.escaped = true,
		.scratch = &tally->arena };
	tally->evaluation.extra = tally->inputs;
	for (size_t input = 0; input < ninputs; input++)
		tally->inputs[input] = &tally->values[input];
	for (size_t i = 0; i < layout->ntotals; i++) {
		Running *running = &tally->running[i];
		AggregateCall call = layout->totals[i].call;

		running->aggregates.zero_sums = true;
		fx_add_aggregate(&running->aggregates, &call);
		running->state = fx_alloc(1, running->aggregates.state_size);
	}
}

void
fx_close_tally(Tally *tally)
{
	for (size_t i = 0; i < tally->layout->ntotals; i++) {
		fx_free_aggregates(&tally->running[i].aggregates);
		free(tally->running[i].state);
	}
	fx_free_evaluation(&tally->evaluation);
	fx_arena_free(&tally->arena);
	free(tally->values);
	free(tally->plain);
	free(tally->running);
	free(tally->inputs);
	free(tally->shown.ptr);
}

void
fx_set_values(Tally *tally, const Entry *entry, size_t repeat)
{
	const Block *block = entry->block;
	const Text *values = entry->values + repeat * block->nfields;

	for (size_t i = 0; i < block->nfields; i++) {
		tally->values[block->fields[i].column] = values[i];
		tally->plain[block->fields[i].column] = entry->plain;
	}
}

void
fx_clear_values(Tally *tally, const Block *block)
{
	for (size_t i = 0; i < block->nfields; i++)
		tally->values[block->fields[i].column] = FX_NULL;
	if (block->repeats > 0)
		tally->values[block->across_column] = FX_NULL;
}

static void
begin_evaluation(Tally *tally)
{
	tally->keep = true;
	fx_begin_batch(&tally->evaluation, &tally->batch);
}

void
fx_add_to_totals(Tally *tally, size_t over, const Block *const *open, size_t depth, Origin origin)
{
	for (size_t i = 0; i < tally->layout->ntotals; i++) {
		const Total *total = &tally->layout->totals[i];
		const Block *group = total->group;

		if (total->over != over || group->depth > depth || open[group->depth] != group)
			continue;
		tally->origin = origin;
		begin_evaluation(tally);
		fx_aggregate_rows(
		    &tally->running[i].aggregates, &tally->evaluation, &tally->running[i].state);
		if (!tally->keep)
			fx_die_at(origin,
			    "%.*s cannot be worked out, so the total cannot be checked",
			    (int)total->call.source.len, total->call.source.ptr);
	}
}

void
fx_restart_totals(Tally *tally, const Block *group)
{
	for (size_t i = 0; i < tally->layout->ntotals; i++) {
		Running *running = &tally->running[i];

		if (tally->layout->totals[i].group == group) {
			fx_forget_states(&running->aggregates);
			memset(running->state, 0, running->aggregates.state_size);
		}
	}
}

static void
take_totals(Tally *tally, const Block *group)
{
	for (size_t i = 0; i < tally->layout->ntotals; i++) {
		const Total *total = &tally->layout->totals[i];
		const Running *running = &tally->running[i];

		if (total->group == group)
			tally->values[total->call.input] = fx_aggregate_result(
			    &running->aggregates, 0, running->state, &tally->arena);
	}
}

static const char *
assertion_fault(Tally *tally, const Assertion *assertion)
{
	const Layout *layout = tally->layout;
	size_t ncols = layout->names.ncols;

	tally->shown.len = 0;
	for (size_t input = 0; input < ncols + layout->ntotals; input++)
		if (fx_expr_reads(assertion->expr, input))
			fx_show_input(&tally->shown,
			    input < ncols ? layout->names.names[input]
			                  : layout->totals[input - ncols].call.source,
			    tally->values[input]);
	return fx_assertion_fault(assertion, &tally->shown, &tally->arena);
}

void
fx_check_assertions(Tally *tally, Entry *entry)
{
	const Block *block = entry->block;
	Evaluation *evaluation = &tally->evaluation;

	if (block->nassertions == 0)
		return;
	fx_arena_reset(&tally->arena);
	if (block->kind == FX_END)
		take_totals(tally, block->parent);
	for (size_t i = 0; i < block->nassertions && !entry->fault; i++) {
		const Assertion *assertion = &block->assertions[i];

		if (assertion->field != FX_NONE &&
		    tally->values[block->fields[assertion->field].column].len == 0)
			continue;
		begin_evaluation(tally);

		const bool *holds = fx_evaluate_condition(assertion->expr, evaluation);
		if (evaluation->fatal_row != FX_NONE)
			fx_die_at(entry->origin, "%s", evaluation->faults[0]);
		if (evaluation->nfaults > 0)
			fx_blame(entry, "%s", evaluation->faults[0]);
		else if (!*holds)
			fx_blame(entry, "%s", assertion_fault(tally, assertion));
	}
}
