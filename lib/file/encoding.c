#include "file/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

#include "file/internal.h"
#include "stream/command.h"

enum { LONGEST_CHARACTER = 16 }; /* in bytes, with any shift sequence */

typedef struct {
	iconv_t iconv;
	const char *encoding;
	uint64_t lfs, crs; /* so far; CRs end the lines of a text that has no LF */
} Converter;

typedef struct {
	Source source;
	Converter converter;
	Window in;
	Buffer out;
	size_t taken; /* of out */
	bool ebcdic, ended;
} Decoder;

typedef struct {
	Sink sink;
	Converter converter;
	Sink *to;
	const char *name;
	Buffer cut; /* the start of a character that the last write ended in */
} Encoder;

static iconv_t
open_iconv(const char *to, const char *from, const char *encoding)
{
	iconv_t opened = iconv_open(to, from);

	if ((intptr_t)opened == -1 && errno != EINVAL)
		fx_die_errno("--encoding %s", encoding);
	if ((intptr_t)opened == -1 || !*encoding)
		fx_usage(
		    "unknown encoding %s; iconv -l lists the names", fx_show(fx_text(encoding)));
	return opened;
}

bool
fx_needs_conversion(const char *encoding)
{
	if (!encoding || strcasecmp(encoding, "utf-8") == 0 || strcasecmp(encoding, "utf8") == 0)
		return false;
	iconv_close(open_iconv("UTF-8", encoding, encoding));
	return true;
}

/* Appends what it can, and leaves the rest in `text`, which is NULL at the end. Returns errno. */
static int
convert(const Converter *converter, Text *text, Buffer *out)
{
	for (;;) {
		size_t room = 2 * text->len + LONGEST_CHARACTER;
		char *from = (char *)text->ptr, *to = fx_reserve(out, room);
		size_t result = iconv(converter->iconv, &from, &text->len, &to, &room);

		text->ptr = from;
		out->len = (size_t)(to - out->ptr);
		if (result != (size_t)-1)
			return 0;
		if (errno != E2BIG)
			return errno;
	}
}

static uint64_t
count_byte(Text text, char byte)
{
	const char *end = text.ptr + text.len;
	uint64_t count = 0;

	for (const char *at = text.ptr; (at = memchr(at, byte, (size_t)(end - at))); at++)
		count++;
	return count;
}

static void
count_lines(Converter *converter, Text utf8)
{
	converter->lfs += count_byte(utf8, '\n');
	if (converter->lfs == 0)
		converter->crs += count_byte(utf8, '\r');
}

static uint64_t
line(const Converter *converter)
{
	return 1 + (converter->lfs > 0 ? converter->lfs : converter->crs);
}

/* Every EBCDIC code page has its digits here. */
static bool
is_ebcdic(const Converter *converter)
{
	Buffer out = {};

	convert(converter, &FX_TEXT("\xF0"), &out);
	iconv(converter->iconv, nullptr, nullptr, nullptr, nullptr);

	bool ebcdic = fx_equal(fx_contents(&out), FX_TEXT("0"));
	free(out.ptr);
	return ebcdic;
}

/* EBCDIC's newline comes out of iconv as U+0085. */
static void
replace_next_lines(Buffer *buf)
{
	char *to = buf->ptr;

	for (Text rest = fx_contents(buf); rest.len > 0;) {
		const char *found = memmem(rest.ptr, rest.len, "\xC2\x85", 2);
		size_t len = found ? (size_t)(found - rest.ptr) : rest.len;

		to = (char *)memmove(to, rest.ptr, len) + len;
		if (found)
			*to++ = '\n';
		rest = fx_slice(rest, found ? len + 2 : len, rest.len);
	}
	buf->len = (size_t)(to - buf->ptr);
}

