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
	if (!memchr(field.ptr, '\\', field.len))
		return field;
	if (fx_is_null_field(field))
		return FX_NULL;

	char *value = fx_arena_bytes(arena, field.len);
	return (Text){ value, (size_t)(fx_scanner()->unescape(value, field) - value) };
}

Text
fx_next_piece(Text *field)
{
	const char *bytes = field->ptr;
	size_t end = fx_min(field->len, FX_BLOCK);

	if (end < field->len) {
		const char *backslash = memrchr(bytes + end - 3, '\\', 3);

		if (backslash) {
			size_t run = end = (size_t)(backslash - bytes);

			while (run > 0 && bytes[run - 1] == '\\')
				run--;
			end -= (end - run) % 2;
		}
		while (fx_continues(bytes[end]))
			end--;
	}
	*field = fx_slice(*field, end, field->len);
	return (Text){ bytes, end };
}

bool
fx_needs_quotes(Text value, char separator)
{
	return fx_scanner()->holds(value, (ByteSet){ { '"', separator, '\n', '\r' }, 0 });
}

void
fx_append_doubling_quotes(Buffer *buf, Text value)
{
	char *end = fx_scanner()->double_quotes(fx_reserve(buf, 2 * value.len), value);

	buf->len = (size_t)(end - buf->ptr);
}
