/* --footer. It acts on bytes, before the framer, because a footer need not be well quoted. */
#include <stdlib.h>

#include "format/raw.h"

typedef struct {
	Source source;
	Window window;
	uint64_t nlines;
	size_t safe; /* bytes of the window that cannot be part of the footer */
} Footless;

static bool
ends_line(char byte)
{
	return byte == '\n' || byte == '\r';
}

/* Where the footer would start if the text ended here. More text can only move that onward. */
static size_t
footer_start(Text text, uint64_t nlines)
{
	size_t at = text.len;

	while (at > 0 && (ends_line(text.ptr[at - 1]) || text.ptr[at - 1] == FX_DOS_END_OF_FILE))
		at--;
	for (;;) {
		at = fx_line_start(text, at);
		if (at == 0 || --nlines == 0)
			return at;
		Text before = fx_slice(text, 0, at);
		at -= fx_ends(before, FX_TEXT("\r\r\n")) ? 3
		      : fx_ends(before, FX_TEXT("\r\n")) ? 2
		                                         : 1;
	}
}

static size_t
read_footless(Source *source, char *to, size_t room)
{
	Footless *in = (Footless *)source;

	while (in->safe == 0) {
		if (in->window.buf.len - in->window.start > fx_max_record())
			fx_die(
			    "%s: the lines that --footer holds back are longer than the limit of %zu bytes (FX_MAX_RECORD)",
			    source->name, fx_max_record());
		if (!fx_window_fill(&in->window))
			return 0;
		in->safe = footer_start(fx_window_rest(&in->window), in->nlines);
	}

	size_t len = fx_min(room, in->safe);
	memcpy(to, fx_window_rest(&in->window).ptr, len);
	if (in->window.buf.len > FX_LONG)
		fx_release_pages(fx_slice(fx_window_rest(&in->window), 0, len));
	in->window.start += len;
	in->safe -= len;
	return len;
}

Source *
fx_without_footer(Source *source, uint64_t nlines)
{
	Footless *in = fx_alloc(1, sizeof *in);

	*in = (Footless){ *source, { .source = source }, nlines, 0 };
	in->source.read = read_footless;
	return &in->source;
}

void
fx_free_footless(Source *source)
{
	if (source)
		free(((Footless *)source)->window.buf.ptr);
	free(source);
}
