/*
 * Private to lib/expr. An expression is a tree of nodes, and each node is a loop over a *vector* of
 * rows. Conversions are nodes too, so a loop never asks what kind of value it has. A row with a
 * fault goes on as NULL, which every loop can take.
 */
#ifndef FX_NODE_H
#define FX_NODE_H

#include <setjmp.h>

#include "expr/expr.h"
#include "value/arena.h"
#include "value/regex.h"

/* Enough rows to pay for a call, and few enough for the first-level cache. */
enum { FX_VECTOR = 128 };

enum { FX_BATCH_TEXT = 512 << 20 };

typedef union Vector {
	Text texts[FX_VECTOR]; /* FX_CELL and FX_STRING; FX_SLACK follows each */
	Decimal numbers[FX_VECTOR];
	Date dates[FX_VECTOR];
	bool truths[FX_VECTOR];
} Vector;

/* Place i of a vector is for row at[i] of the batch. */
typedef struct {
	Evaluation *evaluation;
	const uint32_t *at;
	size_t count;
} Rows;

typedef struct Node Node;

/* Vectors form a stack: argument i is at in[i], which is out[1 + i], and all above are free. */
typedef void Step(const Node *, Rows, const Vector *in, Vector *out);

struct Node {
	Step *step;
	Kind kind;
	Text source;
	Node **args;
	size_t nargs;
	bool lazy;      /* the step runs its own arguments, on the rows that need them */
	bool constant;  /* the value is below */
	Node *spelling; /* of a typed column or a number in the source: the same as text */
	Text quoted;    /* of a string in the source: with its backslashes as written */
	size_t depth, size, nvectors;
	int mode;
	union {
		Text text;
		Decimal number;
		Date date;
		bool truth;
		size_t input;
		const void *data;
	};
};

static inline bool
fx_is_text(const Node *node)
{
	return node->kind == FX_CELL || node->kind == FX_STRING;
}

static inline bool
fx_is_null_constant(const Node *node)
{
	return node->constant && fx_is_text(node) && !node->text.ptr;
}

/* Evaluating. */

const Vector *fx_run_root(const Node *, Rows);
void fx_run(const Node *, Rows, Vector *out);
void fx_place_values(Kind, void *to, const Vector *from, const uint32_t *places, size_t count);

void fx_fault(Rows, size_t i, const Node *about, const char *fmt, ...) FX_PRINTF(4);
void fx_value_fault(Rows, size_t i, const Node *about, Text value, const char *reason);
void fx_length_fault(Rows, size_t i, const Node *, size_t len);

bool fx_any_whole_argument(const Node *, Rows, size_t i, size_t arg, Decimal, int64_t *);

/* Whether a text of this length is within the limits. If not, that is a fault. */
static inline bool
fx_can_make_text(Rows rows, size_t i, const Node *node, size_t len)
{
	size_t limit = rows.evaluation->max_text;

	if (len <= limit && rows.evaluation->arena.size + rows.evaluation->composer.mapped_bytes <
	                        fx_max(8 * limit, FX_BATCH_TEXT))
		return true;
	fx_length_fault(rows, i, node, len);
	return false;
}

/* Ends the text in the Evaluation's composer. NULL if it is past the limits. */
static inline Text
fx_composed_value(Rows rows, size_t i, const Node *node)
{
	Composer *composer = &rows.evaluation->composer;

	if (fx_can_make_text(rows, i, node, fx_composed_len(composer)))
		return fx_take_composed(composer, &rows.evaluation->arena);
	fx_drop_composed(composer);
	return FX_NULL;
}

/* False if argument `arg` is NULL, or if it is not whole, which is a fault. */
static inline bool
fx_whole_argument(const Node *node, Rows rows, const Vector *in, size_t i, size_t arg, int64_t *n)
{
	Decimal number = in[arg].numbers[i];

	*n = (int64_t)number.units;
	return (number.scale == 0 && number.units == (int32_t)number.units) ||
	       fx_any_whole_argument(node, rows, i, arg, number, n);
}

/* Compiling. */

/* What an expression must release, beside its arena. */
typedef struct Owned {
	struct Owned *next;
	Regex *regex;
	DateFormat *format;
} Owned;

