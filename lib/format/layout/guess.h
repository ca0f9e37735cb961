/* What --describe guesses: the types of columns, and the positions of fixed-width fields. */
#ifndef FX_LAYOUT_GUESS_H
#define FX_LAYOUT_GUESS_H

#include "format/layout/model.h"

typedef struct {
	const char *type;  /* as a layout writes it: one that every value passes */
	const char *rival; /* another that does, and reads them differently; or NULL */
	char *example;     /* quoted; NULL if every value is empty */
} TypeGuess;

TypeGuess *fx_guess_types(Reader *); /* for each column, from all the records */

/* These two go by the start of a file. */
bool fx_looks_fixed(Text sample);
size_t fx_guess_record_length(Text sample, uint64_t size); /* 0 if it has line ends, or none fits */

typedef struct {
	Header names;   /* from the heading, if there is one */
	size_t *starts; /* of each field, from 0; the last runs to the end of the line */
	size_t width;   /* of all lines; 0 if they differ */
	uint64_t skip;  /* lines up to the end of the heading, or 0 */
} PositionGuess;

/* The layout in the options says only how lines are cut. */
PositionGuess fx_guess_positions(const Member *, const ReadOptions *);

#endif
