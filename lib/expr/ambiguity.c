/* A column may have any name, so some of the source may be both a name and something else. */
#include "expr/node.h"

/* Flags for an offset in the source. */
enum { BEGINS = 1, BEGINS_IN_AGGREGATE = 2, ENDS = 4 };

void
fx_note_value_begins(Compiler *c)
{
	c->edges[c->token.source.ptr - c->expr->source.ptr] |=
	    c->in_aggregate ? BEGINS_IN_AGGREGATE : BEGINS;
}

void
fx_note_value_ended(Compiler *c)
{
	c->edges[c->taken - c->expr->source.ptr] |= ENDS;
}

/* Whether a name, written bare, would be several tokens, and more than a number with its sign. */
static bool
is_compound(Text name)
{
	Numeral numeral;
	size_t start = *name.ptr == '$';
	char last = name.ptr[name.len - 1];

	if ((*name.ptr == '[' && last == ']') || (*name.ptr == last && strchr("\"'", last)))
		return false;
	return fx_name_end(name, start) < name.len && fx_parse_numeral(name, &numeral);
}

static bool
is_balanced(Text text)
{
	long depth = 0;

	for (size_t at = 0; at < text.len && depth >= 0; at++)
		depth += (text.ptr[at] == '(') - (text.ptr[at] == ')');
	return depth == 0;
}

static void
refuse_spelled_out(Compiler *c, Header header, int begins)
{
	Text source = c->expr->source;

	for (const Text *name = header.names; name < header.names + header.ncols; name++) {
		if (name->len > source.len || !is_compound(*name) || !is_balanced(*name))
			continue;
		for (size_t from = 0, to = name->len; to <= source.len; from++, to++) {
			Text part = fx_slice(source, from, to);

			if (c->edges[from] & begins && c->edges[to] & ENDS &&
			    fx_equal_nocase(part, *name))
				fx_refuse(c, part,
				    "%s is both a column and an expression; write [%s] for the column, "
				    "or change the spaces in it for the expression",
				    fx_show(part), name->ptr);
		}
	}
}

void
fx_refuse_bare_names(Compiler *c)
{
	if (c->scope->header.ncols > 0)
		refuse_spelled_out(c, c->scope->header, BEGINS);
	if (c->scope->rows && c->scope->rows->header.ncols > 0)
		refuse_spelled_out(c, c->scope->rows->header, BEGINS_IN_AGGREGATE);
}

void
fx_refuse_numbered_column(Compiler *c, const Node *operand)
{
	Text digits = operand->source;

	if (operand->constant && operand->spelling &&
	    fx_exact_column(c->scope->header, digits) != FX_NONE)
		fx_refuse(c, digits,
		    "%s is both a column and a number; write [%.*s] for the column, or +%.*s for the "
		    "number",
		    fx_show(digits), (int)digits.len, digits.ptr, (int)digits.len, digits.ptr);
}
