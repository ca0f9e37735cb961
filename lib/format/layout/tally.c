#include <stdlib.h>

#include "expr/aggregate.h"
#include "format/layout/check.h"
#include "format/layout/tally.h"

enum { QUEUE = 128, QUEUE_BYTES = 1 << 20 };

/* Aggregates work on batches, so the values that a total reads queue up until they are needed. */
typedef struct Running {
	Reader reader;         /* tells where a bad value came from */
	Aggregates aggregates; /* just one, so that each total can start afresh by itself */
	void *states[QUEUE];   /* all the same */

	/* The sum of a column needs no batch, for as long as its values are short numbers. */
	size_t addend; /* that column, or FX_NONE */
	bool direct;   /* nothing has been queued, and so `sum` is the total */
	Decimal sum;

	size_t *columns; /* that it reads */
	size_t ncolumns;
	Text **queues; /* for each of the layout's columns; NULL for the others */
	Arena copies;
	Text path;
	uint64_t lines[QUEUE];
	size_t nqueued;
} Running;

static Origin
queued_origin(Reader *reader, size_t row)
{
	const Running *running = (Running *)reader;

	return (Origin){ running->path, running->lines[row], 0, FX_TEXT("") };
}

static void
open_running(Running *running, AggregateCall call, size_t ncols)
{
	running->reader.origin = queued_origin;
	running->addend = strcmp(call.name, "sum") == 0 ? fx_expr_input(call.args[0]) : FX_NONE;
	running->direct = running->addend != FX_NONE;
	running->aggregates.zero_sums = true;
	fx_add_aggregate(&running->aggregates, &call);
	running->states[0] = fx_alloc(1, running->aggregates.state_size);
	for (size_t row = 1; row < QUEUE; row++)
		running->states[row] = running->states[0];
	running->columns = fx_alloc(ncols, sizeof *running->columns);
	running->queues = fx_alloc(ncols, sizeof(Text *));
	for (size_t col = 0; col < ncols && call.nargs > 0; col++) {
		if (fx_expr_reads(call.args[0], col)) {
			running->columns[running->ncolumns++] = col;
			running->queues[col] = fx_alloc(QUEUE, sizeof(Text));
		}
	}
}

static void
close_running(Running *running)
{
	for (size_t i = 0; i < running->ncolumns; i++)
		free(running->queues[running->columns[i]]);
	fx_free_aggregates(&running->aggregates);
	fx_arena_free(&running->copies);
	free(running->states[0]);
	free(running->columns);
	free(running->queues);
}

void
fx_open_tally(Tally *tally, const Layout *layout)
{
	size_t ninputs = layout->names.ncols + layout->ntotals;

	*tally = (Tally){ .layout = layout,
		.new_heading = true,
		.values = fx_alloc(ninputs, sizeof(Text)),
		.plain = fx_alloc(ninputs, sizeof(bool)),
		.running = fx_alloc(layout->ntotals, sizeof(Running)),
		.inputs = fx_alloc(ninputs, sizeof(Text *)) };
	for (size_t input = 0; input < ninputs; input++)
		tally->inputs[input] = &tally->values[input];
	for (size_t i = 0; i < layout->ntotals; i++)
		open_running(&tally->running[i], layout->totals[i].call, layout->names.ncols);
}

void
fx_close_tally(Tally *tally)
{
	for (size_t i = 0; i < tally->layout->ntotals; i++)
		close_running(&tally->running[i]);
	fx_free_evaluation(&tally->evaluation);
	fx_arena_free(&tally->arena);
	free(tally->values);
	free(tally->plain);
	free(tally->running);
	free(tally->inputs);
	free(tally->shown.ptr);
}

/* An expression sees the values as extra inputs, beside a batch that has no columns. */
static Batch
empty_rows(Tally *tally, size_t nrows, bool *keep)
{
	return (Batch){ .keep = keep, .nrows = nrows, .escaped = true, .scratch = &tally->arena };
}

