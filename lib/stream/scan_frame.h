/*
 * The framer's work on masks: the only place that knows how delimited text is quoted.
 *
 * The parity of the quotes tells which bytes are inside them. That holds only if each opening
 * quote starts a field or doubles a closing one; any other is text, so it is taken out of the mask
 * and the parity is found again. Text straight after a closing quote is a flaw.
 */
#ifndef FX_SCAN_FRAME_H
#define FX_SCAN_FRAME_H

/* The bytes of a word that could have a meaning, if they turn out not to be quoted. */
typedef struct {
	uint64_t quote, separator, end;
	uint64_t tail; /* the rest of a separator or a line end, and padding */
	uint64_t drop; /* quoted or not */
} Candidates;

/* What the word before leaves to this one. Each is a mask, most of them of the lowest bit. */
typedef struct {
	uint64_t field_start, after_separator;
	uint64_t escaped, tail;
} Carry;

/*
 * The candidates of a stretch of words, from [1]; [0] is of the word before. They are gathered a
 * word at a time, and then resolved several words at a time, as lanes of a vector.
 */
typedef struct {
	uint64_t quote[STRETCH + 1], separator[STRETCH + 1], end[STRETCH + 1], tail[STRETCH + 1];
	uint64_t drop[STRETCH + 1];
} Stretch;

/* The runs of `members` that begin at one of `starts`. */
static inline uint64_t
runs_from(uint64_t starts, uint64_t members)
{
	return (((members + (starts & members)) ^ members) | starts) & members;
}

static inline void
apply_escapes(Candidates *found, Carry *carry, Word word, const char *bytes, const Dialect *dialect)
{
	uint64_t literal = carry->escaped;

	carry->escaped = 0;
	for (uint64_t left = equal(word, dialect->escape); left; left &= left - 1) {
		uint64_t bit = left & -left;
		char next = bytes[first_bit(left) + 1];
		bool separator = dialect->separator.len > 0 && next == *dialect->separator.ptr;

		if (!(literal & bit) && next != '\0' &&
		    (separator || next == dialect->quote || next == dialect->escape ||
		        next == '\n' || next == '\r')) {
			found->drop |= bit;
			literal |= bit << 1;
			carry->escaped = bit >> 63;
		}
	}
	found->quote &= ~literal;
	found->separator &= ~literal;
	found->end &= ~literal;
	found->tail &= ~literal;
	found->drop &= ~literal;
}

static inline void
match_long_separators(Candidates *found, Carry *carry, const char *bytes, Text separator)
{
	uint64_t left = found->separator, rest = low_bits(separator.len) - 1;

	found->separator = 0;
	found->tail |= carry->tail;
	carry->tail = 0;
	for (; (left &= ~found->tail); left &= left - 1) {
		unsigned at = first_bit(left);
		size_t same = 1;

		while (same < separator.len && bytes[at + same] == separator.ptr[same])
			same++;
		if (same == separator.len) {
			found->separator |= UINT64_C(1) << at;
			found->tail |= rest << at;
			carry->tail = rest >> 1 >> (63 - at);
		}
	}
}

static inline void
apply_dialect(Candidates *found, Carry *carry, Word word, const char *bytes, const Dialect *dialect)
{
	if (dialect->form_feed)
		found->end |= equal(word, '\f');

	if (dialect->escape)
		apply_escapes(found, carry, word, bytes, dialect);
	if (dialect->separator.len > 1)
		match_long_separators(found, carry, bytes, dialect->separator);

	uint64_t space = equal(word, ' ') & ~(found->separator | found->tail);
	if (dialect->loose)
		found->tail |= runs_from(
		    (found->separator | found->tail | found->end) << 1 | carry->field_start, space);
	else if (dialect->padded)
		found->tail |= (found->separator << 1 | carry->after_separator) & space;
	carry->after_separator = found->separator >> 63;
	carry->field_start = (found->separator | found->tail | found->end) >> 63;
}

