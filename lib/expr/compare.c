/* Comparisons. How two values compare is settled when compiling, by their kinds. */
#include <stdlib.h>

#include "expr/node.h"
#include "value/characters.h"

static bool
is_equality(int relation)
{
	return relation == FX_EQUAL || relation == FX_UNEQUAL;
}

static int
order_of_texts(Text a, Text b)
{
	int order = a.len > 0 && b.len > 0 ? memcmp(a.ptr, b.ptr, fx_min(a.len, b.len)) : 0;

	return order ? (order > 0) - (order < 0) : (a.len > b.len) - (a.len < b.len);
}

static void
equate_texts(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	bool wanted = node->mode == FX_EQUAL;

	for (size_t i = 0; i < rows.count; i++)
		out->truths[i] = fx_same_text(in[0].texts[i], in[1].texts[i]) == wanted;
}

static void
equate_to_text(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	const Text fixed = node->text;
	bool wanted = node->mode == FX_EQUAL;

	if (fixed.len - 1 >= sizeof(uint64_t)) {
		for (size_t i = 0; i < rows.count; i++)
			out->truths[i] = fx_same_text(in->texts[i], fixed) == wanted;
		return;
	}

	const uint64_t word = fx_word_at(fixed, 0);
	for (size_t i = 0; i < rows.count; i++) {
		Text text = in->texts[i];
		bool same = text.ptr && (text.len == fixed.len) &
		                            (fx_word_at((Text){ text.ptr, fixed.len }, 0) == word);

		out->truths[i] = same == wanted;
	}
}

static void
order_texts(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++)
		out->truths[i] =
		    fx_holds(node->mode, order_of_texts(in[0].texts[i], in[1].texts[i]));
}

static void
order_numbers(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		Decimal a = in[0].numbers[i], b = in[1].numbers[i];

		out->truths[i] = !fx_is_null_decimal(a) && !fx_is_null_decimal(b) &&
		                 fx_holds(node->mode, fx_compare_decimals(a, b));
	}
}

static void
order_dates(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		Date a = in[0].dates[i], b = in[1].dates[i];

		out->truths[i] = a.parts && b.parts && fx_holds(node->mode, fx_compare_dates(a, b));
	}
}

static void
order_truths(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++)
		out->truths[i] = fx_holds(node->mode, in[0].truths[i] - in[1].truths[i]);
}

static bool
cells_relate(const Node *node, Rows rows, size_t i, Text a, Text b)
{
	Date dates[2];
	Numeral numerals[2];

	if (!fx_parse_iso(a, &dates[0]) && !fx_parse_iso(b, &dates[1]))
		return fx_holds(node->mode, fx_compare_dates(dates[0], dates[1]));
	if (fx_trim(a).len == 0 || fx_trim(b).len == 0)
		return false;
	if (!fx_parse_numeral(a, &numerals[0]) && !fx_parse_numeral(b, &numerals[1]))
		return fx_holds(node->mode, fx_compare_numerals(&numerals[0], &numerals[1]));
	fx_fault(rows, i, node,
	    "%s and %s are not both numbers or both ISO dates; read them with money(x), date(x, "
	    "FORMAT) or text(x)",
	    fx_show(a), fx_show(b));
	return false;
}

static void
order_cells(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		Text a = in[0].texts[i], b = in[1].texts[i];
		Decimal x, y;

		if (fx_parse_field_decimal(a, &x) && fx_parse_field_decimal(b, &y))
			out->truths[i] = fx_holds(node->mode, fx_compare_decimals(x, y));
		else
			out->truths[i] = cells_relate(node, rows, i, a, b);
	}
}

/* Whether a cell is being ordered against a string that is a date, which had better be ISO. */
static bool
is_date_bound(Compiler *c, const Node *cell, const Node *string)
{
	Date date;

	if (cell->kind != FX_CELL || string->kind != FX_STRING || !string->constant)
		return false;
	if (fx_looks_like_date(string->text))
		fx_refuse(c, string->source,
		    "%s would order as text; write it like \"2024-01-31\", and read the other side "
		    "with date(x, FORMAT)",
		    fx_show(string->text));
	return !fx_parse_iso(string->text, &date);
}

static Kind
common_kind(Compiler *c, const Node *a, const Node *b, int relation)
{
	if (fx_is_null_constant(a) || fx_is_null_constant(b))
		fx_refuse(c, (fx_is_null_constant(a) ? a : b)->source,
		    "nothing compares with NULL; test for it with null(x) or empty(x)");
	/* As in SQL, where "name" is a column. */
	if (a->quoted.ptr && b->constant && fx_exact_column(c->scope->header, a->text) != FX_NONE)
		fx_refuse(c, a->source,
		    "%s in quotes is text, so no column is compared; write [%.*s]",
		    fx_show(a->text), (int)a->text.len, a->text.ptr);
	if (a->kind > FX_STRING || b->kind > FX_STRING)
		return a->kind > b->kind ? a->kind : b->kind;
	if (is_equality(relation))
		return FX_STRING;
	if (is_date_bound(c, a, b) || is_date_bound(c, b, a))
		return FX_DATE;
	return a->kind == FX_CELL ? b->kind : FX_STRING;
}

