/* Path templates: a value, whatever it is, adds no folder and leaves none. */
#include "file/template.h"
#include "harness.h"

static Text
expand(const Template *template, Text value)
{
	Buffer record = {}, path = {};
	Index index = {};

	fx_put_value(&record, value);
	fx_end_record(&record);

	Batch batch = fx_batch_of(&index, fx_contents(&record), 1, nullptr);
	fx_expand_template(template, &batch, 0, &path);
	return fx_contents(&path);
}

/* A letter for each part of the path, which tells if it leads down, up or nowhere. */
static Text
steps(Text path)
{
	Buffer steps = {};

	while (path.len > 0) {
		Text part = fuzz_until(&path, '/');
		bool up = fx_equal(part, FX_TEXT("..")), stays = fx_starts(FX_TEXT("."), part);

		fx_append(&steps, up ? FX_TEXT("u") : stays ? FX_TEXT("n") : FX_TEXT("d"));
	}
	return fx_contents(&steps);
}

static void
body(Text input)
{
	Header header = {};

	fx_add_column(&header, FX_TEXT("k"));

	Template template = fx_template(fuzz_string(fuzz_until(&input, '\n')), header);
	Text path = expand(&template, fx_slice(input, 0, fx_valid_utf8(input)));
	FUZZ_CHECK(strlen(path.ptr) == path.len);
	FUZZ_CHECK(fx_equal(steps(path), steps(expand(&template, FX_TEXT("x")))));
}

FUZZ_TARGET(body)
