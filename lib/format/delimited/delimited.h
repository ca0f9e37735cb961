/* What the parts of the reader of delimited text share. */
#ifndef FX_DELIMITED_H
#define FX_DELIMITED_H

#include "format/raw.h"
#include "format/sniff.h"

/* What the top of a file settles. Threads share it, so it is fixed before the first record. */
typedef struct {
	Sniff sniff;
	Header header;
	Buffer header_line; /* converted, but otherwise as written */
	HeaderEcho echo;
	bool header_quoted;
	Selection shape; /* from a record's fields to a batch's; empty if they are the same */
} Heading;

/* header.c: reads what stands above the records. */
Heading fx_read_heading(Raw *, const Member *, const ReadOptions *);

/* Remembers the field last asked about, so that to ask along a record is not quadratic. */
typedef struct {
	const char *record;
	size_t col, offset;
} Cursor;

/* suspect.c: rows and quotes that are sound in form, yet may not be what they seem. */

const char *fx_stray_reason(const Framer *); /* reads on from the name of a column */
bool fx_field_is_quoted(const Framer *, Cursor *, size_t record, size_t col);
bool fx_is_empty_row(const Framer *, size_t record, Text converted); /* "",, is not one */

typedef enum { FX_PLAIN_ROW, FX_EMPTY_ROW, FX_SURPLUS, FX_GLUED_BY_BOM, FX_GLUED_BY_NAMES } Oddity;

/* Moves *row on to one that is odd, or to nrows. The batch starts at chosen record `first`. */
Oddity fx_next_odd_row(const Heading *, const Raw *, size_t first, const Batch *, size_t *row);

/*
 * The first chosen record whose quotes look like damage, or FX_NONE. `why` reads on from a place.
 */
size_t fx_find_odd_quotes(const Heading *, const Raw *, const char **why);

/* plain.c: records that need no word or decision, and so no index. */

/* What to make of them. It is fixed, so threads may share it. */
typedef struct {
	const Heading *heading;
	Comb comb;
	size_t ncols;   /* that the comb takes */
	Selection rest; /* what an outlet's selection has left to do to those */
	bool whole;     /* which is nothing */
	uint32_t
	    doubtful_up_to[256]; /* by its first byte, how long a record that is odd could be */
} Screen;

/* A thread's room for a closer look. Start with {}. */
typedef struct {
	uint32_t *doubtful;
	size_t cap;
	Buffer text;
	Index index;
} Scrutiny;

void fx_open_screen(Screen *, const Heading *, const Selection *wanted); /* NULL: every column */
void fx_close_screen(Screen *);
void fx_free_scrutiny(Scrutiny *);

/* Whether the chosen records are all sound, and none is an odd row. It may wrongly say no. */
bool fx_screen_passes(const Screen *, const Raw *, Scrutiny *);
void fx_comb_records(const Screen *, const Raw *, Buffer *); /* converts records that pass */

#endif
