/*
 * Text is deflated in chunks that refer to nothing outside themselves and end on a byte. So any
 * thread can take any chunk, and a stream that is not being written holds no compressor's state.
 */
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "file/gzip.h"
#include "stream/crew.h"
#include "table/budget.h"

enum {
	CHUNK_BYTES = 256 << 10,
	LEVEL = 2,
	MAX_THREADS = 16,
	MAX_GATHERING = 4, /* with more streams open, none holds text back */
};

typedef struct Chunk {
	Buffer text, packed;
	struct Chunk *next_spare;
	struct isal_zstream stream;
	uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
} Chunk;

typedef struct {
	Sink sink;
	Sink *to;
	Deflated total;
	Chunk *filling;
	Crew *crew; /* from the first full chunk on */
	size_t depth;
} Deflater;

static Chunk *spares;
static size_t nopen;

static void
compress(void *job, [[maybe_unused]] size_t worker)
{
	Chunk *chunk = job;
	struct isal_zstream *stream = &chunk->stream;

	isal_deflate_stateless_init(stream);
	stream->level = LEVEL;
	stream->level_buf = chunk->tables;
	stream->level_buf_size = sizeof chunk->tables;
	stream->flush = FULL_FLUSH;
	stream->next_in = (uint8_t *)chunk->text.ptr;
	stream->avail_in = (uint32_t)chunk->text.len;
	stream->next_out = (uint8_t *)chunk->packed.ptr;
	stream->avail_out = (uint32_t)chunk->packed.cap;
	if (isal_deflate_stateless(stream) != COMP_OK)
		fx_die("cannot compress");
	chunk->packed.len = stream->total_out;
}

static Chunk *
new_chunk(void)
{
	Chunk *chunk = spares ? spares : fx_alloc(1, sizeof *chunk);

	spares = chunk->next_spare;
	chunk->text.len = chunk->packed.len = 0;
	fx_reserve(&chunk->packed, CHUNK_BYTES + CHUNK_BYTES / 8); /* text can grow a little */
	return chunk;
}

static void
put(Deflater *deflater, Text packed)
{
	deflater->total.packed_size += packed.len;
	deflater->to->write(deflater->to, packed);
}

static void
put_chunk(Deflater *deflater, Chunk *chunk)
{
	put(deflater, fx_contents(&chunk->packed));
	chunk->next_spare = spares;
	spares = chunk;
}

static void
hand_to_crew(Deflater *deflater)
{
	if (!deflater->crew) {
		size_t nthreads = fx_min(fx_threads(), MAX_THREADS);

		deflater->depth = 2 * nthreads + 1;
		deflater->crew = fx_crew(compress, nthreads, deflater->depth);
	}
	if (fx_crew_jobs(deflater->crew) == deflater->depth)
		put_chunk(deflater, fx_crew_next(deflater->crew));
	fx_crew_add(deflater->crew, deflater->filling);
	deflater->filling = nullptr;
}

/* Leaves the stream holding no memory and no threads. */
static void
flush(Deflater *deflater)
{
	if (deflater->filling)
		compress(deflater->filling, 0);
	if (deflater->crew) {
		for (Chunk *chunk; (chunk = fx_crew_next(deflater->crew));)
			put_chunk(deflater, chunk);
		fx_free_crew(deflater->crew);
	}
	if (deflater->filling)
		put_chunk(deflater, deflater->filling);
	deflater->crew = nullptr;
	deflater->filling = nullptr;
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
		if (buf->len == CHUNK_BYTES)
			hand_to_crew(deflater);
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
	Buffer trailer = {};

	fx_append_little_endian(&trailer, total.crc, 4);
	fx_append_little_endian(&trailer, total.size, 4);
	to->write(to, fx_contents(&trailer));
	free(trailer.ptr);
}
