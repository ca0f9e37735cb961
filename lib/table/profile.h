#ifndef FX_PROFILE_H
#define FX_PROFILE_H

#include "stream/stream.h"

/*
 * Reads to the end, and writes a stream with a record for each column: column, kind, filled,
 * distinct, least, greatest and commonest. Empty and NULL count for nothing.
 */
void fx_profile(Reader *);

#endif
