#include "stream/cut.h"

/* For a width of less than a word. */
static uint64_t
bits_of(const Range *range, size_t at)
{
	return ((UINT64_C(1) << (range->to - range->from)) - 1) << at;
}

static size_t
count_ranges(const Bundle *bundle)
{
	return (size_t)(bundle->end - bundle->ranges);
}

static bool
fits(const Bundle *bundle, const Range *range)
{
	return range->to - bundle->from < FX_WORD - count_ranges(bundle);
}

Cutter
fx_cutter(Range *ranges, size_t nranges, size_t length)
{
	Cutter cutter = { ranges, fx_alloc(nranges, sizeof(Bundle)), nranges, 0, 1, length };
	Bundle *bundle = nullptr;

	for (Range *range = ranges; range < ranges + nranges; range++) {
		bool goes_back = bundle && range->from < range[-1].to;

		cutter.depth += goes_back;
		if (!bundle || goes_back || !fits(bundle, range)) {
			bundle = &cutter.bundles[cutter.nbundles++];
			*bundle = (Bundle){ range, range, range->from, .to = SIZE_MAX };
		}
		if (fits(bundle, range)) {
			size_t at = range->from - bundle->from;

			range->mask = bits_of(range, at);
			bundle->to = range->to;
			bundle->fields |= bits_of(range, at + count_ranges(bundle));
			bundle->tabs |= UINT64_C(1)
			                << (range->to - bundle->from + count_ranges(bundle));
		}
		bundle->end++;
	}
	return cutter;
}
