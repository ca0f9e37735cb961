/* Keys of text that is too long to copy. */
#include <stdlib.h>

#include "value/key.h"

/* Whether a value that starts so is no number, date or amount, and not blank, however it ends. */
static bool
starts_text(Text start)
{
	Text text = fx_trim(start);
	size_t at = 0;

	while (at < text.len && text.ptr[at] && strchr("0123456789+-.eE", text.ptr[at]))
		at++;
	return at < text.len && text.len > FX_SURE_KEY;
}

Text
fx_abridged_value(const Key *key, Text field, Arena *arena)
{
	if (field.len > FX_BLOCK && (key->type == FX_KEY_TEXT || key->type == FX_KEY_UNTYPED)) {
		Text rest = field, start = fx_unescape(fx_next_piece(&rest), arena);

		if (key->type == FX_KEY_TEXT || starts_text(start))
			return start;
	}
	return fx_unescape(field, arena);
}

/* A field, unescaped a piece at a time. */
typedef struct {
	Text piece, rest;
	Arena arena;
} Cursor;

static void
skip(Cursor *cursor, size_t len)
{
	cursor->piece = fx_slice(cursor->piece, len, cursor->piece.len);
	if (cursor->piece.len > 0)
		return;
	fx_arena_reset(&cursor->arena);
	cursor->piece = fx_unescape(fx_next_piece(&cursor->rest), &cursor->arena);
}

static int
compare_texts(Text a, Text b)
{
	Cursor x = { .rest = a }, y = { .rest = b };
	size_t len = 0;
	int order;

	do {
		skip(&x, len);
		skip(&y, len);
		len = fx_min(x.piece.len, y.piece.len);
		order = len > 0 ? memcmp(x.piece.ptr, y.piece.ptr, len)
		                : (x.piece.len > 0) - (y.piece.len > 0);
	} while (order == 0 && len > 0);
	fx_arena_free(&x.arena);
	fx_arena_free(&y.arena);
	return order;
}

static int
compare_fields(Key *key, Text a, Text b)
{
	Buffer x = {}, y = {};
	Arena arena = {};
	int order;

	fx_encode_key(key, fx_abridged_value(key, a, &arena), &x);
	fx_encode_key(key, fx_abridged_value(key, b, &arena), &y);
	if (fx_is_text_key(key) && *x.ptr != FX_BLANK_KEY && *y.ptr != FX_BLANK_KEY)
		order = key->descending ? compare_texts(b, a) : compare_texts(a, b);
	else
		order = fx_compare_bytes(fx_contents(&x), fx_contents(&y));
	free(x.ptr);
	free(y.ptr);
	fx_arena_free(&arena);
	return order;
}

int
fx_compare_records(Keys *keys, Text a, Text b)
{
	int order = 0;

	for (Key *key = keys->at; key < keys->at + keys->count && order == 0; key++)
		order = compare_fields(key, fx_nth_field(a, key->col), fx_nth_field(b, key->col));
	return order;
}
