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
void fx_prepare_folder(const Output *); /* makes it, for as long as the command succeeds */

/* Leaves it whole. It is named and closed too, unless it can go straight to its target. */
void fx_finish_draft(Output *, bool sync);
void fx_name_draft(Output *);    /* and close it */
bool fx_place_if_free(Output *); /* false if the target is taken, or the disk cannot tell */

/* Appends to a nameless draft, perhaps later; and waits for all such writes. */
void fx_write_behind(const Output *, Text);
void fx_catch_up(void);

#endif
