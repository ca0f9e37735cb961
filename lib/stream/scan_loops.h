/* The scanner's loops, compiled once for each instruction set. See Scanner for what they do. */
#ifndef FX_SCAN_LOOPS_H
#define FX_SCAN_LOOPS_H

#include "stream/stream.h"

#include "stream/scan_word.h"

#include "stream/scan_cut.h"
#include "stream/scan_frame.h"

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

FX_INLINE void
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
	Utf8 state = {};
	uint64_t valid;

	for (size_t at = 0; at < text.len; at += FX_WORD) {
		Word word = load_from(text, at, &valid);

		if (less(word, 0) | state.owed)
			check_utf8(word, text.ptr + at, &state);
		if (state.wrong || (state.owed && text.len - at == FX_WORD))
			return at;
	}
	return text.len;
}

static size_t
scan_offsets(const uint64_t *masks, size_t nwords, uint32_t base, uint32_t *found)
{
	size_t n = 0;

	for (size_t i = 0; i < nwords;) {
		size_t end = fx_min(i + 8, nwords);

		if (end == i + 8 && equal(load((const char *)(masks + i)), 0) == UINT64_MAX)
			i = end;
		for (; i < end; i++) {
			list_bits(found + n, masks[i], base + (uint32_t)i * FX_WORD);
			n += count_bits(masks[i]);
		}
	}
	return n;
}

/* Checks the words of a stretch that hold more than ASCII: `wide` has a bit for each. */
FX_INLINE void
check_wide_words(Text text, size_t stretch, uint64_t wide, Utf8 *state)
{
	uint64_t valid;

	/* A character that runs on into a word that is all ASCII is cut short. */
	state->wrong |= wide & 1 ? 0 : state->owed;
	for (uint64_t left = wide; left; left &= left - 1) {
		unsigned i = first_bit(left);
		size_t at = stretch + FX_WORD * i;

		check_utf8(load_from(text, at, &valid), text.ptr + at, state);
		state->wrong |= ~wide >> 1 >> i & 1 ? state->owed : 0;
	}
}

static Survey
scan_index(Text lines, uint32_t *ends)
{
	Survey survey = {};
	Utf8 utf8 = {};
	uint64_t escapes = 0, found[STRETCH];

	for (size_t stretch = 0; stretch < lines.len; stretch += STRETCH * FX_WORD) {
		size_t nwords = fx_min((lines.len - stretch + FX_WORD - 1) / FX_WORD, STRETCH);
		uint64_t wide = 0, valid;

		for (size_t i = 0; i < nwords; i++) {
			Word word = load_from(lines, stretch + i * FX_WORD, &valid);
			uint64_t lf = equal(word, '\n');

			found[i] = lf | equal(word, '\t');
			survey.nlines += count_bits(lf);
			escapes |= among(word, '\\', '\r', '\0') & valid;
			wide |= (uint64_t)(less(word, 0) != 0) << i;
		}
		survey.nfields +=
		    scan_offsets(found, nwords, (uint32_t)stretch + 1, ends + survey.nfields);
		check_wide_words(lines, stretch, wide, &utf8);
	}
	survey.escaped = escapes != 0;
	survey.utf8 = !(utf8.wrong | utf8.owed);
	return survey;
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
			buf->len += (size_t)(squeeze_escaping(to, word, valid, escapes) - to);
		} else {
			store(to, word);
			buf->len += fx_min(value.len - at, FX_WORD);
		}
	}
}

/* What a word of a field leaves to the next: a code, and the zeros of \x00. */
typedef struct {
	uint64_t coded, zeros;
} Unescaping;

/* Puts each escape's byte in place of its code, and takes the rest of it out of `keep`. */
FX_INLINE Word
unescape_word(Word word, uint64_t *keep, Unescaping *state)
{
	uint64_t starts = escape_starts(equal(word, '\\'), state->coded);
	uint64_t codes = starts << 1 | state->coded, nul = equal(word, 'x') & codes;
	Word plain = put(word, equal(word, 't') & codes, '\t');

	*keep &= ~(starts | nul << 1 | nul << 2 | state->zeros);
	*state = (Unescaping){ starts >> 63, nul >> 63 | nul >> 62 };
	plain = put(plain, equal(word, 'n') & codes, '\n');
	plain = put(plain, equal(word, 'r') & codes, '\r');
	return put(plain, nul, '\0');
}

static char *
scan_unescape(char *to, Text field)
{
	Unescaping state = {};
	uint64_t keep;

	for (size_t at = 0; at < field.len; at += FX_WORD) {
		Word plain = unescape_word(load_from(field, at, &keep), &keep, &state);

		squeeze(to, plain, keep);
		to += count_bits(keep);
	}
	return to;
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

static char *
scan_cell(char *start, Text field, char separator, bool quoted)
{
	Unescaping state = {};
	char *to = start + 1;

	for (size_t at = 0; at < field.len; at += FX_WORD) {
		uint64_t keep = low_bits(field.len - at);
		Word plain = unescape_word(load(field.ptr + at), &keep, &state);
		uint64_t quotes = equal(plain, '"') & keep;

		quoted |= (quotes | (among(plain, separator, '\n', '\r') & keep)) != 0;
		to = squeeze_prefixing(to, plain, keep, quotes, '"');
	}
	if (!quoted)
		return (char *)memmove(start, start + 1, (size_t)(to - start - 1)) +
		       (to - start - 1);
	*start = *to = '"';
	return to + 1;
}

#define SCANNER(name) \
	{ name, scan_index, scan_valid_utf8, scan_find, scan_holds, scan_replace, scan_escape, \
		scan_unescape, scan_valid_escapes, scan_cell, scan_offsets, &cutting, scan_mark, \
		scan_convert, scan_count_breaks }

#endif