/*
 * For a stretch, in whole lanes: the last byte of each line end, and the CRs that belong to a
 * following LF. Those are one, or two where a program has converted CRLF again.
 */
FX_INLINE void
find_line_ends(const char *bytes, size_t nwords, bool cr_is_text, uint64_t *ends, uint64_t *tails)
{
	uint64_t lfs[STRETCH + NLANES + 1], crs[STRETCH + NLANES + 1];

#pragma GCC unroll 4
	for (size_t i = 0; i <= nwords; i++) {
		Word word = load(bytes + i * FX_WORD);

		lfs[i] = equal(word, '\n');
		crs[i] = equal(word, '\r');
	}
	store_lanes(lfs + nwords + 1, (Lanes){});
	store_lanes(crs + nwords + 1, (Lanes){});
	for (size_t i = 0; i < nwords; i += NLANES) {
		Lanes lf = lanes_at(lfs + i), next_lf = lanes_at(lfs + i + 1);
		Lanes cr = lanes_at(crs + i), next_cr = lanes_at(crs + i + 1);
		Lanes before_crlf = (cr >> 1 | next_cr << 63) & (lf >> 2 | next_lf << 62);
		Lanes tail = cr & (lf >> 1 | next_lf << 63 | before_crlf);

		store_lanes(ends + i, cr_is_text ? lf : lf | (cr ^ tail));
		store_lanes(tails + i, tail);
	}
}

FX_INLINE void
gather_word(Stretch *stretch, size_t i, const char *bytes, const Dialect *dialect, Carry *carry,
    bool ordinary)
{
	Word word = load(bytes);
	Candidates found = { .end = stretch->end[i], .tail = stretch->tail[i] };

	if (ordinary || dialect->quote)
		found.quote = equal(word, dialect->quote);
	if (ordinary || dialect->separator.len > 0)
		found.separator = equal(word, *dialect->separator.ptr);
	if (!ordinary) {
		apply_dialect(&found, carry, word, bytes, dialect);
		stretch->end[i] = found.end;
		stretch->tail[i] = found.tail;
		stretch->drop[i] = found.drop;
	}
	stretch->quote[i] = found.quote;
	stretch->separator[i] = found.separator;
}

static inline Lanes
boundaries(const Stretch *stretch, size_t i)
{
	return lanes_at(stretch->separator + i) | lanes_at(stretch->end + i) |
	       lanes_at(stretch->tail + i);
}

/* Takes the first stray quote for text. */
static inline void
unquote(Stretch *stretch, size_t i, Lanes stray)
{
	size_t lane = 0;

	while (!stray[lane])
		lane++;
	stretch->quote[i + lane] ^= stray[lane] & -stray[lane];
}

/*
 * Marks the words from `first` on. `open` is all bits if a quote is; it returns that for their end.
 */
FX_INLINE uint64_t
resolve(Stretch *stretch, size_t nwords, uint64_t open, Marks *result, size_t first, bool ordinary)
{
	Marks marks = *result;
	Lanes any_break = {};

	for (size_t i = 1; i <= nwords;) {
		Lanes quote = lanes_at(stretch->quote + i), boundary = boundaries(stretch, i);
		Lanes own = parity(quote);
		uint64_t turns = top_bits(own);

#pragma GCC unroll 3
		for (int shift = 1; shift < NLANES; shift *= 2)
			turns ^= turns << shift;
		turns = turns << 1 ^ open;

		Lanes before = lanes_of(turns), inside = own ^ before;
		Lanes after_close =
		    (quote & ~inside) << 1 | (lanes_at(stretch->quote + i - 1) & ~before) >> 63;
		Lanes field_start = boundary << 1 | boundaries(stretch, i - 1) >> 63;
		Lanes stray = quote & inside & ~(field_start | after_close);
		Lanes end = lanes_at(stretch->end + i), flaws = after_close & ~(boundary | quote);
		Lanes drops = (quote & ~after_close) | (lanes_at(stretch->tail + i) & ~inside);
		size_t at = first + i - 1;

		if (RARELY(any_lane(stray | flaws) || marks.flawed_from < SIZE_MAX)) {
			if (any_lane(stray)) {
				unquote(stretch, i, stray);
				marks.text_quotes = true;
				continue;
			}
			marks.flawed_from = fx_min(marks.flawed_from, at * FX_WORD);
			store_lanes(marks.flaws + at, flaws);
		}
		if (!ordinary)
			drops |= lanes_at(stretch->drop + i);
		store_lanes(marks.ends + at, end & ~inside);
		store_lanes(marks.separators + at, lanes_at(stretch->separator + i) & ~inside);
		store_lanes(marks.drops + at, drops);
		any_break |= end & inside;
		open = -(turns >> NLANES & 1);
		i += NLANES;
	}
	marks.multiline |= any_lane(any_break);
	*result = marks;
	return open;
}

