#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "format/tree/json.h"

static size_t
offset_in_piece(Flattener *flat, bool end)
{
	Json *json = (Json *)flat;
	size_t offset =
	    fx_min(json->start + yajl_get_bytes_consumed(json->yajl), flat->place.piece.len);
	bool opens = offset > 0 && (flat->place.piece.ptr[offset - 1] | 0x20) == '{'; /* or [ */

	return offset - (!end && opens);
}

static Node *
numbered_member(Json *json)
{
	char name[sizeof "c18446744073709551615"];

	snprintf(name, sizeof name, "c%zu", ++json->container->count);
	return fx_find_child(&json->flat, fx_text(name), false);
}

static inline Node *
member_for_value(Json *json)
{
	Container *container = json->container;

	json->nevents++;
	if (container == json->containers)
		json->nvalues++;
	return container->kind == INNER_ARRAY ? numbered_member(json) : container->member;
}

static int
on_scalar(Json *json, Text value)
{
	Flattener *flat = &json->flat;
	Node *member = member_for_value(json);
	bool listed = json->container->kind != OBJECT || json->container == json->containers;

	if (flat->record || !(listed || member->is_record)) {
		fx_attribute(flat, member, value);
	} else if (listed || value.ptr) { /* "items": null is no record */
		fx_enter(flat, member);
		if (!flat->problem)
			fx_leave(flat, value, !value.ptr);
	}
	return !flat->problem;
}

static int
on_null(void *json)
{
	return on_scalar(json, FX_NULL);
}

static int
on_boolean(void *json, int truth)
{
	return on_scalar(json, truth ? FX_TEXT("true") : FX_TEXT("false"));
}

/* What yajl gives from within the piece had no escapes, and so needs none. */
static inline int
on_text(Json *json, Text value)
{
	Text piece = json->flat.place.piece;

	if (json->container->kind == OBJECT &&
	    (uintptr_t)value.ptr - (uintptr_t)piece.ptr < piece.len &&
	    fx_plain_attribute(&json->flat, json->container->member, value)) {
		json->nevents++;
		return true;
	}
	return on_scalar(json, value);
}

static int
on_number(void *json, const char *spelling, size_t len)
{
	return on_text(json, (Text){ spelling, len });
}

static int
on_string(void *json, const unsigned char *bytes, size_t len)
{
	return on_text(json, (Text){ (const char *)bytes, len });
}

static int
on_key(void *state, const unsigned char *bytes, size_t len)
{
	Json *json = state;

	json->container->member =
	    fx_find_child(&json->flat, (Text){ (const char *)bytes, len }, false);
	return true;
}

static int
open_container(Json *json, Container container)
{
	if (json->container - json->containers == json->flat.deepest - json->flat.levels)
		json->flat.problem = FX_TOO_DEEP;
	else
		*++json->container = container;
	if (container.kind != ARRAY && !json->flat.problem)
		fx_enter(&json->flat, container.member);
	return !json->flat.problem;
}

static int
on_object(void *json)
{
	return open_container(json, (Container){ OBJECT, member_for_value(json), 0 });
}

static int
on_array(void *state)
{
	Json *json = state;
	bool is_line = json->lines && json->container == json->containers;
	Node *member = member_for_value(json);

	if (json->container->kind != OBJECT || (is_line && member->is_record))
		return open_container(json, (Container){ INNER_ARRAY, member, 0 });
	member->list = true;
	return open_container(json, (Container){ ARRAY, member, json->nevents });
}

static int
on_end(void *state)
{
	Json *json = state;
	Container *container = json->container--;

	if (container->kind != ARRAY)
		fx_leave(&json->flat, FX_NULL, true);
	else if (json->flat.record && container->count == json->nevents)
		fx_attribute(&json->flat, container->member, FX_NULL);
	return !json->flat.problem;
}

void
fx_start_yajl(Json *json)
{
	static const yajl_callbacks callbacks = { on_null, on_boolean, nullptr, nullptr, on_number,
		on_string, on_object, on_key, on_end, on_array, on_end };

	if (!(json->yajl = yajl_alloc(&callbacks, nullptr, json)))
		fx_die("out of memory");
	yajl_config(json->yajl, yajl_allow_multiple_values, 1);
	yajl_config(json->yajl, yajl_dont_validate_strings, 1); /* see fx_json_flaw */
}

