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
	bool odd;         /* it holds a tab, or something else that a stream escapes */

	size_t width;            /* in positions */
	const uint32_t *offsets; /* of each position; NULL if each is one byte */
	const uint64_t
	    *inked; /* if not odd: a bit, from `bit` on, for each byte that is no space */
	size_t bit;
} Line;

typedef struct {
	const Layout *layout;
	Text path;
	bool report;
	Ruler ruler;
	Records records;
	Raw raw;

	size_t reach; /* positions past this are never asked for, but for the end of the line */

	/* About the frame. */
	Classes classes;
	size_t next_unusual; /* no such byte lies between the latest line and this offset */
	size_t next_invalid; /* the first byte that is not UTF-8; FX_NONE until that is asked */
	uint32_t *offsets;
	Buffer printed, flaw;
	size_t classes_cap, offsets_cap;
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

/* A record of a frame as it would be if it were plain ASCII. It has no `inked`. */
static inline Line
fx_bare_line(const Framer *framer, size_t record)
{
	Text raw = fx_frame_record(framer, record);

	return (Line){ raw, raw, fx_frame_line(framer, record), .wanted = true, .width = raw.len,
		.bit = framer->starts[record] };
}

/* Takes a record of the frame. Never go back to an earlier one. */
static inline void
fx_take_line(Lines *lines, size_t record, Line *line)
{
	size_t length = lines->layout->record_length;

	*line = fx_bare_line(&lines->raw.framer, record);
	line->inked = lines->classes.inked;
	if (lines->next_unusual < line->bit + line->raw.len ||
	    (length > 0 && line->raw.len != length))
		fx_take_unusual_line(lines, line);
}

static inline Origin
fx_line_origin(const Lines *lines, const Line *line)
{
	return (Origin){ lines->path, line->number, 0, line->raw };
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

/* The 64 bits from any one on. */
static inline uint64_t
fx_word_from(const uint64_t *masks, size_t bit)
{
	const uint64_t *word = masks + bit / FX_WORD;

	return word[0] >> bit % FX_WORD | word[1] << 1 << ~bit % FX_WORD;
}

/* The bits of `len` bytes, less than a word, of a line that is not odd. */
static inline uint64_t
fx_ink(const Line *line, size_t offset, size_t len)
{
	return fx_word_from(line->inked, line->bit + offset) & ((UINT64_C(1) << len) - 1);
}

/* The bytes from the first set bit to the last, found with no branch to mispredict. */
static inline Text
fx_inked_part(const char *bytes, uint64_t ink)
{
	size_t end = (size_t)(FX_WORD - 1 - __builtin_clzll(ink << 1 | 1));
	size_t start = (size_t)__builtin_ctzll(ink | UINT64_C(1) << end);

	return (Text){ bytes + start, (end - start) % FX_WORD };
}

/* Bytes `from` up to `to`, fewer than a word, trimmed. */
static inline Text
fx_cut_narrow(const Line *line, size_t from, size_t to)
{
	return fx_inked_part(line->text.ptr + from, fx_ink(line, from, to - from));
}

Text fx_cut_wide(const Line *, size_t from, size_t to);

/* Positions `from` up to `to`, trimmed. */
static inline Text
fx_cut(const Line *line, size_t from, size_t to)
{
	from = fx_offset(line, from);
	to = fx_offset(line, to);
	return line->odd || to - from >= FX_WORD ? fx_cut_wide(line, from, to)
	                                         : fx_cut_narrow(line, from, to);
}

static inline bool
fx_is_blank_line(const Line *line)
{
	if (!line->odd && fx_ink(line, 0, fx_min(line->text.len, FX_WORD - 1)))
		return false;
	return !line->flaw && fx_trim(line->text).len == 0;
}

#endif
