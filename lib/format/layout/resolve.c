/* Ties the names in a parsed layout to its groups and columns, and refuses what cannot work. */
#include <stdlib.h>

#include "expr/aggregate.h"
#include "format/layout/model.h"

static Block *
find_group(Layout *layout, Text name)
{
	if (fx_equal(name, layout->report.name))
		return &layout->report;
	for (Block *block = layout->blocks; block < layout->blocks + layout->nblocks; block++)
		if (block->kind == FX_GROUP && fx_equal(block->name, name))
			return block;
	return nullptr;
}

static Block *
named_group(Layout *layout, Text name, Place place)
{
	Block *group = find_group(layout, name);
	Nearest nearest = { .wanted = name };

	if (group)
		return group;
	fx_consider(&nearest, layout->report.name);
	for (size_t i = 0; i < layout->nblocks; i++)
		if (layout->blocks[i].kind == FX_GROUP)
			fx_consider(&nearest, layout->blocks[i].name);
	if (nearest.best.ptr)
		fx_layout_error(place, "expected the name of a group, found %s; did you mean %s?",
		    fx_show(name), fx_show(nearest.best));
	fx_expected(place, "the name of a group, or report");
}

static void
find_parent(Layout *layout, Block *block)
{
	Text name = block->kind == FX_END ? block->name : block->parent_name;
	Block *parent = name.ptr ? named_group(layout, name, block->parent_place) : &layout->report;

	if (block->kind == FX_GROUP && find_group(layout, block->name) != block)
		fx_layout_error(block->place, "expected a new name: there is already a group %s",
		    fx_show(block->name));
	block->parent = parent;
	if (block->kind != FX_END)
		return;
	if (!parent->end)
		parent->end = block;
	for (size_t i = 0; i < block->nfields; i++)
		parent->holds |= !block->fields[i].hidden;
}

static void
find_depth(Layout *layout, Block *block)
{
	for (const Block *above = block; above->parent; above = above->parent) {
		block->depth += above->kind == FX_GROUP;
		if (block->depth > FX_MAX_DEPTH)
			fx_layout_error(block->parent_place,
			    "groups nest in a circle, or more than %d deep", FX_MAX_DEPTH);
	}
	layout->depth = fx_max(layout->depth, block->depth);
}

/* Only blocks that never both give a value to one record may share a name. */
static size_t
find_column(Layout *layout, const Block *block, const Field *field)
{
	BlockKind source = block->kind == FX_PART ? FX_GROUP : block->kind;
	size_t depth = source == FX_GROUP || source == FX_END ? block->depth : 0;
	size_t col = field->name.len > 0 ? fx_exact_column(layout->names, field->name) : FX_NONE;
	Kind kind = fx_type_kind(field->type);

	if (col == FX_NONE) {
		if (layout->names.ncols == FX_MAX_COLUMNS)
			fx_layout_error(
			    field->place, "there are more than %d fields", FX_MAX_COLUMNS);
		col = fx_add_column(&layout->names, field->name);
		layout->columns =
		    fx_grow(layout->columns, &layout->columns_cap, col + 1, sizeof(Column));
		layout->kinds = fx_grow(layout->kinds, &layout->kinds_cap, col + 1, sizeof(Kind));
		layout->columns[col] = (Column){ nullptr, source, depth, false };
		layout->kinds[col] = kind;
	}

	Column *column = &layout->columns[col];
	if (column->block == block || column->source != source || column->depth != depth)
		fx_layout_error(field->place, "expected a new name: %s already has a field %s",
		    fx_show(column->block->name), fx_show(field->name));
	column->block = block;
	column->shown |= !field->hidden;
	if (layout->kinds[col] != kind)
		layout->kinds[col] = FX_CELL;
	return col;
}

static void
check_position(const Layout *layout, const Block *block, Field *field)
{
	if (field->found != FX_BY_POSITION)
		return;
	if (layout->record_length > 0 &&
	    (field->to == FX_NONE ? field->from + 1 : field->to) > layout->record_length)
		fx_layout_error(field->place, "expected a position within the record-length of %zu",
		    layout->record_length);
	if (block->repeats == 0)
		return;

	size_t limit = block->shared + (field->from < block->shared ? 0 : block->stride);
	if (field->to == FX_NONE && field->from < limit)
		field->to = limit;
	if (field->to > limit && field->from < block->shared + block->stride * block->repeats)
		fx_layout_error(field->place,
		    "expected a position within the first repeat, %zu-%zu, or clear of them all",
		    block->shared + 1, block->shared + block->stride);
}