struct Expr {
	Text source;
	Node *root, *as_text, *as_number;
	bool adds_escapes;
	Arena arena; /* these two are empty in the argument of an aggregate */
	Owned *owned;
};

typedef struct {
	enum {
		FX_END,
		FX_NAME,
		FX_BRACKETED,
		FX_VARIABLE,
		FX_DIGITS_TOKEN,
		FX_QUOTED,
		FX_SIGN
	} kind;
	Text source;
} Token;

typedef struct {
	Expr *expr;
	const Scope *scope;
	Token token;
	const char *taken; /* the end of the token before */
	size_t depth;
	bool in_aggregate;
	uint8_t *edges; /* for each offset in the source: whether a value begins or ends there */
	Evaluation folding;
	ExprError *error;
	jmp_buf failed;
} Compiler;

[[noreturn]] void fx_refuse(Compiler *, Text where, const char *fmt, ...) FX_PRINTF(3);
void *fx_keep(Compiler *, size_t size); /* zeroed, and lasts as the expression does */
void fx_own(Compiler *, Owned);

size_t fx_name_end(Text, size_t from);
void fx_next_token(Compiler *);
void fx_retake_as_regex(Compiler *); /* if the token is a slash, makes it all of /.../ */
Text fx_token_value(Compiler *, Token, bool escapes); /* what stands between its marks */
Node *fx_parse(Compiler *);
Expr *fx_finish_expr(Compiler *, Expr *, Node *root);
Node *fx_name_node(Compiler *, Token); /* a column or a variable */

/* The parser notes where each value lies, and at the end a column spelled as a-b is refused. */
void fx_note_value_begins(Compiler *);
void fx_note_value_ended(Compiler *);
void fx_refuse_bare_names(Compiler *);
/* For an operand where a column is to be expected, as in 2024 - 2023 or sum(2024). */
void fx_refuse_numbered_column(Compiler *, const Node *operand);

/* These keep a copy of the node and of its list of arguments. */
Node *fx_node(Compiler *, Node); /* worked out now, if its arguments are constant */
Node *fx_constant(Compiler *, Node);
Node *fx_text_constant(Compiler *, Text source, Kind, Text value);
Node *fx_input_node(Compiler *, Text source, size_t input, Kind);
bool fx_is_input(const Node *);

Node *fx_as(Compiler *, Node *, Kind);         /* FX_CELL or FX_STRING is any text */
Node *fx_conversion(Compiler *, Node *, Kind); /* the same, but leaves any fault to the rows */
Text fx_fixed_text(Compiler *, Node *, const char *what); /* of an argument that must be constant */

/* Operators. Each takes its source and arguments in a Node. */

enum { FX_LESS = 1, FX_EQUAL = 2, FX_GREATER = 4, FX_UNEQUAL = FX_LESS | FX_GREATER };

static inline bool
fx_holds(int relation, int order)
{
	return relation >> (order + 1) & 1;
}

Step fx_order_text_and_number;
void fx_fix_bound(Compiler *, Node *); /* for that step, when the number is constant */

Node *fx_comparison(Compiler *, Node); /* mode: the orders for which it holds */
Node *fx_membership(Compiler *, Node); /* mode: FX_EQUAL for in, FX_UNEQUAL for not in */
Node *fx_search(Compiler *, Node);     /* mode: true for =~, false for !~ */
Node *fx_junction(Compiler *, Node);   /* mode: true for or, false for and */
Node *fx_negation(Compiler *, Node);
Node *fx_arithmetic(Compiler *, Node); /* mode: the operator, which may be a lone minus */

/* Functions. */

typedef struct {
	const char *name;
	const char *usage; /* its parameters, as a message shows them */
	/*
	 * A letter for each: text, number, date, condition or any. Capitals are optional; +
	 * repeats.
	 */
	const char *parameters;
	Kind kind;
	Step *step;
	int mode;
	Node *(*build)(Compiler *, Node); /* for one that needs more than fx_node */
} Function;

/* Each ends with a {}. */
extern const Function fx_logic_functions[], fx_number_functions[], fx_text_functions[],
    fx_piece_functions[], fx_pattern_functions[], fx_date_functions[];

const Function *fx_function(Compiler *, Text name);
Node *fx_call(Compiler *, const Function *, Node);

#endif
