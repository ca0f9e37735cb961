/*
 * Two cursors move through the files: one asks for chunks, as far ahead as the window allows, and
 * one hands them over. After a short read or a lost connection, the first goes back to the second.
 */
#include <stdlib.h>

#include "remote/server.h"
#include "remote/transfer.h"

enum { WINDOW = 256, SMALLEST_CHUNK = 512 };

typedef struct {
	size_t file;
	uint64_t offset;
} Cursor;

typedef struct {
	Answer data;
	size_t asked, used;
} Chunk;

typedef struct {
	Answer handle, at_end;
} Opened;

struct Downloads {
	Source source;
	char *url;
	const RemoteFile *files;
	size_t count, end; /* of those on the present server */
	Sftp *sftp;
	Cursor asking, giving;
	bool given_all;
	size_t nopened, width, chunk_bytes;
	size_t head, tail;
	uint64_t retries;
	Opened opened[FX_SFTP_OPEN_FILES];
	Chunk chunks[WINDOW];
};

static Opened *
opened(Downloads *all, size_t file)
{
	return &all->opened[file % FX_SFTP_OPEN_FILES];
}

/* The last request for a file lies past its end, to learn that the end is where it should be. */
static void
ask_for_chunk(Downloads *all, Opened *open)
{
	uint64_t left = all->files[all->asking.file].size - all->asking.offset;
	Chunk *chunk = &all->chunks[all->tail++ % WINDOW];

	*chunk = (Chunk){ .asked = left < all->chunk_bytes ? (size_t)left : all->chunk_bytes };
	fx_sftp_read(
	    all->sftp, &chunk->data, &open->handle, all->asking.offset, fx_max(chunk->asked, 1));
	all->asking.offset += chunk->asked;
	if (left == 0) {
		fx_sftp_on_handle(all->sftp, &open->at_end, SFTP_FSTAT, &open->handle);
		all->asking = (Cursor){ all->asking.file + 1, 0 };
	}
}

static void
ask_ahead(Downloads *all)
{
	for (; all->nopened < fx_min(all->end, all->giving.file + all->width); all->nopened++)
		fx_sftp_open(all->sftp, &opened(all, all->nopened)->handle,
		    all->files[all->nopened].place.path);
	fx_sftp_await(all->sftp, &opened(all, all->giving.file)->handle);
	while (all->tail - all->head < WINDOW && all->asking.file < all->nopened) {
		Opened *open = opened(all, all->asking.file);

		if (open->handle.pending || open->handle.status != SFTP_OK)
			break;
		ask_for_chunk(all, open);
	}
}

static void
rewind_asking(Downloads *all)
{
	fx_sftp_await_all(all->sftp);
	for (; all->head < all->tail; all->head++)
		fx_clear_answer(&all->chunks[all->head % WINDOW].data);
	for (size_t i = 0; i < FX_SFTP_OPEN_FILES; i++)
		fx_clear_answer(&all->opened[i].at_end);
	all->asking = all->giving;
}

static void
close_all(Downloads *all)
{
	if (!all->sftp)
		return;
	rewind_asking(all);
	for (size_t i = 0; i < FX_SFTP_OPEN_FILES; i++)
		fx_sftp_close(all->sftp, nullptr, &all->opened[i].handle);
}

static void
restart(Downloads *all, Cursor at)
{
	close_all(all);
	all->asking = all->giving = at;
	all->nopened = at.file;
	all->end = at.file + fx_count_on_one_server(all->files + at.file, all->count - at.file);
	all->sftp = fx_connect(all->files[at.file].place.server);
}

static void
recover(Downloads *all, const Answer *failed)
{
	if (!fx_retry(fx_answer_problem(all->files[all->giving.file].place, failed, nullptr),
	        &all->retries))
		fx_die("%s", fx_remote_problem());
	restart(all, all->giving);
}

[[noreturn]] static void
changed(const Downloads *all)
{
	fx_die("%s: it changed while it was being read", all->url);
}

static void
drop_chunk(Downloads *all)
{
	fx_clear_answer(&all->chunks[all->head++ % WINDOW].data);
}

static size_t
give(Downloads *all, Chunk *chunk, char *to, size_t room)
{
	size_t got = chunk->data.len, len = fx_min(room, got - chunk->used);

	if (got > chunk->asked)
		changed(all);
	memcpy(to, chunk->data.bytes + chunk->used, len);
	all->giving.offset += len;
	if ((chunk->used += len) < got)
		return len;
	drop_chunk(all);
	if (got < chunk->asked) {
		all->chunk_bytes = fx_max(got, SMALLEST_CHUNK);
		rewind_asking(all);
	}
	return len;
}

/* Not every server can describe an open file. */
static void
finish_file(Downloads *all, Opened *open)
{
	const RemoteFile *file = &all->files[all->giving.file];

	if (fx_sftp_await(all->sftp, &open->at_end) == SFTP_LOST) {
		recover(all, &open->at_end);
		return;
	}
	if (all->giving.offset != file->size || !fx_remote_unchanged(file, open->at_end.attributes))
		changed(all);
	drop_chunk(all);
	fx_clear_answer(&open->at_end);
	fx_sftp_close(all->sftp, nullptr, &open->handle);
	all->given_all = true;
}

/* A server may have few handles to give, so an open that failed among others is tried alone. */
static void
open_failed(Downloads *all, const Answer *handle)
{
	if (handle->status == SFTP_FAILED && all->width > 1) {
		all->width = 1;
		restart(all, all->giving);
	} else {
		recover(all, handle);
	}
}

/* Some servers call a read past the end a failure. */
static bool
is_end(const Chunk *chunk)
{
	return chunk->data.status <= SFTP_END ||
	       (chunk->asked == 0 && chunk->data.status != SFTP_LOST);
}

static size_t
read_download(Source *source, char *to, size_t room)
{
	Downloads *all = (Downloads *)source;
	size_t len = 0;

	while (len < room && !all->given_all) {
		Opened *open = opened(all, all->giving.file);
		Chunk *chunk = &all->chunks[all->head % WINDOW];

		ask_ahead(all);
		if (open->handle.status != SFTP_OK)
			open_failed(all, &open->handle);
		else if (fx_sftp_await(all->sftp, &chunk->data) == SFTP_OK && chunk->data.len > 0)
			len += give(all, chunk, to + len, room - len);
		else if (is_end(chunk))
			finish_file(all, open);
		else
			recover(all, &chunk->data);
	}
	return len;
}

Downloads *
fx_downloads_begin(const RemoteFile *files, size_t count)
{
	Downloads *all = fx_alloc(1, sizeof *all);

	all->files = files;
	all->count = count;
	all->width = FX_SFTP_OPEN_FILES;
	all->chunk_bytes = FX_SFTP_CHUNK;
	return all;
}

Source *
fx_download(Downloads *all, size_t index)
{
	if (all->given_all && index == all->giving.file + 1 && index < all->end)
		all->giving = (Cursor){ index, 0 };
	else
		restart(all, (Cursor){ index, 0 });
	all->given_all = false;
	free(all->url);
	all->url = fx_url(all->files[index].place);
	all->source = (Source){ .read = read_download, .name = all->url, .fd = -1 };
	return &all->source;
}

void
fx_downloads_end(Downloads *all)
{
	close_all(all);
	free(all->url);
	free(all);
}
