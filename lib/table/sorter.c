/*
 * Items gather in a pile in memory. Each time that is full, they go to disk as a sorted run. After
 * the first, two piles share the budget, so that one fills while the other is written.
 */
#include <stdlib.h>

#include "table/errand.h"
#include "table/packed.h"
#include "table/region.h"

enum {
	AHEAD = 32,
	LONGEST_FETCH = 256,
	SMALLEST_BLOCK = 1024,
	BLOCKS_IN_BUDGET = 512,
	WORTH_HALVING = 2 << 20,
};

typedef struct {
	Region items, refs, spare;
	size_t items_used, refs_used; /* by earlier runs, and kept for the next */
	size_t next;                  /* the ref to hand out */
	size_t reach;                 /* of a typical item, and a little more */
} Pile;

typedef struct {
	Spill spill;
	size_t *bounds; /* the first block of each run, then the end */
	size_t count, cap;
} Runs;

struct Sorter {
	size_t budget, share; /* of one pile */
	Pile pile;
	size_t largest; /* packed item */
	bool reading;
	Merge *merge;
	Errand spilling; /* while under way, it has what follows */
	Pile leaving;
	Runs runs;
};

static Runs
no_runs(size_t budget)
{
	size_t block_size = fx_min(fx_max(budget / BLOCKS_IN_BUDGET, SMALLEST_BLOCK), FX_BLOCK);

	return (Runs){ { .block_size = block_size }, fx_alloc(1, sizeof(size_t)), 0, 1 };
}

static void
add_to_run(Runs *runs, Item item)
{
	fx_pack(fx_reserve(&runs->spill.buf, fx_packed_size(item)), item);
	runs->spill.buf.len += fx_packed_size(item);
	fx_spill_drain(&runs->spill);
}

static void
end_run(Runs *runs)
{
	fx_spill_flush(&runs->spill);
	runs->bounds = fx_grow(runs->bounds, &runs->cap, runs->count + 2, sizeof *runs->bounds);
	runs->bounds[++runs->count] = runs->spill.nblocks;
}

static void
free_runs(Runs *runs)
{
	fx_free_spill(&runs->spill);
	free(runs->bounds);
}

Sorter *
fx_sorter(size_t budget)
{
	Sorter *sorter = fx_alloc(1, sizeof *sorter);

	sorter->budget = sorter->share = budget;
	sorter->runs = no_runs(budget);
	return sorter;
}

static void
sort_pile(Pile *pile)
{
	size_t count = pile->refs.len / sizeof(Ref);

	pile->spare.len = 0;
	fx_sort_refs((Ref *)pile->refs.ptr, fx_region_add(&pile->spare, pile->refs.len), count,
	    pile->items.ptr);
	pile->next = 0;
	pile->reach = fx_min(pile->items.len / fx_max(count, 1) + 32, LONGEST_FETCH);
}

FX_INLINE bool
next_in_pile(Pile *pile, Item *item)
{
	const Ref *refs = (const Ref *)pile->refs.ptr;
	size_t count = pile->refs.len / sizeof *refs, next = pile->next;

	if (next == count)
		return false;
	if (next + AHEAD < count)
		fx_prefetch(pile->items.ptr + refs[next + AHEAD].offset, pile->reach);
	*item = fx_unpack(pile->items.ptr + refs[pile->next++].offset);
	return true;
}

static size_t
pile_size(const Pile *pile)
{
	return pile->items.len + 2 * pile->refs.len;
}

static void
free_pile(Pile *pile)
{
	fx_free_region(&pile->items);
	fx_free_region(&pile->refs);
	fx_free_region(&pile->spare);
	*pile = (Pile){};
}

