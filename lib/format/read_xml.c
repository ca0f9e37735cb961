/* XML, through expat. */
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>

#include "format/tree/expat.h"
#include "format/tree/flatten.h"

enum { MOST_ENTITIES = 4096 }; /* expat recurses once for each in a chain */

typedef struct {
	size_t text_start;
	bool nil;
} Element;

typedef struct {
	Flattener flat;
	Expat expat;
	Buffer text; /* of the open elements, the innermost last */
	Element elements[FX_MAX_DEPTH + 1];
	size_t wrappers; /* start tags to pass over: the one around a guess */
	bool unusual;    /* it has a DTD or is not UTF-8, so a piece cannot be parsed alone */
	bool foreign_dtd;
	Header entities;
	uint64_t backlog_line; /* where the token that expat is in began */
} Xml;

static size_t
offset_in_piece(Flattener *flat, bool end)
{
	return fx_expat_offset(&((Xml *)flat)->expat, end);
}

static void
stop_at_problem(Xml *xml)
{
	if (xml->flat.problem)
		fx_stop_expat(&xml->expat, "past a limit");
}

static bool
is_blank(Text text)
{
	for (size_t at = 0; at < text.len; at++)
		if ((uint8_t)text.ptr[at] > ' ')
			return false;
	return true;
}

static void
on_undefined_entity(void *state, const char *name, int is_parameter)
{
	if (!is_parameter)
		fx_stop_expat(&((Xml *)state)->expat,
		    "the entity %s is not defined in the file, and no other is ever opened",
		    fx_show(fx_text(name)));
}

/* If part of the DTD is elsewhere, expat drops an attribute's undefined entities without a word. */
static void
check_entities(Xml *xml)
{
	static const char *const built_in[] = { "amp", "lt", "gt", "quot", "apos" };
	int offset, size;
	const char *context = XML_GetInputContext(xml->expat.parser, &offset, &size);
	const char *at = context ? context + offset : "", *stop;
	const char *end = at + (context ? XML_GetCurrentByteCount(xml->expat.parser) : 0);

	for (; (at = memchr(at, '&', (size_t)(end - at))) &&
	       (stop = memchr(at, ';', (size_t)(end - at)));
	    at = stop) {
		char *name = fx_string((Text){ at + 1, (size_t)(stop - at - 1) });
		bool known =
		    *name == '#' || fx_exact_column(xml->entities, fx_text(name)) != FX_NONE;

		for (size_t i = 0; i < FX_COUNT(built_in); i++)
			known |= strcmp(name, built_in[i]) == 0;
		if (!known)
			on_undefined_entity(xml, name, false);
		free(name);
	}
}

/* Returns whether it says that the element is NULL. */
static bool
add_attribute(Flattener *flat, Text name, Text value)
{
	if (*name.ptr == 'x') {
		if (fx_equal(name, FX_TEXT("xsi:nil")))
			return fx_equal(value, FX_TEXT("true")) || fx_equal(value, FX_TEXT("1"));
		if (fx_equal(name, FX_TEXT("xmlns")) || fx_starts(name, FX_TEXT("xmlns:")) ||
		    (fx_starts(name, FX_TEXT("xsi:")) && fx_ends(name, FX_TEXT("chemaLocation"))))
			return false;
	}
	fx_attribute(flat, fx_find_child(flat, name, true), value);
	return false;
}

static void
on_start(void *state, const char *name, const char **attributes)
{
	Xml *xml = state;
	Flattener *flat = &xml->flat;
	Element element = { xml->text.len, false };

	if (xml->wrappers > 0) {
		xml->wrappers--;
		return;
	}
	if (xml->foreign_dtd && *attributes)
		check_entities(xml);
	fx_enter(flat, fx_find_child(flat, fx_text(name), false));
	for (; *attributes && !flat->problem; attributes += 2)
		element.nil |= add_attribute(flat, fx_text(attributes[0]), fx_text(attributes[1]));
	xml->elements[flat->level - flat->levels] = element;
	stop_at_problem(xml);
}

