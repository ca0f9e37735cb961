/* The functions that give a part of a text, and so copy nothing. */
#include "expr/node.h"
#include "value/characters.h"

#define WHITE_SPACE " \t\r\n\u00A0"

/* Some characters, with a table of the bytes that they start with. */
typedef struct {
	Text characters;
	bool leads[256];
} CharacterSet;

/* Follows argument `arg`, which is nearly always the same for every row. */
static inline void
update_set(CharacterSet *set, const Node *node, const Vector *in, size_t i, size_t arg)
{
	Text characters = node->nargs > arg ? in[arg].texts[i] : FX_TEXT(WHITE_SPACE);

	if (i > 0 && characters.ptr == set->characters.ptr && characters.len == set->characters.len)
		return;
	*set = (CharacterSet){ .characters = characters };
	for (size_t at = 0; at < characters.len; at += fx_character_len(characters.ptr[at]))
		set->leads[(uint8_t)characters.ptr[at]] = true;
}

/* The length of the member that starts at a byte, or 0. */
static inline size_t
member_at(const CharacterSet *set, const char *at)
{
	if (!set->leads[(uint8_t)*at])
		return 0;

	size_t len = fx_character_len(*at);
	return len == 1 || memmem(set->characters.ptr, set->characters.len, at, len) ? len : 0;
}

/* The length of the member that ends just before a byte, or 0. */
static inline size_t
member_before(const CharacterSet *set, const char *end)
{
	while (fx_continues(*--end))
		;
	return member_at(set, end);
}

static inline const char *
skip_members(const CharacterSet *set, const char *at, const char *end)
{
	for (size_t len; at < end && (len = member_at(set, at));)
		at += len;
	return at;
}

static inline const char *
skip_members_back(const CharacterSet *set, const char *start, const char *at)
{
	for (size_t len; at > start && (len = member_before(set, at));)
		at -= len;
	return at;
}

FX_INLINE Text
word_from_left(Text text, int64_t n, const CharacterSet *separators)
{
	const char *at = text.ptr, *end = at + text.len;

	while ((at = skip_members(separators, at, end)) < end) {
		const char *start = at;

		while (at < end && !member_at(separators, at))
			at++;
		if (--n == 0)
			return (Text){ start, (size_t)(at - start) };
	}
	return FX_NULL;
}

FX_INLINE Text
word_from_right(Text text, int64_t n, const CharacterSet *separators)
{
	const char *at = text.ptr + text.len;

	while ((at = skip_members_back(separators, text.ptr, at)) > text.ptr) {
		const char *end = at;
		size_t len = 0;

		while (at > text.ptr && !(len = member_at(separators, at - 1)))
			at--;
		at += len > 0 ? len - 1 : 0;
		if (--n == 0)
			return (Text){ at, (size_t)(end - at) };
	}
	return FX_NULL;
}

FX_INLINE bool
take_position(const Node *node, Rows rows, const Vector *in, size_t i, int64_t *position)
{
	if (!in->texts[i].ptr || !fx_whole_argument(node, rows, in, i, 1, position))
		return false;
	if (*position == 0)
		fx_fault(rows, i, node, "positions count from 1, or from -1 at the right");
	return *position != 0;
}

[[gnu::noinline]] static void
pick_nth_words(
    const Text *texts, size_t count, int64_t n, const CharacterSet *separators, Text *words)
{
	for (size_t i = 0; i < count; i++)
		words[i] = !texts[i].ptr ? FX_NULL
		           : n > 0       ? word_from_left(texts[i], n, separators)
		                         : word_from_right(texts[i], -n, separators);
}

static void
pick_words(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	CharacterSet separators = {};
	bool fixed = node->args[1]->constant && node->args[node->nargs - 1]->constant;

	for (size_t i = 0, count; i < rows.count; i += count) {
		int64_t n;

		update_set(&separators, node, in, i, 2);
		count = 1;
		if (!take_position(node, rows, in, i, &n)) {
			out->texts[i] = FX_NULL;
			continue;
		}
		if (fixed)
			count = rows.count - i;
		pick_nth_words(in->texts + i, count, n, &separators, out->texts + i);
	}
}

static void
trim(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	CharacterSet unwanted = {};

	for (size_t i = 0; i < rows.count; i++) {
		Text text = out->texts[i] = in->texts[i];

		update_set(&unwanted, node, in, i, 1);
		if (text.len == 0)
			continue;

		const char *start = skip_members(&unwanted, text.ptr, text.ptr + text.len);
		const char *end = skip_members_back(&unwanted, start, text.ptr + text.len);
		out->texts[i] = (Text){ start, (size_t)(end - start) };
	}
}

static Text
substring(Text text, int64_t from, int64_t count)
{
	int64_t skipped = from > 0 ? from - 1 : (int64_t)fx_count_characters(text) + from;

	if (skipped < 0)
		count += skipped;
	else
		text = fx_slice(text, fx_prefix_len(text, (size_t)skipped), text.len);
	if (count < (int64_t)text.len)
		text.len = fx_prefix_len(text, count > 0 ? (size_t)count : 0);
	return text;
}

static void
pick_substrings(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		int64_t from, count = INT64_MAX;

		out->texts[i] = FX_NULL;
		if (!take_position(node, rows, in, i, &from) ||
		    (node->nargs > 2 && !fx_whole_argument(node, rows, in, i, 2, &count)))
			continue;
		if (count < 0)
			fx_fault(rows, i, node, "the length is negative");
		else
			out->texts[i] = substring(in->texts[i], from, count);
	}
}

const Function fx_piece_functions[] = {
	{ "word", "TEXT, N[, SEPARATORS]", "tnT", FX_CELL, pick_words, 0, nullptr },
	{ "trim", "TEXT[, CHARACTERS]", "tT", FX_CELL, trim, 0, nullptr },
	{ "substr", "TEXT, FROM[, LENGTH]", "tnN", FX_CELL, pick_substrings, 0, nullptr },
	{},
};
