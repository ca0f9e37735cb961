/* Which elements or arrays of a document are its records, when --row does not say. */
#include "format/tree/outline.h"

enum { OFFERED = 6 };

void
fx_append_path(Buffer *buf, const Node *node)
{
	if (node->depth > 1) {
		fx_append_path(buf, node->parent);
		if (node->depth > 2 || node->parent->name.len > 0)
			fx_append_byte(buf, '/');
		else
			buf->len--; /* the top of a JSON document has no name */
	}
	fx_append(buf, node->depth == 1 && node->name.len == 0 ? FX_TEXT("/") : node->name);
	*fx_reserve(buf, 1) = '\0';
}

/* Whether it lies around the records, and within no list. */
static bool
is_outermost(const Outline *outline, const Node *node)
{
	const Node *above = node->parent;

	while (above && above != outline->document && !above->list)
		above = above->parent;
	return above == outline->document;
}

/* A list of things that have parts. A list of plain values is more likely a part itself. */
static bool
is_table(const Outline *outline, const Node *node)
{
	return node->list && node->nchildren > 0 && is_outermost(outline, node);
}

static bool
is_empty_array(const Outline *outline, const Node *node)
{
	return node->list && node->visit == 0 && is_outermost(outline, node);
}

static const Node *
find(const Outline *outline, const Node *from, bool (*test)(const Outline *, const Node *))
{
	while (from && !test(outline, from))
		from = from->newer;
	return from;
}

bool
fx_has_lists(const Outline *outline)
{
	return find(outline, outline->document, is_table) != nullptr;
}

static bool
is_worth_offering(const Outline *outline, const Node *node)
{
	const Node *top = node;

	while (top->parent)
		top = top->parent;
	return top == outline->document && (node->list || node->is_record);
}

static const char *
offers(const Outline *outline)
{
	Buffer text = {};
	size_t count = 0;

	for (const Node *node = outline->document;
	    count < OFFERED && (node = find(outline, node->newer, is_worth_offering)); count++) {
		fx_appendf(&text, "%s--row ", count > 0 ? " or " : "");
		fx_append_path(&text, node);
	}
	fx_appendf(
	    &text, "%s", count > 0 ? ", or --row / for one record" : "--row / for one record");
	return text.ptr;
}

[[noreturn]] static void
refuse_to_guess(const Outline *outline, const char *path)
{
	fx_die("%s: it is not clear what its records are; choose with %s", path, offers(outline));
}

/* The child of a node that has just one, attributes aside in XML; else NULL. */
static const Node *
only_child(const Node *parent, bool xml)
{
	const Node *only = nullptr;

	for (const Node *node = parent->newer; node; node = node->newer) {
		if (node->parent != parent || (xml && node->attribute))
			continue;
		if (only && !fx_equal(only->name, node->name))
			return nullptr;
		if (!only || !node->attribute)
			only = node;
	}
	return only;
}

static bool
is_inner_element(const Outline *, const Node *node)
{
	return node->depth > 1 && !node->attribute;
}

const Node *
fx_choose_records(const Outline *outline, bool xml, const char *path)
{
	const Node *table = find(outline, outline->document, is_table);
	const Node *top = only_child(outline->document, xml), *inner = top;

	if (table && find(outline, table->newer, is_table))
		refuse_to_guess(outline, path);
	if (table || !top)
		return table;
	while (inner && !inner->list)
		inner = only_child(inner, xml);
	if (inner)
		return inner;
	if (find(outline, outline->document, is_empty_array))
		refuse_to_guess(outline, path);
	if (xml && !top->filled && !find(outline, top, is_inner_element))
		return nullptr;
	inner = xml ? only_child(top, xml) : nullptr;
	return inner && inner->nchildren > 0 ? inner : top;
}

void
fx_confirm_records(const Outline *outline, const char *path)
{
	if (fx_has_lists(outline))
		refuse_to_guess(outline, path);
}

void
fx_refuse_row(const Outline *outline, const char *path)
{
	Nearest nearest = { .wanted = fx_text(outline->row) };

	for (const Node *node = outline->document; node; node = node->newer)
		if (node->name.len > 0 && !node->attribute)
			fx_consider(&nearest, fx_local_name(node->name));
	if (nearest.best.ptr)
		fx_die("%s: nothing is at --row %s; did you mean %s?", path,
		    fx_show(nearest.wanted), fx_show(nearest.best));
	fx_die(
	    "%s: nothing is at --row %s; try %s", path, fx_show(nearest.wanted), offers(outline));
}
