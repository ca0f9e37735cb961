#include <stdlib.h>

#include "file/path.h"
#include "file/settle.h"
#include "file/watch.h"
#include "remote/remote.h"
#include "value/date.h"

enum { OPT_DIRS = FX_OPT_FIRST, OPT_WATCH, OPT_NEW_ONLY, OPT_SETTLE, OPT_POLL };
enum { DISK_POLL_SECONDS = 2, SERVER_POLL_SECONDS = 30 };

static const Command command = {
	.name = "fxls",
	.usage = "[-r] [-n GLOB]... [--dirs] [--watch] [PATH|sftp://HOST/DIR]...",
	.summary = "List files, sorted, as records: path dir name stem ext size modified.\n"
	           "Hidden and temporary files are left out.\n",
	.options =
	    (const Option[]){
	        { 'r', "recursive", nullptr, "look in subfolders too" },
	        { 'n', "name", "GLOB", "only names that match, in any letter case" },
	        { OPT_DIRS, "dirs", nullptr, "list folders in place of files" },
	        { OPT_WATCH, "watch", nullptr,
	            "go on, listing each new or replaced file when whole" },
	        { OPT_NEW_ONLY, "new-only", nullptr, "leave out the files that are there already" },
	        { OPT_SETTLE, "settle", "SECONDS", "how long a whole file has not changed (1)" },
	        { OPT_POLL, "poll", "SECONDS", "watch by looking this often" },
	        {},
	    },
	.examples = "  fxls in -n '*.csv' | fxread --paths | fxwrite -o all.csv\n"
	            "  fxls --watch in | fxeach --done done 'fxread \"$fx_path\" | fxload db t'\n"
	            "  fxls sftp://partner/outgoing | fxship --to in/\n",
	.repeatable = 'n',
};

static ListOptions options;
static char **paths;
static bool watching;

static bool
is_visible(const char *name)
{
	return !fx_is_hidden_or_temporary(name);
}

/* A server's name that is not UTF-8 is given as it stands in the URL. */
static void
add_remote(Listing *listing, const RemoteFile *file, bool named)
{
	Text name = fx_path_parts(fx_text(file->place.path)).name;

	if (file->kind != (options.folders ? FX_REMOTE_FOLDER : FX_REMOTE_FILE) ||
	    !((named && options.nglobs == 0) || fx_wants_name(&options, name.ptr)))
		return;

	char *url = fx_url(file->place);
	if (fx_valid_utf8(name) < name.len)
		name = fx_path_parts(fx_text(url)).name;
	fx_add_entry(listing, url, name.ptr)->st = (struct stat){
		.st_mode = options.folders ? S_IFDIR : S_IFREG,
		.st_size = (off_t)file->size,
		.st_mtim.tv_sec = file->modified,
	};
	free(url);
}

static bool
list_remote(Listing *listing, const char *url)
{
	RemoteFile named = { .place = fx_parse_url(url) };
	RemoteListing found = {};
	RemoteResult result = fx_remote_stat(&named, 1);

	if (result == FX_REMOTE_OK && named.kind == FX_REMOTE_FOLDER)
		result =
		    fx_remote_list(&found, named.place, options.recursive ? is_visible : nullptr);
	else if (result == FX_REMOTE_OK)
		add_remote(listing, &named, true);
	for (size_t i = 0; i < found.count; i++)
		add_remote(listing, &found.files[i], false);
	fx_free_remote_listing(&found);
	free(named.place.path);
	return result == FX_REMOTE_OK;
}

/* A watcher outlasts trouble with a server, once it has seen that it can list it. */
static bool
scan(Listing *listing, void (*entering)(const char *))
{
	static bool has_worked, troubled;

	for (char **path = paths; *path; path++) {
		if (!fx_is_url(*path)) {
			fx_list(listing, *path, &options, entering);
		} else if (!list_remote(listing, *path)) {
			if (!has_worked)
				fx_die("%s", fx_remote_problem());
			if (!troubled)
				fx_notice("%s; still watching", fx_remote_problem());
			troubled = true;
			return false;
		}
	}
	troubled = false;
	return has_worked = true;
}

