#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stream/command.h"
#include "stream/io.h"

enum { FIRST_CHUNK = 4 << 10, LARGEST_CHUNK = 1 << 20, MOVED_BYTES = 512 << 10 };

struct ArenaChunk {
	struct ArenaChunk *older;
	size_t size;
	char bytes[];
};

static void *
checked(void *memory)
{
	if (!memory)
		fx_die("out of memory");
	return memory;
}

void *
fx_alloc(size_t count, size_t size)
{
	return checked(calloc(fx_max(count, 1), size));
}

/*
 * Else, once a large block is freed, glibc grows the next in its heap and keeps what it outgrows.
 */
static void
map_large_blocks(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, LARGEST_CHUNK);
#endif
}

void *
fx_resize(void *memory, size_t count, size_t size)
{
	if (count * size > FX_LONG)
		map_large_blocks();
	return checked(reallocarray(memory, fx_max(count, 1), size));
}

char *
fx_block(void)
{
	return checked(aligned_alloc(FX_CACHE_LINE, FX_BLOCK + FX_SLACK));
}

void *
fx_grow(void *memory, size_t *capacity, size_t count, size_t size)
{
	if (memory && count <= *capacity)
		return memory;
	*capacity = fx_max(count, *capacity + *capacity / 2);
	return fx_resize(memory, *capacity, size);
}

char *
fx_string(Text text)
{
	char *string = fx_alloc(text.len + 1, 1);

	if (text.len > 0)
		memcpy(string, text.ptr, text.len);
	return string;
}

char *
fx_format(const char *fmt, ...)
{
	char *string;
	va_list args;

	va_start(args, fmt);
	if (vasprintf(&string, fmt, args) < 0)
		string = nullptr;
	va_end(args);
	return checked(string);
}

void
fx_enlarge(Buffer *buf, size_t extra)
{
	buf->ptr = fx_grow(buf->ptr, &buf->cap, buf->len + extra + FX_SLACK, 1);
}

void
fx_appendf(Buffer *buf, const char *fmt, ...)
{
	for (size_t needed = 0;;) {
		char *to = fx_reserve(buf, needed);
		size_t room = buf->cap - buf->len;
		va_list args;

		va_start(args, fmt);
		needed = (size_t)vsnprintf(to, room, fmt, args);
		va_end(args);
		if (needed + FX_SLACK <= room) {
			buf->len += needed;
			return;
		}
	}
}

void
fx_append_count(Buffer *buf, uint64_t count)
{
	char digits[20];
	size_t at = sizeof digits;

	do
		digits[--at] = (char)('0' + count % 10);
	while ((count /= 10) > 0);
	fx_append(buf, (Text){ digits + at, sizeof digits - at });
}

void
fx_empty(Buffer *buf)
{
	buf->len = 0;
	if (buf->cap > FX_LONG) {
		free(buf->ptr);
		*buf = (Buffer){};
	}
}

void
fx_release_pages(Text text)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), before = -(uintptr_t)text.ptr % page;

	if (text.len >= before + page)
		madvise(
		    (char *)text.ptr + before, (text.len - before) / page * page, MADV_DONTNEED);
}

void
fx_append_moved(Buffer *buf, Text text)
{
	fx_reserve(buf, text.len);
	for (size_t at = 0; at < text.len; at += MOVED_BYTES) {
		Text piece = fx_slice(text, at, fx_min(at + MOVED_BYTES, text.len));

		fx_append(buf, piece);
		if (at > 0)
			fx_release_pages(piece);
	}
}

static void
open_chunk(Arena *arena, struct ArenaChunk *chunk, struct ArenaChunk *older)
{
	chunk->older = older;
	*arena = (Arena){ chunk, chunk->bytes, chunk->size, arena->size + chunk->size };
}

void
fx_arena_extend(Arena *arena, size_t len)
{
	size_t size = fx_max(len + 1, fx_min(fx_max(arena->size, FIRST_CHUNK), LARGEST_CHUNK));
	struct ArenaChunk *chunk = fx_resize(nullptr, sizeof *chunk + size + FX_SLACK, 1);

	chunk->size = size;
	open_chunk(arena, chunk, arena->chunks);
}

void
fx_arena_reset(Arena *arena)
{
	struct ArenaChunk *newest = arena->chunks;

	if (!newest)
		return;
	if (newest->older) {
		arena->chunks = newest->older;
		fx_arena_free(arena);
	}
	arena->size = 0;
	open_chunk(arena, newest, nullptr);
}

void
fx_arena_free(Arena *arena)
{
	for (struct ArenaChunk *chunk = arena->chunks, *older; chunk; chunk = older) {
		older = chunk->older;
		free(chunk);
	}
	*arena = (Arena){};
}

void *
fx_arena_alloc(Arena *arena, size_t size)
{
	const size_t align = alignof(max_align_t);

	if (arena->room <= size + align)
		fx_arena_extend(arena, size + align);
	fx_arena_bytes(arena, -(uintptr_t)arena->next % align);
	return memset(fx_arena_bytes(arena, size), 0, size);
}

Text
fx_arena_copy(Arena *arena, Text text)
{
	if (text.ptr)
		text.ptr = memcpy(fx_arena_bytes(arena, text.len), text.ptr, text.len);
	return text;
}
