/* Running an expression over a batch, and the faults of its rows. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "expr/node.h"

enum { MESSAGE_BYTES = 1024, NAMED_BYTES = 60 };

void
fx_begin_batch(Evaluation *evaluation, Batch *batch)
{
	evaluation->batch = batch;
	evaluation->rows_before += evaluation->nrows;
	evaluation->nrows = batch->nrows;
	evaluation->max_text = fx_max_record();
	evaluation->nfaults = 0;
	evaluation->fatal_row = FX_NONE;
	fx_forget_composed(&evaluation->composer);
	fx_arena_reset(&evaluation->arena);
}

void
fx_free_evaluation(Evaluation *evaluation)
{
	free(evaluation->long_record.values);
	free((void *)evaluation->faults);
	free(evaluation->vectors);
	fx_free_composer(&evaluation->composer);
	fx_arena_free(&evaluation->arena);
	*evaluation = (Evaluation){};
}

void
fx_add_fault(Evaluation *evaluation, size_t row, const char *message, bool fatal)
{
	const size_t size = sizeof *evaluation->faults;

	if (evaluation->nfaults == 0) {
		evaluation->faults = fx_grow(
		    (void *)evaluation->faults, &evaluation->faults_cap, evaluation->nrows, size);
		memset((void *)evaluation->faults, 0, evaluation->nrows * size);
	}
	if (!evaluation->faults[row] || fatal) {
		evaluation->nfaults += !evaluation->faults[row];
		evaluation->faults[row] = message;
	}
	if (fatal)
		evaluation->fatal_row = fx_min(evaluation->fatal_row, row);
	evaluation->batch->keep[row] = false;
}

void
fx_reject_faults(Evaluation *evaluation)
{
	LongRecord *record = &evaluation->long_record;

	if (record->values && fx_fault_of(evaluation, record->row)) /* to be quoted as it came */
		fx_restore_long_record(record);
	for (size_t row = 0; evaluation->nfaults > 0 && row < evaluation->nrows; row++) {
		const char *fault = evaluation->faults[row];

		if (row == evaluation->fatal_row)
			fx_die_at(fx_origin(evaluation->batch, row), "%s", fault);
		if (fault)
			fx_reject(evaluation->batch, row, "%s", fault);
	}
	evaluation->nfaults = 0;
}

static void
add_fault(Rows rows, size_t i, const Node *about, const char *reason, bool fatal)
{
	Text name = about->source;
	char *message = fx_arena_room(&rows.evaluation->arena, NAMED_BYTES + MESSAGE_BYTES + 8);
	size_t len = fx_valid_utf8(fx_slice(name, 0, fx_min(name.len, NAMED_BYTES)));
	char *end = mempcpy(message, name.ptr, len);

	end = stpcpy(stpcpy(end, len < name.len ? "...: " : ": "), reason);
	fx_arena_take(&rows.evaluation->arena, end + 1);
	fx_add_fault(rows.evaluation, rows.at[i], message, fatal);
}

void
fx_fault(Rows rows, size_t i, const Node *about, const char *fmt, ...)
{
	char reason[MESSAGE_BYTES];
	va_list args;

	va_start(args, fmt);
	vsnprintf(reason, sizeof reason, fmt, args);
	va_end(args);
	add_fault(rows, i, about, reason, false);
}

void
fx_value_fault(Rows rows, size_t i, const Node *about, Text value, const char *reason)
{
	fx_fault(rows, i, about, "%s %s", fx_show(value), reason);
}

void
fx_length_fault(Rows rows, size_t i, const Node *node, size_t len)
{
	size_t limit = rows.evaluation->max_text;

	if (len > limit)
		fx_fault(rows, i, node,
		    "the result is longer than the limit of %zu bytes (FX_MAX_RECORD)", limit);
	else
		add_fault(rows, i, node,
		    "the text made for one block of records is past the limit of 512 MiB, or of "
		    "eight times FX_MAX_RECORD",
		    true);
}

bool
fx_any_whole_argument(const Node *node, Rows rows, size_t i, size_t arg, Decimal number, int64_t *n)
{
	if (fx_is_null_decimal(number))
		return false;
	if (fx_whole_number(number, n) && *n == (int32_t)*n)
		return true;
	fx_value_fault(rows, i, node->args[arg], fx_decimal_text(number, &rows.evaluation->arena),
	    "is not a whole number of up to 9 digits");
	return false;
}

