/* The rows of a worksheet: <worksheet><sheetData><row r="7"><c r="B7" t="s" s="2"><v>. */
#include <inttypes.h>
#include <stdlib.h>

#include "format/xlsx/workbook.h"
#include "value/date.h"
#include "value/long_record.h"

enum { ROW_DEPTH = 3, CELL_DEPTH = 4 };

typedef enum { NUMBER, SHARED, STRING, BOOLEAN, DATE } CellType;

typedef struct {
	CellType type;
	uint64_t style;
	bool formula, stored, inline_string;
} Cell;

typedef struct {
	Part part;
	const Workbook *book;
	Parking *parking; /* NULL in a guess, or in a look for any value */
	Rows rows, before_row;
	uint64_t first_row, row;
	size_t next_col;
	bool in_row, filled, bad;
	Cell cell;
} Sheet;

static void
start_row(Sheet *sheet, const char **attributes)
{
	const char *spelled = fx_find_attribute(attributes, "r");
	uint64_t row = spelled ? fx_part_number(spelled) : sheet->row + 1;

	if (!spelled && sheet->part.guessing)
		fx_damaged(&sheet->part, "a guess cannot count rows");
	if (row <= sheet->row || row > FX_SHEET_ROWS)
		fx_damaged(&sheet->part,
		    "the row after %" PRIu64 " is out of order or past the limit of %d", sheet->row,
		    FX_SHEET_ROWS);
	if (sheet->first_row == 0)
		sheet->first_row = row;
	sheet->row = row;
	sheet->next_col = 0;
	sheet->before_row = sheet->rows;
	sheet->filled = sheet->bad = false;
}

static CellType
type_named(const char *name)
{
	switch (name[0]) {
	case 'n':
		return NUMBER;
	case 's':
		return name[1] ? STRING : SHARED;
	case 'b':
		return BOOLEAN;
	case 'd':
		return DATE;
	default: /* inlineStr, or an error such as #N/A */
		return STRING;
	}
}

static void
start_cell(Sheet *sheet, const char **attributes)
{
	size_t col = sheet->next_col;

	sheet->cell = (Cell){ .type = NUMBER };
	for (; *attributes; attributes += 2) {
		const char *name = attributes[0], *value = attributes[1];

		if (name[1])
			continue;
		if (*name == 'r')
			col = fx_cell_column(value);
		else if (*name == 't')
			sheet->cell.type = type_named(value);
		else if (*name == 's')
			sheet->cell.style = fx_part_number(value);
	}
	if (col < sheet->next_col || col >= FX_SHEET_COLUMNS)
		fx_damaged(&sheet->part,
		    "a cell of row %" PRIu64 " is out of order or past column XFD", sheet->row);
	sheet->next_col = col + 1;
	sheet->part.text.len = 0;
	sheet->part.phonetic = false;
}

static void
on_start(Part *part, const char *name, const char **attributes)
{
	Sheet *sheet = (Sheet *)part;

	if (part->depth == ROW_DEPTH && (sheet->in_row = strcmp(name, "row") == 0))
		start_row(sheet, attributes);
	if (!sheet->in_row || part->depth < CELL_DEPTH)
		return;
	if (part->depth == CELL_DEPTH) {
		if (strcmp(name, "c") == 0)
			start_cell(sheet, attributes);
	} else if (strcmp(name, "v") == 0) {
		part->collecting = sheet->cell.stored = !sheet->cell.inline_string;
	} else if (strcmp(name, "f") == 0) {
		sheet->cell.formula = true;
	} else if (strcmp(name, "is") == 0) {
		sheet->cell.inline_string = true;
		part->text.len = 0;
	} else {
		fx_collect_string(part, name);
	}
}

/* Only the first fault of a row is told. */
static void
spoil_row(Sheet *sheet, const char *value, const char *reason)
{
	char column[sizeof "XFD"];

	*fx_format_column(column, sheet->next_col - 1) = '\0';
	if (!sheet->bad)
		fx_appendf(
		    &sheet->rows.asides, "%s%" PRIu64 ": %s %s", column, sheet->row, value, reason);
	sheet->bad = sheet->filled = true;
}

static bool
append_shared(Buffer *buf, const SharedStrings *strings, Buffer *stored)
{
	*fx_reserve(stored, 1) = '\0';

	uint64_t index = fx_part_number(stored->ptr);
	if (index >= strings->count)
		return false;
	fx_append(buf, fx_slice(fx_contents(&strings->fields),
	                   index > 0 ? strings->ends[index - 1] : 0, strings->ends[index]));
	return true;
}

static CellFormat
format_of(const Sheet *sheet)
{
	const Workbook *book = sheet->book;

	return sheet->cell.style < book->nformats ? book->formats[sheet->cell.style]
	                                          : (CellFormat){};
}

/* A date stored as ISO text is spelled as one stored as a number would be. */
static void
append_iso(Buffer *buf, Text stored, CellFormat format)
{
	char iso[FX_DATE_BYTES];
	Date date;

	if (fx_parse_iso(stored, &date)) {
		fx_append_escaped(buf, stored);
		return;
	}
	if (date.nanos == 0)
		date.decimals = 0;
	if (date.nanos == 0 && date.seconds % FX_DAY == 0 && format.day && !format.time)
		date.parts = FX_HAS_DAY;
	fx_append(buf, (Text){ iso, (size_t)(fx_format_iso(iso, date) - iso) });
}

