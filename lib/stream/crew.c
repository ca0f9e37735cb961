#include "stream/crew.h"

#include <signal.h>
#include <stdlib.h>

#include "stream/memory.h"

enum { STACK_BYTES = 1 << 20 };

typedef struct {
	void *job;
	bool done;
} Slot;

struct Crew {
	void (*work)(void *job, size_t worker);
	Slot *ring;
	size_t depth;
	size_t given, begun, returned; /* counts of jobs */
	pthread_t *threads;
	size_t nthreads, nnumbered;
	bool closed;
	pthread_mutex_t lock;
	pthread_cond_t more_given, more_done;
};

bool
fx_start_thread(pthread_t *thread, void *(*run)(void *), void *arg)
{
	pthread_attr_t attributes;
	sigset_t all, before;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int error = pthread_create(thread, &attributes, run, arg);
	pthread_sigmask(SIG_SETMASK, &before, nullptr);
	pthread_attr_destroy(&attributes);
	return error == 0;
}

/* Called, and returns, with the lock held. */
static void
do_next_job(Crew *crew, size_t worker)
{
	Slot *slot = &crew->ring[crew->begun++ % crew->depth];

	pthread_mutex_unlock(&crew->lock);
	crew->work(slot->job, worker);
	pthread_mutex_lock(&crew->lock);
	slot->done = true;
	pthread_cond_signal(&crew->more_done);
}

static void *
serve(void *arg)
{
	Crew *crew = arg;

	pthread_mutex_lock(&crew->lock);
	for (size_t worker = ++crew->nnumbered; !crew->closed;)
		if (crew->begun < crew->given)
			do_next_job(crew, worker);
		else
			pthread_cond_wait(&crew->more_given, &crew->lock);
	pthread_mutex_unlock(&crew->lock);
	return nullptr;
}

Crew *
fx_crew(void (*work)(void *job, size_t worker), size_t nthreads, size_t depth)
{
	Crew *crew = fx_alloc(1, sizeof *crew);

	*crew = (Crew){ .work = work,
		.ring = fx_alloc(depth, sizeof(Slot)),
		.depth = depth,
		.threads = fx_alloc(nthreads, sizeof(pthread_t)),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.more_given = PTHREAD_COND_INITIALIZER,
		.more_done = PTHREAD_COND_INITIALIZER };
	while (crew->nthreads + 1 < nthreads &&
	       fx_start_thread(&crew->threads[crew->nthreads], serve, crew))
		crew->nthreads++;
	return crew;
}

void
fx_crew_add(Crew *crew, void *job)
{
	pthread_mutex_lock(&crew->lock);
	crew->ring[crew->given++ % crew->depth] = (Slot){ job, false };
	pthread_mutex_unlock(&crew->lock);
	pthread_cond_signal(&crew->more_given);
}

size_t
fx_crew_jobs(const Crew *crew)
{
	return crew->given - crew->returned;
}

void *
fx_crew_next(Crew *crew)
{
	if (crew->returned == crew->given)
		return nullptr;

	Slot *slot = &crew->ring[crew->returned++ % crew->depth];
	pthread_mutex_lock(&crew->lock);
	while (!slot->done)
		if (crew->begun < crew->given)
			do_next_job(crew, 0);
		else
			pthread_cond_wait(&crew->more_done, &crew->lock);
	pthread_mutex_unlock(&crew->lock);
	return slot->job;
}

void
fx_free_crew(Crew *crew)
{
	pthread_mutex_lock(&crew->lock);
	crew->closed = true;
	pthread_cond_broadcast(&crew->more_given);
	pthread_mutex_unlock(&crew->lock);
	while (crew->nthreads > 0)
		pthread_join(crew->threads[--crew->nthreads], nullptr);
	free(crew->threads);
	free(crew->ring);
	free(crew);
}
