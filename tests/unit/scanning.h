/* For the tests of the scanner: each instruction set in turn, and seeded text to give it. */
#ifndef FX_SCANNING_H
#define FX_SCANNING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "stream/frame.h"

#include <cmocka.h>

enum { ROUNDS = 1500, LONGEST = 400, MOST_FOUND = 4 * FX_STRETCH };

#define PICK(choices) fx_text((choices)[below(FX_COUNT(choices))])

static const Scanner *scanner;

/* Makes each scanner in turn the one in use; false after the last. */
static inline bool
next_scanner(void)
{
	static size_t rank;

	if ((scanner = fx_scanner_at(rank++)))
		fx_use_scanner(scanner);
	else
		rank = 0;
	return scanner != nullptr;
}

static inline size_t
below(size_t bound)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(state >> 33) % bound;
}

static inline void
assert_same(Text a, Text b)
{
	assert_int_equal(a.len, b.len);
	assert_memory_equal(a.ptr, b.ptr, a.len);
}

static inline void
append_piece(Buffer *buf, const char *const *pieces, size_t npieces)
{
	const char *piece = pieces[below(npieces)];

	fx_append(buf, (Text){ piece, fx_max(strlen(piece), 1) }); /* "" stands for NUL */
}

static inline Text
random_text(Buffer *buf, const char *const *pieces, size_t npieces, size_t longest)
{
	size_t plain = below(30);

	buf->len = 0;
	for (size_t len = below(longest); buf->len < len;)
		if (below(plain + 1) > 0)
			fx_append_byte(buf, 'a');
		else
			append_piece(buf, pieces, npieces);
	return fx_contents(buf);
}

/* Now and then, so long a run of letters that the scanner can pass over whole stretches of it. */
static inline Text
with_calm(Buffer *buf, size_t rarity)
{
	size_t at = below(buf->len + 1), len = 2 * FX_STRETCH - at % FX_WORD + below(3) - 1;

	if (below(rarity) == 0) {
		fx_reserve(buf, len);
		memmove(buf->ptr + at + len, buf->ptr + at, buf->len - at);
		memset(buf->ptr + at, 'a', len);
		buf->len += len;
	}
	return fx_contents(buf);
}

static inline void
append_slowly_escaped(Buffer *buf, char byte)
{
	const char *code = byte == '\t'   ? "\\t"
	                   : byte == '\n' ? "\\n"
	                   : byte == '\r' ? "\\r"
	                   : byte == '\\' ? "\\\\"
	                   : byte == '\0' ? "\\x00"
	                                  : nullptr;

	fx_append(buf, code ? fx_text(code) : (Text){ &byte, 1 });
}

static const char *const awkward[] = { "\t", "\n", "\r", "\r\n", "\\", "", ",", "\"", "\"\"", " ",
	"|", "||", "é", "\f", "\x01" };

/* Appends a value as a field and as a cell, with neither one's bound. */
static inline void
append_both(Buffer *fields, Buffer *cells, Text value, Punctuation how)
{
	bool quoted = how.quoting == FX_QUOTE_ALWAYS;

	for (size_t at = 0; at < value.len; at++)
		quoted |= memchr((char[]){ '"', '\n', '\r', how.separator, ',', ';', '\t' },
		              value.ptr[at], how.quoting == FX_QUOTE_WARILY ? 7 : 4) != nullptr;
	fx_append(cells, (Text){ "\"", quoted });
	for (size_t at = 0; at < value.len; at++) {
		append_slowly_escaped(fields, value.ptr[at]);
		fx_append(cells, (Text){ "\"", value.ptr[at] == '"' });
		fx_append_byte(cells, value.ptr[at]);
	}
	fx_append(cells, (Text){ "\"", quoted });
}

#endif
