/* Text that belongs to a group, and is replaced or added to as records arrive. */
#ifndef FX_HELD_H
#define FX_HELD_H

#include "table/region.h"

/* Start with {}. The bytes lie in a Region, the store, and go when that is freed. */
typedef struct {
	size_t offset;
	uint32_t len, cap;
} Held;

enum { FX_LARGE_GAP = 256 << 10 }; /* is worth giving back to the system */

void fx_held_enlarge(Region *store, Held *, size_t extra);
void fx_compact_held(Region *store, Held **all, size_t count); /* and nothing else stays */

/* It may move when anything in the store grows. FX_SLACK follows it. */
static inline Text
fx_held(const Region *store, Held held)
{
	return held.cap > 0 ? (Text){ store->ptr + held.offset, held.len } : FX_NULL;
}

/* Adds `len` bytes at the end, for the caller to fill. */
static inline void *
fx_held_add(Region *store, Held *held, size_t len)
{
	if (held->cap - held->len < len)
		fx_held_enlarge(store, held, len);
	held->len += (uint32_t)len;
	return store->ptr + held->offset + held->len - len;
}

/* Makes it `len` bytes, for the caller to fill. */
static inline void *
fx_held_renew(Region *store, Held *held, size_t len)
{
	if (held->len > len + FX_LARGE_GAP)
		fx_region_release(store, held->offset + len, held->len - len);
	held->len = 0;
	return fx_held_add(store, held, len);
}

static inline void
fx_held_append(Region *store, Held *held, Text text)
{
	if (text.len > 0)
		memcpy(fx_held_add(store, held, text.len), text.ptr, text.len);
}

#endif
