/* What JSON and XML output share: a record is its values, escaped, among fixed pieces of markup. */
#ifndef FX_MARKUP_H
#define FX_MARKUP_H

#include "stream/scan.h"
#include "stream/stream.h"

/* What stands for a byte. It is copied whole, however much of it counts. */
typedef struct {
	char bytes[7];
	uint8_t len;
} Spelling;

#define FX_SPELLING(literal) { literal, sizeof(literal) - 1 }

typedef struct {
	ByteSet special; /* what cannot be copied as it is: a backslash and all below a space too */
	Spelling spellings[128]; /* of each of those that the format can hold */
} Escaping;

extern const Escaping fx_xml_escaping;

void fx_append_spelled(Buffer *, const Escaping *, Text value);

/* How a column is written. A value stands between `open` and `close`; `null` replaces all three. */
typedef struct {
	Text open, close, null;
	bool number; /* the value has to be one, and empty is NULL */
} Tags;

/* Start with the first three members, then add text and columns in the order of a record. */
typedef struct Markup Markup;
struct Markup {
	const Escaping *escaping;
	Header header;
	size_t skip; /* bytes left off the first record, such as the comma between records */

	struct Slot *slots;
	size_t nslots, cap;
	Selection order; /* of the columns */
	Buffer pieces;
	size_t joint; /* where the markup that follows the last value starts in `pieces` */
	Arena nulls;
};

void fx_markup_text(Markup *, Text);
void fx_markup_column(Markup *, size_t col, Tags);
void fx_put_marked_up(Writer *, Markup *, const Batch *);
void fx_free_markup(Markup *);

/* The character at the front if XML cannot hold it, even as a reference; else -1. */
int fx_forbidden_in_xml(Text);

#endif
