/*
 * A workbook of one sheet. Strings stand in their cells, so that memory stays flat. A value becomes
 * a number only if Excel can show it just as it is spelled.
 */
#include <stdio.h>
#include <stdlib.h>

#include "format/markup.h"
#include "format/numbers.h"
#include "format/write.h"
#include "format/xlsx/cell.h"
#include "format/xlsx/package.h"
#include "value/decimal.h"

enum {
	CELL_MARKUP = 128,   /* bytes, at most */
	GENERAL_DIGITS = 11, /* past these, a number without a format is shown as 1.2E+11 */
	NARROWEST = 8,
	WIDEST = 60,
	MEASURED_ROWS = 100,
	LARGEST_EXPONENT = 307,
	LONGEST_FIELD = 4 * FX_CELL_CHARACTERS, /* no character takes more bytes */
};

/* A few bytes that are copied whole, however many of them count. */
typedef struct {
	char bytes[15];
	uint8_t len;
} Snippet;

typedef struct {
	Encoder encoder;
	Sink packed, unpacked; /* what leaves the zip, and what enters it */
	Writer *out, xml;
	Archive *zip; /* opened late, since thousands of small files may be waiting */
	Sink *sheet;
	Header header;
	const WriteOptions *options;
	bool *numbers;
	Snippet *cell_starts; /* <c r="B */
	Snippet row_number;
	size_t nrows;
	bool begun;
} Xlsx;

#define OWNER(sink, member) ((Xlsx *)((char *)(sink) - offsetof(Xlsx, member)))
#define PUT(to, literal) ((char *)mempcpy(to, literal, sizeof(literal) - 1))

static void
write_packed(Sink *sink, Text bytes)
{
	fx_write(OWNER(sink, packed)->out, bytes);
}

static void
write_unpacked(Sink *sink, Text xml)
{
	Xlsx *xlsx = OWNER(sink, unpacked);

	if (!xlsx->zip) {
		xlsx->zip = fx_zip_open(&xlsx->packed, "the workbook");
		xlsx->sheet = fx_start_package(
		    xlsx->zip, xlsx->options->sheet ? xlsx->options->sheet : "Sheet1");
	}
	xlsx->sheet->write(xlsx->sheet, xml);
}

static char *
put_snippet(char *to, const Snippet *snippet)
{
	memcpy(to, snippet, sizeof *snippet);
	return to + snippet->len;
}

/*
 * Up to the end of its attributes, with room after that for `len` bytes and the rest of its tags.
 */
static char *
start_cell(Xlsx *xlsx, size_t col, size_t style, size_t len)
{
	char *to = fx_reserve(&xlsx->xml.buf, CELL_MARKUP + len);

	to = put_snippet(put_snippet(to, &xlsx->cell_starts[col]), &xlsx->row_number);
	if (style == FX_PLAIN_STYLE)
		return to;
	to = PUT(to, " s=\"");
	*to = '1';
	to += style >= 10;
	*to++ = (char)('0' + style % 10);
	return PUT(to, "\"");
}

static void
end_at(Buffer *buf, const char *end)
{
	buf->len = (size_t)(end - buf->ptr);
}

/* The character at the front if XML cannot hold it, or a reader would take it for an escape. */
static int
needing_escape(Text text)
{
	return fx_starts_cell_escape(text) ? '_' : fx_forbidden_in_xml(text);
}

static void
append_string(Buffer *buf, Text value)
{
	size_t start = 0;

	for (size_t at = 0; at < value.len; at++) {
		uint8_t byte = (uint8_t)value.ptr[at];
		int code = byte < ' ' || byte == '_' || byte == 0xEF
		               ? needing_escape(fx_slice(value, at, value.len))
		               : -1;

		if (code >= 0) {
			fx_append_spelled(buf, &fx_xml_escaping, fx_slice(value, start, at));
			fx_appendf(buf, "_x%04X_", (unsigned)code);
			start = at + (code > UINT8_MAX ? sizeof "\uFFFF" - 1 : 1);
		}
	}
	fx_append_spelled(buf, &fx_xml_escaping, fx_slice(value, start, value.len));
}

