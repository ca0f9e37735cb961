/* Bad records: the end of the run or, with --rejects, rows of a CSV of path,line,reason,record. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stream/internal.h"
#include "stream/stream.h"

#define HEADER "path,line,reason,record"

enum { REASON_BYTES = 1024 };

static const char *path;
static int fd = -1;
static bool headed;
static Buffer pending;
static uint64_t nrejected, naccepted, limit = UINT64_MAX;

typedef enum { NOTHING, REJECTS, OTHER_DATA } Contents;

static Contents
contents_of(const char *file)
{
	char start[sizeof HEADER - 1];
	struct stat st;

	if (fx_starts(fx_text(file), FX_TEXT("/dev/")) || stat(file, &st) < 0 ||
	    !S_ISREG(st.st_mode))
		return NOTHING;

	int old = open(file, O_RDONLY | O_CLOEXEC);
	ssize_t len = old >= 0 ? read(old, start, sizeof start) : 0;

	if (old >= 0)
		close(old);
	return len <= 0                                                  ? NOTHING
	       : fx_equal(FX_TEXT(HEADER), (Text){ start, (size_t)len }) ? REJECTS
	                                                                 : OTHER_DATA;
}

void
fx_spare_rejects(const char *file, Header replacement)
{
	if (fx_exact_column(replacement, FX_TEXT("reason")) == FX_NONE &&
	    contents_of(file) == REJECTS)
		fx_die(
		    "%s holds rejects, which would be lost; choose another name, or remove it first",
		    file);
}

/* NULL for none. A slip of the hand must not append rejects to the data. */
void
fx_rejects_to(const char *file)
{
	if (file && contents_of(file) == OTHER_DATA)
		fx_usage("--rejects %s: the file holds something other than rejects", file);
	path = file;
}

void
fx_rejects_limit(uint64_t most)
{
	limit = most;
}

bool
fx_rejecting(void)
{
	return path != nullptr;
}

/* In pieces, so as to make no copy of a long record. */
static bool
write_last_cell(Text value)
{
	Buffer piece = {};
	bool written = fx_write_all(fd, FX_TEXT("\""));

	for (size_t at = 0; written && at < value.len; at += FX_BLOCK, piece.len = 0) {
		fx_append_doubling_quotes(
		    &piece, fx_slice(value, at, fx_min(at + FX_BLOCK, value.len)));
		written = fx_write_all(fd, fx_contents(&piece));
	}
	free(piece.ptr);
	return written && fx_write_all(fd, FX_TEXT("\"\n"));
}

/* Several commands may share the file. The lock keeps it to one header and to whole rows. */
static void
flush_with(Text last)
{
	Text rows = fx_contents(&pending);
	struct stat st;

	pending.len = 0;
	if (fd < 0 && (fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666)) < 0)
		fx_die_errno("%s", path);
	flock(fd, LOCK_EX);
	if (fstat(fd, &st) < 0)
		fx_die_errno("%s", path);

	bool first = S_ISREG(st.st_mode) ? st.st_size == 0 : !headed;
	if ((first && !fx_write_all(fd, FX_TEXT(HEADER "\n"))) || !fx_write_all(fd, rows) ||
	    (last.ptr && !write_last_cell(last))) {
		int cause = errno;

		if (S_ISREG(st.st_mode) && ftruncate(fd, st.st_size) < 0)
			fx_notice("%s may end in part of a row", path);
		errno = cause;
		fx_die_errno("%s", path);
	}
	headed = true;
	flock(fd, LOCK_UN);
}

void
fx_rejects_flush(void)
{
	if (pending.len > 0)
		flush_with(FX_NULL);
}

static void
append_cell(Text value, char after)
{
	Text quote = { "\"", fx_needs_quotes(value, ',') };

	fx_append(&pending, quote);
	fx_append_doubling_quotes(&pending, value);
	fx_append(&pending, quote);
	fx_append_byte(&pending, after);
}

[[noreturn]] static void
die_at(Origin origin, const char *reason)
{
	if (origin.record > 0)
		fx_die("record %" PRIu64 " (%s): %s", origin.record, fx_show(origin.text), reason);
	if (origin.line > 0)
		fx_die("%.*s:%" PRIu64 ": %s", (int)origin.path.len,
		    origin.path.ptr ? origin.path.ptr : "", origin.line, reason);
	fx_die("record %s: %s", fx_show(origin.text), reason);
}

static void
set_aside(Origin origin, const char *reason)
{
	if (!path)
		die_at(origin, reason);
	append_cell(origin.path, ',');
	fx_append_count(&pending, origin.line);
	fx_append_byte(&pending, ',');
	append_cell(fx_text(reason), ',');
	if (origin.text.len > FX_BLOCK)
		flush_with(origin.text);
	else
		append_cell(origin.text, '\n');
	if (++nrejected > limit)
		die_at(origin, fx_format("%s (more than --max-rejects %" PRIu64 "; see %s)", reason,
		                   limit, path));
	if (pending.len >= FX_BLOCK)
		fx_rejects_flush();
}

Origin
fx_origin(const Batch *batch, size_t row)
{
	if (batch->reader)
		return batch->reader->origin(batch->reader, row);
	return (Origin){ .text = fx_fields(batch, row, 0, batch->ncols) };
}

void
fx_reject(Batch *batch, size_t row, const char *fmt, ...)
{
	char reason[REASON_BYTES];
	va_list args;

	va_start(args, fmt);
	vsnprintf(reason, sizeof reason, fmt, args);
	va_end(args);
	set_aside(fx_origin(batch, row), reason);
	batch->keep[row] = false;
	batch->nrejected++;
}

void
fx_reject_at(Origin origin, const char *fmt, ...)
{
	char reason[REASON_BYTES];
	va_list args;

	va_start(args, fmt);
	vsnprintf(reason, sizeof reason, fmt, args);
	va_end(args);
	set_aside(origin, reason);
}

void
fx_die_at(Origin origin, const char *fmt, ...)
{
	char reason[REASON_BYTES];
	va_list args;

	va_start(args, fmt);
	vsnprintf(reason, sizeof reason, fmt, args);
	va_end(args);
	die_at(origin, reason);
}

void
fx_count_accepted(uint64_t count)
{
	naccepted += count;
}

void
fx_check_accepted(void)
{
	fx_rejects_flush();
	if (fd >= 0 && fdatasync(fd) < 0 && errno != EINVAL && errno != EROFS)
		fx_die_errno("%s", path);
	if (nrejected > 0 && naccepted == 0)
		fx_die("every record was rejected (%" PRIu64 "); see %s", nrejected, path);
}

void
fx_rejects_finish(void)
{
	fx_check_accepted();
	if (nrejected > 0)
		fx_notice(
		    "%" PRIu64 " record%s rejected; see %s", nrejected, fx_plural(nrejected), path);
}
