/*
 * Locks on remote files are locks on single bytes of one local file, at an offset that is a hash of
 * the name. So they need one descriptor, and the kernel drops them however the process ends. The
 * file's only content is a random number that tells this user and machine from any other.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "remote/server.h"

static char lock_path[64];

/* It is not in TMPDIR, which differs from run to run. A long run may see it cleared away. */
static int
lock_file(void)
{
	static int fd = -1;
	struct stat st;

	if (fd >= 0 && fstat(fd, &st) == 0 && st.st_nlink > 0)
		return fd;
	if (fd >= 0)
		close(fd);
	snprintf(lock_path, sizeof lock_path, "/tmp/.fx-sftp-%u.lock", geteuid());
	if ((fd = open(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)) < 0 ||
	    fstat(fd, &st) < 0)
		fx_die_errno("%s", lock_path);
	if (!S_ISREG(st.st_mode) || st.st_uid != geteuid() || st.st_nlink > 1)
		fx_die("%s: it is not this user's own file; remove it", lock_path);
	return fd;
}

static bool
set_lock(int command, short type, uint64_t offset)
{
	struct flock byte = { .l_type = type, .l_start = (off_t)offset, .l_len = 1 };

	while (fcntl(lock_file(), command, &byte) < 0)
		if (errno == EAGAIN || errno == EACCES)
			return false;
		else if (errno != EINTR)
			fx_die_errno("%s", lock_path);
	return true;
}

static uint64_t
offset_of(Place place)
{
	return XXH64(place.path, strlen(place.path), fx_server_identity(place.server)) >> 2;
}

char *
fx_share_remote_lock(Place place)
{
	return fx_format("FX_CLAIM=%" PRIu64, offset_of(place));
}

bool
fx_remote_lock(Place place)
{
	const char *inherited = getenv("FX_CLAIM");
	uint64_t offset = offset_of(place);

	if (futimens(lock_file(), nullptr) < 0) /* so that it is not cleared away as old */
		fx_die_errno("%s", lock_path);
	return set_lock(F_SETLK, F_WRLCK, offset) ||
	       (inherited && strtoull(inherited, nullptr, 10) == offset);
}

void
fx_remote_unlock(Place place)
{
	set_lock(F_SETLK, F_UNLCK, offset_of(place));
}

/* Byte 0 guards the number, and each run holds the first free byte after it. */
uint64_t
fx_run_token(void)
{
	uint64_t number, run = 1;

	set_lock(F_SETLKW, F_WRLCK, 0);
	if (pread(lock_file(), &number, sizeof number, 0) != sizeof number &&
	    (getentropy(&number, sizeof number) < 0 ||
	        pwrite(lock_file(), &number, sizeof number, 0) < 0))
		fx_die_errno("%s", lock_path);
	set_lock(F_SETLK, F_UNLCK, 0);
	while (!set_lock(F_SETLK, F_WRLCK, run))
		run++;
	return number + run;
}
