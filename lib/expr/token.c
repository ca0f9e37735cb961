/* Cutting an expression into tokens. */
#include "expr/node.h"

static const char *const signs[] = { "==", "!=", "<=", ">=", "=~", "!~", "<>", "&&", "||", "<", ">",
	"+", "-", "*", "/", "%", "(", ")", ",", ":", "=", "!" };

/* Habits from other languages. */
static const struct {
	const char *sign, *cure;
} mistakes[] = {
	{ "=", "write == to compare" },
	{ "<>", "write != for <>" },
	{ "&&", "write and for &&" },
	{ "||", "write or for ||, or concat() to join text" },
	{ "!", "write not for !" },
};

static bool
is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static bool
is_name_byte(char byte)
{
	return is_digit(byte) || ((byte | ' ') >= 'a' && (byte | ' ') <= 'z') || byte == '_' ||
	       byte & 0x80;
}

/* A dot may stand inside a name, as in the columns that nested XML and JSON give. */
size_t
fx_name_end(Text text, size_t at)
{
	while (at < text.len && (is_name_byte(text.ptr[at]) || text.ptr[at] == '.'))
		at++;
	return at;
}

static size_t
number_end(Compiler *c, Text text)
{
	size_t len = fx_name_end(text, 0);
	Date date;

	if (text.len >= 10 && !fx_parse_iso(fx_slice(text, 0, 10), &date))
		fx_refuse(c, text, "put a date in quotes, or it is a subtraction");
	if ((text.ptr[len - 1] | ' ') == 'e' && len < text.len &&
	    (text.ptr[len] == '+' || text.ptr[len] == '-'))
		return fx_name_end(text, len + 1);
	return len;
}

/* A doubled closing mark stands for itself, as does one after a backslash in a string. */
static size_t
closing_end(Compiler *c, Text text, char mark)
{
	for (size_t at = 1; at < text.len; at++) {
		if (text.ptr[at] == '\\' && mark != ']')
			at++;
		else if (text.ptr[at] == mark && (++at == text.len || text.ptr[at] != mark))
			return at;
	}
	fx_refuse(c, text, "this %c is never closed", *text.ptr);
}

static size_t
sign_end(Compiler *c, Text text)
{
	size_t len = 0;

	for (size_t i = 0; i < FX_COUNT(signs) && len == 0; i++)
		if (fx_starts(text, fx_text(signs[i])))
			len = strlen(signs[i]);
	if (len == 0)
		fx_refuse(c, text,
		    "%s has no meaning here; a column with it in its name needs [brackets]",
		    fx_show(fx_slice(text, 0, 1)));
	for (size_t i = 0; i < FX_COUNT(mistakes); i++)
		if (fx_equal(fx_slice(text, 0, len), fx_text(mistakes[i].sign)))
			fx_refuse(c, text, "%s", mistakes[i].cure);
	return len;
}

static Text
rest_from(const Compiler *c, const char *at)
{
	Text source = c->expr->source;

	return fx_slice(source, (size_t)(at - source.ptr), source.len);
}

static Token
token_at(Compiler *c, Text text)
{
	char first = *text.ptr;

	if (is_digit(first) || (first == '.' && text.len > 1 && is_digit(text.ptr[1])))
		return (Token){ FX_DIGITS_TOKEN, { text.ptr, number_end(c, text) } };
	if (fx_starts(text, FX_TEXT("“")) || fx_starts(text, FX_TEXT("‘")))
		fx_refuse(c, text, "write straight quotes, not curly ones");
	if (is_name_byte(first))
		return (Token){ FX_NAME, { text.ptr, fx_name_end(text, 0) } };
	if (first == '$')
		return (Token){ FX_VARIABLE, { text.ptr, fx_name_end(text, 1) } };
	if (first == '[')
		return (Token){ FX_BRACKETED, { text.ptr, closing_end(c, text, ']') } };
	if (first == '"' || first == '\'')
		return (Token){ FX_QUOTED, { text.ptr, closing_end(c, text, first) } };
	return (Token){ FX_SIGN, { text.ptr, sign_end(c, text) } };
}

void
fx_next_token(Compiler *c)
{
	c->taken = c->token.source.ptr + c->token.source.len;

	Text rest = rest_from(c, c->taken);
	while (rest.len > 0 && *rest.ptr && strchr(" \t\r\n", *rest.ptr))
		rest = fx_slice(rest, 1, rest.len);
	c->token = rest.len > 0 ? token_at(c, rest) : (Token){ FX_END, rest };
}

void
fx_retake_as_regex(Compiler *c)
{
	Text rest = rest_from(c, c->token.source.ptr);

	if (fx_equal(c->token.source, FX_TEXT("/")))
		c->token = (Token){ FX_QUOTED, { rest.ptr, closing_end(c, rest, '/') } };
}

Text
fx_token_value(Compiler *c, Token token, bool escapes)
{
	static const char codes[] = "tnr\\\"'", meanings[] = "\t\n\r\\\"'";
	const char *from = token.source.ptr + 1, *end = token.source.ptr + token.source.len - 1;
	char *to = fx_arena_room(&c->expr->arena, token.source.len);

	while (from < end) {
		bool escape = *from == '\\' && token.kind == FX_QUOTED;
		const char *code =
		    escape && escapes ? memchr(codes, from[1], sizeof codes - 1) : nullptr;

		if (code)
			*to++ = meanings[code - codes];
		else
			to = mempcpy(to, from, escape ? 2 : 1);
		from += escape || *from == *end ? 2 : 1;
	}
	return fx_arena_take(&c->expr->arena, to);
}
