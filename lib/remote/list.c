/* Looking at files and folders. */
#include <stdlib.h>
#include <sys/stat.h>

#include "file/path.h"
#include "remote/server.h"

enum {
	MOST_PAGES = 32, /* asked of one folder at once */
	MOST_NAMES = 4000000,
};

RemoteFile
fx_remote_file(Place place, Attributes attributes)
{
	mode_t type = attributes.mode & S_IFMT;

	return (RemoteFile){
		.place = place,
		.kind = type == S_IFDIR                ? FX_REMOTE_FOLDER
		        : type == S_IFREG || type == 0 ? FX_REMOTE_FILE
		                                       : FX_REMOTE_SPECIAL,
		.size = attributes.size,
		.modified = attributes.has_time ? (time_t)attributes.modified : -1,
		.mode = attributes.has_mode ? attributes.mode & ACCESSPERMS : DEFFILEMODE,
	};
}

bool
fx_remote_unchanged(const RemoteFile *file, Attributes now)
{
	return (!now.has_size || now.size == file->size) &&
	       (!now.has_time || file->modified < 0 || (time_t)now.modified == file->modified);
}

static RemoteResult
try_stat(Sftp *sftp, RemoteFile *files, size_t count)
{
	Answer *answers = fx_alloc(count, sizeof *answers);
	RemoteResult result = FX_REMOTE_OK;

	for (size_t i = 0; i < count; i++)
		fx_sftp_on_path(sftp, &answers[i], SFTP_STAT, files[i].place.path);
	fx_sftp_await_all(sftp);
	for (size_t i = 0; i < count; i++) {
		SftpStatus status = answers[i].status;

		files[i] = fx_remote_file(files[i].place, answers[i].attributes);
		if (status == SFTP_OK)
			continue;
		files[i].kind = FX_REMOTE_NOTHING;
		if (result == FX_REMOTE_OK || (result == FX_REMOTE_ABSENT && status != SFTP_ABSENT))
			result = fx_answer_problem(files[i].place, &answers[i], nullptr);
	}
	fx_free_answers(answers, count);
	return result;
}

size_t
fx_count_on_one_server(const RemoteFile *files, size_t count)
{
	size_t n = 0;

	while (n < count && files[n].place.server == files->place.server)
		n++;
	return n;
}

RemoteResult
fx_remote_stat(RemoteFile *files, size_t count)
{
	RemoteResult worst = FX_REMOTE_OK, result;

	for (size_t n; count > 0 && worst <= FX_REMOTE_ABSENT; files += n, count -= n) {
		uint64_t retries = 0;

		n = fx_count_on_one_server(files, count);
		do
			result = try_stat(fx_connect(files->place.server), files, n);
		while (fx_retry(result, &retries));
		if (result != FX_REMOTE_OK)
			worst = result;
	}
	return worst;
}

/* A walk reads the folders of one depth together, a few pages of each to a round trip. */
typedef struct {
	Server *server;
	Sftp *sftp;
	RemoteListing *listing;
	bool (*descend)(const char *name);
	Words deeper;
	size_t width; /* folders open at once */
	RemoteResult result;
} Walk;

typedef struct {
	Place place;
	Answer handle, pages[MOST_PAGES];
	bool open;
} Folder;

static void
add_entry(Walk *walk, Place folder, Text name, Attributes attributes)
{
	RemoteListing *listing = walk->listing;

	if (fx_equal(name, FX_TEXT(".")) || fx_equal(name, FX_TEXT("..")))
		return;
	if (name.len == 0 || memchr(name.ptr, '/', name.len)) {
		walk->result = fx_refused(
		    folder, "the server lists %s, which is not the name of a file", fx_show(name));
		return;
	}
	if (listing->count == MOST_NAMES) {
		walk->result =
		    fx_refused(folder, "the listing is past the limit of %d names", MOST_NAMES);
		return;
	}

	char *string = fx_string(name);
	RemoteFile file =
	    fx_remote_file((Place){ walk->server, fx_join_path(folder.path, string) }, attributes);
	if (file.kind == FX_REMOTE_FOLDER && walk->descend && walk->descend(string))
		fx_add_word(&walk->deeper, fx_string(fx_text(file.place.path)));
	if (S_ISLNK(attributes.mode) || !attributes.has_mode)
		file.kind = FX_REMOTE_NOTHING;
	listing->files = fx_grow(listing->files, &listing->cap, listing->count + 1, sizeof file);
	listing->files[listing->count++] = file;
	free(string);
}

static void
take_page(Walk *walk, Folder *folder, const Answer *page)
{
	Wire names = fx_sftp_names(page);
	Attributes attributes;
	Text name;

	/* Some servers end with a page of no names, and some object to being asked past the end. */
	if (page->status == SFTP_END || (page->status == SFTP_OK && page->len == 0))
		folder->open = false;
	else if (page->status == SFTP_LOST || (page->status != SFTP_OK && folder->open))
		walk->result = fx_answer_problem(folder->place, page, nullptr);
	while (page->status == SFTP_OK && walk->result == FX_REMOTE_OK &&
	       fx_sftp_next_name(&names, &name, &attributes))
		add_entry(walk, folder->place, name, attributes);
}

