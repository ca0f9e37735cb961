/* The functions that make, measure and search text. */
#include <utf8proc.h>

#include "expr/node.h"
#include "value/characters.h"

static void
copy_texts(const Node *, Rows rows, const Vector *in, Vector *out)
{
	memcpy(out->texts, in->texts, rows.count * sizeof *out->texts);
}

static void
measure(const Node *, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++)
		out->numbers[i] = in->texts[i].ptr
		                      ? (Decimal){ fx_count_characters(in->texts[i]), 0 }
		                      : FX_NULL_DECIMAL;
}

static void
concatenate(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	Arena *arena = &rows.evaluation->arena;
	const Vector *end = in + node->nargs;

	for (size_t i = 0; i < rows.count; i++) {
		size_t len = 0;

		for (const Vector *arg = in; arg < end; arg++)
			len += arg->texts[i].len;
		out->texts[i] = FX_NULL;
		if (!fx_can_make_text(rows, i, node, len))
			continue;
		if (len > FX_LONG_TEXT) {
			for (const Vector *arg = in; arg < end; arg++)
				fx_compose(&rows.evaluation->composer, arg->texts[i]);
			out->texts[i] = fx_composed_value(rows, i, node);
			continue;
		}

		char *to = fx_arena_bytes(arena, len);
		out->texts[i] = (Text){ to, len };
		for (const Vector *arg = in; arg < end; arg++)
			if (arg->texts[i].ptr)
				to = fx_copy_near(to, arg->texts[i]);
	}
}

typedef uint8_t Bytes __attribute__((vector_size(16)));

/*
 * Copies sixteen bytes, turning the case of the 26 letters from `first`. Returns how many come
 * before the first that is not ASCII.
 */
static inline size_t
turn_case(char *to, const char *from, uint8_t first)
{
	Bytes bytes;
	uint64_t words[2];

	memcpy(&bytes, from, sizeof bytes);
	memcpy(words, from, sizeof words);
	bytes ^= (Bytes)((Bytes)(bytes - first) < 26) & ' ';
	memcpy(to, &bytes, sizeof bytes);

	uint64_t low = le64toh(words[0]) & FX_EACH_BYTE(0x80),
	         high = le64toh(words[1]) & FX_EACH_BYTE(0x80);
	if (!(low | high))
		return sizeof bytes;
	return (size_t)(low ? __builtin_ctzll(low) / 8 : 8 + __builtin_ctzll(high) / 8);
}

/* A character, or two, in UTF-8. */
typedef struct {
	char bytes[4];
	uint8_t len;
} Cased;

static Cased
in_case(int32_t character, bool upper)
{
	Cased cased = { "SS", 2 };

	if (!upper || character != L'ß')
		cased.len = (uint8_t)utf8proc_encode_char(
		    (upper ? utf8proc_toupper : utf8proc_tolower)(character),
		    (uint8_t *)cased.bytes);
	return cased;
}

/* For one that is not ASCII. The latest are remembered, since a text has few that differ. */
static inline char *
write_character_in_case(char *to, const char *from, bool upper)
{
	static thread_local struct Known {
		int32_t character;
		Cased cased;
	} known[2][1 << 10];
	int32_t character = fx_character_at(from);
	struct Known *slot = &known[upper][(size_t)character % FX_COUNT(*known)];

	if (slot->character != character)
		*slot = (struct Known){ character, in_case(character, upper) };
	memcpy(to, slot->cased.bytes, sizeof slot->cased.bytes);
	return to + slot->cased.len;
}

FX_INLINE char *
write_in_case(char *to, Text text, bool upper)
{
	for (const char *at = text.ptr, *end = at + text.len; at < end;) {
		size_t len = fx_min(turn_case(to, at, upper ? 'a' : 'A'), (size_t)(end - at));

		for (to += len, at += len; at < end && *at & 0x80; at += fx_character_len(*at))
			to = write_character_in_case(to, at, upper);
	}
	return to;
}

/* Leaves it in the arena's free room. At worst, a character of two bytes becomes one of three. */
FX_INLINE Text
draft_in_case(Text text, bool upper, Arena *arena)
{
	char *to = fx_arena_room(arena, text.len + text.len / 2);

	return (Text){ to, (size_t)(write_in_case(to, text, upper) - to) };
}

static void
compose_in_case(Evaluation *evaluation, Text text, bool upper)
{
	for (size_t at = 0, end; at < text.len; at = end) {
		for (end = fx_min(at + FX_BLOCK, text.len);
		    end < text.len && fx_continues(text.ptr[end]);)
			end--;
		fx_compose(&evaluation->composer,
		    draft_in_case(fx_slice(text, at, end), upper, &evaluation->arena));
	}
}

