/* Taking parcels to their targets, or into an archive. On error these functions report and exit. */
#ifndef FX_DELIVER_H
#define FX_DELIVER_H

#include "file/archive.h"
#include "remote/parcel.h"

typedef struct {
	uint64_t size;
	uint32_t crc;
} Bundle;

typedef struct {
	Server *server; /* of the targets, or NULL if they are local */
	bool gzip, in_place;
	bool sources_go;      /* afterwards, so the copies must be safe on a disk */
	const Bundle *bundle; /* if the one parcel is this archive, which must not have changed */
} Shipping;

/* The targets are names in `archive` or else, if that is NULL, paths on the server. */
void fx_check_targets_differ(const Parcels *, Server *, const char *archive);
char *fx_shown_target(const Parcel *, Server *); /* a path or a URL; free it */

Bundle fx_bundle(Parcels *, const char *path, Archive *(*open)(Sink *, const char *name));
void fx_deliver(Parcels *, Shipping); /* sets the bytes `delivered` of each */

#endif
