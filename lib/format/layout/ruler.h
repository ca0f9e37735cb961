/* What positions count: characters or, under `bytes`, the bytes of the file's own encoding. */
#ifndef FX_LAYOUT_RULER_H
#define FX_LAYOUT_RULER_H

#include <iconv.h>

#include "stream/cut.h"
#include "stream/stream.h"

enum { FX_LONGEST_CHARACTER = 4 }; /* bytes */

typedef struct {
	bool bytes;
	iconv_t encoder; /* NULL for UTF-8 */
	uint8_t *widths; /* of each character met so far in that encoding */
} Ruler;

Ruler fx_ruler(bool bytes, const char *encoding); /* the encoding is NULL for UTF-8 */
void fx_free_ruler(Ruler *);

/* The positions that text takes up. An ASCII character always takes one. */
size_t fx_measure(Ruler *, Text);

/* The length of the longest start of a text that fits in `*room` positions; takes those off. */
size_t fx_fit(Ruler *, Text, size_t *room);

/*
 * Puts the offset of each position of valid UTF-8 that FX_SLACK follows, and returns how many there
 * are. Those inside a character repeat its offset.
 */
size_t fx_list_positions(Ruler *, Text, uint32_t *offsets);

/* The offsets for which that needs room. */
static inline size_t
fx_positions_room(Text text)
{
	return 2 * text.len + FX_WORD;
}

size_t fx_text_width(Text); /* in characters; it needs no slack, and need not be valid */

#endif
