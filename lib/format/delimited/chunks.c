/*
 * Threads read a file in chunks, each guessing that a line start in its chunk is a record's start.
 * A chunk is used only if the records before it end just there, and if nothing in it needs a word
 * or a decision. All else is left to the ordinary reader, so the result is the same either way.
 */
#include <stdlib.h>
#include <unistd.h>

#include "format/delimited/delimited.h"
#include "stream/crew.h"
#include "table/budget.h"

enum {
	CHUNK_BYTES = 2 * FX_BLOCK,
	LEAST_FILE_BYTES = 8 * CHUNK_BYTES,
	LEAST_OVERLAP = 2048,
	MOST_THREADS = 4, /* more would wait for the pipe */
	CHUNKS_PER_THREAD = 3,
	MOST_GUESSES = 16,
	MOST_MISSES = 10,
};

typedef struct {
	Chunks *chunks;
	uint64_t offset;     /* its records start from here, and before the next chunk's offset */
	uint64_t begin, end; /* of its records; equal if it is of no use */
	uint64_t nlines;
	bool odd_quotes;
	Buffer text;
	Index index;
	Batch batch;
} Chunk;

/* What a thread keeps to itself, and so in its cache. */
typedef struct {
	Raw raw;
	Buffer bytes, text;
	Index index;
} Worker;

struct Chunks {
	Member member;
	const Heading *heading;
	Raw *raw;
	size_t overlap; /* read past a chunk's end, for its last record */
	Crew *crew;
	Worker workers[MOST_THREADS];
	Chunk all[MOST_THREADS * CHUNKS_PER_THREAD];
	uint64_t next_offset;
	unsigned misses; /* of late; each doubles the distance to the next chunk that is tried */
	Chunk *ahead, *taken;
	uint64_t taken_line;
	bool taken_framed;
};

/* An error is left for the ordinary reader to meet. */
static Text
read_bytes(const Chunks *chunks, Worker *worker, uint64_t offset, size_t len)
{
	char *bytes = fx_reserve(&worker->bytes, len);
	ssize_t got = pread(chunks->member.source->fd, bytes, len, (off_t)offset);

	len = got > 0 ? (size_t)got : 0;
	memset(bytes + len, ' ', FX_SLACK);
	return (Text){ bytes, len };
}

/* Makes the chunk's batch of the records that start within `limit`, if all of them are plain. */
static bool
convert(Chunk *chunk, Worker *worker, Text bytes, size_t limit)
{
	const Heading *heading = chunk->chunks->heading;
	bool shaped = heading->shape.nspans > 0;
	Buffer *text = shaped ? &worker->text : &chunk->text;
	Index *index = shaped ? &worker->index : &chunk->index;
	Raw *raw = &worker->raw;
	const char *why;
	size_t row = 0;

	if (!fx_raw_try(raw, bytes, limit))
		return false;
	text->len = 0;
	fx_raw_convert(raw, text);
	fx_index(index, fx_contents(text), heading->sniff.width, false);
	chunk->batch = fx_take_sound(index, fx_contents(&heading->header_line), NULL);
	if (chunk->batch.nrows < raw->nchosen ||
	    fx_next_odd_row(heading, raw, 0, &chunk->batch, &row) != FX_PLAIN_ROW)
		return false;
	chunk->odd_quotes = fx_find_odd_quotes(heading, raw, &why) != FX_NONE;
	if (shaped)
		chunk->batch =
		    fx_select_batch(&chunk->batch, &heading->shape, &chunk->text, &chunk->index);
	return true;
}

static void
read_chunk(void *job, size_t number)
{
	Chunk *chunk = job;
	Chunks *chunks = chunk->chunks;
	Worker *worker = &chunks->workers[number];
	const Framer *framer = &worker->raw.framer;
	Text bytes = read_bytes(chunks, worker, chunk->offset - 1, CHUNK_BYTES + chunks->overlap);
	size_t start = 0;

	chunk->begin = chunk->end = 0;
	for (int guess = 0; guess < MOST_GUESSES; guess++) {
		const char *lf =
		    memchr(bytes.ptr + start, '\n', fx_min(bytes.len, CHUNK_BYTES) - start);

		if (!lf)
			return;
		start = (size_t)(lf + 1 - bytes.ptr);

		/* A wrong guess soon shows, so a few records are tried first. */
		Text rest = fx_slice(bytes, start, bytes.len);
		if (!convert(chunk, worker, fx_slice(rest, 0, fx_min(rest.len, chunks->overlap)),
		        chunks->overlap / 2))
			continue;
		if (convert(chunk, worker, rest, CHUNK_BYTES + 1 - start)) {
			chunk->begin = chunk->offset - 1 + start;
			chunk->end = chunk->begin + framer->starts[framer->nrecords];
			chunk->nlines = fx_frame_line(framer, framer->nrecords) - framer->line;
		}
		return;
	}
}

