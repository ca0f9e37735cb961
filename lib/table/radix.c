/*
 * A stable radix sort, most significant bits first. It deals a range of refs into buckets by the
 * highest bits in which their leads differ, so bytes that all keys share cost nothing. Only where
 * leads tie does it go to the items, for the leads of what follows. Ranges are independent, so the
 * threads share out the large ones, and the result does not depend on how.
 */
#include <stdlib.h>

#include "stream/crew.h"
#include "table/budget.h"
#include "table/packed.h"

enum {
	LEAD_BYTES = 7,
	FEW = 32,           /* are sorted by insertion */
	LONGEST_SKIP = 256, /* bounds the waste when only the last key of a range differs */
	MOST_BITS = 11,
	WORTH_SHARING = 4096,
	WORTH_A_THREAD = 32768,
	AHEAD = 16,
};

typedef struct {
	size_t start, count;
	size_t depth; /* the keys agree in so many bytes, and the leads start there */
} Range;

typedef struct {
	Range *at;
	size_t count, cap;
} Ranges;

typedef struct {
	Ref *refs, *spare;
	const char *items;
	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t changed;
	Ranges shared;
	size_t nbusy;
} Work;

static void
push(Ranges *ranges, Range range)
{
	if (ranges->count == ranges->cap)
		ranges->at = fx_grow(ranges->at, &ranges->cap, ranges->count + 1, sizeof range);
	ranges->at[ranges->count++] = range;
}

static void
postpone(Work *work, Ranges *mine, Range range)
{
	if (range.count < WORTH_SHARING) {
		push(mine, range);
		return;
	}
	pthread_mutex_lock(&work->lock);
	push(&work->shared, range);
	pthread_cond_signal(&work->changed);
	pthread_mutex_unlock(&work->lock);
}

static Text
key_from(const Work *work, Ref ref, size_t depth)
{
	Text key = fx_unpack(work->items + ref.offset).key;

	return fx_slice(key, depth, key.len);
}

static size_t
common_length(Text a, Text b)
{
	size_t most = fx_min(a.len, b.len);

	for (size_t at = 0; at < most; at += 8) {
		uint64_t differences = fx_load_ordered(a.ptr + at) ^ fx_load_ordered(b.ptr + at);

		if (differences)
			return fx_min(most, at + (size_t)__builtin_clzll(differences) / 8);
	}
	return most;
}

/* Takes the leads from `depth` on. Returns how many bytes from there all the keys share. */
static size_t
load_leads(const Work *work, Ref *refs, size_t count, size_t depth)
{
	Text common = key_from(work, refs[0], depth);
	size_t likely_place = fx_min((size_t)(common.ptr - work->items) - refs[0].offset, FX_BLOCK);

	common.len = fx_min(common.len, LONGEST_SKIP);
	for (size_t i = 0; i < count; i++) {
		if (i + AHEAD < count) {
			__builtin_prefetch(work->items + refs[i + AHEAD].offset);
			__builtin_prefetch(work->items + refs[i + AHEAD].offset + likely_place + 7);
		}

		Text key = key_from(work, refs[i], depth);
		refs[i].lead = fx_lead(key);
		if (common.len >= LEAD_BYTES)
			common.len = common_length(common, key);
	}
	return common.len;
}

/* For a range whose leads tie: moves on to where its keys differ. False if they do not. */
static bool
go_deeper(const Work *work, Range *range)
{
	Ref *refs = work->refs + range->start;

	if (!fx_lead_is_partial(refs->lead))
		return false;
	range->depth += LEAD_BYTES;

	size_t common = load_leads(work, refs, range->count, range->depth);
	if (common >= LEAD_BYTES) {
		range->depth += common;
		load_leads(work, refs, range->count, range->depth);
	}
	return true;
}

