/* The values of a workbook's cells, as ECMA-376 stores them. */
#ifndef FX_CELL_H
#define FX_CELL_H

#include "stream/stream.h"

/* Excel's limits. */
enum {
	FX_SHEET_ROWS = 1048576,
	FX_SHEET_COLUMNS = 16384,
	FX_CELL_CHARACTERS = 32767,
	FX_CELL_DIGITS = 15,
};

/* What a cell's style says of its value. */
typedef struct {
	bool day, time, elapsed;
	bool apostrophe; /* it was entered after one, and so is text whatever it looks like */
	uint8_t whole_digits, decimals; /* at least, if the format is all zeros */
} CellFormat;

CellFormat fx_cell_format(Text code);
CellFormat fx_built_in_format(uint64_t id);

/* Appends a stored number, or its date or time. False if it is no number. */
bool fx_append_cell_number(Buffer *, Text stored, CellFormat, bool epoch_1904);

/* A workbook spells what XML cannot hold as _x0001_. */
bool fx_starts_cell_escape(Text);
Text fx_unescape_cell(Buffer *); /* in place */

/* Columns count from 0, and are named A to XFD. */
size_t fx_cell_column(const char *reference); /* of B7; or FX_NONE */
char *fx_format_column(char *to, size_t col); /* returns the end */

#endif
