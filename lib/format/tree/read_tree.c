/* The course of reading XML or JSON: find the records, flatten them, name the columns. */
#include <stdlib.h>

#include "format/tree/flatten.h"

enum { FIRST_LOOK = 16 << 10, LONG_LOOK = 256 << 10 };

/* Looks grow past LONG_LOOK only with what has to be gone through again. */
static size_t
next_look(size_t reach, size_t unfinished)
{
	return fx_min(reach, fx_max(LONG_LOOK, fx_min(unfinished, FX_LARGEST_PIECE)));
}

/* Parses the start of the document, without using it up, until it shows a list or ends. */
static void
survey(Flattener *flat, Window *window)
{
	Parser *parser = &flat->parser;

	for (size_t seen = 0, reach = FIRST_LOOK;
	    !fx_has_lists(&flat->outline) && seen <= fx_max_record();
	    reach += next_look(reach, reach - seen + parser->backlog)) {
		while (window->buf.len < reach && fx_window_fill(window))
			continue;

		bool last = window->buf.len < reach;
		Text piece =
		    fx_slice(fx_contents(&window->buf), seen, fx_min(window->buf.len, reach));

		piece.len = last ? piece.len : parser->cut(parser, piece);
		parser->feed(parser, piece, last);
		seen += piece.len;
		if (last)
			return;
		if (reach - seen + parser->backlog > fx_max_record())
			fx_record_too_long(flat->path, parser->line, nullptr);
	}
}

/* Returns the node that it marks as the records, or NULL if the document has none. */
static const Node *
mark_records(const TreeFormat *format, Flattener *flat, Flattener *scout, Window *window)
{
	survey(scout, window);

	const Node *found = fx_choose_records(&scout->outline, format->xml, flat->path);
	Node *records = found ? fx_copy_path(&flat->outline, found) : nullptr;

	if (records)
		records->is_record = true;
	format->close(scout);
	return records;
}

static void
check_choice(const Flattener *flat, const Node *records)
{
	Buffer path = {};

	fx_confirm_records(&flat->outline, flat->path);
	if (records && flat->left_out) {
		fx_append_path(&path, records);
		fx_notice(
		    "%s: reading --row %s, which leaves out other values", flat->path, path.ptr);
	}
	if (!records && flat->levels->last_child->nchildren > 0)
		fx_notice("%s: it has no records; --row / reads its attributes as one", flat->path);
	free(path.ptr);
}

/* A document may have no records today; but if it has other things, --row is likely mistyped. */
static void
check_row(const Flattener *flat)
{
	for (const Node *node = flat->outline.document; node; node = node->newer)
		if (node->is_record)
			return;
	if (flat->left_out || (flat->outline.nnodes > 3 && flat->levels->last_child->name.len == 0))
		fx_refuse_row(&flat->outline, flat->path);
}

Reader *
fx_read_tree(
    const TreeFormat *format, const Member *member, const ReadOptions *options, const char *row)
{
	Flattener *flat = format->open(member, options, row);
	Window window = { .source = member->source };
	const Node *records = nullptr;

	if (!row)
		records =
		    mark_records(format, flat, format->open(member, options, nullptr), &window);
	fx_parse_pieces(&window, &flat->parser);
	free(window.buf.ptr);
	if (row)
		check_row(flat);
	else
		check_choice(flat, records);
	fx_park(&flat->parking, &flat->rows, 0);

	Reader *reader =
	    fx_replay(&flat->parking, fx_flat_columns(&flat->outline, format->xml, flat->path));
	format->close(flat);
	return reader;
}
