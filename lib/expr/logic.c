/* Conditions and choices. Each argument is run only on the rows that need it. */
#include "expr/node.h"

/* Some of a node's rows, and the place of each in its vector. */
typedef struct {
	uint32_t at[FX_VECTOR], places[FX_VECTOR];
	size_t count;
} Subset;

static void
choose_where(Subset *subset, Rows rows, const bool *flags, bool wanted)
{
	size_t count = 0;

	for (size_t i = 0; i < rows.count; i++) {
		subset->at[count] = rows.at[i];
		subset->places[count] = (uint32_t)i;
		count += flags[i] == wanted;
	}
	subset->count = count;
}

static void
narrow(Subset *subset, const bool *flags, bool wanted)
{
	size_t count = 0;

	for (size_t i = 0, end = subset->count; i < end; i++) {
		subset->at[count] = subset->at[i];
		subset->places[count] = subset->places[i];
		count += flags[i] == wanted;
	}
	subset->count = count;
}

/* Leaves the values in out[1] too. */
static void
run_on(const Node *arg, const Subset *subset, Rows rows, Vector *out)
{
	fx_run(arg, (Rows){ rows.evaluation, subset->at, subset->count }, out + 1);
	fx_place_values(arg->kind, out, out + 1, subset->places, subset->count);
}

/* The first argument needs every row, and so is run as it stands. */
static void
junction(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	Subset open;

	fx_run(node->args[0], rows, out);
	choose_where(&open, rows, out->truths, !node->mode);
	for (size_t arg = 1; arg < node->nargs && open.count > 0; arg++) {
		if (arg > 1)
			narrow(&open, in->truths, !node->mode);
		run_on(node->args[arg], &open, rows, out);
	}
}

static void
negate(const Node *, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++)
		out->truths[i] = !in->truths[i];
}

static void
choose(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	bool truths[FX_VECTOR];
	Subset subset;

	fx_run(node->args[0], rows, out + 1);
	memcpy(truths, in->truths, rows.count);
	for (size_t arg = 1; arg <= 2; arg++) {
		choose_where(&subset, rows, truths, arg == 1);
		run_on(node->args[arg], &subset, rows, out);
	}
}

/* With `only_null`, the empty string counts as a value. */
static void
find_missing(Kind kind, const Vector *values, size_t count, bool only_null, bool *missing)
{
	for (size_t i = 0; i < count; i++) {
		if (kind == FX_NUMBER)
			missing[i] = fx_is_null_decimal(values->numbers[i]);
		else if (kind == FX_DATE)
			missing[i] = !values->dates[i].parts;
		else if (kind == FX_TRUTH)
			missing[i] = false;
		else
			missing[i] = only_null ? !values->texts[i].ptr : values->texts[i].len == 0;
	}
}

static void
coalesce(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	bool missing[FX_VECTOR];
	Subset open;

	fx_run(node->args[0], rows, out);
	find_missing(node->kind, out, rows.count, false, missing);
	choose_where(&open, rows, missing, true);
	for (size_t arg = 1; arg < node->nargs && open.count > 0; arg++) {
		run_on(node->args[arg], &open, rows, out);
		find_missing(node->kind, in, open.count, false, missing);
		narrow(&open, missing, true);
	}
}

static void
test_missing(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	find_missing(node->args[0]->kind, in, rows.count, node->mode, out->truths);
}

Node *
fx_junction(Compiler *c, Node node)
{
	for (size_t arg = 0; arg < node.nargs; arg++)
		node.args[arg] = fx_as(c, node.args[arg], FX_TRUTH);
	node.step = junction;
	node.kind = FX_TRUTH;
	node.lazy = true;
	return fx_node(c, node);
}

Node *
fx_negation(Compiler *c, Node node)
{
	node.args[0] = fx_as(c, node.args[0], FX_TRUTH);
	node.step = negate;
	node.kind = FX_TRUTH;
	return fx_node(c, node);
}

/* Alternatives of one kind keep it. Mixed ones become cells, and so keep their spelling. */
static Node *
build_choice(Compiler *c, Node node, size_t first)
{
	bool settled = false;

	for (size_t arg = first; arg < node.nargs; arg++) {
		if (fx_is_null_constant(node.args[arg]))
			continue;
		node.kind =
		    !settled || node.kind == node.args[arg]->kind ? node.args[arg]->kind : FX_CELL;
		settled = true;
	}
	for (size_t arg = first; arg < node.nargs; arg++)
		node.args[arg] = fx_as(c, node.args[arg], node.kind);
	node.lazy = true;
	return fx_node(c, node);
}

static Node *
build_if(Compiler *c, Node node)
{
	Node *args[] = { node.args[0], node.args[1],
		node.nargs > 2 ? node.args[2]
		               : fx_text_constant(c, node.source, FX_CELL, FX_NULL) };

	node.args = args;
	node.nargs = FX_COUNT(args);
	return build_choice(c, node, 1);
}

static Node *
build_coalesce(Compiler *c, Node node)
{
	return build_choice(c, node, 0);
}

static Node *
build_missing(Compiler *c, Node node)
{
	if (node.nargs == 0)
		return fx_text_constant(c, node.source, FX_CELL, FX_NULL);
	if (node.args[0]->spelling)
		node.args[0] = node.args[0]->spelling;
	return fx_node(c, node);
}

const Function fx_logic_functions[] = {
	{ "if", "CONDITION, THEN[, ELSE]", "caA", FX_CELL, choose, 0, build_if },
	{ "coalesce", "VALUE, ...", "a+", FX_CELL, coalesce, 0, build_coalesce },
	{ "empty", "VALUE", "a", FX_TRUTH, test_missing, false, build_missing },
	{ "null", "[VALUE]", "A", FX_TRUTH, test_missing, true, build_missing },
	{},
};