static void
append_value(Sheet *sheet, Buffer *buf)
{
	Buffer *text = &sheet->part.text;
	Text stored = fx_contents(text);

	switch (sheet->cell.inline_string ? STRING : sheet->cell.type) {
	case NUMBER:
		if (!fx_append_cell_number(buf, stored, format_of(sheet), sheet->book->epoch_1904))
			spoil_row(sheet, fx_show(stored), "is stored as a number, and is not one");
		break;
	case SHARED:
		if (!append_shared(buf, &sheet->book->strings, text))
			fx_damaged(&sheet->part, "the text of a cell in row %" PRIu64 " is missing",
			    sheet->row);
		break;
	case STRING:
		fx_move_escaped(buf, fx_unescape_cell(text));
		break;
	case BOOLEAN:
		fx_append(buf,
		    *stored.ptr == '0' || *stored.ptr == 'f' ? FX_TEXT("FALSE") : FX_TEXT("TRUE"));
		break;
	case DATE:
		append_iso(buf, stored, format_of(sheet));
		break;
	}
}

/* A blank value that was entered after an apostrophe makes a record of its row. */
static void
end_cell(Sheet *sheet)
{
	Cell cell = sheet->cell;
	Buffer *buf = &sheet->rows.text;
	size_t start = buf->len;
	bool was_bad = sheet->bad;
	bool meant = (cell.inline_string || cell.stored) && format_of(sheet).apostrophe;

	if (sheet->part.text.len > 0)
		append_value(sheet, buf);
	else if (cell.formula && !cell.inline_string && !(cell.stored && cell.type == STRING))
		spoil_row(sheet, "the formula",
		    "has no stored value; open the workbook in a spreadsheet and save it");

	Text field = fx_slice(fx_contents(buf), start, buf->len);
	if (field.len == 0 && sheet->bad == was_bad && !meant)
		return;
	sheet->filled |= meant || fx_trim(field).len > 0;
	fx_append_byte(buf, '\t');
	fx_add_id(&sheet->rows, sheet->next_col - 1);
	if (buf->len > FX_BLOCK && buf->len - sheet->before_row.text.len > fx_max_record())
		fx_damaged(&sheet->part,
		    "row %" PRIu64 " is longer than the limit of %zu bytes (FX_MAX_RECORD)",
		    sheet->row, fx_max_record());
}

static void
end_row(Sheet *sheet)
{
	Part *part = &sheet->part;

	sheet->in_row = false;
	if (!sheet->filled) {
		fx_rewind_rows(&sheet->rows, &sheet->before_row);
		return;
	}
	fx_end_row(&sheet->rows, sheet->row, sheet->bad);
	if (part->guessing) {
		/*
		 * Shared strings can make a small piece huge, and only the real parser can park it.
		 */
		if (sheet->rows.text.len > (size_t)64 * FX_BLOCK)
			fx_damaged(part, "a guess has grown too large");
	} else if (!sheet->parking) {
		part->parser.done = true;
		fx_damaged(part, "it has been seen to be filled");
	} else if (sheet->rows.text.len >= FX_BLOCK) {
		fx_park(sheet->parking, &sheet->rows, 0);
	}
}

static void
on_end(Part *part, const char *name)
{
	Sheet *sheet = (Sheet *)part;

	if (sheet->in_row && part->depth == CELL_DEPTH && strcmp(name, "c") == 0)
		end_cell(sheet);
	else if (sheet->in_row && part->depth == ROW_DEPTH)
		end_row(sheet);
}

static Part *
spawn(const Part *part)
{
	Sheet *guess = fx_alloc(1, sizeof *guess);

	guess->book = ((const Sheet *)part)->book;
	return &guess->part;
}

static bool
merge(Part *part, Part *guessed)
{
	Sheet *sheet = (Sheet *)part, *guess = (Sheet *)guessed;

	if (!sheet->parking || guess->first_row <= sheet->row)
		return false;
	fx_park(sheet->parking, &sheet->rows, 0);
	fx_park(sheet->parking, &guess->rows, 0);
	sheet->row = guess->row;
	return true;
}

static void
discard(Part *guess)
{
	fx_free_rows(&((Sheet *)guess)->rows);
	free(guess);
}

/* Returns whether it stopped at the first value, as it does without a parking. */
static bool
read_sheet(const Workbook *book, size_t number, Parking *parking)
{
	static const PartKind kind = { on_start, on_end, "row", ROW_DEPTH, spawn, merge, discard };
	Sheet sheet = { .part.kind = &kind, .book = book, .parking = parking };

	if (!fx_read_part(book->package, book->sheet_parts[number], &sheet.part))
		fx_die("%s: the workbook cannot be read (it has no %s)", book->package.path,
		    book->sheet_parts[number]);
	if (parking)
		fx_park(parking, &sheet.rows, 0);
	fx_free_rows(&sheet.rows);
	return sheet.part.parser.done;
}

bool
fx_sheet_is_filled(const Workbook *book, size_t sheet)
{
	return read_sheet(book, sheet, nullptr);
}

void
fx_park_sheet(const Workbook *book, size_t sheet, Parking *parking)
{
	read_sheet(book, sheet, parking);
}
