#include <pthread.h>
#include <stdlib.h>

#include "format/tree/pieces.h"
#include "stream/command.h"
#include "table/budget.h"

enum {
	PIECE = 256 << 10,
	LARGEST_PIECE = 4 << 20,
	MOST_THREADS = 8, /* past this, reading and parking the pieces is the limit */
	PIECES_PER_THREAD = 3,
	THREAD_STACK = 1 << 20,
};

typedef struct {
	Buffer bytes;
	void *guess;
	bool guessed;
} Piece;

/* A ring of pieces, numbered from 0: those from `settled` to `taken` are being guessed at. */
typedef struct {
	Parser *parser;
	Piece ring[MOST_THREADS * PIECES_PER_THREAD];
	size_t nslots, settled, taken, queued;
	bool closed;
	pthread_mutex_t lock;
	pthread_cond_t more_queued, more_guessed;
} Queue;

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
			fx_record_too_long(window->source->name, parser->line, NULL);
	}
}

static void
feed(const Window *window, Parser *parser, Text piece)
{
	parser->feed(parser, piece, false);
	if (parser->backlog > fx_max_record())
		fx_record_too_long(window->source->name, parser->line, NULL);
}

/* The lock is held before and after. */
static void
guess_next(Queue *queue)
{
	Piece *piece = &queue->ring[queue->taken++ % queue->nslots];

	pthread_mutex_unlock(&queue->lock);
	piece->guess = queue->parser->guess(queue->parser, fx_contents(&piece->bytes));
	pthread_mutex_lock(&queue->lock);
	piece->guessed = true;
	pthread_cond_signal(&queue->more_guessed);
}

static void *
help(void *shared)
{
	Queue *queue = shared;

	pthread_mutex_lock(&queue->lock);
	while (!queue->closed)
		if (queue->taken < queue->queued)
			guess_next(queue);
		else
			pthread_cond_wait(&queue->more_queued, &queue->lock);
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

/* Trades buffers with the window, so that only what follows the piece is copied. */
static bool
queue_piece(Queue *queue, Window *window)
{
	Piece *piece = &queue->ring[queue->queued % queue->nslots];
	size_t len = cut_piece(window, queue->parser);
	Buffer spare = { piece->bytes.ptr, 0, piece->bytes.cap };

	if (len == 0)
		return false;
	fx_append(&spare, fx_slice(fx_contents(&window->buf), len, window->buf.len));
	*piece = (Piece){ .bytes = { window->buf.ptr, len, window->buf.cap } };
	window->buf = spare;
	pthread_mutex_lock(&queue->lock);
	queue->queued++;
	pthread_cond_signal(&queue->more_queued);
	pthread_mutex_unlock(&queue->lock);
	return true;
}

static void
settle_piece(Queue *queue, const Window *window)
{
	Piece *piece = &queue->ring[queue->settled++ % queue->nslots];

	pthread_mutex_lock(&queue->lock);
	while (!piece->guessed)
		if (queue->taken < queue->queued)
			guess_next(queue);
		else
			pthread_cond_wait(&queue->more_guessed, &queue->lock);
	pthread_mutex_unlock(&queue->lock);
	if (!piece->guess || !queue->parser->adopt(queue->parser, piece->guess))
		feed(window, queue->parser, fx_contents(&piece->bytes));
}

static void
parse_together(Window *window, Parser *parser, size_t nthreads)
{
	Queue queue = { .parser = parser,
		.nslots = nthreads * PIECES_PER_THREAD,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.more_queued = PTHREAD_COND_INITIALIZER,
		.more_guessed = PTHREAD_COND_INITIALIZER };
	pthread_t helpers[MOST_THREADS];
	pthread_attr_t small_stack;
	size_t nhelpers = 0;

	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, THREAD_STACK);
	/* A thread that cannot be had leaves its share to the others. */
	while (nhelpers + 1 < nthreads &&
	       pthread_create(helpers + nhelpers, &small_stack, help, &queue) == 0)
		nhelpers++;
	pthread_attr_destroy(&small_stack);

	while (!parser->done && queue_piece(&queue, window))
		if (queue.queued - queue.settled == queue.nslots)
			settle_piece(&queue, window);
	while (queue.settled < queue.queued)
		settle_piece(&queue, window);

	pthread_mutex_lock(&queue.lock);
	queue.closed = true;
	pthread_cond_broadcast(&queue.more_queued);
	pthread_mutex_unlock(&queue.lock);
	while (nhelpers > 0)
		pthread_join(helpers[--nhelpers], NULL);
	for (size_t slot = 0; slot < queue.nslots; slot++)
		free(queue.ring[slot].bytes.ptr);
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
