#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "stream/internal.h"
#include "stream/stream.h"

enum { PIPE_BYTES = 1 << 20, FIRST_NAP_NS = 20'000, LONGEST_NAP_NS = 50'000'000 };

/* Bytes of a file that have yet to go into the pipe, before those in the buffer. */
typedef struct {
	const Source *file;
	off_t at, end;
} Loan;

static Loan loan;
static bool styled, outlive_reader, reader_gone, broken;

/* After a write that failed. It waits for room, if that was the trouble. */
static bool
can_retry(int fd)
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
		else if (!can_retry(fd))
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

/* False, with errno, if some is left. */
static bool
pay_loan(bool wait)
{
	while (fx_owes_loan()) {
		ssize_t put = splice(loan.file->fd, &loan.at, STDOUT_FILENO, nullptr,
		    (size_t)(loan.end - loan.at), wait ? 0 : SPLICE_F_NONBLOCK);

		if (put == 0) {
			broken = true;
			fx_die("%s: the file changed while it was being read", loan.file->name);
		}
		if (put < 0 && !(wait && can_retry(STDOUT_FILENO)))
			return false;
	}
	return true;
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
	if (!pay_loan(true))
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
	loan = (Loan){};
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

static bool
reader_goes_within(long nanoseconds)
{
	struct pollfd out = { STDOUT_FILENO, 0, 0 };

	return reader_gone || (ppoll(&out, 1, &(struct timespec){ 0, nanoseconds }, nullptr) > 0 &&
	                          out.revents & (POLLERR | POLLHUP));
}

bool
fx_reader_gone(void)
{
	return reader_goes_within(0);
}

bool
fx_lend(const Source *file, uint64_t offset, size_t len)
{
	off_t at = (off_t)offset;

	fx_flush(fx_stdout());
	write_stdout(nullptr, FX_NULL);
	if (splice(file->fd, &at, STDOUT_FILENO, nullptr, len, 0) <= 0)
		return false;
	loan = (Loan){ file, at, (off_t)(offset + len) };
	return true;
}

bool
fx_owes_loan(void)
{
	return loan.at < loan.end;
}

void
fx_hurry_stdout(void)
{
	if (pay_loan(false))
		fx_flush(fx_stdout());
}

/* No event tells that a pipe is empty. */
void
fx_await_loans(void)
{
	write_stdout(nullptr, FX_NULL);
	for (int unread, nap = FIRST_NAP_NS;
	    ioctl(STDOUT_FILENO, FIONREAD, &unread) == 0 && unread > 0 && !reader_goes_within(nap);)
		nap += nap < LONGEST_NAP_NS ? nap / 2 : 0;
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
