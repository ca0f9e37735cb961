#include "remote/parcel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "file/path.h"
#include "file/settle.h"
#include "remote/intake.h"
#include "remote/server.h"

static const char gone[] = "it has gone", busy[] = "another run has it",
                  unfinished[] = "a program is still writing it";

Parcel *
fx_add_parcel(Parcels *all, Text path)
{
	Parcel parcel = { .path = fx_string(path), .claim.fd = -1 };
	Place place = fx_is_url(parcel.path) ? fx_parse_url(parcel.path) : (Place){};

	if (fx_valid_utf8(path) < path.len)
		fx_die("%s: the path is not UTF-8, so no record can hold it; rename the file",
		    parcel.path);
	parcel.name = fx_path_parts(fx_text(place.server ? place.path : parcel.path)).name.ptr;
	all->at = fx_grow(all->at, &all->cap, all->count + 1, sizeof *all->at);
	all->remote = fx_grow(all->remote, &all->remote_cap, all->count + 1, sizeof *all->remote);
	all->remote[all->count] = (RemoteFile){ .place = place };
	all->at[all->count] = parcel;
	return &all->at[all->count++];
}

static void
shorten(Parcels *all, size_t count)
{
	for (size_t i = count; i < all->count; i++) {
		fx_release(&all->at[i].claim);
		free(all->at[i].path);
		free(all->at[i].target);
		free(all->remote[i].place.path);
	}
	all->count = count;
}

void
fx_free_parcels(Parcels *all)
{
	if (all->downloads)
		fx_downloads_end(all->downloads);
	shorten(all, 0);
	free(all->at);
	free(all->remote);
	free(all->block);
	*all = (Parcels){};
}

static void
swap(Parcels *all, size_t a, size_t b)
{
	Parcel parcel = all->at[a];
	RemoteFile remote = all->remote[a];

	all->at[a] = all->at[b];
	all->remote[a] = all->remote[b];
	all->at[b] = parcel;
	all->remote[b] = remote;
}

/* Drops those for which `keep` is false. */
static void
sift(Parcels *all, bool (*keep)(Parcels *, size_t, bool), bool may_have_gone)
{
	size_t kept = 0;

	for (size_t i = 0; i < all->count; i++)
		if (keep(all, i, may_have_gone))
			swap(all, kept++, i);
	shorten(all, kept);
}

static bool
pass_over(const Parcel *parcel, const char *reason)
{
	fx_notice("%s: passed over, since %s", parcel->path, reason);
	return false;
}

/* One file may be listed twice, for two destinations. */
static bool
share_lock(Parcels *all, size_t i)
{
	Parcel *parcel = &all->at[i];
	struct stat st;

	if (stat(parcel->path, &st) < 0)
		return false;
	for (const Parcel *earlier = all->at; earlier < parcel; earlier++) {
		if (earlier->claim.fd < 0 || !fx_same_version(&earlier->claim.seen, &st))
			continue;
		parcel->claim = (Claim){ fx_string(fx_text(parcel->path)),
			fcntl(earlier->claim.fd, F_DUPFD_CLOEXEC, 0), st };
		if (parcel->claim.fd < 0)
			fx_die_errno("%s", parcel->path);
		return parcel->repeated = true;
	}
	return false;
}

static bool
lock_parcel(Parcels *all, size_t i, bool listed)
{
	Parcel *parcel = &all->at[i];

	if (all->remote[i].place.server)
		return fx_remote_lock(all->remote[i].place) || pass_over(parcel, busy);

	ClaimResult result = fx_claim(&parcel->claim, parcel->path);
	if (result == FX_BUSY)
		return share_lock(all, i) || pass_over(parcel, busy);
	if (result == FX_GONE && listed)
		return pass_over(parcel, gone);
	if (result != FX_CLAIMED)
		fx_die("%s: %s", parcel->path, strerror(result == FX_GONE ? ENOENT : errno));

	/* What it wrote later would go to a file with no name. */
	bool written = fx_has_writer(parcel->path);
	if (written && !listed)
		fx_die("%s: %s", parcel->path, unfinished);
	return !written || pass_over(parcel, unfinished);
}

static void
check_kind(const Parcel *parcel, bool file, bool folder)
{
	if (folder || !*parcel->name || strcmp(parcel->name, ".") == 0 ||
	    strcmp(parcel->name, "..") == 0)
		fx_die("%s: it is a folder; list its files with fxls, and pipe them to fxship",
		    parcel->path);
	if (!file)
		fx_die("%s: it is not a regular file", parcel->path);
}

