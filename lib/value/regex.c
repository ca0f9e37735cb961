/* Compiling regular expressions. */
#include <stdlib.h>

#include "value/regex_private.h"

enum { JIT_MODES = PCRE2_JIT_COMPLETE | PCRE2_JIT_PARTIAL_HARD };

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

/*
 * Under PCRE2_UCP, \w, \s and \b look up each character's properties. POSIX classes would differ.
 */
static pcre2_code *
compile_for_ascii(Text source, uint32_t options)
{
	bool gains = false;
	int error;

	for (size_t at = 0; at + 1 < source.len; at++)
		gains |= source.ptr[at] == '\\' && strchr("wsbWSB", source.ptr[at + 1]);
	if (!gains || !(options & PCRE2_UCP) || memmem(source.ptr, source.len, "[:", 2))
		return nullptr;

	pcre2_code *code = compile(source, options & ~PCRE2_UCP, &error);
	if (code && compile_jit(code, JIT_MODES))
		return code;
	pcre2_code_free(code);
	return nullptr;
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
	if (regex->quick) {
		regex->watched =
		    compile(fx_contents(&source), options | PCRE2_AUTO_CALLOUT, &error);
		regex->ascii = compile_for_ascii(fx_contents(&source), options);
	}
	free(source.ptr);
	if (!regex->quick) {
		*reason = word_error(pattern, error);
		fx_free_regex(regex);
		return nullptr;
	}
	regex->jit = compile_jit(regex->quick, JIT_MODES);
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
	pcre2_code_free(regex->ascii);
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
