/* What stands above the records of delimited text or a sheet: empty rows, titles and the header. */
#ifndef FX_HEADING_H
#define FX_HEADING_H

#include "format/read.h"

enum {
	FX_MAX_TITLES = 50,
	FX_HEADING_ROWS = 80, /* rows that are not empty, and enough to settle the header */
};

typedef struct {
	uint64_t line;
	size_t width;   /* cells */
	size_t filled;  /* of them, those that hold more than spaces */
	size_t extent;  /* up to the last that does */
	size_t numeric; /* those that look like a number or a date, and so not like a name */
} RowShape;

/* Of a line of stream text, with its LF. */
RowShape fx_row_shape(Text row, uint64_t line);

/* Which of the first rows is the header: all before it are titles. Leave out the empty rows. */
size_t fx_find_header(const RowShape *rows, size_t nrows);

/* Gives the notice about titles, and refuses a header that leaves most columns unnamed. */
void fx_check_header(
    const char *path, const RowShape *rows, size_t nrows, size_t header, const ReadOptions *);

/* The --skip that would make a sound header of a later row, or 0. */
uint64_t fx_better_skip(const RowShape *rows, size_t nrows, size_t header);

/* Without spaces, tabs and no-break spaces at either end. */
Text fx_trim_name(Text);

/* The columns, from the header's values unless --names or --no-header says otherwise. */
Header fx_name_columns(const char *path, const Text *names, size_t ncols, const ReadOptions *);

/* Tells a record that holds the header's names in another order or letter case. */
typedef struct {
	Header header;
	size_t len;         /* of such a record; 0 if none is looked for */
	bool initials[256]; /* the bytes that it can start with */
} HeaderEcho;

HeaderEcho fx_header_echo(Header);
bool fx_holds_header_names(Header, const Batch *, size_t row);

static inline bool
fx_echoes_header(const HeaderEcho *echo, const Batch *batch, size_t row)
{
	Text record = fx_rows(batch, row, row + 1);

	return (record.len == echo->len) & echo->initials[(uint8_t)*record.ptr] &&
	       fx_holds_header_names(echo->header, batch, row);
}

#endif
