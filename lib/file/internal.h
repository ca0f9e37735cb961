/* What the files of this folder share with each other alone. */
#ifndef FX_FILE_INTERNAL_H
#define FX_FILE_INTERNAL_H

#include <locale.h>

#include "stream/io.h"

/* For uselocale: fnmatch and libarchive take names to be in the thread's character set. */
locale_t fx_utf8_locale(void);

/* A Source that draws on another, and so waits when that does. */
static inline Source
fx_source_over(const Source *from, size_t (*read)(Source *, char *, size_t))
{
	return (Source){ .read = read,
		.name = from->name,
		.fd = from->live ? from->fd : -1,
		.live = from->live };
}

char *fx_temporary_path(const char *folder); /* a new hidden one */
void fx_sweep_once(const char *folder);      /* removes any that killed runs have left there */

/* Calls `made`, if not NULL, with each that was missing. False, with errno, on failure. */
bool fx_make_folders(const char *path, void (*made)(const char *));
bool fx_sync_folder(const char *path);
char *fx_folder_of(const char *path);

/* Raises the limit on descriptors, if it can, once the newest comes near it. */
void fx_keep_descriptors_spare(int newest);

#endif
