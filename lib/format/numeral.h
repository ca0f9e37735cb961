/* A number as it is spelled, of any length, taken apart so that a format can spell it its way. */
#ifndef FX_NUMERAL_H
#define FX_NUMERAL_H

#include "stream/stream.h"

typedef struct {
	bool negative;
	Text whole, fraction; /* digits; one of them may be empty */
	Text exponent;        /* from its E on, or empty */
} Numeral;

/* Allows a sign, a bare point, an exponent and spaces around. False if it is no number. */
bool fx_split_numeral(Text, Numeral *);

/* Appends it as JSON and XML Schema would have it: no plus, bare point or leading zeros. */
void fx_append_numeral(Buffer *, Numeral);

/* For --numbers: a flag for each column, to be freed; and a value that has to be a number. */
bool *fx_number_columns(Header, const char *list);
Numeral fx_numeral_at(const Batch *, size_t row, size_t col, Header);

#endif
