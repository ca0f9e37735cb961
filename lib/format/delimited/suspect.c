#include "format/delimited/delimited.h"

const char *
fx_stray_reason(const Framer *framer)
{
	return framer->stray == FX_QUOTE_NOT_CLOSED
	           ? "opens a quote that is never closed; --lenient takes such a quote as text"
	           : "opens a quote, but the next lone quote does not end the field; see --escape, --trim or --lenient";
}

bool
fx_field_is_quoted(const Framer *framer, Cursor *cursor, size_t record, size_t col)
{
	const char *start = framer->bytes + framer->starts[record];

	if (cursor->record != start || cursor->col > col)
		*cursor = (Cursor){ start, 0, framer->starts[record] };
	for (; cursor->col < col; cursor->col++) {
		size_t separator = fx_frame_separator(framer, record, cursor->offset);

		if (separator == FX_NONE)
			return false;
		cursor->offset = separator + framer->dialect.separator.len;
	}

	const char *field = framer->bytes + cursor->offset;
	while (*field == ' ' && (framer->dialect.padded || framer->dialect.loose))
		field++;
	return framer->dialect.quote && *field == framer->dialect.quote;
}

static bool
is_blank(Text fields)
{
	return fx_trim(fields).len == 0;
}

bool
fx_is_empty_row(const Framer *framer, size_t record, Text converted)
{
	Text raw = fx_frame_record(framer, record);

	return is_blank(fx_slice(converted, 0, converted.len - 1)) &&
	       !memchr(raw.ptr, framer->dialect.quote, raw.len);
}

static Oddity
oddity(const Heading *heading, const Framer *framer, size_t record, const Batch *batch, size_t row)
{
	size_t ncols = heading->sniff.ncols;

	if (fx_is_empty_row(framer, record, fx_rows(batch, row, row + 1)))
		return FX_EMPTY_ROW;
	if (batch->ncols > ncols && !is_blank(fx_fields(batch, row, ncols, batch->ncols)))
		return FX_SURPLUS;
	if (fx_starts(fx_frame_record(framer, record), FX_BOM))
		return FX_GLUED_BY_BOM;
	if (fx_echoes_header(&heading->echo, batch, row) &&
	    (heading->header_quoted || !fx_field_is_quoted(framer, &(Cursor){}, record, 0)))
		return FX_GLUED_BY_NAMES;
	return FX_PLAIN_ROW;
}

Oddity
fx_next_odd_row(
    const Heading *heading, const Raw *raw, size_t first, const Batch *batch, size_t *next)
{
	const size_t width = batch->ncols, ncols = heading->sniff.ncols,
	             nrows = width > 1 ? batch->nrows : 0;
	const uint32_t *starts = batch->starts + *next * width;

	/* A row's length and the bytes at its ends are enough to clear nearly all. */
	for (size_t row = *next; row < nrows; row++, starts += width) {
		const char *record = batch->bytes + *starts;
		size_t len = starts[width] - *starts;
		uint8_t initial = (uint8_t)*record;

		if ((initial == 0xEF) |
		        ((len == heading->echo.len) & heading->echo.initials[initial]) |
		        (starts[width] - starts[ncols] > width - ncols) ||
		    (initial <= ' ' && (uint8_t)record[len - 2] <= ' ')) {
			Oddity found = oddity(
			    heading, &raw->framer, fx_raw_record(raw, first + row), batch, row);

			if (found != FX_PLAIN_ROW) {
				*next = row;
				return found;
			}
		}
	}
	*next = batch->nrows;
	return FX_PLAIN_ROW;
}

/* Whether each line of a record has the separators of a whole one. */
static bool
looks_merged(Text record, char separator, size_t width)
{
	const char *end = record.ptr + record.len;

	for (const char *at = record.ptr; at <= end; at++) {
		size_t nfields = 1;

		for (; at < end && *at != '\n' && *at != '\r'; at++)
			nfields += *at == separator;
		at += at + 1 < end && at[0] == '\r' && at[1] == '\n';
		if (nfields != width)
			return false;
	}
	return true;
}

/*
 * Whether quotes that are text stand as in 1"Oak, Ann", which has lost the separator before them.
 */
static bool
looks_split(const Framer *framer, size_t record)
{
	const char *bytes = framer->bytes, *end = bytes + framer->starts[record + 1];
	const Marks *marks = &framer->marks;
	size_t opening = FX_NONE;

	for (const char *at = bytes + framer->starts[record];
	    (at = memchr(at, framer->dialect.quote, (size_t)(end - at))); at++) {
		size_t quote = (size_t)(at - bytes);
		bool text = !fx_is_marked(marks->drops, quote);
		bool ends_field =
		    fx_is_marked(marks->separators, quote + 1) || at[1] == '\n' || at[1] == '\r';

		if (text && ends_field && opening != FX_NONE &&
		    fx_frame_separator(framer, record, opening) < quote)
			return true;
		opening = text && !ends_field && opening == FX_NONE ? quote : FX_NONE;
	}
	return false;
}

size_t
fx_find_odd_quotes(const Heading *heading, const Raw *raw, const char **why)
{
	const Framer *framer = &raw->framer;
	const size_t width = heading->sniff.width;

	if (width == 1 || framer->stray != FX_NO_STRAY ||
	    !(framer->marks.multiline || framer->marks.text_quotes))
		return FX_NONE;
	for (size_t i = 0; i < raw->nchosen; i++) {
		size_t record = fx_raw_record(raw, i);

		*why =
		    "quotes make one record of this line and the next, though each looks like a record";
		if (fx_frame_line(framer, record + 1) > fx_frame_line(framer, record) + 1 &&
		    looks_merged(
		        fx_frame_record(framer, record), *framer->dialect.separator.ptr, width))
			return record;
		*why =
		    "quotes inside fields were taken as text, though they look like a pair around a separator";
		if (framer->marks.text_quotes && looks_split(framer, record))
			return record;
	}
	return FX_NONE;
}
