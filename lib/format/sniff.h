/* Settles how a delimited file is written, from its first lines. */
#ifndef FX_SNIFF_H
#define FX_SNIFF_H

#include "format/heading.h"

typedef struct {
	Dialect dialect;
	uint64_t
	    header_line; /* or, with --no-header, that of the first record; 0 if there is none */
	size_t ncols;
	size_t width;         /* fields in a record: more than ncols if separators trail it */
	size_t longest;       /* bytes in a record, of those seen; many, if none was */
	uint64_t better_skip; /* a --skip to suggest if records turn out ragged, or 0 */
	bool numbers;         /* the first record holds some */
	bool guessed;         /* one column, for want of any separator */
} Sniff;

/*
 * Looks ahead of a framer that holds no frame, and consumes only a sep= line. It gives the notice
 * about titles, and refuses what is ambiguous.
 */
Sniff fx_sniff(Framer *, const Member *, const ReadOptions *);

#endif
