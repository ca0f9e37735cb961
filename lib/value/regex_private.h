/* What compiling a regular expression hands to matching it. */
#ifndef FX_REGEX_PRIVATE_H
#define FX_REGEX_PRIVATE_H

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "stream/command.h"
#include "value/regex.h"

enum { LIMIT_SECONDS = 3, LIMIT_MIB = 128 };

/* For `quick` and `watched`, see regex_match.c. */
struct Regex {
	pcre2_code *quick;
	pcre2_code *ascii;   /* a quicker one that serves for ASCII subjects, or NULL */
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

static inline void *
checked(void *memory)
{
	if (!memory)
		fx_die("out of memory");
	return memory;
}

#endif
