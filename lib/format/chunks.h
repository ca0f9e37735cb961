/* Reading a large file on every core, for any format that stands on Raw. */
#ifndef FX_CHUNKS_H
#define FX_CHUNKS_H

#include "format/raw.h"

enum { FX_MOST_WORKERS = 4 }; /* more would wait for the pipe */

typedef struct {
	/*
	 * Appends a line of stream text for each chosen record, or returns false if any needs a
	 * word or a decision. It runs on several threads at once, and so reports nothing.
	 */
	bool (*convert)(Reader *, size_t worker, const Raw *, Buffer *);
	Reader *reader;
	size_t ncols;   /* of those lines */
	size_t longest; /* bytes in a record, as far as is known */
	Outlet outlet;  /* its selection is of those lines */
} Conversion;

typedef struct Chunks Chunks;

/* NULL if it would not pay. The Raw's dialect must be settled, and it must last. */
Chunks *fx_chunks(const Member *, Raw *, Conversion);
void fx_free_chunks(Chunks *);

/*
 * The next records, if a thread could convert them; the Raw is moved past them. With an outlet
 * they are written there, and the batch has no rows. If it returns false, the Raw is set to frame
 * no further than where the threads can take over again.
 */
bool fx_take_chunk(Chunks *, Batch *);
const Raw *fx_chunk_raw(Chunks *); /* the latest chunk, framed again, for its rows' origins */

#endif
