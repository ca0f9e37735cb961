/*
 * Whether a file has finished arriving. It has when its size and time have stood still for a while
 * and, where the system can tell, no program has it open for writing.
 */
#ifndef FX_SETTLE_H
#define FX_SETTLE_H

#include <sys/stat.h>

#include "stream/command.h"

constexpr double FX_DEFAULT_SETTLE = 1.0;

double fx_parse_seconds(const char *option, const char *arg);
void fx_sleep(double seconds);

/* Such a disk gives no notice of what other machines do, and its clock is not ours. */
bool fx_on_network_disk(const char *path);

bool fx_has_writer(const char *path); /* false if the system cannot tell */

/* The time, as by fx_seconds, since which a file just seen is known to have stood still. */
double fx_still_since(const char *path, const struct stat *);

/* Seconds until it is worth asking again, or 0 if the file has settled. */
double fx_time_to_settle(const char *path, double still_since, double settle);

#endif