/* Copies a value, and returns whether it may stand in a cell just so. */
static bool
copy_plain(char *to, Text value)
{
	static const bool special[256] = { [0 ... ' ' - 1] = true,
		['&'] = true,
		['<'] = true,
		['>'] = true,
		['x'] = true,
		[0xEF] = true };
	bool doubtful = false;

	for (size_t at = 0; at < value.len; at++)
		doubtful |= special[(uint8_t)(to[at] = value.ptr[at])];
	return !doubtful;
}

static void
put_string(Xlsx *xlsx, size_t col, Text value, size_t style)
{
	Buffer *buf = &xlsx->xml.buf;
	char *to = start_cell(xlsx, col, style, value.len);

	to = PUT(to, " t=\"inlineStr\"><is><t");
	if (value.len > 0 &&
	    ((uint8_t)*value.ptr <= ' ' || (uint8_t)value.ptr[value.len - 1] <= ' '))
		to = PUT(to, " xml:space=\"preserve\"");
	*to++ = '>';
	if (copy_plain(to, value)) {
		to += value.len;
	} else {
		end_at(buf, to);
		append_string(buf, value);
		to = fx_reserve(buf, CELL_MARKUP);
	}
	end_at(buf, PUT(to, "</t></is></c>"));
}

/* The style that shows a value as it is spelled, if Excel can hold it as a number; else FX_NONE. */
static size_t
number_style(Text value)
{
	bool negative = *value.ptr == '-';
	Text digits = fx_slice(value, negative, value.len);
	Decimal number;

	if (digits.len == 0 || (uint8_t)(*digits.ptr - '0') > 9 || fx_ends(digits, FX_TEXT(".")) ||
	    (*digits.ptr == '0' && digits.len > 1 && digits.ptr[1] != '.') ||
	    !fx_parse_short_decimal(value, &number) || (negative && number.units == 0) ||
	    digits.len - (number.scale > 0) - (*digits.ptr == '0') > FX_CELL_DIGITS)
		return FX_NONE;
	return number.scale > 0 || digits.len > GENERAL_DIGITS
	           ? FX_INTEGER_STYLE + (size_t)number.scale
	           : FX_PLAIN_STYLE;
}

static void
put_number(Xlsx *xlsx, size_t col, Text spelling, size_t style)
{
	char *to = PUT(start_cell(xlsx, col, style, spelling.len), "><v>");

	to = mempcpy(to, spelling.ptr, spelling.len);
	end_at(&xlsx->xml.buf, PUT(to, "</v></c>"));
}

/* For --numbers, whatever its spelling. */
static void
put_as_number(Xlsx *xlsx, const Batch *batch, size_t row, size_t col)
{
	Buffer spelling = {};
	Numeral number;

	fx_append_number(&spelling, xlsx->header, batch, row, col);
	if (fx_parse_numeral(fx_contents(&spelling), &number) ||
	    number.head.len + number.tail.len > FX_CELL_DIGITS ||
	    llabs(number.exponent) > LARGEST_EXPONENT)
		fx_die_at(fx_origin(batch, row),
		    "%s: %s is past Excel's limit of %d digits; leave it out of --numbers",
		    xlsx->header.names[col].ptr, fx_show(fx_contents(&spelling)), FX_CELL_DIGITS);

	size_t style = number_style(fx_contents(&spelling));
	put_number(xlsx, col, fx_contents(&spelling), style == FX_NONE ? FX_PLAIN_STYLE : style);
	free(spelling.ptr);
}

static bool
fits_cell(Text value)
{
	return value.len <= FX_CELL_CHARACTERS || fx_excel_length(value) <= FX_CELL_CHARACTERS;
}

