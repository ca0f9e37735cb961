/* A long subject, searched a window at a time, gives the matches that PCRE2 finds in the whole. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "value/regex.h"

#include <cmocka.h>

enum { ROUNDS = 150 };

static const char *const patterns[] = { "z+", "\\w+z", "é\\b", "\\bz\\B", "z$", "$", "^a", "(?m)^z",
	"(?m)z$", "(?<=z)a", "(?<=z)", "(?<!a)z(?!a)", "z(?=[^z]*$)", "z[^z]*z", ".*z", "(?s).*z",
	"z\\Ka", "\\Gz", "(?<=z)(?!a)", "(z|zé)(a*)\\1", "z(*COMMIT)a", "(?!.)", "z\\R", "z\\s\\W",
	"z\\w" };

static unsigned seed = 1;

/* One letter is rare, so that whole windows go by without a match. Half are ASCII. */
static Text
random_subject(Buffer *buf)
{
	static const char *const pieces[] = { "a", "a", " ", "\n", "é", "€" };
	int rarity = 1 << rand_r(&seed) % 12, npieces = rand_r(&seed) % 2 ? 4 : 6;

	buf->len = 0;
	for (int n = 1000 + rand_r(&seed) % 4000; n > 0; n--)
		fx_append(
		    buf, fx_text(rand_r(&seed) % rarity ? pieces[rand_r(&seed) % npieces] : "z"));
	return fx_contents(buf);
}

static void
compare(const char *pattern, unsigned flags)
{
	char *reason;
	int error;
	size_t offset;
	Regex *regex = fx_regex(fx_text(pattern), flags, &reason);
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
	    PCRE2_UTF | PCRE2_UCP | PCRE2_DOLLAR_ENDONLY | (flags ? PCRE2_ANCHORED : 0), &error,
	    &offset, nullptr);
	pcre2_match_data *data = pcre2_match_data_create(3, nullptr);
	const size_t *found = pcre2_get_ovector_pointer(data);
	Buffer buf = {};

	for (int round = 0; round < ROUNDS; round++) {
		Text subject = random_subject(&buf), groups[3];
		int result =
		    pcre2_match(code, (PCRE2_SPTR)subject.ptr, subject.len, 0, 0, data, nullptr);
		Match match = fx_match_groups(regex, subject, 0, groups);

		if (match != (result >= 0 ? FX_MATCH : FX_NO_MATCH) ||
		    (result >= 0 && (groups->ptr != subject.ptr + found[0] ||
		                        groups->len != found[1] - found[0])))
			fail_msg("%s in round %d", pattern, round);
	}
	free(buf.ptr);
	pcre2_match_data_free(data);
	pcre2_code_free(code);
	fx_free_regex(regex);
}

static void
windows_change_no_match(void **)
{
	for (size_t i = 0; i < FX_COUNT(patterns); i++) {
		compare(patterns[i], 0);
		compare(patterns[i], FX_ANCHORED);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(windows_change_no_match) };

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
