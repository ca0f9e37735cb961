/*
 * The words of one line of a layout. Each function that takes one passes over the blanks after it.
 */
#ifndef FX_LAYOUT_WORDS_H
#define FX_LAYOUT_WORDS_H

#include "stream/stream.h"

/* A point in a layout. It is small: copy it to come back, or to report an error there later. */
typedef struct {
	const char *path;
	size_t number; /* of the line; 0 if it is the argument of an option */
	Text line;
	size_t at;
} Place;

/* A usage error that names the line and the column. */
[[noreturn]] void fx_layout_error(Place, const char *fmt, ...) FX_PRINTF(2);
[[noreturn]] void fx_expected(Place, const char *what); /* ..., and says what was found instead */

void fx_skip_blanks(Place *);
char fx_next_byte(Place); /* NUL at the end of the line, or at a comment */
Text fx_next_word(Place);

Text fx_take_word(Place *);
bool fx_take_keyword(Place *, const char *keyword); /* if it comes next */
bool fx_take_byte(Place *, char);                   /* likewise; blanks after it stay */
size_t fx_take_number(Place *, const char *what, size_t least, size_t most); /* blanks stay */
Text fx_take_name(Place *, Arena *);                                         /* bare, or [a b] */
Text fx_take_quoted(Place *);  /* what stands between the quotes; NULL if none comes next */
Text fx_take_slashed(Place *); /* likewise for /regex/ */
Text fx_take_rest(Place *);    /* up to a # that is not in quotes, brackets or a regex */

bool fx_fits_in_layout(Text name);        /* it has no line end or other control character */
void fx_append_name(Buffer *, Text name); /* as fx_take_name reads it */

#endif
