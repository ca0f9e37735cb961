/*
 * Work on one word. An instruction set supplies Word, load, equal and less (which takes bytes as
 * signed), and whichever of the functions here it can do better.
 */
#ifndef FX_SCAN_WORD_H
#define FX_SCAN_WORD_H

#ifndef LANES_BYTES
#define LANES_BYTES 16
#endif

#define RARELY(condition) __builtin_expect(!!(condition), 0)

static inline size_t
count_bits(uint64_t mask)
{
	return (size_t)__builtin_popcountll(mask);
}

static inline unsigned
first_bit(uint64_t mask)
{
	return (unsigned)__builtin_ctzg(mask, FX_WORD);
}

static inline uint64_t
low_bits(size_t count)
{
	return count < FX_WORD ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline size_t
count_words(size_t len)
{
	return (len + FX_WORD - 1) / FX_WORD;
}

/* The bytes before an offset, in the last word that holds any of them. */
static inline uint64_t
bits_before(size_t offset)
{
	return UINT64_MAX >> -offset % FX_WORD;
}

/* The low bits of `bits`, each moved to the place of a bit of `mask`. */
static inline uint64_t
deposit(uint64_t bits, uint64_t mask)
{
#ifdef __BMI2__
	return _pdep_u64(bits, mask);
#else
	uint64_t placed = 0;

	for (; mask && bits; mask &= mask - 1, bits >>= 1)
		placed |= mask & -mask & -(bits & 1);
	return placed;
#endif
}

/* The opposite, for bits that are all in the mask. */
static inline uint64_t
extract(uint64_t placed, uint64_t mask)
{
#ifdef __BMI2__
	return _pext_u64(placed, mask);
#else
	uint64_t bits = 0;

	for (; placed; placed &= placed - 1)
		bits |= UINT64_C(1) << count_bits(mask & low_bits(first_bit(placed)));
	return bits;
#endif
}

/* The masks of several words, side by side. */
typedef uint64_t Lanes __attribute__((vector_size(LANES_BYTES)));

enum {
	NLANES = sizeof(Lanes) / sizeof(uint64_t),
	STRETCH = FX_STRETCH / FX_WORD,
};

static inline Lanes
lanes_at(const uint64_t *masks)
{
	Lanes lanes;

	memcpy(&lanes, masks, sizeof lanes);
	return lanes;
}

static inline void
store_lanes(uint64_t *masks, Lanes lanes)
{
	memcpy(masks, &lanes, sizeof lanes);
}

#ifndef any_lane
#define any_lane(lanes) (((lanes)[0] | (lanes)[1]) != 0)
#endif

#ifndef top_bits
#define top_bits(lanes) ((lanes)[0] >> 63 | (lanes)[1] >> 63 << 1)
#endif

/* All bits of each lane whose bit is set. */
static inline Lanes
lanes_of(uint64_t bits)
{
	static const uint64_t numbers[] = { 0, 1, 2, 3, 4, 5, 6, 7 };

	return -(((Lanes){} + bits) >> lanes_at(numbers) & 1);
}

/* Each bit becomes the parity of those up to it: set from an opening quote until its closing. */
static inline Lanes
parity(Lanes mask)
{
#pragma GCC unroll 6
	for (int shift = 1; shift < FX_WORD; shift *= 2)
		mask ^= mask << shift;
	return mask;
}

/* A part of a word, for work that needs no mask. */
typedef uint8_t Bytes __attribute__((vector_size(LANES_BYTES)));
typedef int8_t SignedBytes __attribute__((vector_size(LANES_BYTES)));

static inline Bytes
bytes_at(const char *at)
{
	Bytes bytes;

	memcpy(&bytes, at, sizeof bytes);
	return bytes;
}

enum { PART_BYTES = 4 * sizeof(Bytes) };

/*
 * Whether a part holds `a`, `b`, a backslash, a low control character or, if asked, more than
 * ASCII.
 */
FX_INLINE bool
stirs(const char *part, char a, char b, bool wide_too)
{
	Lanes found = {};

#pragma GCC unroll 4
	for (const char *at = part; at < part + PART_BYTES; at += sizeof(Bytes)) {
		Bytes bytes = bytes_at(at);

		found |= (Lanes)((bytes == (uint8_t)a) | (bytes == (uint8_t)b) | (bytes == '\\') |
		                 (wide_too ? (SignedBytes)bytes < '\r' + 1 : bytes <= '\r'));
	}
	return any_lane(found);
}

/* `a` and `b` would be marked. In most text the first part shows that a stretch is busy. */
FX_INLINE Calm
calm_of(const char *stretch, char a, char b)
{
	const char *part = stretch, *end = stretch + FX_STRETCH;

	while (part < end && !stirs(part, a, b, true))
		part += PART_BYTES;
	if (part == end)
		return FX_CALM_ASCII;
	while (part < end && !stirs(part, a, b, false))
		part += PART_BYTES;
	return part == end ? FX_CALM : FX_BUSY;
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
	char padded[FX_WORD] = {};

	if (len > 0)
		memcpy(padded, bytes, len);
	return load(padded);
}
#endif

/* The next word of a text. `valid` gets a bit for each byte of it that is in the text. */
FX_INLINE Word
load_from(Text text, size_t at, uint64_t *valid)
{
	if (text.len - at >= FX_WORD) {
		*valid = UINT64_MAX;
		return load(text.ptr + at);
	}
	*valid = low_bits(text.len - at);
	return load_part(text.ptr + at, text.len - at);
}

#ifndef HAVE_AMONG
static inline uint64_t
among(Word word, char a, char b, char c)
{
	return equal(word, a) | equal(word, b) | equal(word, c);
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

#ifndef HAVE_SWAP
static inline Word
swap(Word word, char old, char replacement)
{
	return put(word, equal(word, old), replacement);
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
#pragma GCC unroll 8
	for (int i = 0; i < 8; i++, mask &= mask - 1)
		*to++ = base + first_bit(mask);
	while (mask) {
#pragma GCC unroll 4
		for (int i = 0; i < 4; i++, mask &= mask - 1)
			*to++ = base + first_bit(mask);
	}
}
#endif

/* Stores the kept bytes, with `prefix` before those that are flagged. Returns the end. */
FX_INLINE char *
squeeze_prefixing(char *to, Word word, uint64_t keep, uint64_t flagged, char prefix)
{
#ifdef HAVE_SPREAD
	/* spread puts the prefix before every byte of one half; most are then squeezed out. */
	const uint64_t even = 0x5555555555555555;

	for (int half = 0; half < 2; half++) {
		uint64_t wanted =
		    _pdep_u64(flagged >> 32 * half, even) | _pdep_u64(keep >> 32 * half, ~even);

		squeeze(to, spread(word, half, prefix), wanted);
		to += count_bits(wanted);
	}
#else
	for (uint64_t left = keep | flagged; left; left &= left - 1) {
		*to = prefix;
		to += flagged >> first_bit(left) & 1;
		*to = ((char *)&word)[first_bit(left)];
		to += keep >> first_bit(left) & 1;
	}
#endif
	return to;
}

/* The bytes that a stream escapes. */
static inline uint64_t
needing_escape(Word word)
{
	return among(word, '\t', '\\', '\0') | equal(word, '\n') | equal(word, '\r');
}

#ifndef HAVE_MAYBE_NEEDING_ESCAPE
/* Those and perhaps more, if that is quicker. */
#define maybe_needing_escape needing_escape
#endif

/* Stores the kept bytes of a word, those in `escapes` escaped. Returns the end. */
FX_INLINE char *
squeeze_escaping(char *to, Word word, uint64_t keep, uint64_t escapes)
{
	if (!RARELY(escapes)) {
		squeeze(to, word, keep);
		return to + count_bits(keep);
	}
	if (RARELY(equal(word, '\0') & escapes)) {
		char bytes[FX_WORD];

		for (store(bytes, word); keep; keep &= keep - 1)
			if (escapes & keep & -keep)
				to = fx_escape_byte(to, bytes[first_bit(keep)]);
			else
				*to++ = bytes[first_bit(keep)];
		return to;
	}

	Word letters = put(word, equal(word, '\t') & escapes, 't');
	letters = put(letters, equal(word, '\n') & escapes, 'n');
	letters = put(letters, equal(word, '\r') & escapes, 'r');
	return squeeze_prefixing(to, letters, keep, escapes, '\\');
}

/* Of a field's backslashes, those that start an escape. `coded` is 1 if the first byte ends one. */
static inline uint64_t
escape_starts(uint64_t backslashes, uint64_t coded)
{
	const uint64_t even = 0x5555555555555555;
	uint64_t runs = backslashes & ~coded;
	uint64_t even_runs = runs & ~(runs + (runs & ~(runs << 1) & even));

	return (even_runs & even) | (runs & ~even_runs & ~even);
}

#endif
