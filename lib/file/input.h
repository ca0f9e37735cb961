/* Files as plain bytes: opened, unpacked and decoded. On error these functions report and exit. */
#ifndef FX_INPUT_H
#define FX_INPUT_H

#include <time.h>

#include "stream/stream.h"

typedef struct {
	const char *encoding; /* an iconv name, or NULL for UTF-8 */
	const char *member;   /* a glob that chooses archive members, or NULL for all */
} InputOptions;

/* A file or, in an archive, one of its members. Compression is undone. */
typedef struct {
	Source *source;   /* its name is the path, or ARCHIVE/MEMBER */
	const char *name; /* the last part of that; empty for standard input */
	bool workbook;    /* a zip that is an xlsx, and so was neither opened nor decoded */
	bool plain;       /* source->fd is a regular file that holds just these bytes, from 0 */
	int64_t size;     /* as stored, or -1 */
	time_t modified;  /* or -1 */
} Member;

typedef struct Input Input;

Input *fx_input_open(const char *path, InputOptions); /* NULL or "-" is standard input */

/*
 * The next member, which lasts until the next call. A file that is empty, damaged, cut short or
 * changed while being read is an error: at the latest, in the call that returns false.
 */
bool fx_input_next(Input *, Member *);
uint64_t fx_input_position(const Input *); /* bytes of the file itself read so far */
void fx_input_close(Input *);

/* Where the Source of a plain member will read next, once it has been read from. */
uint64_t fx_member_offset(const Member *);
void fx_member_seek(const Member *, uint64_t offset);

/* fx_lend, for a plain member. It is still being read until the reader has taken those bytes. */
bool fx_member_lend(const Member *, uint64_t offset, size_t len);

/*
 * For formats that need two passes: a descriptor that holds the whole of a member's Source, which
 * must be unread, from offset 0. It is the file itself or else a scratch copy. Read it with pread,
 * and close it.
 */
int fx_member_seekable(const Member *);

#endif
