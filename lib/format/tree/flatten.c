#include <inttypes.h>
#include <stdlib.h>

#include "format/tree/flatten.h"

/* An ancestor's attribute, in `held`. Its field follows it. */
typedef struct {
	Node *node;
	size_t len;
} Held;

void
fx_start_flattening(Flattener *flat, const char *path, const char *row)
{
	flat->parser.line = flat->place.line = 1;
	flat->path = path;
	flat->outline = fx_outline(row);
	flat->level = flat->levels;
	flat->deepest = flat->levels + FX_MAX_DEPTH;
	*flat->level = (Level){ .node = flat->outline.document, .visit = ++flat->nvisits };
	flat->max_record = fx_max_record();
	flat->original = FX_NONE;
	flat->keeps_originals = fx_rejecting();
}

void
fx_free_flattener(Flattener *flat)
{
	fx_free_outline(&flat->outline);
	fx_free_rows(&flat->rows);
	fx_free_parking(&flat->parking);
	free(flat->held.ptr);
}

static void
check_size(Flattener *flat, size_t bytes)
{
	if (flat->outline.too_wide)
		flat->problem = FX_TOO_WIDE;
	else if (bytes > flat->max_record)
		flat->problem = FX_TOO_LONG;
}

/* Notes that a child occurs. Within a record, returns the node for this repeat of it. */
static inline Node *
occur(Flattener *flat, Node *child)
{
	if (child->visit != flat->level->visit) {
		child->visit = flat->level->visit;
		return child->latest = child;
	}
	if (flat->record)
		return child->latest = fx_next_repeat(&flat->outline, child->latest);
	child->list = !child->attribute;
	return child;
}

/* The piece of a guess, which may have to be parsed again, is never long enough to be used up. */
static void
add_to_long_record(Flattener *flat, Text value)
{
	Place *place = &flat->place;
	bool in_piece = (uintptr_t)value.ptr - (uintptr_t)place->piece.ptr < place->piece.len;

	if (place->piece.len > FX_LONG && !flat->keeps_originals)
		fx_release_before(place,
		    in_piece ? (size_t)(value.ptr - place->piece.ptr) : flat->offset(flat, false));
	if (value.len > FX_LONG && !(in_piece ? flat->keeps_originals : flat->keeps_values))
		fx_move_escaped(&flat->rows.text, value);
	else
		fx_append_escaped(&flat->rows.text, value);
	fx_append_byte(&flat->rows.text, '\t');
}

static inline void
add_value(Flattener *flat, Node *node, Text value, bool blank)
{
	if (node->col == FX_NONE)
		fx_give_column(&flat->outline, node);
	node->filled |= !blank;
	fx_add_id(&flat->rows, node->col);
	if (flat->rows.text.len + value.len > FX_LONG_TEXT && value.ptr)
		add_to_long_record(flat, value);
	else
		fx_put_value(&flat->rows.text, value);
	check_size(flat, flat->rows.text.len - flat->record_start);
}

static void
begin_record(Flattener *flat, const Node *node)
{
	size_t offset = flat->offset(flat, false);

	flat->record = flat->level;
	flat->record->node = flat->outline.record;
	flat->record_node = node;
	flat->record_start = flat->rows.text.len;
	flat->aside_start = flat->rows.asides.len;
	flat->record_line = fx_line_at(&flat->place, offset);
	if (flat->keeps_originals)
		flat->original = offset;
	if (!flat->model)
		flat->model = node;
}

static void
keep_original(Flattener *flat, size_t end)
{
	if (flat->original >= end)
		return;
	fx_append(&flat->rows.asides, fx_slice(flat->place.piece, flat->original, end));
	check_size(flat, flat->rows.asides.len - flat->aside_start);
}

static void
end_record(Flattener *flat)
{
	size_t end = flat->offset(flat, true);

	keep_original(flat, end);
	flat->original = FX_NONE;
	fx_end_row(&flat->rows, flat->record_line, false);
	flat->nrecords++;
	flat->between = end == flat->place.piece.len ? flat->record_node : nullptr;
	flat->record = nullptr;
	if (!flat->holding)
		fx_settle(flat);
}

void
fx_settle(Flattener *flat)
{
	if (flat->rows.text.len + flat->rows.notes.len + flat->rows.asides.len >= FX_BLOCK)
		fx_park(&flat->parking, &flat->rows, 0);
}

