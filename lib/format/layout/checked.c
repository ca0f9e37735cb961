/* Applies the types and checks of a layout's one row to the columns of another reader, by name. */
#include <stdlib.h>

#include "format/layout/check.h"
#include "format/layout/readers.h"

/* A column that the layout has something to say about. */
typedef struct {
	const Field *field;
	size_t col;
	Text *values; /* for each row, if it is checked */
	size_t values_cap;
	bool changed; /* some value of this batch is spelled anew */
} Listed;

/* A run of columns as they were, or else one that is rewritten. */
typedef struct {
	size_t from, to;
	const Listed *rewritten;
} Piece;

typedef struct {
	LayoutReader base;
	Reader *inner;
	const Block *block;
	Explainer *explainer;
	bool idle; /* every record passes as it is */

	Listed *listed;         /* for each field */
	const Listed **listing; /* for each column, or NULL */
	size_t *inputs; /* for each column: itself or, past the columns, its field's values */
	const Text **extra;
	Expr **conditions; /* for each assertion */
	Evaluation evaluation;

	const char **faults; /* for each row */
	size_t nfaults, faults_cap;
	Arena arena;
	Buffer shown;

	Piece *pieces;
	bool hides;
	Buffer text;
	Index index;
} Checked;

static bool
rewrites(const Field *field)
{
	return field->type.id >= FX_TYPE_MONEY;
}

static void
blame(Checked *in, Batch *batch, size_t row, const char *fault)
{
	if (in->nfaults++ == 0) {
		in->faults = fx_grow(in->faults, &in->faults_cap, batch->nrows, sizeof *in->faults);
		memset(in->faults, 0, batch->nrows * sizeof *in->faults);
	}
	in->faults[row] = fault;
	batch->keep[row] = false;
}

/* A long record is unescaped where it lies while it is checked. */
static inline Text
value_of(const Checked *in, const Batch *batch, size_t row, size_t col)
{
	const LongRecord *record = &in->evaluation.long_record;

	return fx_is_unescaped(record, row) ? record->values[col] : fx_value(batch, row, col);
}

[[noreturn]] static void
give_up(Checked *in, const Batch *batch, size_t row, const char *reason)
{
	fx_restore_long_record(&in->evaluation.long_record);
	fx_die_at(fx_origin(batch, row), "%s", reason);
}

static void
check_column(Checked *in, Batch *batch, Listed *listed)
{
	const Batch rows = *batch; /* a copy, which no store can be feared to change */
	const LongRecord *record = &in->evaluation.long_record;
	const Field *field = listed->field;
	bool changed = false;

	listed->values = fx_grow(listed->values, &listed->values_cap, rows.nrows, sizeof(Text));
	for (size_t row = 0; row < rows.nrows; row++) {
		Text *value = &listed->values[row];
		const char *written = (*value = value_of(in, &rows, row, listed->col)).ptr, *fault;

		if (rows.keep[row] && (fault = fx_check_field(field, value, &in->arena))) {
			if (fault == fx_runaway)
				give_up(in, batch, row, fx_runaway_reason(field->match));
			blame(in, batch, row, fault);
		}
		changed |= value->ptr != written;
	}
	listed->changed = changed;
	if (record->values && rewrites(field))
		listed->values[record->row] =
		    fx_arena_copy(&in->arena, listed->values[record->row]);
}

static Text
checked_value(const Checked *in, const Batch *batch, size_t row, size_t col)
{
	size_t input = in->inputs[col];

	return input == col ? value_of(in, batch, row, col) : in->extra[input - batch->ncols][row];
}

static const char *
assertion_fault(Checked *in, const Batch *batch, size_t row, size_t nth)
{
	in->shown.len = 0;
	for (size_t col = 0; col < batch->ncols; col++)
		if (fx_expr_reads(in->conditions[nth], in->inputs[col]))
			fx_show_input(&in->shown, in->inner->header.names[col],
			    checked_value(in, batch, row, col));
	return fx_assertion_fault(&in->block->assertions[nth], &in->shown, &in->arena);
}

