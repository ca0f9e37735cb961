/* A stable sort of any number of items, by the bytes of their keys, within a budget. */
#ifndef FX_SORTER_H
#define FX_SORTER_H

#include <endian.h>

#include "stream/text.h"

typedef struct Sorter Sorter;

/* A key may lie within its data, and is then not held twice. */
typedef struct {
	Text key, data; /* FX_SLACK follows each, both going in and coming out */
} Item;

Sorter *fx_sorter(size_t budget);
void fx_sorter_put(Sorter *, Text key, Text data);

/* Once all are put: the items in order, and then false. Each lasts until the next call. */
bool fx_sorter_next(Sorter *, Item *);

void fx_free_sorter(Sorter *);

/* Eight bytes as a number, and back, such that numbers and bytes have the same order. */
static inline uint64_t
fx_load_ordered(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof word);
	return be64toh(word);
}

static inline void
fx_store_ordered(char *bytes, uint64_t number)
{
	uint64_t word = htobe64(number);

	memcpy(bytes, &word, sizeof word);
}

/*
 * The first seven bytes of a key, and then its length, up to 8. Keys whose leads differ are in the
 * order of their leads. If the leads are equal so are the keys, unless fx_lead_is_partial.
 */
static inline uint64_t
fx_lead(Text key)
{
	uint64_t word = fx_load_ordered(key.ptr);

	if (key.len >= 8)
		return (word & ~(uint64_t)0xFF) | 8;
	return (word & ~(UINT64_MAX >> 8 * key.len)) | key.len;
}

static inline bool
fx_lead_is_partial(uint64_t lead)
{
	return lead & 8;
}

#endif
