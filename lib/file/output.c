/*
 * The first outputs are drafted as files with no name, in the nearest folder that exists, so
 * that even SIGKILL leaves nothing. Each of those needs its own descriptor, so any more have hidden
 * names beside their targets, and take turns at one.
 */
#include "file/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file/draft.h"
#include "file/internal.h"
#include "file/path.h"

enum {
	OWNER_ACCESS = S_IRUSR | S_IWUSR,
	MAX_LINKS = 40,
	MAX_NAMELESS = 16384,
	WRITE_BACK_BYTES = 8 << 20,
};

static Output *taking_turn;
static size_t nnameless;
static bool durable;

[[noreturn]] static void
fail(const Output *out)
{
	fx_die_errno("%s", out->path);
}

static void
close_output(Output *out)
{
	int fd = out->fd;

	out->fd = -1;
	if (out == taking_turn)
		taking_turn = nullptr;
	if (fd >= 0 && close(fd) < 0 && errno != EINTR)
		fail(out);
}

/* A draft is as private as its file will be, but its owner must be able to open it again. */
static mode_t
draft_mode(const Output *out)
{
	return OWNER_ACCESS | (out->replaces ? 0 : out->mode);
}

static int
descriptor(Output *out)
{
	int flags = O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC;

	if (out->fd >= 0)
		return out->fd;
	if (taking_turn)
		close_output(taking_turn);
	if (!out->draft) {
		fx_prepare_folder(out);
		out->draft = fx_temporary_path(out->folder);
		flags |= O_CREAT | O_EXCL;
	}
	if ((out->fd = open(out->draft, flags, draft_mode(out))) < 0)
		fail(out);
	taking_turn = out;
	return out->fd;
}

static bool
is_nameless(const Output *out)
{
	return out->target && !out->draft && out->fd >= 0;
}

static void
write_output(Sink *sink, Text text)
{
	Output *out = (Output *)sink;

	if (is_nameless(out))
		fx_write_behind(out, text);
	else if (!fx_write_all(descriptor(out), text))
		fail(out);
	out->size += text.len;
	if (out->needs_sync && out->size - out->written_back >= WRITE_BACK_BYTES) {
		/* A head start for the sync, which reports any error. */
		sync_file_range(out->fd, (off_t)out->written_back, 0, SYNC_FILE_RANGE_WRITE);
		out->written_back = out->size;
	}
}

static void
write_standard_output(Sink *sink, Text text)
{
	((Output *)sink)->size += text.len;
	fx_write(fx_stdout(), text);
}

/* The descriptor that a path such as /dev/fd/3 stands for, or -1. */
static int
named_descriptor(const char *path)
{
	static const char *const folders[] = { "/dev/fd", "/proc/self/fd" };
	PathParts parts = fx_path_parts(fx_text(path));
	char *end;
	long fd = strtol(parts.name.ptr, &end, 10);

	for (size_t i = 0; i < FX_COUNT(folders); i++)
		if (fx_equal(parts.dir, fx_text(folders[i])) && !*end && fd >= 0 && fd <= INT_MAX)
			return (int)fd;
	return -1;
}

/*
 * In a folder such as /tmp, anybody could have put a link there, or a file whose owner would be
 * kept. The kernel's own guards against that do not see links followed here, or files replaced by
 * renaming.
 */
static void
check_not_planted(const Output *out)
{
	const mode_t shared = S_ISVTX | S_IWOTH;
	struct stat st;

	if (out->old.st_uid == geteuid())
		return;

	char *folder = fx_folder_of(out->target);
	if (stat(folder, &st) < 0)
		fail(out);
	if ((st.st_mode & shared) == shared && st.st_uid != out->old.st_uid)
		fx_die(
		    "%s: it is another user's, in a folder that all may write; choose another name",
		    out->target);
	free(folder);
}

/* Sets target, and old if there is such a file. Unlike realpath, this follows a dangling link. */
static void
follow_links(Output *out)
{
	out->target = fx_string(fx_text(out->path));
	for (int nlinks = 0; named_descriptor(out->target) < 0; nlinks++) {
		char link[PATH_MAX + 1] = "";

		out->replaces = lstat(out->target, &out->old) == 0;
		if (!out->replaces && errno != ENOENT)
			fail(out);
		if (out->replaces)
			check_not_planted(out);
		if (!out->replaces || !S_ISLNK(out->old.st_mode))
			return;
		errno = ELOOP;
		if (nlinks == MAX_LINKS || readlink(out->target, link, PATH_MAX) < 0)
			fail(out);

		char *folder = fx_folder_of(out->target);
		free(out->target);
		out->target = fx_join_path(*link == '/' ? "" : folder, link);
		free(folder);
	}
}

static void
open_directly(Output *out, int named)
{
	free(out->target);
	out->target = nullptr;
	if (named == STDOUT_FILENO)
		out->sink.write = write_standard_output;
	else if ((out->fd = named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, 0)
	                               : open(out->path, O_WRONLY | O_NOCTTY | O_CLOEXEC)) < 0)
		fail(out);
}

