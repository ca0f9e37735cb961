/* Makes one stream, on standard output, of the records of several files: -c, --with and --union. */
#ifndef FX_GATHER_H
#define FX_GATHER_H

#include "format/read.h"

typedef struct Gather Gather;

Gather *fx_gather(const ReadOptions *);
void fx_gather_member(Gather *, const Member *, Reader *); /* the batches to come are its */
void fx_gather_batch(Gather *, const Reader *, const Batch *);
void fx_gather_finish(Gather *);

#endif
