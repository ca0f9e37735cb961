/*
 * A table for people. Each batch is measured and then shown, so nothing waits for the end of the
 * input. Columns only widen, and when one does the heading is shown again.
 */
#include <stdlib.h>
#include <utf8proc.h>

#include "format/write.h"

enum {
	GAP = 2,
	WIDEST = 100, /* a longer value juts out, so that it does not pad every other row */
};

typedef struct {
	size_t width;
	enum { UNFILLED, NUMBERS, WORDS } holds;
} Column;

typedef struct {
	Encoder encoder;
	Writer *out;
	Header header;
	const WriteOptions *options;
	Column *columns;
	Buffer visible;
	size_t owed; /* spaces, put off so that no line ends in any */
	bool headed;
} Table;

typedef struct {
	Text text;
	size_t width;
} Cell;

static bool
is_plain(Text text)
{
	bool plain = true;

	for (size_t at = 0; at < text.len; at++)
		plain &= (uint8_t)(text.ptr[at] - ' ') <= '~' - ' ';
	return plain;
}

static size_t
display_width(Text text)
{
	size_t width = 0;

	while (text.len > 0) {
		utf8proc_int32_t code;
		utf8proc_ssize_t len =
		    utf8proc_iterate((const uint8_t *)text.ptr, (utf8proc_ssize_t)text.len, &code);

		width += len > 0 ? (size_t)utf8proc_charwidth(code) : 1;
		text = fx_slice(text, len > 0 ? (size_t)len : 1, text.len);
	}
	return width;
}

/* It lasts until the next call. */
static Cell
cell_of(Table *table, Text value)
{
	if (!value.ptr)
		value = table->options->null;
	if (is_plain(value))
		return (Cell){ value, value.len };
	table->visible.len = 0;
	fx_append_visible(&table->visible, value);
	value = fx_contents(&table->visible);
	return (Cell){ value, display_width(value) };
}

/* Digits, with the signs, points and commas of an amount. */
static bool
looks_numeric(Text value)
{
	bool digits = false;

	for (size_t at = 0; at < value.len; at++) {
		char byte = value.ptr[at];
		bool edge = at == 0 || at == value.len - 1;

		if (byte >= '0' && byte <= '9')
			digits = true;
		else if (byte != '.' && byte != ',' && !(edge && byte && strchr("+-$%()", byte)))
			return false;
	}
	return digits;
}

/* Returns whether the rows already shown no longer line up. */
static bool
make_room(Table *table, size_t col, Text value)
{
	Column *column = &table->columns[col], was = *column;

	column->width = fx_max(was.width, fx_min(cell_of(table, value).width, WIDEST));
	if (value.len > 0 && was.holds != WORDS)
		column->holds = looks_numeric(value) ? NUMBERS : WORDS;
	if (was.holds == NUMBERS && column->holds == WORDS)
		return true;
	return column->width > was.width &&
	       (column->holds == NUMBERS || col + 1 < table->header.ncols);
}

static void
put_cell(Table *table, size_t col, Cell cell)
{
	Buffer *buf = &table->out->buf;
	Column column = table->columns[col];
	size_t padding = column.width - fx_min(cell.width, column.width);
	size_t before = column.holds == NUMBERS ? padding : 0;

	table->owed += before;
	if (cell.text.len > 0) {
		memset(fx_reserve(buf, table->owed), ' ', table->owed);
		buf->len += table->owed;
		table->owed = 0;
		fx_append(buf, cell.text);
	}
	table->owed += padding - before + GAP;
}

static void
end_line(Table *table)
{
	fx_append(&table->out->buf, table->options->eol.ptr ? table->options->eol : FX_TEXT("\n"));
	table->owed = 0;
	fx_drain(table->out);
}

static void
put_heading(Table *table)
{
	char rule[WIDEST];

	if (table->options->no_header)
		return;
	if (table->headed)
		end_line(table);
	table->headed = true;
	for (size_t col = 0; col < table->header.ncols; col++)
		put_cell(table, col, cell_of(table, table->header.names[col]));
	end_line(table);
	memset(rule, '-', sizeof rule);
	for (size_t col = 0; col < table->header.ncols; col++) {
		size_t width = table->columns[col].width;

		put_cell(table, col, (Cell){ { rule, width }, width });
	}
	end_line(table);
}

static void
put_rows(Encoder *encoder, const Batch *batch)
{
	Table *table = (Table *)encoder;
	bool moved = false;

	for (size_t row = 0; row < batch->nrows; row++)
		for (size_t col = 0; col < batch->ncols; col++)
			moved |= make_room(table, col, fx_value(batch, row, col));
	if (moved || (!table->headed && batch->nrows > 0))
		put_heading(table);
	for (size_t row = 0; row < batch->nrows; row++) {
		for (size_t col = 0; col < batch->ncols; col++)
			put_cell(table, col, cell_of(table, fx_value(batch, row, col)));
		end_line(table);
	}
}

static void
finish(Encoder *encoder)
{
	Table *table = (Table *)encoder;

	if (!table->headed)
		put_heading(table);
	free(table->columns);
	free(table->visible.ptr);
	free(table);
}

Encoder *
fx_write_table(Writer *out, Header header, const WriteOptions *options)
{
	Table *table = fx_alloc(1, sizeof *table);

	*table = (Table){ .encoder = { .put = put_rows, .finish = finish },
		.out = out,
		.header = header,
		.options = options,
		.columns = fx_alloc(header.ncols, sizeof *table->columns) };
	for (size_t col = 0; col < header.ncols && !options->no_header; col++)
		table->columns[col].width = fx_min(cell_of(table, header.names[col]).width, WIDEST);
	return &table->encoder;
}
