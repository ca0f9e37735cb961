/*
 * A table for people. Each batch is measured and then shown, so nothing waits for the end of the
 * input. Columns only widen, and when one does the heading is shown again.
 */
#include <stdlib.h>
#include <utf8proc.h>

#include "format/write.h"
#include "value/characters.h"
#include "value/long_record.h"

enum {
	GAP = 2,
	WIDEST = 100, /* a longer value juts out, so that it does not pad every other row */
};

typedef struct {
	Text name; /* as a field */
	size_t width;
	enum { UNFILLED, NUMBERS, WORDS } holds;
} Column;

/* How a field looks. */
typedef struct {
	uint8_t width; /* up to WIDEST */
	bool verbatim; /* it has neither an escape nor a control character */
} Look;

typedef struct {
	Encoder encoder;
	Writer *out;
	const WriteOptions *options;
	Column *columns;
	size_t ncols;
	Text null; /* as a field */
	Buffer visible;
	Arena fields, values;
	size_t owed; /* spaces, put off so that no line ends in any */
	bool headed;
} Table;

static inline bool
is_printable_ascii(Text field)
{
	const uint64_t high = FX_EACH_BYTE(0x80);
	uint64_t odd = 0;

	for (size_t at = 0; at < field.len; at += sizeof odd) {
		uint64_t word = fx_word_at(field, at), low = word & ~high;
		uint64_t within = fx_word_at((Text){ (char *)&high, field.len - at }, 0);

		odd |=
		    within & (word | ~(low + FX_EACH_BYTE(0x80 - ' ')) | (low + FX_EACH_BYTE(1)) |
		                 ~((low ^ FX_EACH_BYTE('\\')) + ~high));
	}
	return !odd;
}

static Look
look_of_characters(Text text)
{
	size_t width = 0;
	bool verbatim = true;

	for (const char *at = text.ptr; at < text.ptr + text.len; at += fx_character_len(*at)) {
		int32_t code = fx_character_at(at);

		verbatim &= code >= ' ' && code != '\\' && (code < 0x7F || code >= 0xA0);
		if (width < WIDEST)
			width += code < 0x7F ? 1 : (size_t)utf8proc_charwidth(code);
	}
	return (Look){ (uint8_t)fx_min(width, WIDEST), verbatim };
}

/* A piece of a field as it is shown. It lasts until the next call. */
static Text
visible(Table *table, Text piece)
{
	table->visible.len = 0;
	fx_arena_reset(&table->values);
	fx_append_visible(&table->visible, fx_unescape(piece, &table->values));
	return fx_contents(&table->visible);
}

static inline Look
look_of(Table *table, Text field)
{
	if (is_printable_ascii(field))
		return (Look){ (uint8_t)fx_min(field.len, WIDEST), true };

	if (fx_is_null_field(field)) {
		field = table->null;
	} else {
		Look look = look_of_characters(field);

		if (look.verbatim)
			return look;
	}
	return (Look){ look_of_characters(visible(table, fx_next_piece(&field))).width, false };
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
static inline bool
make_room(Table *table, size_t col, Text field, Look look)
{
	Column *column = &table->columns[col], was = *column;

	column->width = fx_max(was.width, look.width);
	if (was.holds != WORDS && field.len > 0 && !fx_is_null_field(field))
		column->holds = looks_numeric(field) ? NUMBERS : WORDS;
	if (was.holds == NUMBERS && column->holds == WORDS)
		return true;
	return column->width > was.width && (column->holds == NUMBERS || col + 1 < table->ncols);
}

static void
write_visible(Table *table, Text field)
{
	for (Text piece; (piece = fx_next_piece(&field)).len > 0;)
		fx_write(table->out, visible(table, piece));
}

static inline void
put_cell(Table *table, size_t col, Text field, Look look)
{
	Buffer *buf = &table->out->buf;
	Column column = table->columns[col];
	size_t padding = column.width - look.width;
	size_t before = column.holds == NUMBERS ? padding : 0;

	if (!look.verbatim && fx_is_null_field(field))
		field = table->null;
	table->owed += before;
	if (field.len > 0) {
		memset(fx_reserve(buf, table->owed), ' ', table->owed);
		buf->len += table->owed;
		table->owed = 0;
		if (look.verbatim)
			fx_write_part(table->out, field);
		else
			write_visible(table, field);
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
	char rule[WIDEST + FX_SLACK];

	if (table->options->no_header)
		return;
	if (table->headed)
		end_line(table);
	table->headed = true;
	for (size_t col = 0; col < table->ncols; col++) {
		Text name = table->columns[col].name;

		put_cell(table, col, name, look_of(table, name));
	}
	end_line(table);
	memset(rule, '-', sizeof rule);
	for (size_t col = 0; col < table->ncols; col++) {
		size_t width = table->columns[col].width;

		put_cell(table, col, (Text){ rule, width }, (Look){ (uint8_t)width, true });
	}
	end_line(table);
}

static void
put_rows(Encoder *encoder, const Batch *batch)
{
	Table *table = (Table *)encoder;
	Look *looks = fx_alloc(batch->nrows * batch->ncols, sizeof *looks), *look = looks;
	bool moved = false;

	for (size_t row = 0; row < batch->nrows; row++)
		for (size_t col = 0; col < batch->ncols; col++, look++) {
			Text field = fx_field(batch, row, col);

			*look = look_of(table, field);
			moved |= make_room(table, col, field, *look);
		}
	if (moved || (!table->headed && batch->nrows > 0))
		put_heading(table);
	look = looks;
	for (size_t row = 0; row < batch->nrows; row++) {
		for (size_t col = 0; col < batch->ncols; col++)
			put_cell(table, col, fx_field(batch, row, col), *look++);
		end_line(table);
	}
	free(looks);
}

static void
finish(Encoder *encoder)
{
	Table *table = (Table *)encoder;

	if (!table->headed)
		put_heading(table);
	fx_arena_free(&table->fields);
	fx_arena_free(&table->values);
	free(table->columns);

	free(table->visible.ptr);
	free(table);
}

static Text
field_of(Table *table, Text value)
{
	table->visible.len = 0;
	if (value.len > 0)
		fx_append_escaped(&table->visible, value);
	return fx_arena_copy(&table->fields, fx_contents(&table->visible));
}

Encoder *
fx_write_table(Writer *out, Header header, const WriteOptions *options)
{
	Table *table = fx_alloc(1, sizeof *table);

	*table = (Table){ .encoder = { .put = put_rows, .finish = finish },
		.out = out,
		.options = options,
		.columns = fx_alloc(header.ncols, sizeof *table->columns),
		.ncols = header.ncols };
	table->null = field_of(table, options->null);
	for (size_t col = 0; col < header.ncols && !options->no_header; col++) {
		Text name = field_of(table, header.names[col]);

		table->columns[col] = (Column){ .name = name, .width = look_of(table, name).width };
	}
	return &table->encoder;
}
