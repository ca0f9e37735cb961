/* The types and checks of fields, the same under every format. Faults are made in the arena. */
#ifndef FX_LAYOUT_CHECK_H
#define FX_LAYOUT_CHECK_H

#include "format/layout/model.h"

enum { FX_REASON_BYTES = 1024 };

extern const char fx_runaway[]; /* the fault of a `match` that ran away, which ends the run */

static inline bool
fx_has_checks(const Field *field)
{
	return field->type.id > FX_TYPE_TEXT || field->required || field->match;
}

/* Rewrites the value if its type does. Returns what is wrong with it, or NULL. */
const char *fx_check_field(const Field *, Text *value, Arena *);

const char *fx_keep_fault(const char *fault, Arena *); /* a copy */

/* Words a failed assertion. `shown` lists the values that it read, as made by fx_show_input. */
const char *fx_assertion_fault(const Assertion *, const Buffer *shown, Arena *);
void fx_show_input(Buffer *shown, Text name, Text value);

#endif