static void
change_case(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	Arena *arena = &rows.evaluation->arena;

	for (size_t i = 0; i < rows.count; i++) {
		Text text = in->texts[i];

		if (!text.ptr || !fx_can_make_text(rows, i, node, text.len)) {
			out->texts[i] = FX_NULL;
		} else if (text.len > FX_LONG_TEXT) {
			compose_in_case(rows.evaluation, text, node->mode);
			out->texts[i] = fx_take_composed(&rows.evaluation->composer, arena);
		} else {
			text = draft_in_case(text, node->mode, arena);
			out->texts[i] = fx_arena_take(arena, text.ptr + text.len);
		}
	}
}

static Text
padded(Text text, Text fill, size_t count, bool on_left, Evaluation *evaluation)
{
	size_t before = on_left ? 0 : text.len, len = text.len + count * fill.len;
	Decimal number;

	if (count == 0)
		return text;
	/* Zeros go after the minus of a number. */
	if (on_left && *fill.ptr == '0' && text.len > 0 && *text.ptr == '-' &&
	    !fx_parse_decimal(text, &number))
		before = 1;

	Text head = fx_slice(text, 0, before), rest = fx_slice(text, before, text.len);
	if (len > FX_LONG_TEXT) {
		fx_compose(&evaluation->composer, head);
		while (count-- > 0)
			fx_compose(&evaluation->composer, fill);
		fx_compose(&evaluation->composer, rest);
		return fx_take_composed(&evaluation->composer, &evaluation->arena);
	}

	char *to = fx_copy_near(fx_arena_room(&evaluation->arena, len), head);
	if (fill.len == 1)
		to = (char *)memset(to, *fill.ptr, count) + count;
	else
		while (count-- > 0)
			to = mempcpy(to, fill.ptr, fill.len);
	return fx_arena_take(&evaluation->arena, fx_copy_near(to, rest));
}

static void
pad(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	static const char space[1 + FX_SLACK] = " ";
	for (size_t i = 0; i < rows.count; i++) {
		Text text = in->texts[i],
		     fill = node->nargs > 2 ? in[2].texts[i] : (Text){ space, 1 };
		int64_t width;

		out->texts[i] = FX_NULL;
		if (!text.ptr || !fx_whole_argument(node, rows, in, i, 1, &width))
			continue;

		size_t wanted = (size_t)(width < 0 ? -width : width);
		size_t count = wanted - fx_min(wanted, fx_count_characters(fx_slice(
		                                           text, 0, fx_min(text.len, 4 * wanted))));
		if (fill.len == 0 || fill.len != fx_character_len(*fill.ptr))
			fx_value_fault(rows, i, node, fill, "is not one character");
		else if (fx_can_make_text(rows, i, node, text.len + count * fill.len))
			out->texts[i] = padded(text, fill, count, width > 0, rows.evaluation);
	}
}

static void
replace(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	Composer *made = &rows.evaluation->composer;

	for (size_t i = 0; i < rows.count; i++) {
		Text rest = in[0].texts[i], old = in[1].texts[i], new = in[2].texts[i];
		const char *found = old.len > 0 ? fx_find_text(rest, old) : nullptr;

		out->texts[i] = rest;
		if (!found)
			continue;
		for (; found && fx_composed_len(made) <= rows.evaluation->max_text;
		    found = fx_find_text(rest, old)) {
			size_t len = (size_t)(found - rest.ptr);

			fx_compose(made, fx_slice(rest, 0, len));
			fx_compose(made, new);
			rest = fx_slice(rest, len + old.len, rest.len);
		}
		fx_compose(made, rest);
		out->texts[i] = fx_composed_value(rows, i, node);
	}
}

enum { STARTS, ENDS, CONTAINS };

static void
look_for(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		Text text = in[0].texts[i], part = in[1].texts[i];

		if (part.len == 0 || part.len > text.len)
			out->truths[i] = part.len == 0;
		else if (node->mode == CONTAINS)
			out->truths[i] = fx_find_text(text, part);
		else
			out->truths[i] = fx_same_text(
			    (Text){ text.ptr + (node->mode == ENDS ? text.len - part.len : 0),
			        part.len },
			    part);
	}
}

const Function fx_text_functions[] = {
	{ "text", "VALUE", "t", FX_STRING, copy_texts, 0, nullptr },
	{ "length", "TEXT", "t", FX_NUMBER, measure, 0, nullptr },
	{ "concat", "TEXT, ...", "t+", FX_CELL, concatenate, 0, nullptr },
	{ "upper", "TEXT", "t", FX_STRING, change_case, true, nullptr },
	{ "lower", "TEXT", "t", FX_STRING, change_case, false, nullptr },
	{ "pad", "TEXT, WIDTH[, CHARACTER]", "tnT", FX_CELL, pad, 0, nullptr },
	{ "replace", "TEXT, OLD, NEW", "ttt", FX_CELL, replace, 0, nullptr },
	{ "starts", "TEXT, PART", "tt", FX_TRUTH, look_for, STARTS, nullptr },
	{ "ends", "TEXT, PART", "tt", FX_TRUTH, look_for, ENDS, nullptr },
	{ "contains", "TEXT, PART", "tt", FX_TRUTH, look_for, CONTAINS, nullptr },
	{},
};
