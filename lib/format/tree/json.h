/*
 * What JSON and JSON lines share: from yajl to the flattener. To that a member is an element, and
 * an array is its member repeated. The items of an array within an array have no name, so they are
 * c1, c2...
 */
#ifndef FX_JSON_H
#define FX_JSON_H

#include <yajl/yajl_parse.h>

#include "format/tree/flatten.h"

typedef struct {
	enum { OBJECT, ARRAY, INNER_ARRAY } kind;
	Node *member; /* that the next value belongs to */
	size_t count; /* of an inner array's items; for another array, nevents when it opened */
} Container;

typedef struct {
	Flattener flat;
	yajl_handle yajl;
	bool lines;
	bool begun; /* the place for a BOM has passed */
	Container containers[FX_MAX_DEPTH + 1], *container;
	size_t start;   /* in the piece, of what yajl is given */
	size_t nvalues; /* at the top, on this line */
	uint64_t nevents;
	Buffer first_key; /* of the first record, as it is likely spelled: "id" */
	char reason[400];
} Json;

Json *fx_new_json(const char *path, const char *row, bool lines);
void fx_start_yajl(Json *); /* again, after an error */
void fx_close_json(Flattener *);

/* Returns it without a BOM at the start of the file, or a DOS end-of-file byte at its end. */
Text fx_begin_json_piece(Json *, Text piece, bool last);

/* The offset of the first thing that is not Unicode, or text.len. yajl does not check. */
size_t fx_json_flaw(Text);
const char *fx_json_flaw_reason(Text, size_t flaw);

bool fx_parse_json(Json *, Text);  /* which starts at `start` in the piece */
size_t fx_last_parsed(Json *);     /* its offset in the piece */
const char *fx_json_error(Json *); /* why it failed, until the next call; a limit is fatal */

void *fx_end_json_guess(Json *guess, bool sound); /* the result for Parser.guess */
bool fx_adopt_json(Parser *, void *guess);

#endif