static uint64_t
position(const Chunks *chunks)
{
	return fx_member_offset(&chunks->member) - fx_window_rest(&chunks->raw->framer.window).len;
}

static void
hand_out(Chunks *chunks, Chunk *chunk)
{
	chunk->offset =
	    chunks->next_offset + ((UINT64_C(1) << chunks->misses / 2) - 1) * CHUNK_BYTES;
	chunks->next_offset = chunk->offset + CHUNK_BYTES;
	if (chunk->offset < (uint64_t)chunks->member.size)
		fx_crew_add(chunks->crew, chunk);
}

Chunks *
fx_chunks(const Member *member, const Heading *heading, Raw *raw)
{
	size_t overlap = fx_max(LEAST_OVERLAP, 4 * heading->sniff.longest);

	if (!member->plain || member->size < LEAST_FILE_BYTES || raw->footless || raw->until ||
	    heading->sniff.width < 2 || overlap > CHUNK_BYTES / 2 ||
	    fx_max_record() < 2 * CHUNK_BYTES || fx_threads() < 2)
		return NULL;

	Chunks *chunks = fx_alloc(1, sizeof *chunks);
	size_t nthreads = fx_min(fx_threads(), MOST_THREADS);

	*chunks = (Chunks){ .member = *member, .heading = heading, .raw = raw, .overlap = overlap };
	for (size_t i = 0; i < nthreads; i++)
		chunks->workers[i].raw = fx_raw_like(raw);
	chunks->crew = fx_crew(read_chunk, nthreads, nthreads * CHUNKS_PER_THREAD);
	chunks->next_offset = fx_member_offset(member);
	for (size_t i = 0; i < nthreads * CHUNKS_PER_THREAD; i++) {
		chunks->all[i].chunks = chunks;
		hand_out(chunks, &chunks->all[i]);
	}
	return chunks;
}

/* The first usable chunk that does not begin before `at`, or NULL. */
static Chunk *
chunk_from(Chunks *chunks, uint64_t at, bool quotes_matter)
{
	for (Chunk *chunk; (chunk = chunks->ahead ? chunks->ahead : fx_crew_next(chunks->crew));) {
		if (chunk->begin < chunk->end && chunk->begin >= at &&
		    !(chunk->odd_quotes && quotes_matter))
			return chunks->ahead = chunk;
		chunks->ahead = NULL;
		chunks->misses += chunks->misses < 2 * MOST_MISSES;
		hand_out(chunks, chunk);
	}
	return NULL;
}

bool
fx_take_chunk(Chunks *chunks, Batch *batch, bool quotes_matter)
{
	Framer *framer = &chunks->raw->framer;

	if (chunks->taken)
		hand_out(chunks, chunks->taken);
	chunks->taken = NULL;
	fx_frame_drop(framer);
	if (framer->sealed)
		return false;

	uint64_t at = position(chunks);
	Chunk *chunk = chunk_from(chunks, at, quotes_matter);
	if (!chunk || chunk->begin > at) {
		if (chunk && chunk->begin - at < framer->reach)
			framer->reach = (size_t)(chunk->begin - at);
		return false;
	}
	*batch = chunk->batch;
	chunks->ahead = NULL;
	chunks->taken = chunk;
	chunks->taken_line = framer->line;
	chunks->taken_framed = false;
	chunks->misses = 0;
	framer->line += chunk->nlines;
	framer->reach = SIZE_MAX;
	framer->window.start = framer->window.buf.len;
	fx_member_seek(&chunks->member, chunk->end);
	return true;
}

const Raw *
fx_chunk_raw(Chunks *chunks)
{
	const Chunk *chunk = chunks->taken;
	Worker *worker = &chunks->workers[0];
	size_t len = (size_t)(chunk->end - chunk->begin);

	if (!chunks->taken_framed) {
		/* Two bytes more show that a last CR is a line end. */
		if (!fx_raw_try(
		        &worker->raw, read_bytes(chunks, worker, chunk->begin, len + 2), len) ||
		    worker->raw.nchosen != chunk->batch.nrows)
			fx_die("%s: the file changed while it was being read",
			    chunks->member.source->name);
		worker->raw.framer.line = chunks->taken_line;
		chunks->taken_framed = true;
	}
	return &worker->raw;
}

void
fx_free_chunks(Chunks *chunks)
{
	fx_free_crew(chunks->crew);
	for (Worker *worker = chunks->workers; worker < chunks->workers + MOST_THREADS; worker++) {
		fx_raw_close(&worker->raw);
		fx_free_index(&worker->index);
		free(worker->bytes.ptr);
		free(worker->text.ptr);
	}
	for (size_t i = 0; i < FX_COUNT(chunks->all); i++) {
		fx_free_index(&chunks->all[i].index);
		free(chunks->all[i].text.ptr);
	}
	free(chunks);
}
