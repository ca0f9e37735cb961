/* JSON and JSON lines: an object for each record, each on a line of its own. */
#include <stdio.h>
#include <stdlib.h>

#include "format/markup.h"
#include "format/numbers.h"
#include "format/write.h"

typedef struct {
	Encoder encoder;
	Writer *out;
	Markup markup;
	Text eol;
	bool array;
} Json;

static void
append_escaped(Buffer *buf, Text value)
{
	static const char letters[' '] = {
		['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r'
	};
	char *to = fx_reserve(buf, value.len * (sizeof "\\u0000" - 1));

	for (size_t at = 0; at < value.len; at++) {
		uint8_t byte = (uint8_t)value.ptr[at];

		if (byte >= ' ') {
			*to = '\\';
			to += (byte == '"') | (byte == '\\');
			*to++ = (char)byte;
		} else if (letters[byte]) {
			*to++ = '\\';
			*to++ = letters[byte];
		} else {
			to += sprintf(to, "\\u%04x", byte);
		}
	}
	buf->len = (size_t)(to - buf->ptr);
}

static const Escaping escaping = { { { '"', '\\', '\\', '\\' }, ' ' }, append_escaped };

static void
append_string(Buffer *buf, Text value)
{
	fx_append_byte(buf, '"');
	append_escaped(buf, value);
	fx_append_byte(buf, '"');
}

static void
add_member(Markup *markup, Text name, bool number, Text null_spelling)
{
	Buffer key = {}, null = {};
	Text quote = number ? FX_TEXT("") : FX_TEXT("\"");

	append_string(&key, name);
	fx_append_byte(&key, ':');
	if (null_spelling.ptr && !number)
		append_string(&null, null_spelling);
	else
		fx_append(&null, FX_TEXT("null"));
	fx_markup_text(markup, fx_contents(&key));
	fx_markup_column(markup, (Tags){ quote, quote, fx_contents(&null), number });
	free(key.ptr);
	free(null.ptr);
}

static void
add_object(Markup *markup, Header header, const WriteOptions *options)
{
	bool *numbers = fx_number_columns(header, options->numbers);

	for (size_t col = 0; col < header.ncols; col++) {
		fx_markup_text(markup, col == 0 ? FX_TEXT("{") : FX_TEXT(","));
		add_member(markup, header.names[col], numbers[col], options->null);
	}
	fx_markup_text(markup, FX_TEXT("}"));
	free(numbers);
}

static void
put_rows(Encoder *encoder, const Batch *batch)
{
	Json *json = (Json *)encoder;

	fx_put_marked_up(json->out, &json->markup, batch);
}

static void
finish(Encoder *encoder)
{
	Json *json = (Json *)encoder;

	if (json->array) {
		if (json->markup.skip == 0) /* there was a record */
			fx_append(&json->out->buf, json->eol);
		fx_append_byte(&json->out->buf, ']');
		fx_append(&json->out->buf, json->eol);
	}
	fx_free_markup(&json->markup);
	free(json);
}

static Json *
open_json(Writer *out, Header header, const WriteOptions *options)
{
	Json *json = fx_alloc(1, sizeof *json);

	*json = (Json){ .encoder = { .put = put_rows, .finish = finish },
		.out = out,
		.markup = { .escaping = &escaping, .header = header },
		.eol = options->eol.ptr ? options->eol : FX_TEXT("\n") };
	return json;
}

Encoder *
fx_write_json(Writer *out, Header header, const WriteOptions *options)
{
	Json *json = open_json(out, header, options);

	json->array = true;
	json->markup.skip = 1;
	fx_markup_text(&json->markup, FX_TEXT(","));
	fx_markup_text(&json->markup, json->eol);
	add_object(&json->markup, header, options);
	fx_append_byte(&out->buf, '[');
	return &json->encoder;
}

Encoder *
fx_write_jsonl(Writer *out, Header header, const WriteOptions *options)
{
	Json *json = open_json(out, header, options);

	add_object(&json->markup, header, options);
	fx_markup_text(&json->markup, json->eol);
	return &json->encoder;
}
