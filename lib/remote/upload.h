/* What upload.c, which sends drafts, shares with upload_commit.c, which gives them their names. */
#ifndef FX_UPLOAD_H
#define FX_UPLOAD_H

#include "remote/server.h"
#include "remote/transfer.h"

typedef struct {
	Upload *upload;
	char *target; /* with links followed */
	char *path;   /* where it is written */
	enum { DRAFT_UNSENT, DRAFT_BEGUN, DRAFT_WHOLE, DRAFT_RENAMING, DRAFT_PLACED } state;
	bool displaced; /* the old file may have been moved aside */
	Answer old, folder, handle, result;
} Draft;

RemoteResult fx_commit_drafts(Sftp *, Draft *, size_t count);

#endif
