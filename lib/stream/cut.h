/* The scanner's loops for cutting lines by position. FX_SLACK follows every text here. */
#ifndef FX_CUT_H
#define FX_CUT_H

#include "stream/scan.h"

enum { FX_FENCED_WORDS = 4 };

typedef struct {
	bool wide;  /* some byte is past ASCII */
	bool odd;   /* some byte is a backslash or a control character */
	bool coded; /* some byte is a control character other than TAB */
} Traits;

typedef struct {
	size_t from, to; /* from 0, and `to` is past the end */
	uint64_t mask;   /* of the field, in the word at which its bundle starts */
} Range;

/* Neighbouring fields that fit in one word with a TAB after each; or else one wider field. */
typedef struct {
	const Range *ranges, *end;
	size_t from, to;       /* `to` is SIZE_MAX for a wider field */
	uint64_t fields, tabs; /* their bytes in that word; 0 for a wider field */
} Bundle;

/* The fields of a record, in order. */
typedef struct {
	Range *ranges;
	Bundle *bundles;
	size_t nranges, nbundles;
	size_t depth;  /* no position lies in more ranges than this */
	size_t length; /* of every line, or 0 */
} Cutter;

/* A bit for each early position at which text is not expected. */
typedef struct {
	uint64_t edges[FX_FENCED_WORDS];   /* that runs on from the position before */
	uint64_t gutters[FX_FENCED_WORDS]; /* at all */
} Fences;

/* Keeps the ranges, of which only `from` and `to` need be set. */
Cutter fx_cutter(Range *, size_t nranges, size_t length);

/* The most bytes that the values of a line take, with a separator for each. */
static inline size_t
fx_most_cut(const Cutter *cutter, size_t len)
{
	return cutter->nranges + cutter->depth * len;
}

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
	/* The first byte from an offset that is wide or odd and in no line end; or lines.len. */
	size_t (*find_unusual)(Text lines, const Marks *, size_t from);
	Traits (*inspect)(Text line);
	/* The offset of each character; returns their number. */
	size_t (*characters)(Text, uint32_t *found);
	Text (*trim)(Text); /* as fx_trim */
	/* Gives the trimmed values of a line that is neither wide nor odd. False at a fence. */
	bool (*slice)(const Cutter *, const Fences *, Text line, Text *values);
	/* Appends a record of the trimmed values. */
	void (*cut)(Buffer *, const Cutter *, const Positions *line);
	/*
	 * Likewise for many lines; returns how many. It stops at a line that is wide, odd, of
	 * the wrong length or blank in every field, or for which the buffer may lack room.
	 */
	size_t (*cut_plain)(Buffer *, const Cutter *, LineList);
} Cutting;

static inline const Cutting *
fx_cutting(void)
{
	return fx_scanner()->cutting;
}

#endif
