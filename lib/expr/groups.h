/* Aggregates for any number of groups, which come out in the order first seen. */
#ifndef FX_GROUPS_H
#define FX_GROUPS_H

#include "expr/aggregate.h"

typedef struct Groups Groups;

/* The Aggregates must have all their calls. With no columns there is always one group. */
Groups *fx_groups(Columns, Aggregates *);
void fx_group_rows(Groups *, Batch *);

/* At the end: appends a record of the next group's columns and then its results. Else false. */
bool fx_put_next_group(Groups *, Buffer *);

void fx_free_groups(Groups *);

#endif
