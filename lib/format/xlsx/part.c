#include <stdlib.h>
#include <strings.h>

#include "file/unpack.h"
#include "format/xlsx/part.h"

static const char *
without_prefix(const char *name)
{
	for (const char *at = name; *at; at++)
		if (*at == ':')
			return at + 1;
	return name;
}

uint64_t
fx_part_number(const char *digits)
{
	uint64_t number = 0;

	if (!digits || !*digits)
		return UINT64_MAX;
	for (; *digits; digits++) {
		if (*digits < '0' || *digits > '9' || number > UINT32_MAX)
			return UINT64_MAX;
		number = 10 * number + (uint64_t)(*digits - '0');
	}
	return number;
}

void
fx_collect_string(Part *part, const char *name)
{
	if (strcmp(name, "t") == 0)
		part->collecting = !part->phonetic;
	else if (strcmp(name, "rPh") == 0 || strcmp(name, "r") == 0)
		part->phonetic = name[1] != '\0';
}

static bool
is_item(const Part *part, const char *name)
{
	return part->depth == part->kind->item_depth && strcmp(name, part->kind->item) == 0;
}

static void
on_start(void *state, const char *tag, const char **attributes)
{
	Part *part = state;
	const char *name = without_prefix(tag);

	if (++part->depth > FX_MAX_DEPTH)
		fx_damaged(part, "it is nested deeper than the limit of %d", FX_MAX_DEPTH);
	if (!part->item_tag && is_item(part, name))
		part->item_tag = fx_string(fx_text(tag));
	part->kind->start(part, name, attributes);
}

static void
on_end(void *state, const char *tag)
{
	Part *part = state;
	const char *name = without_prefix(tag);

	part->collecting = false;
	if (part->kind->end && !part->expat.stopped)
		part->kind->end(part, name);
	if (is_item(part, name))
		part->between_items = fx_expat_offset(&part->expat, true) == part->expat.len;
	part->depth--;
}

static void
on_text(void *state, const char *bytes, int len)
{
	Part *part = state;

	if (!part->collecting)
		return;
	fx_append(&part->text, (Text){ bytes, (size_t)len });
	if (part->text.len > FX_BLOCK && part->text.len > fx_max_record())
		fx_damaged(part, "a cell is longer than the limit of %zu bytes (FX_MAX_RECORD)",
		    fx_max_record());
}

static void
on_doctype(void *state, [[maybe_unused]] const char *name, [[maybe_unused]] const char *system_id,
    [[maybe_unused]] const char *public_id, [[maybe_unused]] int subset)
{
	fx_damaged((Part *)state, "it has a DTD, which a workbook may not");
}

static void
start_part(Part *part)
{
	fx_start_expat(&part->expat, nullptr, (Handlers){ on_start, on_end, on_text }, part);
	XML_SetStartDoctypeDeclHandler(part->expat.parser, on_doctype);
}

static void
end_part(Part *part)
{
	XML_ParserFree(part->expat.parser);
	free(part->text.ptr);
	free(part->item_tag);
}

static size_t
cut(const Parser *parser, Text held)
{
	return fx_cut_before(held, fx_text(((const Part *)parser)->item_tag));
}

static void
feed(Parser *parser, Text piece, bool last)
{
	Part *part = (Part *)parser;

	part->between_items = false;
	if (!fx_feed_expat(&part->expat, piece, last) && !parser->done)
		fx_die("%s: the workbook cannot be read (%s: %s)", part->path, part->name,
		    part->expat.reason);
	parser->backlog = fx_expat_backlog(&part->expat);
	if (!parser->ready)
		parser->ready = part->item_tag && !parser->done;
}

static void *
guess(const Parser *parser, Text piece)
{
	const PartKind *kind = ((const Part *)parser)->kind;
	Part *part = kind->spawn((const Part *)parser);

	part->kind = kind;
	part->guessing = true;
	part->depth = kind->item_depth - 2;
	start_part(part);

	bool sound = fx_feed_elements(&part->expat, piece) && part->between_items;
	end_part(part);
	if (sound)
		return part;
	kind->discard(part);
	return nullptr;
}

static bool
adopt(Parser *parser, void *guessed)
{
	Part *part = (Part *)parser;
	bool adopted = part->between_items && part->kind->merge(part, guessed);

	part->kind->discard(guessed);
	return adopted;
}

bool
fx_read_part(Package package, const char *name, Part *part)
{
	Unpacker *zip = fx_unzip(package.fd, package.path);
	bool found = false;
	Packed packed;

	while (!found && fx_unpack_next(zip, &packed))
		found = strcasecmp(packed.path, name) == 0;
	if (found) {
		Window window = { .source = packed.source };

		part->parser = (Parser){ cut, feed, guess, adopt, .line = 1 };
		part->path = package.path;
		part->name = name;
		start_part(part);
		fx_parse_pieces(&window, &part->parser);
		end_part(part);
		free(window.buf.ptr);
	}
	fx_unpack_close(zip);
	return found;
}
