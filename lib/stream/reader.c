/* The reader of fx-stream(5). */
#include <stdlib.h>
#include <unistd.h>

#include "stream/internal.h"
#include "stream/stream.h"

#define FAILURE_MARK FX_TEXT("\\!")
#define START_WITH_FXREAD "if this is not a stream, start the pipeline with fxread"

typedef struct {
	Reader reader;
	Window window;
	Index index;
	Batch batch;
	Buffer header_line;
	uint64_t nlines; /* before the batch */
	size_t path_col, line_col;
} StreamReader;

/* Whoever failed has said why, unless the failure was stored in a file. */
[[noreturn]] static void
pass_failure_on(const Source *source)
{
	if (source->live)
		fx_fail(1);
	fx_die("%s: the command that wrote this stream failed", source->name);
}

/* Whole lines, or NULL at the end. They are not yet counted as used. */
static Text
peek_lines(StreamReader *in)
{
	const Source *source = in->window.source;

	for (;;) {
		Text rest = fx_window_rest(&in->window);
		/* A record that may be long is measured, and is a batch by itself. */
		size_t safe = fx_min(rest.len, fx_min(fx_max_record(), FX_LONG));
		const char *end = memrchr(rest.ptr, '\n', safe);

		if (!end)
			end = memchr(rest.ptr + safe, '\n', rest.len - safe);
		if ((end ? (size_t)(end - rest.ptr) : rest.len) > fx_max_record())
			fx_record_too_long(source->name, in->nlines + 1, nullptr);
		if (end)
			return fx_slice(rest, 0, (size_t)(end + 1 - rest.ptr));
		if (fx_starts(rest, FAILURE_MARK))
			pass_failure_on(source);
		if (fx_window_fill(&in->window))
			continue;
		if (rest.len > 0)
			fx_die(
			    "%s: the stream is cut short: its last line has no end; " START_WITH_FXREAD,
			    source->name);
		return FX_NULL;
	}
}

static Origin
line_origin(const StreamReader *in, Text line, uint64_t number)
{
	const Source *source = in->window.source;
	bool piped = source->live || source->fd == STDIN_FILENO;

	return (Origin){ fx_text(source->name), number, piped ? number - 1 : 0,
		fx_slice(line, 0, line.len - 1) };
}

static Origin
stream_origin(Reader *reader, size_t row)
{
	StreamReader *in = (StreamReader *)reader;
	Origin origin = line_origin(in, fx_rows(&in->batch, row, row + 1), in->nlines + row + 1);

	if (in->path_col != FX_NONE && in->line_col != FX_NONE) {
		origin.path = fx_value(&in->batch, row, in->path_col);
		origin.line = strtoull(fx_field(&in->batch, row, in->line_col).ptr, nullptr, 10);
		origin.record = 0;
	}
	return origin;
}

static void
reject_line(StreamReader *in)
{
	Flaw flaw = fx_take_flawed(&in->index);
	Origin origin = line_origin(in, flaw.text, ++in->nlines);

	if (fx_starts(flaw.text, FAILURE_MARK))
		pass_failure_on(in->window.source);
	if (in->reader.header.ncols == 0)
		fx_die_at(origin, "a record follows an empty header; " START_WITH_FXREAD);
	fx_reject_at(origin, "%s", fx_flaw_reason(flaw, in->reader.header, ""));
}

static bool
read_stream(Reader *reader, Batch *batch)
{
	StreamReader *in = (StreamReader *)reader;

	in->nlines += in->batch.nrows;
	in->batch.nrows = 0;
	for (;; reject_line(in)) {
		if (in->index.line == in->index.nlines) {
			Text lines = peek_lines(in);

			if (!lines.ptr)
				return false;
			in->window.start += lines.len;
			fx_index(&in->index, lines, reader->header.ncols, true);
		}
		*batch = in->batch =
		    fx_take_sound(&in->index, fx_contents(&in->header_line), reader);
		if (batch->nrows > 0)
			return true;
	}
}

static void
close_stream(Reader *reader)
{
	StreamReader *in = (StreamReader *)reader;

	fx_free_header(&reader->header);
	fx_free_index(&in->index);
	free(in->window.buf.ptr);
	free(in->header_line.ptr);
	free(in);
}

static void
name_columns(StreamReader *in, Text line)
{
	const char *source = in->window.source->name;
	Header *header = &in->reader.header;
	size_t ncols = 1;

	for (size_t at = 0; at < line.len; at++)
		ncols += line.ptr[at] == '\t';
	if (ncols > FX_MAX_COLUMNS)
		fx_die("%s:1: more columns than the limit of %d", source, FX_MAX_COLUMNS);
	fx_index(&in->index, line, ncols, true);

	Batch names = fx_take_sound(&in->index, FX_NULL, nullptr);
	if (names.nrows == 0 || fx_starts(line, FX_BOM))
		fx_die("%s:1: this is not the header of a stream; start the pipeline with fxread",
		    source);
	for (size_t col = 0; col < ncols; col++) {
		Text name = fx_value(&names, 0, col);

		if (name.len == 0)
			fx_die("%s:1: column %zu has no name; " START_WITH_FXREAD, source, col + 1);
		if (fx_exact_column(*header, name) != FX_NONE)
			fx_die("%s:1: two columns are named %s; " START_WITH_FXREAD, source,
			    fx_show(name));
		fx_add_column(header, name);
	}
}

Reader *
fx_stream_reader(Source *source)
{
	StreamReader *in = fx_alloc(1, sizeof *in);

	in->reader = (Reader){ {}, read_stream, stream_origin, close_stream, {} };
	in->window = (Window){ .source = source, .by_line = true };

	Text line = peek_lines(in);
	if (!line.ptr)
		fx_die("%s: no header: it is empty, or the command that wrote it failed",
		    source->name);
	if (fx_starts(line, FAILURE_MARK))
		pass_failure_on(source);
	line.len = (size_t)((const char *)memchr(line.ptr, '\n', line.len) + 1 - line.ptr);
	if (line.len > 1)
		name_columns(in, line);
	fx_append(&in->header_line, line);
	in->window.start += line.len;
	in->nlines = 1;
	in->path_col = fx_exact_column(in->reader.header, FX_TEXT("_path"));
	in->line_col = fx_exact_column(in->reader.header, FX_TEXT("_line"));
	return &in->reader;
}

/* Raw CSV is a valid stream of one column, but hardly ever meant as one. */
static bool
looks_delimited(const StreamReader *in)
{
	const Header *header = &in->reader.header;
	const char *separator = header->ncols == 1 ? strpbrk(header->names->ptr, ",;|") : nullptr;
	Text rest = fx_window_rest(&in->window);

	return separator && memchr(rest.ptr, *separator, rest.len) &&
	       !fx_written_by_fx(STDIN_FILENO);
}

Reader *
fx_stream_in(void)
{
	static Source source;

	if (isatty(STDIN_FILENO))
		fx_usage("nothing is piped in; see %s --help", fx_command()->name);
	source = fx_source(STDIN_FILENO, "standard input");

	Reader *reader = fx_stream_reader(&source);
	if (looks_delimited((StreamReader *)reader))
		fx_die("standard input looks like delimited text; start the pipeline with fxread "
		       "(or with fxread -f fx, if it is a stream of one column)");
	return reader;
}
