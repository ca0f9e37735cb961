/*
 * Bytes set aside: in memory while they are few, else in a file in TMPDIR that has no name. They
 * come back in the blocks in which they were written, so no record is ever cut.
 */
#ifndef FX_SPILL_H
#define FX_SPILL_H

#include "stream/io.h"

/* Start with {}. Append whole records to buf, then call fx_spill_drain. */
typedef struct {
	Buffer buf;
	size_t block_size; /* how much buf may hold; 0 for FX_BLOCK */
	int fd;            /* open if there are blocks */
	off_t *ends;       /* of each block in the file */
	size_t nblocks, cap;
} Spill;

void fx_spill_flush(Spill *); /* makes a block of what buf holds, if anything */
void fx_spill_clear(Spill *); /* empties it, and gives back the disk */
void fx_free_spill(Spill *);

static inline void
fx_spill_drain(Spill *spill)
{
	if (spill->buf.len >= (spill->block_size ? spill->block_size : FX_BLOCK))
		fx_spill_flush(spill);
}

/*
 * Block `number`, from 0, read into `space` if need be; what buf holds comes last, and after that
 * NULL. FX_SLACK follows it.
 *
 *	for (size_t i = 0; (block = fx_spill_block(&spill, i, &space)).ptr; i++)
 */
Text fx_spill_block(const Spill *, size_t number, Buffer *space);

#endif
