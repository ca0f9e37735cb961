/* A JSON document, or several in a row. */
#include <ctype.h>
#include <inttypes.h>

#include "format/tree/json.h"

enum { KEY_HINT = 32 };

[[noreturn]] static void
refuse(Json *json, size_t offset, const char *reason)
{
	fx_die(
	    "%s:%" PRIu64 ": %s", json->flat.path, fx_line_at(&json->flat.place, offset), reason);
}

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
	size_t flaw = fx_json_flaw(piece = fx_begin_json_piece(json, piece, last));

	if (!fx_parse_json(json, fx_slice(piece, 0, flaw)))
		refuse(json, fx_last_parsed(json), fx_json_error(json));
	if (flaw < piece.len)
		refuse(json, flaw, fx_json_flaw_reason(piece, flaw));
	json->start = piece.len;
	/*
	 * The line end finishes a number, and shows up a string that yajl would leave unfinished.
	 */
	if (last && (!fx_parse_json(json, FX_TEXT("\n")) ||
	                yajl_complete_parse(json->yajl) != yajl_status_ok))
		refuse(json, piece.len,
		    json->flat.problem ? fx_json_error(json)
		    : json->nevents    ? "the JSON is cut short"
		                       : "there is no JSON in it");
	json->start = 0;
	fx_end_piece(&json->flat);
	parser->backlog = json->nevents == nevents ? parser->backlog + piece.len : 0;
	if (json->container->kind != ARRAY)
		json->flat.between = nullptr;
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

/* The piece starts with the comma after one record, and ends with another. */
static void *
guess_document(const Parser *parser, Text piece)
{
	const Flattener *real = (const Flattener *)parser;
	Json *guess = fx_new_json(real->path, nullptr, false);
	Flattener *flat = &guess->flat;

	guess->container->member = fx_start_guess(flat, real);
	guess->start = skip_spaces(piece, 0) + 1;
	fx_begin_piece(flat, piece);
	return fx_end_json_guess(guess,
	    guess->start < piece.len && piece.ptr[guess->start - 1] == ',' &&
	        fx_json_flaw(piece) == piece.len && fx_parse_json(guess, FX_TEXT("[")) &&
	        fx_parse_json(guess, fx_slice(piece, guess->start, piece.len)) &&
	        guess->nvalues == 1 && guess->container == guess->containers + 1 && flat->between);
}

static Flattener *
open_document(const Member *member, const ReadOptions *, const char *row)
{
	Json *json = fx_new_json(member->source->name, row, false);

	json->flat.parser =
	    (Parser){ cut_document, feed_document, guess_document, fx_adopt_json, .line = 1 };
	return &json->flat;
}

Reader *
fx_read_json(const Member *member, const ReadOptions *options)
{
	static const TreeFormat format = { false, open_document, fx_close_json };

	return fx_read_tree(&format, member, options, options->row);
}
