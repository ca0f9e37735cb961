/* Choosing the scanner. */
#include <stdatomic.h>
#include <stdlib.h>

#include "stream/command.h"
#include "stream/scan.h"

extern const Scanner fx_scan_avx512, fx_scan_avx2, fx_scan_sse2, fx_scan_neon, fx_scan_plain;

uint8_t fx_set_bits[256][8];

static const Scanner *available[5];
static const Scanner *_Atomic chosen;

[[gnu::constructor]] static void
list_scanners(void)
{
	const Scanner **next = available;

#if defined(__x86_64__)
	__builtin_cpu_init();
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
		if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2"))
			*next++ = &fx_scan_avx512;
		*next++ = &fx_scan_avx2;
	}
	*next++ = &fx_scan_sse2;
#elif defined(__aarch64__)
	*next++ = &fx_scan_neon;
#endif
	*next = &fx_scan_plain;

	for (unsigned mask = 0; mask < 256; mask++)
		for (unsigned bits = mask, n = 0; bits; bits &= bits - 1)
			fx_set_bits[mask][n++] = (uint8_t)__builtin_ctz(bits);
}

static const Scanner *
choose(void)
{
	const char *forced = getenv("FX_SIMD"), *names[FX_COUNT(available)];
	size_t n = 0;

	chosen = available[0]; /* a message needs one too */
	if (!forced || !*forced)
		return chosen;
	for (; available[n]; n++)
		names[n] = available[n]->name;
	chosen = available[fx_parse_choice("on this processor, FX_SIMD", forced, names, n)];
	return chosen;
}

const Scanner *
fx_scanner(void)
{
	const Scanner *scanner = chosen;

	return scanner ? scanner : choose();
}

const Scanner *
fx_scanner_at(size_t rank)
{
	return rank < FX_COUNT(available) ? available[rank] : nullptr;
}

void
fx_use_scanner(const Scanner *scanner)
{
	chosen = scanner;
}
