#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "stream/internal.h"
#include "stream/stream.h"

#define ERASE_LINE "\r\033[K"

static const double quiet_seconds = 1, redraw_seconds = 0.2;
static atomic_bool drawn;
static void (*show_reading)(void);

double
fx_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void
append_bytes(Buffer *line, double bytes)
{
	const char *unit = "kMGT";

	for (bytes /= 1000; bytes >= 1000 && unit[1]; unit++)
		bytes /= 1000;
	fx_appendf(line, "%.1f %cB", bytes, *unit);
}

static void
append_transfer(Buffer *line, Progress done, double elapsed)
{
	double rate = (double)done.bytes / elapsed;

	fx_appendf(line, "  ");
	append_bytes(line, (double)done.bytes);
	if (done.total_bytes > 0) {
		fx_appendf(line, " of ");
		append_bytes(line, (double)done.total_bytes);
	}
	fx_appendf(line, "  ");
	append_bytes(line, rate);
	fx_appendf(line, "/s");
	if (done.total_bytes > done.bytes) {
		uint64_t left = (uint64_t)((double)(done.total_bytes - done.bytes) / rate) + 1;

		fx_appendf(line, "  %" PRIu64 ":%02" PRIu64 " left", left / 60, left % 60);
	}
}

static void
draw(Progress done, double elapsed)
{
	Buffer line = {};

	fx_appendf(&line, ERASE_LINE "%s:", fx_command()->name);
	if (done.total_files > 0)
		fx_appendf(&line, "  %" PRIu64 "/%" PRIu64 " files", done.files, done.total_files);
	else if (done.files > 0)
		fx_appendf(&line, "  %" PRIu64 " file%s", done.files, fx_plural(done.files));
	if (done.records > 0)
		fx_appendf(&line, "  %" PRIu64 " record%s", done.records, fx_plural(done.records));
	if (done.bytes > 0)
		append_transfer(&line, done, elapsed);
	fx_append_byte(&line, '\r');
	drawn = fx_write_all(STDERR_FILENO, fx_contents(&line));
	free(line.ptr);
}

void
fx_progress(Progress done)
{
	static bool known, wanted;
	static double started, due;

	if (!known) {
		known = true;
		wanted =
		    tcgetpgrp(STDERR_FILENO) == getpgrp(); /* a terminal, and in the foreground */
		started = fx_seconds();
		due = started + quiet_seconds;
	}
	if (!wanted)
		return;

	double now = fx_seconds();
	if (now >= due) {
		due = now + redraw_seconds;
		draw(done, now - started);
	}
}

void
fx_progress_while_reading(void (*show)(void))
{
	show_reading = show;
}

void
fx_note_reading(void)
{
	if (fx_on_main_thread() && show_reading)
		show_reading();
}

void
fx_progress_clear(void)
{
	if (atomic_exchange(&drawn, false))
		fx_write_all(STDERR_FILENO, FX_TEXT(ERASE_LINE));
}