/* Whether text starts with a \u escape for the first half of a pair, or else for the second. */
static bool
starts_with_half(Text text, bool first)
{
	return text.len >= 4 && fx_starts(text, FX_TEXT("\\u")) &&
	       tolower((uint8_t)text.ptr[2]) == 'd' && text.ptr[3] &&
	       strchr(first ? "89abAB" : "cdefCDEF", text.ptr[3]);
}

/* The offset of a \u escape that is half a character, or text.len. yajl would make it a "?". */
static size_t
lone_half(Text text)
{
	const size_t escape_len = sizeof "\\ud83d" - 1;

	for (size_t at = 0; at < text.len;) {
		const char *escape = memchr(text.ptr + at, '\\', text.len - at);

		if (!escape)
			break;
		at = (size_t)(escape - text.ptr);

		Text rest = fx_slice(text, at, text.len);
		Text next = fx_slice(rest, fx_min(escape_len, rest.len), rest.len);
		bool first = starts_with_half(rest, true);
		if (first ? !starts_with_half(next, false) : starts_with_half(rest, false))
			return at;
		at += first ? 2 * escape_len : 2;
	}
	return text.len;
}

size_t
fx_json_flaw(Text text)
{
	return lone_half(fx_slice(text, 0, fx_valid_utf8(text)));
}

const char *
fx_json_flaw_reason(Text text, size_t flaw)
{
	return text.ptr[flaw] == '\\'
	           ? "a \\u escape is only half of a character"
	           : "the text is not UTF-8; name the encoding, as in --encoding windows-1252";
}

bool
fx_parse_json(Json *json, Text text)
{
	return yajl_parse(json->yajl, (const uint8_t *)text.ptr, text.len) == yajl_status_ok;
}

size_t
fx_last_parsed(Json *json)
{
	return fx_max(offset_in_piece(&json->flat, true), 1) - 1;
}

const char *
fx_json_error(Json *json)
{
	size_t offset = fx_last_parsed(json);

	if (json->flat.problem)
		fx_refuse_problem(&json->flat, offset);

	unsigned char *error = yajl_get_error(json->yajl, 0, nullptr, 0);
	const char *colon = error ? strchr((char *)error, ':') : nullptr;
	Text words = fx_text(colon ? colon + 1 : " unknown error");

	while (words.len > 0 && strchr(".\n", words.ptr[words.len - 1]))
		words.len--;
	snprintf(json->reason, sizeof json->reason, "bad JSON near %s:%.*s",
	    fx_show(fx_text_near(json->flat.place.piece, offset)), (int)words.len, words.ptr);
	yajl_free_error(json->yajl, error);
	return json->reason;
}

Text
fx_begin_json_piece(Json *json, Text piece, bool last)
{
	if (!json->begun && fx_starts(piece, FX_BOM))
		piece = fx_slice(piece, FX_BOM.len, piece.len);
	json->begun |= piece.len > 0;
	piece.len -= last && fx_ends(piece, FX_TEXT("\x1A"));
	fx_begin_piece(&json->flat, piece);
	return piece;
}

Json *
fx_new_json(const char *path, const char *row, bool lines)
{
	Json *json = fx_alloc(1, sizeof *json);

	json->flat.offset = offset_in_piece;
	json->lines = json->flat.holding = lines;
	fx_start_flattening(&json->flat, path, row);
	json->container = json->containers;
	json->container->member = fx_find_child(&json->flat, FX_TEXT(""), false);
	fx_start_yajl(json);
	return json;
}

void
fx_close_json(Flattener *flat)
{
	Json *json = (Json *)flat;

	fx_free_flattener(flat);
	yajl_free(json->yajl);
	free(json->first_key.ptr);
	free(json);
}

void *
fx_end_json_guess(Json *guess, bool sound)
{
	if (sound) {
		fx_end_piece(&guess->flat);
		return guess;
	}
	fx_close_json(&guess->flat);
	return nullptr;
}

bool
fx_adopt_json(Parser *parser, void *guess)
{
	bool adopted = fx_adopt_guess((Flattener *)parser, guess);

	fx_close_json(guess);
	return adopted;
}
