/* One piece of work that goes on beside the caller's. */
#ifndef FX_ERRAND_H
#define FX_ERRAND_H

#include "stream/crew.h"
#include "table/budget.h"

/* Start with {}. */
typedef struct {
	pthread_t thread;
	bool under_way;
} Errand;

/* False, with nothing done, if there is no thread for it. */
static inline bool
fx_begin_errand(Errand *errand, void *(*run)(void *), void *arg)
{
	return errand->under_way = fx_threads() > 1 && fx_start_thread(&errand->thread, run, arg);
}

static inline void
fx_await_errand(Errand *errand)
{
	if (errand->under_way)
		pthread_join(errand->thread, nullptr);
	errand->under_way = false;
}

#endif