/* False if no folder had more to give. */
static bool
read_pages(Walk *walk, Folder *folders, size_t count, size_t npages)
{
	bool more = false;

	for (Folder *folder = folders; folder < folders + count; folder++)
		for (size_t i = 0; folder->open && i < npages; i++)
			fx_sftp_on_handle(
			    walk->sftp, &folder->pages[i], SFTP_READDIR, &folder->handle);
	fx_sftp_await_all(walk->sftp);
	for (Folder *folder = folders; folder < folders + count; folder++) {
		for (size_t i = 0, asked = folder->open ? npages : 0; i < asked; i++) {
			if (walk->result == FX_REMOTE_OK)
				take_page(walk, folder, &folder->pages[i]);
			fx_clear_answer(&folder->pages[i]);
		}
		more |= folder->open;
	}
	return more;
}

/*
 * Returns how many it read. A subfolder may go while the walk is on its way, and a server may have
 * fewer handles than were asked for.
 */
static size_t
read_folders(Walk *walk, char **paths, size_t count, bool are_subfolders)
{
	Folder *folders = fx_alloc(count, sizeof *folders);
	size_t n = 0;

	for (size_t i = 0; i < count; i++) {
		folders[i].place = (Place){ walk->server, paths[i] };
		fx_sftp_on_path(walk->sftp, &folders[i].handle, SFTP_OPENDIR, paths[i]);
	}
	for (; n < count && walk->result == FX_REMOTE_OK; n++) {
		SftpStatus status = fx_sftp_await(walk->sftp, &folders[n].handle);

		if (status == SFTP_FAILED && n > 0) {
			walk->width = n;
			break;
		}
		folders[n].open = status == SFTP_OK;
		if (status != SFTP_OK && !(status == SFTP_ABSENT && are_subfolders))
			walk->result =
			    fx_answer_problem(folders[n].place, &folders[n].handle, nullptr);
	}
	for (size_t npages = 2;
	    walk->result == FX_REMOTE_OK && read_pages(walk, folders, n, npages);)
		npages = fx_min(npages * 4, MOST_PAGES);
	for (size_t i = 0; i < count; i++)
		fx_sftp_close(walk->sftp, nullptr, &folders[i].handle);
	free(folders);
	return n;
}

/* Asks after those whose kind the listing did not tell. A dangling link is special. */
static RemoteResult
follow_links(Sftp *sftp, RemoteFile *files, size_t count)
{
	Answer *answers = fx_alloc(count, sizeof *answers);
	RemoteResult result = FX_REMOTE_OK;

	for (size_t i = 0; i < count; i++)
		if (files[i].kind == FX_REMOTE_NOTHING)
			fx_sftp_on_path(sftp, &answers[i], SFTP_STAT, files[i].place.path);
	for (size_t i = 0; i < count; i++) {
		if (files[i].kind != FX_REMOTE_NOTHING)
			continue;
		files[i].kind = FX_REMOTE_SPECIAL;
		if (fx_sftp_await(sftp, &answers[i]) == SFTP_OK)
			files[i] = fx_remote_file(files[i].place, answers[i].attributes);
		else if (answers[i].status == SFTP_LOST)
			result = fx_answer_problem(files[i].place, &answers[i], nullptr);
	}
	fx_free_answers(answers, count);
	return result;
}

static void
shorten_listing(RemoteListing *listing, size_t count)
{
	while (listing->count > count)
		free(listing->files[--listing->count].place.path);
}

static RemoteResult
try_list(RemoteListing *listing, Place top, bool (*descend)(const char *))
{
	Walk walk = { top.server, fx_connect(top.server), listing, descend,
		.width = FX_SFTP_OPEN_FILES };
	size_t first = listing->count;

	fx_add_word(&walk.deeper, fx_string(fx_text(top.path)));
	for (int depth = 0; walk.deeper.count > 0; depth++) {
		Words level = walk.deeper;

		walk.deeper = (Words){};
		if (depth > FX_MAX_DEPTH)
			walk.result =
			    fx_refused(top, "its folders nest past the limit of %d", FX_MAX_DEPTH);
		for (size_t i = 0; i < level.count && walk.result == FX_REMOTE_OK;)
			i += read_folders(
			    &walk, level.at + i, fx_min(level.count - i, walk.width), depth > 0);
		fx_free_words(&level);
	}
	if (walk.result == FX_REMOTE_OK && listing->count > first)
		walk.result =
		    follow_links(walk.sftp, listing->files + first, listing->count - first);
	if (walk.result != FX_REMOTE_OK)
		shorten_listing(listing, first);
	return walk.result;
}

RemoteResult
fx_remote_list(RemoteListing *listing, Place folder, bool (*descend)(const char *name))
{
	RemoteResult result;
	uint64_t retries = 0;

	do
		result = try_list(listing, folder, descend);
	while (fx_retry(result, &retries));
	return result;
}

void
fx_free_remote_listing(RemoteListing *listing)
{
	shorten_listing(listing, 0);
	free(listing->files);
	*listing = (RemoteListing){};
}
