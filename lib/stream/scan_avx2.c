#include "stream/scan.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define LANES_BYTES 32
#define any_lane(lanes) (!_mm256_testz_si256((__m256i)(lanes), (__m256i)(lanes)))
#define top_bits(lanes) ((unsigned)_mm256_movemask_pd((__m256d)(lanes)))

typedef struct {
	__m256i low, high;
} Word;

static inline Word
load(const char *bytes)
{
	return (Word){ _mm256_loadu_si256((const void *)bytes),
		_mm256_loadu_si256((const void *)(bytes + 32)) };
}

static inline __m256i
load_fours(const char *bytes, int count, uint32_t next)
{
	__m256i lane = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), limit = _mm256_set1_epi32(count);

	return _mm256_maskload_epi32((const void *)bytes, _mm256_cmpgt_epi32(limit, lane)) |
	       (_mm256_cmpeq_epi32(limit, lane) & _mm256_set1_epi32((int)next));
}

#define HAVE_LOAD_PART
/* A masked load takes four bytes at a time, so the last three are fetched one by one. */
static inline Word
load_part(const char *bytes, size_t len)
{
	int nfours = (int)(len / 4);
	uint32_t rest = 0;

	if (len == 0)
		return (Word){};
#pragma GCC unroll 3
	for (size_t i = 0; i < 3; i++)
		rest |= (uint32_t)(uint8_t)bytes[fx_min(len - len % 4 + i, len - 1)] << 8 * i;
	rest = _bzhi_u32(rest, (unsigned)(len % 4) * 8);
	return (Word){ load_fours(bytes, nfours, rest), load_fours(bytes + 32, nfours - 8, rest) };
}

