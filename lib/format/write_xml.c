/* XML: an element for each record, on a line of its own, with a child for each value. */
#include <expat.h>
#include <stdlib.h>

#include "format/markup.h"
#include "format/write.h"

/* Part of the plan of a record: a column, or an element that holds others. */
typedef struct Element Element;
struct Element {
	Text name;
	size_t col; /* or FX_NONE */
	Element *parent, *first, *last, *next;
	bool placed;
};

typedef struct {
	Encoder encoder;
	Writer *out;
	const WriteOptions *options;
	Text eol;
	char *root;
	Markup markup;
} Xml;

/* Editions of XML differ on which characters a name may hold. Expat follows the stricter. */
static bool
expat_takes(Text character, bool first)
{
	char *document =
	    fx_format("<%s%.*s/>", first ? "" : "_", (int)character.len, character.ptr);
	XML_Parser parser = XML_ParserCreate("UTF-8");

	if (!parser)
		fx_die("out of memory");

	bool taken = XML_Parse(parser, document, (int)strlen(document), true) == XML_STATUS_OK;
	XML_ParserFree(parser);
	free(document);
	return taken;
}

static bool
name_takes(Text character, bool first)
{
	char byte = *character.ptr;

	if (byte & 0x80)
		return expat_takes(character, first);
	if (byte == '_' || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'))
		return true;
	return !first && (byte == '-' || byte == '.' || (byte >= '0' && byte <= '9'));
}

/* What a name cannot hold becomes _, and what it cannot start with gets one before it. */
static char *
element_name(Text wanted)
{
	Buffer name = {};

	for (size_t at = 0, end; at < wanted.len; at = end) {
		for (end = at + 1; end < wanted.len && fx_continues(wanted.ptr[end]);)
			end++;

		Text character = fx_slice(wanted, at, end);
		bool taken = name_takes(character, false);
		if (!taken || (at == 0 && !name_takes(character, true)))
			fx_append_byte(&name, '_');
		if (taken)
			fx_append(&name, character);
	}
	if (name.len == 0)
		fx_usage("an XML element needs a name");
	fx_append_byte(&name, '\0');
	return name.ptr;
}

static void
place(Element *parent, Element *child)
{
	if (child->placed)
		return;
	*(parent->last ? &parent->last->next : &parent->first) = child;
	parent->last = child;
	child->placed = true;
}

/* The element at a path such as a/b, made if need be. */
static Element *
wrapper_at(Element *parent, Text path, Arena *arena)
{
	for (size_t depth = 2;; depth++) {
		const char *slash = memchr(path.ptr, '/', path.len);
		Text name = fx_slice(path, 0, slash ? (size_t)(slash - path.ptr) : path.len);
		Element *child = parent->first;

		if (depth + 2 > FX_MAX_DEPTH)
			fx_usage("--nest goes deeper than the limit of %d", FX_MAX_DEPTH);
		while (child && !(child->col == FX_NONE && fx_equal(child->name, name)))
			child = child->next;
		if (!child) {
			child = fx_arena_alloc(arena, sizeof *child);
			*child = (Element){ .name = name, .col = FX_NONE, .parent = parent };
			place(parent, child);
		}
		if (!slash)
			return child;
		parent = child;
		path = fx_slice(path, name.len + 1, path.len);
	}
}

static void
nest(Element *row, Element *leaves, Header header, const char *spec, Arena *arena)
{
	const char *colon = strchr(spec, ':');

	if (!colon)
		fx_usage("--nest takes NAME:COLS, as in address:street,city, not %s",
		    fx_show(fx_text(spec)));

	Element *wrapper = wrapper_at(row, (Text){ spec, (size_t)(colon - spec) }, arena);
	Columns columns = fx_columns(header, colon + 1);
	for (size_t i = 0; i < columns.count; i++) {
		Element *leaf = &leaves[columns.at[i]];

		if (leaf->placed)
			fx_usage("--nest names column %s twice", fx_show(leaf->name));
		leaf->parent = wrapper;
		place(wrapper, leaf);
	}
	free(columns.at);
}

/* A wrapper stands where the first of its columns stood. */
static void
plan_row(Element *row, Header header, const WriteOptions *options, Arena *arena)
{
	Element *leaves = fx_arena_alloc(arena, header.ncols * sizeof *leaves);

	for (size_t col = 0; col < header.ncols; col++)
		leaves[col] = (Element){ .name = header.names[col], .col = col, .parent = row };
	for (size_t i = 0; i < options->nnests; i++)
		nest(row, leaves, header, options->nests[i], arena);
	for (Element *wrapper; (wrapper = row->first);) {
		row->first = wrapper->next;
		wrapper->next = row->last = nullptr;
		wrapper->placed = false;
	}
	for (size_t col = 0; col < header.ncols; col++) {
		Element *top = &leaves[col];

		while (top->parent != row)
			top = top->parent;
		place(row, top);
	}
}

static void
add_column(Xml *xml, size_t col, Text open, Text close)
{
	Buffer null = {};

	if (xml->options->null.ptr) {
		fx_append(&null, open);
		fx_append_spelled(&null, &fx_xml_escaping, xml->options->null);
		fx_append(&null, close);
	}
	fx_markup_column(&xml->markup, col, (Tags){ open, close, fx_contents(&null), false });
	free(null.ptr);
}

static void
add_element(Xml *xml, const Element *element, Header *siblings)
{
	char *name = element_name(element->name);
	size_t unique = fx_add_column(siblings, fx_text(name));
	char *open = fx_format("<%s>", siblings->names[unique].ptr);
	char *close = fx_format("</%s>", siblings->names[unique].ptr);
	Header children = {};

	if (element->col != FX_NONE) {
		add_column(xml, element->col, fx_text(open), fx_text(close));
	} else {
		fx_markup_text(&xml->markup, fx_text(open));
		for (const Element *child = element->first; child; child = child->next)
			add_element(xml, child, &children);
		fx_markup_text(&xml->markup, fx_text(close));
	}
	fx_free_header(&children);
	free(name);
	free(open);
	free(close);
}

/* The first character that XML cannot hold even as a reference, or -1. */
static int
forbidden_character(Text value)
{
	int code = -1;

	for (size_t at = 0; at < value.len && code < 0; at++)
		code = fx_forbidden_in_xml(fx_slice(value, at, value.len));
	return code;
}

/* Written so that the compiler makes vector code of it. */
static bool
may_be_forbidden(Text rows)
{
	const uint8_t *bytes = (const uint8_t *)rows.ptr;
	uint8_t found = 0;
	size_t at = 0;

	for (; at + FX_WORD <= rows.len; at += FX_WORD)
		for (size_t i = 0; i < FX_WORD; i++) {
			uint8_t byte = bytes[at + i], next = bytes[at + i + 1];

			found |= ((byte < ' ') & (byte != '\t') & (byte != '\n')) |
			         ((byte == '\\') & (next == 'x')) |
			         ((byte == 0xEF) & (next == 0xBF));
		}
	rows = fx_slice(rows, at, rows.len);
	return found || forbidden_character(rows) >= 0 || memmem(rows.ptr, rows.len, "\\x", 2);
}

static void
refuse_forbidden(const Xml *xml, const Batch *batch, size_t row, size_t col, Arena *arena)
{
	Text rest = fx_field(batch, row, col), field = rest;
	int code = -1;

	for (Text piece; code < 0 && (piece = fx_next_piece(&rest)).len > 0; fx_arena_reset(arena))
		code = forbidden_character(fx_unescape(piece, arena));
	if (code >= 0)
		fx_die_at(fx_origin(batch, row),
		    "%s: %s has U+%04X, which XML cannot hold; remove it with sub() in fxmap",
		    xml->markup.header.names[col].ptr,
		    fx_show(fx_unescape(fx_next_piece(&field), arena)), code);
}

static void
put_rows(Encoder *encoder, const Batch *batch)
{
	Xml *xml = (Xml *)encoder;

	if (may_be_forbidden(fx_rows(batch, 0, batch->nrows))) {
		Arena arena = {};

		for (size_t row = 0; row < batch->nrows; row++)
			for (size_t col = 0; col < batch->ncols; col++)
				refuse_forbidden(xml, batch, row, col, &arena);
		fx_arena_free(&arena);
	}
	fx_put_marked_up(xml->out, &xml->markup, batch);
}

static void
finish(Encoder *encoder)
{
	Xml *xml = (Xml *)encoder;

	fx_appendf(&xml->out->buf, "</%s>", xml->root);
	fx_append(&xml->out->buf, xml->eol);
	fx_free_markup(&xml->markup);
	free(xml->root);
	free(xml);
}

Encoder *
fx_write_xml(Writer *out, Header header, const WriteOptions *options)
{
	Xml *xml = fx_alloc(1, sizeof *xml);
	Element row = { .name = fx_text(options->row ? options->row : "row"), .col = FX_NONE };
	Header siblings = {};
	Arena plan = {};

	*xml = (Xml){ .encoder = { .put = put_rows, .finish = finish },
		.out = out,
		.options = options,
		.eol = options->eol.ptr ? options->eol : FX_TEXT("\n"),
		.root = element_name(fx_text(options->root ? options->root : "rows")),
		.markup = { .escaping = &fx_xml_escaping, .header = header } };
	if (forbidden_character(options->null) >= 0)
		fx_usage("XML cannot hold --null %s", fx_show(options->null));
	plan_row(&row, header, options, &plan);
	fx_markup_text(&xml->markup, FX_TEXT("  "));
	add_element(xml, &row, &siblings);
	fx_markup_text(&xml->markup, xml->eol);
	fx_free_header(&siblings);
	fx_arena_free(&plan);

	/* iconv's //TRANSLIT and the like are no part of an encoding's name. */
	const char *encoding = options->encoding ? options->encoding : "UTF-8";
	fx_appendf(&out->buf, "<?xml version=\"1.0\" encoding=\"%.*s\"?>",
	    (int)strcspn(encoding, "/"), encoding);
	fx_append(&out->buf, xml->eol);
	fx_appendf(&out->buf, "<%s>", xml->root);
	fx_append(&out->buf, xml->eol);
	return &xml->encoder;
}
