#include "stream/scan.h"

Comb
fx_comb(size_t width, const bool *taken)
{
	Comb comb = { .period = (FX_WORD + width - 1) / width * width };
	struct Teeth next = {};
	size_t last_taken = width - 1;

	while (!taken[last_taken])
		last_taken--;
	comb.teeth = fx_resize(nullptr, comb.period, sizeof *comb.teeth);
	comb.takes_all = !memchr(taken, false, width);
	for (size_t field = comb.period + FX_WORD; field-- > 0;) {
		size_t col = field % width;

		next = (struct Teeth){ next.last << 1 | (col == width - 1),
			next.taken << 1 | taken[col], next.last_taken << 1 | (col == last_taken) };
		if (field < comb.period)
			comb.teeth[field] = next;
	}
	return comb;
}
