/* The life of a command: its options, its messages, and the marks that tell how it ended. */
#ifndef FX_COMMAND_H
#define FX_COMMAND_H

#include <getopt.h>

#include "stream/memory.h"

#define FX_VERSION "0.1.0"

enum { FX_MAX_COLUMNS = 65536, FX_MAX_DEPTH = 256 };

/* An option's key is its letter or, if it has none, a number from FX_OPT_FIRST. */
enum { FX_OPT_HELP = 256, FX_OPT_VERSION, FX_OPT_REJECTS, FX_OPT_MAX_REJECTS, FX_OPT_FIRST };

typedef struct {
	int key;
	const char *name;
	const char *arg; /* NULL for a flag; "[=NAME]" if it may be left out */
	const char *help;
} Option;

/* A table of options is all that getopt, --help and the shell completions know of a command. */
typedef struct {
	const char *name;
	const char *usage;     /* what follows the name */
	const char *summary;   /* whole lines */
	const char *examples;  /* whole lines, indented */
	const Option *options; /* up to a {} */
	int repeatable;        /* the key of an option that may have several values, as -v may */
	bool rejects;          /* takes --rejects and --max-rejects */
	bool not_a_stream;     /* standard output is not a stream, until fx_stream_out says so */
} Command;

void fx_start(const Command *);
const Command *fx_command(void);
int fx_getopt(int argc, char **argv); /* the next key, with optarg set; -1 at the end */
void fx_mark_stream(void);            /* the opposite of the next; fx_stream_out calls it */
void fx_not_a_stream(void);           /* as Command.not_a_stream, once an option says so */
int fx_finish(void);                  /* the only way to succeed; returns the exit status */

/* Option values. A bad one is a usage error that names `option`. */
uint64_t fx_parse_count(const char *option, const char *arg);
size_t fx_parse_size(const char *option, const char *arg);    /* 512K, 64M, 2G */
Text fx_parse_separator(const char *option, const char *arg); /* also \t, tab and space */
size_t fx_parse_choice(const char *option, const char *arg, const char *const *choices, size_t n);

size_t fx_max_record(void); /* bytes; FX_MAX_RECORD or 64 MiB */
[[noreturn]] void fx_record_too_long(const char *path, uint64_t line, const char *hint);

/* Messages go to standard error after the command's name, with control characters made visible. */
void fx_notice(const char *fmt, ...) FX_PRINTF(1);
[[noreturn]] void fx_usage(const char *fmt, ...) FX_PRINTF(1); /* exits 2 */
[[noreturn]] void fx_die(const char *fmt, ...) FX_PRINTF(1);   /* exits 1 */
[[noreturn]] void fx_die_errno(const char *fmt, ...)
    FX_PRINTF(1);                       /* adds ": " and strerror(errno) */
[[noreturn]] void fx_fail(int status);  /* without a message */
[[noreturn]] void fx_reader_left(void); /* exits 0: nobody wants the rest of the output */

/* A value for a message, quoted and cut short. It lasts for the thread's next seven calls. */
const char *fx_show(Text);

static inline const char *
fx_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* Appends text with what a terminal would obey, TAB and LF too, spelled out as \t or \x1b. */
void fx_append_visible(Buffer *, Text);

/*
 * Has `undo` run if the command ends in any way but fx_finish. It may run in a signal handler,
 * so it must be async-signal-safe.
 */
void fx_on_abandon(void (*undo)(void));

/* Work so far. Call it as often as is handy: it draws only on a terminal, after a second. */
typedef struct {
	uint64_t files, total_files; /* a total of 0 is unknown */
	uint64_t bytes, total_bytes;
	uint64_t records;
} Progress;

void fx_progress(Progress);
void fx_progress_while_reading(void (*show)(void)); /* called whenever a Window is filled */
void fx_progress_clear(void);
double fx_seconds(void); /* on a clock that never goes back */

/* Libraries that are slow to load are opened on first use. `purpose` words the error. */
void *fx_library(const char *soname, const char *purpose);
void *fx_symbol(void *library, const char *name);

/* For a list macro of function names: a struct of pointers to them, and its initialiser. */
#define FX_DECLARE_SYMBOL(name) typeof(name) *(name);
#define FX_LOAD_SYMBOL(name) .name = (typeof(name) *)fx_symbol(library, #name),

#endif