static inline uint64_t
mask_of(__m256i low, __m256i high)
{
	return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

static inline uint64_t
equal(Word word, char byte)
{
	__m256i all = _mm256_set1_epi8(byte);

	return mask_of(_mm256_cmpeq_epi8(word.low, all), _mm256_cmpeq_epi8(word.high, all));
}

static inline uint64_t
less(Word word, int8_t bound)
{
	__m256i all = _mm256_set1_epi8(bound);

	return mask_of(_mm256_cmpgt_epi8(all, word.low), _mm256_cmpgt_epi8(all, word.high));
}

static inline __m256i
among_half(__m256i half, char a, char b, char c)
{
	return _mm256_cmpeq_epi8(half, _mm256_set1_epi8(a)) |
	       _mm256_cmpeq_epi8(half, _mm256_set1_epi8(b)) |
	       _mm256_cmpeq_epi8(half, _mm256_set1_epi8(c));
}

#define HAVE_AMONG
static inline uint64_t
among(Word word, char a, char b, char c)
{
	return mask_of(among_half(word.low, a, b, c), among_half(word.high, a, b, c));
}

static inline __m256i
low_or_backslash(__m256i half)
{
	return _mm256_cmpeq_epi8(_mm256_min_epu8(half, _mm256_set1_epi8('\r')), half) |
	       _mm256_cmpeq_epi8(half, _mm256_set1_epi8('\\'));
}

#define HAVE_MAYBE_NEEDING_ESCAPE
static inline uint64_t
maybe_needing_escape(Word word)
{
	return mask_of(low_or_backslash(word.low), low_or_backslash(word.high));
}

#define HAVE_SPREAD
static inline Word
spread(Word word, int half, char prefix)
{
	__m256i bytes =
	    _mm256_permute4x64_epi64(half ? word.high : word.low, _MM_SHUFFLE(3, 1, 2, 0));
	__m256i all = _mm256_set1_epi8(prefix);

	return (Word){ _mm256_unpacklo_epi8(all, bytes), _mm256_unpackhi_epi8(all, bytes) };
}

static inline __m256i
put_half(__m256i half, uint32_t where, char byte)
{
	const __m256i owner =
	    _mm256_set_epi64x(0x0303030303030303, 0x0202020202020202, 0x0101010101010101, 0);
	const __m256i bit = _mm256_set1_epi64x((long long)0x8040201008040201);
	__m256i bits =
	    _mm256_and_si256(_mm256_shuffle_epi8(_mm256_set1_epi32((int)where), owner), bit);

	return _mm256_blendv_epi8(half, _mm256_set1_epi8(byte), _mm256_cmpeq_epi8(bits, bit));
}

#define HAVE_PUT
static inline Word
put(Word word, uint64_t where, char byte)
{
	return (Word){ put_half(word.low, (uint32_t)where, byte),
		put_half(word.high, (uint32_t)(where >> 32), byte) };
}

#define HAVE_SWAP
static inline Word
swap(Word word, char old, char replacement)
{
	__m256i all = _mm256_set1_epi8(old), change = _mm256_set1_epi8(old ^ replacement);

	return (Word){ word.low ^ (_mm256_cmpeq_epi8(word.low, all) & change),
		word.high ^ (_mm256_cmpeq_epi8(word.high, all) & change) };
}

static inline char *
squeeze_eight(char *to, __m128i bytes, uint8_t keep)
{
	_mm_storel_epi64(
	    (void *)to, _mm_shuffle_epi8(bytes, _mm_loadl_epi64((void *)fx_set_bits[keep])));
	return to + __builtin_popcount(keep);
}

static inline char *
squeeze_half(char *to, __m256i half, uint32_t keep)
{
	__m128i low = _mm256_castsi256_si128(half), high = _mm256_extracti128_si256(half, 1);

	to = squeeze_eight(to, low, (uint8_t)keep);
	to = squeeze_eight(to, _mm_srli_si128(low, 8), (uint8_t)(keep >> 8));
	to = squeeze_eight(to, high, (uint8_t)(keep >> 16));
	return squeeze_eight(to, _mm_srli_si128(high, 8), (uint8_t)(keep >> 24));
}

#define HAVE_SQUEEZE
static inline void
squeeze(char *to, Word word, uint64_t keep)
{
	if (keep == UINT64_MAX) {
		_mm256_storeu_si256((void *)to, word.low);
		_mm256_storeu_si256((void *)(to + 32), word.high);
	} else {
		squeeze_half(
		    squeeze_half(to, word.low, (uint32_t)keep), word.high, (uint32_t)(keep >> 32));
	}
}

#define HAVE_LIST_BITS
/* A byte of the mask at a time, and so with no branch, however many bits are set. */
static inline void
list_bits(uint32_t *to, uint64_t mask, uint32_t base)
{
	__m256i first = _mm256_set1_epi32((int)base);

#pragma GCC unroll 8
	for (int i = 0; i < 8; i++, mask >>= 8) {
		__m256i places =
		    _mm256_cvtepu8_epi32(_mm_loadl_epi64((void *)fx_set_bits[mask & 0xFF]));

		_mm256_storeu_si256((void *)to, _mm256_add_epi32(first, places));
		to += __builtin_popcountll(mask & 0xFF);
		first = _mm256_add_epi32(first, _mm256_set1_epi32(8));
	}
}

/*
 * Keiser and Lemire's check of UTF-8. Each table gives the flaws of a pair of bytes that four of
 * their bits allow; a flaw that all three allow is real.
 */
enum : uint8_t {
	CUT_SHORT = 1,  /* a lead, and then no follower */
	UNLED = 2,      /* ASCII, and then a follower */
	PADDED_2 = 4,   /* C0 or C1 */
	PADDED_3 = 8,   /* E0 80-9F */
	SURROGATE = 16, /* ED A0-BF */
	LOW_4 = 32,     /* F0, or F5 and up, and 80-8F */
	HIGH_4 = 64,    /* F4 and up, and 90-BF */
	LATER = 128, /* two followers, which is right just where a longer character is under way */
	ALWAYS = CUT_SHORT | UNLED | LATER,
	FOLLOWER = UNLED | PADDED_2 | LATER,
};

/* clang-format off */
static const uint8_t by_first_high[16] = {
	[0x0 ... 0x7] = UNLED,
	[0x8 ... 0xB] = LATER,
	[0xC] = CUT_SHORT | PADDED_2,
	[0xD] = CUT_SHORT,
	[0xE] = CUT_SHORT | PADDED_3 | SURROGATE,
	[0xF] = CUT_SHORT | LOW_4 | HIGH_4,
}, by_first_low[16] = {
	[0x0] = ALWAYS | PADDED_2 | PADDED_3 | LOW_4,
	[0x1] = ALWAYS | PADDED_2,
	[0x2 ... 0x3] = ALWAYS,
	[0x4] = ALWAYS | HIGH_4,
	[0x5 ... 0xC] = ALWAYS | LOW_4 | HIGH_4,
	[0xD] = ALWAYS | LOW_4 | HIGH_4 | SURROGATE,
	[0xE ... 0xF] = ALWAYS | LOW_4 | HIGH_4,
}, by_second_high[16] = {
	[0x0 ... 0x7] = CUT_SHORT,
	[0x8] = FOLLOWER | PADDED_3 | LOW_4,
	[0x9] = FOLLOWER | PADDED_3 | HIGH_4,
	[0xA ... 0xB] = FOLLOWER | SURROGATE | HIGH_4,
	[0xC ... 0xF] = CUT_SHORT,
};
/* clang-format on */

static inline __m256i
look_up(const uint8_t table[static 16], __m256i low_bits)
{
	return _mm256_shuffle_epi8(
	    _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
	    low_bits & _mm256_set1_epi8(15));
}

static inline __m256i
utf8_flaws(const char *at)
{
	__m256i first = _mm256_loadu_si256((const void *)(at - 1)),
	        second = _mm256_loadu_si256((const void *)at);
	__m256i due = _mm256_subs_epu8(_mm256_loadu_si256((const void *)(at - 2)),
	                  _mm256_set1_epi8(0xE0 - LATER)) |
	              _mm256_subs_epu8(_mm256_loadu_si256((const void *)(at - 3)),
	                  _mm256_set1_epi8(0xF0 - LATER));

	return (look_up(by_first_high, _mm256_srli_epi16(first, 4)) & look_up(by_first_low, first) &
	           look_up(by_second_high, _mm256_srli_epi16(second, 4))) ^
	       (due & _mm256_set1_epi8((char)LATER));
}

#define HAVE_BREAKS_UTF8
FX_INLINE bool
breaks_utf8(const char *word)
{
	__m256i flaws = utf8_flaws(word) | utf8_flaws(word + 32);

	return any_lane(flaws);
}

#include "stream/scan_loops.h"

const Scanner fx_scan_avx2 = SCANNER("avx2");
#endif
