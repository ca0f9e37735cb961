#include <utf8proc.h>

#include "stream/scan.h"
#include "stream/text.h"

enum { MAX_COMPARED = 64 }; /* characters that count toward a distance */

/* Takes a character off the front. An invalid byte stands for itself, as a negative number. */
static int32_t
take_character(Text *text)
{
	int32_t character;
	ssize_t len = utf8proc_iterate((const uint8_t *)text->ptr, (ssize_t)text->len, &character);

	if (len <= 0) {
		character = -(uint8_t)*text->ptr;
		len = 1;
	}
	*text = fx_slice(*text, (size_t)len, text->len);
	return character;
}

static int32_t
take_folded(Text *text)
{
	int32_t character = take_character(text);

	return character < 0 ? character : utf8proc_tolower(utf8proc_toupper(character));
}

bool
fx_equal_nocase(Text a, Text b)
{
	while (a.len > 0 && b.len > 0)
		if (take_folded(&a) != take_folded(&b))
			return false;
	return a.len == b.len;
}

size_t
fx_valid_utf8(Text text)
{
	size_t sure = fx_scanner()->valid_utf8(text);

	if (sure == text.len)
		return sure;
	/* The flaw is in the word at `sure`, or in a character that reaches into it. */
	if (sure > 0)
		while (--sure > 0 && fx_continues(text.ptr[sure]))
			;
	for (Text rest = fx_slice(text, sure, text.len);
	    rest.len > 0 && take_character(&rest) >= 0;)
		sure = text.len - rest.len;
	return sure;
}

static size_t
fold(Text text, int32_t characters[MAX_COMPARED])
{
	size_t n = 0;

	while (text.len > 0 && n < MAX_COMPARED)
		characters[n++] = take_folded(&text);
	return n;
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t
edit_distance(const int32_t *a, size_t na, const int32_t *b, size_t nb)
{
	size_t cost[MAX_COMPARED + 1][MAX_COMPARED + 1];

	for (size_t i = 0; i <= na; i++) {
		for (size_t j = 0; j <= nb; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = i + j;
				continue;
			}
			size_t best = fx_min(fx_min(cost[i - 1][j], cost[i][j - 1]) + 1,
			    cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = fx_min(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[na][nb];
}

void
fx_consider(Nearest *nearest, Text word)
{
	int32_t a[MAX_COMPARED], b[MAX_COMPARED];
	size_t na = fold(nearest->wanted, a), nb = fold(word, b);
	size_t distance = edit_distance(a, na, b, nb);

	if (2 * distance <= fx_max(na, nb) &&
	    (!nearest->best.ptr || distance < nearest->distance)) {
		nearest->best = word;
		nearest->distance = distance;
	}
}

size_t
fx_line_start(Text text, size_t at)
{
	enum { NEAR_BYTES = 8 << 10 }; /* so that a kind of line end that is absent costs little */

	for (size_t from; at > 0; at = from) {
		from = at - fx_min(at, NEAR_BYTES);

		const char *lf = memrchr(text.ptr + from, '\n', at - from),
		           *after = lf ? lf + 1 : text.ptr + from;
		const char *cr = memrchr(after, '\r', (size_t)(text.ptr + at - after));
		if (cr || lf)
			return (size_t)((cr ? cr + 1 : after) - text.ptr);
	}
	return 0;
}