static void
add_queued(Tally *tally, size_t nth)
{
	Running *running = &tally->running[nth];
	bool keep[QUEUE];
	Batch batch = empty_rows(tally, running->nqueued, memset(keep, true, sizeof keep));
	Text source = tally->layout->totals[nth].call.source;

	if (batch.nrows == 0)
		return;
	batch.reader = &running->reader;
	tally->evaluation.extra = (const Text *const *)running->queues;
	fx_begin_batch(&tally->evaluation, &batch);
	fx_aggregate_rows(&running->aggregates, &tally->evaluation, running->states);
	if (batch.nrejected > 0)
		fx_die("%s: %.*s lacks a value that was rejected, so the total cannot be checked",
		    running->path.ptr, (int)source.len, source.ptr);
	fx_arena_reset(&running->copies);
	running->nqueued = 0;
}

static bool
add_directly(Running *running, Text value)
{
	Decimal number, sum;

	if (value.len == 0)
		return true;
	if (!fx_parse_field_decimal(value, &number) || fx_add(running->sum, number, &sum))
		return false;
	running->sum = sum;
	return true;
}

[[gnu::noinline]] static void
queue_values(Tally *tally, size_t nth, const Entry *entry)
{
	Running *running = &tally->running[nth];

	if (running->direct)
		running->queues[running->addend][running->nqueued++] =
		    fx_decimal_text(running->sum, &running->copies);
	running->direct = false;
	for (size_t i = 0; i < running->ncolumns; i++) {
		size_t col = running->columns[i];

		running->queues[col][running->nqueued] =
		    fx_keep_short(&running->copies, tally->values[col]);
	}
	running->path = entry->origin.path;
	running->lines[running->nqueued++] = entry->origin.line;
	if (running->nqueued == QUEUE || running->copies.size > QUEUE_BYTES)
		add_queued(tally, nth);
}

void
fx_add_to_totals(
    Tally *tally, size_t over, const Block *const *open, size_t depth, const Entry *entry)
{
	for (size_t nth = 0; nth < tally->layout->ntotals; nth++) {
		const Total *total = &tally->layout->totals[nth];
		const Block *group = total->group;
		Running *running = &tally->running[nth];

		if (total->over != over || group->depth > depth || open[group->depth] != group)
			continue;
		if (!running->direct || !add_directly(running, tally->values[running->addend]))
			queue_values(tally, nth, entry);
	}
}

void
fx_restart_totals(Tally *tally, const Block *group)
{
	for (size_t nth = 0; nth < tally->layout->ntotals; nth++) {
		Running *running = &tally->running[nth];

		if (tally->layout->totals[nth].group != group)
			continue;
		if (!running->direct) {
			add_queued(tally, nth);
			fx_forget_states(&running->aggregates);
			memset(running->states[0], 0, running->aggregates.state_size);
		}
		running->direct = running->addend != FX_NONE;
		running->sum = (Decimal){};
	}
}

static Text
total_so_far(Tally *tally, size_t nth)
{
	const Running *running = &tally->running[nth];

	if (running->direct)
		return fx_decimal_text(running->sum, &tally->arena);
	add_queued(tally, nth);
	return fx_aggregate_result(&running->aggregates, 0, running->states[0], &tally->arena);
}

static void
take_totals(Tally *tally, const Block *group)
{
	for (size_t nth = 0; nth < tally->layout->ntotals; nth++) {
		const Total *total = &tally->layout->totals[nth];

		if (total->group == group)
			tally->values[total->call.input] = total_so_far(tally, nth);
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
	bool keep = true;
	Batch batch = empty_rows(tally, 1, &keep);

	fx_arena_reset(&tally->arena);
	if (block->kind == FX_END)
		take_totals(tally, block->parent);
	evaluation->extra = tally->inputs;
	for (size_t i = 0; i < block->nassertions && !entry->fault; i++) {
		const Assertion *assertion = &block->assertions[i];

		if (assertion->field != FX_NONE &&
		    tally->values[block->fields[assertion->field].column].len == 0)
			continue;
		fx_begin_batch(evaluation, &batch);

		const bool *holds = fx_evaluate_condition(assertion->expr, evaluation);
		if (evaluation->fatal_row != FX_NONE)
			fx_die_at(entry->origin, "%s", evaluation->faults[0]);
		if (evaluation->nfaults > 0)
			fx_blame(entry, "%s", evaluation->faults[0]);
		else if (!*holds)
			fx_blame(entry, "%s", assertion_fault(tally, assertion));
	}
}
