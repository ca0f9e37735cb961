#include <stdlib.h>
#include <utf8proc.h>

#include "file/encoding.h"
#include "format/layout/ruler.h"
#include "value/characters.h"

enum { UNICODE_SIZE = 0x110000 };

/* Returns 1 for a character that the encoding lacks: the conversion proper reports that. */
static size_t
encoded_width(iconv_t encoder, Text character)
{
	char encoded[32], *in = (char *)character.ptr, *out = encoded;
	size_t room = sizeof encoded;

	if (iconv(encoder, &in, &character.len, &out, &room) == (size_t)-1 ||
	    iconv(encoder, nullptr, nullptr, &out, &room) == (size_t)-1)
		return 1;
	return fx_max(1, (size_t)(out - encoded));
}

Ruler
fx_ruler(bool bytes, const char *encoding)
{
	if (!bytes || !encoding || !fx_needs_conversion(encoding))
		return (Ruler){ .bytes = bytes };

	iconv_t encoder = iconv_open(encoding, "UTF-8");
	if ((intptr_t)encoder == -1)
		fx_usage("unknown encoding %s; iconv -l lists them", fx_show(fx_text(encoding)));

	/* Where shift codes surround a run of wide characters, two take less than twice one. */
	size_t one = encoded_width(encoder, FX_TEXT("日")),
	       two = encoded_width(encoder, FX_TEXT("日日"));
	if (encoded_width(encoder, FX_TEXT("A")) != 1 || (one > 1 && two != 2 * one))
		fx_usage("a layout cannot count bytes in %s; leave out its line `bytes`", encoding);
	return (Ruler){ true, encoder, fx_alloc(UNICODE_SIZE, 1) };
}

void
fx_free_ruler(Ruler *ruler)
{
	if (ruler->encoder)
		iconv_close(ruler->encoder);
	free(ruler->widths);
}

/* The first character of a text: its length, and in `width` its positions. */
static inline size_t
step(Ruler *ruler, Text text, size_t *width)
{
	size_t len = 1;
	int32_t code;

	*width = 1;
	if (!(*text.ptr & 0x80))
		return 1;
	while (len < text.len && len < FX_LONGEST_CHARACTER && fx_continues(text.ptr[len]))
		len++;
	if (ruler->bytes && !ruler->encoder) {
		*width = len;
	} else if (ruler->bytes &&
	           utf8proc_iterate((const uint8_t *)text.ptr, (ssize_t)len, &code) > 0) {
		if (!ruler->widths[code])
			ruler->widths[code] = (uint8_t)fx_min(
			    2 * len, encoded_width(ruler->encoder, fx_slice(text, 0, len)));
		*width = ruler->widths[code];
	}
	return len;
}

static bool
starts_with_ascii_word(Text text)
{
	uint64_t word;

	if (text.len < sizeof word)
		return false;
	memcpy(&word, text.ptr, sizeof word);
	return !(word & FX_EACH_BYTE(0x80));
}

size_t
fx_fit(Ruler *ruler, Text text, size_t *room)
{
	size_t at = 0, left = *room;

	while (at < text.len) {
		Text rest = fx_slice(text, at, text.len);
		size_t len = sizeof(uint64_t), width = len;

		if (left < width || !starts_with_ascii_word(rest))
			len = step(ruler, rest, &width);
		if (width > left)
			break;
		left -= width;
		at += len;
	}
	*room = left;
	return at;
}

size_t
fx_measure(Ruler *ruler, Text text)
{
	size_t room = SIZE_MAX;

	fx_fit(ruler, text, &room);
	return SIZE_MAX - room;
}

size_t
fx_list_positions(Ruler *ruler, Text text, uint32_t *offsets)
{
	size_t count = 0;

	if (!ruler->bytes)
		return fx_cutting()->characters(text, offsets);
	for (size_t at = 0, len, width; at < text.len; at += len) {
		len = step(ruler, fx_slice(text, at, text.len), &width);
		while (width-- > 0)
			offsets[count++] = (uint32_t)at;
	}
	return count;
}

size_t
fx_text_width(Text text)
{
	return fx_measure(&(Ruler){}, text);
}
