#include "file/libarchive.h"

#include <pthread.h>

static Libarchive calls;

static void
load(void)
{
	void *library = fx_library("libarchive.so.13", "an archive");

	calls = (Libarchive){ FX_LIBARCHIVE_CALLS(FX_LOAD_SYMBOL) };
}

const Libarchive *
fx_libarchive(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return &calls;
}

const char *
fx_libarchive_error(struct archive *archive)
{
	const char *error = calls.archive_error_string(archive);

	return error ? error : "no cause is given";
}