static void
decode_block(Decoder *decoder)
{
	Converter *converter = &decoder->converter;
	bool first = !decoder->in.buf.ptr, more = fx_window_fill(&decoder->in);
	Text rest = fx_window_rest(&decoder->in);

	if (first && fx_starts(rest, FX_BOM))
		fx_die("%s: it is marked as UTF-8, not %s; leave out --encoding",
		    decoder->source.name, converter->encoding);
	decoder->out.len = decoder->taken = 0;
	decoder->ended = !more && rest.len == 0;
	if (decoder->ended)
		rest = FX_NULL;

	int error = convert(converter, &rest, &decoder->out);
	decoder->in.start = decoder->in.buf.len - rest.len;
	if (decoder->ebcdic)
		replace_next_lines(&decoder->out);
	count_lines(converter, fx_contents(&decoder->out));
	if (error == EINVAL && !more)
		fx_die("%s:%" PRIu64 ": it ends within a character of %s; check --encoding",
		    decoder->source.name, line(converter), converter->encoding);
	if (error && error != EINVAL)
		fx_die("%s:%" PRIu64 ": byte 0x%02X is not valid %s; check --encoding",
		    decoder->source.name, line(converter), rest.len ? (uint8_t)*rest.ptr : 0,
		    converter->encoding);
}

static size_t
read_decoded(Source *source, char *to, size_t room)
{
	Decoder *decoder = (Decoder *)source;

	while (decoder->taken == decoder->out.len && !decoder->ended)
		decode_block(decoder);

	size_t len = fx_min(room, decoder->out.len - decoder->taken);
	memcpy(to, decoder->out.ptr + decoder->taken, len);
	decoder->taken += len;
	return len;
}

Source *
fx_decode_open(Source *from, const char *encoding)
{
	Decoder *decoder = fx_alloc(1, sizeof *decoder);

	decoder->source = fx_source_over(from, read_decoded);
	decoder->converter.iconv = open_iconv("UTF-8", encoding, encoding);
	decoder->converter.encoding = encoding;
	decoder->in.source = from;
	decoder->ebcdic = is_ebcdic(&decoder->converter);
	return &decoder->source;
}

void
fx_decode_close(Source *source)
{
	Decoder *decoder = (Decoder *)source;

	iconv_close(decoder->converter.iconv);
	free(decoder->in.buf.ptr);
	free(decoder->out.ptr);
	free(decoder);
}

[[noreturn]] static void
refuse_character(const Encoder *encoder, Text rest)
{
	utf8proc_int32_t code;
	utf8proc_ssize_t len =
	    utf8proc_iterate((const uint8_t *)rest.ptr, (utf8proc_ssize_t)rest.len, &code);

	fx_die("%s:%" PRIu64
	       ": %s cannot hold %s (U+%04X); replace it, or choose another --encoding",
	    encoder->name, line(&encoder->converter), encoder->converter.encoding,
	    fx_show(fx_slice(rest, 0, len > 0 ? (size_t)len : 1)), (unsigned)code);
}

/* Returns the start of a character, if the text ends in one. */
static Text
encode(Encoder *encoder, Text text)
{
	static thread_local Buffer out; /* shared, since thousands of encoders may be open */
	Text rest = text;

	out.len = 0;

	int error = convert(&encoder->converter, &rest, &out);

	if (text.ptr)
		count_lines(&encoder->converter, fx_slice(text, 0, text.len - rest.len));
	if (error == EILSEQ)
		refuse_character(encoder, rest);
	if (out.len > 0)
		encoder->to->write(encoder->to, fx_contents(&out));
	return rest;
}

static void
encode_piece(Encoder *encoder, Text text)
{
	Buffer joined = encoder->cut;

	encoder->cut = (Buffer){};
	if (joined.len > 0) {
		fx_append(&joined, text);
		text = fx_contents(&joined);
	}
	if ((text = encode(encoder, text)).len > 0)
		fx_append(&encoder->cut, text);
	free(joined.ptr);
}

static void
write_encoded(Sink *sink, Text text)
{
	for (size_t at = 0; at < text.len; at += 4 * FX_BLOCK)
		encode_piece(
		    (Encoder *)sink, fx_slice(text, at, fx_min(at + 4 * FX_BLOCK, text.len)));
}

Sink *
fx_encode_open(Sink *to, const char *encoding, const char *name)
{
	Encoder *encoder = fx_alloc(1, sizeof *encoder);

	*encoder = (Encoder){ .sink = { write_encoded },
		.converter = { .iconv = open_iconv(encoding, "UTF-8", encoding),
		    .encoding = encoding },
		.to = to,
		.name = name };
	return &encoder->sink;
}

void
fx_encode_finish(Sink *sink)
{
	Encoder *encoder = (Encoder *)sink;

	if (encoder->cut.len > 0)
		refuse_character(encoder, fx_contents(&encoder->cut));
	encode(encoder, FX_NULL);
	iconv_close(encoder->converter.iconv);
	free(encoder);
}
