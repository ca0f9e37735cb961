#include "stream/scan.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define LANES_BYTES 64
#define any_lane(lanes) (_mm512_test_epi64_mask((__m512i)(lanes), (__m512i)(lanes)) != 0)
#define top_bits(lanes) _mm512_cmplt_epi64_mask((__m512i)(lanes), (__m512i){})

typedef __m512i Word;

static inline Word
load(const char *bytes)
{
	return _mm512_loadu_si512(bytes);
}

#define HAVE_LOAD_PART
static inline Word
load_part(const char *bytes, size_t len)
{
	return _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)len), bytes);
}

static inline uint64_t
equal(Word word, char byte)
{
	return _mm512_cmpeq_epi8_mask(word, _mm512_set1_epi8(byte));
}

static inline uint64_t
less(Word word, int8_t bound)
{
	return _mm512_cmplt_epi8_mask(word, _mm512_set1_epi8(bound));
}

#define HAVE_AMONG
static inline uint64_t
among(Word word, char a, char b, char c)
{
	Word least = _mm512_min_epu8(word ^ _mm512_set1_epi8(a), word ^ _mm512_set1_epi8(b));

	return equal(_mm512_min_epu8(least, word ^ _mm512_set1_epi8(c)), 0);
}

#define HAVE_MAYBE_NEEDING_ESCAPE
static inline uint64_t
maybe_needing_escape(Word word)
{
	Word above = _mm512_subs_epu8(word, _mm512_set1_epi8('\r'));

	return equal(_mm512_min_epu8(above, word ^ _mm512_set1_epi8('\\')), 0);
}

#define HAVE_PUT
static inline Word
put(Word word, uint64_t where, char byte)
{
	return _mm512_mask_mov_epi8(word, where, _mm512_set1_epi8(byte));
}

#define HAVE_SQUEEZE
static inline void
squeeze(char *to, Word word, uint64_t keep)
{
	_mm512_storeu_si512(to, _mm512_maskz_compress_epi8(keep, word));
}

#define HAVE_EXPAND
/* Moves the bytes apart, and puts `filler` in the gaps. */
static inline Word
expand(Word word, uint64_t gaps, char filler)
{
	return _mm512_mask_expand_epi8(_mm512_set1_epi8(filler), ~gaps, word);
}

#define HAVE_SPREAD
static inline Word
spread(Word word, int half, char prefix)
{
	__m256i bytes = half ? _mm512_extracti64x4_epi64(word, 1) : _mm512_castsi512_si256(word);

	return _mm512_slli_epi16(_mm512_cvtepu8_epi16(bytes), 8) |
	       _mm512_set1_epi16((uint8_t)prefix);
}

#define HAVE_LIST_BITS
static inline void
list_bits(uint32_t *to, uint64_t mask, uint32_t base)
{
	const Word positions = _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130,
	    0x2F2E2D2C2B2A2928, 0x2726252423222120, 0x1F1E1D1C1B1A1918, 0x1716151413121110,
	    0x0F0E0D0C0B0A0908, 0x0706050403020100);
	Word found = _mm512_mask_compress_epi8(positions, mask, positions);

	for (int left = __builtin_popcountll(mask);; to += 16) {
		Word sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(found));

		_mm512_storeu_si512(to, _mm512_add_epi32(sixteen, _mm512_set1_epi32((int)base)));
		if ((left -= 16) <= 0)
			break;
		found = _mm512_alignr_epi32(found, found, 4);
	}
}

#include "stream/scan_loops.h"

const Scanner fx_scan_avx512 = SCANNER("avx512");
#endif
