#include <malloc.h>
#include <stdlib.h>

#include "format/tree/pieces.h"
#include "stream/command.h"
#include "stream/crew.h"
#include "table/budget.h"

enum {
	PIECE = 256 << 10,
	BYTES_PER_PATH =
	    128,           /* more in a piece, so that learning them is a small part of a guess */
	MOST_PATHS = 6000, /* past which guesses take too much memory */

	MOST_THREADS = 8, /* past this, reading and parking the pieces is the limit */
	PIECES_PER_THREAD = 3,
	MOST_AHEAD = 4 << 20, /* bytes in pieces that are out, past which no more are cut */
	NEAR = 20,
};

typedef struct {
	const Parser *parser;
	Text text;
	Buffer bytes; /* that hold it */
	void *guess;
} Piece;

uint64_t
fx_line_at(Place *place, size_t offset)
{
	const char *end = place->piece.ptr + offset;

	for (const char *at = place->piece.ptr + place->offset;
	    at < end && (at = memchr(at, '\n', (size_t)(end - at))); at++)
		place->line++;
	place->offset = fx_max(place->offset, offset);
	return place->line;
}

void
fx_release_before(Place *place, size_t offset)
{
	if (offset < place->released + 2 * (size_t)PIECE)
		return;
	fx_line_at(place, offset - PIECE);
	fx_release_pages(fx_slice(place->piece, place->released, offset - PIECE));
	place->released = offset - PIECE;
}

static bool
is_line_end(char byte)
{
	return byte == '\n' || byte == '\r';
}

Text
fx_text_near(Text piece, size_t offset)
{
	size_t from = offset, to = offset;

	while (from > 0 && !is_line_end(piece.ptr[from - 1]) &&
	       (offset - from < NEAR || fx_continues(piece.ptr[from])))
		from--;
	while (to < piece.len && !is_line_end(piece.ptr[to]) &&
	       (to - offset < NEAR || fx_continues(piece.ptr[to])))
		to++;
	return fx_trim(fx_slice(piece, from, to));
}

static bool
is_guessable(const Parser *parser)
{
	return parser->ready && parser->breadth <= MOST_PATHS;
}

/* The next piece, at the front of the window; NULL if only the last one is left. */
static Text
cut_piece(Window *window, const Parser *parser)
{
	/* A parser looks through its backlog again with each piece, so pieces grow with it. */
	size_t wanted = fx_max(fx_min(parser->backlog, FX_LARGEST_PIECE),
	    PIECE + (is_guessable(parser) ? parser->breadth * BYTES_PER_PATH : 0));

	for (;;) {
		while (fx_window_rest(window).len < fx_min(wanted, fx_max_record() + PIECE))
			if (!fx_window_fill(window))
				return FX_NULL;

		Text held = fx_window_rest(window);
		held.len = fx_min(held.len, wanted + PIECE);

		size_t len = parser->cut(parser, held);
		if (len > 0)
			return fx_slice(held, 0, len);
		if (held.len > fx_max_record())
			fx_record_too_long(window->source->name, parser->line, nullptr);
		wanted = held.len + held.len / 8;
	}
}

static void
feed(const Window *window, Parser *parser, Text piece)
{
	parser->feed(parser, piece, false);
	if (parser->backlog > fx_max_record())
		fx_record_too_long(window->source->name, parser->line, nullptr);
}

static void
make_guess(void *job, [[maybe_unused]] size_t worker)
{
	Piece *piece = job;

	piece->guess = piece->parser->guess(piece->parser, piece->text);
}

/* Pieces that are out with a crew. */
typedef struct {
	Crew *crew;
	Piece *ring;
	size_t depth, next, nbytes;
	Buffer spare; /* of the latest that came back */
} Ahead;

/* Trades buffers with the window, so that only what follows the piece is copied. */
static void
hand_out(Ahead *ahead, Window *window, const Parser *parser, Text text)
{
	Piece *piece = &ahead->ring[ahead->next++ % ahead->depth];

	window->start += text.len;
	fx_append(&ahead->spare, fx_window_rest(window));
	*piece = (Piece){ parser, text, window->buf, nullptr };
	window->buf = ahead->spare;
	window->start = 0;
	ahead->spare = (Buffer){};
	ahead->nbytes += text.len;
	fx_crew_add(ahead->crew, piece);
}

static void
take_back(Ahead *ahead, const Window *window, Parser *parser)
{
	const Piece *piece = fx_crew_next(ahead->crew);

	if (!piece->guess || !parser->adopt(parser, piece->guess))
		feed(window, parser, piece->text);
	ahead->nbytes -= piece->text.len;
	free(ahead->spare.ptr);
	ahead->spare = (Buffer){ piece->bytes.ptr, 0, piece->bytes.cap };
}

/* Each guess frees what the next will ask for, and fresh pages cost a tenth of the time. */
static void
keep_freed_memory(void)
{
#ifdef M_TRIM_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, 4 * PIECE);
	mallopt(M_TRIM_THRESHOLD, MOST_AHEAD);
#endif
}

/* As far as the last piece, or one so long that it had better be the only one in memory. */
static void
parse_together(Window *window, Parser *parser, size_t nthreads)
{
	Ahead ahead = { .depth = nthreads * PIECES_PER_THREAD };

	keep_freed_memory();
	ahead.ring = fx_alloc(ahead.depth, sizeof *ahead.ring);
	ahead.crew = fx_crew(make_guess, nthreads, ahead.depth);
	for (Text piece; !parser->done && is_guessable(parser) &&
	                 (piece = cut_piece(window, parser)).ptr &&
	                 fx_window_rest(window).len <= MOST_AHEAD;) {
		hand_out(&ahead, window, parser, piece);
		while (fx_crew_jobs(ahead.crew) == ahead.depth || ahead.nbytes > MOST_AHEAD)
			take_back(&ahead, window, parser);
	}
	while (fx_crew_jobs(ahead.crew) > 0)
		take_back(&ahead, window, parser);
	fx_free_crew(ahead.crew);
	free(ahead.spare.ptr);
	free(ahead.ring);
}

void
fx_parse_pieces(Window *window, Parser *parser)
{
	for (Text piece; !parser->done && (piece = cut_piece(window, parser)).ptr;) {
		feed(window, parser, piece);
		window->start += piece.len;
		if (window->buf.len > MOST_AHEAD)
			fx_release_pages(piece);
		/* What was read far ahead would be copied with each piece handed out. */
		if (is_guessable(parser) && fx_threads() > 1 &&
		    fx_window_rest(window).len <= fx_max(piece.len, PIECE))
			parse_together(window, parser, fx_min(fx_threads(), MOST_THREADS));
	}
	if (!parser->done)
		parser->feed(parser, fx_window_rest(window), true);
}