/* An apostrophe keeps text from being taken for a formula when edited, or for nothing when read. */
static size_t
text_style(Text value)
{
	bool blank = fx_trim(value).len == 0;
	char first = *value.ptr;

	return blank || first == '=' || first == '+' || first == '-' || first == '@'
	           ? FX_APOSTROPHE_STYLE
	           : FX_PLAIN_STYLE;
}

[[noreturn]] static void
refuse_length(const Xlsx *xlsx, const Batch *batch, size_t row, size_t col)
{
	Text rest = fx_field(batch, row, col);
	size_t length = fx_is_null_field(rest) ? fx_excel_length(xlsx->options->null) : 0;
	Arena arena = {};

	for (Text piece; (piece = fx_next_piece(&rest)).len > 0; fx_arena_reset(&arena))
		length += fx_excel_length(fx_unescape(piece, &arena));
	fx_die_at(fx_origin(batch, row),
	    "%s: %zu characters are more than Excel's limit of %d in a cell",
	    xlsx->header.names[col].ptr, length, FX_CELL_CHARACTERS);
}

static void
put_cell(Xlsx *xlsx, const Batch *batch, size_t row, size_t col)
{
	if (fx_field(batch, row, col).len > LONGEST_FIELD)
		refuse_length(xlsx, batch, row, col);

	Text given = fx_value(batch, row, col), value = given.ptr ? given : xlsx->options->null;

	if (value.len == 0)
		return;

	size_t style = number_style(value);

	if (style != FX_NONE) {
		put_number(xlsx, col, value, style);
	} else if (xlsx->numbers[col] && given.ptr) {
		if (fx_trim(value).len > 0)
			put_as_number(xlsx, batch, row, col);
	} else if (fits_cell(value)) {
		put_string(xlsx, col, value, text_style(value));
	} else {
		refuse_length(xlsx, batch, row, col);
	}
}

static void
start_row(Xlsx *xlsx)
{
	Buffer *buf = &xlsx->xml.buf;
	Snippet *number = &xlsx->row_number;

	if (xlsx->nrows == FX_SHEET_ROWS)
		fx_die("more rows than Excel's limit of %d, the header included; split them with a "
		       "path such as -o 'out/{year}.xlsx'",
		    FX_SHEET_ROWS);
	fx_append(buf, FX_TEXT("<row r=\""));

	size_t start = buf->len;
	fx_append_count(buf, ++xlsx->nrows);
	fx_append_byte(buf, '"');
	memcpy(number->bytes, buf->ptr + start, sizeof number->bytes);
	number->len = (uint8_t)(buf->len - start);
	fx_append_byte(buf, '>');
}

static void
end_row(Xlsx *xlsx)
{
	fx_append(&xlsx->xml.buf, FX_TEXT("</row>"));
	fx_drain(&xlsx->xml);
}

/* Without a width, a long number is shown as ####. The first rows have to speak for the rest. */
static void
put_widths(Xlsx *xlsx, const Batch *first)
{
	Buffer *buf = &xlsx->xml.buf;

	fx_append(buf, FX_TEXT("<cols>"));
	for (size_t col = 0; col < xlsx->header.ncols; col++) {
		size_t width = fx_max(fx_excel_length(xlsx->header.names[col]), NARROWEST);

		for (size_t row = 0; row < fx_min(first->nrows, MEASURED_ROWS); row++)
			width = fx_max(width, fx_excel_length(fx_field(first, row, col)));
		fx_appendf(buf, "<col min=\"%zu\" max=\"%zu\" width=\"%zu\" customWidth=\"1\"/>",
		    col + 1, col + 1, fx_min(width, WIDEST) + 3);
	}
	fx_append(buf, FX_TEXT("</cols>"));
}

