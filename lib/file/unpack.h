/*
 * Reading zip, tar, zstd, xz and bzip2, by libarchive. On error, which any damage is, these
 * functions report and exit.
 */
#ifndef FX_UNPACK_H
#define FX_UNPACK_H

#include <time.h>

#include "file/magic.h"
#include "stream/io.h"

typedef struct Unpacker Unpacker;

/* A file in an archive, or all that was compressed. It lasts until the next one. */
typedef struct {
	Source *source;   /* in an archive, its name is ARCHIVE/PATH */
	const char *path; /* within the archive */
	int64_t size;     /* or -1 */
	time_t modified;  /* or -1 */
} Packed;

Unpacker *fx_unpack(Source *, Packing);       /* any but plain, gzip and zip */
Unpacker *fx_unzip(int fd, const char *name); /* uses pread, so several may share a descriptor */
bool fx_unpack_next(Unpacker *, Packed *);
void fx_unpack_close(Unpacker *);

/* Refuses an archive bomb: `stored` bytes of the file `name` have given `unpacked` bytes. */
void fx_check_expansion(const char *name, uint64_t stored, uint64_t unpacked);

#endif
