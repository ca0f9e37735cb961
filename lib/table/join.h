/*
 * Joins a stream, the left side, to a table, the right. The result keeps the order of the left, and
 * within that the order of the right; what only the right has comes last.
 */
#ifndef FX_JOIN_H
#define FX_JOIN_H

#include "stream/stream.h"

typedef enum { FX_INNER, FX_LEFT, FX_FULL, FX_SEMI, FX_ANTI } JoinKind;

/* The headers and the keys must last as long as the Join. */
typedef struct {
	JoinKind kind;
	bool match_empty;
	Header left, right;
	Columns left_keys, right_keys; /* in pairs; none on a side that has no columns */
} JoinPlan;

typedef struct Join Join;

/* Begins the stream on standard output: the columns of the left, then the right's but its keys. */
Join *fx_join(JoinPlan);

void fx_join_right(Join *, const Batch *); /* all of this side first */
void fx_join_left(Join *, const Batch *);

/* Writes what remains, and frees the Join. Returns how many left records found no match. */
uint64_t fx_end_join(Join *);

#endif