static void
set_bit(uint64_t *masks, size_t at)
{
	masks[at / FX_WORD] |= UINT64_C(1) << at % FX_WORD;
}

static bool
is_simple(const Layout *layout, const Field *field)
{
	return field->found == FX_BY_POSITION && field->line == 0 &&
	       (layout->format != FX_READ_REPORT ||
	           fx_last_edge(field) / FX_WORD < FX_FENCED_WORDS);
}

static void
place_fences(Block *block)
{
	enum { WIDEST_GUTTER = 3, POSITIONS = FX_FENCED_WORDS * FX_WORD };
	bool covered[POSITIONS] = { false };
	size_t end = 0; /* of the latest field */

	for (const Field *field = block->fields; field < block->fields + block->nfields; field++) {
		memset(covered + field->from, true, fx_min(field->to, POSITIONS) - field->from);
		set_bit(block->fences.edges, field->from);
		set_bit(block->fences.edges, fx_last_edge(field));
	}
	for (size_t at = 0; at < POSITIONS; at++) {
		if (!covered[at])
			continue;
		for (size_t gap = end; end > 0 && at - end <= WIDEST_GUTTER && gap < at; gap++)
			set_bit(block->fences.gutters, gap);
		end = at + 1;
	}
}

Cutter
fx_block_cutter(const Block *block, size_t length)
{
	Range *ranges = fx_alloc(block->nfields, sizeof *ranges);

	for (size_t i = 0; i < block->nfields; i++)
		ranges[i] = (Range){ .from = block->fields[i].from, .to = block->fields[i].to };
	return fx_cutter(ranges, block->nfields, length);
}

static void
list_checked(Block *block)
{
	size_t *next = block->checked = fx_alloc(block->nfields + 1, sizeof *next);

	for (size_t i = 0; i < block->nfields; i++)
		if (block->fields[i].checked)
			*next++ = i;
	*next = FX_NONE;
}

static void
resolve_fields(Layout *layout, Block *block)
{
	size_t nlines = 1;

	if (block->repeats * block->nfields > FX_MAX_COLUMNS)
		fx_layout_error(
		    block->place, "there are more than %d fields across the line", FX_MAX_COLUMNS);
	block->simple = block->repeats == 0;
	if (block->repeats > 0)
		block->across_column = find_column(layout, block,
		    &(Field){ block->place, FX_TEXT("_across"), .type.id = FX_TYPE_INT });
	for (Field *field = block->fields; field < block->fields + block->nfields; field++) {
		if (field->found == FX_BY_NAME && fx_is_positional(layout->format))
			fx_layout_error(field->place,
			    "expected a position such as 5-11, or a /regex/, after %s",
			    fx_show(field->name));
		if (block->nlines > 0 && field->line >= block->nlines)
			fx_layout_error(field->place,
			    "expected at most +%zu, as the block has lines %zu", block->nlines - 1,
			    block->nlines);
		check_position(layout, block, field);
		nlines = fx_max(nlines, field->line + 1);
		block->simple &= is_simple(layout, field);
		field->checked = field->type.id > FX_TYPE_TEXT || field->required || field->match;
		field->column = find_column(layout, block, field);
	}
	block->nlines = fx_max(block->nlines, nlines);
	list_checked(block);
	if (block->simple)
		block->cutter = fx_block_cutter(block, layout->record_length);
	if (block->simple && layout->format == FX_READ_REPORT)
		place_fences(block);
}

/* The place of the first thing that only a fixed-width file or a report can have, or NULL. */
static const Place *
positional_place(const Layout *layout, bool but_positions)
{
	for (const Block *block = layout->blocks; block < layout->blocks + layout->nblocks;
	    block++) {
		if (block > layout->blocks || block->kind != FX_ROW || block->regex ||
		    block->nlines > 1 || block->repeats > 0)
			return &block->place;
		for (const Field *field = block->fields; field < block->fields + block->nfields;
		    field++)
			if (field->wrap || field->line > 0 || field->found == FX_BY_REGEX ||
			    (field->found == FX_BY_POSITION && !but_positions))
				return &field->place;
	}
	return nullptr;
}

static void
resolve_format(Layout *layout)
{
	const Place *positional = positional_place(layout, false);

	if (positional && layout->format == FX_READ_ANY && !positional_place(layout, true))
		layout->format = FX_READ_FIXED;
	if (positional && layout->format == FX_READ_ANY)
		fx_layout_error(
		    *positional, "expected `format fixed` or `format report` above this");
	if (positional && !fx_is_positional(layout->format))
		fx_layout_error(*positional,
		    "expected one plain row of names, types and checks: other blocks, positions, /regex/ and wrap need `format fixed` or `format report`");
	if ((layout->bytes || layout->record_length > 0) && !fx_is_positional(layout->format))
		fx_layout_error(layout->top, "expected `format fixed`, for bytes or record-length");
	layout->flat = layout->format != FX_READ_REPORT && !positional_place(layout, true);
}

