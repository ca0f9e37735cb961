/*
 * Open addressing with linear probing, at most half full. A slot holds 32 bits of hash, whose top
 * bits are its place; so the table doubles in one sweep, and nearly every entry looked at is the
 * one wanted.
 */
#include <sys/auxv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "table/table.h"

enum { FIRST_BITS = 8, SLOTS_AHEAD = 64, ENTRIES_AHEAD = 24 };

typedef struct {
	uint32_t hash; /* never 0, unless the slot is free */
	EntryId id;
} Slot;

static uint64_t seed;

/* No file can be made whose keys collide, if its maker cannot know the seed. */
[[gnu::constructor]] static void
choose_seed(void)
{
	memcpy(&seed, (const void *)getauxval(AT_RANDOM), sizeof seed); /* NOLINT(*-int-to-ptr) */
}

[[gnu::always_inline]] inline uint64_t
fx_hash(Text key)
{
	return XXH3_64bits_withSeed(key.ptr, key.len, seed);
}

static inline uint32_t
slot_hash(Text key)
{
	return (uint32_t)fx_hash(key) | 1;
}

static inline Slot *
slots(const Table *table)
{
	return (Slot *)table->slots.ptr;
}

static inline size_t
nslots(const Table *table)
{
	return table->slots.len / sizeof(Slot);
}

static inline size_t
entry_size(const Table *table, size_t key_len)
{
	return fx_round_up(table->value_size + sizeof(uint32_t) + key_len, FX_ENTRY_ALIGN);
}

/* Most keys are short, and not worth a call. */
static inline bool
same_key(Text a, Text b)
{
	if (a.len != b.len)
		return false;
	if (a.len >= 8 && a.len <= 16)
		return !memcmp(a.ptr, b.ptr, 8) && !memcmp(a.ptr + a.len - 8, b.ptr + a.len - 8, 8);
	if (a.len >= 4 && a.len < 8)
		return !memcmp(a.ptr, b.ptr, 4) && !memcmp(a.ptr + a.len - 4, b.ptr + a.len - 4, 4);
	return fx_equal(a, b);
}

/* The key's slot, or the free one where it belongs. */
[[gnu::always_inline]] static inline Slot *
probe(const Table *table, Text key, uint32_t hash)
{
	for (size_t at = hash >> table->shift;; at = (at + 1) & (nslots(table) - 1)) {
		Slot *slot = slots(table) + at;

		if (slot->hash == hash
		        ? same_key(fx_table_key(table, fx_table_value(table, slot->id)), key)
		        : slot->hash == 0)
			return slot;
	}
}

static void
double_slots(Table *table)
{
	Table old = *table;

	if (nslots(table) == 0) {
		table->shift = 32 - FIRST_BITS;
		fx_region_add(&table->slots, sizeof(Slot) << FIRST_BITS);
		return;
	}
	table->shift--;
	table->slots = (Region){};
	fx_region_add(&table->slots, 2 * old.slots.len);
	for (size_t i = 0; i < nslots(&old); i++) {
		Slot slot = slots(&old)[i];
		size_t at = slot.hash >> table->shift;

		if (slot.hash == 0)
			continue;
		while (slots(table)[at].hash != 0)
			at = (at + 1) & (nslots(table) - 1);
		slots(table)[at] = slot;
	}
	fx_free_region(&old.slots);
}

/* After this, adding so many keys moves nothing. */
static void
make_room(Table *table, size_t nkeys, size_t key_bytes)
{
	while (2 * (table->count + nkeys) >= nslots(table))
		double_slots(table);
	fx_region_reserve(
	    &table->entries, nkeys * (entry_size(table, 0) + FX_ENTRY_ALIGN) + key_bytes);
}