static void
check_assertion(Checked *in, Batch *batch, size_t nth)
{
	const Assertion *assertion = &in->block->assertions[nth];
	Evaluation *evaluation = &in->evaluation;
	Batch asked = *batch;

	asked.keep = memcpy(fx_arena_bytes(&in->arena, batch->nrows), batch->keep, batch->nrows);
	for (size_t row = 0; assertion->field != FX_NONE && row < batch->nrows; row++)
		asked.keep[row] &=
		    fx_trim(value_of(in, batch, row, in->listed[assertion->field].col)).len > 0;
	evaluation->extra = in->extra;
	fx_begin_batch(evaluation, &asked);

	const bool *holds = fx_evaluate_condition(in->conditions[nth], evaluation);
	if (evaluation->fatal_row != FX_NONE)
		give_up(
		    in, batch, evaluation->fatal_row, evaluation->faults[evaluation->fatal_row]);
	for (size_t row = 0; row < batch->nrows; row++) {
		if (evaluation->nfaults > 0 && evaluation->faults[row])
			blame(in, batch, row, fx_keep_fault(evaluation->faults[row], &in->arena));
		else if (asked.keep[row] && !holds[row])
			blame(in, batch, row, assertion_fault(in, batch, row, nth));
	}
}

static void
explain_rows(Checked *in, const Batch *batch)
{
	for (size_t row = 0; row < batch->nrows; row++) {
		const char *fault = in->nfaults > 0 ? in->faults[row] : nullptr;

		if (!batch->keep[row] && !fault)
			continue;
		fx_explain_record(in->explainer, fx_origin(batch, row));
		for (size_t col = 0; col < batch->ncols; col++)
			fx_explain_value(in->explainer, in->inner->header.names[col],
			    checked_value(in, batch, row, col));
		fx_explain_end(in->explainer);
		if (fault)
			fx_explain_fault(in->explainer, fx_origin(batch, row).line, fault);
	}
}

/* Returns the end of the pieces. */
static const Piece *
plan_pieces(Checked *in, size_t ncols)
{
	Piece *next = in->pieces;

	for (size_t col = 0; col < ncols; col++) {
		const Listed *listed = in->listing[col];
		const Listed *rewritten = listed && listed->changed ? listed : nullptr;

		if (listed && listed->field->hidden)
			continue;
		if (!rewritten && next > in->pieces && next[-1].to == col && !next[-1].rewritten)
			next[-1].to++;
		else
			*next++ = (Piece){ col, col + 1, rewritten };
	}
	return next;
}

static void
rewrite(Checked *in, Batch *batch)
{
	const Piece *end = plan_pieces(in, batch->ncols);

	fx_reserve(&in->text, 0);
	for (size_t row = 0; row < batch->nrows; row++) {
		for (const Piece *piece = in->pieces; piece < end; piece++) {
			if (!piece->rewritten)
				fx_move_fields(
				    &in->text, fx_fields(batch, row, piece->from, piece->to));
			else if (batch->escaped)
				fx_put_value(&in->text, piece->rewritten->values[row]);
			else
				fx_put_fields(&in->text, piece->rewritten->values[row]);
		}
		fx_end_record(&in->text);
	}
	*batch =
	    fx_batch_like(&in->index, fx_contents(&in->text), in->base.reader.header.ncols, batch);
}

static bool
read_checked(Reader *reader, Batch *batch)
{
	Checked *in = (Checked *)reader;
	bool changed = false;

	if (in->idle)
		in->inner->outlet = reader->outlet;
	fx_empty(&in->text);
	if (!fx_read(in->inner, batch))
		return false;
	if (in->idle)
		return true;
	fx_unescape_long_record(&in->evaluation.long_record, batch);
	fx_arena_reset(&in->arena);
	in->nfaults = 0;
	for (size_t i = 0; i < in->block->nfields && batch->nrows > 0; i++) {
		if (in->listed[i].field->checked)
			check_column(in, batch, &in->listed[i]);
		in->extra[i] = in->listed[i].values;
		changed |= in->listed[i].changed;
	}
	for (size_t i = 0; i < in->block->nassertions && batch->nrows > 0; i++)
		check_assertion(in, batch, i);
	fx_restore_long_record(&in->evaluation.long_record);
	if (in->explainer)
		explain_rows(in, batch);
	for (size_t row = 0; !in->explainer && in->nfaults > 0 && row < batch->nrows; row++)
		if (in->faults[row])
			fx_reject(batch, row, "%s", in->faults[row]);
	if (changed || in->hides)
		rewrite(in, batch);
	return true;
}

static Origin
checked_origin(Reader *reader, size_t row)
{
	Reader *inner = ((Checked *)reader)->inner;

	return inner->origin(inner, row);
}

static const Block *
checked_block(const Reader *reader, [[maybe_unused]] size_t row)
{
	return ((const Checked *)reader)->block;
}

