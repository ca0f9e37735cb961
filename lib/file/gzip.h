/* gzip and raw deflate, by ISA-L. On error these functions report and exit. */
#ifndef FX_GZIP_H
#define FX_GZIP_H

#include "stream/io.h"

/* Reads every member, and checks each one's CRC and length. */
Source *fx_gunzip_open(Source *from);
void fx_gunzip_close(Source *);

/*
 * These compress on every core, but write to `to` only within a call. Any number may be open, all
 * used by one thread. To finish writes the rest, and frees the Sink.
 */
Sink *fx_gzip_open(Sink *to);
void fx_gzip_finish(Sink *);

typedef struct {
	uint64_t size, packed_size;
	uint32_t crc;
} Deflated;

Sink *fx_deflate_open(Sink *to);
Deflated fx_deflate_finish(Sink *);

/* Appends a number as gzip and zip store it: in `width` bytes, the least first. */
void fx_append_little_endian(Buffer *, uint64_t number, size_t width);

#endif
