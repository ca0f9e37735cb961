/*
 * Files that appear under their names only when committed. Until then they are temporary, and they
 * are removed if the command ends in any other way. On error these functions report and exit.
 */
#ifndef FX_OUTPUT_H
#define FX_OUTPUT_H

#include "stream/stream.h"

typedef struct Output Output;

/* Any number may be open: descriptors are closed and opened again as the limit demands. */
Output *fx_output_open(const char *path);
Sink *fx_output_sink(Output *);
const char *fx_output_path(const Output *);
uint64_t fx_output_size(const Output *);

/* Puts all that are open in place. Two that are one file on this disk are refused first. */
void fx_outputs_commit(void);

#endif
