#include <stdlib.h>

#include "format/markup.h"
#include "format/numbers.h"

/* A column. Its joint is all the markup between the value before it and its own. */
struct Slot {
	uint32_t joint, joint_len;
	uint32_t open_len, close_len;
	Text null;
	bool number;
};

void
fx_markup_text(Markup *markup, Text text)
{
	fx_append(&markup->pieces, text);
}

void
fx_markup_column(Markup *markup, Tags tags)
{
	fx_markup_text(markup, tags.open);
	markup->slots =
	    fx_grow(markup->slots, &markup->cap, markup->nslots + 1, sizeof *markup->slots);
	markup->slots[markup->nslots++] = (struct Slot){ (uint32_t)markup->joint,
		(uint32_t)(markup->pieces.len - markup->joint), (uint32_t)tags.open.len,
		(uint32_t)tags.close.len, fx_arena_copy(&markup->nulls, tags.null), tags.number };
	markup->joint = markup->pieces.len;
	fx_markup_text(markup, tags.close);
}

void
fx_free_markup(Markup *markup)
{
	free(markup->slots);
	free(markup->pieces.ptr);
	fx_arena_free(&markup->nulls);
}

/* A field that cannot just be copied. Returns how much to leave off the markup that follows. */
static size_t
put_special(Buffer *buf, const Markup *markup, const Batch *batch, size_t row, size_t col)
{
	const struct Slot *slot = &markup->slots[col];
	Text value = fx_value(batch, row, col);

	if (!value.ptr || (slot->number && fx_trim(value).len == 0)) {
		buf->len -= slot->open_len;
		fx_append(buf, slot->null);
		return slot->close_len;
	}
	if (slot->number)
		fx_append_number(buf, markup->header, batch, row, col);
	else
		markup->escaping->append(buf, value);
	return 0;
}

/*
 * `stops` are the offsets of the special bytes from this row on. The TAB or LF after each field is
 * one, so a field is plain if the next stop is its end. Returns the stops of the next row.
 */
static const uint32_t *
put_record(Buffer *buf, const Markup *markup, const Batch *batch, size_t row, const uint32_t *stops,
    size_t skip)
{
	const uint32_t *starts = batch->starts + row * batch->ncols;
	const char *bytes = batch->bytes, *pieces = markup->pieces.ptr;
	const struct Slot *slot = markup->slots;
	size_t ncols = batch->ncols, room = markup->pieces.len + starts[ncols] - starts[0];
	uint32_t base = batch->starts[0] + 1;
	char *to = fx_reserve(buf, room);

	for (size_t col = 0; col < ncols; col++, slot++, stops++) {
		uint32_t start = starts[col], next = starts[col + 1];

		to = fx_copy(to, pieces + slot->joint + skip, slot->joint_len - skip);
		skip = 0;
		if (*stops + base == next && !slot->number) {
			to = fx_copy(to, bytes + start, next - start - 1);
			continue;
		}
		while (*stops + base != next)
			stops++;
		buf->len = (size_t)(to - buf->ptr);
		skip = put_special(buf, markup, batch, row, col);
		to = fx_reserve(buf, room);
	}
	skip += markup->joint;
	buf->len = (size_t)(fx_copy(to, pieces + skip, markup->pieces.len - skip) - buf->ptr);
	return stops;
}

void
fx_put_marked_up(Writer *out, Markup *markup, const Batch *batch)
{
	static thread_local uint32_t *found; /* shared, since thousands of files may be open */
	static thread_local size_t found_cap;
	Text rows = fx_rows(batch, 0, batch->nrows);

	found = fx_grow(found, &found_cap, rows.len + FX_WORD, sizeof *found);
	fx_scanner()->find(rows, markup->escaping->special, found);

	const uint32_t *stops = found;
	for (size_t row = 0; row < batch->nrows; row++) {
		stops = put_record(&out->buf, markup, batch, row, stops, markup->skip);
		markup->skip = 0;
		fx_drain(out);
	}
}

void
fx_append_xml(Buffer *buf, Text value)
{
	char *to = fx_reserve(buf, value.len * (sizeof "&amp;" - 1));

	for (size_t at = 0; at < value.len; at++) {
		char byte = value.ptr[at];

		if (byte == '&')
			to = stpcpy(to, "&amp;");
		else if (byte == '<')
			to = stpcpy(to, "&lt;");
		else if (byte == '>')
			to = stpcpy(to, "&gt;");
		else if (byte == '\r') /* a parser would turn a number one to LF */
			to = stpcpy(to, "&#13;");
		else
			*to++ = byte;
	}
	buf->len = (size_t)(to - buf->ptr);
}

int
fx_forbidden_in_xml(Text text)
{
	uint8_t byte = (uint8_t)*text.ptr;

	if (byte < ' ')
		return byte == '\t' || byte == '\n' || byte == '\r' ? -1 : byte;
	return fx_starts(text, FX_TEXT("\uFFFE"))   ? 0xFFFE
	       : fx_starts(text, FX_TEXT("\uFFFF")) ? 0xFFFF
	                                            : -1;
}