static void
begin_sheet(Xlsx *xlsx, const Batch *first)
{
	Buffer *buf = &xlsx->xml.buf;
	bool headed = !xlsx->options->no_header;

	xlsx->begun = true;
	fx_append(buf, FX_TEXT(FX_XML_DECLARATION "<worksheet " FX_SHEET_NAMESPACE ">"));
	if (headed)
		fx_append(
		    buf, FX_TEXT("<sheetViews><sheetView workbookViewId=\"0\">"
		                 "<pane ySplit=\"1\" topLeftCell=\"A2\" activePane=\"bottomLeft\" "
		                 "state=\"frozen\"/></sheetView></sheetViews>"));
	put_widths(xlsx, first);
	fx_append(buf, FX_TEXT("<sheetData>"));
	if (!headed)
		return;
	start_row(xlsx);
	for (size_t col = 0; col < xlsx->header.ncols; col++) {
		if (!fits_cell(xlsx->header.names[col]))
			fx_die("the name %s is longer than Excel's limit of %d characters",
			    fx_show(xlsx->header.names[col]), FX_CELL_CHARACTERS);
		put_string(xlsx, col, xlsx->header.names[col], FX_BOLD_STYLE);
	}
	end_row(xlsx);
}

/* A long row is packed as it goes, and so its values are unescaped in an arena of their own. */
static void
put_row(Xlsx *xlsx, const Batch *batch, size_t row, bool is_long)
{
	Buffer *buf = &xlsx->xml.buf;
	bool filled = false;

	start_row(xlsx);
	for (size_t col = 0; col < batch->ncols; col++) {
		size_t start = buf->len;

		put_cell(xlsx, batch, row, col);
		filled |= buf->len > start;
		if (is_long) {
			fx_drain(&xlsx->xml);
			fx_arena_reset(batch->scratch);
		}
	}
	if (!filled) /* or it would be passed over when read */
		put_string(xlsx, 0, FX_TEXT(""), FX_APOSTROPHE_STYLE);
	end_row(xlsx);
}

static void
put_rows(Encoder *encoder, const Batch *shared)
{
	Xlsx *xlsx = (Xlsx *)encoder;
	Batch batch = *shared;
	Arena values = {};
	bool is_long = fx_is_long(&batch);

	if (is_long)
		batch.scratch = &values;
	if (!xlsx->begun && batch.nrows > 0)
		begin_sheet(xlsx, &batch);
	for (size_t row = 0; row < batch.nrows; row++)
		put_row(xlsx, &batch, row, is_long);
	fx_arena_free(&values);
}

static void
finish(Encoder *encoder)
{
	Xlsx *xlsx = (Xlsx *)encoder;

	if (!xlsx->begun)
		begin_sheet(xlsx, &(Batch){});
	fx_append(&xlsx->xml.buf, FX_TEXT("</sheetData></worksheet>"));
	fx_flush(&xlsx->xml);
	xlsx->zip->finish(xlsx->zip);
	free(xlsx->xml.buf.ptr);
	free(xlsx->numbers);
	free(xlsx->cell_starts);
	free(xlsx);
}

Encoder *
fx_write_xlsx(Writer *out, Header header, const WriteOptions *options)
{
	if (options->sheet)
		fx_check_sheet_name(options->sheet);
	if (header.ncols > FX_SHEET_COLUMNS)
		fx_die("%zu columns are more than Excel's limit of %d", header.ncols,
		    FX_SHEET_COLUMNS);

	Xlsx *xlsx = fx_alloc(1, sizeof *xlsx);
	*xlsx = (Xlsx){ .encoder = { .put = put_rows, .finish = finish },
		.packed = { write_packed },
		.unpacked = { write_unpacked },
		.out = out,
		.xml = { .sink = &xlsx->unpacked },
		.header = header,
		.options = options,
		.numbers = fx_number_columns(header, options->numbers),
		.cell_starts = fx_alloc(header.ncols, sizeof *xlsx->cell_starts) };
	for (size_t col = 0; col < header.ncols; col++) {
		char *bytes = xlsx->cell_starts[col].bytes;

		xlsx->cell_starts[col].len =
		    (uint8_t)(fx_format_column(PUT(bytes, "<c r=\""), col) - bytes);
	}
	return &xlsx->encoder;
}
