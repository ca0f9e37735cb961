/* The way into the compiler, and the way out of it on an error. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "expr/node.h"
#include "stream/scan.h"

void
fx_refuse(Compiler *c, Text where, const char *fmt, ...)
{
	Text source = c->expr->source;
	char reason[1024];
	size_t character = 1;
	va_list args;

	va_start(args, fmt);
	vsnprintf(reason, sizeof reason, fmt, args);
	va_end(args);
	for (const char *at = source.ptr; at < where.ptr; at++)
		character += !fx_continues(*at);
	if (where.ptr == source.ptr + source.len)
		c->error->message = fx_format("at the end of %s: %s", fx_show(source), reason);
	else
		c->error->message =
		    fx_format("at character %zu of %s: %s", character, fx_show(source), reason);
	longjmp(c->failed, 1);
}

void *
fx_keep(Compiler *c, size_t size)
{
	return fx_arena_alloc(&c->expr->arena, size);
}

void
fx_own(Compiler *c, Owned owned)
{
	owned.next = c->expr->owned;
	c->expr->owned = memcpy(fx_keep(c, sizeof owned), &owned, sizeof owned);
}

static bool
holds_escapes(const Node *node)
{
	static const ByteSet escaped = { { '\t', '\n', '\r', '\\' }, 1 };

	if (node->constant)
		return fx_is_text(node) && node->text.ptr &&
		       fx_scanner()->holds(node->text, escaped);
	for (size_t arg = 0; arg < node->nargs && node->kind != FX_TRUTH; arg++)
		if (holds_escapes(node->args[arg]))
			return true;
	return false;
}

Expr *
fx_finish_expr(Compiler *c, Expr *expr, Node *root)
{
	expr->root = root;
	expr->as_text = fx_conversion(c, root, FX_CELL);
	expr->as_number = fx_conversion(c, root, FX_NUMBER);
	expr->adds_escapes = fx_is_text(root) && holds_escapes(root);
	return expr;
}

/* Apart from its caller, so that no local variable is changed across the setjmp. */
static bool
compile(Compiler *c, ExprUse use)
{
	if (setjmp(c->failed))
		return false;

	Text source = c->expr->source;
	size_t valid = fx_valid_utf8(source);
	if (valid < source.len)
		fx_refuse(c, fx_slice(source, valid, valid), "this is not UTF-8");
	c->token.source = fx_slice(source, 0, 0);
	fx_next_token(c);

	Node *root = fx_parse(c);
	fx_finish_expr(c, c->expr, use == FX_CONDITION ? fx_as(c, root, FX_TRUTH) : root);
	return true;
}

Expr *
fx_try_compile(Text source, const Scope *scope, ExprUse use, ExprError *error)
{
	Compiler c = { .expr = fx_alloc(1, sizeof(Expr)), .scope = scope, .error = error };

	*error = (ExprError){};
	c.expr->source = fx_arena_copy(&c.expr->arena, source.ptr ? source : FX_TEXT(""));

	bool compiled = compile(&c, use);
	fx_free_evaluation(&c.folding);
	if (compiled)
		return c.expr;
	fx_free_expr(c.expr);
	return nullptr;
}

Expr *
fx_compile(Text source, const Scope *scope, ExprUse use)
{
	ExprError error;
	Expr *expr = fx_try_compile(source, scope, use, &error);

	if (!expr && error.unknown_column)
		fx_die("%s", error.message);
	if (!expr)
		fx_usage("%s", error.message);
	return expr;
}

void
fx_free_expr(Expr *expr)
{
	if (!expr)
		return;
	for (Owned *owned = expr->owned; owned; owned = owned->next) {
		fx_free_regex(owned->regex);
		fx_free_date_format(owned->format);
	}
	fx_arena_free(&expr->arena);
	free(expr);
}

void
fx_split_assignment(const char *assignment, Text *column, Text *source)
{
	const char *start = assignment + strspn(assignment, " \t\r\n");
	const char *closing = *start == '[' ? strchr(start, ']') : nullptr;
	const char *equals = closing ? strchr(closing, '=') : strpbrk(start, "=<>!(\"'");

	if (equals)
		*column = fx_trim((Text){ start, (size_t)(equals - start) });
	if (equals && closing)
		*column = closing == start + column->len - 1 ? fx_slice(*column, 1, column->len - 1)
		                                             : FX_NULL;
	if (!equals || *equals != '=' || equals[1] == '=' || equals[1] == '~' || column->len == 0 ||
	    fx_valid_utf8(*column) < column->len)
		fx_usage("%s is not of the form 'COL = EXPR'", fx_show(fx_text(assignment)));
	*source = fx_trim(fx_text(equals + 1));
}

Kind
fx_expr_kind(const Expr *expr)
{
	return expr->root->kind;
}

size_t
fx_expr_input(const Expr *expr)
{
	return fx_is_input(expr->as_text) ? expr->as_text->input : FX_NONE;
}

bool
fx_expr_constant(const Expr *expr, Text *value)
{
	if (expr->as_text->constant)
		*value = expr->as_text->text;
	return expr->as_text->constant;
}

static bool
reads(const Node *node, size_t input)
{
	for (size_t arg = 0; arg < node->nargs; arg++)
		if (reads(node->args[arg], input))
			return true;
	return fx_is_input(node) && node->input == input;
}

bool
fx_expr_reads(const Expr *expr, size_t input)
{
	return reads(expr->root, input);
}

bool
fx_expr_adds_escapes(const Expr *expr)
{
	return expr->adds_escapes;
}
