/*
 * Work on one word. An instruction set supplies Word, load, equal and less (which takes bytes as
 * signed), and whichever of the functions here it can do better.
 */
#ifndef FX_SCAN_WORD_H
#define FX_SCAN_WORD_H

#if defined(__PCLMUL__)
#include <wmmintrin.h>
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

static inline size_t
count_bits(uint64_t mask)
{
	return (size_t)__builtin_popcountll(mask);
}

static inline unsigned
first_bit(uint64_t mask)
{
	return (unsigned)__builtin_ctzll(mask);
}

static inline uint64_t
low_bits(size_t count)
{
	return count < FX_WORD ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/* Each bit becomes the parity of those up to it: set from an opening quote until its closing. */
static inline uint64_t
parity(uint64_t mask)
{
#if defined(__PCLMUL__)
	return (uint64_t)_mm_cvtsi128_si64(
	    _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)mask), _mm_set1_epi8(-1), 0));
#else
	for (int shift = 1; shift < FX_WORD; shift *= 2)
		mask ^= mask << shift;
	return mask;
#endif
}

static inline void
store(char *to, Word word)
{
	memcpy(to, &word, FX_WORD);
}

#ifndef HAVE_LOAD_PART
/* Reads only `len` bytes, less than a word, and fills up with zeros. */
static inline Word
load_part(const char *bytes, size_t len)
{
	char padded[FX_WORD] = { 0 };

	if (len > 0)
		memcpy(padded, bytes, len);
	return load(padded);
}
#endif

#ifndef HAVE_PUT
static inline Word
put(Word word, uint64_t where, char byte)
{
	for (; where; where &= where - 1)
		((char *)&word)[first_bit(where)] = byte;
	return word;
}
#endif

#ifndef HAVE_SQUEEZE
/* Stores the kept bytes side by side. It may write a whole word. */
static inline void
squeeze(char *to, Word word, uint64_t keep)
{
	if (keep == UINT64_MAX) {
		store(to, word);
		return;
	}
	for (; keep; keep &= keep - 1)
		*to++ = ((char *)&word)[first_bit(keep)];
}
#endif

#ifndef HAVE_LIST_BITS
/* Writes in rounds of four, after a first eight, so that most words take the same branches. */
static inline void
list_bits(uint32_t *to, uint64_t mask, uint32_t base)
{
	const uint64_t stop = UINT64_C(1) << 63;

#pragma GCC unroll 8
	for (int i = 0; i < 8; i++, mask &= mask - 1)
		*to++ = base + first_bit(mask | stop);
	while (mask) {
#pragma GCC unroll 4
		for (int i = 0; i < 4; i++, mask &= mask - 1)
			*to++ = base + first_bit(mask | stop);
	}
}
#endif

/* The bytes that a stream escapes. */
static inline uint64_t
needing_escape(Word word)
{
	return equal(word, '\t') | equal(word, '\n') | equal(word, '\r') | equal(word, '\\') |
	       equal(word, '\0');
}

/* Stores the kept bytes of a word, those in `escapes` escaped. Returns the end. */
static ALWAYS_INLINE char *
squeeze_escaping(char *to, Word word, const char *bytes, uint64_t keep, uint64_t escapes)
{
	for (; RARELY(escapes); escapes &= escapes - 1) {
		uint64_t through = escapes ^ (escapes - 1), before = keep & through >> 1;

		squeeze(to, word, before);
		to = fx_escape_byte(to + count_bits(before), bytes[first_bit(escapes)]);
		keep &= ~through;
	}
	squeeze(to, word, keep);
	return to + count_bits(keep);
}

#endif
