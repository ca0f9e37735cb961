/* How much of the machine a command may use. */
#ifndef FX_BUDGET_H
#define FX_BUDGET_H

#include "stream/command.h"

/* The row for a command's table of options. */
#define FX_MEMORY_OPTION \
	{ 'S', "memory", "SIZE", "use TMPDIR past SIZE (default: a quarter of memory)" }

void fx_set_budget(const char *size); /* the value of -S */

/*
 * Bytes to hold before spilling. Without -S it is a quarter of the memory, or of the container's
 * or ulimit's share of it, which leaves room for the other stages of a pipeline.
 */
size_t fx_budget(void);

size_t fx_threads(void); /* FX_THREADS, or the processors that this process may run on */

#endif
