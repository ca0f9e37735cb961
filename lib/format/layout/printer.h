/* The codes with which a report steers its printer. */
#ifndef FX_LAYOUT_PRINTER_H
#define FX_LAYOUT_PRINTER_H

#include "stream/memory.h"

/* Appends a line as it would stand on paper. */
void fx_append_printed(Buffer *, Text line);

#endif
