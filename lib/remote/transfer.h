/* Moving the contents of many files at once, in bounded memory. */
#ifndef FX_TRANSFER_H
#define FX_TRANSFER_H

#include "remote/remote.h"

typedef struct Downloads Downloads;

/* The files must last, and have come from fx_remote_stat. Any without a server is passed over. */
Downloads *fx_downloads_begin(const RemoteFile *, size_t count);
void fx_downloads_end(Downloads *);

/*
 * A file's bytes, until the next call. The files after it are being fetched meanwhile, so take them
 * in order. A lost connection is mended where it broke. Other trouble, or a change, is fatal.
 */
Source *fx_download(Downloads *, size_t index);

typedef struct {
	Place place;
	mode_t mode;   /* if it is new; the server applies its umask */
	uint64_t size; /* set when it has been sent */
} Upload;

typedef struct {
	/* Writes a file to the sink, or gives up once *futile. After a retry it is asked again. */
	void (*fill)(void *context, size_t index, Sink *, const bool *futile);
	void *context;
	bool in_place; /* write under the final names, one at a time */
	bool durable;  /* have the server put them on its disk, if it can be asked to */
} UploadPlan;

/*
 * Sends files to one server under hidden names, and renames them once all are whole. Missing
 * folders are made. A file that is replaced keeps its mode, and links are followed. Failure is
 * fatal.
 */
void fx_upload(Upload *, size_t count, UploadPlan);

bool fx_remote_same_file(Place, Place); /* by way of aliases and links too */

#endif
