/* The XML files within a workbook. */
#ifndef FX_PART_H
#define FX_PART_H

#include "format/tree/expat.h"
#include "format/tree/pieces.h"

/* The zip that holds them. */
typedef struct {
	const char *path;
	int fd;
} Package;

typedef struct Part Part;

/* How to read one kind of part. Names come without their prefixes. */
typedef struct {
	void (*start)(Part *, const char *name, const char **attributes);
	void (*end)(Part *, const char *name); /* may be NULL */

	/* For a part that is a long run of one element, so that threads can share it. */
	const char *item;
	size_t item_depth;
	Part *(*spawn)(const Part *);       /* an empty one, for a guess */
	bool (*merge)(Part *, Part *guess); /* false if it does not follow on */
	void (*discard)(Part *guess);
} PartKind;

/* Each kind embeds this first in its own state. Start with { .kind = ... }. */
struct Part {
	Parser parser;
	const PartKind *kind;
	const char *path, *name;
	Expat expat;
	size_t depth; /* of the open element, from 1 */
	bool guessing, between_items;
	char *item_tag; /* as this part spells it */

	bool collecting; /* set it to have the text up to the next end tag appended to `text` */
	bool phonetic;
	Buffer text;
};

bool fx_read_part(Package, const char *name, Part *); /* false if there is no such part */

/*
 * For the start tags within a string: it collects the runs of text, but no aids to pronunciation.
 */
void fx_collect_string(Part *, const char *name);

uint64_t fx_part_number(const char *digits); /* UINT64_MAX if it is NULL, or anything else */

#define fx_damaged(part, ...) fx_stop_expat(&(part)->expat, __VA_ARGS__)

#endif
