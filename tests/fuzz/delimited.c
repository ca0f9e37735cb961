/* The framer and all that reads through it. The first two bytes choose the options. */
#include "format/read.h"
#include "harness.h"

static ReadOptions
choose_options(Text *input)
{
	static const char *const separators[] = { nullptr, nullptr, nullptr, ",", "\t", " ", "||",
		"é" };
	static Text nulls[] = { { "NA", 2 }, { "", 0 } };
	ReadOptions options = fx_read_defaults();
	unsigned dialect = fuzz_byte(input), choice = fuzz_byte(input);

	options.separator = fx_text(separators[dialect & 7]);
	options.escape = dialect & 8 ? '\\' : '\0';
	options.trim = dialect & 16;
	options.lenient = dialect & 32;
	options.no_header = dialect & 64;
	if (dialect & 128)
		fuzz_allow_rejects();
	options.skip = choice & 1;
	options.footer = choice & 2;
	options.begins = choice & 4 ? "a" : nullptr;
	options.matches = choice & 8 ? "\\w|é" : nullptr;
	options.until = choice & 16 ? "END" : nullptr;
	options.nulls = nulls;
	options.nnulls = choice & 32 ? FX_COUNT(nulls) : 0;
	options.format = choice >= 192 && !options.separator.ptr ? FX_READ_LINES : FX_READ_CSV;
	return options;
}

typedef struct {
	Text text;
	const ReadOptions *options;
	size_t step;
	Buffer stream;
} Reading;

static void
read_text(void *context)
{
	Reading *reading = context;

	fuzz_read_all(
	    fx_open_format(fuzz_member(reading->text, reading->step, "input"), reading->options),
	    &reading->stream);
}

/* What is read does not depend on the instruction set, nor on how the bytes arrive. */
static void
body(Text input)
{
	ReadOptions options = choose_options(&input);
	Reading whole = { input, &options, 0, {} },
	        pieces = { input, &options, 1 + input.len / 5, {} };

	fx_use_scanner(fx_scanner_at(0));
	if (!fuzz_try(read_text, &whole))
		return;
	if (fx_scanner_at(input.len % 4))
		fx_use_scanner(fx_scanner_at(input.len % 4));
	FUZZ_CHECK(fuzz_try(read_text, &pieces));
	FUZZ_CHECK(fx_equal(fx_contents(&whole.stream), fx_contents(&pieces.stream)));
}

FUZZ_TARGET(body)
