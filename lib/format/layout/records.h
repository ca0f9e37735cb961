/* Gives records of one length the line ends that they may lack, so that the framer can cut them. */
#ifndef FX_LAYOUT_RECORDS_H
#define FX_LAYOUT_RECORDS_H

#include "format/layout/ruler.h"

typedef struct {
	Source source; /* read this */
	Window window;
	Ruler *ruler;
	size_t length; /* in positions */
	Buffer lines;
	size_t given; /* bytes of those */
	bool begun;
	bool run_on; /* the last record had no line end */
} Records;

Records fx_records(Source *, Ruler *, size_t length);
void fx_free_records(Records *);

#endif
