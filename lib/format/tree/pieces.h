/*
 * Runs a parser that can only go from start to end on several processors. The input is cut where a
 * record seems to end, and other threads parse each piece on the guess that it is whole records.
 * A guess is adopted only if it parsed and the real parser stands between records just there;
 * otherwise the real parser is fed the piece. So a wrong cut costs time and nothing else, and every
 * error is found and worded by the real parser.
 */
#ifndef FX_PIECES_H
#define FX_PIECES_H

#include "stream/io.h"

enum { FX_LARGEST_PIECE = 4 << 20 }; /* unless there is nowhere to cut */

typedef struct Parser Parser;
struct Parser {
	size_t (*cut)(const Parser *, Text held); /* the length of a piece, or 0 to see more */
	void (*feed)(Parser *, Text piece, bool last);
	void *(*guess)(const Parser *, Text piece); /* on any thread; NULL if it does not parse */
	bool (*adopt)(Parser *, void *guess);       /* frees the guess either way */

	bool ready;     /* to guess: what `guess` reads of the parser no longer changes */
	bool done;      /* the rest of the input is not wanted */
	size_t backlog; /* bytes fed in which it has found nothing whole yet */
	size_t breadth; /* paths that a guess has to learn afresh */
	uint64_t line;  /* on which the next piece starts */
};

void fx_parse_pieces(Window *, Parser *);

/* Where in a piece a parser is. It only moves forward. */
typedef struct {
	Text piece;
	size_t offset;
	uint64_t line;
	size_t released; /* what lies before this is not to be read */
} Place;

uint64_t fx_line_at(Place *, size_t offset);
void fx_release_before(Place *, size_t offset); /* but not what fx_text_near may show */
Text fx_text_near(Text piece, size_t offset); /* for a message: a little of its line on each side */

#endif
