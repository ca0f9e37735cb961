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
	uint64_t inside; /* all bits or none, if no quote so far is text */
	uint64_t field_start, after_separator;
	uint64_t escaped, tail;
} Carry;

/*
 * The candidates of a stretch of words, from [1]; [0] is of the word before. They are gathered a
 * word at a time, and then resolved several words at a time, as lanes of a vector.
 */
typedef struct {
	uint64_t quote[STRETCH + 1], separator[STRETCH + 1], end[STRETCH + 1], tail[STRETCH + 1];
	uint64_t drop[STRETCH + 1], unsafe[STRETCH + 1];
	uint64_t inside[STRETCH + 1]; /* at the word's start */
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
	if (dialect->cr_is_text)
		found->end &= ~equal(word, '\r');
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

/* The CRs that belong to a following LF: one, or two where a program has converted CRLF again. */
static inline uint64_t
cr_of_crlf(const char *bytes, uint64_t cr, uint64_t lf)
{
	uint64_t last = cr & (lf >> 1 | (uint64_t)(bytes[FX_WORD] == '\n') << 63);

	return last |
	       (cr & (last >> 1 | (uint64_t)(memcmp(bytes + FX_WORD, "\r\n", 2) == 0) << 63));
}

FX_INLINE void
gather_word(Stretch *stretch, size_t i, const char *bytes, const Dialect *dialect, Carry *carry,
    bool ordinary)
{
	Word word = load(bytes);
	uint64_t lf = equal(word, '\n'), cr = equal(word, '\r');
	uint64_t crlf = cr_of_crlf(bytes, cr, lf);
	Candidates found = { .end = (lf | cr) ^ crlf, .tail = crlf };

	if (ordinary || dialect->quote)
		found.quote = equal(word, dialect->quote);
	if (ordinary || dialect->separator.len > 0)
		found.separator = equal(word, *dialect->separator.ptr);
	if (!ordinary) {
		apply_dialect(&found, carry, word, bytes, dialect);
		stretch->drop[i] = found.drop;
	}
	stretch->quote[i] = found.quote;
	stretch->separator[i] = found.separator;
	stretch->end[i] = found.end;
	stretch->tail[i] = found.tail;
	stretch->unsafe[i] = needing_escape(word);
	stretch->inside[i] = carry->inside;
	carry->inside ^= -(uint64_t)__builtin_parityll(found.quote);
}

static inline Lanes
boundaries(const Stretch *stretch, size_t i)
{
	return lanes_at(stretch->separator + i) | lanes_at(stretch->end + i) |
	       lanes_at(stretch->tail + i);
}

/* Takes the first stray quote for text. The caller turns the parity of the words after the lanes.
 */
static inline void
unquote(Stretch *stretch, size_t i, Lanes stray)
{
	size_t lane = 0;

	while (!stray[lane])
		lane++;
	stretch->quote[i + lane] ^= stray[lane] & -stray[lane];
	for (size_t before = 0; before <= lane; before++)
		stretch->inside[i + before] ^= UINT64_MAX;
}

/* Marks the words from `first` on. Returns all bits if an odd number of their quotes were text. */
FX_INLINE uint64_t
resolve(Stretch *stretch, size_t nwords, Marks *result, size_t first, bool ordinary)
{
	const Marks marks = *result;
	Lanes any_flaw = {}, any_break = {};
	uint64_t turned = 0;

	for (size_t i = 1; i <= nwords;) {
		Lanes quote = lanes_at(stretch->quote + i), boundary = boundaries(stretch, i);
		Lanes before = lanes_at(stretch->inside + i) ^ turned,
		      inside = parity(quote) ^ before;
		Lanes after_close =
		    (quote & ~inside) << 1 | (lanes_at(stretch->quote + i - 1) & ~before) >> 63;
		Lanes field_start = boundary << 1 | boundaries(stretch, i - 1) >> 63;
		Lanes stray = quote & inside & ~(field_start | after_close);

		if (RARELY(any_lane(stray))) {
			unquote(stretch, i, stray);
			turned = ~turned;
			result->text_quotes = true;
			continue;
		}

		Lanes end = lanes_at(stretch->end + i), flaws = after_close & ~(boundary | quote);
		Lanes drops = (quote & ~after_close) | (lanes_at(stretch->tail + i) & ~inside);
		size_t at = first + i - 1;

		if (!ordinary)
			drops |= lanes_at(stretch->drop + i);
		store_lanes(marks.ends + at, end & ~inside);
		store_lanes(marks.separators + at, lanes_at(stretch->separator + i) & ~inside);
		store_lanes(marks.drops + at, drops);
		store_lanes(marks.escapes + at,
		    lanes_at(stretch->unsafe + i) & ~drops & (inside | ~boundary));
		store_lanes(marks.flaws + at, flaws);
		any_flaw |= flaws;
		any_break |= end & inside;
		i += NLANES;
	}
	result->flawed |= any_lane(any_flaw);
	result->multiline |= any_lane(any_break);
	return turned;
}

FX_INLINE void
mark_words(Text text, Dialect dialect, Marks *marks, bool ordinary)
{
	static const char nothing[FX_SLACK];
	const size_t nwords = (text.len + FX_WORD - 1) / FX_WORD;
	Carry carry = { .field_start = 1 };
	Stretch stretch;

	stretch.quote[0] = stretch.separator[0] = stretch.tail[0] = 0;
	stretch.end[0] = UINT64_MAX;
	for (size_t first = 0; first < nwords; first += STRETCH) {
		size_t n = fx_min(nwords - first, STRETCH), i = 0;

		for (; i < n; i++)
			gather_word(&stretch, i + 1, text.ptr + (first + i) * FX_WORD, &dialect,
			    &carry, ordinary);
		for (; i % NLANES > 0; i++)
			gather_word(&stretch, i + 1, nothing, &dialect, &carry, ordinary);
		carry.inside ^= resolve(&stretch, n, marks, first, ordinary);
		stretch.quote[0] = stretch.quote[n];
		stretch.end[0] = stretch.separator[n] | stretch.end[n] | stretch.tail[n];
	}
}

/* Without separators, quotes or escapes, a word is marked with no regard to the one before. */
static void
mark_lines(Text text, Dialect dialect, Marks marks)
{
	for (size_t i = 0; i * FX_WORD < text.len; i++) {
		const char *bytes = text.ptr + i * FX_WORD;
		Word word = load(bytes);
		uint64_t lf = equal(word, '\n'), cr = equal(word, '\r');
		uint64_t crlf = cr_of_crlf(bytes, cr, lf);
		uint64_t ends = lf | (dialect.cr_is_text ? 0 : cr ^ crlf) |
		                (dialect.form_feed ? equal(word, '\f') : 0);

		marks.ends[i] = ends;
		marks.drops[i] = crlf;
		marks.escapes[i] = needing_escape(word) & ~(ends | crlf);
		marks.separators[i] = marks.flaws[i] = 0;
	}
}

static void
scan_mark(Text text, const Dialect *dialect, Marks *marks)
{
	if (!dialect->separator.len && !dialect->quote && !dialect->escape && !dialect->loose)
		mark_lines(text, *dialect, *marks);
	else if (dialect->separator.len == 1 && dialect->quote && !dialect->escape &&
	         !dialect->padded && !dialect->loose && !dialect->form_feed && !dialect->cr_is_text)
		mark_words(text, *dialect, marks, true);
	else
		mark_words(text, *dialect, marks, false);
}

static void
scan_convert(Buffer *buf, const char *bytes, const Marks *marked, size_t from, size_t to)
{
	const Marks marks = *marked;
	uint64_t wanted = ~low_bits(from % FX_WORD);

	for (size_t i = from / FX_WORD, end = (to + FX_WORD - 1) / FX_WORD; i < end;) {
		size_t stop = fx_min(i + STRETCH, end);
		char *start = fx_reserve(buf, 4 * FX_WORD * (stop - i)), *out = start;

		for (; i < stop; i++, wanted = UINT64_MAX) {
			Word word = put(put(load(bytes + i * FX_WORD), marks.separators[i], '\t'),
			    marks.ends[i], '\n');

			if (i + 1 == end)
				wanted &= low_bits(to - i * FX_WORD);
			out = squeeze_escaping(
			    out, word, wanted & ~marks.drops[i], wanted & marks.escapes[i]);
		}
		buf->len += (size_t)(out - start);
	}
}

static void
scan_count_breaks(Text text, bool cr_is_text, uint64_t *breaks, uint32_t *before)
{
	size_t count = 0;

	for (size_t i = 0; i * FX_WORD <= text.len; i++) {
		const char *bytes = text.ptr + i * FX_WORD;
		uint64_t lf = equal(load(bytes), '\n'),
		         cr = cr_is_text ? 0 : equal(load(bytes), '\r');

		breaks[i] = lf | (cr ^ cr_of_crlf(bytes, cr, lf));
		before[i] = (uint32_t)count;
		count += count_bits(breaks[i]);
	}
}

#endif
