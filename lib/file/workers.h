/*
 * Processes that each do a job for one record at a time. A job that has begun is seen through,
 * whatever becomes of the process that gave it, and a worker keeps its connections for the next.
 */
#ifndef FX_WORKERS_H
#define FX_WORKERS_H

#include "stream/stream.h"

typedef struct {
	uint64_t number;    /* from 1 */
	double arrived;     /* as by fx_seconds */
	const Text *values; /* one for each column; NULL is empty, and a NUL follows each */
} Job;

/* Start with only `work`, which returns an outcome of 0 or more. */
typedef struct {
	int (*work)(const Job *);
	struct Worker *at;
	size_t count, cap, nbusy;
	uint64_t ngiven;
	bool within; /* this process is one of them */
} Workers;

enum { FX_WORKER_LOST = -1 }; /* the outcome of a job whose process ended */

/* To an idle worker, or else a new one. Workers have no standard input. */
void fx_give_job(Workers *, const Batch *, size_t row, double arrived);
bool fx_take_outcome(Workers *, bool wait, int *outcome); /* false if no job has ended */
void fx_dismiss_workers(Workers *);                       /* and waits until they have gone */

#endif
