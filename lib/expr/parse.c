/*
 * The grammar, loosest first:
 *
 *	or          and {or and}
 *	and         not {and not}
 *	not         not not | comparison
 *	comparison  sum [RELATION sum | [not] in (or, ...)]
 *	sum         product {+|- product}
 *	product     signed {*|/|% signed}
 *	signed      -|+ signed | value
 *	value       NUMBER | STRING | COLUMN | $NAME | NAME(or, ...) | (or)
 */
#include "expr/node.h"

static const struct {
	const char *sign;
	Node *(*build)(Compiler *, Node);
	int mode;
} relations[] = {
	{ "==", fx_comparison, FX_EQUAL },
	{ "!=", fx_comparison, FX_UNEQUAL },
	{ "<", fx_comparison, FX_LESS },
	{ "<=", fx_comparison, FX_LESS | FX_EQUAL },
	{ ">", fx_comparison, FX_GREATER },
	{ ">=", fx_comparison, FX_GREATER | FX_EQUAL },
	{ "=~", fx_search, true },
	{ "!~", fx_search, false },
};

static Node *parse_or(Compiler *);

static bool
sees(const Compiler *c, const char *word)
{
	return (c->token.kind == FX_NAME || c->token.kind == FX_SIGN) &&
	       fx_equal_nocase(c->token.source, fx_text(word));
}

static bool
take(Compiler *c, const char *word)
{
	if (!sees(c, word))
		return false;
	fx_next_token(c);
	return true;
}

[[noreturn]] static void
refuse_token(Compiler *c, const char *wanted)
{
	if (c->token.kind == FX_END)
		fx_refuse(c, c->token.source, "expected %s", wanted);
	fx_refuse(c, c->token.source, "expected %s, not %s", wanted, fx_show(c->token.source));
}

static Text
source_since(const Compiler *c, const char *start)
{
	return (Text){ start, (size_t)(c->taken - start) };
}

static Node *
nested(Compiler *c, Node *(*parse)(Compiler *))
{
	if (++c->depth > FX_MAX_DEPTH)
		fx_refuse(c, c->token.source, "nested deeper than the limit of %d", FX_MAX_DEPTH);

	Node *node = parse(c);
	c->depth--;
	return node;
}

/* The list doubles whenever its length is a power of two. */
static void
add_argument(Compiler *c, Node *node, Node *arg)
{
	size_t count = node->nargs++;

	if ((count & (count - 1)) == 0) {
		Node **args = fx_keep(c, (2 * count + 1) * sizeof *args);

		node->args = count > 0 ? memcpy(args, node->args, count * sizeof *args) : args;
	}
	node->args[count] = arg;
}

static void
parse_arguments(Compiler *c, Node *node)
{
	if (sees(c, ")"))
		return;
	do
		add_argument(c, node, nested(c, parse_or));
	while (take(c, ","));
}

static void
close_list(Compiler *c)
{
	if (!take(c, ")"))
		refuse_token(c, "a comma or )");
}

/* An operation on constants alone is likely a mistake, if one of them could be a column. */
static void
check_operands(Compiler *c, const Node *node)
{
	for (size_t arg = 0; arg < node->nargs; arg++)
		if (!node->args[arg]->constant)
			return;
	for (size_t arg = 0; arg < node->nargs; arg++)
		fx_refuse_numbered_column(c, node->args[arg]);
}

static const char *
aggregate_named(Text name)
{
	static const char *const names[] = { "count", "sum", "avg", "min", "max", "first", "last",
		"distinct", "list" };

	for (size_t i = 0; i < FX_COUNT(names); i++)
		if (fx_equal_nocase(name, fx_text(names[i])))
			return names[i];
	return nullptr;
}

/* What follows a colon is in the syntax of keys, and so is not cut into tokens. */
static Text
take_key_type(Compiler *c)
{
	Text *token = &c->token.source;
	const char *end = c->expr->source.ptr + c->expr->source.len;

	if (!sees(c, ":"))
		return FX_TEXT("");
	while (token->ptr + token->len < end && token->ptr[token->len] != ')')
		token->len++;

	Text type = fx_trim(*token);
	fx_next_token(c);
	return type;
}

static Node *
parse_aggregate(Compiler *c, Text name)
{
	const Scope *scope = c->scope;
	AggregateCall call = { .name = aggregate_named(name) };
	Node list = {};

	if (!scope->aggregate)
		fx_refuse(c, name,
		    "%s() is an aggregate: it is for fxgroup or a layout's end block, and not inside "
		    "another",
		    call.name);
	c->scope = scope->rows;
	c->in_aggregate = true;
	parse_arguments(c, &list);
	if (list.nargs > 0)
		fx_refuse_numbered_column(c, list.args[0]);
	call.key_type = take_key_type(c);
	c->scope = scope;
	c->in_aggregate = false;
	close_list(c);
	call.source = source_since(c, name.ptr);
	call.args = fx_keep(c, list.nargs * sizeof *call.args);
	for (; call.nargs < list.nargs; call.nargs++) {
		Expr *arg = fx_keep(c, sizeof *arg);

		arg->source = list.args[call.nargs]->source;
		call.args[call.nargs] = fx_finish_expr(c, arg, list.args[call.nargs]);
	}

	const char *message = scope->aggregate(scope->context, &call);
	if (message)
		fx_refuse(c, name, "%s", message);
	return fx_input_node(c, call.source, call.input, call.kind);
}

static Node *
parse_call(Compiler *c, Text name)
{
	if (aggregate_named(name))
		return parse_aggregate(c, name);

	const Function *function = fx_function(c, name);
	Node call = {};

	parse_arguments(c, &call);
	check_operands(c, &call);
	close_list(c);
	call.source = source_since(c, name.ptr);
	return fx_call(c, function, call);
}

