/*
 * Text is deflated in chunks that refer to nothing outside themselves and end on a byte. So any
 * thread can take any chunk, and a stream that is not being written holds no compressor's state.
 */
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <pthread.h>
#include <stdlib.h>

#include "file/gzip.h"
#include "file/internal.h"
#include "stream/crew.h"
#include "table/budget.h"

enum {
	CHUNK_BYTES = 256 << 10,
	LEVEL = 2,
	MAX_WORKERS = 15,
	MAX_GATHERING = 4, /* with more streams open, none holds text back */
};

typedef struct Chunk Chunk;
struct Chunk {
	Buffer text, packed;
	Chunk *later;  /* in its stream, or among the spares */
	Chunk *queued; /* after it, for the workers */
	bool done;
};

typedef struct {
	Sink sink;
	Sink *to;
	Deflated total;
	Chunk *filling, *oldest, *newest;
	size_t nchunks; /* from oldest to newest */
} Deflater;

typedef struct {
	struct isal_zstream stream;
	uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
} Compressor;

static struct {
	pthread_mutex_t lock;
	pthread_cond_t work, done;
	Chunk *first, *last;
} queue = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0 };

static Chunk *spares;
static size_t nopen, nworkers;

static void
compress(Chunk *chunk)
{
	static _Thread_local Compressor *compressor;
	size_t room = chunk->text.len + chunk->text.len / 8 + ISAL_DEF_MAX_HDR_SIZE;

	if (!compressor)
		compressor = fx_alloc(1, sizeof *compressor);

	struct isal_zstream *stream = &compressor->stream;
	isal_deflate_stateless_init(stream);
	stream->level = LEVEL;
	stream->level_buf = compressor->tables;
	stream->level_buf_size = sizeof compressor->tables;
	stream->flush = FULL_FLUSH;
	stream->next_in = (uint8_t *)chunk->text.ptr;
	stream->avail_in = (uint32_t)chunk->text.len;
	stream->next_out = (uint8_t *)fx_reserve(&chunk->packed, room);
	stream->avail_out = (uint32_t)room;
	if (isal_deflate_stateless(stream) != COMP_OK)
		fx_die("cannot compress");
	chunk->packed.len = stream->total_out;
}

/* Compresses the first chunk in the queue, or else waits for `change`. The lock is held. */
static void
work_or_wait(pthread_cond_t *change)
{
	Chunk *chunk = queue.first;

	if (!chunk) {
		pthread_cond_wait(change, &queue.lock);
		return;
	}
	queue.first = chunk->queued;
	pthread_mutex_unlock(&queue.lock);
	compress(chunk);
	pthread_mutex_lock(&queue.lock);
	chunk->done = true;
	pthread_cond_signal(&queue.done);
}

static void *
work(void *unused)
{
	pthread_mutex_lock(&queue.lock);
	for (;;)
		work_or_wait(&queue.work);
	return unused;
}

/* The caller is the last worker, so it is no fault if none can start. */
static void
start_workers(void)
{
	static bool started;
	pthread_t thread;

	if (started)
		return;
	started = true;
	while (nworkers < fx_min(fx_threads() - 1, MAX_WORKERS) &&
	       fx_start_thread(&thread, work, NULL)) {
		pthread_detach(thread);
		nworkers++;
	}
}

static void
submit(Deflater *deflater)
{
	Chunk *chunk = deflater->filling;

	deflater->filling = NULL;
	*(deflater->nchunks++ > 0 ? &deflater->newest->later : &deflater->oldest) = chunk;
	deflater->newest = chunk;
	pthread_mutex_lock(&queue.lock);
	*(queue.first ? &queue.last->queued : &queue.first) = chunk;
	queue.last = chunk;
	pthread_mutex_unlock(&queue.lock);
}

static void
put(Deflater *deflater, Text packed)
{
	deflater->total.packed_size += packed.len;
	deflater->to->write(deflater->to, packed);
}

static void
write_oldest(Deflater *deflater)
{
	Chunk *chunk = deflater->oldest;

	pthread_mutex_lock(&queue.lock);
	while (!chunk->done)
		work_or_wait(&queue.done);
	pthread_mutex_unlock(&queue.lock);
	deflater->oldest = chunk->later;
	deflater->nchunks--;
	put(deflater, fx_contents(&chunk->packed));
	chunk->text.len = chunk->packed.len = 0;
	*chunk = (Chunk){ .text = chunk->text, .packed = chunk->packed, .later = spares };
	spares = chunk;
}

static void
flush(Deflater *deflater)
{
	if (deflater->filling)
		submit(deflater);
	while (deflater->nchunks > 0)
		write_oldest(deflater);
}

static Chunk *
new_chunk(void)
{
	Chunk *chunk = spares ? spares : fx_alloc(1, sizeof *chunk);

	spares = chunk->later;
	return chunk;
}

static void
write_deflated(Sink *sink, Text text)
{
	Deflater *deflater = (Deflater *)sink;

	deflater->total.size += text.len;
	deflater->total.crc =
	    crc32_gzip_refl(deflater->total.crc, (const uint8_t *)text.ptr, text.len);
	while (text.len > 0) {
		if (!deflater->filling)
			deflater->filling = new_chunk();

		Buffer *buf = &deflater->filling->text;
		size_t len = fx_min(text.len, CHUNK_BYTES - buf->len);
		fx_append(buf, fx_slice(text, 0, len));
		text = fx_slice(text, len, text.len);
		if (buf->len < CHUNK_BYTES)
			break;
		start_workers();
		submit(deflater);
		pthread_cond_signal(&queue.work);
		if (deflater->nchunks > 2 * nworkers + 2)
			write_oldest(deflater);
	}
	if (nopen > MAX_GATHERING)
		flush(deflater);
}

Sink *
fx_deflate_open(Sink *to)
{
	Deflater *deflater = fx_alloc(1, sizeof *deflater);

	*deflater = (Deflater){ .sink = { write_deflated }, .to = to };
	nopen++;
	return &deflater->sink;
}

Deflated
fx_deflate_finish(Sink *sink)
{
	Deflater *deflater = (Deflater *)sink;

	flush(deflater);
	put(deflater, FX_TEXT("\3\0")); /* the final block, empty */

	Deflated total = deflater->total;
	free(deflater);
	nopen--;
	return total;
}

void
fx_append_little_endian(Buffer *buf, uint64_t number, size_t width)
{
	for (; width > 0; width--, number >>= 8)
		fx_append_byte(buf, (char)(number & 0xFF));
}

Sink *
fx_gzip_open(Sink *to)
{
	to->write(to, FX_TEXT("\x1F\x8B\x08\0\0\0\0\0\0\3")); /* no name and no time; from Unix */
	return fx_deflate_open(to);
}

void
fx_gzip_finish(Sink *sink)
{
	Sink *to = ((Deflater *)sink)->to;
	Deflated total = fx_deflate_finish(sink);
	Buffer trailer = { 0 };

	fx_append_little_endian(&trailer, total.crc, 4);
	fx_append_little_endian(&trailer, total.size, 4);
	to->write(to, fx_contents(&trailer));
	free(trailer.ptr);
}
