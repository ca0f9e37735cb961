/*
 * A temporary file is named .fx-MACHINE-PID-N.tmp. One that SIGKILL or a power cut left behind is
 * known by its process being gone or, if another machine made it, by its age.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <isa-l/crc.h>

#include "file/internal.h"

enum { ABANDONED_SECONDS = 24 * 60 * 60 };

/* A number for the space in which this process's id is unique. */
static uint32_t
machine(void)
{
	static uint32_t number;

	if (number == 0) {
		char host[256] = "";
		struct stat pids = {};

		gethostname(host, sizeof host - 1);
		stat("/proc/self/ns/pid", &pids);
		number = crc32_gzip_refl((uint32_t)pids.st_ino, (uint8_t *)host, strlen(host));
	}
	return number;
}

static bool
is_abandoned(int folder, const char *name)
{
	char maker[9], pid[10];
	int len = 0;
	struct stat st;

	if (*name != '.' ||
	    sscanf(name, ".fx-%8[0-9a-f]-%9[0-9]-%*[0-9].tmp%n", maker, pid, &len) < 2 ||
	    len == 0 || name[len])
		return false;
	if (strtoul(maker, nullptr, 16) == machine())
		return kill((pid_t)strtol(pid, nullptr, 10), 0) < 0 && errno == ESRCH;
	return fstatat(folder, name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	       time(nullptr) - st.st_ctime > ABANDONED_SECONDS;
}

/* Only tidying, so nothing here is an error. */
static void
sweep(const char *folder)
{
	DIR *dir = opendir(folder);

	if (!dir)
		return;
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (is_abandoned(dirfd(dir), entry->d_name))
			unlinkat(dirfd(dir), entry->d_name, 0);
	closedir(dir);
}

static int
compare_strings(const void *a, const void *b)
{
	return strcmp(a, b);
}

void
fx_sweep_once(const char *folder)
{
	static void *swept;

	if (!tfind(folder, &swept, compare_strings)) {
		tsearch(fx_string(fx_text(folder)), &swept, compare_strings);
		sweep(folder);
	}
}

char *
fx_temporary_path(const char *folder)
{
	static uint64_t count;

	if (count == 0) /* unlike those of an earlier process with the same id */
		count = (uint64_t)time(nullptr) * 1000000;
	return fx_format(
	    "%s/.fx-%08" PRIx32 "-%d-%" PRIu64 ".tmp", folder, machine(), getpid(), count++);
}

bool
fx_make_folders(const char *path, void (*made)(const char *))
{
	if (access(path, F_OK) == 0)
		return true;

	char *partial = fx_string(fx_text(path));
	bool exists = true;
	for (char *end = partial; exists && *end;) {
		end = strchrnul(end + 1, '/');

		char separator = *end;
		*end = '\0';
		if (mkdir(partial, 0777) < 0)
			exists = errno == EEXIST;
		else if (made)
			made(partial);
		*end = separator;
	}
	free(partial);
	return exists;
}

/* A folder that may be written but not read cannot be synced, and some file systems sync none. */
bool
fx_sync_folder(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return errno == EACCES;

	bool synced = fsync(fd) == 0 || errno == EINVAL;
	close(fd);
	return synced;
}
