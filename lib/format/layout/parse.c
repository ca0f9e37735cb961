/* The lines of a layout that start in the first column: settings, fxread's options, and blocks. */
#include <stdlib.h>

#include "format/layout/model.h"

static const char *const kinds[] = { [FX_PAGE] = "page",
	[FX_IGNORE] = "ignore",
	[FX_GROUP] = "group",
	[FX_PART] = "part",
	[FX_ROW] = "row",
	[FX_END] = "end" };

static const char *const formats[] = { [FX_READ_CSV] = "csv",
	[FX_READ_TSV] = "tsv",
	[FX_READ_XML] = "xml",
	[FX_READ_JSON] = "json",
	[FX_READ_JSONL] = "jsonl",
	[FX_READ_XLSX] = "xlsx",
	[FX_READ_LINES] = "lines",
	[FX_READ_FX] = "fx",
	[FX_READ_FIXED] = "fixed",
	[FX_READ_REPORT] = "report" };

static const char *const settings[] = { "format", "bytes", "record-length" };

/* Options that choose a layout, or what to do with it, cannot stand in one. */
static const char *const outside_options[] = { "layout", "widths", "describe", "explain" };

const char *
fx_format_word(ReadFormat format)
{
	return formats[format];
}

static size_t
find_word(Text word, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (words[i] && fx_equal(word, fx_text(words[i])))
			return i;
	return FX_NONE;
}

static const char *
lasting(Layout *layout, Text text)
{
	char *string = fx_arena_alloc(&layout->arena, text.len + 1);

	return memcpy(string, text.ptr, text.len);
}

Block *
fx_new_block(Layout *layout, BlockKind kind, Place place)
{
	if (layout->nblocks == FX_MAX_BLOCKS)
		fx_layout_error(place, "there are more than %d blocks", FX_MAX_BLOCKS);
	layout->blocks =
	    fx_grow(layout->blocks, &layout->blocks_cap, layout->nblocks + 1, sizeof(Block));
	layout->blocks[layout->nblocks] =
	    (Block){ .place = place, .kind = kind, .name = fx_text(kinds[kind]) };
	layout->blocks[layout->nblocks].fields = fx_alloc(0, sizeof(Field));
	return &layout->blocks[layout->nblocks++];
}

static void
parse_count(Place *place, size_t *count, const char *what, size_t most)
{
	*count = fx_take_number(place, what, 1, most);
	fx_skip_blanks(place);
}

static void
parse_across(Block *block, Place *place)
{
	block->repeats = fx_take_number(place, "repeats and their width, such as 3x20", 1, 1000);
	if (!fx_take_byte(place, 'x'))
		fx_expected(*place, "x and a width, as in 3x20");
	parse_count(place, &block->stride, "a width", FX_MAX_POSITION / block->repeats);
	if (fx_take_keyword(place, "from")) {
		parse_count(place, &block->shared, "a position", FX_MAX_POSITION);
		block->shared--;
	}
}

static void
parse_modifier(Layout *layout, Block *block, Place *place)
{
	bool group = block->kind == FX_GROUP;
	Text source;

	if (block->kind != FX_END && !block->parent_name.ptr && fx_take_keyword(place, "in")) {
		block->parent_place = *place;
		if ((block->parent_name = fx_take_word(place)).len == 0)
			fx_expected(*place, "the name of a group");
	} else if (fx_take_keyword(place, "lines")) {
		parse_count(place, &block->nlines, "a number of lines", FX_MAX_BLOCK_LINES);
	} else if (group && !block->until && fx_take_keyword(place, "until")) {
		if (!(block->until = fx_take_regex(layout, place, &source)))
			fx_expected(*place, "a /regex/");
	} else if (group && fx_take_keyword(place, "keep")) {
		block->keep = true;
	} else if (group && fx_take_keyword(place, "also")) {
		block->also = true;
	} else if (block->kind == FX_ROW && fx_take_keyword(place, "across")) {
		parse_across(block, place);
	} else {
		fx_expected(*place, group                   ? "in, lines, until, keep or also"
		                    : block->kind == FX_ROW ? "in, lines or across"
		                    : block->kind == FX_END ? "lines"
		                                            : "in or lines");
	}
}

static void
add_captures(Block *block)
{
	for (size_t capture = 1; capture <= fx_regex_captures(block->regex); capture++) {
		Text name = fx_capture_name(block->regex, capture);

		if (name.ptr) {
			Field *field = fx_new_field(block, name, block->place);

			field->found = FX_BY_CAPTURE;
			field->capture = capture;
			block->captures = true;
		}
	}
}

