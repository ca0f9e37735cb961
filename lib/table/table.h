/* The hash table: from text to a value of fixed size, remembering the order of arrival. */
#ifndef FX_TABLE_H
#define FX_TABLE_H

#include "stream/stream.h"
#include "table/region.h"

/*
 * Start with { .value_size = ... }. Keys are copied. A value is zeroed at first and aligned to
 * 8 bytes; it may move whenever a key is added, but its id stays.
 */
typedef struct {
	size_t value_size;
	size_t count;
	Region entries; /* each a value, the length of its key, and the key */
	Region buckets;
	unsigned shift; /* turns a hash into a bucket's number */
} Table;

typedef uint32_t EntryId;

enum { FX_ENTRY_ALIGN = 8, FX_HANDFUL = 256 };

void *fx_table_find(const Table *, Text key);       /* or NULL */
void *fx_table_add(Table *, Text key, bool *added); /* finds, or else adds; `added` may be NULL */
void *fx_table_next(const Table *, const void *value); /* from NULL, in order, and then NULL */
void fx_free_table(Table *);                           /* leaves it empty, and fit to use again */
void fx_empty_table(Table *);                          /* the same, but quick to do often */
uint32_t fx_hash(Text); /* FX_SLACK must follow it; differs from run to run */

static inline Text
fx_table_key(const Table *table, const void *value)
{
	const char *after = (const char *)value + table->value_size;
	uint32_t len;

	memcpy(&len, after, sizeof len);
	return (Text){ after + sizeof len, len };
}

static inline size_t
fx_entry_size(const Table *table, size_t key_len)
{
	return fx_round_up(table->value_size + sizeof(uint32_t) + key_len, FX_ENTRY_ALIGN);
}

static inline EntryId
fx_table_id(const Table *table, const void *value)
{
	return (EntryId)((size_t)((const char *)value - table->entries.ptr) / FX_ENTRY_ALIGN);
}

static inline void *
fx_table_value(const Table *table, EntryId id)
{
	return table->entries.ptr + (size_t)id * FX_ENTRY_ALIGN;
}

/*
 * An annex is room of any size among the entries, and has an id as a value does. One that is added
 * just after a key is that key's own. A Table with annexes is not fit for fx_table_next.
 */
static inline void *
fx_table_add_annex(Table *table, size_t size)
{
	return fx_region_add(&table->entries, fx_round_up(size, FX_ENTRY_ALIGN));
}

static inline void *
fx_table_annex(const Table *table, const void *value)
{
	return (char *)value + fx_entry_size(table, fx_table_key(table, value).len);
}

/* The bytes that it holds, for a memory budget. */
static inline size_t
fx_table_size(const Table *table)
{
	return table->entries.len + table->buckets.len;
}

/* Many keys at once, which is far quicker: their cache misses overlap. Start with {}. */
typedef struct {
	size_t count, cap;
	Text *keys;    /* FX_SLACK follows each */
	void **values; /* what each key led to, or NULL */
	bool *added;
	uint32_t *hashes;
	Buffer joined; /* keys that do not lie whole in a batch */
} Lookup;

/*
 * The rows from `first` on, but so few that what is looked up for them is still in the cache when
 * it is used. They have no origins.
 */
static inline Batch
fx_handful(const Batch *batch, size_t first)
{
	Batch handful = *batch;

	handful.reader = nullptr;
	handful.starts += first * batch->ncols;
	handful.keep += first;
	handful.nrows = fx_min(batch->nrows - first, FX_HANDFUL);
	return handful;
}

void fx_lookup_resize(Lookup *, size_t count);         /* for a caller that sets the keys itself */
void fx_lookup_rows(Lookup *, const Batch *, Columns); /* each row's fields, joined by TAB */
void fx_table_find_all(const Table *, Lookup *);
void fx_table_add_all(Table *, Lookup *);
void fx_free_lookup(Lookup *);

#endif
