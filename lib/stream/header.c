#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "stream/stream.h"

enum { LISTED_NAMES = 12 };

/* An open-addressed table of the names, at most half full. */
struct NameTable {
	size_t nslots;
	struct NameSlot {
		uint32_t col_plus_1;
		uint32_t repeats; /* suffixes already tried for this name */
	} slots[];
};

static struct NameSlot *
slot_of(Header header, Text name)
{
	size_t mask = header.table->nslots - 1;

	for (size_t at = (size_t)XXH3_64bits(name.ptr, name.len);; at++) {
		struct NameSlot *slot = &header.table->slots[at & mask];

		if (!slot->col_plus_1 || fx_equal(header.names[slot->col_plus_1 - 1], name))
			return slot;
	}
}

static void
make_room(Header *header)
{
	size_t nslots = header->table ? header->table->nslots : 0;

	if (header->ncols == FX_MAX_COLUMNS)
		fx_die("more columns than the limit of %d", FX_MAX_COLUMNS);
	if (2 * header->ncols < nslots)
		return;
	nslots = fx_max(2 * nslots, 32);
	free(header->table);
	header->names = fx_resize(header->names, nslots / 2, sizeof *header->names);
	header->table = fx_alloc(1, sizeof *header->table + nslots * sizeof(struct NameSlot));
	header->table->nslots = nslots;
	for (size_t col = 0; col < header->ncols; col++)
		slot_of(*header, header->names[col])->col_plus_1 = (uint32_t)col + 1;
}

size_t
fx_add_column(Header *header, Text name)
{
	Buffer unique = {};

	make_room(header);
	if (name.len > 0)
		fx_append(&unique, name);
	else
		fx_appendf(&unique, "c%zu", header->ncols + 1);

	size_t stem = unique.len;
	struct NameSlot *first = slot_of(*header, fx_contents(&unique)), *slot = first;
	while (slot->col_plus_1) {
		unique.len = stem;
		fx_appendf(&unique, "_%u", ++first->repeats + 1);
		slot = slot_of(*header, fx_contents(&unique));
	}
	unique.ptr[unique.len] = '\0';
	header->names[header->ncols++] = fx_contents(&unique);
	slot->col_plus_1 = (uint32_t)header->ncols;
	return header->ncols - 1;
}

Header
fx_copy_header(Header header)
{
	Header copy = {};

	for (size_t col = 0; col < header.ncols; col++)
		fx_add_column(&copy, header.names[col]);
	return copy;
}

void
fx_free_header(Header *header)
{
	for (size_t col = 0; col < header->ncols; col++)
		free((char *)header->names[col].ptr);
	free(header->names);
	free(header->table);
	*header = (Header){};
}

size_t
fx_exact_column(Header header, Text name)
{
	return header.table ? (size_t)slot_of(header, name)->col_plus_1 - 1 : FX_NONE;
}

size_t
fx_find_column(Header header, Text name)
{
	size_t found = fx_exact_column(header, name);

	if (found != FX_NONE)
		return found;
	for (size_t col = 0; col < header.ncols; col++) {
		if (!fx_equal_nocase(header.names[col], name))
			continue;
		if (found != FX_NONE)
			fx_die("column %s could be %s or %s; spell it exactly", fx_show(name),
			    fx_show(header.names[found]), fx_show(header.names[col]));
		found = col;
	}
	return found;
}

[[noreturn]] static void
refuse_name(Header header, Text name, const char *source)
{
	const char *place = source ? fx_format("%s: ", source) : "";
	Nearest nearest = { .wanted = name };
	Buffer names = {};

	for (size_t col = 0; col < header.ncols; col++)
		fx_consider(&nearest, header.names[col]);
	if (nearest.best.ptr)
		fx_die("%sno column %s; did you mean %s?", place, fx_show(name),
		    fx_show(nearest.best));
	for (size_t col = 0; col < fx_min(header.ncols, LISTED_NAMES); col++)
		fx_appendf(&names, "%s%s", col ? ", " : "", fx_show(header.names[col]));
	fx_die("%sno column %s among %s%s", place, fx_show(name), names.ptr,
	    header.ncols > LISTED_NAMES ? ", ..."
	    : header.ncols == 1 && strpbrk(header.names->ptr, ",;|")
	        ? "; if this is delimited text, start the pipeline with fxread"
	        : "");
}

size_t
fx_column_in(Header header, Text name, const char *source)
{
	size_t col = header.ncols > 0 ? fx_find_column(header, name) : 0;

	if (col == FX_NONE)
		refuse_name(header, name, source);
	return col;
}

size_t
fx_column(Header header, Text name)
{
	return fx_column_in(header, name, nullptr);
}

bool
fx_next_item(Text *list, Text *item)
{
	if (!list->ptr)
		return false;

	Text rest = fx_trim(*list);
	const char *end = rest.ptr + rest.len;
	const char *closing =
	    fx_starts(rest, FX_TEXT("[")) ? memchr(rest.ptr, ']', rest.len) : nullptr;
	const char *from = closing ? closing : rest.ptr;
	const char *comma = memchr(from, ',', (size_t)(end - from));

	*item = fx_trim(fx_slice(rest, 0, (size_t)((comma ? comma : end) - rest.ptr)));
	if (closing && closing == item->ptr + item->len - 1)
		*item = fx_slice(*item, 1, item->len - 1);
	*list = comma ? (Text){ comma + 1, (size_t)(end - comma - 1) } : FX_NULL;
	return true;
}

Columns
fx_columns(Header header, const char *list)
{
	Columns columns = { fx_alloc(strlen(list) + 1, sizeof *columns.at), 0 };

	for (Text rest = fx_text(list), name; fx_next_item(&rest, &name);) {
		if (name.len == 0)
			fx_usage("the list %s has an empty name", fx_show(fx_text(list)));
		if (header.ncols > 0)
			columns.at[columns.count++] = fx_column(header, name);
	}
	return columns;
}
