#include <stdarg.h>
#include <stdio.h>

#include "format/layout/check.h"

const char fx_runaway[] = "a regex ran away";

const char *
fx_keep_fault(const char *fault, Arena *arena)
{
	return fx_arena_copy(arena, (Text){ fault, strlen(fault) + 1 }).ptr;
}

static const char *word_fault(Arena *, const char *fmt, ...) FX_PRINTF(2);

static const char *
word_fault(Arena *arena, const char *fmt, ...)
{
	char fault[FX_REASON_BYTES];
	va_list args;

	va_start(args, fmt);
	vsnprintf(fault, sizeof fault, fmt, args);
	va_end(args);
	return fx_keep_fault(fault, arena);
}

const char *
fx_type_fault(const Field *field, Text value, const char *reason, Arena *arena)
{
	return word_fault(
	    arena, "%.*s: %s %s", (int)field->name.len, field->name.ptr, fx_show(value), reason);
}

const char *
fx_check_text(const Field *field, Text *value, Arena *arena)
{
	Text name = field->name;

	if (fx_trim(*value).len == 0)
		return field->required ? word_fault(arena, "%.*s is required, and has no value",
		                             (int)name.len, name.ptr)
		                       : nullptr;

	Match match = field->match ? fx_match(field->match, *value) : FX_MATCH;
	if (match == FX_RUNAWAY)
		return fx_runaway;
	if (match == FX_NO_MATCH)
		return word_fault(arena, "%.*s: %s does not match /%.*s/%s", (int)name.len,
		    name.ptr, fx_show(*value), (int)field->match_source.len,
		    field->match_source.ptr,
		    fx_match(field->match, fx_trim(*value)) == FX_MATCH
		        ? "; --trim takes off the blanks round it"
		        : "");

	const char *reason = fx_convert(&field->type, value, arena);
	return reason ? fx_type_fault(field, *value, reason, arena) : nullptr;
}

void
fx_show_input(Buffer *shown, Text name, Text value)
{
	fx_appendf(shown, "%s%.*s is %s", shown->len > 0 ? ", " : ": ", (int)name.len, name.ptr,
	    value.ptr ? fx_show(value) : "NULL");
}

const char *
fx_assertion_fault(const Assertion *assertion, const Buffer *shown, Arena *arena)
{
	return word_fault(arena, "assert %.*s failed%s", (int)assertion->source.len,
	    assertion->source.ptr, fx_contents(shown).ptr);
}
