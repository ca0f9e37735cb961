#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "stream/stream.h"

enum {
	MESSAGE_BYTES = 2048,
	SHOWN_BYTES = 60,
	GROWTH = 4, /* a byte may be spelled \xNN */
};

/* The length of the character at the front if it only prints, else 0. */
static size_t
printable(Text text)
{
	uint8_t lead = (uint8_t)*text.ptr;

	if (lead < 0x80)
		return lead >= ' ' && lead != 0x7F;

	size_t len = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
	if (len > text.len || fx_valid_utf8(fx_slice(text, 0, len)) != len)
		return 0;
	return lead == 0xC2 && (uint8_t)text.ptr[1] < 0xA0 ? 0
	                                                   : len; /* U+0080-U+009F are controls */
}

/* Allocates nothing, so that "out of memory" can be said. Returns the end. */
static char *
spell_out(char *to, Text text)
{
	while (text.len > 0) {
		size_t len = printable(text);
		uint8_t byte = (uint8_t)*text.ptr;

		if (len > 0)
			to = mempcpy(to, text.ptr, len);
		else if (byte == '\t' || byte == '\n' || byte == '\r')
			to = fx_escape_byte(to, (char)byte);
		else
			to += sprintf(to, "\\x%02x", byte);
		text = fx_slice(text, fx_max(len, 1), text.len);
	}
	return to;
}

void
fx_append_visible(Buffer *buf, Text text)
{
	char *end = spell_out(fx_reserve(buf, GROWTH * text.len), text);

	buf->len = (size_t)(end - buf->ptr);
}

const char *
fx_show(Text text)
{
	static thread_local char ring[8][GROWTH * SHOWN_BYTES + sizeof "\"...\""];
	static thread_local size_t turn;
	char *shown = ring[turn++ % FX_COUNT(ring)];
	size_t len = fx_min(text.len, SHOWN_BYTES);

	if (!text.ptr)
		return "NULL";
	while (len < text.len && len > SHOWN_BYTES - 3 && fx_continues(text.ptr[len]))
		len--;
	*shown = '"';
	stpcpy(spell_out(shown + 1, fx_slice(text, 0, len)), len < text.len ? "...\"" : "\"");
	return shown;
}

/* One write, so that the messages of a pipeline do not mingle. */
static void
report(const char *fmt, va_list args, const char *cause)
{
	char message[MESSAGE_BYTES], line[(GROWTH + 1) * MESSAGE_BYTES];
	char *end = line + sprintf(line, "%s: ", fx_command()->name);

	vsnprintf(message, sizeof message, fmt, args);
	end = spell_out(end, fx_text(message));
	if (cause)
		end += sprintf(end, ": %s", cause);
	*end++ = '\n';
	fx_progress_clear();
	fx_write_all(STDERR_FILENO, (Text){ line, (size_t)(end - line) });
}

void
fx_notice(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	report(fmt, args, nullptr);
	va_end(args);
}

void
fx_usage(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	report(fmt, args, nullptr);
	va_end(args);
	fx_fail(2);
}

void
fx_die(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	report(fmt, args, nullptr);
	va_end(args);
	fx_fail(1);
}

void
fx_die_errno(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	report(fmt, args, strerror(errno));
	va_end(args);
	fx_fail(1);
}

void
fx_record_too_long(const char *path, uint64_t line, const char *hint)
{
	fx_die("%s:%" PRIu64
	       ": the record is longer than the limit of %zu bytes (FX_MAX_RECORD)%s%s",
	    path, line, fx_max_record(), hint ? "; " : "", hint ? hint : "");
}
