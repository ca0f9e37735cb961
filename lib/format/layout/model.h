/*
 * A layout as data. parse.c reads it, and resolve.c ties its names together. One of three readers
 * then follows it: checked.c types the columns of any other reader, flat.c cuts plain fixed-width
 * records (for checked.c to type), and blocks.c reads everything else.
 */
#ifndef FX_LAYOUT_MODEL_H
#define FX_LAYOUT_MODEL_H

#include "expr/expr.h"
#include "format/layout/layout.h"
#include "format/layout/sieve.h"
#include "format/layout/words.h"
#include "stream/cut.h"
#include "value/regex.h"

enum { FX_MAX_BLOCKS = 1000, FX_MAX_BLOCK_LINES = 1000, FX_MAX_POSITION = 16 << 20 };

typedef struct {
	Place place;
	Text name;
	size_t column;

	enum { FX_BY_NAME, FX_BY_POSITION, FX_BY_REGEX, FX_BY_CAPTURE } found;
	size_t line;     /* of the block, from 0 */
	size_t from, to; /* from 0, and `to` is past the end; FX_NONE is the end of the line */
	Regex *regex;
	bool any_line;  /* the regex is tried on each line until it matches */
	size_t capture; /* of the block's own regex */
	bool declared;  /* it has a line of its own */

	Type type;
	Text type_argument;
	bool required, wrap, hidden;
	Regex *match;
	Text match_source;
	bool checked; /* it has a type or a check other than an assertion */
} Field;

typedef struct {
	Place place;
	Text source;
	size_t field; /* on whose line it stands: it is not made if that is empty; or FX_NONE */
	Expr *expr;   /* only for blocks.c; its inputs are the layout's columns, then its totals */
} Assertion;

typedef enum { FX_PAGE, FX_IGNORE, FX_GROUP, FX_PART, FX_ROW, FX_END } BlockKind;

typedef struct Block Block;
struct Block {
	Place place;
	BlockKind kind;
	Text name;
	Regex *regex;  /* NULL claims any line that is not blank */
	Patterns bit;  /* of that in the sieve, or 0 */
	bool captures; /* some fields are named captures of that */
	size_t nlines;

	Text parent_name;
	Place parent_place;
	const Block *parent; /* the group that must be open; of an `end`, the one that it closes */
	size_t depth;        /* of a group, else of the parent; the report as a whole is 0 */

	Regex *until;
	bool keep, also;
	const Block *end; /* of a group: the first block that ends it */
	bool holds;       /* its rows wait for the fields of that */

	size_t repeats, stride, shared; /* across NxWIDTH from COL; no repeats otherwise */
	size_t across_column;
	bool wraps;
	bool simple;   /* its fields are all at positions of its first line, and do not repeat */
	Cutter cutter; /* if so */
	Fences fences; /* in a report: those fields' edges, and the narrow gaps between them */

	size_t *checked; /* the number of each field that is, up to FX_NONE */
	Field *fields;
	Assertion *assertions;
	size_t nfields, nassertions, fields_cap, assertions_cap;
};

/* Where the fields of one name come from. A part counts as its group. */
typedef struct {
	const Block *block; /* the first to have one */
	BlockKind source;
	size_t depth;
	bool shown;
} Column;

/* An aggregate in an assertion of an `end`. */
typedef struct {
	const Block *group;
	size_t over; /* the depth of the groups over which it runs, or FX_NONE for rows */
	AggregateCall call;
} Total;

struct Layout {
	Buffer text;
	Arena arena;
	Place top; /* to blame for what the whole lacks */

	ReadFormat format;
	bool bytes, ignore_rest;
	size_t record_length;

	Block report; /* the group that holds all others */
	Block *blocks;
	size_t nblocks, blocks_cap;
	size_t depth; /* of the deepest group */
	bool flat;    /* one block, which makes a record of every line, by positions or by names */

	Sieve sieve;

	Header names;
	Column *columns;
	Kind *kinds;
	Total *totals;
	size_t ntotals, columns_cap, kinds_cap, totals_cap;
};

void fx_parse_layout(Layout *, ReadOptions *); /* from `text` and `top` */
void fx_parse_widths(Layout *);                /* from `top` */
void fx_parse_field(Layout *, Block *, Place *);
void fx_resolve_layout(Layout *);

const char *fx_format_word(ReadFormat);
Block *fx_new_block(Layout *, BlockKind, Place);
Field *fx_new_field(Block *, Text name, Place);
Cutter fx_block_cutter(const Block *, size_t record_length);
Regex *fx_take_regex(Layout *, Place *, Text *source); /* NULL if none comes next */

/* Compiles an assertion, or reports where in the layout it is wrong. */
Expr *fx_compile_assertion(const Assertion *, const Scope *);

static inline size_t
fx_last_edge(const Field *field)
{
	return field->to == FX_NONE ? field->from : field->to;
}

static inline bool
fx_is_positional(ReadFormat format)
{
	return format == FX_READ_FIXED || format == FX_READ_REPORT;
}

#endif
