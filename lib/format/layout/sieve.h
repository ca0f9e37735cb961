/*
 * Most blocks are told by how a line starts, as in /^  ORDER \d/. A sieve judges those starts for
 * all blocks at once, with one look-up per byte, and leaves few lines for a regex to be run on.
 */
#ifndef FX_LAYOUT_SIEVE_H
#define FX_LAYOUT_SIEVE_H

#include "stream/text.h"

enum { FX_SIEVE_BYTES = 24 }; /* a multiple of 4 */

/*
 * A bit for each pattern. The first is for none: a byte past ASCII bars it, and voids the verdict.
 */
typedef uint32_t Patterns;

/* Start with {}. */
typedef struct {
	Patterns barred[FX_SIEVE_BYTES][256]; /* that cannot have this byte at this offset */
	Patterns longer[FX_SIEVE_BYTES + 1];  /* that need more bytes than this */
	Patterns whole;                       /* that have nothing more to them */
	size_t count;
} Sieve;

/* Takes a valid pattern. Returns its bit, or 0 if the sieve can say nothing of it. */
Patterns fx_add_to_sieve(Sieve *, Text pattern);

typedef struct {
	Patterns fail, match; /* of the others, only the regex can tell */
} Verdict;

/* FX_SLACK follows the line. */
static inline Verdict
fx_sift(const Sieve *sieve, Text line)
{
	Patterns fail = sieve->longer[fx_min(line.len, FX_SIEVE_BYTES)];
	const uint8_t *bytes = (const uint8_t *)line.ptr;

	/* Past the line's end, a byte can bar only patterns that are too long already. */
#pragma GCC unroll 6
	for (size_t at = 0; at < FX_SIEVE_BYTES; at += 4) {
		if (!(sieve->longer[at] & ~fail))
			break;
		fail |= sieve->barred[at][bytes[at]] | sieve->barred[at + 1][bytes[at + 1]] |
		        sieve->barred[at + 2][bytes[at + 2]] | sieve->barred[at + 3][bytes[at + 3]];
	}
	return fail & 1 ? (Verdict){ 0, 0 } : (Verdict){ fail, sieve->whole & ~fail };
}

#endif
