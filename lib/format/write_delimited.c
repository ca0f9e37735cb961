/*
 * csv, tsv and excel-csv. With the usual options the scanner spells whole rows, and only those that
 * a reader could mistake go a field at a time.
 */
#include <stdlib.h>

#include "format/heading.h"
#include "format/write.h"
#include "stream/scan.h"
#include "value/decimal.h"

#define QUOTE '"'

static const ByteSet other_separators = { { ',', ';', '|', '\t' }, 0 };
static const ByteSet spreadsheet_separators = { { ',', ';', '\t', '\t' }, 0 };

typedef struct {
	Encoder encoder;
	Writer *out;
	Text separator, eol, null;
	Punctuation punctuation;
	bool quote_all, guard_formulas;
	ByteSet special; /* a field without these is written as it stands */
	bool unusual;    /* but there are too many to list, so every row goes the careful way */
	bool odd_null;   /* its field would have a special byte */
	HeaderEcho echo;
	bool first; /* the next line is the file's first, from which a reader settles the dialect */
} Delimited;

static bool
holds_any(Text value, const char *bytes)
{
	for (size_t at = 0; at < value.len; at++)
		if (value.ptr[at] && strchr(bytes, value.ptr[at]))
			return true;
	return false;
}

/* Of a value, or of its start. */
static bool
is_formula(Text value, bool whole)
{
	Text trimmed = fx_trim(value);
	Numeral number;

	if (trimmed.len == 0)
		return !whole || fx_starts(value, FX_TEXT("\t"));
	return *value.ptr == '\t' || (holds_any(fx_slice(trimmed, 0, 1), "=+-@\r\n") &&
	                                 (!whole || fx_parse_numeral(value, &number)));
}

/* The value of a field's next piece. It lasts until the next call. */
static Text
next_value(Text *field)
{
	static thread_local Arena arena;

	fx_arena_reset(&arena);
	return fx_unescape(fx_next_piece(field), &arena);
}

static bool
must_quote(const Delimited *csv, Text field, bool wary)
{
	while (field.len > 0) {
		Text value = next_value(&field);

		/*
		 * A spreadsheet set to another separator would find a cell in the middle of this
		 * one.
		 */
		if (fx_needs_quotes(value, *csv->separator.ptr) ||
		    (wary && fx_scanner()->holds(value, other_separators)) ||
		    (csv->guard_formulas && fx_scanner()->holds(value, spreadsheet_separators)))
			return true;
	}
	return false;
}

/* The careful way, for any field. If `wary`, it quotes what holds any common separator. */
static void
append_field(const Delimited *csv, Text field, bool quoted, bool wary)
{
	Buffer *buf = &csv->out->buf;
	if (fx_is_null_field(field)) {
		fx_append(buf, quoted && csv->null.len == 0 ? FX_TEXT("\"\"") : csv->null);
		return;
	}

	Text rest = field, start = next_value(&rest);
	bool guarded = csv->guard_formulas && is_formula(start, rest.len == 0);
	quoted = quoted || csv->quote_all || (csv->null.ptr && fx_equal(start, csv->null)) ||
	         (guarded && *csv->separator.ptr == '\'') || must_quote(csv, field, wary);
	fx_append(buf, (Text){ "\"", quoted });
	fx_append(buf, (Text){ "'", guarded });
	for (; field.len > 0; fx_drain(csv->out))
		fx_append_doubling_quotes(buf, next_value(&field));
	fx_append(buf, (Text){ "\"", quoted });
}

/* Whether a reader would pass over the row, or take its start for another file's. */
static bool
row_misleads(const Delimited *csv, const Batch *batch, size_t row)
{
	Text record = fx_fields(batch, row, 0, batch->ncols);
	size_t at = 0;

	for (; at < record.len; at++)
		if (fx_starts(fx_slice(record, at, record.len), FX_NULL_FIELD) ||
		    fx_starts(fx_slice(record, at, record.len), FX_TEXT("\\t")))
			at++;
		else if (record.ptr[at] != '\t' && record.ptr[at] != ' ')
			break;
	return at == record.len || fx_starts(record, FX_BOM) ||
	       fx_echoes_header(&csv->echo, batch, row);
}

/* The careful way, for any row. It quotes what could be trimmed as a name, or sway the dialect. */
static void
put_row(Delimited *csv, const Batch *batch, size_t row)
{
	bool misleads = row_misleads(csv, batch, row);

	for (size_t col = 0; col < batch->ncols; col++) {
		Text field = fx_field(batch, row, col);
		bool last = col + 1 == batch->ncols;
		bool quoted =
		    (col == 0 && misleads) || (csv->first && fx_trim_name(field).len < field.len);

		append_field(csv, field, quoted, csv->first || batch->ncols == 1);
		fx_append(&csv->out->buf, last ? csv->eol : csv->separator);
	}
	csv->first = false;
}

