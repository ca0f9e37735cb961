/*
 * Files that appear under their names only when committed. Until then they are temporary, and they
 * are removed if the command ends in any other way. On error these functions report and exit.
 */
#ifndef FX_OUTPUT_H
#define FX_OUTPUT_H

#include <sys/stat.h>

#include "stream/stream.h"

typedef struct Output Output;

/*
 * Any number may be open, all used by one thread. A file that is replaced keeps its mode, links are
 * followed, and missing folders are made. Devices and pipes are written directly.
 */
Output *fx_output_open(const char *path);
Output *fx_output_create(const char *path, mode_t);    /* which, less the umask, a new file has */
const struct stat *fx_output_replaces(const Output *); /* or NULL */
Sink *fx_output_sink(Output *);
const char *fx_output_path(const Output *);
uint64_t fx_output_size(const Output *);
void fx_output_set_modified(Output *, struct timespec); /* else it is the time of writing */

/*
 * Puts all that are open in place, or else none. Two that are one file on this disk are refused.
 * Their paths and sizes can still be asked for. A file that replaces another is on the disk first,
 * so that a power cut cannot lose both.
 */
void fx_outputs_commit(void);

/* Makes all later files reach the disk, names and all, when committed: a source will be removed. */
void fx_outputs_durable(void);

#endif