/* A nameless file is given its name through /proc. */
static size_t
most_nameless(void)
{
	static size_t most = FX_NONE;
	struct rlimit limit;

	if (most == FX_NONE)
		most = access("/proc/self/fd", F_OK) == 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0
		           ? fx_min(limit.rlim_max / 4, MAX_NAMELESS)
		           : 0;
	return most;
}

/* Returns -1 if it cannot be had, as on network disks. */
static int
open_nameless(const Output *out)
{
	char *folder = fx_string(fx_text(out->folder));
	int fd;

	while ((fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, draft_mode(out))) < 0 &&
	       errno == ENOENT && strcmp(folder, ".") != 0 && strcmp(folder, "/") != 0) {
		char *parent = fx_folder_of(folder);

		free(folder);
		folder = parent;
	}
	free(folder);
	return fd;
}

static void
open_draft(Output *out)
{
	out->folder = fx_folder_of(out->target);
	out->needs_sync = durable || out->replaces;
	out->durable = durable;
	if (nnameless == most_nameless())
		return;
	if ((out->fd = open_nameless(out)) < 0) {
		descriptor(out); /* so that a bad folder is told at once */
		return;
	}
	nnameless++;
	fx_keep_descriptors_spare(out->fd);
}

Output *
fx_output_create(const char *path, mode_t mode)
{
	Output *out = fx_alloc(1, sizeof *out);

	out->sink.write = write_output;
	out->path = fx_string(fx_text(path));
	out->fd = -1;
	out->mode = mode & ACCESSPERMS;
	out->modified.tv_nsec = UTIME_OMIT;
	fx_commit_later(out);
	if (!*path)
		fx_usage("the name of an output file is empty");
	follow_links(out);

	int named = named_descriptor(out->target);
	if (fx_ends(fx_text(out->target), FX_TEXT("/")) || S_ISDIR(out->old.st_mode))
		fx_die("%s: it is a folder; name a file in it", path);
	if (named >= 0 || (out->replaces && !S_ISREG(out->old.st_mode)))
		open_directly(out, named);
	else
		open_draft(out);
	return out;
}

Output *
fx_output_open(const char *path)
{
	return fx_output_create(path, DEFFILEMODE);
}

const struct stat *
fx_output_replaces(const Output *out)
{
	return out->replaces ? &out->old : nullptr;
}

Sink *
fx_output_sink(Output *out)
{
	return &out->sink;
}

const char *
fx_output_path(const Output *out)
{
	return out->path;
}

uint64_t
fx_output_size(const Output *out)
{
	return out->size;
}

void
fx_output_set_modified(Output *out, struct timespec modified)
{
	out->modified = modified;
}

void
fx_outputs_durable(void)
{
	durable = true;
}

/* Only root can give a file away. Returns the mode that it may then have. */
static mode_t
keep_owners(Output *out)
{
	bool kept = fchown(descriptor(out), out->old.st_uid, out->old.st_gid) == 0 ||
	            fchown(out->fd, (uid_t)-1, out->old.st_gid) == 0;

	return out->old.st_mode & (kept ? ALLPERMS : ACCESSPERMS);
}

/* What the umask left of the mode that was asked for. */
static mode_t
new_mode(Output *out)
{
	struct stat st;

	if (fstat(descriptor(out), &st) < 0)
		fail(out);
	return st.st_mode & out->mode;
}

/* Some disks keep no modes or times. */
static void
set_attributes(Output *out)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, out->modified };

	if (out->replaces || out->mode != draft_mode(out)) {
		mode_t mode = out->replaces ? keep_owners(out) : new_mode(out);

		if (fchmod(out->fd, mode) < 0 && errno != EPERM && errno != ENOTSUP)
			fail(out);
	}
	if (out->modified.tv_nsec != UTIME_OMIT && futimens(descriptor(out), times) < 0 &&
	    errno != EPERM)
		fail(out);
}

static int
link_nameless(const Output *out, const char *path)
{
	char nameless[sizeof "/proc/self/fd/2147483647"];

	snprintf(nameless, sizeof nameless, "/proc/self/fd/%d", out->fd);
	return linkat(AT_FDCWD, nameless, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

void
fx_name_draft(Output *out)
{
	if (is_nameless(out)) {
		out->draft = fx_temporary_path(out->folder);
		if (link_nameless(out, out->draft) < 0)
			fail(out);
		nnameless--;
	}
	close_output(out);
}

bool
fx_place_if_free(Output *out)
{
	bool nameless = is_nameless(out);

	out->placed = (nameless ? link_nameless(out, out->target)
	                        : renameat2(AT_FDCWD, out->draft, AT_FDCWD, out->target,
	                              RENAME_NOREPLACE)) == 0;
	if (!out->placed && errno != EEXIST && errno != EINVAL)
		fail(out);
	if (out->placed && nameless) {
		nnameless--;
		close_output(out);
	}
	return out->placed;
}

void
fx_finish_draft(Output *out, bool sync)
{
	fx_catch_up();
	if (out->target) {
		if (!out->draft)
			descriptor(out);
		set_attributes(out);
		if (sync && fsync(descriptor(out)) < 0 && errno != EINVAL)
			fail(out);
	}
	if (is_nameless(out))
		fx_prepare_folder(out);
	if (!is_nameless(out) || out->needs_sync)
		fx_name_draft(out);
}
