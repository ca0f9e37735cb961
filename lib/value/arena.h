/* Writing a text of unknown length straight into an Arena. */
#ifndef FX_ARENA_H
#define FX_ARENA_H

#include "stream/memory.h"

/* Where up to `most` bytes may go. Nothing else may use the arena until fx_arena_take. */
static inline char *
fx_arena_room(Arena *arena, size_t most)
{
	if (arena->room <= most)
		fx_arena_extend(arena, most);
	return arena->next;
}

/* Keeps what was written, up to `end`. */
static inline Text
fx_arena_take(Arena *arena, const char *end)
{
	size_t len = (size_t)(end - arena->next);

	return (Text){ fx_arena_bytes(arena, len), len };
}

#endif
