/* How a Sorter holds its items, in memory and on disk alike. Private to this folder. */
#ifndef FX_PACKED_H
#define FX_PACKED_H

#include "table/sorter.h"
#include "table/spill.h"

/* An item is packed as the two lengths, the key and the data, with no alignment. */
typedef struct {
	uint32_t key, data;
} Lengths;

static inline size_t
fx_packed_size(Item item)
{
	return sizeof(Lengths) + item.key.len + item.data.len;
}

static inline void
fx_pack(char *to, Item item)
{
	memcpy(to, &(Lengths){ (uint32_t)item.key.len, (uint32_t)item.data.len }, sizeof(Lengths));
	to = fx_copy(to + sizeof(Lengths), item.key.ptr, item.key.len);
	fx_copy(to, item.data.ptr, item.data.len);
}

static inline Item
fx_unpack(const char *packed)
{
	const char *key = packed + sizeof(Lengths);
	Lengths len;

	memcpy(&len, packed, sizeof len);
	return (Item){ { key, len.key }, { key + len.key, len.data } };
}

/* What is moved about in place of an item. */
typedef struct {
	uint64_t lead; /* of the part of the key that is being looked at */
	size_t offset;
} Ref;

/* Sorts refs, whose leads are those of whole keys, on every core. `spare` is as large. */
void fx_sort_refs(Ref *refs, Ref *spare, size_t count, const char *items);

/* Merges runs: stretches of a Spill's blocks whose items are in order. Run i ends at bounds[i + 1].
 */
typedef struct Merge Merge;

Merge *fx_merge(const Spill *, const size_t *bounds, size_t nruns);
bool fx_merge_next(Merge *, Item *);
void fx_free_merge(Merge *);

#endif
