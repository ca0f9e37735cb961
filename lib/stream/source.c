#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stream/internal.h"
#include "stream/stream.h"

enum {
	PAGE_BYTES = 4096,
	PIPE_BYTES = 1 << 20,
	BLOCKS_PER_VISIT = PIPE_BYTES / FX_BLOCK / 2,
	LARGEST_READ = 2 << 20,
	PATIENCE_MS = 10, /* for more of a long record, before what has come is looked at again */
};

bool
fx_source_ready(const Source *source, int wait_ms)
{
	struct pollfd in = { source->fd, POLLIN, 0 };

	return !source->live || poll(&in, 1, wait_ms) > 0;
}

static size_t
read_descriptor(Source *source, char *to, size_t room)
{
	ssize_t got;

	if (source->live && fx_on_main_thread() && fx_stdout()->buf.len > 0 &&
	    !fx_source_ready(source, 0))
		fx_flush(fx_stdout());
	while ((got = read(source->fd, to, room)) < 0)
		if (errno == EAGAIN)
			fx_source_ready(source, -1);
		else if (errno != EINTR)
			fx_die_errno("%s", source->name);
	if (got == 0 && source->live && fx_left_unfinished(source->fd))
		fx_die("%s: the command that wrote it failed or was killed", source->name);
	return (size_t)got;
}

Source
fx_source(int fd, const char *name)
{
	struct stat st;

	if (fstat(fd, &st) < 0)
		fx_die_errno("%s", name);
	if (S_ISFIFO(st.st_mode))
		fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES); /* only faster, so it may fail */
	return (Source){ read_descriptor, name, fd, !S_ISREG(st.st_mode) };
}

/* What is left moves to the middle of a page, far from the slow places that fx_block avoids. */
static void
drop_used(Window *window)
{
	Buffer *buf = &window->buf;
	size_t len = buf->len - window->start;

	fx_reserve(buf, PAGE_BYTES);

	size_t start = (PAGE_BYTES / 2 - (uintptr_t)buf->ptr) % PAGE_BYTES;
	if (start != window->start)
		memmove(buf->ptr + start, buf->ptr + window->start, len);
	window->start = start;
	buf->len = start + len;
}

/*
 * The caller looks through the whole window after each call. So that a long record does not cost
 * its square, the window grows in proportion, unless a record has ended or the source is quiet.
 */
bool
fx_window_fill(Window *window)
{
	Buffer *buf = &window->buf;
	Source *source = window->source;
	size_t held = buf->len - window->start;
	size_t enough = held + (held < FX_BLOCK      ? 1
	                           : window->by_line ? LARGEST_READ
	                                             : fx_min(held, LARGEST_READ));

	fx_note_reading();
	if (window->start > 0 || window->by_line)
		drop_used(window);
	while (!window->ended) {
		char *to = fx_reserve(buf, FX_BLOCK);
		size_t got = source->read(source, to, FX_BLOCK);

		buf->len += got;
		window->ended = got == 0;
		/* Each visit to the pipe waits for its reader's lock, so they are few. */
		if (buf->len / FX_BLOCK % BLOCKS_PER_VISIT == BLOCKS_PER_VISIT - 1 &&
		    fx_on_main_thread() && fx_owes_loan())
			fx_hurry_stdout();
		if (buf->len - window->start >= enough ||
		    (window->by_line && memchr(to, '\n', got)) ||
		    !fx_source_ready(source, PATIENCE_MS))
			break;
	}
	return buf->len - window->start > held;
}