static Block *
parse_block(Layout *layout, BlockKind kind, Place *place)
{
	static const char *const modifiers[] = { "in", "lines", "across" };
	Block *block = fx_new_block(layout, kind, *place);
	Text source;

	fx_take_word(place);
	block->parent_place = *place;

	/* A name may be one of those words, if a regex follows it. */
	Place after = *place;
	Text word = fx_take_word(&after);
	if (word.len > 0 && *word.ptr != '/' &&
	    (find_word(word, modifiers, FX_COUNT(modifiers)) == FX_NONE ||
	        fx_next_byte(after) == '/'))
		block->name = fx_take_word(place);
	else if (kind == FX_GROUP || kind == FX_END)
		fx_expected(*place, "the name of a group");

	block->regex = fx_take_regex(layout, place, &source);
	if (!block->regex && kind != FX_ROW)
		fx_expected(*place, "a /regex/ that tells its first line");
	if (block->regex)
		block->bit = fx_add_to_sieve(&layout->sieve, source);
	if (block->regex && kind != FX_IGNORE)
		add_captures(block);
	while (fx_next_byte(*place))
		parse_modifier(layout, block, place);
	if (kind == FX_PART && !block->parent_name.ptr)
		fx_expected(*place, "in, and the group of which this is a part");
	return block;
}

static const Option *
find_option(Text word)
{
	if (fx_starts(word, FX_TEXT("--")))
		word = fx_slice(word, 2, word.len);
	if (find_word(word, outside_options, FX_COUNT(outside_options)) != FX_NONE)
		return nullptr;
	for (const Option *option = fx_read_options; option->name; option++)
		if (fx_equal(word, fx_text(option->name)))
			return option;
	return nullptr;
}

[[noreturn]] static void
refuse_word(Place place)
{
	Nearest nearest = { .wanted = fx_next_word(place) };

	for (size_t i = 0; i < FX_COUNT(kinds); i++)
		fx_consider(&nearest, fx_text(kinds[i]));
	for (size_t i = 0; i < FX_COUNT(settings); i++)
		fx_consider(&nearest, fx_text(settings[i]));
	for (const Option *option = fx_read_options; option->name; option++)
		if (find_option(fx_text(option->name)))
			fx_consider(&nearest, fx_text(option->name));
	fx_layout_error(place,
	    "expected a block (page, group, part, row, end, ignore), format or an option of fxread, found %s; %s%s%s",
	    fx_show(nearest.wanted), nearest.best.ptr ? "did you mean " : "fields are indented",
	    nearest.best.ptr ? nearest.best.ptr : "", nearest.best.ptr ? "?" : "");
}

/* The rest of the line, less a comment, unless it is in quotes or is a regex in slashes. */
static Text
take_argument(Layout *layout, const Option *option, Place *place)
{
	Place start = *place;
	Text text = FX_NULL;

	if (strcmp(option->arg, "N") == 0) {
		fx_take_number(place, "a number", 0, UINT32_MAX);
		return fx_slice(start.line, start.at, place->at);
	}
	if (strcmp(option->arg, "REGEX") == 0)
		fx_free_regex(fx_take_regex(layout, place, &text));
	if (!text.ptr && fx_next_byte(*place) &&
	    memchr(
	        start.line.ptr + start.at + 1, fx_next_byte(start), start.line.len - start.at - 1))
		text = fx_take_quoted(place);
	if (!text.ptr && (text = fx_take_rest(place)).len == 0)
		fx_expected(*place, option->arg);
	return text;
}

static void
parse_option(Layout *layout, ReadOptions *options, Place *place)
{
	const Option *option = find_option(fx_next_word(*place));

	if (!option)
		refuse_word(*place);
	fx_take_word(place);
	fx_set_read_option(options, option->key,
	    option->arg ? lasting(layout, take_argument(layout, option, place)) : nullptr);
}

static void
parse_format(Layout *layout, Place *place)
{
	size_t format = find_word(fx_next_word(*place), formats, FX_COUNT(formats));

	if (format == FX_NONE)
		fx_expected(*place, "fixed, report, csv, tsv, xml, json, jsonl, xlsx, lines or fx");
	fx_take_word(place);
	layout->format = (ReadFormat)format;
}

static bool
take_ignore_rest(Place *place)
{
	Place after = *place;

	if (!fx_take_keyword(&after, "ignore") || !fx_take_keyword(&after, "rest") ||
	    fx_next_byte(after))
		return false;
	*place = after;
	return true;
}

