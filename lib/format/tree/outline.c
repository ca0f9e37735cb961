#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "format/tree/outline.h"

enum { MOST_NODES = 4 * FX_MAX_COLUMNS, FIRST_BUCKETS = 64 };

static Node *
new_node(Outline *outline, Node *parent, Text name, bool attribute)
{
	Node *node = fx_arena_alloc(&outline->arena, sizeof *node);

	*node = (Node){ .name = fx_arena_copy(&outline->arena, name),
		.attribute = attribute,
		.repeat = 1,
		.parent = parent,
		.depth = parent ? parent->depth + 1 : 0,
		.col = FX_NONE };
	if (outline->newest)
		outline->newest->newer = node;
	outline->newest = node;
	outline->too_wide |= ++outline->nnodes > MOST_NODES ||
	                     outline->arena.size > fx_max_record() + MOST_NODES * sizeof *node;
	return node;
}

Outline
fx_outline(const char *row)
{
	Outline outline = { .row = row };

	outline.document = new_node(&outline, nullptr, FX_TEXT(""), false);
	outline.record = new_node(&outline, nullptr, FX_TEXT(""), false);
	return outline;
}

void
fx_free_outline(Outline *outline)
{
	free(outline->buckets);
	fx_arena_free(&outline->arena);
	free(outline->columns);
}

static bool
ends_with_step(Text path, Text name)
{
	size_t start = path.len - name.len;

	return fx_ends(path, name) &&
	       (start == 0 || path.ptr[start - 1] == '/' || path.ptr[start - 1] == '.');
}

/* Whether a node's path ends so. A path that starts with a slash has to be all of it. */
static bool
is_at(const Outline *outline, const Node *node, Text path)
{
	if (fx_equal(path, FX_TEXT("/")))
		return node->parent == outline->document;
	for (const Node *step = node; step->parent; step = step->parent) {
		Text name = step->name;

		if (name.len == 0 && step != node) /* the top of a JSON document */
			continue;
		if (!ends_with_step(path, name) &&
		    !ends_with_step(path, name = fx_local_name(name)))
			return false;
		if (name.len == path.len)
			return true;
		path.len -= name.len + 1;
		if (path.len == 0)
			return step->depth == 1 ||
			       (step->depth == 2 && step->parent->name.len == 0);
	}
	return false;
}

/* The parent's address is the seed, so a document cannot choose names that collide. */
static Node **
bucket_of(const Outline *outline, const Node *parent, Text name)
{
	return &outline->buckets[XXH3_64bits_withSeed(name.ptr, name.len, (uintptr_t)parent) &
	                         (outline->nbuckets - 1)];
}

static void
file_node(Outline *outline, Node *node)
{
	Node **bucket = bucket_of(outline, node->parent, node->name);

	node->alike = *bucket;
	*bucket = node;
}

static void
add_buckets(Outline *outline)
{
	while (outline->nbuckets <= outline->nnodes)
		outline->nbuckets = fx_max(8 * outline->nbuckets, FIRST_BUCKETS);
	free(outline->buckets);
	outline->buckets = fx_alloc(outline->nbuckets, sizeof(Node *));
	for (Node *node = outline->document; node; node = node->newer)
		if (node->parent && node->repeat == 1)
			file_node(outline, node);
}

Node *
fx_child(Outline *outline, Node *parent, Text name, bool attribute)
{
	if (outline->nnodes >= outline->nbuckets)
		add_buckets(outline);
	for (Node *node = *bucket_of(outline, parent, name); node; node = node->alike)
		if (node->parent == parent && node->attribute == attribute &&
		    fx_equal(node->name, name))
			return node;

	Node *child = new_node(outline, parent, name, attribute);
	file_node(outline, child);
	parent->nchildren++;
	child->is_record =
	    outline->row && !attribute && is_at(outline, child, fx_text(outline->row));
	return child;
}

Node *
fx_next_repeat(Outline *outline, Node *node)
{
	if (!node->again) {
		node->again = new_node(outline, node->parent, node->name, node->attribute);
		node->again->repeat = node->repeat + 1;
	}
	return node->again;
}

void
fx_give_column(Outline *outline, Node *node)
{
	if (outline->ncols == FX_MAX_COLUMNS) {
		outline->too_wide = true;
		node->col = 0;
		return;
	}
	outline->columns =
	    fx_grow(outline->columns, &outline->cap, outline->ncols + 1, sizeof(Node *));
	node->col = outline->ncols++;
	outline->columns[node->col] = node;
}

void
fx_forget_columns(Outline *outline, size_t ncols)
{
	while (outline->ncols > ncols)
		outline->columns[--outline->ncols]->col = FX_NONE;
}

Node *
fx_copy_path(Outline *outline, const Node *node)
{
	if (!node->parent)
		return outline->document;
	return fx_child(outline, fx_copy_path(outline, node->parent), node->name, false);
}

void
fx_merge_outline(Outline *outline, Outline *other, Rows *others)
{
	ColumnId *new_ids = fx_alloc(other->ncols, sizeof *new_ids);
	bool moved = false;

	other->document->twin = outline->document;
	other->record->twin = outline->record;
	for (Node *node = other->record; node; node = node->newer) {
		/* Only JSON lines have a guess with the same surroundings as the whole. */
		if (node->parent == other->document && !other->row)
			continue;
		if (!node->twin)
			node->twin =
			    fx_child(outline, node->parent->twin, node->name, node->attribute);
		if (node->again)
			node->again->twin = fx_next_repeat(outline, node->twin);
		node->twin->filled |= node->filled;
	}
	for (size_t col = 0; col < other->ncols; col++) {
		Node *twin = other->columns[col]->twin;

		if (twin->col == FX_NONE)
			fx_give_column(outline, twin);
		new_ids[col] = (ColumnId)twin->col;
		moved |= twin->col != col;
	}
	if (moved)
		fx_renumber_columns(others, new_ids);
	free(new_ids);
}
