/*
 * JSON and JSON lines, through yajl. To the flattener a member is an element, and an array is its
 * member repeated. The items of an array within an array have no name, so they are c1, c2...
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <yajl/yajl_parse.h>

#include "format/tree/flatten.h"

enum { KEY_HINT = 32 };

typedef struct {
	enum { OBJECT, ARRAY, INNER_ARRAY } kind;
	Node *member; /* that the next value belongs to */
	size_t count; /* of an inner array's items */
} Container;

typedef struct {
	Flattener flat;
	yajl_handle yajl;
	bool lines;
	bool begun; /* the place for a BOM has passed */
	Container containers[FX_MAX_DEPTH + 1], *container;
	size_t start;   /* in the piece, of what yajl is given */
	size_t nvalues; /* at the top, on this line */
	uint64_t nevents;
	Buffer first_key; /* of the first record, as it is likely spelled: "id" */
	char reason[400];
} Json;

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
member_for_value(Json *json)
{
	Container *container = json->container;
	char name[sizeof "c18446744073709551615"];

	json->nevents++;
	json->nvalues += container == json->containers;
	if (container->kind != INNER_ARRAY)
		return container->member;
	snprintf(name, sizeof name, "c%zu", ++container->count);
	return fx_find_child(&json->flat, fx_text(name), false);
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

static void
start_yajl(Json *json)
{
	static const yajl_callbacks callbacks = { on_null, on_boolean, NULL, NULL, on_number,
		on_string, on_object, on_key, on_end, on_array, on_end };

	if (!(json->yajl = yajl_alloc(&callbacks, NULL, json)))
		fx_die("out of memory");
	yajl_config(json->yajl, yajl_allow_multiple_values, 1);
	yajl_config(json->yajl, yajl_dont_validate_strings, 1); /* see first_flaw */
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

/* The offset of the first thing that is not Unicode, or text.len. */
static size_t
first_flaw(Text text)
{
	return lone_half(fx_slice(text, 0, fx_valid_utf8(text)));
}

static const char *
flaw_reason(Text text, size_t flaw)
{
	return text.ptr[flaw] == '\\'
	           ? "a \\u escape is only half of a character"
	           : "the text is not UTF-8; name the encoding, as in --encoding windows-1252";
}

static bool
parse(Json *json, Text text)
{
	return yajl_parse(json->yajl, (const uint8_t *)text.ptr, text.len) == yajl_status_ok;
}

static size_t
last_parsed(Json *json)
{
	return fx_max(offset_in_piece(&json->flat, true), 1) - 1;
}

/* Why yajl stopped. It lasts until the next call. */
static const char *
syntax_reason(Json *json)
{
	size_t offset = last_parsed(json);

	if (json->flat.problem)
		fx_refuse_problem(&json->flat, offset);

	unsigned char *error = yajl_get_error(json->yajl, 0, NULL, 0);
	const char *colon = error ? strchr((char *)error, ':') : NULL;
	Text words = fx_text(colon ? colon + 1 : " unknown error");

	while (words.len > 0 && strchr(".\n", words.ptr[words.len - 1]))
		words.len--;
	snprintf(json->reason, sizeof json->reason, "bad JSON near %s:%.*s",
	    fx_show(fx_text_near(json->flat.place.piece, offset)), (int)words.len, words.ptr);
	yajl_free_error(json->yajl, error);
	return json->reason;
}

static _Noreturn void
refuse(Json *json, size_t offset, const char *reason)
{
	fx_die(
	    "%s:%" PRIu64 ": %s", json->flat.path, fx_line_at(&json->flat.place, offset), reason);
}

/* Without a BOM at the start of the file, or a DOS end-of-file byte at its end. */
static Text
begin_piece(Json *json, Text piece, bool last)
{
	if (!json->begun && fx_starts(piece, FX_BOM))
		piece = fx_slice(piece, FX_BOM.len, piece.len);
	json->begun |= piece.len > 0;
	piece.len -= last && fx_ends(piece, FX_TEXT("\x1A"));
	fx_begin_piece(&json->flat, piece);
	return piece;
}

/* One document, or several in a row. */

static void
note_first_key(Json *json)
{
	const Node *first = json->flat.outline.record->first;

	if (first && json->container->kind == ARRAY && json->flat.between == json->flat.model) {
		fx_append_byte(&json->first_key, '"');
		fx_append(
		    &json->first_key, fx_slice(first->name, 0, fx_min(first->name.len, KEY_HINT)));
		json->flat.parser.ready = true;
	}
}

static void
feed_document(Parser *parser, Text piece, bool last)
{
	Json *json = (Json *)parser;
	uint64_t nevents = json->nevents;
	size_t flaw = first_flaw(piece = begin_piece(json, piece, last));

	if (!parse(json, fx_slice(piece, 0, flaw)))
		refuse(json, last_parsed(json), syntax_reason(json));
	if (flaw < piece.len)
		refuse(json, flaw, flaw_reason(piece, flaw));
	json->start = piece.len;
	/* The line end finishes a number, and shows up a string that yajl would leave unfinished.
	 */
	if (last &&
	    (!parse(json, FX_TEXT("\n")) || yajl_complete_parse(json->yajl) != yajl_status_ok))
		refuse(json, piece.len,
		    json->flat.problem ? syntax_reason(json)
		    : json->nevents    ? "the JSON is cut short"
		                       : "there is no JSON in it");
	json->start = 0;
	fx_end_piece(&json->flat);
	parser->backlog = json->nevents == nevents ? parser->backlog + piece.len : 0;
	if (json->container->kind != ARRAY)
		json->flat.between = NULL;
	if (!parser->ready && json->flat.model)
		note_first_key(json);
}

static size_t
skip_spaces(Text text, size_t at)
{
	while (at < text.len && isspace((uint8_t)text.ptr[at]))
		at++;
	return at;
}

/* Whether another object of the same array follows, starting as the first record did. */
static bool
leads_to_record(const Json *json, Text text)
{
	size_t at = skip_spaces(text, 0);

	if (at == text.len || text.ptr[at] != ',' || (at = skip_spaces(text, at + 1)) == text.len ||
	    text.ptr[at] != '{')
		return false;
	return fx_starts(
	    fx_slice(text, skip_spaces(text, at + 1), text.len), fx_contents(&json->first_key));
}

/* After a record if one seems to end; else after a comma, which is in no character or escape. */
static size_t
cut_document(const Parser *parser, Text held)
{
	const char *found;

	for (size_t end = held.len; (found = memrchr(held.ptr, '}', end));) {
		end = (size_t)(found - held.ptr);
		if (leads_to_record((const Json *)parser, fx_slice(held, end + 1, held.len)))
			return end + 1;
	}
	for (const char *mark = ",\n["; *mark; mark++)
		if ((found = memrchr(held.ptr, *mark, held.len)))
			return (size_t)(found + 1 - held.ptr);
	return 0;
}

/* Lines. A bad one is a bad record, and what it had added is taken back. */

static Text
line_at(Text piece, size_t start)
{
	const char *lf = memchr(piece.ptr + start, '\n', piece.len - start);

	return fx_slice(piece, start, lf ? (size_t)(lf + 1 - piece.ptr) : piece.len);
}

/* Returns whether yajl took it. It may yet be less or more than a value. */
static bool
parse_line(Json *json, Text line)
{
	json->start = (size_t)(line.ptr - json->flat.place.piece.ptr);
	json->nvalues = 0;
	return parse(json, line) && (fx_ends(line, FX_TEXT("\n")) || parse(json, FX_TEXT("\n")));
}

static bool
is_one_value(const Json *json)
{
	return json->container == json->containers && json->nvalues <= 1;
}

static const char *
try_line(Json *json, Text line)
{
	size_t flaw = first_flaw(line);

	if (line.len > json->flat.max_record)
		fx_record_too_long(json->flat.path,
		    fx_line_at(&json->flat.place, (size_t)(line.ptr - json->flat.place.piece.ptr)),
		    NULL);
	if (flaw < line.len)
		return flaw_reason(line, flaw);
	if (!parse_line(json, line))
		return syntax_reason(json);
	return is_one_value(json)
	           ? NULL
	           : "the line is not one whole JSON value; for a document, use -f json";
}

static void
read_line(Json *json, Text line, uint64_t number)
{
	Flattener *flat = &json->flat;
	Rows before = flat->rows;
	size_t ncols = flat->outline.ncols;
	uint64_t nrecords = flat->nrecords;
	const char *reason = try_line(json, line);

	if (!reason) {
		fx_settle(flat);
		return;
	}
	line.len -= fx_ends(line, FX_TEXT("\r\n")) ? 2 : fx_ends(line, FX_TEXT("\n"));
	fx_reject_at((Origin){ fx_text(flat->path), number, 0, line }, "%s", reason);
	fx_rewind_rows(&flat->rows, &before);
	fx_forget_columns(&flat->outline, ncols);
	flat->nrecords = nrecords;
	flat->level = flat->levels;
	flat->record = NULL;
	flat->original = FX_NONE;
	flat->held.len = 0;
	json->container = json->containers;
	yajl_free(json->yajl);
	start_yajl(json);
}

static void
feed_lines(Parser *parser, Text piece, bool last)
{
	Json *json = (Json *)parser;
	uint64_t number = parser->line;

	piece = begin_piece(json, piece, last);
	for (size_t start = 0, len; start < piece.len; start += len) {
		len = line_at(piece, start).len;
		read_line(json, fx_slice(piece, start, start + len), number++);
	}
	fx_end_piece(&json->flat);
	json->flat.between = json->flat.model; /* every line starts afresh */
	if (!parser->ready)
		parser->ready = true;
}

static size_t
cut_lines(const Parser *parser, Text held)
{
	const char *lf = memrchr(held.ptr, '\n', held.len);

	(void)parser;
	return lf ? (size_t)(lf + 1 - held.ptr) : 0;
}

static Json *
new_json(const char *path, const char *row, bool lines)
{
	Json *json = fx_alloc(1, sizeof *json);

	json->flat.offset = offset_in_piece;
	json->lines = json->flat.holding = lines;
	fx_start_flattening(&json->flat, path, row);
	json->container = json->containers;
	json->container->member = fx_find_child(&json->flat, FX_TEXT(""), false);
	start_yajl(json);
	return json;
}

static void
close_json(Flattener *flat)
{
	Json *json = (Json *)flat;

	fx_free_flattener(flat);
	yajl_free(json->yajl);
	free(json->first_key.ptr);
	free(json);
}

static void *
end_guess(Json *guess, bool sound)
{
	if (sound) {
		fx_end_piece(&guess->flat);
		return guess;
	}
	close_json(&guess->flat);
	return NULL;
}

/* The piece starts with the comma after one record, and ends with another. */
static void *
guess_document(const Parser *parser, Text piece)
{
	const Flattener *real = (const Flattener *)parser;
	Json *guess = new_json(real->path, NULL, false);
	Flattener *flat = &guess->flat;

	guess->container->member = fx_start_guess(flat, real);
	guess->start = skip_spaces(piece, 0) + 1;
	fx_begin_piece(flat, piece);
	return end_guess(guess, guess->start < piece.len && piece.ptr[guess->start - 1] == ',' &&
	                            first_flaw(piece) == piece.len && parse(guess, FX_TEXT("[")) &&
	                            parse(guess, fx_slice(piece, guess->start, piece.len)) &&
	                            guess->nvalues == 1 &&
	                            guess->container == guess->containers + 1 && flat->between);
}

static void *
guess_lines(const Parser *parser, Text piece)
{
	const Flattener *real = (const Flattener *)parser;
	Json *guess = new_json(real->path, real->outline.row, true);
	bool sound = first_flaw(piece) == piece.len;

	fx_begin_piece(&guess->flat, piece);
	for (size_t start = 0, len; sound && start < piece.len; start += len) {
		len = line_at(piece, start).len;
		sound = len <= real->max_record &&
		        parse_line(guess, fx_slice(piece, start, start + len)) &&
		        is_one_value(guess);
	}
	return end_guess(guess, sound);
}

static bool
adopt(Parser *parser, void *guess)
{
	bool adopted = fx_adopt_guess((Flattener *)parser, guess);

	close_json(guess);
	return adopted;
}

static Flattener *
open_document(const Member *member, const ReadOptions *options, const char *row)
{
	Json *json = new_json(member->source->name, row, false);

	(void)options;
	json->flat.parser =
	    (Parser){ cut_document, feed_document, guess_document, adopt, .line = 1 };
	return &json->flat;
}

static Flattener *
open_lines(const Member *member, const ReadOptions *options, const char *row)
{
	Json *json = new_json(member->source->name, row, true);

	(void)options;
	json->flat.parser = (Parser){ cut_lines, feed_lines, guess_lines, adopt, .line = 1 };
	return &json->flat;
}

Reader *
fx_read_json(const Member *member, const ReadOptions *options)
{
	static const TreeFormat format = { false, open_document, close_json };

	return fx_read_tree(&format, member, options, options->row);
}

Reader *
fx_read_jsonl(const Member *member, const ReadOptions *options)
{
	static const TreeFormat format = { false, open_lines, close_json };

	return fx_read_tree(&format, member, options, options->row ? options->row : "/");
}
