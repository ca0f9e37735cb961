/*
 * The outline of an XML or JSON document: a node for each path that occurs in it. What lies around
 * the records hangs from `document`, and what lies within any of them from `record`. There each
 * repeat of a name is a node of its own, since it is a column of its own.
 */
#ifndef FX_OUTLINE_H
#define FX_OUTLINE_H

#include "format/tree/parked.h"

typedef struct Node Node;
struct Node {
	Text name;
	bool attribute;
	uint32_t repeat; /* 1 for the first of its name */
	Node *parent;
	size_t depth, nchildren;
	size_t col; /* FX_NONE until it has had a value */

	bool is_record;
	bool list;   /* it is repeated, or an item of a JSON array */
	bool filled; /* it has had a value that is more than the absence of children */

	uint64_t visit;     /* of its parent, when it last occurred */
	Node *latest;       /* its repeat that occurred last */
	Node *again;        /* its next repeat */
	Node *first, *next; /* the child and the sibling that came next last time */
	Node *alike;        /* the next in its bucket */
	Node *newer;        /* all nodes, in the order made */
	Node *twin;         /* its like in the outline that this is merged into */
};

typedef struct {
	Node *document, *record, *newest;
	Node **columns;
	size_t ncols, cap, nnodes;
	Node **buckets; /* of the first repeats, by parent and name */
	size_t nbuckets;
	Arena arena;
	const char *row; /* the --row that marks new nodes as records, or NULL */
	bool too_wide;   /* past the limit on columns, so that what it holds is no longer right */
} Outline;

Outline fx_outline(const char *row);
void fx_free_outline(Outline *);

Node *fx_child(Outline *, Node *parent, Text name, bool attribute); /* made if it is new */
Node *fx_next_repeat(Outline *, Node *);
void fx_give_column(Outline *, Node *);
void fx_forget_columns(Outline *, size_t ncols); /* all but the first so many */

Node *fx_copy_path(Outline *, const Node *); /* from around the records of another outline */
void fx_merge_outline(Outline *, Outline *other, Rows *others); /* renumbers their columns */

/* Ancestors' columns come first, and otherwise they stand in the order first seen. */
Replay fx_flat_columns(const Outline *, bool xml, const char *path);

/* Finding the records without --row. Each refuses a document that leaves it in doubt. */
bool fx_has_lists(const Outline *);
const Node *fx_choose_records(const Outline *, bool xml, const char *path); /* NULL: none */
void fx_confirm_records(const Outline *, const char *path);
[[noreturn]] void fx_refuse_row(const Outline *, const char *path);
void fx_append_path(Buffer *, const Node *); /* as --row takes it */

/* A name without its namespace prefix. */
static inline Text
fx_local_name(Text name)
{
	const char *colon = memchr(name.ptr, ':', name.len);

	return colon ? fx_slice(name, (size_t)(colon + 1 - name.ptr), name.len) : name;
}

#endif
