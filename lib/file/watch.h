/* Watching folders for files that arrive. */
#ifndef FX_WATCH_H
#define FX_WATCH_H

#include "file/folder.h"

typedef struct {
	/* Lists all that is watched, passing `entering` to fx_list. False if it cannot just now. */
	bool (*scan)(Listing *, void (*entering)(const char *));
	void (*report)(const Entry *); /* each new or replaced entry, once it has settled */
	double settle;
	double poll; /* seconds between scans that nothing prompts, or 0 */
	bool events; /* ask the system for notice of changes */
	bool new_only;
} Watch;

/* Flushes standard output after each scan, and exits 0 when that has lost its reader. */
[[noreturn]] void fx_watch(const Watch *);

#endif
