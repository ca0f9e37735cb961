/* Items gather in memory. Each time they fill the budget, they go to disk as a sorted run. */
#include <stdlib.h>

#include "table/packed.h"
#include "table/region.h"

enum { AHEAD = 32, LONGEST_FETCH = 256, SMALLEST_BLOCK = 1024, BLOCKS_IN_BUDGET = 512 };

typedef struct {
	Spill spill;
	size_t *bounds; /* the first block of each run, then the end */
	size_t count, cap;
} Runs;

struct Sorter {
	size_t budget;
	Region items, refs, spare;
	size_t items_used, refs_used; /* by earlier runs, and kept for the next */
	size_t next;                  /* the ref to hand out */
	size_t reach;                 /* of a typical item, and a little more */
	size_t largest;               /* packed item */
	bool reading;
	Runs runs;
	Merge *merge;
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

	sorter->budget = budget;
	sorter->runs = no_runs(budget);
	return sorter;
}

static void
sort_held(Sorter *sorter)
{
	size_t count = sorter->refs.len / sizeof(Ref);

	sorter->spare.len = 0;
	fx_sort_refs((Ref *)sorter->refs.ptr, fx_region_add(&sorter->spare, sorter->refs.len),
	    count, sorter->items.ptr);
	sorter->next = 0;
	sorter->reach = fx_min(sorter->items.len / fx_max(count, 1) + 32, LONGEST_FETCH);
}

FX_INLINE bool
next_held(Sorter *sorter, Item *item)
{
	const Ref *refs = (const Ref *)sorter->refs.ptr;
	size_t count = sorter->refs.len / sizeof *refs, next = sorter->next;

	if (next == count)
		return false;
	if (next + AHEAD < count)
		fx_prefetch(sorter->items.ptr + refs[next + AHEAD].offset, sorter->reach);
	*item = fx_unpack(sorter->items.ptr + refs[sorter->next++].offset);
	return true;
}

static void
free_held(Sorter *sorter)
{
	fx_free_region(&sorter->items);
	fx_free_region(&sorter->refs);
	fx_free_region(&sorter->spare);
	sorter->items_used = sorter->refs_used = 0;
}

/* New memory is slow to come by, so the next run has this one's, if that was well shared out. */
static void
spill_held(Sorter *sorter)
{
	size_t held = sorter->items.len + 2 * sorter->refs.len;

	if (held > 0) {
		sort_held(sorter);
		for (Item item; next_held(sorter, &item);)
			add_to_run(&sorter->runs, item);
		end_run(&sorter->runs);
	}
	sorter->items_used = fx_max(sorter->items_used, sorter->items.len);
	sorter->refs_used = fx_max(sorter->refs_used, sorter->refs.len);
	sorter->items.len = sorter->refs.len = 0;
	if (held < sorter->budget / 4 * 3 || held > sorter->budget)
		free_held(sorter);
}

void
fx_sorter_put(Sorter *sorter, Item item)
{
	size_t size = fx_packed_size(item);
	size_t items = fx_max(sorter->items.len + size, sorter->items_used);
	size_t refs = fx_max(sorter->refs.len + sizeof(Ref), sorter->refs_used);

	/* Sorting needs room for the refs twice over. */
	if (items + 2 * refs > sorter->budget)
		spill_held(sorter);
	*(Ref *)fx_region_add(&sorter->refs, sizeof(Ref)) =
	    (Ref){ fx_lead(item.key), sorter->items.len };
	fx_pack(fx_region_add(&sorter->items, size), item);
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
	if (runs->count == 0) {
		sort_held(sorter);
		fx_free_region(&sorter->spare);
		return;
	}
	spill_held(sorter);
	free_held(sorter);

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
	return sorter->merge ? fx_merge_next(sorter->merge, item) : next_held(sorter, item);
}

void
fx_free_sorter(Sorter *sorter)
{
	if (!sorter)
		return;
	fx_free_merge(sorter->merge);
	free_runs(&sorter->runs);
	free_held(sorter);
	free(sorter);
}
