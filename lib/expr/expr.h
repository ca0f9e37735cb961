/*
 * The expressions of fx-expr(7): compiled once, then evaluated a batch at a time. Threads may share
 * an Expr, each with its own Evaluation.
 *
 * An expression reads numbered *inputs*: first the columns of the batch, and then the `extra`
 * arrays of the Evaluation.
 */
#ifndef FX_EXPR_H
#define FX_EXPR_H

#include "expr/variable.h"
#include "value/composer.h"
#include "value/type.h"

typedef struct Expr Expr;

/* A call of count, sum, avg, min, max, first, last, distinct or list. */
typedef struct {
	const char *name;
	Text source; /* all of it, as written */
	Expr **args; /* they last as long as the expression that holds the call */
	size_t nargs;
	Text key_type; /* in min(day:date=%d/%m/%Y), from the colon up to the closing parenthesis */
	size_t input;  /* to be set: where its result will be found, */
	Kind kind;     /* and how that compares */
} AggregateCall;

/* What names mean. Only the header is needed; if it has no columns, any name will do. */
typedef struct Scope Scope;
struct Scope {
	Header header;
	const Kind *kinds;    /* of each column; NULL makes them all FX_CELL */
	const size_t *inputs; /* of each column; NULL numbers them in order */

	/*
	 * To allow aggregates. It fills in the call, or returns a message that says what is wrong.
	 */
	const char *(*aggregate)(void *context, AggregateCall *);
	void *context;
	const Scope *rows; /* the scope of their arguments */
};

typedef struct {
	char *message; /* says where in the expression; for the caller to free */
	bool unknown_column;
} ExprError;

typedef enum { FX_ANY_VALUE, FX_CONDITION } ExprUse;

Expr *fx_try_compile(Text source, const Scope *, ExprUse, ExprError *); /* NULL on error */
Expr *fx_compile(Text source, const Scope *, ExprUse);                  /* reports it and exits */
void fx_free_expr(Expr *);

/* Takes 'COL = EXPR' apart, or exits 2. */
void fx_split_assignment(const char *assignment, Text *column, Text *source);

Kind fx_expr_kind(const Expr *);
size_t fx_expr_input(const Expr *);               /* if it is just a column, else FX_NONE */
bool fx_expr_constant(const Expr *, Text *value); /* whether it is a literal or a variable */
bool fx_expr_reads(const Expr *, size_t input);   /* outside the arguments of aggregates */

/* Whether its values can need escaping even when no input does. */
bool fx_expr_adds_escapes(const Expr *);

/* The work on one batch. Start with {}, and use it again for the next. */
typedef struct {
	Batch *batch;
	const Text *const *extra; /* set by the caller: for each extra input, a value per row */
	uint64_t rows_before;     /* for row(): the rows of earlier batches */
	size_t nrows;
	LongRecord long_record; /* the caller may take one from the batch, to save a copy */

	/* A row that cannot be evaluated has a fault, and its flag in batch->keep is cleared. */
	const char **faults; /* a message or NULL per row; only to be read if there are any */
	size_t nfaults;
	size_t fatal_row; /* of a fault that must end the run even with --rejects, or FX_NONE */

	size_t faults_cap, nvectors;
	union Vector *vectors;
	Composer composer;
	size_t max_text;
	Arena arena;
} Evaluation;

void fx_begin_batch(Evaluation *, Batch *);
void fx_free_evaluation(Evaluation *);

/*
 * Each evaluates the kept rows, and returns an array with a place for every row, which is set for
 * those still kept. It lasts until fx_begin_batch, and FX_SLACK follows each value.
 */
const Text *fx_evaluate(const Expr *, Evaluation *);
const Decimal *fx_evaluate_numbers(const Expr *, Evaluation *); /* empty is FX_NULL_DECIMAL */
const bool *fx_evaluate_condition(const Expr *, Evaluation *);  /* compiled as FX_CONDITION */

void fx_keep_true(const Expr *, Evaluation *); /* clears batch->keep where a condition is false */

static inline const char *
fx_fault_of(const Evaluation *evaluation, size_t row)
{
	return evaluation->nfaults > 0 ? evaluation->faults[row] : nullptr;
}

/* Gives a row a fault of the caller's own. The message must last as long as the batch. */
void fx_add_fault(Evaluation *, size_t row, const char *message, bool fatal);

/* Makes a bad record of each of the nrows that has a fault, in order. For the main thread only. */
void fx_reject_faults(Evaluation *);

#endif
