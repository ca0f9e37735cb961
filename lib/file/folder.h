/* Listing folders. */
#ifndef FX_FOLDER_H
#define FX_FOLDER_H

#include <sys/stat.h>

#include "stream/memory.h"

typedef struct {
	const char **globs; /* a name must match one, if there are any */
	size_t nglobs;
	bool recursive;
	bool folders; /* in place of files */
} ListOptions;

typedef struct {
	const char *path, *name;
	struct stat st; /* of what a link points to; from a server, only the size and time */
	int error;      /* if not 0, why it could not be looked at */
} Entry;

/* Start with {}. */
typedef struct {
	Entry *entries;
	size_t count, cap;
	Arena strings;
} Listing;

/* Hidden and temporary names are wanted only by a glob that is one itself, such as *.tmp. */
bool fx_wants_name(const ListOptions *, const char *name);

/*
 * Adds a file, or what a folder holds. Links to folders are not entered. `entering`, unless NULL,
 * is told of each folder before it is read. A path that cannot be listed is fatal.
 */
void fx_list(Listing *, const char *path, const ListOptions *, void (*entering)(const char *));

Entry *fx_add_entry(Listing *, const char *path, const char *name); /* copies both */
void fx_sort_listing(Listing *);                                    /* by path, and each once */
void fx_free_listing(Listing *);

#endif