void
fx_enter(Flattener *flat, Node *child)
{
	if (flat->level == flat->deepest) {
		flat->problem = FX_TOO_DEEP;
		return;
	}

	Node *node = occur(flat, child);
	*++flat->level = (Level){ node, nullptr, ++flat->nvisits, flat->rows.ids.len,
		flat->held.len, flat->nrecords };
	if (!flat->record && node->is_record)
		begin_record(flat, node);
	check_size(flat, 0);
}

void
fx_attribute(Flattener *flat, Node *child, Text value)
{
	Buffer *held = &flat->held;
	size_t start = held->len;

	if (flat->record) {
		add_value(flat, occur(flat, child), value, !value.ptr);
		return;
	}
	fx_reserve(held, sizeof(Held));
	held->len += sizeof(Held);
	fx_put_value(held, value);
	memcpy(held->ptr + start, &(Held){ child, held->len - start - sizeof(Held) }, sizeof(Held));
	check_size(flat, held->len);
}

/* Gives an ancestor's attributes to the records that it held. */
static void
copy_down(Flattener *flat, const Level *level)
{
	uint64_t count = flat->nrecords - level->nrecords;
	Held held;

	for (size_t at = level->held_len; count > 0 && at < flat->held.len; at += held.len) {
		memcpy(&held, flat->held.ptr + at, sizeof held);
		at += sizeof held;
		if (held.node->col == FX_NONE)
			fx_give_column(&flat->outline, held.node);
		fx_spread(&flat->rows, &flat->parking, count, held.node->col,
		    (Text){ flat->held.ptr + at, held.len - 1 });
	}
	flat->left_out |= count == 0 && flat->held.len > level->held_len && level->node->depth > 1;
	flat->held.len = level->held_len;
	check_size(flat, 0);
}

void
fx_leave(Flattener *flat, Text value, bool blank)
{
	Level *level = flat->level--;

	if (!flat->record) {
		level->node->filled |= !blank;
		flat->left_out |= !blank;
		copy_down(flat, level);
		return;
	}
	if (!blank || flat->rows.ids.len == level->ids_len)
		add_value(flat, level->node, value, blank);
	if (level == flat->record)
		end_record(flat);
}

void
fx_begin_piece(Flattener *flat, Text piece)
{
	flat->place = (Place){ .piece = piece, .line = flat->parser.line };
	flat->between = nullptr;
	if (flat->original != FX_NONE)
		flat->original = 0;
}

void
fx_end_piece(Flattener *flat)
{
	keep_original(flat, flat->place.piece.len);
	flat->parser.breadth = flat->outline.nnodes;
	flat->parser.line = fx_line_at(&flat->place, flat->place.piece.len);
}

void
fx_refuse_problem(Flattener *flat, size_t offset)
{
	uint64_t line = fx_line_at(&flat->place, offset);
	const char *hint = "--row may choose smaller records";

	if (flat->problem == FX_TOO_LONG)
		fx_record_too_long(flat->path, flat->record ? flat->record_line : line, hint);
	if (flat->problem == FX_TOO_WIDE)
		fx_die("%s:%" PRIu64 ": more columns than the limit of %d; %s", flat->path, line,
		    FX_MAX_COLUMNS, hint);
	fx_die(
	    "%s:%" PRIu64 ": nested deeper than the limit of %d", flat->path, line, FX_MAX_DEPTH);
}

Node *
fx_start_guess(Flattener *guess, const Flattener *real)
{
	Outline *outline = &guess->outline;
	Node *model = fx_child(outline, outline->document, real->model->name, false);

	model->is_record = true;
	guess->model = model;
	guess->deepest -= real->model->depth - 1;
	guess->holding = true;
	return model;
}

bool
fx_adopt_guess(Flattener *flat, Flattener *guess)
{
	if (flat->between != flat->model)
		return false;
	fx_park(&flat->parking, &flat->rows, 0);
	fx_merge_outline(&flat->outline, &guess->outline, &guess->rows);
	check_size(flat, 0);
	if (flat->problem)
		fx_refuse_problem(flat, 0);
	fx_park(&flat->parking, &guess->rows, flat->parser.line - 1);
	flat->parser.breadth = flat->outline.nnodes;
	flat->nrecords += guess->nrecords;
	flat->left_out |= guess->left_out;
	flat->parser.line += guess->parser.line - 1;
	return true;
}
