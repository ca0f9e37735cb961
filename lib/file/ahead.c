#include "file/ahead.h"

#include <stdlib.h>

#include "file/internal.h"
#include "stream/crew.h"

enum {
	NBLOCKS = 8,
	BLOCK_BYTES = 256 << 10,
	WORTH_A_THREAD = 512 << 10,
};

/* A ring of blocks: the thread fills them in turn, and an empty one is the end. */
typedef struct {
	Source source;
	Source *from;
	uint64_t read_directly;
	bool started, stopping;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	Buffer blocks[NBLOCKS];
	uint64_t nfilled, nused;
	size_t taken; /* of the block in use */
} Ahead;

static void
advance(Ahead *ahead, uint64_t *count)
{
	pthread_mutex_lock(&ahead->lock);
	++*count;
	pthread_mutex_unlock(&ahead->lock);
	pthread_cond_signal(&ahead->changed);
}

static bool
await_room(Ahead *ahead)
{
	pthread_mutex_lock(&ahead->lock);
	while (ahead->nfilled - ahead->nused == NBLOCKS && !ahead->stopping)
		pthread_cond_wait(&ahead->changed, &ahead->lock);

	bool wanted = !ahead->stopping;
	pthread_mutex_unlock(&ahead->lock);
	return wanted;
}

static void *
fill_blocks(void *arg)
{
	Ahead *ahead = arg;

	for (size_t len = 1; len > 0 && await_room(ahead);) {
		Buffer *block = &ahead->blocks[ahead->nfilled % NBLOCKS];

		block->len = 0;
		len = ahead->from->read(ahead->from, fx_reserve(block, BLOCK_BYTES), BLOCK_BYTES);
		block->len = len;
		advance(ahead, &ahead->nfilled);
	}
	return nullptr;
}

static size_t
read_from_ring(Ahead *ahead, char *to, size_t room)
{
	const Buffer *block = &ahead->blocks[ahead->nused % NBLOCKS];

	pthread_mutex_lock(&ahead->lock);
	while (ahead->nfilled == ahead->nused)
		pthread_cond_wait(&ahead->changed, &ahead->lock);
	pthread_mutex_unlock(&ahead->lock);

	size_t len = fx_min(room, block->len - ahead->taken);
	memcpy(to, block->ptr + ahead->taken, len);
	ahead->taken += len;
	if (len > 0 && ahead->taken == block->len) {
		ahead->taken = 0;
		advance(ahead, &ahead->nused);
	}
	return len;
}

/* A live source gets no thread, which could be left waiting on it for ever. */
static size_t
read_ahead(Source *source, char *to, size_t room)
{
	Ahead *ahead = (Ahead *)source;

	if (!ahead->started && !source->live && ahead->read_directly >= WORTH_A_THREAD)
		ahead->started = fx_start_thread(&ahead->thread, fill_blocks, ahead);
	if (ahead->started)
		return read_from_ring(ahead, to, room);

	size_t len = ahead->from->read(ahead->from, to, room);
	ahead->read_directly += len;
	return len;
}

Source *
fx_ahead_open(Source *from)
{
	Ahead *ahead = fx_alloc(1, sizeof *ahead);

	*ahead = (Ahead){ .source = fx_source_over(from, read_ahead),
		.from = from,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER };
	return &ahead->source;
}

void
fx_ahead_close(Source *source)
{
	Ahead *ahead = (Ahead *)source;

	if (ahead->started) {
		pthread_mutex_lock(&ahead->lock);
		ahead->stopping = true;
		pthread_mutex_unlock(&ahead->lock);
		pthread_cond_signal(&ahead->changed);
		pthread_join(ahead->thread, nullptr);
	}
	for (size_t i = 0; i < NBLOCKS; i++)
		free(ahead->blocks[i].ptr);
	free(ahead);
}