static inline void
clear_stretch(uint64_t *masks)
{
	memset(masks, 0, sizeof(uint64_t[STRETCH]));
}

/*
 * One pass over a whole stretch of an ordinary dialect, on the guess that it holds no CR and,
 * without `quotes`, no quote. Returns whether that is so.
 */
FX_INLINE bool
gather_guessing(
    const char *bytes, Dialect dialect, uint64_t *ends, uint64_t *separators, uint64_t *quotes)
{
	const char separator = *dialect.separator.ptr, unwanted = quotes ? '\r' : dialect.quote;
	Lanes found = {};

#pragma GCC unroll 2
	for (size_t i = 0; i < STRETCH; i++, bytes += FX_WORD) {
		Word word = load(bytes);

#pragma GCC unroll 4
		for (const char *at = bytes; at < bytes + FX_WORD; at += sizeof(Bytes))
			found |=
			    (Lanes)((bytes_at(at) == '\r') | (bytes_at(at) == (uint8_t)unwanted));
		ends[i] = equal(word, '\n');
		separators[i] = equal(word, separator);
		if (quotes)
			quotes[i] = equal(word, dialect.quote);
	}
	return !any_lane(found);
}

/*
 * What the text has held so far. With the first, no quote is open; with either, no tail is marked.
 */
typedef enum { NO_QUOTE_OR_CR, NO_CR, ANYTHING } Guess;

/* Marks a whole stretch that needs no resolving, being calm or free of quotes; else false. */
FX_INLINE bool
mark_simple(const char *bytes, Dialect dialect, const Marks *marks, size_t first, Guess *guess)
{
	Calm *calm = &marks->calm[first / STRETCH], before = *calm;

	if ((*calm = calm_of(bytes, dialect.quote, *dialect.separator.ptr)) != FX_BUSY) {
		if (before == FX_BUSY) {
			clear_stretch(marks->ends + first);
			clear_stretch(marks->separators + first);
			clear_stretch(marks->drops + first);
		}
		return true;
	}
	if (*guess != NO_QUOTE_OR_CR)
		return false;
	clear_stretch(marks->drops + first);
	if (!gather_guessing(
	        bytes, dialect, marks->ends + first, marks->separators + first, nullptr))
		*guess = NO_CR;
	return *guess == NO_QUOTE_OR_CR;
}

