/* Files to be delivered, each local or remote. On error these functions report and exit. */
#ifndef FX_PARCEL_H
#define FX_PARCEL_H

#include "file/move.h"
#include "remote/transfer.h"

typedef struct {
	char *path;       /* or URL, as it was given */
	char *target;     /* where it goes: set by the caller, and freed with the rest */
	const char *name; /* the last part of the path, which on a server need not be UTF-8 */
	uint64_t size, delivered;
	time_t modified;
	mode_t mode;
	Claim claim;   /* of a local file; it has no descriptor unless it was locked */
	bool repeated; /* an earlier parcel holds its lock */
} Parcel;

/* Start with {}. */
typedef struct {
	Parcel *at;
	RemoteFile *remote; /* one for each; a local parcel's has no server */
	size_t count, cap, remote_cap;
	Progress progress;
	Downloads *downloads;
	char *block;
} Parcels;

Parcel *fx_add_parcel(Parcels *, Text path);
void fx_free_parcels(Parcels *);

/*
 * Looks at them all. With `lock`, those that another run holds are dropped with a notice; and with
 * `listed`, those that have gone since an earlier stage saw them, or are still being written.
 */
void fx_take_parcels(Parcels *, bool lock, bool listed);

/* Shows progress, and gives up early once *futile. It is an error if the file has changed. */
void fx_copy_parcel(Parcels *, size_t index, Sink *, const bool *futile);

/* Where --done would put each must be where it is: on its server, or not on one. */
void fx_check_done_folder(const Parcels *, const char *folder);

/* Moves them to a folder or, with NULL, removes them. False, having said why, if any stays. */
bool fx_put_parcels_away(Parcels *, const char *folder);

#endif