static bool
describe_parcel(Parcels *all, size_t i, bool may_have_gone)
{
	Parcel *parcel = &all->at[i];
	const RemoteFile *remote = &all->remote[i];
	struct stat *st = &parcel->claim.seen;

	if (!remote->place.server) {
		if (parcel->claim.fd < 0 && stat(parcel->path, st) < 0)
			fx_die_errno("%s", parcel->path);
		check_kind(parcel, S_ISREG(st->st_mode), S_ISDIR(st->st_mode));
		parcel->size = (uint64_t)st->st_size;
		parcel->modified = st->st_mtime;
		parcel->mode = st->st_mode & ACCESSPERMS;
	} else if (remote->kind != FX_REMOTE_NOTHING) {
		check_kind(
		    parcel, remote->kind == FX_REMOTE_FILE, remote->kind == FX_REMOTE_FOLDER);
		parcel->size = remote->size;
		parcel->modified = remote->modified < 0 ? time(nullptr) : remote->modified;
		parcel->mode = remote->mode | S_IRUSR | S_IWUSR;
	} else if (may_have_gone) {
		return pass_over(parcel, gone);
	} else {
		fx_die("%s: No such file", parcel->path);
	}
	all->progress.total_files++;
	all->progress.total_bytes += parcel->size;
	return true;
}

void
fx_take_parcels(Parcels *all, bool lock, bool listed)
{
	if (lock)
		sift(all, lock_parcel, listed);
	for (size_t i = 0, n; i < all->count; i += n) {
		n = fx_count_on_one_server(all->remote + i, all->count - i);
		if (all->remote[i].place.server &&
		    fx_remote_stat(all->remote + i, n) > FX_REMOTE_ABSENT)
			fx_die("%s", fx_remote_problem());
	}
	sift(all, describe_parcel, lock && listed);
	all->downloads = fx_downloads_begin(all->remote, all->count);
	all->block = fx_block();
}

/* Returns the number of bytes. It stops a little past `most`, since the file may be endless. */
static uint64_t
pour(Parcels *all, Source *source, Sink *sink, uint64_t most, const bool *futile)
{
	uint64_t total = 0;

	for (size_t len; !*futile && (len = source->read(source, all->block, FX_BLOCK)) > 0;) {
		if ((total += len) > most)
			break;
		sink->write(sink, (Text){ all->block, len });
		all->progress.bytes += len;
		fx_progress(all->progress);
	}
	return total;
}

static void
copy_local(Parcels *all, const Parcel *parcel, Sink *sink, const bool *futile)
{
	bool locked = parcel->claim.fd >= 0;
	int fd = locked ? parcel->claim.fd
	                : open(parcel->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat after;

	if (fd < 0 || (locked && lseek(fd, 0, SEEK_SET) < 0))
		fx_die_errno("%s", parcel->path);

	Source source = fx_source(fd, parcel->path);
	uint64_t len = pour(all, &source, sink, parcel->size, futile);
	if (fstat(fd, &after) < 0)
		fx_die_errno("%s", parcel->path);
	if (!fx_same_version(&after, &parcel->claim.seen) || (len != parcel->size && !*futile))
		fx_die("%s: it changed while it was being read", parcel->path);
	if (!locked)
		close(fd);
}

void
fx_copy_parcel(Parcels *all, size_t index, Sink *sink, const bool *futile)
{
	Progress *progress = &all->progress;

	if (index != progress->files) /* a retry has gone back */
		for (progress->bytes = progress->files = 0; progress->files < index;)
			progress->bytes += all->at[progress->files++].size;
	if (all->remote[index].place.server)
		pour(all, fx_download(all->downloads, index), sink, UINT64_MAX, futile);
	else
		copy_local(all, &all->at[index], sink, futile);
	progress->files++;
}

void
fx_check_done_folder(const Parcels *all, const char *folder)
{
	if (!*folder)
		fx_usage("--done needs the name of a folder");
	for (size_t i = 0; i < all->count;
	    i += fx_count_on_one_server(all->remote + i, all->count - i))
		fx_check_folder_for(all->at[i].path, all->remote[i].place.server, "--done", folder);
}

static bool
put_local_away(const Parcel *parcel, const char *folder)
{
	if (parcel->repeated && access(parcel->path, F_OK) < 0)
		return true;
	return folder ? fx_put_away(&parcel->claim, folder) : fx_remove_claimed(&parcel->claim);
}

bool
fx_put_parcels_away(Parcels *all, const char *folder)
{
	bool moved = true;

	for (size_t i = 0, n = 1; i < all->count; i += n, n = 1)
		if (all->remote[i].place.server) {
			n = fx_count_on_one_server(all->remote + i, all->count - i);
			moved &= fx_put_remote_away(all->remote + i, n, folder);
		} else {
			moved &= put_local_away(&all->at[i], folder);
		}
	return moved;
}
