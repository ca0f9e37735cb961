/*
 * How a command starts and ends. A failure is marked twice: by the line \! on a stream, and, since
 * SIGKILL leaves no time for that, by the sticky bit of the output pipe, set from start to success.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <linux/magic.h>

#include "stream/internal.h"
#include "stream/stream.h"

enum {
	UNFINISHED = S_ISVTX,
	CARRIES_STREAM = S_IXUSR, /* never cleared: tells a stream from raw text */
	MARK_WAIT_MS = 1000,      /* for room in a full pipe, when a signal says to stop */
};

static const Command *command = &(const Command){ .name = "fx", .not_a_stream = true };
static thread_local bool main_thread;
static volatile sig_atomic_t wants_mark_line;
static bool set_unfinished;
static atomic_bool ending;
static void (*undo_hooks[8])(void);
static atomic_size_t nundo_hooks;

/* The mode of an anonymous pipe, or 0. A named pipe outlives its users, so it is never marked. */
static mode_t
pipe_mode(int fd)
{
	struct stat st;
	struct statfs fs;

	if (fstat(fd, &st) < 0 || !S_ISFIFO(st.st_mode) || fstatfs(fd, &fs) < 0)
		return 0;
	return fs.f_type == PIPEFS_MAGIC ? st.st_mode : 0;
}

/* Whether it changed. A pipe that belongs to another user cannot be marked. */
static bool
change_output_mode(mode_t set, mode_t clear)
{
	mode_t mode = pipe_mode(STDOUT_FILENO), wanted = (mode | set) & ~clear;

	return mode && wanted != mode && fchmod(STDOUT_FILENO, wanted & ALLPERMS) == 0;
}

bool
fx_left_unfinished(int fd)
{
	return pipe_mode(fd) & UNFINISHED;
}

bool
fx_written_by_fx(int fd)
{
	return pipe_mode(fd) & CARRIES_STREAM;
}

void
fx_mark_stream(void)
{
	wants_mark_line = !isatty(STDOUT_FILENO);
	change_output_mode(CARRIES_STREAM, 0);
}

void
fx_not_a_stream(void)
{
	wants_mark_line = false;
}

static void
undo(void)
{
	for (size_t i = atomic_exchange(&nundo_hooks, 0); i > 0; i--)
		undo_hooks[i - 1]();
}

static void
write_mark_line(int wait_ms)
{
	struct pollfd out = { STDOUT_FILENO, POLLOUT, 0 };

	if (wants_mark_line && poll(&out, 1, wait_ms) > 0)
		wants_mark_line = write(STDOUT_FILENO, "\\!", 2) != 2;
}

static void
on_signal(int number)
{
	undo();
	write_mark_line(MARK_WAIT_MS);
	raise(number);
}

static void
catch_signals(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2,
		SIGXCPU, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND }, old;

	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < FX_COUNT(fatal); i++)
		if (sigaction(fatal[i], nullptr, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, nullptr);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

/* Else a file that we open could take a closed descriptor's place. These ones refuse their use. */
static void
occupy_closed_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

void
fx_start(const Command *started)
{
	command = started;
	main_thread = true;
	occupy_closed_descriptors();
	set_unfinished = change_output_mode(UNFINISHED, 0);
	wants_mark_line = !command->not_a_stream && !isatty(STDOUT_FILENO);
	catch_signals();
}

const Command *
fx_command(void)
{
	return command;
}

bool
fx_on_main_thread(void)
{
	return main_thread;
}

void
fx_on_abandon(void (*hook)(void))
{
	size_t n = nundo_hooks;

	for (size_t i = 0; i < n; i++)
		if (undo_hooks[i] == hook)
			return;
	if (n == FX_COUNT(undo_hooks))
		abort();
	undo_hooks[n] = hook;
	nundo_hooks = n + 1;
}

/* Lets one thread end the process. Returns false if that thread fails again while doing so. */
static bool
begin_ending(void)
{
	static thread_local bool mine;

	if (mine)
		return false;
	while (atomic_exchange(&ending, true))
		pause();
	return mine = true;
}

void
fx_fail(int status)
{
	if (begin_ending() && main_thread) {
		fx_rejects_flush();
		fx_flush_whole_lines();
	}
	fx_progress_clear();
	undo();
	write_mark_line(-1);
	exit(status);
}

void
fx_reader_left(void)
{
	if (begin_ending() && main_thread)
		fx_rejects_flush();
	fx_progress_clear();
	undo();
	exit(0);
}

int
fx_finish(void)
{
	fx_progress_clear();
	fx_rejects_finish();
	fx_flush(fx_stdout());

	/* Network file systems report a failed write when any copy of the descriptor is closed. */
	int copy = dup(STDOUT_FILENO);
	if (copy >= 0 && close(copy) < 0 && errno != EINTR)
		fx_die_errno("standard output");
	wants_mark_line = false;
	nundo_hooks = 0;
	if (set_unfinished)
		change_output_mode(0, UNFINISHED);
	return 0;
}
