/*
 * The stream's reader. The first byte chooses the size of a read, and whether to set rejects aside.
 */
#include "harness.h"

static void
body(Text input)
{
	uint8_t choice = fuzz_byte(&input);
	Buffer copy = {};

	if (choice & 128)
		fuzz_allow_rejects();
	fuzz_read_all(fx_stream_reader(fuzz_source(input, choice & 127)), &copy);

	/* A stream has one spelling, so a sound one is copied byte for byte. */
	FUZZ_CHECK(choice & 128 || fx_equal(fx_contents(&copy), input));
}

FUZZ_TARGET(body)
