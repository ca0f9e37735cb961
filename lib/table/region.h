/*
 * A Buffer for what may grow to fill the budget. It lies in huge pages, so that filling it takes
 * few faults and reaching about in it few address translations; it grows without being copied;
 * and what it frees goes straight back to the system.
 */
#ifndef FX_REGION_H
#define FX_REGION_H

#include "stream/memory.h"

/* Start with {}. Its bytes are zero at first, and FX_SLACK follows them. */
typedef struct {
	char *ptr;
	size_t len, cap;
	size_t mapped; /* a large region's cap follows its len, and this runs ahead */
	struct Advance *advance;
} Region;

void fx_region_enlarge(Region *, size_t extra); /* may move it */
void fx_free_region(Region *);                  /* leaves it empty, and fit to use again */
void fx_empty_region(Region *); /* the same, but quick to do often: it keeps a small one */

void fx_region_release(Region *, size_t offset, size_t len); /* bytes that are of no more use */

static inline void
fx_region_reserve(Region *region, size_t extra)
{
	if (region->cap - region->len < extra + FX_SLACK)
		fx_region_enlarge(region, extra);
}

/* Adds `len` bytes at the end. */
static inline void *
fx_region_add(Region *region, size_t len)
{
	fx_region_reserve(region, len);
	region->len += len;
	return region->ptr + region->len - len;
}

/* Starts to load `len` bytes into the cache, for use a little later. */
FX_INLINE void
fx_prefetch(const void *start, size_t len)
{
	for (size_t at = 0; at < len; at += 64)
		__builtin_prefetch((const char *)start + at);
	__builtin_prefetch((const char *)start + len);
}

static inline size_t
fx_round_up(size_t size, size_t power_of_two)
{
	return (size + power_of_two - 1) & ~(power_of_two - 1);
}

#endif
