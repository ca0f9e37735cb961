#include "file/template.h"

#include <stdlib.h>

/* Reads up to the next {column}, or the end. */
static Text
take_literal(const char **at)
{
	Buffer literal = {};
	const char *next = *at;

	fx_reserve(&literal, 0);
	for (; *next && (*next != '{' || next[1] == '{'); next++) {
		fx_append_byte(&literal, *next);
		if ((*next == '{' || *next == '}') && next[1] == *next)
			next++;
	}
	*at = next;
	return fx_contents(&literal);
}

Template
fx_template(const char *text, Header header)
{
	size_t most = strlen(text) / 2 + 1;
	Template template = { .columns.at = fx_alloc(most, sizeof(size_t)),
		.literals = fx_alloc(most, sizeof(Text)),
		.header = header };

	for (const char *at = text;;) {
		template.literals[template.columns.count] = take_literal(&at);
		if (!*at)
			return template;

		const char *end = strchr(++at, '}');
		if (!end || end == at)
			fx_usage(
			    "%s: a { needs a column's name and a }; write {{ for a brace", text);
		template.columns.at[template.columns.count++] =
		    fx_column(header, (Text){ at, (size_t)(end - at) });
		at = end + 1;
	}
}

/* Dots are encoded in . and .., which are also all the values that can spell .. with neighbours. */
static void
append_value(Buffer *path, Text value)
{
	bool only_dots = fx_equal(value, FX_TEXT(".")) || fx_equal(value, FX_TEXT(".."));

	for (size_t i = 0; i < value.len; i++) {
		char byte = value.ptr[i];

		if (only_dots || byte == '/' || byte == '%' || byte == '\0')
			fx_appendf(path, "%%%02X", byte);
		else
			fx_append_byte(path, byte);
	}
}

void
fx_expand_template(const Template *template, const Batch *batch, size_t row, Buffer *path)
{
	path->len = 0;
	for (size_t i = 0; i < template->columns.count; i++) {
		size_t col = template->columns.at[i];
		Text value = fx_value(batch, row, col);

		if (value.len == 0)
			fx_die_at(fx_origin(batch, row),
			    "%s is empty, so it cannot name a file; fill it with fxmap and coalesce()",
			    template->header.names[col].ptr);
		fx_append(path, template->literals[i]);
		append_value(path, value);
	}
	fx_append(path, template->literals[template->columns.count]);
	*fx_reserve(path, 1) = '\0';
}
