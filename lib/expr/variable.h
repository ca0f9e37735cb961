/* The variables that -v name=value sets: $name to an expression, and :name to a query. */
#ifndef FX_VARIABLE_H
#define FX_VARIABLE_H

#include "stream/stream.h"

#define FX_VARIABLE_OPTION { 'v', "var", "NAME=VALUE", "set a variable" }

/* Takes the argument of -v, which must last. Of two settings of a name, the later wins. */
void fx_set_variable(const char *setting);

/* By its exact name. The value ends in NUL; it is NULL if the variable was never set. */
Text fx_variable(Text name);

#endif