/* New memory is slow to come by, so a later run has this one's, if that was well shared out. */
static void
write_run(Pile *pile, Runs *runs, size_t share)
{
	size_t size = pile_size(pile);

	if (size > 0) {
		sort_pile(pile);
		for (Item item; next_in_pile(pile, &item);)
			add_to_run(runs, item);
		end_run(runs);
	}
	pile->items_used = fx_max(pile->items_used, pile->items.len);
	pile->refs_used = fx_max(pile->refs_used, pile->refs.len);
	pile->items.len = pile->refs.len = 0;
	if (size < share / 4 * 3 || size > share)
		free_pile(pile);
}

/* It works on copies, which share no line of the cache with the pile that is filling. */
static void *
write_leaving(void *arg)
{
	Sorter *sorter = arg;
	Pile pile = sorter->leaving;
	Runs runs = sorter->runs;

	write_run(&pile, &runs, sorter->share);
	sorter->leaving = pile;
	sorter->runs = runs;
	return nullptr;
}

static void
spill_pile(Sorter *sorter)
{
	Pile full = sorter->pile;

	fx_await_errand(&sorter->spilling);
	if (sorter->budget < WORTH_HALVING) {
		write_run(&sorter->pile, &sorter->runs, sorter->share);
		return;
	}
	sorter->share = sorter->budget / 2;
	sorter->pile = sorter->leaving;
	sorter->leaving = full;
	if (pile_size(&full) > sorter->share ||
	    !fx_begin_errand(&sorter->spilling, write_leaving, sorter))
		write_leaving(sorter);
}

void
fx_sorter_put(Sorter *sorter, Text key, Text data)
{
	Item item = { key, data };
	Pile *pile = &sorter->pile;
	size_t size = fx_packed_size(item);
	size_t items = fx_max(pile->items.len + size, pile->items_used);
	size_t refs = fx_max(pile->refs.len + sizeof(Ref), pile->refs_used);

	/* Sorting needs room for the refs twice over. */
	if (items + 2 * refs > sorter->share)
		spill_pile(sorter);
	*(Ref *)fx_region_add(&pile->refs, sizeof(Ref)) =
	    (Ref){ fx_lead(item.key), pile->items.len };
	fx_pack(fx_region_add(&pile->items, size), item);
	sorter->largest = fx_max(sorter->largest, size);
}

/* Merges each `width` neighbours into one. */
static void
reduce_runs(Sorter *sorter, size_t width)
{
	Runs old = sorter->runs;

	sorter->runs = no_runs(sorter->budget);
	for (size_t first = 0; first < old.count; first += width) {
		Merge *merge =
		    fx_merge(&old.spill, old.bounds + first, fx_min(width, old.count - first));

		for (Item item; fx_merge_next(merge, &item);)
			add_to_run(&sorter->runs, item);
		end_run(&sorter->runs);
		fx_free_merge(merge);
	}
	free_runs(&old);
}

static void
start_reading(Sorter *sorter)
{
	Runs *runs = &sorter->runs;

	sorter->reading = true;
	fx_await_errand(&sorter->spilling);
	free_pile(&sorter->leaving);
	if (runs->count == 0) {
		sort_pile(&sorter->pile);
		fx_free_region(&sorter->pile.spare);
		return;
	}
	write_run(&sorter->pile, runs, 0);
	free_pile(&sorter->pile);

	/* A merge holds a block of each run, and a block may end in the largest item. */
	size_t width = fx_max(sorter->budget / (runs->spill.block_size + sorter->largest), 2);
	while (runs->count > width)
		reduce_runs(sorter, width);
	sorter->merge = fx_merge(&runs->spill, runs->bounds, runs->count);
}

bool
fx_sorter_next(Sorter *sorter, Item *item)
{
	if (!sorter->reading)
		start_reading(sorter);
	return sorter->merge ? fx_merge_next(sorter->merge, item)
	                     : next_in_pile(&sorter->pile, item);
}

void
fx_free_sorter(Sorter *sorter)
{
	if (!sorter)
		return;
	fx_await_errand(&sorter->spilling);
	fx_free_merge(sorter->merge);
	free_runs(&sorter->runs);
	free_pile(&sorter->pile);
	free_pile(&sorter->leaving);
	free(sorter);
}
