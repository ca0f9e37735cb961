/* XML, JSON and JSON lines. The input is a byte of options, a line for --row, and the document. */
#include "format/read.h"
#include "harness.h"

static void
body(Text input)
{
	static Reader *(*const formats[])(const Member *, const ReadOptions *) = { fx_read_xml,
		fx_read_json, fx_read_jsonl, fx_read_jsonl };
	uint8_t choices = fuzz_byte(&input);
	Text row = fuzz_until(&input, '\n');
	ReadOptions options = fx_read_defaults();

	options.row = row.len > 0 ? fuzz_string(row) : nullptr;
	if (choices & 4)
		fuzz_allow_rejects();
	fuzz_read_all(formats[choices & 3](fuzz_member(input, 0, "in"), &options), nullptr);
}

FUZZ_TARGET(body)
