/*
 * Sends a stream's records, in some format, to standard output or to the files of a path template.
 */
#ifndef FX_SCATTER_H
#define FX_SCATTER_H

#include "format/write.h"

typedef struct Scatter Scatter;

/* `columns` are those to write; `path` is NULL for standard output. The arguments must last. */
Scatter *fx_scatter(Header, Columns columns, const char *path, OpenEncoder *, const WriteOptions *);
void fx_scatter_batch(Scatter *, const Batch *);
void fx_scatter_commit(Scatter *);
void fx_scatter_list(const Scatter *); /* prints the files as a stream of path, rows and size */

#endif
