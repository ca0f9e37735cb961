#include "table/held.h"
#include "stream/command.h"

enum { ALIGN = 16 };

/* The old place is left unused. Growing by half keeps that waste in proportion. */
void
fx_held_enlarge(Region *store, Held *held, size_t extra)
{
	size_t needed = held->len + extra;
	size_t cap = fx_round_up(fx_max(needed + needed / 8, held->cap + held->cap / 2), ALIGN);
	size_t offset = store->len;

	if (cap > UINT32_MAX)
		fx_die("one group holds more than the limit of 2 GiB");
	fx_region_add(store, cap);
	memcpy(store->ptr + offset, store->ptr + held->offset, held->len);
	if (held->cap > FX_LARGE_GAP)
		fx_region_release(store, held->offset, held->cap);
	*held = (Held){ offset, held->len, (uint32_t)cap };
}
