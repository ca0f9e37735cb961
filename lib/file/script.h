/* A bash script that is run with a record in its environment. */
#ifndef FX_SCRIPT_H
#define FX_SCRIPT_H

#include "stream/stream.h"

typedef struct {
	const char *text, *name; /* the name is its $0 */
	Header columns, variables;
} Script;

/* Two columns that would be one variable are a usage error. */
Script fx_script(const char *text, const char *name, Header columns);

enum { FX_NOT_RUN = -1 };

/*
 * Returns a status, as from waitpid; or FX_NOT_RUN, having said under `label` why the environment
 * cannot hold the record. `setting`, unless NULL, goes in the environment too.
 */
int fx_run_script(const Script *, const Text *values, const char *setting, const char *label);

#endif
