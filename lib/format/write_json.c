/* JSON and JSON lines: an object for each record, each on a line of its own. */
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

#define CONTROL(hex) [0x##hex] = FX_SPELLING("\\u00" #hex)

static const Escaping escaping = { { { '"', '\\', '\\', '\\' }, ' ' },
	{ ['"'] = FX_SPELLING("\\\""),
	    ['\\'] = FX_SPELLING("\\\\"),
	    ['\b'] = FX_SPELLING("\\b"),
	    ['\t'] = FX_SPELLING("\\t"),
	    ['\n'] = FX_SPELLING("\\n"),
	    ['\f'] = FX_SPELLING("\\f"),
	    ['\r'] = FX_SPELLING("\\r"),
	    CONTROL(00),
	    CONTROL(01),
	    CONTROL(02),
	    CONTROL(03),
	    CONTROL(04),
	    CONTROL(05),
	    CONTROL(06),
	    CONTROL(07),
	    CONTROL(0b),
	    CONTROL(0e),
	    CONTROL(0f),
	    CONTROL(10),
	    CONTROL(11),
	    CONTROL(12),
	    CONTROL(13),
	    CONTROL(14),
	    CONTROL(15),
	    CONTROL(16),
	    CONTROL(17),
	    CONTROL(18),
	    CONTROL(19),
	    CONTROL(1a),
	    CONTROL(1b),
	    CONTROL(1c),
	    CONTROL(1d),
	    CONTROL(1e),
	    CONTROL(1f) } };

static void
append_string(Buffer *buf, Text value)
{
	fx_append_byte(buf, '"');
	fx_append_spelled(buf, &escaping, value);
	fx_append_byte(buf, '"');
}

static void
add_member(Markup *markup, size_t col, bool number, Text null_spelling)
{
	Buffer key = {}, null = {};
	Text quote = number ? FX_TEXT("") : FX_TEXT("\"");

	append_string(&key, markup->header.names[col]);
	fx_append_byte(&key, ':');
	if (null_spelling.ptr && !number)
		append_string(&null, null_spelling);
	else
		fx_append(&null, FX_TEXT("null"));
	fx_markup_text(markup, fx_contents(&key));
	fx_markup_column(markup, col, (Tags){ quote, quote, fx_contents(&null), number });
	free(key.ptr);
	free(null.ptr);
}

static void
add_object(Markup *markup, Header header, const WriteOptions *options)
{
	bool *numbers = fx_number_columns(header, options->numbers);

	for (size_t col = 0; col < header.ncols; col++) {
		fx_markup_text(markup, col == 0 ? FX_TEXT("{") : FX_TEXT(","));
		add_member(markup, col, numbers[col], options->null);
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
