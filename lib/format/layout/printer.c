#include "format/layout/printer.h"
#include "value/characters.h"

enum { ESC = 0x1B };

static bool
between(char byte, char low, char high)
{
	return byte >= low && byte <= high;
}

/* PCL, as in ESC &l1o8D: a family and perhaps a group, then values up to a capital. Else 0. */
static size_t
pcl_length(Text code)
{
	if (code.len < 3 || !strchr("%&()*", code.ptr[1]))
		return 0;
	for (size_t at = 2; at < code.len; at++) {
		char byte = code.ptr[at];

		if (between(byte, '@', 'Z'))
			return at + 1;
		if (!between(byte, 'a', 'z') && !between(byte, '0', '9') && byte != '.' &&
		    byte != '+' && byte != '-')
			break;
	}
	return 0;
}

/* ANSI, as in ESC [1;4m. Else 0. */
static size_t
ansi_length(Text code)
{
	size_t at = 2;

	if (code.ptr[1] != '[')
		return 0;
	while (at < code.len && between(code.ptr[at], ' ', '?'))
		at++;
	return at < code.len && between(code.ptr[at], '@', '~') ? at + 1 : 0;
}

/* Epson's ESC/P: a letter, which for these takes one more byte. */
static size_t
epson_length(Text code)
{
	bool takes_byte = code.ptr[1] && strchr(" !+-3ACJNQRSUWaklpqrstwx", code.ptr[1]);

	return takes_byte && code.len > 2 ? 3 : 2;
}

static size_t
escape_length(Text code)
{
	if (code.len == 1)
		return 1;

	size_t len = fx_max(pcl_length(code), ansi_length(code));
	return len > 0 ? len : epson_length(code);
}

/* Bold is struck twice, and an underline is struck before or after its character. */
static size_t
overstrike(Buffer *buf, size_t start, Text after)
{
	if (buf->len == start)
		return 0;
	if (fx_starts(after, FX_TEXT("_")))
		return 1;
	while (--buf->len > start && fx_continues(buf->ptr[buf->len]))
		;
	return 0;
}

void
fx_append_printed(Buffer *buf, Text line)
{
	size_t start = buf->len;

	fx_reserve(buf, line.len);
	for (size_t at = 0; at < line.len;) {
		char byte = line.ptr[at++];

		if (byte == ESC)
			at += escape_length(fx_slice(line, at - 1, line.len)) - 1;
		else if (byte == '\b')
			at += overstrike(buf, start, fx_slice(line, at, line.len));
		else if ((uint8_t)byte >= ' ' || byte == '\t')
			buf->ptr[buf->len++] = byte;
	}
}
