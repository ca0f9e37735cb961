#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "format/tree/expat.h"
#include "format/tree/pieces.h"

/* Absent from an Expat that never defers. Debian's builds of 2.5.0 differ in that. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
[[gnu::weak]] XML_Bool XML_SetReparseDeferralEnabled(XML_Parser, XML_Bool);

void
fx_start_expat(Expat *expat, const char *encoding, Handlers handlers, void *state)
{
	*expat = (Expat){ .parser = XML_ParserCreate(encoding) };
	if (!expat->parser)
		fx_die("out of memory");
	/* Handlers must be called while their piece is at hand. Pieces grow to bound the cost. */
	if (XML_SetReparseDeferralEnabled)
		XML_SetReparseDeferralEnabled(expat->parser, false);
	XML_SetUserData(expat->parser, state);
	XML_SetElementHandler(expat->parser, handlers.start, handlers.end);
	XML_SetCharacterDataHandler(expat->parser, handlers.text);
}

void
fx_stop_expat(Expat *expat, const char *fmt, ...)
{
	va_list args;

	if (expat->stopped)
		return;
	va_start(args, fmt);
	vsnprintf(expat->reason, sizeof expat->reason, fmt, args);
	va_end(args);
	expat->stopped = true;
	XML_StopParser(expat->parser, false);
}

static void
explain(Expat *expat, Text piece)
{
	enum XML_Error error = XML_GetErrorCode(expat->parser);
	Text near = fx_text_near(piece, fx_expat_offset(expat, false));
	const char *words = XML_ErrorString(error), *hint = "";

	if (error == XML_ERROR_NO_ELEMENTS || error == XML_ERROR_UNCLOSED_TOKEN) {
		snprintf(expat->reason, sizeof expat->reason, "the XML is cut short");
		return;
	}
	if (error == XML_ERROR_AMPLIFICATION_LIMIT_BREACH)
		words = "its entities grow past the limit of 100 times its size";
	else if (error == XML_ERROR_UNKNOWN_ENCODING || error == XML_ERROR_INCORRECT_ENCODING ||
	         (error == XML_ERROR_INVALID_TOKEN && fx_valid_utf8(near) < near.len))
		hint = "; name its encoding, as in --encoding windows-1252";
	snprintf(expat->reason, sizeof expat->reason, "bad XML near %s: %s%s", fx_show(near), words,
	    hint);
}

bool
fx_feed_expat(Expat *expat, Text piece, bool last)
{
	expat->base += (XML_Index)expat->len;
	expat->len = piece.len;
	if (XML_Parse(expat->parser, piece.ptr, (int)piece.len, last) == XML_STATUS_OK)
		return true;
	if (!expat->stopped)
		explain(expat, piece);
	return false;
}

/* All in one last call, since after any other expat goes over the text again to count its lines. */
bool
fx_feed_elements(Expat *expat, Text piece)
{
	Text open = FX_TEXT("<_>"), close = FX_TEXT("</_>");
	int len = (int)(open.len + piece.len + close.len);
	char *to = fx_ends(piece, FX_TEXT(">")) ? XML_GetBuffer(expat->parser, len) : nullptr;

	if (!to)
		return false;
	to = mempcpy(to, open.ptr, open.len);
	to = mempcpy(to, piece.ptr, piece.len);
	memcpy(to, close.ptr, close.len);
	expat->base = (XML_Index)open.len;
	expat->len = piece.len;
	return XML_ParseBuffer(expat->parser, len, true) == XML_STATUS_OK;
}

size_t
fx_expat_offset(const Expat *expat, bool end)
{
	XML_Index offset = XML_GetCurrentByteIndex(expat->parser) - expat->base +
	                   (end ? XML_GetCurrentByteCount(expat->parser) : 0);

	return offset < 0 ? 0 : fx_min((size_t)offset, expat->len);
}

size_t
fx_expat_backlog(const Expat *expat)
{
	XML_Index parsed = XML_GetCurrentByteIndex(expat->parser);

	return (size_t)(expat->base - (parsed > 0 ? parsed : 0)) + expat->len;
}

static bool
is_start_tag(Text text, Text name)
{
	return text.len > name.len + 1 && fx_starts(fx_slice(text, 1, text.len), name) &&
	       strchr(" \t\r\n/>", text.ptr[name.len + 1]);
}

size_t
fx_cut_before(Text held, Text name)
{
	const char *found;

	for (size_t end = held.len; name.len > 0 && (found = memrchr(held.ptr, '<', end));) {
		end = (size_t)(found - held.ptr);
		if (!is_start_tag(fx_slice(held, end, held.len), name))
			continue;
		while (end > 0 && isspace((uint8_t)held.ptr[end - 1]))
			end--;
		if (end > 0)
			return end;
	}
	found = memrchr(held.ptr, '>', held.len);
	return found ? (size_t)(found + 1 - held.ptr) : held.len;
}

const char *
fx_find_attribute(const char **attributes, const char *local_name)
{
	for (; *attributes; attributes += 2) {
		const char *colon = strchr(*attributes, ':');

		if (strcmp(colon ? colon + 1 : *attributes, local_name) == 0)
			return attributes[1];
	}
	return nullptr;
}
