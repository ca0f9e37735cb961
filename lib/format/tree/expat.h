/* Expat, fed a piece at a time, for XML files and for the parts of a workbook. It opens nothing. */
#ifndef FX_EXPAT_H
#define FX_EXPAT_H

#include <expat.h>

#include "stream/stream.h"

/* Each user embeds this in its own state, which its handlers are given. */
typedef struct {
	XML_Parser parser;
	XML_Index base; /* of the piece, in all that has been fed */
	size_t len;     /* of the piece */
	bool stopped;   /* a few more handlers may yet be called */
	char reason[400];
} Expat;

typedef struct {
	XML_StartElementHandler start;
	XML_EndElementHandler end;
	XML_CharacterDataHandler text;
} Handlers;

void fx_start_expat(Expat *, const char *encoding, Handlers, void *state);
bool fx_feed_expat(Expat *, Text piece, bool last); /* if false, `reason` says why */
void fx_stop_expat(Expat *, const char *fmt, ...) FX_PRINTF(2);

/* Parses whole elements as the children of another, which the handlers see too. */
bool fx_feed_elements(Expat *, Text piece);

size_t fx_expat_offset(const Expat *, bool end); /* in the piece, of what a handler was given */
size_t fx_expat_backlog(const Expat *);          /* bytes of a token that is not yet whole */

/* Before the last element with this name, which may be empty for any; else after the last tag. */
size_t fx_cut_before(Text held, Text name);

const char *fx_find_attribute(const char **attributes, const char *local_name); /* or NULL */

#endif
