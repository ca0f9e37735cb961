/*
 * Regular expressions: PCRE2's, on Unicode text, except that \d is only 0 to 9. A Regex may be used
 * by several threads at once.
 */
#ifndef FX_REGEX_H
#define FX_REGEX_H

#include "stream/memory.h"

typedef struct Regex Regex;

enum {
	FX_ANCHORED = 1, /* it must match at the left edge */
	FX_BYTES = 2,    /* subjects are any bytes; without this they must be valid UTF-8 */
};

/*
 * NULL if the pattern is bad. Then *reason, which quotes it, is a message for the caller to free.
 */
Regex *fx_regex(Text pattern, unsigned flags, char **reason);
Regex *fx_regex_option(const char *option, const char *pattern, unsigned flags); /* or exits 2 */
void fx_free_regex(Regex *);

/* Captures count from 1. */
size_t fx_regex_captures(const Regex *);
Text fx_capture_name(const Regex *, size_t capture); /* NULL if it has none */

/* A runaway has cost seconds, so it should end the run even with --rejects: use fx_die_at. */
typedef enum { FX_NO_MATCH, FX_MATCH, FX_RUNAWAY } Match;

Match fx_match(const Regex *, Text subject); /* NULL is taken as empty */

/*
 * Of many subjects that FX_SLACK follows, puts the places of those that may match, and returns how
 * many. For each of the others it takes a small part of the time of a search.
 */
size_t fx_sift_subjects(const Regex *, const Text *subjects, size_t count, uint32_t *places);

/*
 * Searches from an offset. On a match, groups[0] is all of it and groups[1] to groups[captures] are
 * its captures: parts of the subject, or NULL where one took no part.
 */
Match fx_match_groups(const Regex *, Text subject, size_t from, Text *groups);

const char *fx_runaway_reason(const Regex *); /* a message that names the pattern and the limits */

#endif