[[gnu::always_inline]] static inline void *
add(Table *table, Text key, uint32_t hash, bool *added)
{
	Slot *slot = probe(table, key, hash);

	*added = slot->hash == 0;
	if (!*added)
		return fx_table_value(table, slot->id);

	char *value = fx_region_add(&table->entries, entry_size(table, key.len));
	uint32_t len = (uint32_t)key.len;

	memcpy(value + table->value_size, &len, sizeof len);
	if (len > 0)
		memcpy(value + table->value_size + sizeof len, key.ptr, len);
	*slot = (Slot){ hash, fx_table_id(table, value) };
	table->count++;
	return value;
}

[[gnu::always_inline]] static inline void *
find(const Table *table, Text key, uint32_t hash)
{
	const Slot *slot = probe(table, key, hash);

	return slot->hash ? fx_table_value(table, slot->id) : nullptr;
}

void *
fx_table_find(const Table *table, Text key)
{
	return table->count > 0 ? find(table, key, slot_hash(key)) : nullptr;
}

void *
fx_table_add(Table *table, Text key, bool *added)
{
	bool ignored;

	make_room(table, 1, key.len);
	return add(table, key, slot_hash(key), added ? added : &ignored);
}

void *
fx_table_next(const Table *table, const void *value)
{
	size_t next = 0;

	if (value)
		next = (size_t)((const char *)value - table->entries.ptr) +
		       entry_size(table, fx_table_key(table, value).len);
	return next < table->entries.len ? table->entries.ptr + next : nullptr;
}

void
fx_free_table(Table *table)
{
	fx_free_region(&table->entries);
	fx_free_region(&table->slots);
	table->count = 0;
}

void
fx_empty_table(Table *table)
{
	fx_empty_region(&table->entries);
	fx_empty_region(&table->slots);
	table->count = 0;
}

static inline const Slot *
home_slot(const Table *table, uint32_t hash)
{
	return slots(table) + (hash >> table->shift);
}

static void
hash_keys(const Table *table, Lookup *lookup)
{
	for (size_t i = 0; i < lookup->count; i++) {
		lookup->hashes[i] = slot_hash(lookup->keys[i]);
		if (i < SLOTS_AHEAD)
			__builtin_prefetch(home_slot(table, lookup->hashes[i]));
	}
}

/* Fetches the slot of a key far ahead, and the entry that a nearer one most likely leads to. */
[[gnu::always_inline]] static inline void
look_ahead(const Table *table, const Lookup *lookup, size_t i)
{
	if (i + SLOTS_AHEAD < lookup->count)
		__builtin_prefetch(home_slot(table, lookup->hashes[i + SLOTS_AHEAD]));
	if (i + ENTRIES_AHEAD >= lookup->count)
		return;

	uint32_t hash = lookup->hashes[i + ENTRIES_AHEAD];
	const Slot *slot = home_slot(table, hash);

	slot += slot->hash != hash; /* past the last slot lies FX_SLACK */

	const char *value = fx_table_value(table, slot->id & -(EntryId)(slot->hash == hash));
	__builtin_prefetch(value);
	__builtin_prefetch(value + entry_size(table, lookup->keys[i + ENTRIES_AHEAD].len) - 1);
}

void
fx_table_find_all(const Table *table, Lookup *lookup)
{
	if (table->count == 0) {
		memset(lookup->values, 0, lookup->count * sizeof *lookup->values);
		return;
	}
	hash_keys(table, lookup);
	for (size_t i = 0; i < lookup->count; i++) {
		look_ahead(table, lookup, i);
		lookup->values[i] = find(table, lookup->keys[i], lookup->hashes[i]);
	}
}

void
fx_table_add_all(Table *table, Lookup *lookup)
{
	size_t key_bytes = 0;

	for (size_t i = 0; i < lookup->count; i++)
		key_bytes += lookup->keys[i].len;
	make_room(table, lookup->count, key_bytes);
	hash_keys(table, lookup);
	for (size_t i = 0; i < lookup->count; i++) {
		look_ahead(table, lookup, i);
		lookup->values[i] =
		    add(table, lookup->keys[i], lookup->hashes[i], lookup->added + i);
	}
}