static void
close_checked(Reader *reader)
{
	Checked *in = (Checked *)reader;

	for (size_t i = 0; i < in->block->nfields; i++)
		free(in->listed[i].values);
	for (size_t i = 0; i < in->block->nassertions; i++)
		fx_free_expr(in->conditions[i]);
	in->inner->close(in->inner);
	fx_free_header(&reader->header);
	fx_free_evaluation(&in->evaluation);
	fx_free_index(&in->index);
	fx_arena_free(&in->arena);
	free(in->listed);
	free(in->listing);
	free(in->inputs);
	free(in->extra);
	free(in->conditions);
	free(in->faults);
	free(in->shown.ptr);
	free(in->pieces);
	free(in->text.ptr);
	free(in);
}

static size_t
find_column(Header header, const Field *field, const Layout *layout, const char *path)
{
	Nearest nearest = { .wanted = layout->names.names[field->column] };
	size_t col = fx_find_column(header, nearest.wanted);

	if (col != FX_NONE)
		return col;
	for (col = 0; col < header.ncols; col++)
		fx_consider(&nearest, header.names[col]);
	fx_die("%s: there is no column %s, which %s:%zu lists%s%s%s", path, fx_show(nearest.wanted),
	    field->place.path, field->place.number, nearest.best.ptr ? "; did you mean " : "",
	    nearest.best.ptr ? fx_show(nearest.best) : "", nearest.best.ptr ? "?" : "");
}

static void
find_columns(Checked *in, const Layout *layout, const char *path)
{
	Header header = in->inner->header;
	const Listed **listing = in->listing = fx_alloc(header.ncols, sizeof(Listed *));

	for (size_t i = 0; i < in->block->nfields; i++) {
		const Field *field = &in->block->fields[i];
		size_t col = find_column(header, field, layout, path);

		if (listing[col])
			fx_layout_error(field->place,
			    "expected a new name: column %s of %s is listed above",
			    fx_show(header.names[col]), path);
		in->listed[i] = (Listed){ .field = field, .col = col };
		listing[col] = &in->listed[i];
	}
}

static void
make_header(Checked *in)
{
	Header header = in->inner->header;

	for (size_t col = 0; col < header.ncols; col++) {
		if (in->listing[col] && in->listing[col]->field->hidden)
			in->hides = true;
		else
			fx_add_column(&in->base.reader.header, header.names[col]);
	}
	if (in->hides && in->base.reader.header.ncols == 0)
		fx_layout_error(
		    in->block->place, "expected at least one column that is not hidden");
}

static void
compile_assertions(Checked *in)
{
	Header header = in->inner->header;
	Kind *kinds = fx_alloc(header.ncols, sizeof *kinds);

	for (size_t col = 0; col < header.ncols; col++) {
		const Listed *listed = in->listing[col];

		kinds[col] = listed ? fx_type_kind(listed->field->type) : FX_CELL;
		in->inputs[col] = listed && rewrites(listed->field)
		                      ? header.ncols + (size_t)(listed - in->listed)
		                      : col;
	}
	for (size_t i = 0; i < in->block->nassertions; i++)
		in->conditions[i] = fx_compile_assertion(&in->block->assertions[i],
		    &(Scope){ .header = header, .kinds = kinds, .inputs = in->inputs });
	free(kinds);
}

Reader *
fx_read_checked(Reader *inner, const char *path, const Layout *layout, Explainer *explainer)
{
	static const Block no_fields = { .kind = FX_ROW, .name = { "row", 3 } };
	Checked *in = fx_alloc(1, sizeof *in);
	size_t ncols = inner->header.ncols;

	in->base = (LayoutReader){ { {}, read_checked, checked_origin, close_checked, {} },
		checked_block };
	in->inner = inner;
	in->block = layout->nblocks > 0 && ncols > 0 ? layout->blocks : &no_fields;
	in->explainer = explainer;
	in->listed = fx_alloc(in->block->nfields, sizeof *in->listed);
	in->extra = fx_alloc(in->block->nfields, sizeof(Text *));
	in->conditions = fx_alloc(in->block->nassertions, sizeof(Expr *));
	in->inputs = fx_alloc(ncols, sizeof *in->inputs);
	in->pieces = fx_alloc(ncols, sizeof *in->pieces);

	find_columns(in, layout, path);
	make_header(in);
	compile_assertions(in);
	in->idle = !explainer && !in->hides && in->block->nassertions == 0;
	for (size_t i = 0; i < in->block->nfields; i++)
		in->idle &= !in->block->fields[i].checked;
	return &in->base.reader;
}
