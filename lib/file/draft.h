/* What output.c, which writes drafts, shares with commit.c, which puts them in place. */
#ifndef FX_DRAFT_H
#define FX_DRAFT_H

#include <sys/stat.h>

#include "file/output.h"

struct Output {
	Sink sink;
	char *path;          /* as given */
	char *target;        /* with links followed; NULL if it is written directly */
	char *folder;        /* of the target */
	char *_Atomic draft; /* its path, once it has one */
	int fd;
	uint64_t size, written_back;
	mode_t mode;
	struct timespec modified;
	struct stat old; /* of the file that it replaces */
	bool replaces;
	bool needs_sync, durable; /* its bytes must reach the disk; and its name too */

	/* For the commit. */
	Output *_Atomic next;
	char *backup; /* of the file that it replaced, while that can be undone */
	bool placed;
	dev_t device;
	ino_t inode;
};

void fx_commit_later(Output *);
void fx_choose_draft_path(Output *); /* makes its folder, for as long as the command succeeds */
void fx_finish_draft(Output *, bool sync); /* leaves it whole, named and closed */

/* Has a nameless draft written later, unless that would not pay; and waits for all such writes. */
bool fx_write_behind(const Output *, Text);
void fx_catch_up(void);

#endif
