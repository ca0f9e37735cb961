/* Between values and fields. */
#include "stream/scan.h"
#include "stream/stream.h"

void
fx_append_escaped(Buffer *buf, Text value)
{
	fx_scanner()->escape(buf, value);
}

void
fx_put_value(Buffer *buf, Text value)
{
	if (value.ptr)
		fx_append_escaped(buf, value);
	else
		fx_append(buf, FX_NULL_FIELD);
	fx_append_byte(buf, '\t');
}

void
fx_put_header(Buffer *buf, Header header)
{
	for (size_t col = 0; col < header.ncols; col++)
		fx_put_value(buf, header.names[col]);
	if (header.ncols > 0)
		fx_end_record(buf);
	else
		fx_append_byte(buf, '\n');
}

Writer *
fx_stream_out(Header header)
{
	fx_mark_stream();
	fx_put_header(&fx_stdout()->buf, header);
	return fx_stdout();
}

Text
fx_unescape(Text field, Arena *arena)
{
	const char *from = field.ptr, *end = from + field.len;
	const char *escape = memchr(from, '\\', field.len);

	if (!escape)
		return field;
	if (fx_is_null_field(field))
		return FX_NULL;

	char *value = fx_arena_bytes(arena, field.len), *to = value;
	for (; escape; escape = memchr(from, '\\', (size_t)(end - from))) {
		char code = escape[1];

		to = mempcpy(to, from, (size_t)(escape - from));
		*to++ = (char)(code == 't'   ? '\t'
		               : code == 'n' ? '\n'
		               : code == 'r' ? '\r'
		               : code == 'x' ? '\0'
		                             : '\\');
		from = escape + (code == 'x' ? 4 : 2);
	}
	to = mempcpy(to, from, (size_t)(end - from));
	return (Text){ value, (size_t)(to - value) };
}

void
fx_append_quoted(Buffer *buf, Text value, char quote)
{
	char *start = fx_reserve(buf, 2 * value.len + 2), *to = start;

	*to++ = quote;
	for (const char *found; value.len > 0 && (found = memchr(value.ptr, quote, value.len));) {
		size_t len = (size_t)(found + 1 - value.ptr);

		to = mempcpy(to, value.ptr, len);
		*to++ = quote;
		value = fx_slice(value, len, value.len);
	}
	if (value.len > 0)
		to = mempcpy(to, value.ptr, value.len);
	*to++ = quote;
	buf->len += (size_t)(to - start);
}