static bool
is_empty_string(const Node *node)
{
	return node->quoted.ptr && node->quoted.len == 0;
}

static bool
is_varying_text(const Node *node)
{
	return !node->constant && (fx_is_text(node) || node->spelling);
}

/* The commonest comparisons have loops of their own, with the constant worked in. */
static void
fix_right_side(Compiler *c, Node *node)
{
	const Node *right = node->args[1];

	if (node->step == fx_order_text_and_number && !fx_is_null_decimal(right->number)) {
		fx_fix_bound(c, node);
	} else if (node->step == equate_texts) {
		node->text = right->text;
		node->step = equate_to_text;
		node->nargs = 1;
	}
}

Node *
fx_comparison(Compiler *c, Node node)
{
	static Step *const steps[] = { [FX_CELL] = order_cells,
		[FX_STRING] = order_texts,
		[FX_NUMBER] = order_numbers,
		[FX_DATE] = order_dates,
		[FX_TRUTH] = order_truths };
	Node *a = node.args[0], *b = node.args[1];
	Kind kind = common_kind(c, a, b, node.mode);

	if (is_empty_string(a) || is_empty_string(b))
		kind = FX_STRING;
	node.args = (Node *[]){ fx_as(c, a, kind), fx_as(c, b, kind) };
	node.kind = FX_TRUTH;
	if (kind == FX_NUMBER && is_varying_text(a)) {
		node.args[0] = fx_as(c, a, FX_CELL);
		node.step = fx_order_text_and_number;
	} else if (kind == FX_NUMBER && is_varying_text(b)) {
		node.args[1] = node.args[0];
		node.args[0] = fx_as(c, b, FX_CELL);
		node.mode ^= is_equality(node.mode) ? 0 : FX_UNEQUAL;
		node.step = fx_order_text_and_number;
	} else {
		node.step =
		    kind == FX_STRING && is_equality(node.mode) ? equate_texts : steps[kind];
	}
	if (node.args[1]->constant)
		fix_right_side(c, &node);
	return fx_node(c, node);
}

/* A list of constants, sorted. */
typedef struct {
	size_t count;
	union Member {
		Text text;
		Decimal number;
	} members[];
} Set;

enum { FEW_MEMBERS = 8 };

static int
order_text_members(const void *a, const void *b)
{
	return order_of_texts(*(const Text *)a, *(const Text *)b);
}

static int
order_number_members(const void *a, const void *b)
{
	return fx_compare_decimals(*(const Decimal *)a, *(const Decimal *)b);
}

static void
find_in_texts(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	const Set *set = node->data;

	for (size_t i = 0; i < rows.count; i++) {
		bool found =
		    set->count > FEW_MEMBERS && bsearch(&in->texts[i], set->members, set->count,
		                                    sizeof *set->members, order_text_members);

		for (size_t m = 0; m < set->count && set->count <= FEW_MEMBERS; m++)
			found |= fx_same_text(in->texts[i], set->members[m].text);
		out->truths[i] = found == (node->mode == FX_EQUAL);
	}
}

static void
find_in_numbers(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	const Set *set = node->data;

	for (size_t i = 0; i < rows.count; i++)
		out->truths[i] =
		    !fx_is_null_decimal(in->numbers[i]) &&
		    !bsearch(&in->numbers[i], set->members, set->count, sizeof *set->members,
		        order_number_members) == (node->mode == FX_UNEQUAL);
}

static Node *
build_set(Compiler *c, Node node, Kind kind)
{
	Set *set = fx_keep(c, sizeof *set + node.nargs * sizeof *set->members);

	for (size_t arg = 1; arg < node.nargs; arg++)
		if (kind == FX_NUMBER)
			set->members[set->count++].number = node.args[arg]->number;
		else
			set->members[set->count++].text = node.args[arg]->text;
	qsort(set->members, set->count, sizeof *set->members,
	    kind == FX_NUMBER ? order_number_members : order_text_members);
	node.step = kind == FX_NUMBER ? find_in_numbers : find_in_texts;
	node.kind = FX_TRUTH;
	node.data = set;
	node.args[0] = fx_as(c, node.args[0], kind);
	node.nargs = 1;
	return fx_node(c, node);
}

/* x in (a, b) means x == a or x == b. A list of strings alone, or of numbers, is a set. */
Node *
fx_membership(Compiler *c, Node node)
{
	Node *subject = node.args[0];
	bool texts = fx_is_text(subject), numbers = true;

	for (size_t arg = 1; arg < node.nargs; arg++) {
		const Node *member = node.args[arg];

		texts &= member->constant && fx_is_text(member) && member->text.ptr;
		numbers &= member->constant && member->kind == FX_NUMBER &&
		           !fx_is_null_decimal(member->number);
	}
	if (texts || numbers)
		return build_set(c, node, numbers ? FX_NUMBER : FX_STRING);

	Node comparison = { .source = node.source, .nargs = 2, .mode = node.mode };
	for (size_t arg = 1; arg < node.nargs; arg++) {
		comparison.args = (Node *[]){ subject, node.args[arg] };
		node.args[arg - 1] = fx_comparison(c, comparison);
	}
	node.nargs--;
	node.mode = node.mode == FX_EQUAL;
	return fx_junction(c, node);
}