static Node *
number_node(Compiler *c, Text source)
{
	Node node = { .kind = FX_NUMBER, .source = source };
	const char *reason = fx_parse_decimal(source, &node.number);

	if (reason)
		fx_refuse(c, source, "%s %s; text needs quotes, and such a column [brackets]",
		    fx_show(source), reason);
	node.spelling = fx_text_constant(c, source, FX_CELL, source);
	return fx_constant(c, node);
}

static Node *
string_node(Compiler *c, Token token)
{
	Node *node = fx_text_constant(c, token.source, FX_STRING, fx_token_value(c, token, true));

	node->quoted = fx_token_value(c, token, false);
	return node;
}

static Node *
parse_value(Compiler *c)
{
	Token token = c->token;

	if (take(c, "(")) {
		Node *node = nested(c, parse_or);

		if (!take(c, ")"))
			refuse_token(c, "an operator or )");
		return node;
	}
	if (token.kind == FX_END || token.kind == FX_SIGN || sees(c, "and") || sees(c, "or") ||
	    sees(c, "not"))
		refuse_token(c, "a value");
	fx_next_token(c);
	if (token.kind == FX_DIGITS_TOKEN)
		return number_node(c, token.source);
	if (token.kind == FX_QUOTED)
		return string_node(c, token);
	if (token.kind == FX_NAME && take(c, "("))
		return parse_call(c, token.source);
	return fx_name_node(c, token);
}

static Node *
parse_signed(Compiler *c)
{
	const char *start = c->token.source.ptr;

	fx_note_value_begins(c);
	if (!take(c, "-") && !take(c, "+")) {
		Node *value = parse_value(c);

		fx_note_value_ended(c);
		return value;
	}

	Node *operand = nested(c, parse_signed);
	return fx_arithmetic(c,
	    (Node){
	        .source = source_since(c, start), .args = &operand, .nargs = 1, .mode = *start });
}

static Node *
parse_chain(Compiler *c, const char *operators, Node *(*parse_operand)(Compiler *))
{
	const char *start = c->token.source.ptr;
	Node *args[2] = { parse_operand(c) };

	while (c->token.kind == FX_SIGN && strchr(operators, *c->token.source.ptr)) {
		Node node = { .args = args, .nargs = 2, .mode = *c->token.source.ptr };

		fx_next_token(c);
		args[1] = parse_operand(c);
		node.source = source_since(c, start);
		check_operands(c, &node);
		args[0] = fx_arithmetic(c, node);
	}
	return args[0];
}

static Node *
parse_product(Compiler *c)
{
	return parse_chain(c, "*/%", parse_signed);
}

static Node *
parse_sum(Compiler *c)
{
	return parse_chain(c, "+-", parse_product);
}

static Node *
parse_membership(Compiler *c, const char *start, Node *subject)
{
	Node node = { .mode = take(c, "not") ? FX_UNEQUAL : FX_EQUAL };

	if (!take(c, "in"))
		refuse_token(c, "in");
	if (!take(c, "("))
		refuse_token(c, "a list in parentheses");
	if (sees(c, ")"))
		refuse_token(c, "a value");
	add_argument(c, &node, subject);
	parse_arguments(c, &node);
	close_list(c);
	node.source = source_since(c, start);
	check_operands(c, &node);
	return fx_membership(c, node);
}

static Node *
parse_comparison(Compiler *c)
{
	const char *start = c->token.source.ptr;
	Node *args[2] = { parse_sum(c) };

	if (sees(c, "in") || sees(c, "not"))
		return parse_membership(c, start, args[0]);
	for (size_t i = 0; i < FX_COUNT(relations); i++) {
		Node node = { .args = args, .nargs = 2, .mode = relations[i].mode };

		if (!take(c, relations[i].sign))
			continue;
		if (relations[i].build == fx_search)
			fx_retake_as_regex(c);
		args[1] = parse_sum(c);
		node.source = source_since(c, start);
		check_operands(c, &node);
		return relations[i].build(c, node);
	}
	return args[0];
}

static Node *
parse_not(Compiler *c)
{
	const char *start = c->token.source.ptr;

	fx_note_value_begins(c);
	if (!take(c, "not"))
		return parse_comparison(c);

	Node *operand = nested(c, parse_not);
	return fx_negation(
	    c, (Node){ .source = source_since(c, start), .args = &operand, .nargs = 1 });
}

static Node *
parse_junction(Compiler *c, bool is_or, Node *(*parse_operand)(Compiler *))
{
	const char *start = c->token.source.ptr;
	Node node = { .mode = is_or };

	do
		add_argument(c, &node, parse_operand(c));
	while (take(c, is_or ? "or" : "and"));
	node.source = source_since(c, start);
	return node.nargs == 1 ? node.args[0] : fx_junction(c, node);
}

static Node *
parse_and(Compiler *c)
{
	return parse_junction(c, false, parse_not);
}

static Node *
parse_or(Compiler *c)
{
	return parse_junction(c, true, parse_and);
}

Node *
fx_parse(Compiler *c)
{
	c->edges = fx_keep(c, c->expr->source.len + 1);

	Node *node = parse_or(c);
	for (size_t i = 0; i < FX_COUNT(relations); i++)
		if (sees(c, relations[i].sign))
			fx_refuse(c, c->token.source, "join two comparisons with and");
	if (c->token.kind != FX_END)
		refuse_token(c, "an operator or the end");
	fx_refuse_bare_names(c);
	return node;
}
