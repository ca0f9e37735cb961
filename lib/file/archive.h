/* Writing zip and tar archives, as a stream. On error these functions report and exit. */
#ifndef FX_ARCHIVE_H
#define FX_ARCHIVE_H

#include <time.h>

#include "stream/io.h"

typedef struct {
	const char *name; /* UTF-8; it is copied */
	int64_t size;     /* exactly what will be written; in a zip, -1 if that is unknown */
	time_t modified;
	mode_t mode; /* permissions; 0 is 0644 */
} ArchiveMember;

typedef struct Archive Archive;
struct Archive {
	Sink *(*add)(Archive *, ArchiveMember); /* its bytes go to the Sink, until the next call */
	void (*finish)(Archive *);              /* writes the rest, and frees the archive */
};

/* `name` is for messages, and must last. It also tells how a tar is compressed: .tar.gz, .tgz... */
Archive *fx_zip_open(Sink *to, const char *name);
Archive *fx_tar_open(Sink *to, const char *name);

#endif
