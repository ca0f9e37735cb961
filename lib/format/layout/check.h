/* The types and checks of fields, the same under every format. Faults are made in the arena. */
#ifndef FX_LAYOUT_CHECK_H
#define FX_LAYOUT_CHECK_H

#include "format/layout/model.h"

enum { FX_REASON_BYTES = 1024 };

extern const char fx_runaway[]; /* the fault of a `match` that ran away, which ends the run */

const char *fx_check_text(const Field *, Text *value, Arena *); /* all of fx_check_field, slowly */
const char *fx_type_fault(const Field *, Text value, const char *reason, Arena *);

/* Rewrites the value if its type does. Returns what is wrong with it, or NULL. */
static inline const char *
fx_check_field(const Field *field, Text *value, Arena *arena)
{
	if (field->match || (field->required && fx_trim(*value).len == 0))
		return fx_check_text(field, value, arena);

	const char *reason = fx_convert(&field->type, value, arena);
	return reason ? fx_type_fault(field, *value, reason, arena) : nullptr;
}

const char *fx_keep_fault(const char *fault, Arena *); /* a copy */

/* Words a failed assertion. `shown` lists the values that it read, as made by fx_show_input. */
const char *fx_assertion_fault(const Assertion *, const Buffer *shown, Arena *);
void fx_show_input(Buffer *shown, Text name, Text value);

#endif
