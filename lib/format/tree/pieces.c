#include <stdlib.h>

#include "format/tree/pieces.h"
#include "stream/command.h"
#include "stream/crew.h"
#include "table/budget.h"

enum {
	PIECE = 256 << 10,
	LARGEST_PIECE = 4 << 20,
	MOST_THREADS = 8, /* past this, reading and parking the pieces is the limit */
	PIECES_PER_THREAD = 3,
	NEAR = 20,
};

typedef struct {
	const Parser *parser;
	Buffer bytes;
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
	       (offset - from < NEAR || (piece.ptr[from] & 0xC0) == 0x80))
		from--;
	while (to < piece.len && !is_line_end(piece.ptr[to]) &&
	       (to - offset < NEAR || (piece.ptr[to] & 0xC0) == 0x80))
		to++;
	return fx_trim(fx_slice(piece, from, to));
}

/* The length of the next piece, at the front of the window; 0 if only the last one is left. */
static size_t
cut_piece(Window *window, const Parser *parser)
{
	/* A parser looks through its backlog again with each piece, so pieces grow with it. */
	size_t wanted = fx_max(PIECE, fx_min(parser->backlog, LARGEST_PIECE));

	for (;; wanted = 2 * fx_window_rest(window).len) {
		while (fx_window_rest(window).len < fx_min(wanted, fx_max_record() + PIECE))
			if (!fx_window_fill(window))
				return 0;

		size_t len = parser->cut(parser, fx_window_rest(window));
		if (len > 0)
			return len;
		if (fx_window_rest(window).len > fx_max_record())
			fx_record_too_long(window->source->name, parser->line, nullptr);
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

	piece->guess = piece->parser->guess(piece->parser, fx_contents(&piece->bytes));
}

/* Trades buffers with the window, so that only what follows the piece is copied. */
static bool
take_piece(Piece *piece, Window *window, const Parser *parser)
{
	size_t len = cut_piece(window, parser);
	Buffer spare = { piece->bytes.ptr, 0, piece->bytes.cap };

	if (len == 0)
		return false;
	fx_append(&spare, fx_slice(fx_contents(&window->buf), len, window->buf.len));
	*piece = (Piece){ parser, { window->buf.ptr, len, window->buf.cap }, nullptr };
	window->buf = spare;
	return true;
}

static void
settle(const Window *window, Parser *parser, const Piece *piece)
{
	if (!piece->guess || !parser->adopt(parser, piece->guess))
		feed(window, parser, fx_contents(&piece->bytes));
}

static void
parse_together(Window *window, Parser *parser, size_t nthreads)
{
	size_t depth = nthreads * PIECES_PER_THREAD;
	Piece *ring = fx_alloc(depth, sizeof *ring);
	Crew *crew = fx_crew(make_guess, nthreads, depth);

	for (size_t at = 0; !parser->done && take_piece(&ring[at], window, parser);
	    at = (at + 1) % depth) {
		fx_crew_add(crew, &ring[at]);
		if (fx_crew_jobs(crew) == depth)
			settle(window, parser, fx_crew_next(crew));
	}
	for (const Piece *piece; (piece = fx_crew_next(crew));)
		settle(window, parser, piece);
	fx_free_crew(crew);
	for (size_t at = 0; at < depth; at++)
		free(ring[at].bytes.ptr);
	free(ring);
}

void
fx_parse_pieces(Window *window, Parser *parser)
{
	Buffer *buf = &window->buf;

	for (size_t len; !parser->done && (len = cut_piece(window, parser)) > 0;) {
		feed(window, parser, fx_slice(fx_contents(buf), 0, len));
		memmove(buf->ptr, buf->ptr + len, buf->len -= len);
		if (parser->ready && fx_threads() > 1)
			parse_together(window, parser, fx_min(fx_threads(), MOST_THREADS));
	}
	if (!parser->done)
		parser->feed(parser, fx_contents(buf), true);
}
