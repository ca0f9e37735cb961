/*
 * Flattening turns the elements of XML or the values of JSON into rows. A format tells it what it
 * finds, in order, and gives it the document a piece at a time. Nothing here exits while parsing,
 * since a guess may be wrong: the format stops when it sees `problem`.
 */
#ifndef FX_FLATTEN_H
#define FX_FLATTEN_H

#include "format/read.h"
#include "format/tree/outline.h"
#include "format/tree/pieces.h"
#include "value/long_record.h"

/* An element that is open. */
typedef struct {
	Node *node, *last_child;
	uint64_t visit;
	size_t ids_len;    /* of the rows, when it opened */
	size_t held_len;   /* likewise */
	uint64_t nrecords; /* likewise */
} Level;

typedef enum { FX_NO_PROBLEM, FX_TOO_DEEP, FX_TOO_WIDE, FX_TOO_LONG } Problem;

/* Each format embeds this first in its own state. */
typedef struct Flattener Flattener;
struct Flattener {
	Parser parser;
	/* In the piece: where what has just been found starts, or ends. */
	size_t (*offset)(Flattener *, bool end);
	const char *path;

	Outline outline;
	Level levels[FX_MAX_DEPTH + 1], *level, *deepest;
	Level *record;           /* the level of the open record, or NULL */
	const Node *record_node; /* where the open record stands in the document */
	uint64_t nvisits, nrecords;
	Buffer held;   /* the open ancestors' attributes */
	bool left_out; /* some value is in no record */
	Problem problem;

	Rows rows;
	Parking parking;
	bool holding; /* rows are parked only by fx_settle, since they may yet be taken back */
	size_t record_start, aside_start; /* of the open record, in the rows */
	size_t max_record;
	uint64_t record_line;
	size_t original; /* where the open record starts in the piece; FX_NONE if it is not kept */
	bool keeps_originals;
	bool keeps_values; /* else a long one is released as it is copied, as a long piece is */

	Place place;
	const Node *model;   /* the first record: a guess takes its piece for more of the same */
	const Node *between; /* the record with which the last piece ended, if it did */
};

void fx_start_flattening(Flattener *, const char *path, const char *row);
void fx_free_flattener(Flattener *); /* but not the format's state */

/* As fx_equal, without a call for names of the usual lengths. */
static inline bool
fx_same_name(Text a, Text b)
{
	size_t len = a.len;

	if (len != b.len || len > 16 || len < 2)
		return fx_equal(a, b);
	if (len >= 8)
		return !memcmp(a.ptr, b.ptr, 8) && !memcmp(a.ptr + len - 8, b.ptr + len - 8, 8);
	if (len >= 4)
		return !memcmp(a.ptr, b.ptr, 4) && !memcmp(a.ptr + len - 4, b.ptr + len - 4, 4);
	return !memcmp(a.ptr, b.ptr, 2) && a.ptr[len - 1] == b.ptr[len - 1];
}

/* The child of the open element. Names mostly come in the order that they came last time. */
static inline Node *
fx_find_child(Flattener *flat, Text name, bool attribute)
{
	Level *level = flat->level;
	Node **expected = level->last_child ? &level->last_child->next : &level->node->first;

	if (!*expected || (*expected)->attribute != attribute ||
	    !fx_same_name((*expected)->name, name))
		*expected = fx_child(&flat->outline, level->node, name, attribute);
	return level->last_child = *expected;
}

void fx_enter(Flattener *, Node *child); /* after a problem, neither this nor the next two */
void fx_attribute(Flattener *, Node *child, Text value); /* or a JSON member with no parts */

/*
 * The commonest case of fx_attribute: the first of its name in a record, with a column, and a value
 * that needs no escape and has FX_SLACK after it. False if it is not that.
 */
static inline bool
fx_plain_attribute(Flattener *flat, Node *child, Text value)
{
	if (!flat->record || child->visit == flat->level->visit || child->col == FX_NONE ||
	    flat->rows.text.len + value.len - flat->record_start >=
	        fx_min(flat->max_record, FX_LONG_TEXT))
		return false;
	child->visit = flat->level->visit;
	child->latest = child;
	child->filled = true;
	fx_add_id(&flat->rows, child->col);
	fx_put_fields(&flat->rows.text, value);
	return true;
}

/* With the element's own value. A blank one counts only if the element gave no other. */
void fx_leave(Flattener *, Text value, bool blank);

void fx_begin_piece(Flattener *, Text piece);
void fx_end_piece(Flattener *);
void fx_settle(Flattener *);
[[noreturn]] void fx_refuse_problem(Flattener *, size_t offset);

/* A guess at a piece: records like the model, with nothing around them but one element. */
Node *fx_start_guess(Flattener *guess, const Flattener *real); /* returns its own model */
bool fx_adopt_guess(Flattener *, Flattener *guess); /* false if it was not made for this place */

typedef struct {
	bool xml;
	Flattener *(*open)(const Member *, const ReadOptions *, const char *row);
	void (*close)(Flattener *);
} TreeFormat;

/* With `row` NULL, it finds the records from the start of the document, and checks at the end. */
Reader *fx_read_tree(const TreeFormat *, const Member *, const ReadOptions *, const char *row);

#endif
