#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stream/stream.h"

static const char *
folder(void)
{
	const char *setting = getenv("TMPDIR");

	return setting && *setting ? setting : "/tmp";
}

[[noreturn]] static void
fail(const char *verb)
{
	fx_die_errno("cannot %s a temporary file in %s (TMPDIR)", verb, folder());
}

int
fx_scratch_file(void)
{
	int fd = open(folder(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 && errno == EOPNOTSUPP) { /* as on network file systems */
		char *path = fx_format("%s/fx.XXXXXX", folder());

		if ((fd = mkostemp(path, O_CLOEXEC)) >= 0)
			unlink(path);
		free(path);
	}
	if (fd < 0)
		fail("create");
	return fd;
}

void
fx_scratch_write(int fd, Text text)
{
	if (!fx_write_all(fd, text))
		fail("write");
}

size_t
fx_scratch_read(int fd, char *to, size_t len, off_t offset)
{
	size_t total = 0;

	while (total < len) {
		ssize_t got = pread(fd, to + total, len - total, offset + (off_t)total);

		if (got == 0)
			break;
		if (got > 0)
			total += (size_t)got;
		else if (errno != EINTR)
			fail("read");
	}
	return total;
}

const char *
fx_scratch_map(int fd, size_t len)
{
	const char *bytes = mmap(nullptr, len, PROT_READ, MAP_SHARED, fd, 0);

	if (bytes == MAP_FAILED)
		fail("map");
	return bytes;
}
