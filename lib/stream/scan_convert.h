/* From marked records to stream text. A field's *bound* is the separator or record end after it. */
#ifndef FX_SCAN_CONVERT_H
#define FX_SCAN_CONVERT_H

enum { LONGEST_CONVERTED = 4 * FX_WORD }; /* a word of NULs */

static inline size_t
column_after(size_t col, uint64_t bounds, size_t period)
{
	col += count_bits(bounds);
	return col >= period ? col - period : col;
}

/* The end of the stretch that word `i` is in, or `last` if that comes first. */
static inline size_t
stretch_end(size_t i, size_t last)
{
	return fx_min(i - i % STRETCH + STRETCH, last);
}

/* Returns the bounds that are wrong. */
FX_INLINE uint64_t
fit_word(const Marks *marks, size_t i, uint64_t wanted, const Comb *comb, size_t *col)
{
	uint64_t ends = marks->ends[i] & wanted, bounds = ends | (marks->separators[i] & wanted);
	uint64_t due = deposit(comb->teeth[*col].last, bounds);

	*col = column_after(*col, bounds, comb->period);
	return due ^ ends;
}

static bool
scan_fits(const Marks *marks, size_t from, size_t to, const Comb *comb)
{
	const size_t last = (to - 1) / FX_WORD;
	uint64_t wanted = ~low_bits(from % FX_WORD), wrong = 0;
	size_t i = from / FX_WORD, col = 0;

	if (i < last) {
		wrong = fit_word(marks, i++, wanted, comb, &col);
		wanted = UINT64_MAX;
	}
	while (i < last) {
		size_t stop = stretch_end(i, last);

		if (marks->calm[i / STRETCH])
			i = stop;
#pragma GCC unroll 2
		for (; i < stop; i++)
			wrong |= fit_word(marks, i, UINT64_MAX, comb, &col);
	}
	return !(wrong | fit_word(marks, last, wanted & bits_before(to), comb, &col));
}

typedef struct {
	const char *bytes;
	Marks marks;
	Comb comb;
	size_t col;
} Converting;

FX_INLINE char *
convert_word(char *to, Converting *state, size_t i, uint64_t wanted, bool combs)
{
	Word word = load(state->bytes + i * FX_WORD);
	uint64_t ends = state->marks.ends[i], bounds = (ends | state->marks.separators[i]) & wanted;
	uint64_t keep = wanted & ~state->marks.drops[i];

	if (combs) {
		const struct Teeth *teeth = &state->comb.teeth[state->col];

		/* A bit added at a field's start carries as far as its bound. */
		keep &= (~bounds + deposit(teeth->taken, bounds << 1 | 1)) ^ ~bounds;
		ends = deposit(teeth->last_taken, bounds);
		state->col = column_after(state->col, bounds, state->comb.period);
	}

	uint64_t escapes = maybe_needing_escape(word) & keep & ~bounds;
	if (RARELY(escapes))
		escapes &= needing_escape(word);
	return squeeze_escaping(to, put(put(word, bounds, '\t'), ends, '\n'), keep, escapes);
}

FX_INLINE void
convert_words(Buffer *buf, Converting state, size_t from, size_t to, bool combs)
{
	const size_t last = (to - 1) / FX_WORD;
	uint64_t wanted = ~low_bits(from % FX_WORD);
	size_t i = from / FX_WORD;
	char *out = fx_reserve(buf, 2 * LONGEST_CONVERTED);

	if (i < last) {
		out = convert_word(out, &state, i++, wanted, combs);
		wanted = UINT64_MAX;
	}
	while (i < last) {
		size_t stop = stretch_end(i, last);

		buf->len = (size_t)(out - buf->ptr);
		out = fx_reserve(buf, (stop + 1 - i) * LONGEST_CONVERTED);
		if (state.marks.calm[i / STRETCH]) {
			if (!combs || state.comb.teeth[state.col].taken & 1)
				out = mempcpy(out, state.bytes + i * FX_WORD, (stop - i) * FX_WORD);
			i = stop;
		}
		for (; i < stop; i++)
			out = convert_word(out, &state, i, UINT64_MAX, combs);
	}
	buf->len =
	    (size_t)(convert_word(out, &state, last, wanted & bits_before(to), combs) - buf->ptr);
}

static void
scan_convert(
    Buffer *buf, const char *bytes, const Marks *marks, size_t from, size_t to, const Comb *comb)
{
	if (from == to)
		return;
	if (comb && !comb->takes_all)
		convert_words(buf, (Converting){ bytes, *marks, *comb, 0 }, from, to, true);
	else
		convert_words(buf, (Converting){ bytes, *marks, {}, 0 }, from, to, false);
}

#endif
