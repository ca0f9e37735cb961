/*
 * Writing straight from a frame. The parts of a long field that need no conversion are not copied;
 * from a file to a pipe, they go as a loan of the file's own pages.
 */
#ifndef FX_DIRECT_H
#define FX_DIRECT_H

#include "file/input.h"
#include "stream/frame.h"

/* Where the framer's next bytes to use stand in a plain member, if it reads that. */
uint64_t fx_frame_position(const Framer *, const Member *);

/* Some of the frame's bytes, as they stand. */
void fx_write_verbatim(const Framer *, const Member *, Text bytes, Writer *);

/* The valid UTF-8 between two offsets, as stream text. */
void fx_write_converted(const Framer *, const Member *, size_t from, size_t to, Writer *);

#endif
