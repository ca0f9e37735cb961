/*
 * What is done when a Table would outgrow the budget. Its work goes on by sorting: pieces are
 * brought together by group, dealt with one group at a time, and the results are put back in the
 * order of the input. No group need fit in memory, however large its share of the rows.
 */
#ifndef FX_OVERFLOW_H
#define FX_OVERFLOW_H

#include "stream/io.h"
#include "table/budget.h"
#include "table/sorter.h"

typedef struct {
	Text group;
	Text rank;      /* orders the pieces of a group, by its bytes; ties stay as they were put */
	uint64_t place; /* in the input */
	Text data;
	bool opens_group; /* set by fx_overflow_next */
} Piece;

/* Start with {}. Put every piece, read them all while putting results, then read those. */
typedef struct {
	Sorter *pieces, *results;
	Buffer packed, last_group;
} Overflow;

void fx_overflow_put(Overflow *, Piece);
bool fx_overflow_next(Overflow *, Piece *);                    /* it lasts until the next call */
void fx_overflow_put_result(Overflow *, uint64_t place, Text); /* FX_SLACK must follow the text */
bool fx_overflow_next_result(Overflow *, Text *);              /* by place, then as they were put */
void fx_overflow_write_results(Overflow *, Writer *);
void fx_free_overflow(Overflow *);

/* Two of a table, the pieces and the results are held at a time, so each gets half the budget. */
static inline bool
fx_must_overflow(size_t table_size)
{
	return table_size > fx_budget() / 2;
}

static inline bool
fx_overflowed(const Overflow *overflow)
{
	return overflow->pieces || overflow->results;
}

#endif