static void
run(const Node *node, Rows rows, Vector *out)
{
	for (size_t arg = 0; arg < node->nargs && !node->lazy; arg++)
		run(node->args[arg], rows, out + 1 + arg);
	node->step(node, rows, out + 1, out);
}

const Vector *
fx_run_root(const Node *node, Rows rows)
{
	Evaluation *evaluation = rows.evaluation;

	evaluation->vectors =
	    fx_grow(evaluation->vectors, &evaluation->nvectors, node->nvectors, sizeof(Vector));
	run(node, rows, evaluation->vectors);
	return evaluation->vectors;
}

void
fx_run(const Node *node, Rows rows, Vector *out)
{
	if (rows.count > 0)
		run(node, rows, out);
}

void
fx_place_values(Kind kind, void *to, const Vector *from, const uint32_t *places, size_t count)
{
	if (kind == FX_NUMBER)
		for (size_t i = 0; i < count; i++)
			((Decimal *)to)[places[i]] = from->numbers[i];
	else if (kind == FX_DATE)
		for (size_t i = 0; i < count; i++)
			((Date *)to)[places[i]] = from->dates[i];
	else if (kind == FX_TRUTH)
		for (size_t i = 0; i < count; i++)
			((bool *)to)[places[i]] = from->truths[i];
	else
		for (size_t i = 0; i < count; i++)
			((Text *)to)[places[i]] = from->texts[i];
}

/* Takes the kept rows from *row on, until a vector is full. */
static Rows
next_rows(Evaluation *evaluation, size_t *row, uint32_t at[FX_VECTOR])
{
	const bool *keep = evaluation->batch->keep;
	size_t next = *row, nrows = evaluation->nrows, count = fx_min(nrows - next, FX_VECTOR);

	if (!memchr(keep + next, false, count)) {
		/* In rounds that become vectors; a layout often asks about one row alone. */
		for (uint32_t round = 0; round < count; round += 16)
			for (uint32_t i = 0; i < 16; i++)
				at[(size_t)round + i] = (uint32_t)next + round + i;
		next += count;
	} else {
		for (count = 0; next < nrows && count < FX_VECTOR; next++) {
			at[count] = (uint32_t)next;
			count += keep[next];
		}
	}
	*row = next;
	return (Rows){ evaluation, at, count };
}

static const void *
evaluate(const Node *node, Evaluation *evaluation, size_t size)
{
	size_t align = _Alignof(Decimal);
	char *results = fx_arena_bytes(&evaluation->arena, evaluation->nrows * size + align);
	uint32_t at[FX_VECTOR];

	results += -(uintptr_t)results % align;
	for (size_t row = 0; row < evaluation->nrows;) {
		Rows rows = next_rows(evaluation, &row, at);

		if (rows.count == 0)
			break;

		const Vector *values = fx_run_root(node, rows);
		if (at[rows.count - 1] - at[0] < rows.count)
			memcpy(results + at[0] * size, values, rows.count * size);
		else
			fx_place_values(node->kind, results, values, at, rows.count);
	}
	return results;
}

const Text *
fx_evaluate(const Expr *expr, Evaluation *evaluation)
{
	return evaluate(expr->as_text, evaluation, sizeof(Text));
}

const Decimal *
fx_evaluate_numbers(const Expr *expr, Evaluation *evaluation)
{
	return evaluate(expr->as_number, evaluation, sizeof(Decimal));
}

const bool *
fx_evaluate_condition(const Expr *expr, Evaluation *evaluation)
{
	return evaluate(expr->root, evaluation, sizeof(bool));
}

void
fx_keep_true(const Expr *expr, Evaluation *evaluation)
{
	/* As bytes, since the places of rows that are not kept were never set. */
	const uint8_t *truths = (const uint8_t *)fx_evaluate_condition(expr, evaluation);
	uint8_t *keep = (uint8_t *)evaluation->batch->keep;
	size_t row = 0, nrows = evaluation->nrows;

	for (uint64_t kept, held; row + sizeof kept <= nrows; row += sizeof kept) {
		memcpy(&kept, keep + row, sizeof kept);
		memcpy(&held, truths + row, sizeof held);
		memcpy(keep + row, &(uint64_t){ kept & held }, sizeof kept);
	}
	for (; row < nrows; row++)
		keep[row] &= truths[row];
}
