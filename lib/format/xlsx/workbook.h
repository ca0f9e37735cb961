/* A workbook: its list of sheets, and all that their cells refer to. */
#ifndef FX_WORKBOOK_H
#define FX_WORKBOOK_H

#include "format/tree/parked.h"
#include "format/xlsx/cell.h"
#include "format/xlsx/part.h"

typedef struct {
	Buffer fields; /* escaped as in a stream, and end to end */
	size_t *ends;
	size_t count, cap;
} SharedStrings;

typedef struct {
	Package package;
	Header sheet_names;
	char **sheet_parts;
	size_t sheets_cap;
	bool epoch_1904;
	CellFormat *formats; /* of each style */
	size_t nformats, formats_cap;
	SharedStrings strings;
} Workbook;

Workbook fx_open_workbook(Package);
void fx_free_workbook(Workbook *);

bool fx_sheet_is_filled(const Workbook *, size_t sheet);

/*
 * Parks the rows that are not empty, under their numbers, with the cells that are not. The ids are
 * the sheet's columns.
 */
void fx_park_sheet(const Workbook *, size_t sheet, Parking *);

#endif