/* Under XML and JSON, `row PATH` is fxread's --row, and fields may follow it. */
static bool
at_row_option(const Layout *layout, Place place)
{
	return (layout->format == FX_READ_XML || layout->format == FX_READ_JSON) &&
	       fx_take_keyword(&place, "row") && fx_next_byte(place);
}

/* Returns the block to which indented lines now belong, if any. */
static Block *
parse_statement(Layout *layout, ReadOptions *options, Place *place)
{
	size_t kind = find_word(fx_next_word(*place), kinds, FX_COUNT(kinds));
	bool tree = layout->format == FX_READ_XML || layout->format == FX_READ_JSON;

	if (tree && kind == FX_ROW) {
		Block *block =
		    layout->nblocks ? layout->blocks : fx_new_block(layout, FX_ROW, *place);

		if (at_row_option(layout, *place))
			parse_option(layout, options, place);
		else
			fx_take_word(place);
		return block;
	}
	if (take_ignore_rest(place))
		layout->ignore_rest = true;
	else if (kind != FX_NONE)
		return parse_block(layout, (BlockKind)kind, place);
	else if (fx_take_keyword(place, "format"))
		parse_format(layout, place);
	else if (fx_take_keyword(place, "bytes"))
		layout->bytes = true;
	else if (fx_take_keyword(place, "record-length"))
		parse_count(place, &layout->record_length, "a length", FX_MAX_POSITION);
	else
		parse_option(layout, options, place);
	return nullptr;
}

static Text
take_line(Text *text)
{
	const char *lf = memchr(text->ptr, '\n', text->len);
	Text line = fx_slice(*text, 0, lf ? (size_t)(lf - text->ptr) : text->len);

	*text = fx_slice(*text, line.len + (lf != nullptr), text->len);
	line.len -= fx_ends(line, FX_TEXT("\r"));
	return line;
}

void
fx_parse_layout(Layout *layout, ReadOptions *options)
{
	Text rest = fx_contents(&layout->text);
	Place place = { .path = layout->top.path };
	Block *block = nullptr;

	if (fx_starts(rest, FX_BOM))
		rest = fx_slice(rest, FX_BOM.len, rest.len);
	while (rest.len > 0) {
		place.number++;
		place.line = take_line(&rest);
		place.at =
		    fx_min(fx_valid_utf8(place.line), strnlen(place.line.ptr, place.line.len));
		if (place.at < place.line.len)
			fx_layout_error(place, "expected UTF-8 text");
		place.at = 0;
		fx_skip_blanks(&place);
		if (!fx_next_byte(place))
			continue;
		if (place.at == 0)
			block = parse_statement(layout, options, &place);
		else if (block)
			fx_parse_field(layout, block, &place);
		else
			fx_layout_error(place,
			    "expected a block, such as row, above this field; only fields are indented");
		fx_skip_blanks(&place);
		if (fx_next_byte(place))
			fx_expected(place, "the end of the line");
	}
}

/* One of NAME:WIDTH,... A width alone has no name yet, and the last may be left out. */
static void
parse_width(Block *block, Place *place, size_t *position)
{
	const char *item = place->line.ptr + place->at;
	size_t len = strcspn(item, ",");
	const char *colon = memrchr(item, ':', len);
	Text name = fx_trim((Text){ item, colon ? (size_t)(colon - item) : 0 });
	size_t from = *position;

	place->at += colon ? (size_t)(colon - item) + 1 : 0;
	fx_skip_blanks(place);
	if (colon && place->at == place->line.len)
		*position = FX_NONE;
	else
		*position += fx_take_number(place, "a width", 1, FX_MAX_POSITION - from);
	fx_skip_blanks(place);
	if (fx_equal(name, FX_TEXT("-")))
		return;

	Field *field = fx_new_field(block, name, *place);
	field->found = FX_BY_POSITION;
	field->from = from;
	field->to = *position;
}

void
fx_parse_widths(Layout *layout)
{
	Place place = layout->top;
	Block *block = fx_new_block(layout, FX_ROW, place);
	size_t position = 0;

	layout->format = FX_READ_FIXED;
	if (fx_valid_utf8(place.line) < place.line.len)
		fx_layout_error(place, "expected UTF-8 text");
	do
		parse_width(block, &place, &position);
	while (fx_take_byte(&place, ','));
	if (place.at < place.line.len)
		fx_expected(place, "a comma, as in id:4,name:12");
}
