/*
 * PCRE2's match limit starts afresh at each position in the subject and does not count the scan of
 * a simple repeat, so it cannot bound the time spent on a long value. A search is therefore *quick*
 * only on a short window of the subject, under a low limit. What that cannot settle goes to a
 * second, *watched* compilation, which calls out before each item to look at the clock.
 */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "stream/command.h"
#include "stream/scan.h"
#include "value/characters.h"
#include "value/regex.h"

enum {
	QUICK_BYTES = 2048,
	QUICK_STEPS = 100000,
	LIMIT_SECONDS = 3,
	LIMIT_STEPS = 100000000,
	LIMIT_MIB = 128,
	CALLOUT_COST = 1 << 10, /* in bytes scanned */
	WATCH_INTERVAL = 64 << 20,
};

struct Regex {
	pcre2_code *quick;
	pcre2_code *watched; /* NULL if the callouts make it too large: then steps are counted */
	bool jit;
	bool windowed; /* a search may be given up and resumed further on */
	size_t ncaptures;
	Text literal; /* the pattern, if it has no special character */
	bool anchored;
	size_t shortest; /* no match is in fewer bytes */
	char needed; /* an ASCII byte that is in every subject that matches, in some case; or 0 */
	char *runaway;
};

/* What a thread needs to match anything. */
typedef struct {
	pcre2_match_data *data;
	size_t ngroups;
	pcre2_match_context *quick, *watched;
	pcre2_jit_stack *stack;
	size_t unwatched; /* the most work that can have been done since the clock was read */
	long tick;
	double began; /* in processor seconds; 0 until the clock first ticks */
} Matcher;

static thread_local Matcher *matcher;
static pthread_key_t matcher_key;

static void *
checked(void *memory)
{
	if (!memory)
		fx_die("out of memory");
	return memory;
}

/* Compiling. */

/* The length of the token at the front: an escape, a \Q...\E run, a [:name:] or one byte. */
static size_t
token_length(Text rest, bool in_class)
{
	const char *end;

	if (fx_starts(rest, FX_TEXT("\\Q"))) {
		end = memmem(rest.ptr, rest.len, "\\E", 2);
		return end ? (size_t)(end + 2 - rest.ptr) : rest.len;
	}
	if (*rest.ptr == '\\')
		return fx_min(fx_starts(rest, FX_TEXT("\\c")) ? 3 : 2, rest.len);
	if (in_class && fx_starts(rest, FX_TEXT("[:")) && (end = memchr(rest.ptr, ']', rest.len)) &&
	    end[-1] == ':')
		return (size_t)(end + 1 - rest.ptr);
	if (!in_class && fx_starts(rest, FX_TEXT("(?#")) && (end = memchr(rest.ptr, ')', rest.len)))
		return (size_t)(end + 1 - rest.ptr);
	if (in_class || *rest.ptr != '[')
		return 1;

	size_t len = 1 + fx_starts(rest, FX_TEXT("[^"));
	return len + (len < rest.len && rest.ptr[len] == ']');
}

/* Under PCRE2_UCP, which \w needs, \d would match digits that no type can read. */
static void
append_with_ascii_digits(Buffer *buf, Text pattern)
{
	for (bool in_class = false; pattern.len > 0;) {
		Text token = fx_slice(pattern, 0, token_length(pattern, in_class));

		pattern = fx_slice(pattern, token.len, pattern.len);
		if (fx_equal(token, FX_TEXT("\\d")) || fx_equal(token, FX_TEXT("[:digit:]")))
			token = fx_text(in_class ? "0-9" : "[0-9]");
		else if (fx_equal(token, FX_TEXT("\\D")) || fx_equal(token, FX_TEXT("[:^digit:]")))
			token = fx_text(in_class ? "\\x00-/:-\\x{10ffff}" : "[^0-9]");
		else if (*token.ptr == (in_class ? ']' : '['))
			in_class = !in_class;
		fx_append(buf, token);
	}
}

static pcre2_code *
compile(Text source, uint32_t options, int *error)
{
	PCRE2_SIZE offset;
	pcre2_compile_context *context = checked(pcre2_compile_context_create(nullptr));

	pcre2_set_parens_nest_limit(context, FX_MAX_DEPTH);
	pcre2_code *code =
	    pcre2_compile((PCRE2_SPTR)source.ptr, source.len, options, error, &offset, context);
	pcre2_compile_context_free(context);
	return code;
}

