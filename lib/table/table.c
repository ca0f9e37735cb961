/*
 * Open addressing, in buckets of one cache line that are searched without a branch. A slot holds 32
 * bits of hash, whose top bits number its bucket; so the table doubles in one sweep, and nearly
 * every entry looked at is the one wanted. A key goes on to the next bucket if its own is full or
 * already has that hash.
 */
#include <stdlib.h>
#include <sys/auxv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "table/table.h"

enum {
	SLOTS = 8,
	MOST_LOAD = 5, /* keys to a bucket, on average */
	FIRST_BITS = 5,
	SHORT = 16, /* keys no longer are hashed and compared as two words */
	LAG = 20,
	LONGEST_FETCH = 128, /* of an entry and its annex, ahead of use */
};

typedef uint32_t Four __attribute__((vector_size(16), may_alias));
typedef uint64_t Two __attribute__((vector_size(16), aligned(1), may_alias));

/* It fills from the front. */
typedef struct {
	uint32_t hashes[SLOTS];
	uint32_t links[SLOTS]; /* an EntryId plus one, or 0 if the slot is free */
} Bucket;

typedef struct {
	uint32_t hash, link;
} Slot;

static uint64_t seed;

/* No file can be made whose keys collide, if its maker cannot know the seed. */
[[gnu::constructor]] static void
choose_seed(void)
{
	memcpy(&seed, (const void *)getauxval(AT_RANDOM), sizeof seed); /* NOLINT(*-int-to-ptr) */
}

/* With zeros after the key's end. */
static inline Two
short_words(const char *key, size_t len)
{
	static const signed char mask[2 * SHORT] = { [0 ... SHORT - 1] = -1 };

	return *(const Two *)key & *(const Two *)(mask + SHORT - len);
}

[[gnu::noinline]] static uint32_t
hash_long(Text key)
{
	return (uint32_t)XXH3_64bits_withSeed(key.ptr, key.len, seed);
}

[[gnu::always_inline, gnu::flatten]] inline uint32_t
fx_hash(Text key)
{
	if (key.len > SHORT)
		return hash_long(key);

	Two words = short_words(key.ptr, key.len);
	return (uint32_t)XXH3_64bits_withSeed(&words, SHORT, seed) + (uint32_t)key.len;
}

FX_INLINE bool
has_key(const Table *table, const void *value, Text key)
{
	Text own = fx_table_key(table, value);

	if (key.len > SHORT)
		return fx_equal(own, key);

	Two differences = short_words(own.ptr, key.len) ^ short_words(key.ptr, key.len);
	return (differences[0] | differences[1] | (own.len ^ key.len)) == 0;
}

/* Buckets. */

static inline size_t
nbuckets(const Table *table)
{
	return table->buckets.len / sizeof(Bucket);
}

static inline Bucket *
home_bucket(const Table *table, uint32_t hash)
{
	return (Bucket *)table->buckets.ptr + (hash >> table->shift);
}

static inline Bucket *
next_bucket(const Table *table, Bucket *bucket)
{
	Bucket *first = (Bucket *)table->buckets.ptr;

	return bucket + 1 < first + nbuckets(table) ? bucket + 1 : first;
}

static inline bool
is_full(const Bucket *bucket)
{
	return bucket->links[SLOTS - 1] != 0;
}

static inline uint32_t
sum_of(Four four)
{
	four += __builtin_shufflevector(four, four, 2, 3, 0, 1);
	return (four + __builtin_shufflevector(four, four, 1, 0, 3, 2))[0];
}

/* That of the one slot with this hash, or 0. */
static inline uint32_t
link_in(const Bucket *bucket, uint32_t hash)
{
	const Four *hashes = (const Four *)bucket->hashes, *links = (const Four *)bucket->links;

	return sum_of(
	    ((Four)(hashes[0] == hash) & links[0]) | ((Four)(hashes[1] == hash) & links[1]));
}

static inline void
put_slot(Bucket *bucket, Slot slot)
{
	const Four *links = (const Four *)bucket->links;
	uint32_t nused = -sum_of((Four)(links[0] != 0) + (Four)(links[1] != 0));

	bucket->hashes[nused] = slot.hash;
	bucket->links[nused] = slot.link;
}

/* Parts a bucket between the two that take its place. Slots that were not at home are set aside. */
static void
split_bucket(const Table *table, size_t number, Buffer *strays)
{
	Bucket old = ((Bucket *)table->buckets.ptr)[number];
	Bucket *pair = memset((Bucket *)table->buckets.ptr + 2 * number, 0, 2 * sizeof old);
	size_t nlow = 0, nhigh = 0;

	for (size_t i = 0; i < SLOTS; i++) {
		Slot slot = { old.hashes[i], old.links[i] };
		size_t side =
		    ((slot.hash >> table->shift) ^ 2 * number) & -(size_t)(slot.link != 0);

		if (side > 1) {
			fx_append(strays, (Text){ (const char *)&slot, sizeof slot });
			continue;
		}

		size_t at = side ? nhigh : nlow; /* free slots come last, and change nothing */
		pair[side].hashes[at] = slot.hash;
		pair[side].links[at] = slot.link;
		nhigh += side;
		nlow += 1 - side;
	}
}

static void
double_buckets(Table *table)
{
	size_t count = nbuckets(table);
	Buffer strays = {};

	table->shift = count > 0 ? table->shift - 1 : 32 - FIRST_BITS;
	fx_region_add(&table->buckets, fx_max(count, 1 << FIRST_BITS) * sizeof(Bucket));
	while (count > 0)
		split_bucket(table, --count, &strays);
	for (size_t i = 0; i < strays.len / sizeof(Slot); i++) {
		Slot slot = ((const Slot *)strays.ptr)[i];
		Bucket *bucket = home_bucket(table, slot.hash);

		while (is_full(bucket) || link_in(bucket, slot.hash))
			bucket = next_bucket(table, bucket);
		put_slot(bucket, slot);
	}
	free(strays.ptr);
}

