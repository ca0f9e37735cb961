/*
 * Raw records: the framer, less what --skip, --footer, --until, --begins and --matches leave out.
 */
#ifndef FX_RAW_H
#define FX_RAW_H

#include "format/read.h"
#include "value/regex.h"

typedef struct {
	Framer framer;
	Source *footless; /* stands before the member's Source, for --footer */
	Regex *until, *matches;
	Text begins;
	bool borrowed; /* the patterns are another's, and a runaway is only noted */
	bool ran_away;
	bool every_frame; /* fx_raw_next also stops at frames in which no record is wanted */

	/* The records of the frame that are wanted, in order. */
	size_t nchosen;
	uint32_t *chosen; /* NULL: all of them */
	uint32_t *room;
	size_t room_cap;
} Raw;

/* Passes over the lines of --skip. A header may then be taken straight from the framer. */
void fx_raw_open(Raw *, Source *, const ReadOptions *, Dialect);
void fx_raw_close(Raw *);

/* Frames until some record is wanted. False at the end, by when the Source is read to its own. */
bool fx_raw_next(Raw *);

/*
 * For another thread: a Raw with the same dialect and filters, which frames the text that it is
 * given (see fx_frame_text) and reports nothing. False if the text needs a report, or has no
 * record.
 */
Raw fx_raw_like(const Raw *);
bool fx_raw_try(Raw *, Text, size_t limit);

static inline size_t
fx_raw_record(const Raw *raw, size_t nth_chosen)
{
	return raw->chosen ? raw->chosen[nth_chosen] : nth_chosen;
}

/* Keeps the first chosen records, at least one; the rest come again. */
void fx_raw_cut(Raw *, size_t nchosen);

/* Records of the frame that are chosen and adjacent. Start with {}. */
typedef struct {
	size_t from, to;
	size_t nchosen; /* up to `to` */
} RecordRun;

bool fx_raw_next_run(const Raw *, RecordRun *);

/* Appends the chosen records as lines of stream text. */
void fx_raw_convert(const Raw *, Buffer *);

/* A Source without its last lines; empty lines at the very end do not count. */
Source *fx_without_footer(Source *, uint64_t nlines);
void fx_free_footless(Source *);

#endif
