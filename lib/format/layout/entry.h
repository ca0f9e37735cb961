/* An entry is a block as it was met in the file: its lines, and the values cut from them. */
#ifndef FX_LAYOUT_ENTRY_H
#define FX_LAYOUT_ENTRY_H

#include "format/layout/lines.h"

/* Unless it is borrowed, all that it points to lasts until it is begun again. */
typedef struct {
	const Block *block;
	Origin origin; /* the text is all of its lines, as written */
	size_t nlines; /* so far, wrapped ones aside */
	Text latest;
	Text first;    /* only under `also` */
	bool borrowed; /* it points into the frame: a row or an end of one line is soon done with */
	bool wanted;   /* its first line passed the raw filters */
	bool plain;    /* no value needs escaping */
	const char *fault; /* the first thing that is wrong with it, or NULL */

	/* For each repeat, a value per field: as cut from the lines, and then as checked. */
	Text *cut, *values;
	Buffer *wrapped; /* for each field: its whole value, if it has run on */
	bool ran_on;

	Arena arena;
	Buffer lines;
	size_t values_cap, nwrapped, wrapped_cap;
} Entry;

Entry *fx_new_entry(void);

/* `captures` are those of the block's regex in that line. */
void fx_begin_entry(Entry *, const Block *, const Lines *, const Line *, const Text *captures);
void fx_outlast_frame(Entry *); /* for one that is not settled when the frame moves on */
void fx_add_line(Entry *, const Lines *, const Line *);
bool fx_add_wrapped(Entry *, const Line *); /* false if its text is not all under `wrap` fields */
void fx_end_early(Entry *);                 /* at the end of the file */
void fx_blame(Entry *, const char *fmt, ...) FX_PRINTF(2); /* unless it has a fault already */
void fx_check_entry(Entry *, const ReadOptions *);         /* makes `values`; a bad one is NULL */
void fx_free_entry(Entry *);

bool fx_same_values(const Entry *, const Entry *);
bool fx_has_line(const Entry *, Text raw);
bool fx_repeat_is_blank(const Entry *, size_t repeat);

/* As fx_arena_copy, but faster for a text that FX_SLACK follows and that lies elsewhere. */
static inline Text
fx_keep_short(Arena *arena, Text text)
{
	char *copy = text.ptr ? fx_arena_bytes(arena, text.len) : nullptr;

	if (copy)
		fx_copy(copy, text.ptr, text.len);
	return (Text){ copy, text.len };
}

static inline size_t
fx_repeats(const Block *block)
{
	return fx_max(block->repeats, 1);
}

static inline bool
fx_is_repeated(const Block *block, const Field *field)
{
	return field->found == FX_BY_POSITION && field->from - block->shared < block->stride;
}

#endif
