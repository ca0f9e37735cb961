/* Bytes in and out. On error these functions report and exit. */
#ifndef FX_IO_H
#define FX_IO_H

#include <sys/types.h>

#include "stream/memory.h"

/* Bytes moved at a time: few system calls, and still within the processor's cache. */
enum { FX_BLOCK = 128 << 10 };

enum { FX_CACHE_LINE = 64 };

/*
 * Room for FX_BLOCK bytes and FX_SLACK, on a cache line. Some processors copy five times slower to
 * a place that is less than 32 bytes further into its page than the source is, which is where
 * malloc would put it.
 */
char *fx_block(void);

typedef struct Source Source;
struct Source {
	size_t (*read)(Source *, char *to, size_t room); /* returns 0 only at the end */
	const char *name;                                /* for messages */
	int fd;                                          /* what lies beneath, or -1 */
	bool live; /* fd is a pipe or the like, so a read may wait */
};

/*
 * Reads a descriptor. It flushes standard output before it waits, and fails at the end of a pipe
 * whose writer did not finish.
 */
Source fx_source(int fd, const char *name);
bool fx_left_unfinished(int fd);
bool fx_source_ready(const Source *, int wait_ms);

/* A window on a Source that holds whole records and then the start of another. */
typedef struct {
	Source *source;
	Buffer buf;
	size_t start; /* of the bytes not yet used; it stays 0 until some are, unless by_line */
	bool ended;
	bool by_line; /* the next LF will complete a long record */
} Window;

/* Drops the used bytes and reads more. Returns false at the end. */
bool fx_window_fill(Window *);

static inline Text
fx_window_rest(const Window *window)
{
	return fx_slice(fx_contents(&window->buf), window->start, window->buf.len);
}

typedef struct Sink Sink;
struct Sink {
	void (*write)(Sink *, Text);
};

/* Append to buf, then call fx_drain. */
typedef struct {
	Buffer buf;
	Sink *sink;
} Writer;

void fx_flush(Writer *);
void fx_write(Writer *, Text); /* appends and drains; a long text is not copied */

static inline void
fx_drain(Writer *out)
{
	if (out->buf.len >= FX_BLOCK / 2)
		fx_flush(out);
}

/* Standard output. It shows control characters harmlessly on a terminal, and exits 0 on EPIPE. */
Writer *fx_stdout(void);
void fx_stdout_styled(void);  /* its escape sequences are the command's own: let them through */
void fx_outlive_reader(void); /* on EPIPE, discard the output and go on */
bool fx_reader_gone(void);

/*
 * Writes part of a file to standard output as the file's own pages, not a copy; false if that is no
 * pipe. What does not fit yet goes in while the file is read on. A change to the file shows in the
 * pages until the reader has taken them, so await that before the file is judged and closed.
 */
bool fx_lend(const Source *file, uint64_t offset, size_t len);
void fx_await_loans(void);
void fx_hurry_stdout(void); /* flushes, unless that means waiting for a loan to go in */

bool fx_write_all(int fd, Text); /* false, with errno, on failure */

/* A file in TMPDIR that has no name, and so vanishes however the command ends. */
int fx_scratch_file(void);
void fx_scratch_write(int fd, Text);
size_t fx_scratch_read(int fd, char *to, size_t len, off_t offset); /* short only at the end */
const char *fx_scratch_map(int fd, size_t len);                     /* to read; end with munmap */

#endif
