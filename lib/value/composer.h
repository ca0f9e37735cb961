/*
 * Making texts part by part. A long one is not held beside the record that it is made from: it goes
 * to a file in TMPDIR, and comes back mapped, to take up memory only while it is being read.
 */
#ifndef FX_COMPOSER_H
#define FX_COMPOSER_H

#include "value/characters.h"
#include "value/long_record.h"

/* Start with {}. */
typedef struct {
	Buffer tail;  /* the end of the text in the making */
	size_t filed; /* the length of what comes before that; if any, fd is open */
	int fd;
	Text *mapped; /* the long texts that were made */
	size_t nmapped, cap, mapped_bytes;
} Composer;

void fx_compose_long(Composer *, Text part);

/* Adds a part, which FX_SLACK must follow. */
static inline void
fx_compose(Composer *composer, Text part)
{
	Buffer *tail = &composer->tail;

	if (tail->len + part.len > FX_LONG_TEXT) {
		fx_compose_long(composer, part);
	} else if (part.len > 0) {
		fx_copy_near(fx_reserve(tail, part.len), part);
		tail->len += part.len;
	}
}

static inline size_t
fx_composed_len(const Composer *composer)
{
	return composer->filed + composer->tail.len;
}

Text fx_map_composed(Composer *);

/* Ends the text. It lasts as long as the arena and until fx_forget_composed; FX_SLACK follows. */
static inline Text
fx_take_composed(Composer *composer, Arena *arena)
{
	if (composer->filed > 0)
		return fx_map_composed(composer);

	Text text = fx_contents(&composer->tail);
	char *copy = fx_arena_bytes(arena, text.len);

	if (text.len > 0)
		fx_copy_near(copy, text);
	composer->tail.len = 0;
	return (Text){ copy, text.len };
}

void fx_drop_composed(Composer *);           /* ends it too, for nothing */
void fx_page_out_composed(const Composer *); /* gives back the memory that reading them took */
void fx_forget_composed(Composer *);
void fx_free_composer(Composer *);

#endif
