/* The scanner's loops for cutting lines by position. FX_SLACK follows every text here. */
#ifndef FX_CUT_H
#define FX_CUT_H

#include "stream/scan.h"

/* A bit for each byte of a block of lines. */
typedef struct {
	uint64_t *inked;   /* anything but a space */
	uint64_t *unusual; /* wide or odd, and no part of a line end */
} Classes;

typedef struct {
	bool wide; /* some byte is past ASCII */
	bool odd;  /* some byte is a backslash or a control character */
} Traits;

/* A field by position. Neighbours that lie within one word of a line share a look at it. */
typedef struct {
	size_t from, to; /* from 0, and `to` is past the end */
	uint64_t mask;   /* of the field in that word */
	size_t word;     /* in the first to share one: the position where it starts, */
	size_t count;    /* and how many share it; 0 for a field that is wider than a word */
} Range;

typedef struct {
	Range *ranges;
	size_t nranges;
	size_t depth;  /* no position lies in more ranges than this */
	size_t length; /* of every line, or 0 */
} Cutter;

/* Records `from` up to `to` of a frame, or of those that are chosen from it. */
typedef struct {
	const char *bytes;
	const uint32_t *starts, *chosen;
	size_t from, to;
} LineList;

typedef struct {
	Text text;
	size_t width;
	const uint32_t *offsets; /* of each position, and the end; NULL if each is one byte */
	bool odd;
} Positions;

typedef struct Cutting {
	void (*classify)(Text lines, const Marks *, Classes);
	Traits (*inspect)(Text line);
	/* The offset of each character; returns their number. */
	size_t (*characters)(Text, uint32_t *found);
	/* Puts a trimmed field for each range, and in `ends` the buffer's length after each. */
	void (*cut)(Buffer *, uint32_t *ends, const Range *, size_t nranges, Positions line);
	/*
	 * Likewise makes records, and returns how many. It stops at a line that is wide, odd, of
	 * the wrong length or blank in every field, or for which the buffer may lack room.
	 */
	size_t (*cut_plain)(Buffer *, uint32_t *ends, const Cutter *, LineList);
} Cutting;

static inline const Cutting *
fx_cutting(void)
{
	return fx_scanner()->cutting;
}

#endif