/* The first of some rows that may need the careful way, or `to`. Two bytes clear nearly all. */
static size_t
next_doubtful_row(const Delimited *csv, const Batch *batch, size_t row, size_t to)
{
	const size_t ncols = batch->ncols, echo_len = csv->echo.len;

	for (const uint32_t *starts = batch->starts + row * ncols; row < to;
	    row++, starts += ncols) {
		const char *record = batch->bytes + *starts;
		size_t len = starts[ncols] - *starts;
		uint8_t initial = (uint8_t)*record;

		if (((initial <= ' ') | (initial == '\\') | (initial == 0xEF) |
		        ((len == echo_len) & csv->echo.initials[initial])) &&
		    row_misleads(csv, batch, row))
			break;
	}
	return row;
}

/* The offsets of the special bytes of some rows, and then one that is past them all. */
static const uint32_t *
find_special(const Delimited *csv, Text rows)
{
	static thread_local uint32_t *found;
	static thread_local size_t found_cap;

	found = fx_grow(found, &found_cap, rows.len + FX_WORD + 1, sizeof *found);
	found[fx_scanner()->find(rows, csv->special, found)] = UINT32_MAX;
	return found;
}

/* A field that is too long for the scanner is seldom more than a copy. */
static void
put_long_field(const Delimited *csv, Text field, bool escaped)
{
	char separator = csv->punctuation.separator;
	ByteSet special =
	    escaped ? csv->special : (ByteSet){ { QUOTE, separator, separator, separator }, 0 };

	if (csv->quote_all || fx_scanner()->holds(field, special))
		append_field(csv, field, false, false);
	else
		fx_write(csv->out, field);
	fx_append(&csv->out->buf, field.ptr[field.len] == '\n' ? csv->eol : csv->separator);
}

/* For the usual options. */
static void
put_cells(const Delimited *csv, const Batch *batch, size_t from, size_t to)
{
	const uint32_t *next = batch->starts + from * batch->ncols,
	               end = batch->starts[to * batch->ncols];

	for (size_t at = *next; at < end;) {
		size_t taken = fx_scanner()->cells(&csv->out->buf,
		    (Text){ batch->bytes + at, end - at }, batch->escaped, csv->punctuation);

		if (taken == 0) {
			while (*next <= at)
				next++;
			taken = *next - at;
			put_long_field(csv, (Text){ batch->bytes + at, taken - 1 }, batch->escaped);
		}
		at += taken;
		if (csv->out->buf.len > 2 * FX_BLOCK)
			fx_flush(csv->out);
	}
}

static void
append_short(Buffer *buf, Text text)
{
	if (text.len == 1)
		fx_append_byte(buf, *text.ptr);
	else
		fx_append(buf, text);
}

/* Whether a field is one that only the careful way can spell. */
static bool
needs_care(const Delimited *csv, Text field, bool special)
{
	char initial = *field.ptr;

	if (csv->null.ptr &&
	    (special ? csv->odd_null || fx_is_null_field(field) : fx_equal(field, csv->null)))
		return true;
	return (special && field.len >= FX_STRETCH) ||
	       (csv->guard_formulas &&
	           (initial == '=' || initial == '+' || initial == '-' || initial == '@' ||
	               initial == ' ' || (initial == '\\' && field.ptr[1] != '\\')));
}

/* The scanner spells the bound as well, which is taken back. */
static void
append_special(const Delimited *csv, Text field)
{
	Punctuation punctuation = csv->punctuation;

	punctuation.crlf = false;
	fx_scanner()->cells(&csv->out->buf, (Text){ field.ptr, field.len + 1 }, true, punctuation);
	csv->out->buf.len--;
}

/* For options that concern every field. */
static void
put_fields(const Delimited *csv, const Batch *batch, size_t from, size_t to)
{
	const Text rows = fx_rows(batch, from, to);
	const uint32_t *found = find_special(csv, rows);
	Buffer *buf = &csv->out->buf;

	for (size_t row = from; row < to; row++) {
		for (size_t col = 0; col < batch->ncols; col++) {
			Text field = fx_field(batch, row, col);
			size_t end = (size_t)(field.ptr - rows.ptr) + field.len;

			if (needs_care(csv, field, *found < end)) {
				append_field(csv, field, false, false);
			} else if (*found < end) {
				append_special(csv, field);
			} else {
				char *out = fx_reserve(buf, field.len + 2);

				*out = QUOTE;
				*fx_copy(out + csv->quote_all, field.ptr, field.len) = QUOTE;
				buf->len += field.len + 2 * (size_t)csv->quote_all;
			}
			while (*found < end)
				found++;
			append_short(buf, col + 1 < batch->ncols ? csv->separator : csv->eol);
		}
	}
}