static char *
word_error(Text pattern, int error)
{
	PCRE2_UCHAR message[256];

	pcre2_get_error_message(error, message, sizeof message);
	return fx_format("bad regular expression %s: %s", fx_show(pattern), message);
}

/* There may be no JIT on this system, and a pattern may say (*NO_JIT). */
static bool
compile_jit(pcre2_code *code, uint32_t modes)
{
	size_t size = 0;

	return pcre2_jit_compile(code, modes) == 0 &&
	       pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &size) == 0 && size > 0;
}

static uint32_t
pattern_number(const Regex *regex, uint32_t what)
{
	uint32_t number = 0;

	pcre2_pattern_info(regex->quick, what, &number);
	return number;
}

static bool
is_literal(Text pattern)
{
	for (size_t at = 0; at < pattern.len; at++)
		if (strchr("\\^$.[|()?*+{", pattern.ptr[at]))
			return false;
	return true;
}

static char
needed_byte(const Regex *regex)
{
	uint32_t last = pattern_number(regex, PCRE2_INFO_LASTCODEUNIT);
	uint32_t byte = last ? last : pattern_number(regex, PCRE2_INFO_FIRSTCODEUNIT);

	return byte < 0x80 ? (char)byte : '\0';
}

Regex *
fx_regex(Text pattern, unsigned flags, char **reason)
{
	Regex *regex = fx_alloc(1, sizeof *regex);
	Buffer source = {};
	int error;
	uint32_t options = PCRE2_NEVER_BACKSLASH_C | PCRE2_DOLLAR_ENDONLY |
	                   (flags & FX_BYTES ? PCRE2_NEVER_UTF : PCRE2_UTF | PCRE2_UCP) |
	                   (flags & FX_ANCHORED ? PCRE2_ANCHORED : 0);

	if (flags & FX_BYTES)
		fx_append(&source, pattern);
	else
		append_with_ascii_digits(&source, pattern);
	regex->quick = compile(fx_contents(&source), options, &error);
	if (regex->quick)
		regex->watched =
		    compile(fx_contents(&source), options | PCRE2_AUTO_CALLOUT, &error);
	free(source.ptr);
	if (!regex->quick) {
		*reason = word_error(pattern, error);
		fx_free_regex(regex);
		return nullptr;
	}
	regex->jit = compile_jit(regex->quick, PCRE2_JIT_COMPLETE | PCRE2_JIT_PARTIAL_HARD);
	regex->windowed = !memmem(pattern.ptr, pattern.len, "\\G", 2) &&
	                  !memmem(pattern.ptr, pattern.len, "(*", 2);
	if (regex->watched)
		compile_jit(regex->watched, PCRE2_JIT_COMPLETE);
	regex->ncaptures = pattern_number(regex, PCRE2_INFO_CAPTURECOUNT);
	regex->anchored = flags & FX_ANCHORED;
	regex->shortest = pattern_number(regex, PCRE2_INFO_MINLENGTH);
	regex->needed = needed_byte(regex);
	if (is_literal(pattern))
		regex->literal = (Text){ fx_string(pattern), pattern.len };
	regex->runaway = fx_format("the regular expression %s passed its limit of %d seconds or %d "
	                           "MiB on one value; anchor it, or avoid a repeat inside a repeat",
	    fx_show(pattern), LIMIT_SECONDS, LIMIT_MIB);
	return regex;
}

Regex *
fx_regex_option(const char *option, const char *pattern, unsigned flags)
{
	char *reason;
	Regex *regex = fx_regex(fx_text(pattern), flags, &reason);

	if (!regex)
		fx_usage("%s: %s", option, reason);
	return regex;
}

void
fx_free_regex(Regex *regex)
{
	if (!regex)
		return;
	pcre2_code_free(regex->quick);
	pcre2_code_free(regex->watched);
	free((char *)regex->literal.ptr);
	free(regex->runaway);
	free(regex);
}

size_t
fx_regex_captures(const Regex *regex)
{
	return regex->ncaptures;
}

