#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

#include "format/layout/sieve.h"
#include "value/regex.h"

enum { ASCII = 128 };

static bool
is_one_of(Text text, size_t at, const char *bytes)
{
	return at < text.len && strchr(bytes, text.ptr[at]);
}

/* The length of the item at the front, if it plainly stands for one character; else 0. */
static size_t
item_length(Text rest)
{
	size_t len = 1;

	if (rest.len == 0 || *rest.ptr & 0x80 || is_one_of(rest, 0, "^$()?*+{"))
		return 0;
	if (*rest.ptr == '\\')
		return is_one_of(rest, 1, "dDsSwW ") || ispunct((uint8_t)rest.ptr[1]) ? 2 : 0;
	if (*rest.ptr != '[')
		return 1;
	while (len < rest.len && !is_one_of(rest, len, "[]\\"))
		len++;
	return is_one_of(rest, len, "]") && len > 1U + is_one_of(rest, 1, "^") ? len + 1 : 0;
}

/* What a class such as \w holds is asked of the regex library, so that the two cannot differ. */
static void
bar_others(Patterns *barred, Text item, Patterns bit)
{
	char *reason = nullptr;
	Regex *class =
	    item.len > 1 || *item.ptr == '.' ? fx_regex(item, FX_ANCHORED, &reason) : nullptr;

	for (int code = 0; code < ASCII && !reason; code++) {
		char byte[FX_SLACK] = { (char)code };

		if (class ? fx_match(class, (Text){ byte, 1 }) == FX_NO_MATCH : *byte != *item.ptr)
			barred[code] |= bit;
	}
	for (int code = ASCII; code < 2 * ASCII; code++)
		barred[code] = 1;
	fx_free_regex(class);
	free(reason);
}

/* Whether what follows an item may make it optional. A quantifier can hide behind \E or (?#). */
static bool
may_be_absent(Text after)
{
	return is_one_of(after, 0, "?*{") || fx_starts(after, FX_TEXT("(?#")) ||
	       fx_starts(after, FX_TEXT("\\E")) || fx_starts(after, FX_TEXT("\\Q"));
}

Patterns
fx_add_to_sieve(Sieve *sieve, Text pattern)
{
	if (!fx_starts(pattern, FX_TEXT("^")) || memchr(pattern.ptr, '|', pattern.len) ||
	    sieve->count + 1 == CHAR_BIT * sizeof(Patterns))
		return 0;

	Patterns bit = (Patterns)1 << ++sieve->count;
	Text rest = fx_slice(pattern, 1, pattern.len);
	for (size_t at = 0, len; at < FX_SIEVE_BYTES && (len = item_length(rest)) > 0; at++) {
		if (may_be_absent(fx_slice(rest, len, rest.len)))
			break;
		bar_others(sieve->barred[at], fx_slice(rest, 0, len), bit);
		sieve->longer[at] |= bit;
		rest = fx_slice(rest, len, rest.len);
	}
	if (rest.len == 0)
		sieve->whole |= bit;
	return bit;
}