static void
on_text(void *state, const char *bytes, int len)
{
	Xml *xml = state;
	Text text = { bytes, (size_t)len };

	if (xml->flat.record) {
		fx_append(&xml->text, text);
		if (xml->text.len > xml->flat.max_record) {
			xml->flat.problem = FX_TOO_LONG;
			stop_at_problem(xml);
		}
	} else if (!is_blank(text)) {
		xml->flat.level->node->filled = xml->flat.left_out = true;
	}
}

static void
on_end(void *state, [[maybe_unused]] const char *name)
{
	Xml *xml = state;
	Flattener *flat = &xml->flat;

	if (xml->expat.stopped || flat->level == flat->levels)
		return;

	Element element = xml->elements[flat->level - flat->levels];
	Text text = fx_slice(fx_contents(&xml->text), element.text_start, xml->text.len);
	bool blank = is_blank(text);

	fx_leave(flat, element.nil && blank ? FX_NULL : text, blank);
	xml->text.len = element.text_start;
	stop_at_problem(xml);
}

static void
on_declaration(void *state, [[maybe_unused]] const char *version, const char *encoding,
    [[maybe_unused]] int standalone)
{
	((Xml *)state)->unusual |= encoding && strcasecmp(encoding, "UTF-8") != 0;
}

static void
on_doctype(void *state)
{
	Xml *xml = state;

	xml->unusual = true;
	xml->flat.keeps_values = true; /* an attribute's default is handed in again and again */
}

static int
on_foreign_dtd(void *state)
{
	((Xml *)state)->foreign_dtd = true;
	return XML_STATUS_OK;
}

static void
on_entity(void *state, const char *name, [[maybe_unused]] int is_parameter,
    [[maybe_unused]] const char *value, [[maybe_unused]] int len, [[maybe_unused]] const char *base,
    [[maybe_unused]] const char *system_id, [[maybe_unused]] const char *public_id,
    [[maybe_unused]] const char *notation)
{
	Xml *xml = state;

	if (fx_add_column(&xml->entities, fx_text(name)) >= MOST_ENTITIES)
		fx_stop_expat(&xml->expat, "more entities than the limit of %d", MOST_ENTITIES);
}

static int
on_external_entity(XML_Parser parser, [[maybe_unused]] const char *context,
    [[maybe_unused]] const char *base, const char *system_id,
    [[maybe_unused]] const char *public_id)
{
	Xml *xml = XML_GetUserData(parser);

	fx_stop_expat(&xml->expat, "it takes text from %s, and an external entity is never opened",
	    fx_show(fx_text(system_id)));
	return XML_STATUS_ERROR;
}

/* Expat can use any encoding that has one byte for each character, given the table. */
static int
on_other_encoding([[maybe_unused]] void *state, const char *name, XML_Encoding *table)
{
	iconv_t decoder = iconv_open("WCHAR_T", name);
	bool single = true;

	if ((intptr_t)decoder == -1)
		return XML_STATUS_ERROR;
	for (size_t code = 0; code < FX_COUNT(table->map); code++) {
		wchar_t character = -1;
		char byte = (char)code, *from = &byte, *to = (char *)&character;
		size_t left = 1, room = sizeof character;

		if (iconv(decoder, &from, &left, &to, &room) == (size_t)-1 && errno == EINVAL)
			single = false;
		iconv(decoder, nullptr, nullptr, &to, &room);
		table->map[code] = character;
	}
	iconv_close(decoder);
	return single ? XML_STATUS_OK : XML_STATUS_ERROR;
}

