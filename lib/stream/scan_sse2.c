#include "stream/scan.h"

#if defined(__x86_64__)
#include <emmintrin.h>

typedef struct {
	__m128i part[4];
} Word;

static inline Word
load(const char *bytes)
{
	const __m128i *parts = (const void *)bytes;

	return (Word){ { _mm_loadu_si128(parts), _mm_loadu_si128(parts + 1),
	    _mm_loadu_si128(parts + 2), _mm_loadu_si128(parts + 3) } };
}

static inline uint64_t
mask_of(__m128i a, __m128i b, __m128i c, __m128i d)
{
	return (uint64_t)_mm_movemask_epi8(a) | (uint64_t)_mm_movemask_epi8(b) << 16 |
	       (uint64_t)_mm_movemask_epi8(c) << 32 | (uint64_t)_mm_movemask_epi8(d) << 48;
}

static inline uint64_t
equal(Word word, char byte)
{
	__m128i all = _mm_set1_epi8(byte);

	return mask_of(_mm_cmpeq_epi8(word.part[0], all), _mm_cmpeq_epi8(word.part[1], all),
	    _mm_cmpeq_epi8(word.part[2], all), _mm_cmpeq_epi8(word.part[3], all));
}

static inline uint64_t
less(Word word, int8_t bound)
{
	__m128i all = _mm_set1_epi8(bound);

	return mask_of(_mm_cmplt_epi8(word.part[0], all), _mm_cmplt_epi8(word.part[1], all),
	    _mm_cmplt_epi8(word.part[2], all), _mm_cmplt_epi8(word.part[3], all));
}

#include "stream/scan_loops.h"

const Scanner fx_scan_sse2 = SCANNER("sse2");
#endif
