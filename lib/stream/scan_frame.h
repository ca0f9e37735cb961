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
	uint64_t tail; /* the rest of a separator, and padding */
	uint64_t drop;
} Candidates;

/* What the word before leaves to this one. Each is a mask, most of them of the lowest bit. */
typedef struct {
	uint64_t inside; /* all bits or none */
	uint64_t field_start, after_close, after_padding, after_separator;
	uint64_t escaped, tail;
	bool text_quotes;
} Carry;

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
	found->drop &= ~literal;
}

static inline void
match_long_separators(Candidates *found, Carry *carry, const char *bytes, Text separator)
{
	uint64_t left = found->separator, rest = low_bits(separator.len) - 1;

	found->separator = 0;
	found->tail = carry->tail;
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
}

/* Returns the bytes inside quotes, the opening ones included, and takes out quotes that are text.
 */
static ALWAYS_INLINE uint64_t
pair_quotes(uint64_t *quote, uint64_t field_starts, Carry *carry)
{
	for (;;) {
		uint64_t inside = parity(*quote) ^ carry->inside;
		uint64_t doubling = (*quote & ~inside) << 1 | carry->after_close;
		uint64_t stray = *quote & inside & ~(field_starts | doubling);

		if (!RARELY(stray))
			return inside;
		*quote ^= stray & -stray;
		carry->text_quotes = true;
	}
}

static ALWAYS_INLINE void
mark_words(Text text, Dialect dialect, Marks *result, bool ordinary)
{
	const uint64_t has_quote = dialect.quote ? UINT64_MAX : 0;
	const uint64_t has_separator = dialect.separator.len > 0 ? UINT64_MAX : 0;
	const char separator = has_separator ? *dialect.separator.ptr : '\0';
	const Marks marks = *result;
	uint64_t any_flaw = 0, any_break = 0;
	Carry carry = { .field_start = 1 };

	for (size_t i = 0; i * FX_WORD < text.len; i++) {
		const char *bytes = text.ptr + i * FX_WORD;
		Word word = load(bytes);
		uint64_t lf = equal(word, '\n'), cr = equal(word, '\r');
		uint64_t crlf = cr & (lf >> 1 | (uint64_t)(bytes[FX_WORD] == '\n') << 63);
		Candidates found = { equal(word, dialect.quote), equal(word, separator),
			(lf | cr) ^ crlf, 0, 0 };

		if (!ordinary) {
			found.quote &= has_quote;
			found.separator &= has_separator;
			apply_dialect(&found, &carry, word, bytes, &dialect);
		}

		uint64_t boundary = found.separator | found.end | found.tail;
		uint64_t inside =
		    pair_quotes(&found.quote, boundary << 1 | carry.field_start, &carry);
		uint64_t closing = found.quote & ~inside;
		uint64_t after_close = closing << 1 | carry.after_close, closed = after_close;
		uint64_t drops =
		    (found.quote & ~after_close) | ((crlf | found.tail) & ~inside) | found.drop;

		if (!ordinary && dialect.loose) {
			uint64_t padding =
			    runs_from(closed |= carry.after_padding, equal(word, ' ') & ~boundary);

			closed = (closed | padding << 1) & ~padding;
			drops |= padding;
			carry.after_padding = padding >> 63;
		}
		marks.ends[i] = found.end & ~inside;
		marks.separators[i] = found.separator & ~inside;
		marks.drops[i] = drops;

		uint64_t data = ~((boundary & ~inside) | drops);
		marks.escapes[i] = needing_escape(word) & data;
		any_flaw |= marks.flaws[i] = closed & ~(boundary | crlf | found.quote);
		any_break |= (lf | cr) & data;
		carry.inside = (uint64_t)((int64_t)inside >> 63);
		carry.field_start = boundary >> 63;
		carry.after_close = closing >> 63;
	}
	result->flawed = any_flaw != 0;
	result->multiline = any_break != 0;
	result->text_quotes = carry.text_quotes;
}

static void
scan_mark(Text text, const Dialect *dialect, Marks *marks)
{
	if (dialect->separator.len == 1 && dialect->quote && !dialect->escape && !dialect->padded &&
	    !dialect->loose && !dialect->form_feed && !dialect->cr_is_text)
		mark_words(text, *dialect, marks, true);
	else
		mark_words(text, *dialect, marks, false);
}

static void
scan_convert(Buffer *buf, const char *bytes, const Marks *marked, size_t from, size_t to)
{
	enum { STRETCH = 64 }; /* words between checks for room */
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

#endif
