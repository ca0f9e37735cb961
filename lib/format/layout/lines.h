/* The lines of a fixed-width file or a report, ready to be cut by position. */
#ifndef FX_LAYOUT_LINES_H
#define FX_LAYOUT_LINES_H

#include "format/layout/model.h"
#include "format/layout/records.h"
#include "format/raw.h"

#define FX_SPLIT_CHARACTER "%.*s: its bytes cut through a character"

/* It lasts until the next is taken. FX_SLACK follows its text. */
typedef struct {
	Text text; /* valid UTF-8; in a report, as printed */
	Text raw;
	uint64_t number;
	const char *flaw; /* why it cannot be read, or NULL; its text is then empty */
	Verdict verdict;  /* of the sieve, if the line has been through it */
	bool wanted;      /* by the raw filters */
	bool in_frame;    /* its text lasts as long as the frame */
	bool odd;         /* it holds a tab, or something else that a stream escapes */

	size_t width;            /* in positions */
	const uint32_t *offsets; /* of each position; NULL if each is one byte */
} Line;

typedef struct {
	const Layout *layout;
	Text path;
	bool report;
	const Cutting *cutting;
	Ruler ruler;
	Records records;
	Raw raw;

	size_t reach; /* positions past this are never asked for, but for the end of the line */

	/* About the frame. */
	size_t next_unusual; /* no wide or odd byte lies between the latest line and this offset */
	size_t next_invalid; /* the first byte that is not UTF-8; FX_NONE until that is asked */
	uint32_t *offsets;
	Buffer printed, flaw;
	size_t offsets_cap;
} Lines;

/* It must not be moved while it is open. */
void fx_open_lines(Lines *, const Member *, const ReadOptions *);
void fx_close_lines(Lines *);

bool fx_next_frame(Lines *); /* false at the end */

/* For text that a line had before, with all but the `text` of the line already set. */
void fx_remake_line(Lines *, Line *, Text);
/* Completes a bare line, and reports nothing. False if it is flawed. */
bool fx_examine_line(Lines *, const Framer *, Line *);
const char *fx_word_flaw(Lines *, const Line *); /* of such a line; it lasts until the next call */
void fx_take_unusual_line(Lines *, Line *);

/* So that a long line is never held twice, it is parked before its values are copied. */
void fx_park_line(Lines *, Line *);
void fx_put_line_value(const Lines *, Buffer *, Text); /* fx_put_value; releases what is parked */

/*
 * A record of a frame as it would be if it were plain ASCII, but for its `verdict`. The members are
 * set one by one, since a compound literal is cleared and then copied, for every line.
 */
static inline void
fx_bare_line(const Framer *framer, size_t record, uint64_t number, Line *line)
{
	Text raw = fx_frame_record(framer, record);

	line->text.ptr = line->raw.ptr = raw.ptr;
	line->text.len = line->raw.len = line->width = raw.len;
	line->number = number;
	line->flaw = nullptr;
	line->wanted = line->in_frame = true;
	line->odd = false;
	line->offsets = nullptr;
}

/* Takes a record of the frame. Never go back to an earlier one. */
static inline void
fx_take_line(Lines *lines, size_t record, uint64_t number, Line *line)
{
	size_t length = lines->layout->record_length;

	fx_bare_line(&lines->raw.framer, record, number, line);
	if (lines->next_unusual < lines->raw.framer.starts[record] + line->raw.len ||
	    (length > 0 && line->raw.len != length))
		fx_take_unusual_line(lines, line);
	if (line->raw.len >= FX_LONG)
		fx_park_line(lines, line);
}

static inline Origin
fx_line_origin(const Lines *lines, const Line *line)
{
	return (Origin){ lines->path, line->number, 0, line->raw };
}

/* Whether a reader may write its records to its outlet as they are. */
static inline bool
fx_takes_all(const Reader *reader)
{
	return reader->outlet.out && fx_selects_all(reader->outlet.selection, reader->header.ncols);
}

/* `captures` may be NULL. A runaway is fatal. */
bool fx_line_matches(const Lines *, const Line *, const Regex *, Text *captures);

static inline size_t
fx_offset(const Line *line, size_t position)
{
	position = fx_min(position, line->width);
	return line->offsets ? line->offsets[position] : position;
}

static inline bool
fx_splits_character(const Line *line, size_t position)
{
	return line->offsets && position - 1 < line->width &&
	       line->offsets[position - 1] == line->offsets[position];
}

/* Positions `from` up to `to`, trimmed. */
static inline Text
fx_cut(const Line *line, size_t from, size_t to)
{
	Text part = fx_slice(line->text, fx_offset(line, from), fx_offset(line, to));

	return part.len > 0 ? fx_cutting()->trim(part) : part;
}

static inline bool
fx_is_blank_line(const Line *line)
{
	if (line->text.len == 0)
		return !line->flaw;
	return (uint8_t)line->text.ptr[line->text.len - 1] <= ' ' &&
	       fx_cutting()->trim(line->text).len == 0;
}

#endif
