/*
 * From fields to values, and to the cells of CSV. A field's *bound* is the TAB or LF after it. If
 * it needs quotes, one goes before its first byte, the *opener*, and one before its bound, the
 * *closer*.
 */
#ifndef FX_SCAN_CELLS_H
#define FX_SCAN_CELLS_H

/* What a word of a field leaves to the next: a code, and the zeros of \x00. */
typedef struct {
	uint64_t coded, zeros;
} Unescaping;

/*
 * Puts each escape's byte in place of its code, and takes the rest of it, or a NULL, out of `keep`.
 */
FX_INLINE Word
unescape_word(Word word, uint64_t *keep, Unescaping *state)
{
	uint64_t starts = escape_starts(equal(word, '\\'), state->coded);
	uint64_t codes = starts << 1 | state->coded, nul = equal(word, 'x') & codes;
	Word plain = put(word, equal(word, 't') & codes, '\t');

	*keep &= ~(starts | nul << 1 | nul << 2 | state->zeros | (equal(word, 'N') & codes));
	*state = (Unescaping){ starts >> 63, nul >> 63 | nul >> 62 };
	plain = put(plain, equal(word, 'n') & codes, '\n');
	plain = put(plain, equal(word, 'r') & codes, '\r');
	return RARELY(nul) ? put(plain, nul, '\0') : plain;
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

static char *
scan_double_quotes(char *to, Text value)
{
	uint64_t keep;

	for (size_t at = 0; at < value.len; at += FX_WORD) {
		Word word = load_from(value, at, &keep);
		uint64_t quotes = equal(word, '"');

		if (quotes) {
			to = squeeze_prefixing(to, word, keep, quotes, '"');
		} else {
			store(to, word);
			to += count_bits(keep);
		}
	}
	return to;
}

typedef struct {
	Word words[STRETCH]; /* unescaped, and with the bounds spelled */
	uint64_t bounds[STRETCH], ends[STRETCH], keep[STRETCH], quotes[STRETCH];
	uint64_t closers[STRETCH], before_openers[STRETCH];
	size_t nwords;
} Cells;

/* Returns whether there is more to do than to copy the words. */
FX_INLINE bool
find_closers(Cells *cells, const char *bytes, Punctuation punctuation, bool escaped)
{
	const size_t nwords = cells->nwords;
	Unescaping state = {};
	uint64_t changes = 0, carry = 0, after_bound = 1;

	for (size_t i = 0; i < nwords; i++) {
		Word word = load(bytes + i * FX_WORD);
		uint64_t ends = equal(word, '\n'), bounds = ends | equal(word, '\t'),
		         keep = UINT64_MAX;

		if (escaped)
			word = unescape_word(word, &keep, &state);

		uint64_t quotes = equal(word, '"'), sum;
		uint64_t awkward =
		    quotes | (escaped ? among(word, punctuation.separator, '\n', '\r')
		                      : equal(word, punctuation.separator));
		uint64_t empty = 0;

		if (RARELY(punctuation.quoting == FX_QUOTE_WARILY)) {
			awkward |= among(word, ',', ';', '\t');
		} else if (RARELY(punctuation.quoting == FX_QUOTE_ALWAYS)) {
			awkward = UINT64_MAX;
			empty = bounds & (bounds << 1 | after_bound);
			after_bound = bounds >> 63;
		}
		/* Any bits added within a field carry as far as its bound. */
		carry = ckd_add(&sum, ~bounds, (awkward & keep & ~bounds) | carry);
		word = escaped ? put(word, bounds ^ ends, punctuation.separator)
		               : swap(word, '\t', punctuation.separator);
		cells->words[i] =
		    RARELY(punctuation.end != '\n') ? put(word, ends, punctuation.end) : word;
		cells->bounds[i] = bounds;
		cells->ends[i] = ends;
		cells->keep[i] = keep;
		cells->quotes[i] = quotes;
		changes |= (cells->closers[i] = (sum & bounds) | empty) | ~keep;
	}
	return changes;
}

/* Leaves out what follows the last bound in the first `len` bytes, and returns the length left. */
static inline size_t
end_at_bound(Cells *cells, size_t len)
{
	size_t i = cells->nwords - 1;

	for (cells->bounds[i] &= bits_before(len); !cells->bounds[i]; i--)
		if (i == 0)
			return 0;

	uint64_t wanted = UINT64_MAX >> __builtin_clzll(cells->bounds[i]);
	cells->ends[i] &= wanted;
	cells->keep[i] &= wanted;
	cells->quotes[i] &= wanted;
	cells->closers[i] &= wanted;
	cells->nwords = i + 1;
	return i * FX_WORD + count_bits(wanted);
}

/*
 * From the back, each closer passes to the bound before it. Returns 1 if the first field has one.
 */
static inline uint64_t
find_openers(Cells *cells)
{
	uint64_t next_quoted = 0;

	for (size_t i = cells->nwords; i-- > 0;) {
		uint64_t bounds = cells->bounds[i], quoted = extract(cells->closers[i], bounds);

		cells->before_openers[i] = deposit(
		    quoted >> 1 | next_quoted << (count_bits(bounds) - 1) % FX_WORD, bounds);
		next_quoted = bounds ? quoted & 1 : next_quoted;
	}
	return next_quoted;
}

static inline char *
put_cells(char *to, const Cells *cells, uint64_t opener, bool crlf)
{
	for (size_t i = 0, nwords = cells->nwords; i < nwords; i++) {
		uint64_t keep = cells->keep[i], quotes = cells->quotes[i],
		         closers = cells->closers[i];
		uint64_t before = cells->before_openers[i], openers,
		         crs = crlf ? cells->ends[i] : 0;

		/*
		 * A byte takes one prefix, so an opener moves on past the quotes that start its
		 * field.
		 */
		opener = ckd_add(&openers, quotes, before << 1 | opener) | before >> 63;
		openers &= ~quotes;

		uint64_t flagged = quotes | openers | closers;
		for (uint64_t left = (openers & closers) | crs; RARELY(left); left &= left - 1) {
			uint64_t bit = left & -left, through = left ^ (left - 1);

			to = squeeze_prefixing(
			    to, cells->words[i], keep & (bit - 1), flagged & through, '"');
			*to = '"';
			to += (openers & closers & bit) != 0;
			*to = '\r';
			to += (crs & bit) != 0;
			keep &= -bit;
			flagged &= ~through;
		}
		if (flagged) {
			to = squeeze_prefixing(to, cells->words[i], keep, flagged, '"');
		} else {
			squeeze(to, cells->words[i], keep);
			to += count_bits(keep);
		}
	}
	return to;
}

static size_t
scan_cells(Buffer *buf, Text fields, bool escaped, Punctuation punctuation)
{
	size_t len = fx_min(fields.len, FX_STRETCH);
	char *to = fx_reserve(buf, 4 * len);
	Cells cells;

	cells.nwords = count_words(len);

	bool changes = escaped ? find_closers(&cells, fields.ptr, punctuation, true)
	                       : find_closers(&cells, fields.ptr, punctuation, false);
	if ((len = end_at_bound(&cells, len)) > 0 && (changes || punctuation.crlf))
		to = put_cells(to, &cells, find_openers(&cells), punctuation.crlf);
	else
		to = mempcpy(to, cells.words, len);
	buf->len = (size_t)(to - buf->ptr);
	return len;
}

#endif
