/* Files as they are opened: compression, archives and encodings, in any combination. */
#include "harness.h"

enum { ENOUGH_BYTES = 1 << 18 }; /* short of where a thread takes over */

static void
body(Text bytes)
{
	static const char *const encodings[] = { nullptr, "utf-16", "cp037", "shift_jis" };
	uint8_t choice = fuzz_byte(&bytes);
	InputOptions options = { encodings[choice % 4], choice & 4 ? "*.csv" : nullptr };
	Input *input = fx_input_open(fuzz_file(bytes), options);
	char block[1000];
	size_t total = 0;

	for (Member member; total < ENOUGH_BYTES && fx_input_next(input, &member);) {
		size_t len;

		do {
			len = member.source->read(member.source, block, sizeof block);
			FUZZ_CHECK(len <= sizeof block);
		} while (len > 0 && (total += len) < ENOUGH_BYTES);
	}
	fx_input_close(input);
}

FUZZ_TARGET(body)
