/* A tournament among the first items of sorted runs. A tie goes to the earlier run. */
#include <stdlib.h>

#include "table/packed.h"
#include "value/key.h"

constexpr uint64_t FINISHED = UINT64_MAX; /* follows every lead */

typedef struct {
	uint64_t lead;
	Item item;
	Text rest; /* of the block in hand */
	size_t next_block, end_block;
	Buffer space;
} Run;

struct Merge {
	const Spill *spill;
	Run *runs;
	size_t nruns;
	size_t *losers; /* of the match at each node; n's children are 2n and 2n + 1 */
	size_t winner;
	bool begun;
};

static void
advance(const Merge *merge, Run *run)
{
	if (run->rest.len == 0) {
		if (run->next_block == run->end_block) {
			run->lead = FINISHED;
			return;
		}
		run->rest = fx_spill_block(merge->spill, run->next_block++, &run->space);
	}
	run->item = fx_unpack(run->rest.ptr);
	run->lead = fx_lead(run->item.key);
	run->rest = fx_slice(run->rest, fx_packed_size(run->item), run->rest.len);
	__builtin_prefetch(run->rest.ptr);
}

static inline bool
beats(const Merge *merge, size_t a, size_t b)
{
	const Run *x = merge->runs + a, *y = merge->runs + b;
	int order = 0;

	if (x->lead != y->lead)
		return x->lead < y->lead;
	if (x->lead != FINISHED && fx_lead_is_partial(x->lead))
		order = fx_compare_bytes(x->item.key, y->item.key);
	return order != 0 ? order < 0 : a < b;
}

/* The winner of all the matches beneath a node. The runs are the nodes from nruns on. */
static size_t
play(Merge *merge, size_t node) /* NOLINT(misc-no-recursion): log2(nruns) deep */
{
	if (node >= merge->nruns)
		return node - merge->nruns;

	size_t a = play(merge, 2 * node), b = play(merge, 2 * node + 1);
	bool first = beats(merge, a, b);

	merge->losers[node] = first ? b : a;
	return first ? a : b;
}

static void
replay(Merge *merge)
{
	size_t winner = merge->winner;

	for (size_t node = (merge->nruns + winner) / 2; node > 0; node /= 2) {
		size_t rival = merge->losers[node];
		size_t swap = (winner ^ rival) & -(size_t)beats(merge, rival, winner);

		merge->losers[node] = rival ^ swap;
		winner ^= swap;
	}
	merge->winner = winner;
}

Merge *
fx_merge(const Spill *spill, const size_t *bounds, size_t nruns)
{
	Merge *merge = fx_alloc(1, sizeof *merge);

	*merge = (Merge){ spill, fx_alloc(nruns, sizeof *merge->runs), nruns,
		fx_alloc(nruns, sizeof *merge->losers), 0, false };
	for (size_t i = 0; i < nruns; i++) {
		merge->runs[i] = (Run){ .next_block = bounds[i], .end_block = bounds[i + 1] };
		advance(merge, merge->runs + i);
	}
	merge->winner = play(merge, 1);
	return merge;
}

bool
fx_merge_next(Merge *merge, Item *item)
{
	if (merge->begun) {
		advance(merge, merge->runs + merge->winner);
		replay(merge);
	}
	merge->begun = true;
	*item = merge->runs[merge->winner].item;
	return merge->runs[merge->winner].lead != FINISHED;
}

void
fx_free_merge(Merge *merge)
{
	if (!merge)
		return;
	for (size_t i = 0; i < merge->nruns; i++)
		free(merge->runs[i].space.ptr);
	free(merge->runs);
	free(merge->losers);
	free(merge);
}
