/* The first few records of each group, in the order of some keys. */
#ifndef FX_TOP_H
#define FX_TOP_H

#include "value/key.h"

typedef struct Top Top;

/* A record whose first key is blank takes no place. Of equal records, the earlier is first. */
Top *fx_top(Columns groups, Keys *, uint64_t places);
void fx_top_offer(Top *, const Batch *);

/* Writes the groups in the order first seen. Returns how many had no record to write. */
uint64_t fx_top_write(Top *, Writer *);

void fx_free_top(Top *);

#endif
