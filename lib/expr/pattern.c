/* Regular expressions: =~, !~ and sub(). */
#include <stdlib.h>

#include "expr/node.h"
#include "value/characters.h"

/* A replacement is a run of these. */
typedef struct {
	Text text;
	size_t capture; /* that follows the text, or FX_NONE */
} Piece;

typedef struct {
	const Regex *regex;
	size_t npieces; /* none if the replacement is data, to be put in as it is */
	Piece pieces[];
} Substitution;

/* A runaway ends the run, so no time is spent on the rows after it. */
static bool
is_doomed(Rows rows, size_t i)
{
	return rows.at[i] >= rows.evaluation->fatal_row;
}

static bool
matched(Match match, const Regex *regex, Rows rows, size_t i)
{
	if (match == FX_RUNAWAY)
		fx_add_fault(rows.evaluation, rows.at[i], fx_runaway_reason(regex), true);
	return match == FX_MATCH;
}

static void
search(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	const Regex *regex = node->data;
	uint32_t places[FX_VECTOR];
	size_t count = fx_sift_subjects(regex, in->texts, rows.count, places);

	memset(out->truths, !node->mode, rows.count);
	for (const uint32_t *i = places; i < places + count && !is_doomed(rows, *i); i++)
		out->truths[*i] =
		    matched(fx_match(regex, in->texts[*i]), regex, rows, *i) == node->mode;
}

static void
append_replacement(Composer *made, const Substitution *sub, const Text *groups, Text data)
{
	if (sub->npieces == 0)
		fx_compose(made, data);
	for (const Piece *piece = sub->pieces; piece < sub->pieces + sub->npieces; piece++) {
		fx_compose(made, piece->text);
		if (piece->capture != FX_NONE)
			fx_compose(made, groups[piece->capture]);
	}
}

/* As in sed, an empty match straight after another match is passed over. */
static Text
substituted(const Node *node, Rows rows, const Vector *in, size_t i, Text *groups)
{
	const Substitution *sub = node->data;
	Composer *made = &rows.evaluation->composer;
	Text text = in->texts[i];
	size_t from = 0, copied = 0;
	bool any = false;

	while (from <= text.len && fx_composed_len(made) <= rows.evaluation->max_text &&
	       matched(fx_match_groups(sub->regex, text, from, groups), sub->regex, rows, i)) {
		size_t start = (size_t)(groups->ptr - text.ptr), end = start + groups->len;

		if (!any || end > copied) {
			fx_compose(made, fx_slice(text, copied, start));
			append_replacement(made, sub, groups, in[1].texts[i]);
		}
		any = true;
		copied = end;
		if (end > from)
			from = end;
		else
			from += end < text.len ? fx_character_len(text.ptr[end]) : 1;
	}
	if (!any)
		return text;
	fx_compose(made, fx_slice(text, copied, text.len));
	return fx_composed_value(rows, i, node);
}

static void
substitute(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	const Substitution *sub = node->data;
	Text *groups = fx_arena_alloc(
	    &rows.evaluation->arena, (fx_regex_captures(sub->regex) + 1) * sizeof *groups);

	for (size_t i = 0; i < rows.count; i++)
		out->texts[i] = in->texts[i].ptr && !is_doomed(rows, i)
		                    ? substituted(node, rows, in, i, groups)
		                    : FX_NULL;
}

/* PCRE2 reads a string's backslashes itself, so that none has to be doubled. */
static Regex *
compile_regex(Compiler *c, Node *arg)
{
	Text pattern =
	    arg->quoted.ptr ? arg->quoted : fx_fixed_text(c, arg, "a regular expression");
	char *reason;
	Regex *regex = fx_regex(pattern, 0, &reason);

	if (!regex) {
		Text kept = fx_arena_copy(&c->expr->arena, fx_text(reason));

		free(reason);
		fx_refuse(c, arg->source, "%.*s", (int)kept.len, kept.ptr);
	}
	fx_own(c, (Owned){ .regex = regex });
	return regex;
}

Node *
fx_search(Compiler *c, Node node)
{
	node.step = search;
	node.kind = FX_TRUTH;
	node.data = compile_regex(c, node.args[1]);
	node.args[0] = fx_as(c, node.args[0], FX_CELL);
	node.nargs = 1;
	return fx_node(c, node);
}

/* The length of the $1, \1 or ${name} at the front, or 0. */
static size_t
reference_len(Text text)
{
	if (text.len >= 2 && (*text.ptr == '$' || *text.ptr == '\\') && text.ptr[1] >= '0' &&
	    text.ptr[1] <= '9')
		return 2;

	const char *end =
	    fx_starts(text, FX_TEXT("${")) ? memchr(text.ptr, '}', text.len) : nullptr;
	return end ? (size_t)(end + 1 - text.ptr) : 0;
}

static size_t
resolve(Compiler *c, const Node *arg, const Regex *regex, Text reference)
{
	Text name = reference.len == 2 ? fx_slice(reference, 1, 2)
	                               : fx_slice(reference, 2, reference.len - 1);
	Decimal number;
	bool numbered = fx_parse_short_decimal(name, &number) && number.scale == 0;

	for (size_t capture = 0; capture <= fx_regex_captures(regex) && name.len > 0; capture++)
		if (numbered ? number.units == capture
		             : fx_equal(name, fx_capture_name(regex, capture)))
			return capture;
	fx_refuse(c, arg->source, "the regular expression has no capture %s; write $$ for a dollar",
	    fx_show(reference));
}

static Node *
build_sub(Compiler *c, Node node)
{
	Node *with = node.args[2];
	Text rest = with->quoted.ptr ? with->text : FX_TEXT("");
	Substitution *sub = fx_keep(c, sizeof *sub + (rest.len + 1) * sizeof *sub->pieces);

	sub->regex = compile_regex(c, node.args[1]);
	while (rest.len > 0) {
		Piece piece = { { rest.ptr, 0 }, FX_NONE };
		size_t len = 0;

		while (
		    rest.len > 0 && !fx_starts(rest, FX_TEXT("$$")) && !(len = reference_len(rest)))
			rest = fx_slice(rest, 1, rest.len), piece.text.len++;
		if (len > 0)
			piece.capture = resolve(c, with, sub->regex, fx_slice(rest, 0, len));
		else if (rest.len > 0)
			len = 2, piece.text.len++;
		rest = fx_slice(rest, len, rest.len);
		sub->pieces[sub->npieces++] = piece;
	}
	node.data = sub;
	node.args[1] = with;
	node.nargs = 2;
	return fx_node(c, node);
}

const Function fx_pattern_functions[] = {
	{ "sub", "TEXT, REGEX, REPLACEMENT", "ttt", FX_CELL, substitute, 0, build_sub },
	{},
};
