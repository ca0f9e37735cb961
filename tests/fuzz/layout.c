/* A byte that chooses the options, a layout, a line of %%, and a file to read by it. */
#include "format/layout/layout.h"
#include "harness.h"

enum { REJECTS = 1, BEGINS = 2, EXPLAIN = 4, WRITE = 8, DESCRIBE = 16, WIDTHS = 32 };

typedef struct {
	Text file;
	ReadOptions options;
	size_t step;
	Buffer stream;
} Reading;

static void
discard(Sink *, [[maybe_unused]] Text text)
{
}

static const Member *
member_of(const Reading *reading)
{
	return fuzz_member(reading->file, reading->step, "input");
}

static void
read_file(void *context)
{
	Reading *reading = context;

	fuzz_read_all(fx_read_layout(member_of(reading), &reading->options), &reading->stream);
}

static void
write_again(Text stream, const ReadOptions *read)
{
	WriteOptions options = { .layout_path = read->layout_path, .widths = read->widths };
	Writer out = { .sink = &(Sink){ discard } };
	Reader *reader = fx_stream_reader(fuzz_source(stream, 0));

	fx_plan_fixed(&options);

	Encoder *encoder = fx_write_fixed(&out, reader->header, &options);
	for (Batch batch; fx_read(reader, &batch);)
		encoder->put(encoder, &batch);
	encoder->finish(encoder);
}

static void
load_and_read(void *context)
{
	fx_load_layout(&((Reading *)context)->options);
	read_file(context);
}

/* A draft reads the file from which it was made. */
static void
describe(Text file)
{
	Reading reading = { file, fx_read_defaults(), 0, {} };
	Writer draft = {};

	fx_describe(member_of(&reading), &reading.options, &draft);
	reading.options.layout_path = fuzz_file(fx_contents(&draft.buf));
	FUZZ_CHECK(fuzz_try(load_and_read, &reading));
}

/* What is read does not depend on how the bytes arrive. */
static void
body(Text input)
{
	unsigned choice = fuzz_byte(&input);
	const char *mark = memmem(input.ptr, input.len, "\n%%\n", 4);
	Text layout = fx_slice(input, 0, mark ? (size_t)(mark - input.ptr) : input.len);
	Reading whole = { fx_slice(input, mark ? layout.len + 4 : 0, input.len), fx_read_defaults(),
		0, {} };

	if (choice & DESCRIBE) {
		describe(whole.file);
		return;
	}
	if (choice & WIDTHS)
		whole.options.widths = fuzz_string(layout);
	else
		whole.options.layout_path = fuzz_file(layout);
	if (choice & REJECTS)
		fuzz_allow_rejects();
	whole.options.begins = choice & BEGINS ? " " : nullptr;
	fx_load_layout(&whole.options);
	if (choice & EXPLAIN) {
		fx_explain(
		    member_of(&whole), &whole.options, &(Writer){ .sink = &(Sink){ discard } });
		return;
	}

	Reading pieces = whole;
	pieces.step = 1 + whole.file.len / 7;
	read_file(&whole);
	FUZZ_CHECK(fuzz_try(read_file, &pieces));
	FUZZ_CHECK(fx_equal(fx_contents(&whole.stream), fx_contents(&pieces.stream)));
	if (choice & WRITE && whole.stream.len > 1)
		write_again(fx_contents(&whole.stream), &whole.options);
}

FUZZ_TARGET(body)
