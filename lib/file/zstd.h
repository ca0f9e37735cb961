/*
 * Writing zstd, by libzstd itself: libarchive's frames have no checksum, so damage would not show.
 */
#ifndef FX_ZSTD_H
#define FX_ZSTD_H

#include "stream/io.h"

Sink *fx_zstd_open(Sink *to);
void fx_zstd_finish(Sink *); /* writes the rest, and frees it */

#endif
