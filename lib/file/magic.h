/* What a file is, by its contents. A well-known kind that fx cannot read is refused by name. */
#ifndef FX_MAGIC_H
#define FX_MAGIC_H

#include "stream/text.h"

/* Those before FX_TAR are only compressed. */
typedef enum { FX_PLAIN, FX_GZIP, FX_ZSTD, FX_XZ, FX_BZIP2, FX_TAR, FX_ZIP } Packing;

enum { FX_MAGIC_BYTES = 512 };

Packing fx_packing(Text first_bytes, const char *name);

/* Whether a zip is an xlsx. Other documents are refused, unless they are wanted `as_archive`. */
bool fx_is_workbook(int fd, const char *name, bool as_archive);

#endif
