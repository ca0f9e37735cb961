/* The scanner's loops, compiled once for each instruction set. See Scanner for what they do. */
#ifndef FX_SCAN_LOOPS_H
#define FX_SCAN_LOOPS_H

#include <stdckdint.h>

#include "stream/stream.h"

#include "stream/scan_word.h"

#include "stream/scan_cells.h"
#include "stream/scan_convert.h"
#include "stream/scan_cut.h"
#include "stream/scan_frame.h"
#include "stream/scan_utf8.h"

/* For a mask of no more than two bits. */
static inline void
list_two_bits(uint32_t *to, uint64_t mask, uint32_t base)
{
	to[0] = base + first_bit(mask);
	to[1] = base + first_bit(mask & (mask - 1));
}

static size_t
scan_offsets(const uint64_t *masks, size_t nwords, uint32_t base, uint32_t *found)
{
	uint32_t *to = found;

	for (const uint64_t *end = masks + nwords; masks < end;) {
		const uint64_t *stop = end - masks < NLANES ? end : masks + NLANES;

		if (stop == masks + NLANES) {
			Lanes all = lanes_at(masks), later = all & (all - 1);

			if (!any_lane(all)) {
				masks = stop;
				base += NLANES * FX_WORD;
			} else if (!any_lane(later & (later - 1))) {
#pragma GCC unroll 8
				for (int i = 0; i < NLANES; i++, base += FX_WORD) {
					list_two_bits(to, *masks, base);
					to += count_bits(*masks++);
				}
			}
		}
		for (; masks < stop; to += count_bits(*masks++), base += FX_WORD)
			list_bits(to, *masks, base);
	}
	return (size_t)(to - found);
}

typedef struct {
	uint32_t *ends;
	size_t nlines;
	uint64_t escapes;
	Wide wide;
} Indexing;

FX_INLINE void
index_word(Indexing *state, size_t stretch, size_t i, Word word, uint64_t valid)
{
	uint64_t lf = equal(word, '\n'), bounds = lf | equal(word, '\t');

	list_bits(state->ends, bounds, (uint32_t)(stretch + i * FX_WORD + 1));
	state->ends += count_bits(bounds);
	state->nlines += count_bits(lf);
	state->escapes |= maybe_needing_escape(word) & ~bounds & valid;
	note_wide(&state->wide, i, word);
}

static Survey
scan_index(Text lines, uint32_t *ends)
{
	Indexing state = { .ends = ends };
	bool utf8 = true;
	uint64_t valid;

	for (size_t stretch = 0; lines.len > 0 && stretch <= lines.len; stretch += FX_STRETCH) {
		size_t nfull = fx_min((lines.len - stretch) / FX_WORD, STRETCH);

		if (nfull == STRETCH && !state.wide.previous &&
		    calm_of(lines.ptr + stretch, '\\', '\\') == FX_CALM_ASCII)
			continue;
		state.wide.words = 0;
		for (size_t i = 0; i < nfull; i++)
			index_word(&state, stretch, i, load(lines.ptr + stretch + i * FX_WORD),
			    UINT64_MAX);
		if (nfull < STRETCH) {
			Word last = load_from(lines, stretch + nfull * FX_WORD, &valid);

			index_word(&state, stretch, nfull, last, valid);
		}
		utf8 &= check_wide(lines, stretch, state.wide.words) == SIZE_MAX;
	}
	return (Survey){ (size_t)(state.ends - ends), state.nlines, state.escapes != 0, utf8 };
}

FX_INLINE uint64_t
members(Text text, size_t at, ByteSet set)
{
	uint64_t valid;
	Word word = load_from(text, at, &valid);
	uint64_t mask = among(word, set.any[0], set.any[1], set.any[2]) | equal(word, set.any[3]);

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

/* Passes over parts that hold none of the first `count` of some bytes. */
FX_INLINE size_t
skip_parts_without(Text text, const char *any, size_t count)
{
	size_t at = 0;

	for (; text.len - at >= PART_BYTES; at += PART_BYTES) {
		Lanes found = {};

#pragma GCC unroll 4
		for (size_t i = 0; i < PART_BYTES; i += sizeof(Bytes))
#pragma GCC unroll 4
			for (size_t nth = 0; nth < count; nth++)
				found |= (Lanes)(bytes_at(text.ptr + at + i) == (uint8_t)any[nth]);
		if (any_lane(found))
			break;
	}
	return at;
}

static bool
scan_holds(Text text, ByteSet set)
{
	bool pair = set.any[1] == set.any[2] && set.any[1] == set.any[3];
	size_t at = set.below ? 0
	            : pair    ? skip_parts_without(text, set.any, 2)
	                      : skip_parts_without(text, set.any, 4);

	for (; at < text.len; at += FX_WORD)
		if (members(text, at, set))
			return true;
	return false;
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
			buf->len += (size_t)(squeeze_escaping(to, word, valid, escapes) - to);
		} else {
			store(to, word);
			buf->len += fx_min(value.len - at, FX_WORD);
		}
	}
}

/* Whether an escape is \x00, or \N as a whole field. An LF follows somewhere. */
static inline bool
is_long_or_null(const char *text, size_t code)
{
	const char *at = text + code;

	if (*at == 'x')
		return at[1] == '0' && at[2] == '0';
	return *at == 'N' && (at[1] == '\t' || at[1] == '\n') &&
	       (code == 1 || at[-2] == '\t' || at[-2] == '\n');
}

static size_t
scan_valid_escapes(Text lines)
{
	uint64_t coded = 0, after_end = 1, valid;

	for (size_t at = 0; at < lines.len; at += FX_WORD) {
		Word word = load_from(lines, at, &valid);
		uint64_t backslashes = equal(word, '\\'), ends = among(word, '\t', '\n', '\n');
		uint64_t starts = escape_starts(backslashes, coded), codes = starts << 1 | coded;
		uint64_t nulls =
		    (starts & (ends << 1 | after_end)) << 1 & equal(word, 'N') & ends >> 1;
		uint64_t known = backslashes | among(word, 't', 'n', 'r') | nulls;

		for (uint64_t left = (codes & ~known) | (among(word, '\r', '\0', '\0') & valid);
		    RARELY(left); left &= left - 1) {
			bool code = codes & left & -left;

			if (!code || !is_long_or_null(lines.ptr, at + first_bit(left)))
				return at + first_bit(left) - code;
		}
		coded = starts >> 63;
		after_end = ends >> 63;
	}
	return lines.len;
}

#define SCANNER(name) \
	{ name, scan_index, scan_valid_utf8, scan_find, scan_holds, scan_escape, scan_unescape, \
		scan_valid_escapes, scan_double_quotes, scan_cells, scan_offsets, &cutting, \
		scan_mark, scan_count_lines, scan_fits, scan_convert }

#endif
