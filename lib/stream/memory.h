/* Memory. Running out of it is fatal, so no caller checks. */
#ifndef FX_MEMORY_H
#define FX_MEMORY_H

#include "stream/text.h"

/* Bytes that may be read or scribbled on past the end of a Buffer, a Batch or an Arena's Text. */
enum { FX_SLACK = 128 };

/* A record of more bytes than this is never held twice. */
enum { FX_LONG = 8 << 20 };

void *fx_alloc(size_t count, size_t size); /* zeroed */
void *fx_resize(void *, size_t count, size_t size);
void *fx_grow(void *, size_t *capacity, size_t count, size_t size); /* to at least count items */
char *fx_string(Text);                                              /* a copy that ends in NUL */
char *fx_format(const char *fmt, ...) FX_PRINTF(1);

/* Bytes that grow. Start with {}, and end with free(ptr). */
typedef struct {
	char *ptr;
	size_t len, cap;
} Buffer;

void fx_enlarge(Buffer *, size_t extra);
void fx_appendf(Buffer *, const char *fmt, ...) FX_PRINTF(2); /* leaves a NUL after the end */
void fx_append_count(Buffer *, uint64_t);
void fx_empty(Buffer *); /* and gives back its memory, if that grew past FX_LONG */

/* Gives back the whole pages within a text. Unless they are a file's, they then read as zeros. */
void fx_release_pages(Text);
/* Appends a text whose owner has no more use for it, releasing all but its start on the way. */
void fx_append_moved(Buffer *, Text);

/* Where the next `extra` bytes go. The caller adds what it wrote to len. */
static inline char *
fx_reserve(Buffer *buf, size_t extra)
{
	if (buf->cap - buf->len < extra + FX_SLACK)
		fx_enlarge(buf, extra);
	return buf->ptr + buf->len;
}

static inline void
fx_append(Buffer *buf, Text text)
{
	char *to = fx_reserve(buf, text.len);

	if (text.len > 0)
		memcpy(to, text.ptr, text.len);
	buf->len += text.len;
}

static inline void
fx_append_byte(Buffer *buf, char byte)
{
	*fx_reserve(buf, 1) = byte;
	buf->len++;
}

static inline Text
fx_contents(const Buffer *buf)
{
	return (Text){ buf->ptr ? buf->ptr : "", buf->len };
}

/* Through registers: unlike memcpy, its two sides may overlap, and unlike memmove it is inlined. */
static inline void
fx_copy_32(char *to, const char *from)
{
	char low __attribute__((vector_size(16))), high __attribute__((vector_size(16)));

	memcpy(&low, from, 16);
	memcpy(&high, from + 16, 16);
	memcpy(to, &low, 16);
	memcpy(to + 16, &high, 16);
}

/*
 * A copy for short runs, which overshoots: both sides need FX_SLACK. Returns the end of the copy.
 */
static inline char *
fx_copy(char *to, const char *from, size_t len)
{
	fx_copy_32(to, from);
	if (__builtin_expect(len > 32, 0)) {
		fx_copy_32(to + 32, from + 32);
		fx_copy_32(to + 64, from + 64);
		fx_copy_32(to + 96, from + 96);
		if (len > 128)
			memcpy(to + 128, from + 128, len - 128);
	}
	return to + len;
}

/* Many small allocations that never move and are released together. Start with {}. */
typedef struct {
	struct ArenaChunk *chunks;
	char *next;
	size_t room;
	size_t size; /* bytes held, for a memory budget */
} Arena;

void fx_arena_extend(Arena *, size_t len);
void fx_arena_reset(Arena *); /* keeps one chunk for reuse */
void fx_arena_free(Arena *);

static inline char *
fx_arena_bytes(Arena *arena, size_t len)
{
	if (arena->room <= len)
		fx_arena_extend(arena, len);
	arena->room -= len;
	arena->next += len;
	return arena->next - len;
}

void *fx_arena_alloc(Arena *, size_t size); /* zeroed, and aligned for any type */
Text fx_arena_copy(Arena *, Text);          /* NULL stays NULL */

#endif
