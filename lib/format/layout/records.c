#include <stdlib.h>

#include "format/layout/records.h"
#include "stream/frame.h"

/* The length of the line end with which a text starts, or 0. */
static size_t
line_end(Text text)
{
	if (fx_starts(text, FX_TEXT("\r\n")))
		return 2;
	return text.len > 0 && (*text.ptr == '\n' || *text.ptr == '\r');
}

/*
 * Finds the record with which a text starts, and returns its length with its line end; or 0 if more
 * must be read. A line of the wrong length is left whole, for the reader of lines to refuse.
 */
static size_t
find_record(Records *records, Text text, Text *record)
{
	size_t room = records->length, len = fx_fit(records->ruler, text, &room);
	bool ended = records->window.ended;

	if (len == 0)
		/* One character is wider than a record. */
		len = fx_min(text.len, FX_LONGEST_CHARACTER);

	Text after = fx_slice(text, len, text.len);
	size_t end = line_end(after), reach = len;
	bool sure = ended || (after.len > 0 && !fx_equal(after, FX_TEXT("\r")));

	/* A line that starts afresh is too long, unless a whole record follows the first. */
	if (end == 0 && !records->run_on) {
		room = records->length;
		reach += fx_fit(records->ruler, after, &room);
		sure = ended || reach < text.len;
	}

	const char *lf = memchr(text.ptr, '\n', reach);
	if (lf) {
		*record = fx_slice(text, 0, (size_t)(lf - text.ptr));
		records->run_on = false;
		return record->len + 1;
	}
	if (!sure)
		return 0;
	*record = fx_slice(text, 0, len);
	records->run_on = end == 0;
	return len + end;
}

static void
cut_records(Records *records)
{
	Window *window = &records->window;
	Text rest = fx_window_rest(window), record;

	if (!records->begun) {
		if (rest.len < FX_BOM.len && fx_starts(FX_BOM, rest) && !window->ended)
			return;
		window->start += fx_starts(rest, FX_BOM) ? FX_BOM.len : 0;
		records->begun = true;
	}
	if (window->ended && rest.len > 0 && rest.ptr[rest.len - 1] == FX_DOS_END_OF_FILE)
		window->buf.len--;
	while ((rest = fx_window_rest(window)).len > 0) {
		size_t len = find_record(records, rest, &record);

		if (len == 0)
			break;
		fx_append(&records->lines, record);
		fx_append_byte(&records->lines, '\n');
		window->start += len;
	}
}

static size_t
read_lines(Source *source, char *to, size_t room)
{
	Records *records = (Records *)source;

	if (records->given == records->lines.len)
		records->given = records->lines.len = 0;
	while (records->lines.len == 0 && !records->window.ended) {
		fx_window_fill(&records->window);
		cut_records(records);
	}

	size_t len = fx_min(room, records->lines.len - records->given);
	memcpy(to, fx_contents(&records->lines).ptr + records->given, len);
	records->given += len;
	return len;
}

Records
fx_records(Source *source, Ruler *ruler, size_t length)
{
	return (Records){ .source = { read_lines, source->name, source->fd, source->live },
		.window.source = source,
		.ruler = ruler,
		.length = length };
}

void
fx_free_records(Records *records)
{
	free(records->window.buf.ptr);
	free(records->lines.ptr);
}
