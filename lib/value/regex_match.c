/*
 * PCRE2's match limit starts afresh at each position in the subject and does not count the scan of
 * a simple repeat, so it cannot bound the time spent on a long value. A search is therefore *quick*
 * only on a short window of the subject, under a low limit. What that cannot settle goes to a
 * second, *watched* compilation, which calls out before each item to look at the clock.
 */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "stream/scan.h"
#include "value/characters.h"
#include "value/regex_private.h"

enum {
	QUICK_BYTES = 2048,
	QUICK_STEPS = 100000,
	LIMIT_STEPS = 100000000,
	CALLOUT_COST = 1 << 10, /* in bytes scanned */
	WATCH_INTERVAL = 64 << 20,
};

/* What a thread needs to match anything. */
typedef struct {
	pcre2_match_data *data;
	size_t ngroups;
	pcre2_match_context *quick, *watched;
	pcre2_jit_stack *stack;
	const pcre2_code *code; /* of the quick search in hand */
	size_t unwatched;       /* the most work that can have been done since the clock was read */
	long tick;
	double began; /* in processor seconds; 0 until the clock first ticks */
} Matcher;

static thread_local Matcher *matcher;
static pthread_key_t matcher_key;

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
	return (regex->jit ? pcre2_jit_match : pcre2_match)(matcher->code, (PCRE2_SPTR)subject.ptr,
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
	matcher->code =
	    regex->ascii && from == 0 && fx_is_ascii(subject) ? regex->ascii : regex->quick;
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