Text
fx_capture_name(const Regex *regex, size_t capture)
{
	size_t size = pattern_number(regex, PCRE2_INFO_NAMEENTRYSIZE);
	PCRE2_SPTR entry = nullptr; /* a big-endian number of two bytes, then the name */

	pcre2_pattern_info(regex->quick, PCRE2_INFO_NAMETABLE, (void *)&entry);
	for (uint32_t n = pattern_number(regex, PCRE2_INFO_NAMECOUNT); n > 0; n--, entry += size)
		if ((size_t)(entry[0] << 8 | entry[1]) == capture)
			return fx_text((const char *)entry + 2);
	return FX_NULL;
}

const char *
fx_runaway_reason(const Regex *regex)
{
	return regex->runaway;
}

/* Matching. */

/* Processor time is the fair measure on a busy machine, but is slow to read: so only at a tick. */
static bool
is_overdue(Matcher *self)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	if (now.tv_nsec == self->tick)
		return false;
	self->tick = now.tv_nsec;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);

	double seconds = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
	if (self->began == 0)
		self->began = seconds;
	return seconds - self->began > (double)LIMIT_SECONDS;
}

static int
watch_clock(pcre2_callout_block *block, void *data)
{
	Matcher *self = data;

	if ((self->unwatched += block->subject_length + CALLOUT_COST) < WATCH_INTERVAL)
		return 0;
	self->unwatched = 0;
	return is_overdue(self) ? PCRE2_ERROR_CALLOUT : 0;
}

static void
free_matcher(void *data)
{
	Matcher *self = data;

	pcre2_match_data_free(self->data);
	pcre2_match_context_free(self->quick);
	pcre2_match_context_free(self->watched);
	pcre2_jit_stack_free(self->stack);
	free(self);
}

static void
make_matcher_key(void)
{
	if (pthread_key_create(&matcher_key, free_matcher) != 0)
		fx_die("out of thread-specific keys");
}

static void
prepare_matcher(size_t ngroups)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (!matcher) {
		matcher = fx_alloc(1, sizeof *matcher);
		pthread_once(&once, make_matcher_key);
		if (pthread_setspecific(matcher_key, matcher) != 0)
			fx_die("out of memory");
		matcher->quick = checked(pcre2_match_context_create(nullptr));
		pcre2_set_heap_limit(matcher->quick, LIMIT_MIB << 10);
		pcre2_set_match_limit(matcher->quick, QUICK_STEPS);
	}
	pcre2_match_data_free(matcher->data);
	matcher->data = checked(pcre2_match_data_create((uint32_t)ngroups, nullptr));
	matcher->ngroups = ngroups;
}

static int
match_watched(const Regex *regex, Text subject, size_t from)
{
	if (!matcher->watched) {
		matcher->watched = checked(pcre2_match_context_copy(matcher->quick));
		pcre2_set_callout(matcher->watched, watch_clock, matcher);
		/* If this fails, the small default stack serves. Once set, it serves both. */
		matcher->stack = pcre2_jit_stack_create(32 << 10, LIMIT_MIB << 20, nullptr);
		pcre2_jit_stack_assign(matcher->watched, nullptr, matcher->stack);
		pcre2_jit_stack_assign(matcher->quick, nullptr, matcher->stack);
	}
	pcre2_set_match_limit(matcher->watched, regex->watched ? UINT32_MAX : LIMIT_STEPS);
	return pcre2_match(regex->watched ? regex->watched : regex->quick, (PCRE2_SPTR)subject.ptr,
	    subject.len, from, PCRE2_NO_UTF_CHECK, matcher->data, matcher->watched);
}

static int
match_quickly(const Regex *regex, Text subject, size_t from, uint32_t options)
{
	return (regex->jit ? pcre2_jit_match : pcre2_match)(regex->quick, (PCRE2_SPTR)subject.ptr,
	    subject.len, from, options | PCRE2_NO_UTF_CHECK, matcher->data, matcher->quick);
}

/* Moves *from past the windows in which no match starts. Less than NOMATCH leaves the rest open. */
static int
match_by_windows(const Regex *regex, Text subject, size_t *from)
{
	while (subject.len - *from > QUICK_BYTES) {
		size_t end = *from + QUICK_BYTES;

		for (int i = 0; i < 3 && fx_continues(subject.ptr[end]); i++)
			end--;

		int result =
		    match_quickly(regex, fx_slice(subject, 0, end), *from, PCRE2_PARTIAL_HARD);
		if (regex->anchored || result < PCRE2_ERROR_PARTIAL)
			return result;

		size_t start =
		    result == PCRE2_ERROR_NOMATCH ? end : pcre2_get_startchar(matcher->data);
		if (result >= 0 && start < end)
			return result;
		if (start <= *from || is_overdue(matcher))
			return PCRE2_ERROR_PARTIAL;
		*from = start;
	}
	return match_quickly(regex, subject, *from, 0);
}