FX_INLINE void
mark_words(Text text, Dialect dialect, Marks *marks, bool ordinary)
{
	const size_t nwords = count_words(text.len);
	Guess guess = ordinary ? NO_QUOTE_OR_CR : ANYTHING;
	Carry carry = { .field_start = 1 };
	uint64_t open = 0;
	Stretch stretch;

	stretch.quote[0] = stretch.separator[0] = 0;
	stretch.end[0] = UINT64_MAX;
	memset(stretch.tail, 0, sizeof stretch.tail);
	for (size_t first = 0; first < nwords; first += STRETCH) {
		const char *bytes = text.ptr + first * FX_WORD;
		size_t n = fx_min(nwords - first, STRETCH), last = first + n - 1;

		/* A closing quote just before it would make a flaw of its first byte. */
		if (ordinary && n == STRETCH && !(stretch.quote[0] >> 63) &&
		    marks->flawed_from == SIZE_MAX &&
		    mark_simple(bytes, dialect, marks, first, &guess)) {
			stretch.end[0] = marks->ends[last] | marks->separators[last];
			continue;
		}
		marks->calm[first / STRETCH] = FX_BUSY;
		if (guess == ANYTHING || n < STRETCH ||
		    !gather_guessing(bytes, dialect, stretch.end + 1, stretch.separator + 1,
		        stretch.quote + 1)) {
			guess = ANYTHING;
			find_line_ends(
			    bytes, n, dialect.cr_is_text, stretch.end + 1, stretch.tail + 1);
#pragma GCC unroll 4
			for (size_t i = 0; i < n; i++)
				gather_word(&stretch, i + 1, bytes + i * FX_WORD, &dialect, &carry,
				    ordinary);
		}
		for (size_t i = n; i % NLANES > 0; i++)
			stretch.quote[i + 1] = stretch.separator[i + 1] = stretch.drop[i + 1] = 0;
		open = resolve(&stretch, n, open, marks, first, ordinary);
		stretch.quote[0] = stretch.quote[n];
		stretch.end[0] = stretch.separator[n] | stretch.end[n] | stretch.tail[n];
	}
}

/* Without separators, quotes or escapes, there are only line ends to find. */
static void
mark_lines(Text text, Dialect dialect, Marks marks)
{
	const size_t nwords = count_words(text.len);

	for (size_t first = 0; first < nwords; first += STRETCH) {
		size_t n = fx_min(nwords - first, STRETCH);

		marks.calm[first / STRETCH] = FX_BUSY;
		find_line_ends(text.ptr + first * FX_WORD, n, dialect.cr_is_text,
		    marks.ends + first, marks.drops + first);
		for (size_t i = first; dialect.form_feed && i < first + n; i++)
			marks.ends[i] |= equal(load(text.ptr + i * FX_WORD), '\f');
	}
	memset(marks.separators, 0, nwords * sizeof *marks.separators);
}

static void
scan_mark(Text text, const Dialect *dialect, Marks *marks)
{
	marks->flawed_from = SIZE_MAX;
	marks->multiline = marks->text_quotes = false;
	if (!dialect->separator.len && !dialect->quote && !dialect->escape && !dialect->loose)
		mark_lines(text, *dialect, *marks);
	else if (dialect->separator.len == 1 && dialect->quote && !dialect->escape &&
	         !dialect->padded && !dialect->loose && !dialect->form_feed)
		mark_words(text, *dialect, marks, true);
	else
		mark_words(text, *dialect, marks, false);
}

static void
scan_count_lines(
    const char *bytes, const uint32_t *starts, size_t nrecords, bool cr_is_text, uint32_t *lines)
{
	const size_t nwords = count_words(starts[nrecords]);
	uint64_t breaks[STRETCH], tails[STRETCH];
	size_t before[STRETCH], count = 0, record = 1;

	lines[0] = 0;
	for (size_t first = 0; first < nwords; first += STRETCH) {
		size_t n = fx_min(nwords - first, STRETCH);

		find_line_ends(bytes + first * FX_WORD, n, cr_is_text, breaks, tails);
		for (size_t i = 0; i < n; count += count_bits(breaks[i++]))
			before[i] = count;
		for (; record <= nrecords && starts[record] <= (first + n) * FX_WORD; record++) {
			size_t i = (starts[record] - 1) / FX_WORD - first;

			lines[record] =
			    (uint32_t)(before[i] +
			               count_bits(breaks[i] & bits_before(starts[record])));
		}
	}
}

#endif
