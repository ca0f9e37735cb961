/* Threads. One that cannot be had is no error: its share falls to the others. */
#ifndef FX_CREW_H
#define FX_CREW_H

#include <pthread.h>

#include "stream/text.h"

/* With a modest stack, and signals left to the main thread. False if it cannot be had. */
bool fx_start_thread(pthread_t *, void *(*run)(void *), void *arg);

/* Jobs that are done side by side, and handed back in the order given. One thread is the caller. */
typedef struct Crew Crew;

/* `worker` is below nthreads, and is 0 on the caller's thread. At most `depth` jobs are out. */
Crew *fx_crew(void (*work)(void *job, size_t worker), size_t nthreads, size_t depth);
void fx_crew_add(Crew *, void *job);
size_t fx_crew_jobs(const Crew *); /* given and not yet handed back */
void *fx_crew_next(Crew *);        /* the oldest, or NULL; the caller works while it waits */
void fx_free_crew(Crew *);         /* jobs that are not yet begun are dropped */

#endif
