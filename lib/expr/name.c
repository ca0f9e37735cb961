/* What names mean: columns, variables and functions. */
#include "expr/node.h"

static const Function *const families[] = { fx_logic_functions, fx_number_functions,
	fx_text_functions, fx_piece_functions, fx_pattern_functions, fx_date_functions };

static size_t
find_column(const Scope *scope, Text name)
{
	return scope->header.ncols > 0 ? fx_find_column(scope->header, name) : FX_NONE;
}

[[noreturn]] static void
refuse_column(Compiler *c, Token token, Text name)
{
	const Scope *scope = c->scope;
	Text onward = { token.source.ptr,
		(size_t)(c->expr->source.ptr + c->expr->source.len - token.source.ptr) };
	Nearest nearest = { .wanted = name };

	c->error->unknown_column = true;
	if (scope->rows && find_column(scope->rows, name) != FX_NONE)
		fx_refuse(c, token.source,
		    "%s may differ from row to row; put it in an aggregate, such as first()",
		    fx_show(name));
	for (size_t col = 0; col < scope->header.ncols; col++) {
		Text other = scope->header.names[col];

		if (other.len > name.len && other.len <= onward.len &&
		    fx_equal_nocase(other, fx_slice(onward, 0, other.len)))
			fx_refuse(c, token.source, "no column %s; did you mean [%s]?",
			    fx_show(name), other.ptr);
		fx_consider(&nearest, other);
	}
	if (nearest.best.ptr)
		fx_refuse(c, token.source, "no column %s; did you mean %s?", fx_show(name),
		    fx_show(nearest.best));
	if (scope->header.ncols == 1 && strpbrk(scope->header.names->ptr, ",;|"))
		fx_refuse(c, token.source,
		    "no column %s; if the input is delimited text, start the pipeline with fxread",
		    fx_show(name));
	fx_refuse(c, token.source, "no column %s; if it is text, put it in quotes", fx_show(name));
}

static Node *
variable_node(Compiler *c, Text source)
{
	Text name = fx_slice(source, 1, source.len), value = fx_variable(name);

	if (!value.ptr)
		fx_refuse(c, source,
		    "no variable %s; set it with -v NAME=VALUE, or name a column "
		    "without the $",
		    fx_show(name));
	return fx_text_constant(c, source, FX_CELL, value);
}

/* true, false and null, where no column has the name. */
static Node *
keyword_node(Compiler *c, Text word)
{
	bool truth = fx_equal_nocase(word, FX_TEXT("true"));

	if (truth || fx_equal_nocase(word, FX_TEXT("false")))
		return fx_constant(c, (Node){ .kind = FX_TRUTH, .source = word, .truth = truth });
	if (fx_equal_nocase(word, FX_TEXT("null")))
		return fx_text_constant(c, word, FX_CELL, FX_NULL);
	return nullptr;
}

Node *
fx_name_node(Compiler *c, Token token)
{
	if (token.kind == FX_VARIABLE)
		return variable_node(c, token.source);

	const Scope *scope = c->scope;
	Text name = token.kind == FX_NAME ? token.source : fx_token_value(c, token, false);
	size_t col = find_column(scope, name);
	Node *keyword = col == FX_NONE ? keyword_node(c, token.source) : nullptr;

	if (keyword)
		return keyword;
	if (col != FX_NONE)
		return fx_input_node(c, token.source, scope->inputs ? scope->inputs[col] : col,
		    scope->kinds ? scope->kinds[col] : FX_CELL);
	if (scope->header.ncols > 0 || (scope->rows && scope->rows->header.ncols > 0))
		refuse_column(c, token, name);
	return fx_input_node(c, token.source, 0, FX_CELL);
}

const Function *
fx_function(Compiler *c, Text name)
{
	Nearest nearest = { .wanted = name };

	for (size_t i = 0; i < FX_COUNT(families); i++)
		for (const Function *function = families[i]; function->name; function++)
			if (fx_equal_nocase(name, fx_text(function->name)))
				return function;
	for (size_t i = 0; i < FX_COUNT(families); i++)
		for (const Function *function = families[i]; function->name; function++)
			fx_consider(&nearest, fx_text(function->name));
	if (nearest.best.ptr)
		fx_refuse(c, name, "no function %s; did you mean %s?", fx_show(name),
		    fx_show(nearest.best));
	fx_refuse(c, name, "no function %s; fx-expr(7) lists them", fx_show(name));
}

static Node *
as_parameter(Compiler *c, Node *arg, char letter)
{
	switch (letter | ' ') {
	case 't':
		return fx_as(c, arg, FX_CELL);
	case 'n':
		return fx_as(c, arg, FX_NUMBER);
	case 'd':
		return fx_as(c, arg, FX_DATE);
	case 'c':
		return fx_as(c, arg, FX_TRUTH);
	default:
		return arg;
	}
}

Node *
fx_call(Compiler *c, const Function *function, Node call)
{
	const char *letters = function->parameters;
	size_t least = strspn(letters, "tndca"), most = strcspn(letters, "+");

	if (call.nargs < least || (call.nargs > most && !letters[most]))
		fx_refuse(c, call.source, "the form is %s(%s)", function->name, function->usage);
	for (size_t arg = 0; arg < call.nargs; arg++)
		call.args[arg] = as_parameter(c, call.args[arg], letters[fx_min(arg, most - 1)]);
	call.step = function->step;
	call.kind = function->kind;
	call.mode = function->mode;
	return (function->build ? function->build : fx_node)(c, call);
}
