/*
 * Each group keeps its best records in a heap with the worst on top, which is the one to beat. That
 * one lies in the group's entry, so a record that loses is mostly turned away by its lead alone.
 */
#include <stdlib.h>

#include "table/held.h"
#include "table/overflow.h"
#include "table/table.h"
#include "table/top.h"

enum { TOLERABLE_WASTE = 8 << 20 };

typedef struct {
	uint64_t lead;
	uint64_t arrival; /* from 1; 0 while the place is free */
	Held item;        /* the record with its LF, and then the key, cut to FX_SURE_KEY */
	size_t record_len;
} Candidate;

typedef struct {
	Candidate worst;
	Held others; /* the rest of the heap */
} Group;

struct Top {
	Columns columns;
	Keys *keys;
	size_t ncols;
	uint64_t places, narrived;
	Table groups;
	Region items, heaps;
	size_t nkept; /* bytes of `items` that are in use */
	Lookup lookup;
	Overflow overflow;
	uint64_t nspilled; /* groups */
};

Top *
fx_top(Columns groups, Keys *keys, uint64_t places)
{
	Top *top = fx_alloc(1, sizeof *top);

	*top = (Top){ .columns = groups, .keys = keys, .places = places };
	keys->abridged = true;
	top->groups.value_size = places > 1 ? sizeof(Group) : offsetof(Group, others);
	return top;
}

static inline size_t
heap_size(const Top *top, const Group *group)
{
	return (group->worst.arrival > 0) +
	       (top->places > 1 ? group->others.len / sizeof(Candidate) : 0);
}

static inline Candidate *
heap_at(const Top *top, Group *group, size_t i)
{
	return i == 0 ? &group->worst
	              : (Candidate *)(top->heaps.ptr + group->others.offset) + i - 1;
}

static inline Text
record_of(const Top *top, const Candidate *candidate)
{
	return fx_slice(fx_held(&top->items, candidate->item), 0, candidate->record_len);
}

static inline Text
key_of(const Top *top, const Candidate *candidate)
{
	Text item = fx_held(&top->items, candidate->item);

	return fx_slice(item, candidate->record_len, item.len);
}

FX_INLINE int
compare_to(const Top *top, uint64_t lead, Item item, const Candidate *other)
{
	if (lead != other->lead)
		return lead < other->lead ? -1 : 1;

	int order = fx_lead_is_partial(lead) ? fx_compare_bytes(item.key, key_of(top, other)) : 0;
	return order == 0 && item.key.len == FX_SURE_KEY
	           ? fx_compare_records(top->keys, item.data, record_of(top, other))
	           : order;
}

FX_INLINE bool
is_worse(const Top *top, const Candidate *a, const Candidate *b)
{
	if (a->lead != b->lead)
		return a->lead > b->lead;

	int order = compare_to(top, a->lead, (Item){ key_of(top, a), record_of(top, a) }, b);

	return order != 0 ? order > 0 : a->arrival > b->arrival;
}

static void
exchange(Candidate *a, Candidate *b)
{
	Candidate was_a = *a;

	*a = *b;
	*b = was_a;
}

static void
sift_up(const Top *top, Group *group, size_t i)
{
	for (; i > 0 && is_worse(top, heap_at(top, group, i), heap_at(top, group, (i - 1) / 2));
	    i = (i - 1) / 2)
		exchange(heap_at(top, group, i), heap_at(top, group, (i - 1) / 2));
}

/* A new top mostly belongs near the bottom, so it is taken all the way down and then brought up. */
static void
sift_down(const Top *top, Group *group, size_t size)
{
	Candidate sinking = group->worst, *hole = &group->worst;
	size_t i = 0;

	for (size_t child; (child = 2 * i + 1) < size;) {
		Candidate *left = heap_at(top, group, child);
		bool right = child + 1 < size && is_worse(top, left + 1, left);

		*hole = left[right];
		hole = left + right;
		i = child + right;
	}
	*hole = sinking;
	sift_up(top, group, i);
}

FX_INLINE void
fill(Top *top, Candidate *candidate, Item item, uint64_t arrival)
{
	top->nkept += item.data.len + item.key.len - candidate->item.len;
	*candidate = (Candidate){ fx_lead(item.key), arrival, candidate->item, item.data.len };

	char *to = fx_held_renew(&top->items, &candidate->item, item.data.len + item.key.len);
	memcpy(mempcpy(to, item.data.ptr, item.data.len), item.key.ptr, item.key.len);
}

FX_INLINE void
offer(Top *top, Group *group, Item item, uint64_t arrival)
{
	size_t size = heap_size(top, group);

	if (size < top->places) {
		if (size > 0)
			*(Candidate *)fx_held_add(&top->heaps, &group->others, sizeof(Candidate)) =
			    (Candidate){};
		fill(top, heap_at(top, group, size), item, arrival);
		sift_up(top, group, size);
		return;
	}

	int order = compare_to(top, fx_lead(item.key), item, &group->worst);
	if (order < 0 || (order == 0 && arrival < group->worst.arrival)) {
		fill(top, &group->worst, item, arrival);
		if (size > 1)
			sift_down(top, group, size);
	}
}

/* Leaves the best first, and returns how many there are. */
static size_t
sort_heap(const Top *top, Group *group)
{
	size_t size = heap_size(top, group);

	for (size_t left = size; left > 1; sift_down(top, group, left))
		exchange(&group->worst, heap_at(top, group, --left));
	return size;
}

static void
forget_groups(Top *top)
{
	fx_free_table(&top->groups);
	fx_free_region(&top->items);
	fx_free_region(&top->heaps);
	top->nkept = 0;
}

