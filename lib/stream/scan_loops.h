/* The scanner's loops, compiled once for each instruction set. See Scanner for what they do. */
#ifndef FX_SCAN_LOOPS_H
#define FX_SCAN_LOOPS_H

#include "stream/stream.h"

#include "stream/scan_word.h"

#include "stream/scan_frame.h"

typedef struct {
	uint64_t wrong;
	uint64_t owed;     /* continuation bytes due at the start of the next word */
	uint8_t long_lead; /* the last byte of this word, if a character of 3 or 4 bytes runs on */
} Utf8;

/* The bytes from `low` to `high`, both of them past ASCII. */
static inline uint64_t
within(Word word, int low, int high)
{
	return less(word, (int8_t)(high + 1)) & ~less(word, (int8_t)low);
}

/* The bytes that follow `lead`. */
static inline uint64_t
after(Word word, uint8_t lead, const Utf8 *state)
{
	return equal(word, (char)lead) << 1 | (state->long_lead == lead);
}

static ALWAYS_INLINE void
check_utf8(Word word, const char *bytes, Utf8 *state)
{
	uint64_t follower = less(word, (int8_t)0xC0), lead2 = within(word, 0xC2, 0xDF);
	uint64_t others = less(word, 0) & ~(follower | lead2);
	uint64_t due = lead2 << 1 | state->owed;

	state->owed = lead2 >> 63;
	if (RARELY(others | state->long_lead)) {
		uint64_t lead4 = within(word, 0xF0, 0xF4), lead34 = within(word, 0xE0, 0xF4);
		uint64_t below_90 = less(word, (int8_t)0x90), below_a0 = less(word, (int8_t)0xA0);

		due |= lead34 << 1 | lead34 << 2 | lead4 << 3;
		state->owed |= lead34 >> 63 | lead34 >> 62 | lead4 >> 61;
		/* No overlong form, no surrogate, nothing past U+10FFFF. */
		state->wrong |= (others & ~lead34) | (after(word, 0xE0, state) & below_a0) |
		                (after(word, 0xED, state) & ~below_a0) |
		                (after(word, 0xF0, state) & below_90) |
		                (after(word, 0xF4, state) & ~below_90);
		state->long_lead = lead34 >> 63 ? (uint8_t)bytes[63] : 0;
	}
	state->wrong |= due ^ follower;
}

static size_t
scan_valid_utf8(Text text)
{
	Utf8 state = { 0 };
	size_t at = 0;

	for (; text.len - at >= FX_WORD; at += FX_WORD) {
		check_utf8(load(text.ptr + at), text.ptr + at, &state);
		if (state.wrong)
			return at;
	}
	check_utf8(load_part(text.ptr + at, text.len - at), text.ptr + at, &state);
	return !state.wrong ? text.len : at < text.len ? at : at - FX_WORD;
}

typedef struct {
	uint32_t *ends;
	size_t nlines;
	uint64_t backslashes, controls;
	Utf8 utf8;
} Indexing;

static ALWAYS_INLINE void
index_word(Indexing *state, Word word, Text lines, size_t at, uint64_t valid)
{
	uint64_t lf = equal(word, '\n'), ends = lf | equal(word, '\t');

	list_bits(state->ends, ends, (uint32_t)at + 1);
	state->ends += count_bits(ends);
	state->nlines += count_bits(lf);
	state->backslashes |= equal(word, '\\');
	state->controls |= less(word, '\r' + 1) & ~less(word, 0) & ~ends & valid;
	check_utf8(word, lines.ptr + at, &state->utf8);
}

static Survey
scan_index(Text lines, uint32_t *ends)
{
	Indexing state = { .ends = ends };
	size_t at = 0;

	for (; lines.len - at >= FX_WORD; at += FX_WORD)
		index_word(&state, load(lines.ptr + at), lines, at, UINT64_MAX);
	index_word(
	    &state, load_part(lines.ptr + at, lines.len - at), lines, at, low_bits(lines.len - at));
	return (Survey){ (size_t)(state.ends - ends), state.nlines, state.backslashes != 0,
		state.controls != 0, state.utf8.wrong == 0 };
}

/* The next word of a text. `valid` gets a bit for each byte of it that is in the text. */
static ALWAYS_INLINE Word
load_from(Text text, size_t at, uint64_t *valid)
{
	*valid = low_bits(text.len - at);
	return text.len - at >= FX_WORD ? load(text.ptr + at)
	                                : load_part(text.ptr + at, text.len - at);
}

static ALWAYS_INLINE uint64_t
members(Text text, size_t at, ByteSet set)
{
	uint64_t valid;
	Word word = load_from(text, at, &valid);
	uint64_t mask = equal(word, set.any[0]) | equal(word, set.any[1]) |
	                equal(word, set.any[2]) | equal(word, set.any[3]);

	if (set.below)
		mask |= less(word, (int8_t)set.below) & ~less(word, 0);
	return mask & valid;
}

static size_t
scan_find(Text text, ByteSet set, uint32_t *found)
{
	size_t n = 0;

	for (size_t at = 0; at < text.len; at += FX_WORD) {
		uint64_t mask = members(text, at, set);

		list_bits(found + n, mask, (uint32_t)at);
		n += count_bits(mask);
	}
	return n;
}

static bool
scan_holds(Text text, ByteSet set)
{
	for (size_t at = 0; at < text.len; at += FX_WORD)
		if (members(text, at, set))
			return true;
	return false;
}

static void
scan_replace(char *to, Text text, char old, char replacement)
{
	for (size_t at = 0; at < text.len; at += FX_WORD) {
		uint64_t valid;
		Word word = load_from(text, at, &valid);

		store(to + at, put(word, equal(word, old), replacement));
	}
}

static void
scan_escape(Buffer *buf, Text value)
{
	for (size_t at = 0; at < value.len; at += FX_WORD) {
		uint64_t valid;
		Word word = load_from(value, at, &valid);
		uint64_t escapes = needing_escape(word) & valid;
		char *to = fx_reserve(buf, 4 * FX_WORD);

		if (escapes) {
			buf->len +=
			    (size_t)(squeeze_escaping(to, word, value.ptr + at, valid, escapes) -
			             to);
		} else {
			store(to, word);
			buf->len += fx_min(value.len - at, FX_WORD);
		}
	}
}

static size_t
scan_offsets(const uint64_t *masks, size_t nwords, uint32_t base, uint32_t *found)
{
	size_t n = 0;

	for (size_t i = 0; i < nwords; i++, base += FX_WORD) {
		list_bits(found + n, masks[i], base);
		n += count_bits(masks[i]);
	}
	return n;
}

static void
scan_classify(Text text, Classes classes)
{
	for (size_t i = 0; i * FX_WORD < text.len; i++) {
		Word word = load(text.ptr + i * FX_WORD);
		uint64_t wide = less(word, 0);
		uint64_t ends = equal(word, '\n') | equal(word, '\r') | equal(word, '\f');

		classes.inked[i] = ~equal(word, ' ');
		classes.wide[i] = wide;
		classes.odd[i] = (less(word, ' ') & ~wide & ~ends) | equal(word, '\\');
	}
}

#define SCANNER(name) \
	{ \
		name, scan_index, scan_valid_utf8, scan_find, scan_holds, scan_replace, \
		    scan_escape, scan_offsets, scan_classify, scan_mark, scan_convert \
	}

#endif
