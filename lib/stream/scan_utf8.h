/* UTF-8. Each byte is judged by the three before it, so any word can be checked by itself. */
#ifndef FX_SCAN_UTF8_H
#define FX_SCAN_UTF8_H

enum { LOOK_BACK = 3 };

#ifndef HAVE_BREAKS_UTF8
FX_INLINE bool
breaks_utf8(const char *word)
{
	Lanes wrong = {};

#pragma GCC unroll 4
	for (const char *at = word; at < word + FX_WORD; at += sizeof(Bytes)) {
		Bytes byte = bytes_at(at), before = bytes_at(at - 1);
		SignedBytes order = (SignedBytes)byte; /* bytes that follow a lead are the least */
		auto due =
		    (before >= 0xC0) | (bytes_at(at - 2) >= 0xE0) | (bytes_at(at - 3) >= 0xF0);
		auto follows = order < (int8_t)0xC0;
		/* No overlong form, no surrogate, nothing past U+10FFFF. */
		auto barred = ((byte & 0xFE) == 0xC0) | (byte > 0xF4) |
		              (before == (0xE0 | ((Bytes)(order > (int8_t)0x9F) & 0x0D))) |
		              (before == (0xF0 | ((Bytes)(order > (int8_t)0x8F) & 0x04)));

		wrong |= (Lanes)((due ^ follows) | barred);
	}
	return any_lane(wrong);
}
#endif

/* For a word that the text does not fill, or that has nothing before it. */
static bool
edge_breaks_utf8(Text text, size_t at)
{
	char padded[LOOK_BACK + FX_WORD] = {};
	uint64_t valid;

	if (at > 0)
		memcpy(padded, text.ptr + at - LOOK_BACK, LOOK_BACK);
	store(padded + LOOK_BACK, load_from(text, at, &valid));
	return breaks_utf8(padded + LOOK_BACK);
}

/* The words of a stretch that hold more than ASCII or follow such a byte, a bit for each. */
typedef struct {
	uint64_t words, previous;
} Wide;

FX_INLINE void
note_wide(Wide *wide, size_t i, Word word)
{
	uint64_t bytes = less(word, 0);

	wide->words |= (uint64_t)((bytes | wide->previous >> 63) != 0) << i;
	wide->previous = bytes;
}

/* The offset of the first of them that is wrong, or SIZE_MAX. */
static inline size_t
check_wide(Text text, size_t stretch, uint64_t words)
{
	for (; words; words &= words - 1) {
		size_t at = stretch + FX_WORD * first_bit(words);

		if (RARELY(at == 0 || text.len - at < FX_WORD) ? edge_breaks_utf8(text, at)
		                                               : breaks_utf8(text.ptr + at))
			return at;
	}
	return SIZE_MAX;
}

/* The last word is never full, and may be empty, so that a character that is cut short shows. */
static size_t
scan_valid_utf8(Text text)
{
	Wide wide = {};
	uint64_t valid;

	for (size_t stretch = 0; text.len > 0 && stretch <= text.len; stretch += FX_STRETCH) {
		size_t nfull = fx_min((text.len - stretch) / FX_WORD, STRETCH), wrong;

		wide.words = 0;
#pragma GCC unroll 4
		for (size_t i = 0; i < nfull; i++)
			note_wide(&wide, i, load(text.ptr + stretch + i * FX_WORD));
		if (nfull < STRETCH)
			note_wide(&wide, nfull, load_from(text, stretch + nfull * FX_WORD, &valid));
		if ((wrong = check_wide(text, stretch, wide.words)) < SIZE_MAX)
			return wrong < text.len ? wrong : wrong - FX_WORD;
	}
	return text.len;
}

#endif
