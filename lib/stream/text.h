/* Text is a view of bytes that someone else owns. */
#ifndef FX_TEXT_H
#define FX_TEXT_H

#if defined __clang__ ? __clang_major__ < 22 : __GNUC__ < 16
#error fx needs GCC 16 or Clang 22: set CC to one of them
#endif

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
	const char *ptr; /* a null ptr is the value NULL */
	size_t len;
} Text;

#define FX_TEXT(literal) ((Text){ "" literal, sizeof(literal) - 1 })
#define FX_NULL ((Text){ nullptr, 0 })
#define FX_BOM FX_TEXT("\xEF\xBB\xBF")
#define FX_COUNT(array) (sizeof(array) / sizeof *(array))
#define FX_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))
#define FX_INLINE [[gnu::always_inline]] static inline
#define FX_PRINTF(n) __attribute__((format(printf, n, (n) + 1)))

static inline size_t
fx_min(size_t a, size_t b)
{
	return a < b ? a : b;
}

static inline size_t
fx_max(size_t a, size_t b)
{
	return a > b ? a : b;
}

static inline Text
fx_text(const char *string)
{
	return (Text){ string, string ? strlen(string) : 0 };
}

static inline Text
fx_slice(Text text, size_t from, size_t to)
{
	/* NULL + 0 is undefined. */
	return (Text){ from > 0 ? text.ptr + from : text.ptr, to - from };
}

static inline bool
fx_starts(Text text, Text prefix)
{
	return text.len >= prefix.len &&
	       (prefix.len == 0 || memcmp(text.ptr, prefix.ptr, prefix.len) == 0);
}

static inline bool
fx_ends(Text text, Text suffix)
{
	return text.len >= suffix.len &&
	       (suffix.len == 0 ||
	           memcmp(text.ptr + text.len - suffix.len, suffix.ptr, suffix.len) == 0);
}

/* Compares bytes alone: NULL equals the empty string. */
static inline bool
fx_equal(Text a, Text b)
{
	return a.len == b.len && fx_starts(a, b);
}

/* Without the spaces and tabs at either end. */
static inline Text
fx_trim(Text text)
{
	while (text.len > 0 && (text.ptr[text.len - 1] == ' ' || text.ptr[text.len - 1] == '\t'))
		text.len--;
	while (text.len > 0 && (*text.ptr == ' ' || *text.ptr == '\t'))
		text.ptr++, text.len--;
	return text;
}

/* Whether a byte of UTF-8 is not the first of its character. */
static inline bool
fx_continues(char byte)
{
	return (byte & 0xC0) == 0x80;
}

bool fx_equal_nocase(Text a, Text b); /* by Unicode's simple case mapping */
size_t fx_valid_utf8(Text);           /* the length of the longest valid prefix */

size_t fx_line_start(Text, size_t at); /* just after the last LF or CR before an offset, or 0 */

/* Of several words, the one nearest to a mistyped one. Start with { .wanted = ... }. */
typedef struct {
	Text wanted;
	Text best; /* NULL until a word is near enough to be worth offering */
	size_t distance;
} Nearest;

void fx_consider(Nearest *, Text word);

#endif
