/*
 * What the fuzz targets share. To refuse an input is no fault, so the linker turns the exit behind
 * fx_die and fx_usage into a jump back to the harness. A target is a function of a Text, and then:
 *
 *	FUZZ_TARGET(function)
 */
#ifndef FX_FUZZ_HARNESS_H
#define FX_FUZZ_HARNESS_H

#include "file/input.h"

/* FX_SLACK follows the input. The body need free nothing; its descriptors are closed for it. */
int fuzz_run(void (*body)(Text input), const uint8_t *data, size_t size);

#define FUZZ_TARGET(body) \
	int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) \
	{ \
		return fuzz_run(body, data, size); \
	}

/* Calls a part that may refuse its input, within a body. False if it did. */
bool fuzz_try(void (*part)(void *), void *context);

/* A broken invariant is a finding. */
#define FUZZ_CHECK(condition) ((condition) ? (void)0 : fuzz_broken(#condition, __FILE__, __LINE__))
[[noreturn]] void fuzz_broken(const char *condition, const char *file, int line);

/* These take from the front of the input, and give 0 or the empty text once it is used up. */
uint8_t fuzz_byte(Text *input);
Text fuzz_until(Text *input, char separator);

/* These last until the body ends. A read gives at most `step` bytes; with 0, all that fit. */
const char *fuzz_string(Text);
Source *fuzz_source(Text, size_t step);
const Member *fuzz_member(Text, size_t step, const char *name);
const char *fuzz_file(Text); /* the path of a file that holds the text */

void fuzz_allow_rejects(void); /* as --rejects does, until the body ends */

/* Reads to the end, checks each batch, and closes. The header and kept rows go to `to`, or NULL. */
void fuzz_read_all(Reader *, Buffer *to);

/* For the harness itself, before and after each run. */
void fuzz_watch_memory(void);
void fuzz_reclaim_memory(void);

#endif
