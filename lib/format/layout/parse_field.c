/* An indented line of a layout: NAME [+LINE] [POSITION | /regex/] [TYPE] [CHECKS], or an assert. */
#include <stdlib.h>

#include "format/layout/model.h"

static const char *const checks[] = { "required", "match", "wrap", "hide", "assert" };

Regex *
fx_take_regex(Layout *layout, Place *place, Text *source)
{
	Place start = *place;
	Text pattern = *source = fx_take_slashed(place);
	char *reason;

	if (!pattern.ptr)
		return nullptr;

	Regex *regex = fx_regex(pattern, 0, &reason);
	if (!regex) {
		Text kept = fx_arena_copy(&layout->arena, fx_text(reason));

		free(reason);
		fx_layout_error(start, "%.*s", (int)kept.len, kept.ptr);
	}
	return regex;
}

Field *
fx_new_field(Block *block, Text name, Place place)
{
	if (block->nfields == FX_MAX_COLUMNS)
		fx_layout_error(place, "there are more than %d fields", FX_MAX_COLUMNS);
	block->fields =
	    fx_grow(block->fields, &block->fields_cap, block->nfields + 1, sizeof *block->fields);
	block->fields[block->nfields] = (Field){ .place = place, .name = name };
	return &block->fields[block->nfields++];
}

static void
parse_assertion(Block *block, Place *place, size_t field)
{
	Assertion assertion = { .place = *place, .field = field };

	assertion.source = fx_take_rest(place);
	if (assertion.source.len == 0)
		fx_expected(*place, "a condition, such as amount >= 0");
	block->assertions = fx_grow(
	    block->assertions, &block->assertions_cap, block->nassertions + 1, sizeof assertion);
	block->assertions[block->nassertions++] = assertion;
}

/* A named capture of the block's regex may have a line too, for its type and checks. */
static Field *
parse_name(Layout *layout, Block *block, Place *place)
{
	Place start = *place;
	Text name = fx_take_name(place, &layout->arena);

	for (Field *field = block->fields; field < block->fields + block->nfields; field++) {
		if (field->found != FX_BY_CAPTURE)
			break;
		if (!field->declared && fx_equal(field->name, name))
			return field->place = start, field;
	}
	return fx_new_field(block, name, start);
}

static bool
at_digit(Place place)
{
	return fx_next_byte(place) >= '0' && fx_next_byte(place) <= '9';
}

static void
end_word(Place *place, const char *expected)
{
	if (fx_next_word(*place).len > 0)
		fx_expected(*place, expected);
	fx_skip_blanks(place);
}

static void
parse_position(Field *field, Place *place)
{
	field->found = FX_BY_POSITION;
	field->to = fx_take_number(place, "a position", 1, FX_MAX_POSITION);
	field->from = field->to - 1;
	if (fx_take_byte(place, '-'))
		field->to = at_digit(*place) ? fx_take_number(place, "a last position", field->to,
		                                   FX_MAX_POSITION)
		                             : FX_NONE;
	end_word(place, "a position such as 5-11, 5- or 5");
}

static void
parse_source(Layout *layout, Field *field, Place *place)
{
	bool captured = field->found == FX_BY_CAPTURE, below = fx_take_byte(place, '+');
	Text source;

	if (below) {
		field->line = fx_take_number(place, "a line", 0, FX_MAX_BLOCK_LINES - 1);
		end_word(place, "a line such as +1");
	}

	Place start = *place;
	if (at_digit(*place)) {
		parse_position(field, place);
	} else if ((field->regex = fx_take_regex(layout, place, &source))) {
		field->found = FX_BY_REGEX;
		field->any_line = !below;
		if (fx_regex_captures(field->regex) != 1)
			fx_layout_error(start,
			    "expected a regex with one capture in ( ), found %zu; (?: ) does not capture",
			    fx_regex_captures(field->regex));
	} else if (below) {
		fx_expected(*place, "a position such as 5-11, or a /regex/");
	}
	if (captured && field->found != FX_BY_CAPTURE)
		fx_layout_error(start, "expected a type or a check: the block's regex captures %s",
		    fx_show(field->name));
}

static bool
is_check(Text word)
{
	for (size_t i = 0; i < FX_COUNT(checks); i++)
		if (fx_equal(word, fx_text(checks[i])))
			return true;
	return false;
}

/* In quotes, or else all the words up to a check. */
static Text
take_type_argument(Place *place)
{
	Text quoted = fx_take_quoted(place);
	size_t start = place->at;

	if (quoted.ptr)
		return quoted;
	while (fx_next_byte(*place) && !is_check(fx_next_word(*place)))
		fx_take_word(place);
	return fx_trim(fx_slice(place->line, start, place->at));
}

static void
parse_type(Field *field, Place *place)
{
	field->type = fx_type_named(fx_next_word(*place));
	if (field->type.id == FX_UNTYPED)
		return;
	fx_take_word(place);
	if (!fx_type_takes_argument(field->type))
		return;

	Place start = *place;
	field->type_argument = take_type_argument(place);
	if (field->type_argument.len == 0 && field->type.id == FX_TYPE_DATE)
		return;
	if (field->type_argument.len == 0)
		fx_expected(start, "the number of implied decimals");

	const char *reason = fx_set_type_argument(&field->type, field->type_argument);
	if (reason)
		fx_layout_error(start, "%s %s", fx_show(field->type_argument), reason);
}

static void
parse_check(Layout *layout, Block *block, Field *field, Place *place)
{
	Place start = *place;

	if (fx_take_keyword(place, "required")) {
		field->required = true;
	} else if (fx_take_keyword(place, "hide")) {
		field->hidden = true;
	} else if (fx_take_keyword(place, "wrap")) {
		if (block->kind == FX_PAGE || block->kind == FX_END || block->repeats > 0)
			fx_layout_error(
			    start, "wrap is not for a page, an end, or a row with across");
		field->wrap = block->wraps = true;
	} else if (fx_take_keyword(place, "assert")) {
		parse_assertion(block, place, (size_t)(field - block->fields));
	} else if (!field->match && fx_take_keyword(place, "match")) {
		if (!(field->match = fx_take_regex(layout, place, &field->match_source)))
			fx_expected(*place, "a /regex/");
	} else if (field->type.id == FX_UNTYPED && fx_type_named(fx_next_word(*place)).id) {
		parse_type(field, place);
	} else {
		fx_expected(*place,
		    field->type.id != FX_UNTYPED
		        ? "required, match, assert, wrap or hide"
		        : "a type (text, int, number, money, date, implied) or required, match, assert, wrap or hide");
	}
}

void
fx_parse_field(Layout *layout, Block *block, Place *place)
{
	if (block->kind == FX_IGNORE)
		fx_layout_error(*place, "expected a block: ignore has no fields, though page may");
	if (fx_take_keyword(place, "assert")) {
		parse_assertion(block, place, FX_NONE);
		return;
	}

	Field *field = parse_name(layout, block, place);
	field->declared = true;
	parse_source(layout, field, place);
	while (fx_next_byte(*place))
		parse_check(layout, block, field, place);
}