static const char *
trouble_with(const Entry *entry)
{
	Text path = fx_text(entry->path);

	if (entry->error)
		return strerror(entry->error);
	return fx_valid_utf8(path) < path.len ? "the name is not UTF-8; rename it" : nullptr;
}

static void
put_entry(const Entry *entry)
{
	Buffer *out = &fx_stdout()->buf;
	PathParts parts = fx_path_parts(fx_text(entry->name));
	const char *trouble = trouble_with(entry);
	char iso[FX_DATE_BYTES];

	if (trouble) {
		(watching ? fx_notice : fx_die)("%s: %s", entry->path, trouble);
		return;
	}
	fx_put_value(out, fx_text(entry->path));
	fx_put_value(out, fx_path_parts(fx_text(entry->path)).dir);
	fx_put_value(out, parts.name);
	fx_put_value(out, parts.stem);
	fx_put_value(out, parts.ext);
	fx_put_count(out, (uint64_t)entry->st.st_size);

	Date modified = { .seconds = entry->st.st_mtime, .parts = FX_HAS_DAY | FX_HAS_TIME };
	Text text = { iso, (size_t)(fx_format_iso(iso, modified) - iso) };
	fx_put_value(out, modified.seconds == -1 ? FX_NULL : text);
	fx_end_record(out);
	fx_drain(fx_stdout());
}

static void
put_header(void)
{
	static const char *const names[] = { "path", "dir", "name", "stem", "ext", "size",
		"modified" };
	Header header = {};

	for (size_t i = 0; i < FX_COUNT(names); i++)
		fx_add_column(&header, fx_text(names[i]));
	fx_stream_out(header);
	fx_free_header(&header);
}

static void
list_once(void)
{
	Listing listing = {};

	scan(&listing, nullptr);
	fx_sort_listing(&listing);
	for (size_t i = 0; i < listing.count; i++)
		put_entry(&listing.entries[i]);
	fx_free_listing(&listing);
}

/* Without --poll, what gives no notice of changes is polled all the same. */
[[noreturn]] static void
watch_paths(Watch watch)
{
	bool automatic = watch.poll == 0;
	struct stat st;

	for (char **path = paths; *path; path++) {
		bool remote = fx_is_url(*path);

		if (!remote && stat(*path, &st) == 0 && !S_ISDIR(st.st_mode))
			fx_usage(
			    "%s: only a folder can be watched; choose a file in it with -n", *path);
		if (automatic && remote && watch.poll == 0)
			watch.poll = SERVER_POLL_SECONDS;
		if (automatic && !remote && fx_on_network_disk(*path))
			watch.poll = DISK_POLL_SECONDS;
		watch.events |= automatic && !remote;
	}
	fx_watch(&watch);
}

int
main(int argc, char **argv)
{
	static char *here[] = { ".", nullptr };
	Watch watch = { .scan = scan, .report = put_entry, .settle = FX_DEFAULT_SETTLE };
	const char *needs_watch = nullptr;

	fx_start(&command);
	options.globs = fx_alloc((size_t)argc, sizeof *options.globs);
	for (int key; (key = fx_getopt(argc, argv)) != -1;) {
		switch (key) {
		case 'r':
			options.recursive = true;
			break;
		case 'n':
			if (strchr(optarg, '/'))
				fx_usage(
				    "-n matches a name alone, without /; name the folder as a PATH");
			options.globs[options.nglobs++] = optarg;
			break;
		case OPT_DIRS:
			options.folders = true;
			break;
		case OPT_NEW_ONLY:
			watch.new_only = true;
			needs_watch = "--new-only";
			break;
		case OPT_SETTLE:
			watch.settle = fx_parse_seconds(needs_watch = "--settle", optarg);
			break;
		case OPT_POLL:
			if ((watch.poll = fx_parse_seconds("--poll", optarg)) == 0)
				fx_usage("--poll needs more than 0 seconds");
			watching = true;
			break;
		case OPT_WATCH:
			watching = true;
			break;
		}
	}
	if (needs_watch && !watching)
		fx_usage("%s goes with --watch", needs_watch);
	paths = optind < argc ? argv + optind : here;
	put_header();
	if (watching)
		watch_paths(watch);
	list_once();
	return fx_finish();
}
