#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <sanitizer/common_interface_defs.h>

#include "harness.h"
#include "stream/internal.h"

enum { MOST_KIB = 1536 << 10 };

typedef struct {
	Source source;
	Text rest;
	size_t step;
} TextSource;

typedef struct {
	void (*body)(Text);
	Text input;
} Run;

static thread_local jmp_buf *way_out;
static Arena this_run;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker and the sanitizer choose these names. */
const char *
__asan_default_options(void)
{
	return "detect_leaks=0:quarantine_size_mb=32";
}

[[noreturn]] void
__wrap_fx_fail([[maybe_unused]] int status)
{
	FUZZ_CHECK(way_out != nullptr);
	longjmp(*way_out, 1);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void
fuzz_broken(const char *condition, const char *file, int line)
{
	__sanitizer_report_error_summary(fx_format("%s:%d: false: %s", file, line, condition));
	abort();
}

bool
fuzz_try(void (*part)(void *), void *context)
{
	jmp_buf here, *outer = way_out;

	if (setjmp(here)) {
		way_out = outer;
		return false;
	}
	way_out = &here;
	part(context);
	way_out = outer;
	return true;
}

/* Opens the file of rejects now, so that it is not among the descriptors of any one run. */
static void
start(void)
{
	fuzz_allow_rejects();
	fx_reject_at((Origin){ .path = FX_TEXT(""), .text = FX_TEXT("") }, "none");
	fx_rejects_flush();
}

static void
call_body(void *context)
{
	Run *run = context;

	run->body(run->input);
}

int
fuzz_run(void (*body)(Text), const uint8_t *data, size_t size)
{
	static int first_free;
	char *input = fx_alloc(size + FX_SLACK, 1);
	struct rusage usage;

	fuzz_watch_memory();
	if (first_free == 0) {
		start();
		close(first_free = dup(STDERR_FILENO));
	}
	fx_rejects_to(nullptr);
	fuzz_try(call_body, &(Run){ body, { memcpy(input, data, size), size } });

	for (int fd = first_free; fd < first_free + 16; fd++)
		close(fd);
	fx_stdout()->buf.len = 0;
	fx_arena_reset(&this_run);
	free(input);
	fuzz_reclaim_memory();

	/*
	 * Compiled regular expressions are mapped, and pile up. scripts/fuzz starts a new process.
	 */
	if (getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss > MOST_KIB)
		raise(SIGUSR1);
	return 0;
}

uint8_t
fuzz_byte(Text *input)
{
	if (input->len == 0)
		return 0;
	input->len--;
	return (uint8_t)*input->ptr++;
}

Text
fuzz_until(Text *input, char separator)
{
	const char *end = memchr(input->ptr, separator, input->len);
	Text piece = { input->ptr, end ? (size_t)(end - input->ptr) : input->len };

	*input = fx_slice(*input, piece.len + (end != nullptr), input->len);
	return piece;
}

const char *
fuzz_string(Text text)
{
	return memcpy(fx_arena_alloc(&this_run, text.len + 1), text.ptr, text.len);
}

static size_t
read_text(Source *source, char *to, size_t room)
{
	TextSource *from = (TextSource *)source;
	size_t len = fx_min(fx_min(room, from->step), from->rest.len);

	memcpy(to, from->rest.ptr, len);
	from->rest = fx_slice(from->rest, len, from->rest.len);
	return len;
}

Source *
fuzz_source(Text text, size_t step)
{
	TextSource *from = fx_arena_alloc(&this_run, sizeof *from);

	*from = (TextSource){ { .read = read_text, .name = "input", .fd = -1 }, text,
		step ? step : SIZE_MAX };
	return &from->source;
}

const Member *
fuzz_member(Text text, size_t step, const char *name)
{
	Member *member = fx_arena_alloc(&this_run, sizeof *member);

	*member =
	    (Member){ .source = fuzz_source(text, step), .name = name, .size = -1, .modified = -1 };
	return member;
}

const char *
fuzz_file(Text text)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	char path[32];

	FUZZ_CHECK(fd >= 0 && fx_write_all(fd, text));
	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	return fuzz_string(fx_text(path));
}

void
fuzz_allow_rejects(void)
{
	fx_rejects_to("/dev/null");
}

static void
check_field(Text field, char after)
{
	FUZZ_CHECK(field.ptr[field.len] == after);
	FUZZ_CHECK(fx_valid_utf8(field) == field.len);
	for (size_t at = 0; at < field.len && !fx_is_null_field(field); at++) {
		FUZZ_CHECK(!strchr("\t\n\r", field.ptr[at])); /* nor NUL */
		if (field.ptr[at] == '\\')
			FUZZ_CHECK(++at < field.len && strchr("tnrx\\", field.ptr[at]));
	}
}

static void
check_row(const Batch *batch, size_t row)
{
	Text text = fx_rows(batch, row, row + 1);

	FUZZ_CHECK(batch->escaped || !memchr(text.ptr, '\\', text.len));
	for (size_t col = 0; col < batch->ncols; col++)
		check_field(fx_field(batch, row, col), col + 1 < batch->ncols ? '\t' : '\n');
}

void
fuzz_read_all(Reader *reader, Buffer *to)
{
	if (to)
		fx_put_header(to, reader->header);
	for (Batch batch; fx_read(reader, &batch);) {
		FUZZ_CHECK(batch.nrows == 0 || batch.ncols == reader->header.ncols);
		for (size_t row = 0; row < batch.nrows; row++) {
			if (!batch.keep[row])
				continue;
			check_row(&batch, row);
			fx_origin(&batch, row);
			if (to)
				fx_append(to, fx_rows(&batch, row, row + 1));
		}
	}
	reader->close(reader);
}