/* After this, adding so many keys moves nothing. */
static void
make_room(Table *table, size_t nkeys, size_t key_bytes)
{
	while (table->count + nkeys >= MOST_LOAD * nbuckets(table))
		double_buckets(table);
	fx_region_reserve(
	    &table->entries, nkeys * (fx_entry_size(table, 0) + FX_ENTRY_ALIGN) + key_bytes);
}

/* One key. */

/* The key's value; else NULL, and *bucket is where it belongs. */
FX_INLINE void *
probe(const Table *table, Text key, uint32_t hash, Bucket **bucket)
{
	for (*bucket = home_bucket(table, hash);; *bucket = next_bucket(table, *bucket)) {
		uint32_t link = link_in(*bucket, hash);

		if (link && has_key(table, fx_table_value(table, link - 1), key))
			return fx_table_value(table, link - 1);
		if (!link && !is_full(*bucket))
			return nullptr;
	}
}

FX_INLINE void *
add(Table *table, Text key, uint32_t hash, bool *added)
{
	Bucket *bucket;
	char *value = probe(table, key, hash, &bucket);
	uint32_t len = (uint32_t)key.len;

	*added = !value;
	if (value)
		return value;
	value = fx_region_add(&table->entries, fx_entry_size(table, key.len));
	memcpy(value + table->value_size, &len, sizeof len);
	if (len > SHORT)
		memcpy(value + table->value_size + sizeof len, key.ptr, len);
	else
		*(Two *)(value + table->value_size + sizeof len) = short_words(key.ptr, len);
	put_slot(bucket, (Slot){ hash, fx_table_id(table, value) + 1 });
	table->count++;
	return value;
}

/* The same key, where SHORT bytes of it may be read. */
static Text
padded(Text key, char room[static SHORT])
{
	if (key.len >= SHORT)
		return key;
	if (key.len > 0)
		memcpy(room, key.ptr, key.len);
	return (Text){ room, key.len };
}

void *
fx_table_find(const Table *table, Text key)
{
	char room[SHORT] = "";
	Bucket *bucket;

	key = padded(key, room);
	return table->count > 0 ? probe(table, key, fx_hash(key), &bucket) : nullptr;
}

void *
fx_table_add(Table *table, Text key, bool *added)
{
	char room[SHORT] = "";
	bool ignored;

	key = padded(key, room);
	make_room(table, 1, key.len);
	return add(table, key, fx_hash(key), added ? added : &ignored);
}

void *
fx_table_next(const Table *table, const void *value)
{
	size_t next = 0;

	if (value)
		next = (size_t)((const char *)value - table->entries.ptr) +
		       fx_entry_size(table, fx_table_key(table, value).len);
	return next < table->entries.len ? table->entries.ptr + next : nullptr;
}

void
fx_free_table(Table *table)
{
	fx_free_region(&table->entries);
	fx_free_region(&table->buckets);
	table->count = 0;
}

void
fx_empty_table(Table *table)
{
	fx_empty_region(&table->entries);
	fx_empty_region(&table->buckets);
	table->count = 0;
}

/* Many keys. */

/* The value of the first entry with this hash, or NULL. It starts to fetch that entry. */
FX_INLINE void *
guess_value(const Table *table, uint32_t hash, size_t reach)
{
	Bucket *bucket = home_bucket(table, hash);
	uint32_t link;

	while (is_full(bucket) > (link = link_in(bucket, hash)))
		bucket = next_bucket(table, bucket);

	char *value = fx_table_value(table, link - (link != 0));
	fx_prefetch(value, reach);
	return link ? value : nullptr;
}

/*
 * Each key has its bucket fetched, LAG keys later its entry, and as much later is compared; so
 * nothing waits for memory. Keys that are not found go to `adding`, which is the same table or
 * NULL.
 */
FX_INLINE void
look_up(const Table table, const Lookup lookup, Table *adding)
{
	size_t reach = fx_min(table.entries.len / (table.count + 1) + SHORT, LONGEST_FETCH);
	Bucket *bucket;

	for (size_t first = 0; first < lookup.count + 2 * LAG; first++) {
		size_t second = first - LAG, i = second - LAG;

		if (first < lookup.count) {
			lookup.hashes[first] = fx_hash(lookup.keys[first]);
			__builtin_prefetch(home_bucket(&table, lookup.hashes[first]));
		}
		if (second < lookup.count)
			lookup.values[second] = guess_value(&table, lookup.hashes[second], reach);
		if (i >= lookup.count ||
		    (lookup.values[i] && has_key(&table, lookup.values[i], lookup.keys[i])))
			continue;
		if (adding)
			lookup.values[i] =
			    add(adding, lookup.keys[i], lookup.hashes[i], lookup.added + i);
		else if (lookup.values[i])
			lookup.values[i] = probe(&table, lookup.keys[i], lookup.hashes[i], &bucket);
	}
}

void
fx_table_find_all(const Table *table, Lookup *lookup)
{
	if (table->count > 0)
		look_up(*table, *lookup, nullptr);
	else
		memset(lookup->values, 0, lookup->count * sizeof *lookup->values);
}

void
fx_table_add_all(Table *table, Lookup *lookup)
{
	size_t key_bytes = 0;

	for (size_t i = 0; i < lookup->count; i++)
		key_bytes += lookup->keys[i].len;
	make_room(table, lookup->count, key_bytes);
	memset(lookup->added, false, lookup->count);
	look_up(*table, *lookup, table);
}
