/* The columns of a flattened document: which there are, their order and their names. */
#include <stdlib.h>

#include "format/tree/outline.h"

typedef struct {
	const Node *node;
	size_t tier; /* the depth of the ancestor that it copies down from, or FX_NONE */
	size_t rank; /* the first column that is, or lies within, its node */
} Column;

static size_t
tier_of(const Outline *outline, const Node *node)
{
	const Node *top = node;

	while (top->parent)
		top = top->parent;
	return top == outline->record ? FX_NONE : node->depth;
}

static int
compare_sizes(size_t a, size_t b)
{
	return (a > b) - (a < b);
}

static int
compare_columns(const void *a, const void *b)
{
	const Column *first = a, *second = b;
	int order = compare_sizes(first->tier, second->tier);

	order = order ? order : compare_sizes(first->rank, second->rank);
	return order ? order : compare_sizes(first->node->depth, second->node->depth);
}

/* An empty element, or a null, is no column of its own if elsewhere it has children. */
static size_t
list_columns(const Outline *outline, Column *columns)
{
	bool *branches = fx_alloc(outline->ncols, sizeof *branches);
	size_t count = 0;

	for (size_t col = 0; col < outline->ncols; col++)
		columns[col] =
		    (Column){ outline->columns[col], tier_of(outline, outline->columns[col]), col };
	for (size_t col = 0; col < outline->ncols; col++)
		for (const Node *above = columns[col].node->parent; above; above = above->parent)
			if (above->col != FX_NONE) {
				branches[above->col] = true;
				columns[above->col].rank = fx_min(columns[above->col].rank, col);
			}
	for (size_t col = 0; col < outline->ncols; col++)
		if (!branches[col] || columns[col].node->filled)
			columns[count++] = columns[col];
	free(branches);
	qsort(columns, count, sizeof *columns, compare_columns);
	return count;
}

static void
append_step(Buffer *name, const Node *node, bool prefixed)
{
	fx_append(name, prefixed ? node->name : fx_local_name(node->name));
	if (node->repeat > 1)
		fx_appendf(name, "_%u", node->repeat);
}

static void
append_steps(Buffer *name, const Node *node, bool prefixed)
{
	if (node->depth > 1) {
		append_steps(name, node->parent, prefixed);
		fx_append_byte(name, '.');
	}
	append_step(name, node, prefixed);
}

/* The name that a record's own text takes. */
static Text
record_name(const Outline *outline)
{
	const Node *node = outline->document;

	while (node && !node->is_record)
		node = node->newer;
	return node && node->name.len > 0 ? fx_local_name(node->name) : FX_TEXT("value");
}

/* A full name has namespace prefixes and, if it copies down, the name of the ancestor. */
static Text
name_of(const Outline *outline, Column column, bool xml, bool full, Buffer *name)
{
	const Node *node = column.node;

	name->len = 0;
	if (node == outline->record) {
		fx_append(name, record_name(outline));
	} else if (column.tier == FX_NONE) {
		append_steps(name, node, full || !xml);
	} else {
		if (full) {
			fx_append(name, node->parent->name.len > 0
			                    ? fx_local_name(node->parent->name)
			                    : FX_TEXT("root"));
			fx_append_byte(name, '.');
		}
		append_step(name, node, full || !xml);
	}
	return fx_contents(name);
}

Replay
fx_flat_columns(const Outline *outline, bool xml, const char *path)
{
	Column *columns = fx_alloc(outline->ncols, sizeof *columns);
	size_t count = list_columns(outline, columns), total = 0;
	Replay plan = { .path = path,
		.ids = fx_alloc(count, sizeof *plan.ids),
		.nids = outline->ncols,
		.absent = FX_NULL_FIELD,
		.last_line = UINT64_MAX };
	bool *clashes = fx_alloc(count, sizeof *clashes);
	Header short_names = {};
	Buffer name = {};

	for (size_t i = 0; i < count; i++) {
		Text short_name = name_of(outline, columns[i], xml, false, &name);
		size_t same = fx_exact_column(short_names, short_name);

		if ((total += short_name.len) > fx_max_record())
			fx_record_too_long(path, 1, "these are the names of its columns");
		if (same != FX_NONE)
			clashes[i] = clashes[same] = true;
		fx_add_column(&short_names, short_name);
	}
	for (size_t i = 0; i < count; i++) {
		fx_add_column(&plan.header, name_of(outline, columns[i], xml, clashes[i], &name));
		plan.ids[i] = (ColumnId)columns[i].node->col;
	}
	fx_free_header(&short_names);
	free(name.ptr);
	free(clashes);
	free(columns);
	return plan;
}