/* Gives back the room of records that have since lost. */
static void
close_gaps(Top *top)
{
	Held **items = nullptr;
	size_t count = 0, cap = 0;

	for (Group *group = nullptr; (group = fx_table_next(&top->groups, group));) {
		items = fx_grow(items, &cap, count + heap_size(top, group), sizeof(Held *));
		for (size_t i = 0; i < heap_size(top, group); i++)
			items[count++] = &heap_at(top, group, i)->item;
	}
	fx_compact_held(&top->items, items, count);
	free(items);
}

static Text
whole_key_of(Top *top, const Candidate *candidate, Index *index)
{
	if (key_of(top, candidate).len < FX_SURE_KEY)
		return key_of(top, candidate);

	Batch one = fx_batch_of(index, record_of(top, candidate), top->ncols, nullptr);
	top->keys->abridged = false;

	Text key = *fx_encode_rows(top->keys, &one);
	top->keys->abridged = true;
	return key;
}

/* A piece without a key comes before the others of its group, and tells where that was seen. */
static void
spill_groups(Top *top)
{
	Index index = {};

	for (Group *group = nullptr; (group = fx_table_next(&top->groups, group));) {
		Piece piece = { fx_table_key(&top->groups, group), .place = top->nspilled++ };

		fx_overflow_put(&top->overflow, piece);
		for (size_t i = 0, size = sort_heap(top, group); i < size; i++) {
			piece.rank = whole_key_of(top, heap_at(top, group, i), &index);
			piece.data = record_of(top, heap_at(top, group, i));
			fx_overflow_put(&top->overflow, piece);
		}
	}
	fx_free_index(&index);
	forget_groups(top);
}

/* The rows that their leads do not rule out. It does not branch, since none could be foreseen. */
static size_t
find_contenders(const Top *top, const Text *keys, uint32_t *rows)
{
	size_t count = 0;

	for (size_t row = 0; row < top->lookup.count; row++) {
		const Group *group = top->lookup.values[row];
		bool has_room = heap_size(top, group) < top->places;
		bool may_win = fx_lead(keys[row]) <= group->worst.lead;

		rows[count] = (uint32_t)row;
		count += (*keys[row].ptr != FX_BLANK_KEY) & (has_room | may_win);
	}
	return count;
}

FX_INLINE void
fetch_worst(const Top *top, const Group *group)
{
	if (group->worst.arrival > 0)
		fx_prefetch(
		    top->items.ptr + group->worst.item.offset, fx_min(group->worst.item.len, 128));
	if (heap_size(top, group) > 1)
		fx_prefetch(top->heaps.ptr + group->others.offset, 64);
}

static void
offer_handful(Top *top, const Batch rows, const Text *keys)
{
	uint32_t contenders[FX_HANDFUL];

	fx_lookup_rows(&top->lookup, &rows, top->columns);
	fx_table_add_all(&top->groups, &top->lookup);

	size_t ncontenders = find_contenders(top, keys, contenders);
	for (size_t i = 0; i < ncontenders; i++)
		fetch_worst(top, top->lookup.values[contenders[i]]);

	/* In rising input each would win in its turn, only to lose to those after it. */
	bool backward = ncontenders > 1 && fx_compare_bytes(keys[contenders[ncontenders - 1]],
	                                       keys[contenders[0]]) < 0;
	for (size_t i = 0; i < ncontenders; i++) {
		size_t row = contenders[backward ? ncontenders - 1 - i : i];

		offer(top, top->lookup.values[row],
		    (Item){ { keys[row].ptr, fx_min(keys[row].len, FX_SURE_KEY) },
		        fx_rows(&rows, row, row + 1) },
		    top->narrived + row + 1);
	}
	top->narrived += rows.nrows;
}

void
fx_top_offer(Top *top, const Batch *batch)
{
	size_t overhead = fx_table_size(&top->groups) + top->heaps.len;

	/* The overhead outweighs all padding, so there is no second call until more has lost. */
	if (top->items.len > top->nkept + top->nkept / 4 + overhead + TOLERABLE_WASTE)
		close_gaps(top);
	if (fx_must_overflow(overhead + top->items.len))
		spill_groups(top);
	top->ncols = batch->ncols;

	const Text *keys = fx_encode_rows(top->keys, batch);
	for (size_t row = 0; row < batch->nrows; row += FX_HANDFUL)
		offer_handful(top, fx_handful(batch, row), keys + row);
}

static uint64_t
write_spilled(Top *top, Writer *out)
{
	uint64_t nempty = 0, place = 0, ntaken = 0;

	spill_groups(top);
	for (Piece piece; fx_overflow_next(&top->overflow, &piece);) {
		if (piece.opens_group) {
			place = piece.place;
			ntaken = 0;
			nempty++;
		} else if (piece.rank.len > 0 && ntaken < top->places) {
			fx_overflow_put_result(&top->overflow, place, piece.data);
			nempty -= ntaken++ == 0;
		}
	}
	fx_overflow_write_results(&top->overflow, out);
	return nempty;
}

uint64_t
fx_top_write(Top *top, Writer *out)
{
	uint64_t nempty = 0;

	if (fx_overflowed(&top->overflow))
		return write_spilled(top, out);
	for (Group *group = nullptr; (group = fx_table_next(&top->groups, group));) {
		size_t size = sort_heap(top, group);

		for (size_t i = 0; i < size; i++)
			fx_write(out, record_of(top, heap_at(top, group, i)));
		nempty += size == 0;
	}
	return nempty;
}

void
fx_free_top(Top *top)
{
	forget_groups(top);
	fx_free_lookup(&top->lookup);
	fx_free_overflow(&top->overflow);

	free(top);
}
