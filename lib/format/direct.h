/*
 * Writing straight from a frame. What a long field needs no conversion for is not copied, and from
 * a file to a pipe it does not pass through this process a second time.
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
