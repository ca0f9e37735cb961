/*
 * Threads read a file in chunks, each guessing that a line start in its chunk is a record's start.
 * A chunk is used only if the records before it end just there, and if nothing in it needs a word
 * or a decision. All else is left to the ordinary reader, so the result is the same either way.
 */
#include <stdlib.h>
#include <unistd.h>

#include "format/chunks.h"
#include "format/direct.h"
#include "stream/crew.h"
#include "table/budget.h"

enum {
	CHUNK_BYTES = 2 * FX_BLOCK,
	LEAST_FILE_BYTES = 8 * CHUNK_BYTES,
	LEAST_OVERLAP = 2048,

	CHUNKS_PER_THREAD = 3,
	MOST_GUESSES = 16,
	MOST_MISSES = 10,
};

typedef struct {
	Chunks *chunks;
	uint64_t offset;     /* its records start from here, and before the next chunk's offset */
	uint64_t begin, end; /* of its records; equal if it is of no use */
	uint64_t nlines;
	size_t nrecords;
	Buffer text;
	Index index;
	Batch batch; /* unless there is an outlet */
} Chunk;

/* What a thread keeps to itself, and so in its cache. */
typedef struct {
	Raw raw;
	Buffer bytes, text;
	Index index;
} Worker;

struct Chunks {
	Member member;
	Conversion conversion;
	Raw *raw;
	size_t overlap; /* read past a chunk's end, for its last record */
	Crew *crew;
	Worker workers[FX_MOST_WORKERS];
	Chunk all[FX_MOST_WORKERS * CHUNKS_PER_THREAD];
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
	char *bytes = fx_reserve(&worker->bytes, len + FX_CACHE_LINE);

	bytes += (offset - (uintptr_t)bytes) % FX_CACHE_LINE; /* see fx_block */

	ssize_t got = pread(chunks->member.source->fd, bytes, len, (off_t)offset);

	len = got > 0 ? (size_t)got : 0;
	memset(bytes + len, ' ', FX_SLACK);
	return (Text){ bytes, len };
}

/* Makes the chunk's text of the records that start within `limit`, if all of them are plain. */
static bool
convert(Chunk *chunk, size_t number, Text bytes, size_t limit)
{
	const Conversion *how = &chunk->chunks->conversion;
	const Selection *selection = how->outlet.selection;
	Worker *worker = &chunk->chunks->workers[number];
	bool selects = selection && !fx_selects_all(selection, how->ncols);
	Buffer *text = selects ? &worker->text : &chunk->text;

	text->len = chunk->text.len = 0;
	if (!fx_raw_try(&worker->raw, bytes, limit) ||
	    !how->convert(how->reader, number, &worker->raw, text))
		return false;
	if (selects) {
		Batch all = fx_batch_of(&worker->index, fx_contents(text), how->ncols, nullptr);

		fx_put_selected(&chunk->text, selection, &all);
	} else if (!selection) {
		chunk->batch =
		    fx_batch_of(&chunk->index, fx_contents(text), how->ncols, how->reader);
	}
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
		if (!convert(chunk, number, fx_slice(rest, 0, fx_min(rest.len, chunks->overlap)),
		        chunks->overlap / 2))
			continue;
		if (convert(chunk, number, rest, CHUNK_BYTES + 1 - start)) {
			chunk->begin = chunk->offset - 1 + start;
			chunk->end = chunk->begin + framer->starts[framer->nrecords];
			chunk->nlines = fx_frame_line(framer, framer->nrecords) - framer->line;
			chunk->nrecords = worker->raw.nchosen;
		}
		return;
	}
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
fx_chunks(const Member *member, Raw *raw, Conversion conversion)
{
	size_t overlap = fx_max(LEAST_OVERLAP, 4 * conversion.longest);

	if (!member->plain || member->size < LEAST_FILE_BYTES || raw->footless || raw->until ||
	    overlap > CHUNK_BYTES / 2 || fx_max_record() < 2 * CHUNK_BYTES || fx_threads() < 2)
		return nullptr;

	Chunks *chunks = fx_alloc(1, sizeof *chunks);
	size_t nthreads = fx_min(fx_threads(), FX_MOST_WORKERS);

	*chunks =
	    (Chunks){ .member = *member, .conversion = conversion, .raw = raw, .overlap = overlap };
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
chunk_from(Chunks *chunks, uint64_t at)
{
	for (Chunk *chunk; (chunk = chunks->ahead ? chunks->ahead : fx_crew_next(chunks->crew));) {
		if (chunk->begin < chunk->end && chunk->begin >= at)
			return chunks->ahead = chunk;
		chunks->ahead = nullptr;
		chunks->misses += chunks->misses < 2 * MOST_MISSES;
		hand_out(chunks, chunk);
	}
	return nullptr;
}

bool
fx_take_chunk(Chunks *chunks, Batch *batch)
{
	Framer *framer = &chunks->raw->framer;

	if (chunks->taken)
		hand_out(chunks, chunks->taken);
	chunks->taken = nullptr;
	fx_frame_drop(framer);
	if (framer->sealed)
		return false;

	uint64_t at = fx_frame_position(framer, &chunks->member);
	Chunk *chunk = chunk_from(chunks, at);
	if (!chunk || chunk->begin > at) {
		if (chunk && chunk->begin - at < framer->reach)
			framer->reach = (size_t)(chunk->begin - at);
		return false;
	}
	*batch = chunk->batch;
	if (chunks->conversion.outlet.out) {
		fx_write(chunks->conversion.outlet.out, fx_contents(&chunk->text));
		fx_count_accepted(chunk->nrecords);
		*batch = fx_no_rows(chunks->conversion.reader);
	}
	chunks->ahead = nullptr;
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
		    worker->raw.nchosen != chunk->nrecords)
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
	for (Worker *worker = chunks->workers; worker < chunks->workers + FX_MOST_WORKERS;
	    worker++) {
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