static Match
match_pattern(const Regex *regex, Text subject, size_t from)
{
	int result = PCRE2_ERROR_PARTIAL;

	if (!matcher || matcher->ngroups <= regex->ncaptures)
		prepare_matcher(regex->ncaptures + 1);
	matcher->began = 0;
	if (subject.len - from <= QUICK_BYTES)
		result = match_quickly(regex, subject, from, 0);
	else if (regex->windowed)
		result = match_by_windows(regex, subject, &from);
	if (result < PCRE2_ERROR_NOMATCH)
		result = match_watched(regex, subject, from);
	return result >= 0 ? FX_MATCH : result == PCRE2_ERROR_NOMATCH ? FX_NO_MATCH : FX_RUNAWAY;
}

/* On short text the JIT's search beats memmem's. */
static bool
takes_literal_path(const Regex *regex, Text subject)
{
	return regex->literal.ptr && (regex->anchored || subject.len > QUICK_BYTES);
}

static const char *
find_literal(const Regex *regex, Text text)
{
	if (regex->anchored)
		return fx_starts(text, regex->literal) ? text.ptr : nullptr;
	return memmem(text.ptr, text.len, regex->literal.ptr, regex->literal.len);
}

Match
fx_match(const Regex *regex, Text subject)
{
	if (!subject.ptr)
		subject = FX_TEXT("");
	if (takes_literal_path(regex, subject))
		return find_literal(regex, subject) ? FX_MATCH : FX_NO_MATCH;
	return match_pattern(regex, subject, 0);
}

/* Whether the first FX_STRIDE bytes hold one that differs from this at most in the bit of case. */
static inline bool
holds_in_any_case(Text text, char byte)
{
	typedef int8_t Half __attribute__((vector_size(FX_STRIDE / 2)));
	static const int8_t masks[2 * FX_STRIDE] = { [0 ... FX_STRIDE - 1] = -1 };
	const int8_t *mask = masks + FX_STRIDE - fx_min(text.len, FX_STRIDE);
	Half found = {}, bytes, within;
	uint64_t words[2];

#pragma GCC unroll 2
	for (size_t at = 0; at < FX_STRIDE; at += sizeof bytes) {
		memcpy(&bytes, text.ptr + at, sizeof bytes);
		memcpy(&within, mask + at, sizeof within);
		found |= ((bytes | ' ') == (int8_t)(byte | ' ')) & within;
	}
	memcpy(words, &found, sizeof words);
	return words[0] | words[1];
}

size_t
fx_sift_subjects(const Regex *regex, const Text *subjects, size_t count, uint32_t *places)
{
	const size_t shortest = regex->shortest;
	const char needed = regex->needed, other = (char)(needed ^ ' ');
	size_t nplaces = 0;

	for (size_t i = 0; i < count; i++) {
		Text subject = subjects[i];
		bool may = subject.len >= shortest;

		if (needed && subject.len > QUICK_BYTES)
			may &= fx_scanner()->holds(
			    subject, (ByteSet){ { needed, needed, other, other }, 0 });
		else if (needed && subject.ptr)
			may &= (subject.len > FX_STRIDE) | holds_in_any_case(subject, needed);
		places[nplaces] = (uint32_t)i;
		nplaces += may;
	}
	return nplaces;
}

Match
fx_match_groups(const Regex *regex, Text subject, size_t from, Text *groups)
{
	if (!subject.ptr)
		subject = FX_TEXT("");
	if (takes_literal_path(regex, subject)) {
		groups->ptr = find_literal(regex, fx_slice(subject, from, subject.len));
		groups->len = regex->literal.len;
		return groups->ptr ? FX_MATCH : FX_NO_MATCH;
	}

	Match match = match_pattern(regex, subject, from);
	if (match != FX_MATCH)
		return match;

	const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(matcher->data);
	for (size_t i = 0; i <= regex->ncaptures; i++, offsets += 2)
		groups[i] =
		    offsets[0] == PCRE2_UNSET ? FX_NULL : fx_slice(subject, offsets[0], offsets[1]);
	return FX_MATCH;
}
