#include "file/move.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "file/internal.h"
#include "file/output.h"
#include "file/path.h"

enum { SPARE_DESCRIPTORS = 512 };

bool
fx_same_version(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

char *
fx_share_claim(const Claim *claim)
{
	return fx_format(
	    "FX_CLAIM=%ju:%ju", (uintmax_t)claim->seen.st_dev, (uintmax_t)claim->seen.st_ino);
}

static bool
is_shared(const Claim *claim)
{
	const char *inherited = getenv("FX_CLAIM");
	char *setting = fx_share_claim(claim);
	bool shared = inherited && strcmp(inherited, strchr(setting, '=') + 1) == 0;

	free(setting);
	return shared;
}

void
fx_keep_descriptors_spare(int fd)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max &&
	    (rlim_t)fd + SPARE_DESCRIPTORS > limit.rlim_cur) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static bool
open_locked(Claim *claim, int access)
{
	if (claim->fd >= 0)
		close(claim->fd);
	claim->fd = open(claim->path, access | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return claim->fd >= 0 && fstat(claim->fd, &claim->seen) == 0 &&
	       (is_shared(claim) || flock(claim->fd, LOCK_EX | LOCK_NB) == 0);
}

/* The last holder may have moved the file between our opening it and getting the lock. */
static ClaimResult
lock(Claim *claim)
{
	struct stat named;

	/* NFS locks only what is open for writing. */
	if ((!open_locked(claim, O_RDONLY) && (errno != EBADF || !open_locked(claim, O_RDWR))) ||
	    stat(claim->path, &named) < 0)
		return errno == EWOULDBLOCK ? FX_BUSY : errno == ENOENT ? FX_GONE : FX_UNCLAIMED;
	if (named.st_dev != claim->seen.st_dev || named.st_ino != claim->seen.st_ino)
		return FX_GONE;
	claim->seen = named;
	fx_keep_descriptors_spare(claim->fd);
	return FX_CLAIMED;
}

ClaimResult
fx_claim(Claim *claim, const char *path)
{
	*claim = (Claim){ .path = fx_string(fx_text(path)), .fd = -1 };

	ClaimResult result = lock(claim);
	int cause = errno;
	if (result != FX_CLAIMED)
		fx_release(claim);
	errno = cause;
	return result;
}

void
fx_release(Claim *claim)
{
	if (claim->fd >= 0)
		close(claim->fd);
	free(claim->path);
	*claim = (Claim){ .fd = -1 };
}

static bool
check_unchanged(const Claim *claim)
{
	struct stat now;

	if (stat(claim->path, &now) == 0 && fx_same_version(&now, &claim->seen))
		return true;
	fx_notice("%s: it has changed since it was read, so it stays where it is", claim->path);
	return false;
}

/* Where a disk has no RENAME_NOREPLACE, the name is first taken with an empty file. */
static bool
rename_to_free_name(const char *from, const char *to)
{
	if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
		return true;
	if (errno != EINVAL)
		return false;

	int fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return false;
	close(fd);
	if (rename(from, to) == 0)
		return true;

	int cause = errno;
	unlink(to);
	errno = cause;
	return false;
}

static bool
rename_numbered(const char *from, const char *folder, const char *name)
{
	for (unsigned n = 1;; n++) {
		char *numbered = fx_numbered_name(name, n), *to = fx_join_path(folder, numbered);
		bool renamed = rename_to_free_name(from, to);

		free(numbered);
		free(to);
		if (renamed || errno != EEXIST)
			return renamed;
	}
}

static void
copy_durably(const Claim *claim, const char *path)
{
	char *block = fx_block();

	fx_outputs_durable();

	Output *out = fx_output_create(path, claim->seen.st_mode);
	Sink *sink = fx_output_sink(out);
	for (ssize_t len; (len = pread(claim->fd, block, FX_BLOCK, (off_t)fx_output_size(out)));) {
		if (len < 0)
			fx_die_errno("%s", claim->path);
		sink->write(sink, (Text){ block, (size_t)len });
	}
	fx_output_set_modified(out, claim->seen.st_mtim);
	fx_outputs_commit();
	free(block);
}

static bool
cannot_move(const Claim *claim, const char *folder)
{
	fx_notice("%s: cannot move it to %s: %s", claim->path, folder, strerror(errno));
	return false;
}

static bool
move_across_devices(const Claim *claim, const char *folder, const char *name)
{
	char *copy = fx_temporary_path(folder);

	copy_durably(claim, copy);

	bool copied = check_unchanged(claim) &&
	              ((rename_numbered(copy, folder, name) && fx_sync_folder(folder)) ||
	                  cannot_move(claim, folder));
	if (!copied)
		unlink(copy);
	free(copy);
	return copied && fx_remove_claimed(claim);
}

bool
fx_check_outside(const Claim *claim, const char *folder)
{
	char *own = fx_folder_of(claim->path);
	struct stat from, to;
	bool same = stat(own, &from) == 0 && stat(folder, &to) == 0 && from.st_dev == to.st_dev &&
	            from.st_ino == to.st_ino;

	free(own);
	if (same)
		fx_notice("%s: it is in %s already; name another folder", claim->path, folder);
	return !same;
}

bool
fx_put_away(const Claim *claim, const char *folder)
{
	const char *name = fx_path_parts(fx_text(claim->path)).name.ptr;

	if (!check_unchanged(claim) || !fx_check_outside(claim, folder))
		return false;
	if (!fx_make_folders(folder, nullptr))
		return cannot_move(claim, folder);
	if (rename_numbered(claim->path, folder, name))
		return true;
	if (errno == EXDEV && S_ISREG(claim->seen.st_mode))
		return move_across_devices(claim, folder, name);
	return cannot_move(claim, folder);
}

bool
fx_remove_claimed(const Claim *claim)
{
	if (!check_unchanged(claim))
		return false;
	if (unlink(claim->path) == 0)
		return true;
	fx_notice("%s: cannot remove it: %s", claim->path, strerror(errno));
	return false;
}
