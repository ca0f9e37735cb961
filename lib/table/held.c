#include <stdlib.h>

#include "stream/command.h"
#include "table/held.h"

enum { ALIGN = 16, MOST_SPARE = 256, STRIDE = 4 << 20 };

/* The old place is left unused. Growing by half keeps that waste in proportion. */
void
fx_held_enlarge(Region *store, Held *held, size_t extra)
{
	size_t needed = held->len + extra;
	size_t cap = fx_round_up(
	    fx_max(needed + fx_min(needed / 8, MOST_SPARE), held->cap + held->cap / 2), ALIGN);
	size_t offset = store->len;

	if (cap > UINT32_MAX)
		fx_die("one group holds more than the limit of 2 GiB");
	fx_region_add(store, cap);
	memcpy(store->ptr + offset, store->ptr + held->offset, held->len);
	if (held->cap > FX_LARGE_GAP)
		fx_region_release(store, held->offset, held->cap);
	*held = (Held){ offset, held->len, (uint32_t)cap };
}

static int
by_offset(const void *a, const void *b)
{
	size_t x = (*(Held *const *)a)->offset, y = (*(Held *const *)b)->offset;

	return (x > y) - (x < y);
}

/* Memory is given back behind the move, since the gaps that it fills may hold none. */
void
fx_compact_held(Region *store, Held **all, size_t count)
{
	size_t end = 0, released = 0;

	qsort(all, count, sizeof(Held *), by_offset);
	for (size_t i = 0; i < count; i++) {
		Held old = *all[i];

		*all[i] = (Held){ end, old.len, (uint32_t)fx_round_up(old.len, ALIGN) };
		for (size_t from = old.offset, left = all[i]->cap; left > 0;) {
			size_t len = fx_min(left, STRIDE);

			memmove(store->ptr + end, store->ptr + from, len);
			end += len;
			from += len;
			left -= len;
			released = fx_max(released, end);
			if (from - released >= STRIDE) {
				fx_region_release(store, released, from - released);
				released = from;
			}
		}
	}
	fx_region_release(store, end, store->len - end);
	store->len = end;
}
