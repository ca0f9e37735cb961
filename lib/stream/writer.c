#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "stream/internal.h"
#include "stream/stream.h"

enum { PIPE_BYTES = 1 << 20 };

static bool styled, outlive_reader, reader_gone, broken;

bool
fx_can_retry(int fd)
{
	if (errno != EAGAIN)
		return errno == EINTR;
	poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, -1);
	return true;
}

bool
fx_write_all(int fd, Text text)
{
	while (text.len > 0) {
		ssize_t put = write(fd, text.ptr, text.len);

		if (put >= 0)
			text = fx_slice(text, (size_t)put, text.len);
		else if (!fx_can_retry(fd))
			return false;
	}
	return true;
}

static bool
write_to_terminal(Text text)
{
	Buffer shown = {};
	size_t start = 0;

	for (size_t at = 0; at < text.len; at++) {
		if (text.ptr[at] == '\t' || text.ptr[at] == '\n' ||
		    fx_starts(fx_slice(text, at, text.len), FX_TEXT("\r\n"))) {
			fx_append_visible(&shown, fx_slice(text, start, at));
			fx_append_byte(&shown, text.ptr[at]);
			start = at + 1;
		}
	}
	fx_append_visible(&shown, fx_slice(text, start, text.len));
	fx_progress_clear();

	bool written = fx_write_all(STDOUT_FILENO, fx_contents(&shown));
	free(shown.ptr);
	return written;
}

static bool
try_stdout(Text text)
{
	static bool known, terminal;

	if (!known) {
		known = true;
		terminal = isatty(STDOUT_FILENO);
		fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_BYTES); /* only faster, so it may fail */
	}
	if (!fx_pay_loan(true))
		return false;
	if (terminal && !styled)
		return write_to_terminal(text);
	/* A pipe is locked during a write, so a long one would keep its reader waiting. */
	for (; text.len > 3 * FX_BLOCK; text = fx_slice(text, FX_BLOCK, text.len))
		if (!fx_write_all(STDOUT_FILENO, fx_slice(text, 0, FX_BLOCK)))
			return false;
	return fx_write_all(STDOUT_FILENO, text);
}

static void
write_stdout(Sink *, Text text)
{
	if (reader_gone || try_stdout(text))
		return;
	broken = true;
	if (errno != EPIPE)
		fx_die_errno("standard output");
	if (!outlive_reader)
		fx_reader_left();
	reader_gone = true;
}

Writer *
fx_stdout(void)
{
	static Sink sink = { write_stdout };
	static Writer out = { .sink = &sink };

	return &out;
}

void
fx_stdout_styled(void)
{
	styled = true;
}

void
fx_outlive_reader(void)
{
	outlive_reader = true;
}

bool
fx_reader_gone(void)
{
	struct pollfd out = { STDOUT_FILENO, 0, 0 };

	return reader_gone || (poll(&out, 1, 0) > 0 && out.revents & (POLLERR | POLLHUP));
}

void
fx_flush(Writer *out)
{
	Text text = fx_contents(&out->buf);

	out->buf.len = 0;
	if (text.len > 0)
		out->sink->write(out->sink, text);
}

void
fx_flush_whole_lines(void)
{
	Text text = fx_contents(&fx_stdout()->buf);
	const char *last = memrchr(text.ptr, '\n', text.len);

	fx_stdout()->buf.len = 0;
	if (last && !broken)
		try_stdout(fx_slice(text, 0, (size_t)(last + 1 - text.ptr)));
}

void
fx_write(Writer *out, Text text)
{
	if (text.len < FX_BLOCK / 4) {
		fx_append(&out->buf, text);
		fx_drain(out);
	} else {
		fx_flush(out);
		out->sink->write(out->sink, text);
	}
}
