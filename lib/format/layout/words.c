#include <stdarg.h>
#include <stdio.h>

#include "format/layout/ruler.h"
#include "format/layout/words.h"

void
fx_layout_error(Place place, const char *fmt, ...)
{
	size_t column = fx_text_width(fx_slice(place.line, 0, place.at)) + 1;
	char reason[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(reason, sizeof reason, fmt, args);
	va_end(args);
	if (place.number == 0)
		fx_usage("%s %s: %s", place.path, fx_show(place.line), reason);
	fx_usage("%s:%zu:%zu: %s", place.path, place.number, column, reason);
}

void
fx_expected(Place place, const char *what)
{
	Text word = fx_next_word(place);

	fx_layout_error(place, "expected %s, found %s", what,
	    word.len > 0          ? fx_show(word)
	    : fx_next_byte(place) ? "a space"
	                          : "the end of the line");
}

static bool
is_blank(char byte)
{
	return byte == ' ' || byte == '\t';
}

static Text
rest_of(Place place)
{
	return fx_slice(place.line, place.at, place.line.len);
}

void
fx_skip_blanks(Place *place)
{
	while (is_blank(fx_next_byte(*place)))
		place->at++;
}

static void
advance(Place *place, size_t len)
{
	place->at += len;
	fx_skip_blanks(place);
}

char
fx_next_byte(Place place)
{
	if (place.at == place.line.len || place.line.ptr[place.at] == '#')
		return '\0';
	return place.line.ptr[place.at];
}

Text
fx_next_word(Place place)
{
	size_t start = place.at;

	while (fx_next_byte(place) && !is_blank(fx_next_byte(place)))
		place.at++;
	return fx_slice(place.line, start, place.at);
}

Text
fx_take_word(Place *place)
{
	Text word = fx_next_word(*place);

	advance(place, word.len);
	return word;
}

bool
fx_take_keyword(Place *place, const char *keyword)
{
	if (!fx_equal(fx_next_word(*place), fx_text(keyword)))
		return false;
	fx_take_word(place);
	return true;
}

bool
fx_take_byte(Place *place, char byte)
{
	if (fx_next_byte(*place) != byte)
		return false;
	place->at++;
	return true;
}

size_t
fx_take_number(Place *place, const char *what, size_t least, size_t most)
{
	Place start = *place;
	size_t number = 0;

	for (char digit; (digit = fx_next_byte(*place)) >= '0' && digit <= '9'; place->at++)
		number = fx_min(10 * number + (size_t)(digit - '0'), most + 1);
	if (place->at == start.at)
		fx_expected(start, what);
	if (number < least || number > most)
		fx_layout_error(start, "expected %s from %zu to %zu, found %s", what, least, most,
		    fx_show(fx_slice(start.line, start.at, place->at)));
	return number;
}

/* Between brackets, ]] stands for ]. */
Text
fx_take_name(Place *place, Arena *arena)
{
	if (fx_next_byte(*place) != '[')
		return fx_take_word(place);

	Text rest = rest_of(*place);
	char *name = fx_arena_bytes(arena, rest.len);
	size_t len = 0;
	for (size_t at = 1; at < rest.len; name[len++] = rest.ptr[at++]) {
		if (rest.ptr[at] != ']' || (++at < rest.len && rest.ptr[at] == ']'))
			continue;
		if (len == 0)
			fx_layout_error(*place, "expected a name between [ and ]");
		advance(place, at);
		return (Text){ name, len };
	}
	fx_layout_error(*place, "expected a ] to close this name");
}

bool
fx_fits_in_layout(Text name)
{
	for (size_t at = 0; at < name.len; at++)
		if ((uint8_t)name.ptr[at] < ' ' && name.ptr[at] != '\t')
			return false;
	return true;
}

void
fx_append_name(Buffer *buf, Text name)
{
	bool bare = !fx_equal(name, FX_TEXT("assert")) && !fx_equal(name, FX_TEXT("-"));

	for (size_t at = 0; at < name.len; at++)
		bare &= !strchr(" \t#[]/", name.ptr[at]);
	if (bare) {
		fx_append(buf, name);
		return;
	}
	fx_append_byte(buf, '[');
	for (size_t at = 0; at < name.len; at++)
		fx_append(buf, name.ptr[at] == ']' ? FX_TEXT("]]") : fx_slice(name, at, at + 1));
	fx_append_byte(buf, ']');
}

Text
fx_take_quoted(Place *place)
{
	char quote = fx_next_byte(*place);
	Text rest = rest_of(*place);

	if (quote != '"' && quote != '\'')
		return FX_NULL;

	const char *end = memchr(rest.ptr + 1, quote, rest.len - 1);
	if (!end)
		fx_layout_error(*place, "expected a %c to close this text", quote);
	advance(place, (size_t)(end - rest.ptr) + 1);
	return fx_slice(rest, 1, (size_t)(end - rest.ptr));
}

/* A slash that is escaped, or in a class such as [^/], does not close the regex. */
Text
fx_take_slashed(Place *place)
{
	Text rest = rest_of(*place);
	bool in_class = false;

	if (fx_next_byte(*place) != '/')
		return FX_NULL;
	for (size_t at = 1; at < rest.len; at++) {
		char byte = rest.ptr[at];

		if (byte == '/' && !in_class) {
			advance(place, at + 1);
			return fx_slice(rest, 1, at);
		}
		at += byte == '\\';
		if (byte == '[' || byte == ']')
			in_class = byte == '[';
	}
	fx_layout_error(*place, "expected a %c to close this regex", in_class ? ']' : '/');
}

Text
fx_take_rest(Place *place)
{
	Text rest = rest_of(*place);
	char closer = '\0';
	size_t len = 0;

	for (; len < rest.len && (closer || rest.ptr[len] != '#'); len++) {
		char byte = rest.ptr[len];

		if (byte == closer)
			closer = '\0';
		else if (byte == '\\' && closer && closer != ']' && len + 1 < rest.len)
			len++;
		else if (!closer && (byte == '"' || byte == '\'' || byte == '['))
			closer = (char)(byte == '[' ? ']' : byte);
		else if (!closer && byte == '/' &&
		         fx_ends(fx_trim(fx_slice(rest, 0, len)), FX_TEXT("~")))
			closer = '/';
	}
	place->at += len;
	return fx_trim(fx_slice(rest, 0, len));
}
