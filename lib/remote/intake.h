/* Taking in a source file, local or remote, once it is whole; and putting it away afterwards. */
#ifndef FX_INTAKE_H
#define FX_INTAKE_H

#include "file/move.h"
#include "remote/remote.h"

typedef struct {
	const char *path; /* or URL */
	Claim claim;      /* if it is local; else it holds only the size and time */
	RemoteFile file;  /* if it is not; else it has no server */
} Intake;

/* How an earlier stage saw a file. If it is still so, it has stood still since then. */
typedef struct {
	uint64_t size;
	time_t modified;
	double when; /* as by fx_seconds */
} Listed;

Intake fx_intake(const char *path); /* which must last */
void fx_end_intake(Intake *);       /* unlocks it */

/*
 * Locks it, and waits until it has settled. If FX_UNCLAIMED, it has said why. Listed may be NULL.
 */
ClaimResult fx_take_in(Intake *, double settle, const Listed *);

/* Lets a child take the file too, given this setting in its environment. Free it. */
char *fx_share_intake(const Intake *);

/* Each says why, if it returns false. To put away a file that has gone is no failure. */
bool fx_check_intake_outside(const Intake *, const char *folder);
bool fx_put_intake_away(const Intake *, const char *folder);
bool fx_put_remote_away(const RemoteFile *, size_t count, const char *folder); /* NULL removes */

/* The folder that an option such as --done names must be on the source's server, or on none. */
void fx_check_folder_for(const char *path, Server *, const char *option, const char *folder);

#endif