static void
put_batch(Encoder *encoder, const Batch *batch)
{
	Delimited *csv = (Delimited *)encoder;
	bool by_field = csv->guard_formulas || csv->null.ptr || csv->separator.len > 1;
	bool careful = csv->unusual || (by_field && fx_is_long(batch)) ||
	               (batch->ncols == 1 && fx_scanner()->holds(fx_rows(batch, 0, batch->nrows),
	                                         (ByteSet){ { ',', ';', '|', '\\' }, 0 }));

	for (size_t row = 0; row < batch->nrows;) {
		size_t doubtful =
		    careful || csv->first ? row : next_doubtful_row(csv, batch, row, batch->nrows);

		if (doubtful > row)
			(by_field ? put_fields : put_cells)(csv, batch, row, doubtful);
		if (doubtful < batch->nrows)
			put_row(csv, batch, doubtful);
		row = doubtful + 1;
	}
	fx_drain(csv->out);
}

static void
finish(Encoder *encoder)
{
	free(encoder);
}

static void
put_header(Delimited *csv, Header header)
{
	Buffer line = {};
	Index index = {};

	fx_put_header(&line, header);

	Batch names = fx_batch_of(&index, fx_contents(&line), header.ncols, nullptr);
	put_row(csv, &names, 0);
	csv->echo = fx_header_echo(header);
	fx_free_index(&index);
	free(line.ptr);
}

static Encoder *
open_delimited(Writer *out, Header header, const WriteOptions *options, Delimited usual)
{
	Delimited *csv = fx_alloc(1, sizeof *csv);

	*csv = usual;
	csv->encoder = (Encoder){ put_batch, finish };
	csv->out = out;
	csv->separator = options->separator.ptr ? options->separator : usual.separator;
	csv->eol = options->eol.ptr ? options->eol : usual.eol;
	csv->null = options->null;
	csv->quote_all = options->quote_all;
	csv->first = true;
	if (holds_any(csv->separator, "\"\r\n") || holds_any(csv->null, "\"\r\n") ||
	    (csv->null.len > 0 && memchr(csv->null.ptr, *csv->separator.ptr, csv->null.len)))
		fx_usage(
		    "-d cannot hold a quote or a line end, nor can --null hold those or the separator");

	/* In a field, a TAB, a CR or an LF is spelled with a backslash. */
	char separator = (char)(*csv->separator.ptr == '\t' ? QUOTE : *csv->separator.ptr);
	csv->special = (ByteSet){ { QUOTE, '\\', separator, separator }, 0 };
	if (csv->guard_formulas) {
		csv->special = (ByteSet){ { QUOTE, '\\', ',', ';' }, 0 };
		csv->unusual = !strchr("\",;", separator);
	}
	csv->odd_null = holds_any(csv->null, "\\\t,;");
	csv->punctuation =
	    (Punctuation){ *csv->separator.ptr, csv->eol.ptr[csv->eol.len - 1], csv->eol.len > 1,
		    csv->quote_all        ? FX_QUOTE_ALWAYS
		    : csv->guard_formulas ? FX_QUOTE_WARILY
		                          : FX_QUOTE_AS_NEEDED };
	if (!options->no_header)
		put_header(csv, header);
	return &csv->encoder;
}

Encoder *
fx_write_csv(Writer *out, Header header, const WriteOptions *options)
{
	return open_delimited(
	    out, header, options, (Delimited){ .separator = FX_TEXT(","), .eol = FX_TEXT("\n") });
}

Encoder *
fx_write_tsv(Writer *out, Header header, const WriteOptions *options)
{
	return open_delimited(
	    out, header, options, (Delimited){ .separator = FX_TEXT("\t"), .eol = FX_TEXT("\n") });
}

Encoder *
fx_write_excel_csv(Writer *out, Header header, const WriteOptions *options)
{
	if (!options->encoding)
		fx_append(&out->buf, FX_BOM);
	return open_delimited(out, header, options,
	    (Delimited){
	        .separator = FX_TEXT(","), .eol = FX_TEXT("\r\n"), .guard_formulas = true });
}
