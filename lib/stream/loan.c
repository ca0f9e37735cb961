/* A file's own pages, spliced into the pipe that is standard output. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "stream/internal.h"
#include "stream/stream.h"

enum { FIRST_NAP_NS = 20'000, LONGEST_NAP_NS = 50'000'000 };

/* What has yet to go in, before anything that the Writer holds. */
static struct {
	const Source *file;
	off_t at, end;
} loan;

bool
fx_owes_loan(void)
{
	return loan.at < loan.end;
}

bool
fx_pay_loan(bool wait)
{
	while (fx_owes_loan()) {
		ssize_t put = splice(loan.file->fd, &loan.at, STDOUT_FILENO, nullptr,
		    (size_t)(loan.end - loan.at), wait ? 0 : SPLICE_F_NONBLOCK);

		if (put == 0) {
			fx_stdout()->buf.len = 0; /* the end of a record that now has no middle */
			fx_die("%s: the file changed while it was being read", loan.file->name);
		}
		if (put < 0 && !(wait && fx_can_retry(STDOUT_FILENO)))
			return false;
	}
	return true;
}

/* Any write pays the loan first, even one of nothing. */
static void
settle(void)
{
	Writer *out = fx_stdout();

	fx_flush(out);
	out->sink->write(out->sink, FX_NULL);
}

/* The first splice waits, so that it shows whether this file and this output allow it. */
bool
fx_lend(const Source *file, uint64_t offset, size_t len)
{
	off_t at = (off_t)offset;

	settle();
	if (splice(file->fd, &at, STDOUT_FILENO, nullptr, len, 0) <= 0)
		return false;
	loan = (typeof(loan)){ file, at, (off_t)(offset + len) };
	return true;
}

void
fx_hurry_stdout(void)
{
	if (fx_pay_loan(false))
		fx_flush(fx_stdout());
}

static bool
is_unread(void)
{
	int nbytes;

	return ioctl(STDOUT_FILENO, FIONREAD, &nbytes) == 0 && nbytes > 0 && !fx_reader_gone();
}

/* No event tells that a pipe is empty. */
void
fx_await_loans(void)
{
	settle();
	for (long nap = FIRST_NAP_NS; is_unread(); nap += nap < LONGEST_NAP_NS ? nap / 2 : 0)
		nanosleep(&(struct timespec){ .tv_nsec = nap }, nullptr);
}
