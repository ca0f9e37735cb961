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

/* The first chosen record whose quotes look like damage, or FX_NONE. `why` reads on from a place.
 */
size_t fx_find_odd_quotes(const Heading *, const Raw *, const char **why);

#endif
