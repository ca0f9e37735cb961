/*
 * csv, tsv and excel-csv. A stream is nearly CSV already: one search of a batch finds the few
 * fields that need more than their TAB replaced, and all between them is copied in runs.
 */
#include <stdlib.h>

#include "format/heading.h"
#include "format/write.h"
#include "value/decimal.h"

#define QUOTE '"'

typedef struct {
	Encoder encoder;
	Writer *out;
	Text separator, eol, null;
	bool quote_all, guard_formulas;
	ByteSet special; /* a field without these is written as it stands */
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

static bool
needs_quotes(const Delimited *csv, Text value)
{
	ByteSet set = { { QUOTE, '\n', '\r', *csv->separator.ptr }, 0 };

	if (csv->quote_all || fx_scanner()->holds(value, set) ||
	    (csv->null.ptr && fx_equal(value, csv->null)))
		return true;
	/* A spreadsheet set to another separator would find a cell in the middle of this one. */
	return csv->guard_formulas &&
	       fx_scanner()->holds(value, (ByteSet){ { ',', ';', '\t', '\t' }, 0 });
}

static void
append_value(const Delimited *csv, Text value, bool quoted, Arena *scratch)
{
	Buffer *buf = &csv->out->buf;

	if (!value.ptr) {
		fx_append(buf, quoted && csv->null.len == 0 ? FX_TEXT("\"\"") : csv->null);
		return;
	}
	if (csv->guard_formulas && is_formula(value)) {
		char *guarded = fx_arena_bytes(scratch, value.len + 1);

		*guarded = '\'';
		memcpy(guarded + 1, value.ptr, value.len);
		value = (Text){ guarded, value.len + 1 };
	}
	if (quoted || needs_quotes(csv, value))
		fx_append_quoted(buf, value, QUOTE);
	else
		fx_append(buf, value);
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

/* Whether, bare, a value could lead a reader to another dialect or be trimmed as a name. */
static bool
sways_dialect(Text value)
{
	return holds_any(value, ",;\t|") || fx_trim(value).len != value.len;
}

/* The careful way, for any row. */
static void
put_row(Delimited *csv, const Batch *batch, size_t row)
{
	bool misleads = row_misleads(csv, batch, row);

	for (size_t col = 0; col < batch->ncols; col++) {
		Text value = fx_value(batch, row, col);
		bool last = col + 1 == batch->ncols;
		bool quoted = (col == 0 && misleads) ||
		              ((csv->first || batch->ncols == 1) && sways_dialect(value));

		append_value(csv, value, quoted, batch->scratch);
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

static void
append_run(const Delimited *csv, const Batch *batch, size_t from, size_t to)
{
	Buffer *buf = &csv->out->buf;

	fx_scanner()->replace(fx_reserve(buf, to - from), (Text){ batch->bytes + from, to - from },
	    '\t', *csv->separator.ptr);
	buf->len += to - from;
}

static void
put_rows(Delimited *csv, const Batch *batch, size_t from, size_t to)
{
	static _Thread_local uint32_t *found;
	static _Thread_local size_t found_cap;
	Text text = fx_rows(batch, from, to);
	const uint32_t *field = batch->starts + from * batch->ncols;
	const size_t base = *field, ncols = batch->ncols;
	bool lf = fx_equal(csv->eol, FX_TEXT("\n"));
	size_t copied = base;

	found = fx_grow(found, &found_cap, text.len + FX_WORD, sizeof *found);

	size_t nfound = fx_scanner()->find(text, csv->special, found), next = 0;
	for (size_t row = from; row < to; row++, field += ncols) {
		size_t row_end = field[ncols];

		for (size_t col = 0; next < nfound && base + found[next] < row_end;) {
			while (field[col + 1] <= base + found[next])
				col++;
			append_run(csv, batch, copied, field[col]);
			append_value(csv, fx_value(batch, row, col), false, batch->scratch);
			copied = field[col + 1] - 1;
			while (next < nfound && base + found[next] < copied)
				next++;
		}
		if (!lf) {
			append_run(csv, batch, copied, row_end - 1);
			fx_append(&csv->out->buf, csv->eol);
			copied = row_end;
		}
	}
	append_run(csv, batch, copied, base + text.len);
}

static void
put_batch(Encoder *encoder, const Batch *batch)
{
	Delimited *csv = (Delimited *)encoder;
	bool careful = csv->quote_all || csv->guard_formulas || csv->null.ptr ||
	               csv->separator.len > 1 || batch->ncols == 1;

	for (size_t row = 0; row < batch->nrows;) {
		size_t doubtful =
		    careful || csv->first ? row : next_doubtful_row(csv, batch, row, batch->nrows);

		if (doubtful > row)
			put_rows(csv, batch, row, doubtful);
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
	Buffer line = { 0 };
	Index index = { 0 };

	fx_put_header(&line, header);

	Batch names = fx_batch_of(&index, fx_contents(&line), header.ncols, NULL);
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
