/*
 * csv, tsv and excel-csv. A stream is nearly CSV already: one search of a batch finds the few
 * fields that need more than their TAB replaced, and all between them is copied in runs.
 */
#include <stdlib.h>

#include "format/heading.h"
#include "format/write.h"
#include "value/decimal.h"

#define QUOTE '"'

static const ByteSet other_separators = { { ',', ';', '|', '\t' }, 0 };

typedef struct {
	Encoder encoder;
	Writer *out;
	Text separator, eol, null;
	bool quote_all, guard_formulas;
	ByteSet special; /* a field without these is written as it stands */
	bool unusual;    /* but there are too many to list, so every row goes the careful way */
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

static bool
is_formula(Text value)
{
	Text trimmed = fx_trim(value);
	Numeral number;

	return value.len > 0 &&
	       (*value.ptr == '\t' ||
	           (trimmed.len > 0 && holds_any(fx_slice(trimmed, 0, 1), "=+-@\r\n") &&
	               fx_parse_numeral(value, &number)));
}

/* The careful way, for any field. */
static void
append_field(const Delimited *csv, Text field, bool quoted, Arena *scratch)
{
	Buffer *buf = &csv->out->buf;
	Text value = fx_unescape(field, scratch);

	if (!value.ptr) {
		fx_append(buf, quoted && csv->null.len == 0 ? FX_TEXT("\"\"") : csv->null);
		return;
	}
	if (csv->guard_formulas && is_formula(value)) {
		char *guarded = fx_arena_bytes(scratch, field.len + 1);

		*guarded = '\'';
		memcpy(guarded + 1, field.ptr, field.len);
		field = (Text){ guarded, field.len + 1 };
	}
	/* A spreadsheet set to another separator would find a cell in the middle of this one. */
	quoted = quoted || csv->quote_all || (csv->null.ptr && fx_equal(value, csv->null)) ||
	         (csv->guard_formulas &&
	             fx_scanner()->holds(value, (ByteSet){ { ',', ';', '\t', '\t' }, 0 }));
	fx_append_cell(buf, field, *csv->separator.ptr, quoted);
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
		Text value = fx_value(batch, row, col);
		bool last = col + 1 == batch->ncols;
		bool quoted = (col == 0 && misleads) ||
		              (csv->first && fx_trim_name(value).len < value.len) ||
		              ((csv->first || batch->ncols == 1) &&
		                  fx_scanner()->holds(value, other_separators));

		append_field(csv, fx_field(batch, row, col), quoted, batch->scratch);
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

static char *
copy_run(const Scanner *scanner, char *to, const char *from, const char *end, char separator)
{
	if (end - from == 1)
		*to = (char)(*from == '\t' ? separator : *from);
	else
		scanner->replace(to, (Text){ from, (size_t)(end - from) }, '\t', separator);
	return to + (end - from);
}

/* For the usual options: all between two special fields is one run. */
static void
put_runs(const Delimited *csv, const Batch *batch, size_t from, size_t to)
{
	const Scanner *scanner = fx_scanner();
	const Text rows = fx_rows(batch, from, to), eol = csv->eol;
	const size_t ncols = batch->ncols;
	const uint32_t *starts = batch->starts + from * ncols, *found = find_special(csv, rows);
	const size_t base = *starts;
	const char separator = *csv->separator.ptr, *bytes = batch->bytes, *copied = rows.ptr;
	const bool lf = fx_equal(eol, FX_TEXT("\n"));
	Buffer *buf = &csv->out->buf;
	char *out = fx_reserve(buf, 3 * rows.len);

	for (size_t row = from; row < to; row++, starts += ncols) {
		for (const uint32_t *next = starts + 1; base + *found < starts[ncols];) {
			while (*next <= base + *found)
				next++;

			Text field = { bytes + next[-1], *next - next[-1] - 1 };
			out = copy_run(scanner, out, copied, field.ptr, separator);
			if (!fx_is_null_field(field))
				out = scanner->cell(out, field, separator, false);
			copied = field.ptr + field.len;
			while (base + *found < *next)
				found++;
		}
		if (!lf) {
			out = copy_run(scanner, out, copied, bytes + starts[ncols] - 1, separator);
			out = mempcpy(out, eol.ptr, eol.len);
			copied = bytes + starts[ncols];
		}
	}
	buf->len =
	    (size_t)(copy_run(scanner, out, copied, rows.ptr + rows.len, separator) - buf->ptr);
}

static void
append_short(Buffer *buf, Text text)
{
	if (text.len == 1)
		fx_append_byte(buf, *text.ptr);
	else
		fx_append(buf, text);
}

/* For options that concern every field. */
static void
put_fields(const Delimited *csv, const Batch *batch, size_t from, size_t to)
{
	const Text rows = fx_rows(batch, from, to);
	const uint32_t *found = find_special(csv, rows);
	const size_t null_len = csv->null.ptr ? csv->null.len : FX_NONE;
	Buffer *buf = &csv->out->buf;

	for (size_t row = from; row < to; row++) {
		for (size_t col = 0; col < batch->ncols; col++) {
			Text field = fx_field(batch, row, col);
			size_t end = (size_t)(field.ptr - rows.ptr) + field.len;
			char initial = *field.ptr;

			if (*found < end ||
			    (field.len == null_len && fx_starts(field, csv->null)) ||
			    (csv->guard_formulas &&
			        (initial == '=' || initial == '+' || initial == '-' ||
			            initial == '@' || initial == ' '))) {
				append_field(csv, field, false, batch->scratch);
				while (*found < end)
					found++;
			} else {
				char *out = fx_reserve(buf, field.len + 2);

				*out = QUOTE;
				*fx_copy(out + csv->quote_all, field.ptr, field.len) = QUOTE;
				buf->len += field.len + 2 * (size_t)csv->quote_all;
			}
			append_short(buf, col + 1 < batch->ncols ? csv->separator : csv->eol);
		}
	}
}

static void
put_batch(Encoder *encoder, const Batch *batch)
{
	Delimited *csv = (Delimited *)encoder;
	bool by_field =
	    csv->quote_all || csv->guard_formulas || csv->null.ptr || csv->separator.len > 1;
	bool careful = csv->unusual ||
	               (batch->ncols == 1 && fx_scanner()->holds(fx_rows(batch, 0, batch->nrows),
	                                         (ByteSet){ { ',', ';', '|', '\\' }, 0 }));

	for (size_t row = 0; row < batch->nrows;) {
		size_t doubtful =
		    careful || csv->first ? row : next_doubtful_row(csv, batch, row, batch->nrows);

		if (doubtful > row)
			(by_field ? put_fields : put_runs)(csv, batch, row, doubtful);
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
