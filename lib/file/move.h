/* Taking a source file, and putting it away afterwards. */
#ifndef FX_MOVE_H
#define FX_MOVE_H

#include <sys/stat.h>

#include "stream/io.h"

/* A locked file, so that overlapping runs take it once. */
typedef struct {
	char *path;
	int fd;           /* open for reading */
	struct stat seen; /* when it was claimed */
} Claim;

typedef enum {
	FX_CLAIMED,
	FX_BUSY,      /* another run has it */
	FX_GONE,      /* perhaps another run has put it away */
	FX_UNCLAIMED, /* errno says why */
} ClaimResult;

/* Never waits. Each claim holds a descriptor, so the limit on those is raised if need be. */
ClaimResult fx_claim(Claim *, const char *path);
void fx_release(Claim *);

bool fx_same_version(const struct stat *, const struct stat *); /* inode, size and time */

/* False, having said why, if it is in the folder: it would be renamed and taken without end. */
bool fx_check_outside(const Claim *, const char *folder);

/*
 * Each says why, and returns false, if the file has changed or cannot be moved. The folder is
 * created, and a name that is taken is numbered. Across devices, fx_put_away commits any Outputs.
 */
bool fx_put_away(const Claim *, const char *folder);
bool fx_remove_claimed(const Claim *);

/* A setting for a child's environment, which lets the child claim the same file. */
char *fx_share_claim(const Claim *);

#endif
