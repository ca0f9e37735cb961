/* Short texts, a word at a time. Each must be valid UTF-8, with FX_SLACK after it. */
#ifndef FX_CHARACTERS_H
#define FX_CHARACTERS_H

#include <endian.h>

#include "stream/text.h"

static inline size_t
fx_character_len(char lead)
{
	return (uint8_t)lead < 0x80 ? 1 : (uint8_t)lead < 0xE0 ? 2 : (uint8_t)lead < 0xF0 ? 3 : 4;
}

static inline int32_t
fx_character_at(const char *at)
{
	size_t len = fx_character_len(*at);
	int32_t code = len == 1 ? *at : *at & 0x7F >> len;

	for (size_t i = 1; i < len; i++)
		code = code << 6 | (at[i] & 0x3F);
	return code;
}

/* Eight bytes from an offset, with zeros in place of those past the end. */
static inline uint64_t
fx_word_at(Text text, size_t at)
{
	static const unsigned char masks[16] = { 255, 255, 255, 255, 255, 255, 255, 255 };
	uint64_t word, mask;

	memcpy(&word, text.ptr + at, 8);
	memcpy(&mask, masks + 8 - fx_min(text.len - at, 8), 8);
	return word & mask;
}

/* This one needs no slack. */
static inline bool
fx_is_ascii(Text text)
{
	uint64_t word = 0;

	if (text.len < sizeof word) {
		for (size_t at = 0; at < text.len; at++)
			word |= (uint8_t)text.ptr[at];
	} else {
		for (size_t at = 0; at < text.len && !(word & FX_EACH_BYTE(0x80));
		    at += sizeof word)
			memcpy(&word, text.ptr + fx_min(at, text.len - sizeof word), sizeof word);
	}
	return !(word & FX_EACH_BYTE(0x80));
}

static inline size_t
fx_count_characters(Text text)
{
	size_t count = text.len;

	for (size_t at = 0; at < text.len; at += 8) {
		uint64_t word = fx_word_at(text, at);
		uint64_t continuing = word >> 7 & ~(word >> 6) & FX_EACH_BYTE(1);

		count -= continuing * FX_EACH_BYTE(1) >> 56;
	}
	return count;
}

/* The length of the first `count` characters, or of all if there are fewer. */
static inline size_t
fx_prefix_len(Text text, size_t count)
{
	size_t at = 0;

	while (count > 0 && at < text.len) {
		size_t step = fx_min(count, 8);

		if (fx_word_at(text, at) & FX_EACH_BYTE(0x80))
			at += fx_character_len(text.ptr[at]), count--;
		else
			at += step, count -= step;
	}
	return fx_min(at, text.len);
}

static inline bool
fx_same_text(Text a, Text b)
{
	if (a.len == 0 || b.len == 0)
		return a.len == b.len;

	bool begins_alike = ((fx_word_at(a, 0) ^ fx_word_at(b, 0)) | (a.len ^ b.len)) == 0;
	return b.len <= 8 ? begins_alike : begins_alike && memcmp(a.ptr, b.ptr, b.len) == 0;
}

enum { FX_STRIDE = 32 };

/*
 * A bit for each of the FX_STRIDE bytes from an offset that lies in a range. The range must be one
 * byte, or start at a multiple of 16 as the digits do.
 */
static inline uint32_t
fx_places_in(char first, char last, Text text, size_t at)
{
	const uint64_t low = FX_EACH_BYTE(0x7F), base = FX_EACH_BYTE((uint8_t)first);
	const uint64_t carry = FX_EACH_BYTE((uint8_t)(0x7F - (first ^ last)));
	uint64_t places = 0, word;

#pragma GCC unroll 4
	for (size_t i = 0; i < FX_STRIDE; i += sizeof word) {
		memcpy(&word, text.ptr + at + i, sizeof word);
		word = le64toh(word) ^ base;
		places |= ~(((word & low) + carry) | word | low) * 0x0002040810204081 >> 56 << i;
	}
	return (uint32_t)(places & ((1ULL << fx_min(text.len - at, FX_STRIDE)) - 1));
}

/* The top bit of each byte, in the order that they have in memory. */
static inline uint32_t
fx_byte_flags(uint64_t word)
{
	return (uint32_t)((le64toh(word) & FX_EACH_BYTE(0x80)) * 0x0002040810204081 >> 56);
}

/*
 * Where a part that is not empty first occurs, or NULL. The part needs no slack. It is compared
 * only where its first and last bytes are both in place.
 */
static inline const char *
fx_find_text(Text text, Text part)
{
	typedef int8_t Bytes __attribute__((vector_size(16)));
	const int8_t first = (int8_t)part.ptr[0], last = (int8_t)part.ptr[part.len - 1];

	if (part.len > text.len)
		return nullptr;
	if (part.len == 1)
		return memchr(text.ptr, first, text.len);
	if (part.len > FX_STRIDE) /* lest the comparisons cost the product of the lengths */
		return memmem(text.ptr, text.len, part.ptr, part.len);
	for (const char *at = text.ptr, *latest = at + text.len - part.len; at <= latest;
	    at += sizeof(Bytes)) {
		Bytes firsts, lasts;
		uint64_t words[2];

		memcpy(&firsts, at, sizeof firsts);
		memcpy(&lasts, at + part.len - 1, sizeof lasts);
		firsts = (firsts == first) & (lasts == last);
		memcpy(words, &firsts, sizeof words);

		if (!(words[0] | words[1]))
			continue;
		for (uint32_t bits = fx_byte_flags(words[0]) | fx_byte_flags(words[1]) << 8; bits;
		    bits &= bits - 1) {
			const char *found = at + __builtin_ctz(bits);

			if (found <= latest && memcmp(found, part.ptr, part.len) == 0)
				return found;
		}
	}
	return nullptr;
}

/* As fx_copy, but the source may end where the copy begins, as it can in an arena. */

static inline char *
fx_copy_short(char *to, Text up_to_a_stride)
{
	char bytes[FX_STRIDE];

	memcpy(bytes, up_to_a_stride.ptr, sizeof bytes);
	memcpy(to, bytes, sizeof bytes);
	return to + up_to_a_stride.len;
}

static inline char *
fx_copy_near(char *to, Text text)
{
	return text.len <= FX_STRIDE ? fx_copy_short(to, text) : mempcpy(to, text.ptr, text.len);
}

#endif
