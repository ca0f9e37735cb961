/* From marked records to stream text. A field's *bound* is the separator or record end after it. */
#ifndef FX_SCAN_CONVERT_H
#define FX_SCAN_CONVERT_H

static inline size_t
column_after(size_t col, uint64_t bounds, size_t period)
{
	col += count_bits(bounds);
	return col >= period ? col - period : col;
}

static bool
scan_fits(const Marks *marks, size_t from, size_t to, const Comb *comb)
{
	const size_t last = (to - 1) / FX_WORD;
	uint64_t wanted = ~low_bits(from % FX_WORD), wrong = 0;

	for (size_t i = from / FX_WORD, col = 0; i <= last; i++, wanted = UINT64_MAX) {
		if (RARELY(i == last))
			wanted &= bits_before(to);

		uint64_t ends = marks->ends[i] & wanted,
		         bounds = ends | (marks->separators[i] & wanted);
		wrong |= deposit(comb->teeth[col].last, bounds) ^ ends;
		col = column_after(col, bounds, comb->period);
	}
	return !wrong;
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

	for (size_t i = from / FX_WORD; i <= last; wanted = UINT64_MAX) {
		size_t stop = fx_min(i + STRETCH - 1, last);
		char *out = fx_reserve(buf, 4 * FX_WORD * (stop + 1 - i));

		if (i < stop) {
			out = convert_word(out, &state, i++, wanted, combs);
			wanted = UINT64_MAX;
		}
		for (; i < stop; i++)
			out = convert_word(out, &state, i, UINT64_MAX, combs);
		out = convert_word(
		    out, &state, i++, stop == last ? wanted & bits_before(to) : wanted, combs);
		buf->len = (size_t)(out - buf->ptr);
	}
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
