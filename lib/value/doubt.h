/*
 * Private to lib/value: text whose bytes may not be in the order that its reader means. A doubt
 * reads on from the value, and ends in the cure.
 */
#ifndef FX_DOUBT_H
#define FX_DOUBT_H

#include "value/key.h"

/* Of a value alone, which is not a number. NULL if there is none. */
const char *fx_doubt(Text);

/* Of an ISO date beside those seen before, which order as text only if all are spelled alike. */
const char *fx_doubt_spelling(IsoSpelling *seen, Text);

/* Whether its first word alone shows that it is no number, date, time or amount. Quick. */
bool fx_starts_plainly(Text value);

bool fx_has_utc_offset(Text); /* whose digits are then part of its spelling */

#endif
