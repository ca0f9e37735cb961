#include <stdlib.h>
#include <unistd.h>

#include "stream/command.h"
#include "table/spill.h"

static off_t
block_start(const Spill *spill, size_t number)
{
	return number > 0 ? spill->ends[number - 1] : 0;
}

void
fx_spill_flush(Spill *spill)
{
	if (spill->buf.len == 0)
		return;
	if (spill->nblocks == 0)
		spill->fd = fx_scratch_file();
	fx_scratch_write(spill->fd, fx_contents(&spill->buf));
	spill->ends = fx_grow(spill->ends, &spill->cap, spill->nblocks + 1, sizeof *spill->ends);
	spill->ends[spill->nblocks] = block_start(spill, spill->nblocks) + (off_t)spill->buf.len;
	spill->nblocks++;
	spill->buf.len = 0;
}

Text
fx_spill_block(const Spill *spill, size_t number, Buffer *space)
{
	if (number >= spill->nblocks)
		return number == spill->nblocks && spill->buf.len > 0 ? fx_contents(&spill->buf)
		                                                      : FX_NULL;

	off_t start = block_start(spill, number);
	size_t len = (size_t)(spill->ends[number] - start);

	space->len = 0;
	space->len = fx_scratch_read(spill->fd, fx_reserve(space, len), len, start);
	if (space->len != len)
		fx_die("a temporary file in TMPDIR was cut short");
	return fx_contents(space);
}

void
fx_spill_clear(Spill *spill)
{
	if (spill->nblocks > 0)
		close(spill->fd);
	spill->nblocks = spill->buf.len = 0;
}

void
fx_free_spill(Spill *spill)
{
	fx_spill_clear(spill);
	free(spill->buf.ptr);
	free(spill->ends);
	*spill = (Spill){ .block_size = spill->block_size };
}
