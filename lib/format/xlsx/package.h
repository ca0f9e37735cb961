/* The parts that stand around the one worksheet of a workbook that fx writes. */
#ifndef FX_PACKAGE_H
#define FX_PACKAGE_H

#include "file/archive.h"

/* The styles that a cell may name. The last is followed by one for each count of decimals. */
enum { FX_PLAIN_STYLE, FX_BOLD_STYLE, FX_APOSTROPHE_STYLE, FX_INTEGER_STYLE };

void fx_check_sheet_name(const char *); /* a usage error if Excel would refuse it */

/* Adds all the other parts, and then returns where the worksheet's XML goes. */
Sink *fx_start_package(Archive *, const char *sheet_name);

#define FX_XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"
#define FX_SHEET_NAMESPACE "xmlns=\"http://schemas.openxmlformats.org/spreadsheetml/2006/main\""

size_t fx_excel_length(Text); /* in UTF-16 units, which are Excel's characters */

#endif
