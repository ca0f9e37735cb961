#include "file/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "file/path.h"
#include "stream/command.h"

typedef struct {
	Listing *listing;
	const ListOptions *options;
	void (*entering)(const char *);
	char **folders; /* found, and not yet read */
	size_t nfolders, cap;
} Walk;

bool
fx_wants_name(const ListOptions *options, const char *name)
{
	bool hidden = fx_is_hidden_or_temporary(name);

	for (size_t i = 0; i < options->nglobs; i++) {
		const char *glob = options->globs[i];
		bool asks_for_hidden =
		    *name == '.' ? *glob == '.' : fx_is_hidden_or_temporary(glob);

		if ((!hidden || asks_for_hidden) && fx_glob_matches(glob, name))
			return true;
	}
	return options->nglobs == 0 && !hidden;
}

static const char *
keep_string(Listing *listing, const char *string)
{
	return fx_arena_copy(&listing->strings, (Text){ string, strlen(string) + 1 }).ptr;
}

Entry *
fx_add_entry(Listing *listing, const char *path, const char *name)
{
	listing->entries =
	    fx_grow(listing->entries, &listing->cap, listing->count + 1, sizeof(Entry));

	Entry *entry = &listing->entries[listing->count++];
	*entry = (Entry){ .path = keep_string(listing, path), .name = keep_string(listing, name) };
	return entry;
}

/* What has gone meanwhile, or is a link to nothing, is no trouble. */
static void
note_trouble(Walk *walk, const char *path)
{
	int error = errno;

	if (error != ENOENT && error != ENOTDIR && error != ELOOP)
		fx_add_entry(walk->listing, path, "")->error = error;
}

static bool
is_real_folder(DIR *dir, const struct dirent *found)
{
	struct stat st;

	if (found->d_type != DT_UNKNOWN)
		return found->d_type == DT_DIR;
	return fstatat(dirfd(dir), found->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISDIR(st.st_mode);
}

static void
consider(Walk *walk, const char *folder, DIR *dir, const struct dirent *found)
{
	const ListOptions *options = walk->options;
	const char *name = found->d_name;
	struct stat st;

	if (options->recursive && !fx_is_hidden_or_temporary(name) && is_real_folder(dir, found)) {
		walk->folders =
		    fx_grow(walk->folders, &walk->cap, walk->nfolders + 1, sizeof(char *));
		walk->folders[walk->nfolders++] = fx_join_path(folder, name);
	}
	if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || !fx_wants_name(options, name))
		return;

	char *path = fx_join_path(folder, name);
	if (fstatat(dirfd(dir), name, &st, 0) < 0)
		note_trouble(walk, path);
	else if (options->folders ? S_ISDIR(st.st_mode) : S_ISREG(st.st_mode))
		fx_add_entry(walk->listing, path, name)->st = st;
	free(path);
}

static bool
read_folder(Walk *walk, const char *folder)
{
	DIR *dir = opendir(folder);

	if (!dir)
		return false;
	if (walk->entering)
		walk->entering(folder);
	for (const struct dirent *found; errno = 0, (found = readdir(dir));)
		consider(walk, folder, dir, found);

	int error = errno;
	closedir(dir);
	errno = error;
	return error == 0;
}

/* A file that is named outright is not hidden. */
static void
list_file(Listing *listing, const char *path, const struct stat *st, const ListOptions *options)
{
	const char *name = fx_path_parts(fx_text(path)).name.ptr;

	if (!options->folders && (options->nglobs == 0 || fx_wants_name(options, name)))
		fx_add_entry(listing, path, name)->st = *st;
}

void
fx_list(
    Listing *listing, const char *path, const ListOptions *options, void (*entering)(const char *))
{
	Walk walk = { .listing = listing, .options = options, .entering = entering };
	struct stat st;

	if (stat(path, &st) < 0 || (S_ISDIR(st.st_mode) && !read_folder(&walk, path)))
		fx_die_errno("%s", path);
	if (!S_ISDIR(st.st_mode))
		list_file(listing, path, &st, options);
	while (walk.nfolders > 0) {
		char *folder = walk.folders[--walk.nfolders];

		if (!read_folder(&walk, folder))
			note_trouble(&walk, folder);
		free(folder);
	}
	free(walk.folders);
}

static int
compare_paths(const void *a, const void *b)
{
	return strcmp(((const Entry *)a)->path, ((const Entry *)b)->path);
}

void
fx_sort_listing(Listing *listing)
{
	Entry *entries = listing->entries;
	size_t kept = 1;

	if (listing->count == 0)
		return;
	qsort(entries, listing->count, sizeof *entries, compare_paths);
	for (size_t i = 1; i < listing->count; i++)
		if (compare_paths(&entries[i], &entries[kept - 1]) != 0)
			entries[kept++] = entries[i];
	listing->count = kept;
}

void
fx_free_listing(Listing *listing)
{
	free(listing->entries);
	fx_arena_free(&listing->strings);
	*listing = (Listing){};
}
