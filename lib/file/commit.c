/*
 * Putting outputs in place. All that is slow or likely to fail comes before the first rename, and
 * until the last one each can be taken back.
 */
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "file/draft.h"
#include "file/internal.h"

enum { MAX_SINGLE_SYNCS = 32 }; /* past which one sync of the whole disk is quicker */

typedef struct Folder {
	struct Folder *older;
	char *path;
} Folder;

static Output *_Atomic pending, *last_pending, *committed;
static Folder *_Atomic made_folders; /* the newest first */

/* Signals are blocked while files are placed, so a handler finds only drafts. */
static void
abandon(void)
{
	for (Output *out = pending; out; out = out->next) {
		if (out->backup && rename(out->backup, out->target) == 0)
			unlink(out->backup); /* rename does nothing if they are one file */
		else if (out->placed && !out->replaces)
			unlink(out->target);
		if (out->draft && !out->placed)
			unlink(out->draft);
	}
	for (const Folder *made = made_folders; made; made = made->older)
		rmdir(made->path);
}

void
fx_commit_later(Output *out)
{
	*(pending ? &last_pending->next : &pending) = out;
	last_pending = out;
	fx_on_abandon(abandon);
}

static void
note_made_folder(const char *path)
{
	Folder *made = fx_alloc(1, sizeof *made);

	*made = (Folder){ made_folders, fx_string(fx_text(path)) };
	made_folders = made;
}

void
fx_prepare_folder(const Output *out)
{
	if (!fx_make_folders(out->folder, note_made_folder))
		fx_die_errno("%s", out->path);
	fx_sweep_once(out->folder);
}

static void
sync_disks(void)
{
	struct stat st;
	dev_t synced = 0;

	for (Output *out = pending; out; out = out->next) {
		if (!out->needs_sync || (stat(out->draft, &st) == 0 && st.st_dev == synced))
			continue;

		int fd = open(out->draft, O_RDONLY | O_CLOEXEC);
		if (fd < 0 || fstat(fd, &st) < 0 || syncfs(fd) < 0)
			fx_die_errno("%s", out->path);
		close(fd);
		synced = st.st_dev;
	}
}

static void
finish_drafts(void)
{
	size_t nsyncs = 0;

	for (Output *out = pending; out; out = out->next)
		nsyncs += out->needs_sync;
	for (Output *out = pending; out; out = out->next)
		fx_finish_draft(out, out->needs_sync && nsyncs <= MAX_SINGLE_SYNCS);
	if (nsyncs > MAX_SINGLE_SYNCS)
		sync_disks();
}

static int
compare_files(const void *left, const void *right)
{
	const Output *a = left, *b = right;

	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	return (a->device > b->device) - (a->device < b->device);
}

/* Whether there is a file at the target, which then becomes the output's identity. */
static bool
identify(Output *out)
{
	struct stat st;

	if (lstat(out->target, &st) < 0)
		return false;
	if (S_ISDIR(st.st_mode))
		fx_die("%s: it is a folder", out->path);
	out->device = st.st_dev;
	out->inode = st.st_ino;
	return true;
}

/*
 * Only the disk knows which names it takes for the same, so when a target is taken, the files
 * placed so far are asked whether it is one of them.
 */
typedef struct {
	void *tree;
	Output *unasked; /* the first that is not in it */
} Placed;

static void
check_distinct(Output *out, Placed *placed)
{
	for (Output *earlier; (earlier = placed->unasked) != out; placed->unasked = earlier->next)
		if (earlier->placed && identify(earlier) &&
		    !tsearch(earlier, &placed->tree, compare_files))
			fx_die("out of memory");

	Output **same = tfind(out, &placed->tree, compare_files);
	if (same)
		fx_die("%s and %s are one file on this disk", (*same)->path, out->path);
}

static void
place(Output *out, Placed *placed)
{
	if (!out->replaces && fx_place_if_free(out))
		return;
	fx_name_draft(out);
	if ((out->replaces = identify(out)))
		check_distinct(out, placed);
	if (out->replaces && (out->next || out->durable)) { /* else nothing can fail after it */
		out->backup = fx_temporary_path(out->folder);
		if (link(out->target, out->backup) < 0 && rename(out->target, out->backup) < 0)
			fx_die_errno("%s", out->path);
	}
	if (rename(out->draft, out->target) < 0)
		fx_die_errno("%s", out->path);
	out->placed = true;
}

static void
sync_parent(const char *path, char **previous)
{
	char *folder = fx_folder_of(path);

	if ((!*previous || strcmp(folder, *previous) != 0) && !fx_sync_folder(folder))
		fx_die_errno("%s", folder);
	free(*previous);
	*previous = folder;
}

static void
sync_names(void)
{
	char *previous = nullptr;

	for (Output *out = pending; out; out = out->next)
		if (out->durable)
			sync_parent(out->target, &previous);
	for (const Folder *made = made_folders; made && previous; made = made->older)
		sync_parent(made->path, &previous);
	free(previous);
}

static void
keep_node([[maybe_unused]] void *output)
{
}

static void
forget_pending(void)
{
	Output *first = pending;

	pending = nullptr;
	for (Output *out = first; out; out = out->next)
		if (out->backup)
			unlink(out->backup);
	for (Folder *made; (made = made_folders); free(made)) {
		made_folders = made->older;
		free(made->path);
	}
	last_pending->next = committed;
	committed = first;
}

void
fx_outputs_commit(void)
{
	Placed placed = { .unasked = pending };
	sigset_t all, before;

	if (!pending)
		return;
	finish_drafts();
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	for (Output *out = pending; out; out = out->next)
		if (out->target)
			place(out, &placed);
	sync_names();
	tdestroy(placed.tree, keep_node);
	forget_pending();
	pthread_sigmask(SIG_SETMASK, &before, nullptr);
}
