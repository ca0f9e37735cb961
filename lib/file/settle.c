#include "file/settle.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>

static const double longest_seconds = 1e6;

double
fx_parse_seconds(const char *option, const char *arg)
{
	char *end;
	double seconds = strtod(arg, &end);

	if (end == arg || *end || !(seconds >= 0 && seconds <= longest_seconds))
		fx_usage("%s needs seconds, from 0 to %.0f, not %s", option, longest_seconds,
		    fx_show(fx_text(arg)));
	return seconds;
}

void
fx_sleep(double seconds)
{
	struct timespec left = { .tv_sec = (time_t)seconds };

	left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
	while (seconds > 0 && nanosleep(&left, &left) < 0 && errno == EINTR)
		continue;
}

bool
fx_on_network_disk(const char *path)
{
	static const uint32_t kinds[] = { NFS_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
		FUSE_SUPER_MAGIC, V9FS_MAGIC, CEPH_SUPER_MAGIC, AFS_FS_MAGIC, OCFS2_SUPER_MAGIC };
	struct statfs disk;

	if (statfs(path, &disk) < 0)
		return true;
	for (size_t i = 0; i < FX_COUNT(kinds); i++)
		if ((uint32_t)disk.f_type == kinds[i])
			return true;
	return false;
}

/* Unlike the time of modification, the time of change cannot be set back by a copy. */
double
fx_still_since(const char *path, const struct stat *st)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);

	double age = (double)(now.tv_sec - st->st_ctim.tv_sec) +
	             (double)(now.tv_nsec - st->st_ctim.tv_nsec) / 1e9;
	bool trusted = st->st_ctim.tv_sec > 0 && age > 0 && !fx_on_network_disk(path);
	return fx_seconds() - (trusted ? age : 0);
}

/* A read lease is refused while there is a writer. Only the owner and root may ask for one. */
bool
fx_has_writer(const char *path)
{
	int fd = fx_on_network_disk(path) ? -1 : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return false;

	/* A writer that comes while the lease is held raises a signal: make it a harmless one. */
	bool written = fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) < 0 &&
	               errno == EAGAIN;
	close(fd);
	return written;
}

double
fx_time_to_settle(const char *path, double still_since, double settle)
{
	double left = still_since + settle - fx_seconds();

	if (left > 0)
		return left;
	return settle > 0 && fx_has_writer(path) ? settle : 0;
}