static void
feed(Parser *parser, Text piece, bool last)
{
	Xml *xml = (Xml *)parser;
	Flattener *flat = &xml->flat;

	/* In UTF-16, the declaration is optional and every tag has a NUL. */
	xml->unusual |= flat->nvisits == 1 && memchr(piece.ptr, '\0', piece.len);
	piece.len -= last && fx_ends(piece, FX_TEXT("\x1A"));
	fx_begin_piece(flat, piece);
	if (!fx_feed_expat(&xml->expat, piece, last)) {
		size_t offset = fx_expat_offset(&xml->expat, false);

		if (flat->problem)
			fx_refuse_problem(flat, offset);
		fx_die("%s:%" PRIu64 ": %s", flat->path, fx_line_at(&flat->place, offset),
		    xml->expat.reason);
	}
	parser->backlog = fx_expat_backlog(&xml->expat);
	if (parser->backlog <= piece.len)
		xml->backlog_line = fx_line_at(&flat->place, piece.len - parser->backlog);
	if (parser->backlog > flat->max_record)
		fx_record_too_long(
		    flat->path, xml->backlog_line, "a tag or comment may not be closed");
	fx_end_piece(flat);
	if (flat->level == flat->levels) /* nothing may follow the root */
		flat->between = nullptr;
	if (!parser->ready)
		parser->ready = flat->model && flat->model->depth > 1 && !xml->unusual;
}

static size_t
cut(const Parser *parser, Text held)
{
	const Node *model = ((const Flattener *)parser)->model;

	return fx_cut_before(held, model ? model->name : FX_TEXT(""));
}

static Xml *
new_xml(const char *path, const char *row, const char *encoding)
{
	Xml *xml = fx_alloc(1, sizeof *xml);

	xml->flat.offset = offset_in_piece;
	fx_start_flattening(&xml->flat, path, row);
	fx_start_expat(&xml->expat, encoding, (Handlers){ on_start, on_end, on_text }, xml);
	return xml;
}

static void
close_xml(Flattener *flat)
{
	Xml *xml = (Xml *)flat;

	fx_free_flattener(flat);
	XML_ParserFree(xml->expat.parser);
	fx_free_header(&xml->entities);
	free(xml->text.ptr);
	free(xml);
}

static void *
guess(const Parser *parser, Text piece)
{
	const Flattener *real = (const Flattener *)parser;
	Xml *xml = new_xml(real->path, nullptr, "UTF-8");
	Flattener *flat = &xml->flat;

	xml->wrappers = 1;
	fx_start_guess(flat, real);
	fx_begin_piece(flat, piece);
	if (fx_feed_elements(&xml->expat, piece) && flat->between &&
	    flat->outline.document->nchildren == 1) {
		fx_end_piece(flat);
		return xml;
	}
	close_xml(flat);
	return nullptr;
}

static bool
adopt(Parser *parser, void *guessed)
{
	bool adopted = fx_adopt_guess((Flattener *)parser, guessed);

	close_xml(guessed);
	return adopted;
}

static Flattener *
open_xml(const Member *member, const ReadOptions *options, const char *row)
{
	/* After --encoding the text is UTF-8, whatever it declares. */
	Xml *xml = new_xml(member->source->name, row, options->input.encoding ? "UTF-8" : nullptr);
	XML_Parser parser = xml->expat.parser;

	xml->flat.parser = (Parser){ cut, feed, guess, adopt, .line = 1 };
	if (!options->input.encoding)
		XML_SetXmlDeclHandler(parser, on_declaration);
	XML_SetEndDoctypeDeclHandler(parser, on_doctype);
	XML_SetNotStandaloneHandler(parser, on_foreign_dtd);
	XML_SetEntityDeclHandler(parser, on_entity);
	XML_SetSkippedEntityHandler(parser, on_undefined_entity);
	XML_SetExternalEntityRefHandler(parser, on_external_entity);
	XML_SetUnknownEncodingHandler(parser, on_other_encoding, nullptr);
	return &xml->flat;
}

Reader *
fx_read_xml(const Member *member, const ReadOptions *options)
{
	static const TreeFormat format = { true, open_xml, close_xml };

	return fx_read_tree(&format, member, options, options->row);
}