Expr *
fx_compile_assertion(const Assertion *assertion, const Scope *scope)
{
	ExprError error;
	Expr *expr = fx_try_compile(assertion->source, scope, FX_CONDITION, &error);

	if (!expr)
		fx_layout_error(assertion->place, "%s", error.message);
	return expr;
}

typedef struct {
	Layout *layout;
	const Block *block;
} Asserting;

/* An aggregate runs over rows, unless all that it names belongs to inner groups. */
static const char *
add_total(void *context, AggregateCall *call)
{
	Layout *layout = ((Asserting *)context)->layout;
	const Block *end = ((Asserting *)context)->block;
	bool of_rows = false, of_ends = false;
	size_t depth = end->depth;

	for (size_t col = 0; col < layout->names.ncols; col++) {
		const Column *column = &layout->columns[col];

		if (call->nargs == 0 || !fx_expr_reads(call->args[0], col))
			continue;
		if (column->source == FX_END && column->depth <= end->depth)
			return "an aggregate can use only the fields of rows and of inner groups";
		of_rows |= column->source == FX_ROW;
		of_ends |= column->source == FX_END;
		depth = fx_max(depth, column->depth);
	}
	if (of_rows && of_ends)
		return "an aggregate cannot mix the fields of rows with those of an end";

	Aggregates trial = { .zero_sums = true };
	const char *reason = fx_add_aggregate(&trial, call);
	fx_free_aggregates(&trial);
	if (reason)
		return reason;
	call->input = layout->names.ncols + layout->ntotals;
	layout->totals =
	    fx_grow(layout->totals, &layout->totals_cap, layout->ntotals + 1, sizeof(Total));
	layout->totals[layout->ntotals++] =
	    (Total){ end->parent, of_rows || depth == end->depth ? FX_NONE : depth, *call };
	return nullptr;
}

/* Whether a column has its value by the time that a block is read. */
static bool
is_known(const Column *column, const Block *block)
{
	switch (column->source) {
	case FX_GROUP:
		return block->kind == FX_ROW ||
		       (block->kind != FX_PAGE && column->depth <= block->depth);
	case FX_END:
		return block->kind == FX_END && column->depth == block->depth;
	default:
		return column->source == FX_PAGE || block->kind == FX_ROW;
	}
}

static void
compile_assertions(Layout *layout, Block *block)
{
	Scope rows = { .header = layout->names, .kinds = layout->kinds }, scope = rows;
	Asserting asserting = { layout, block };

	if (block->kind == FX_END) {
		scope.aggregate = add_total;
		scope.context = &asserting;
		scope.rows = &rows;
	}
	for (size_t i = 0; i < block->nassertions; i++) {
		Assertion *assertion = &block->assertions[i];

		assertion->expr = fx_compile_assertion(assertion, &scope);
		for (size_t col = 0; col < layout->names.ncols; col++)
			if (!is_known(&layout->columns[col], block) &&
			    fx_expr_reads(assertion->expr, col))
				fx_layout_error(assertion->place, "%s has no single value here%s",
				    fx_show(layout->names.names[col]),
				    block->kind == FX_END
				        ? "; expected it in an aggregate, such as sum"
				        : "");
	}
}

static void
check_records(const Layout *layout)
{
	bool records = false, shown = false;

	for (size_t i = 0; i < layout->nblocks; i++)
		records |= layout->blocks[i].kind == FX_ROW || layout->blocks[i].keep;
	for (size_t col = 0; col < layout->names.ncols; col++)
		shown |= layout->columns[col].shown;
	if (!records || !shown)
		fx_layout_error(
		    layout->top, "expected a row with at least one field, to make records");
}

void
fx_resolve_layout(Layout *layout)
{
	Block *blocks = layout->blocks;

	layout->report = (Block){ .kind = FX_GROUP, .name = FX_TEXT("report") };
	resolve_format(layout);
	for (size_t i = 0; i < layout->nblocks; i++)
		find_parent(layout, &blocks[i]);
	for (size_t i = 0; i < layout->nblocks; i++) {
		find_depth(layout, &blocks[i]);
		resolve_fields(layout, &blocks[i]);
	}
	if (!fx_is_positional(layout->format))
		return;
	check_records(layout);
	for (size_t i = 0; i < layout->nblocks; i++)
		compile_assertions(layout, &blocks[i]);
}