static void
sort_few(Work *work, Ranges *mine, Range range)
{
	Ref *refs = work->refs + range.start;

	for (size_t i = 1; i < range.count; i++) {
		Ref ref = refs[i];
		size_t at = i;

		for (; at > 0 && refs[at - 1].lead > ref.lead; at--)
			refs[at] = refs[at - 1];
		refs[at] = ref;
	}
	for (size_t start = 0, end; start + 1 < range.count; start = end) {
		for (end = start + 1; end < range.count && refs[end].lead == refs[start].lead;)
			end++;
		if (end - start == 1 || !fx_lead_is_partial(refs[start].lead))
			continue;
		for (size_t i = start; i < end; i++)
			__builtin_prefetch(work->items + refs[i].offset);
		push(mine, (Range){ range.start + start, end - start, range.depth });
	}
}

static unsigned
bit_length(uint64_t number)
{
	return 64 - (unsigned)__builtin_clzll(number);
}

static void
deal(Work *work, Ranges *mine, Range range, uint64_t differences)
{
	Ref *refs = work->refs + range.start, *spare = work->spare + range.start;
	unsigned top = bit_length(differences);
	unsigned bits = (unsigned)fx_min(fx_min(MOST_BITS, bit_length(range.count)), top);
	size_t shift = top - bits, mask = ((size_t)1 << bits) - 1, next[1 << MOST_BITS];

	memset(next, 0, sizeof *next << bits);
	for (size_t i = 0; i < range.count; i++)
		next[refs[i].lead >> shift & mask]++;
	for (size_t bucket = 0, start = 0; bucket <= mask; bucket++) {
		start += next[bucket];
		next[bucket] = start - next[bucket];
	}
	for (size_t i = 0; i < range.count; i++)
		spare[next[refs[i].lead >> shift & mask]++] = refs[i];
	memcpy(refs, spare, range.count * sizeof *refs);
	for (size_t bucket = 0, start = 0; bucket <= mask; start = next[bucket++]) {
		Range part = { range.start + start, next[bucket] - start, range.depth };

		if (part.count > FEW)
			postpone(work, mine, part);
		else if (part.count > 1)
			sort_few(work, mine, part);
	}
}

/* Orders a range by some more of its keys, and postpones the parts that still tie. */
static void
refine(Work *work, Ranges *mine, Range range)
{
	const Ref *refs = work->refs + range.start;
	uint64_t differences = 0;

	do
		for (size_t i = 1; i < range.count; i++)
			differences |= refs[i].lead ^ refs[0].lead;
	while (differences == 0 && go_deeper(work, &range));
	if (differences == 0)
		return;
	if (range.count <= FEW)
		sort_few(work, mine, range);
	else
		deal(work, mine, range, differences);
}

static void *
sort_shared_ranges(void *shared_work)
{
	Work *work = shared_work;
	Ranges mine = {};

	pthread_mutex_lock(&work->lock);
	while (work->shared.count > 0 || work->nbusy > 0) {
		if (work->shared.count == 0) {
			pthread_cond_wait(&work->changed, &work->lock);
			continue;
		}
		push(&mine, work->shared.at[--work->shared.count]);
		work->nbusy++;
		pthread_mutex_unlock(&work->lock);
		while (mine.count > 0)
			refine(work, &mine, mine.at[--mine.count]);
		pthread_mutex_lock(&work->lock);
		work->nbusy--;
	}
	pthread_cond_broadcast(&work->changed);
	pthread_mutex_unlock(&work->lock);
	free(mine.at);
	return nullptr;
}

void
fx_sort_refs(Ref *refs, Ref *spare, size_t count, const char *items)
{
	Work work = { refs, spare, items, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, {},
		0 };
	size_t wanted = fx_min(fx_threads() - 1, count / WORTH_A_THREAD), nhelpers = 0;
	pthread_t *helpers = fx_alloc(wanted, sizeof *helpers);

	if (count > 1)
		push(&work.shared, (Range){ 0, count, 0 });
	while (nhelpers < wanted && fx_start_thread(helpers + nhelpers, sort_shared_ranges, &work))
		nhelpers++;
	sort_shared_ranges(&work);
	while (nhelpers > 0)
		pthread_join(helpers[--nhelpers], nullptr);
	free(helpers);
	free(work.shared.at);
}
