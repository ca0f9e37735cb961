/* The columns that --numbers names, in the formats that tell numbers from text. */
#ifndef FX_NUMBERS_H
#define FX_NUMBERS_H

#include "stream/stream.h"

bool *fx_number_columns(Header, const char *list); /* a flag for each column, to be freed */

/* Appends a value, which has to be a number, with no plus, bare point or leading zeros. */
void fx_append_number(Buffer *, Header, const Batch *, size_t row, size_t col);

#endif
