/* How a Sorter holds its items, in memory and on disk alike. Private to this folder. */
#ifndef FX_PACKED_H
#define FX_PACKED_H

#include "table/sorter.h"
#include "table/spill.h"

/*
 * An item is packed as the two lengths, the key and the data, with no alignment. A key that is part
 * of the data, and not short, has the length INNER_KEY, and a Place in its stead.
 */
typedef struct {
	uint32_t key, data;
} Lengths;

typedef struct {
	uint32_t start, len;
} Place;

constexpr uint32_t INNER_KEY = UINT32_MAX;

static inline bool
fx_has_inner_key(Item item)
{
	return item.key.len > 2 * sizeof(Place) &&
	       (uintptr_t)item.key.ptr - (uintptr_t)item.data.ptr < item.data.len;
}

static inline size_t
fx_packed_size(Item item)
{
	return sizeof(Lengths) + (fx_has_inner_key(item) ? sizeof(Place) : item.key.len) +
	       item.data.len;
}

FX_INLINE void
fx_pack(char *to, Item item)
{
	Lengths len = { (uint32_t)item.key.len, (uint32_t)item.data.len };
	char *data;

	if (fx_has_inner_key(item)) {
		Place place = { (uint32_t)(item.key.ptr - item.data.ptr), len.key };

		len.key = INNER_KEY;
		data = mempcpy(to + sizeof len, &place, sizeof place);
	} else {
		data = fx_copy(to + sizeof len, item.key.ptr, item.key.len);
	}
	memcpy(to, &len, sizeof len);
	fx_copy(data, item.data.ptr, item.data.len);
}

static inline Item
fx_unpack(const char *packed)
{
	const char *key = packed + sizeof(Lengths);
	Lengths len;
	Place place;

	memcpy(&len, packed, sizeof len);
	if (len.key != INNER_KEY)
		return (Item){ { key, len.key }, { key + len.key, len.data } };
	memcpy(&place, key, sizeof place);

	const char *data = key + sizeof place;
	return (Item){ { data + place.start, place.len }, { data, len.data } };
}

/* What is moved about in place of an item. */
typedef struct {
	uint64_t lead; /* of the part of the key that is being looked at */
	size_t offset;
} Ref;

/* Sorts refs, whose leads are those of whole keys, on every core. `spare` is as large. */
void fx_sort_refs(Ref *refs, Ref *spare, size_t count, const char *items);

/*
 * Merges runs: stretches of a Spill's blocks whose items are in order. Run i ends at bounds[i + 1].
 */
typedef struct Merge Merge;

Merge *fx_merge(const Spill *, const size_t *bounds, size_t nruns);
bool fx_merge_next(Merge *, Item *);
void fx_free_merge(Merge *);

#endif
