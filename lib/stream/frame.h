/*
 * The framer cuts raw text into records, a block at a time. Everything that reads lines or
 * delimited text stands on it. It passes over a BOM and a closing DOS end-of-file byte, and gives
 * a last line its missing end. It does not check that the text is UTF-8.
 */
#ifndef FX_FRAME_H
#define FX_FRAME_H

#include "stream/scan.h"
#include "stream/stream.h"

enum { FX_DOS_END_OF_FILE = 0x1A };

/* Start with fx_framer. The dialect may change between frames. */
typedef struct {
	Dialect dialect;
	Window window;

	/* The frame: whole records, which last until the next fx_frame. */
	const char *bytes;
	uint32_t *starts; /* an offset per record, then the end */
	size_t nrecords;
	/*
	 * A quote opens a field and does not close it properly. The frame is then that one record,
	 * cut as if the quote were text; the caller decides whether that will do.
	 */
	enum { FX_NO_STRAY, FX_TEXT_AFTER_QUOTE, FX_QUOTE_NOT_CLOSED } stray;
	size_t stray_field;
	uint64_t stray_line;

	Marks marks;
	uint64_t line;   /* of the first record */
	bool uneven;     /* some record may not be exactly one line */
	uint32_t *lines; /* if so, how many come before each record and the end */
	size_t starts_cap, lines_cap, nstretches;
	size_t parked; /* the size of the mapping that `bytes` is, or 0 */
	size_t reach;  /* the most bytes to look at; small just after a stray quote */
	bool begun, sealed;
	bool borrowed; /* the text is another's */
} Framer;

Framer fx_framer(Source *, Dialect);
/* Of whole lines that lie in another framer's window. It makes no copy, and starts with a few. */
Framer fx_framer_within(const Framer *, Text lines, Dialect);
void fx_free_framer(Framer *);

/* Moves past the frame's records to the next ones, of which there is at least one; else false. */
bool fx_frame(Framer *);

/*
 * Makes the frame of the whole records that start in the first `limit` bytes of some text, which
 * must be writable and followed by FX_SLACK. False if there are none.
 */
bool fx_frame_text(Framer *, Text, size_t limit);

/* Moves past the frame's records, and leaves no frame. */
void fx_frame_drop(Framer *);

/* Drops the records that start before a physical line. */
void fx_frame_seek(Framer *, uint64_t line);

/* With no frame, reads more into the window. False if the Source had already ended. */
bool fx_frame_read_ahead(Framer *);

/* Shortens the frame to its first records, so that the others are framed again. */
void fx_frame_cut(Framer *, size_t nrecords);

/*
 * A record longer than FX_LONG is a frame by itself. Before making a copy of it, park it: that
 * moves `bytes` to a file in TMPDIR, whose pages may be released and still read. It does nothing to
 * other frames.
 */
void fx_frame_park(Framer *);

static inline bool
fx_frame_is_long(const Framer *framer)
{
	return framer->nrecords > 0 && framer->starts[1] > FX_LONG;
}

/* Appends records `from` up to `to` as lines of stream text. It releases what is parked. */
void fx_frame_convert(const Framer *, size_t from, size_t to, Buffer *);
/* The same for the bytes between two offsets, and drains. */
void fx_frame_write(const Framer *, size_t from, size_t to, Writer *);

/*
 * Between two offsets of valid UTF-8, the first run of calm stretches, cut to whole characters: it
 * needs no conversion. If there is none, it is empty and at `to`.
 */
Text fx_frame_calm(const Framer *, size_t from, size_t to);

bool fx_frame_is_utf8(const Framer *, size_t from, size_t to);

/* A record as it was written, without its line end. */
static inline Text
fx_frame_record(const Framer *framer, size_t record)
{
	const char *start = framer->bytes + framer->starts[record];
	const char *end = framer->bytes + framer->starts[record + 1] - 1;
	size_t len = (size_t)(end - start);

	for (int crs = 0; crs < 2 && *end == '\n' && len > 0 && start[len - 1] == '\r'; crs++)
		len--;
	return (Text){ start, len };
}

/* The physical line on which a record starts. A form feed starts no new line. */
static inline uint64_t
fx_frame_line(const Framer *framer, size_t record)
{
	return framer->line + (framer->uneven ? framer->lines[record] : record);
}

static inline Origin
fx_frame_origin(const Framer *framer, size_t record)
{
	return (Origin){ fx_text(framer->window.source->name), fx_frame_line(framer, record), 0,
		fx_frame_record(framer, record) };
}

/* The offset of the first separator of a record at or after `offset`, or FX_NONE. */
size_t fx_frame_separator(const Framer *, size_t record, size_t offset);

#endif
