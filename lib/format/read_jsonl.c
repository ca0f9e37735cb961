/* JSON lines. A bad line is a bad record, and what it had added is taken back. */
#include "format/tree/json.h"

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
	return fx_parse_json(json, line) &&
	       (fx_ends(line, FX_TEXT("\n")) || fx_parse_json(json, FX_TEXT("\n")));
}

static bool
is_one_value(const Json *json)
{
	return json->container == json->containers && json->nvalues <= 1;
}

static const char *
try_line(Json *json, Text line)
{
	size_t flaw = fx_json_flaw(line);

	if (line.len > json->flat.max_record)
		fx_record_too_long(json->flat.path,
		    fx_line_at(&json->flat.place, (size_t)(line.ptr - json->flat.place.piece.ptr)),
		    nullptr);
	if (flaw < line.len)
		return fx_json_flaw_reason(line, flaw);
	if (!parse_line(json, line))
		return fx_json_error(json);
	return is_one_value(json)
	           ? nullptr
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
	flat->record = nullptr;
	flat->original = FX_NONE;
	flat->held.len = 0;
	json->container = json->containers;
	yajl_free(json->yajl);
	fx_start_yajl(json);
}

static void
feed_lines(Parser *parser, Text piece, bool last)
{
	Json *json = (Json *)parser;
	uint64_t number = parser->line;

	piece = fx_begin_json_piece(json, piece, last);
	for (size_t start = 0, len; start < piece.len; start += len) {
		len = line_at(piece, start).len;
		read_line(json, fx_slice(piece, start, start + len), number++);
	}
	fx_end_piece(&json->flat);
	json->flat.between = json->flat.model; /* every line starts afresh */
	parser->ready = true;
}

static size_t
cut_lines(const Parser *, Text held)
{
	const char *lf = memrchr(held.ptr, '\n', held.len);

	return lf ? (size_t)(lf + 1 - held.ptr) : 0;
}

static void *
guess_lines(const Parser *parser, Text piece)
{
	const Flattener *real = (const Flattener *)parser;
	Json *guess = fx_new_json(real->path, real->outline.row, true);
	bool sound = fx_json_flaw(piece) == piece.len;

	fx_begin_piece(&guess->flat, piece);
	fx_reserve(&guess->flat.rows.text, piece.len);
	for (size_t start = 0, len, number = 1; sound && start < piece.len; start += len) {
		len = line_at(piece, start).len;
		/* So that the line is not searched for its end a second time. */
		guess->flat.place =
		    (Place){ .piece = piece, .offset = start + len - 1, .line = number++ };
		sound = len <= real->max_record &&
		        parse_line(guess, fx_slice(piece, start, start + len)) &&
		        is_one_value(guess);
	}
	return fx_end_json_guess(guess, sound);
}

static Flattener *
open_lines(const Member *member, const ReadOptions *, const char *row)
{
	Json *json = fx_new_json(member->source->name, row, true);

	json->flat.parser =
	    (Parser){ cut_lines, feed_lines, guess_lines, fx_adopt_json, .line = 1 };
	return &json->flat;
}

Reader *
fx_read_jsonl(const Member *member, const ReadOptions *options)
{
	static const TreeFormat format = { false, open_lines, fx_close_json };

	return fx_read_tree(&format, member, options, options->row ? options->row : "/");
}
