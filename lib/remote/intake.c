#include "remote/intake.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "file/settle.h"
#include "remote/server.h"

constexpr double QUIET_WAIT_SECONDS = 10;

Intake
fx_intake(const char *path)
{
	return (Intake){ path, .claim.fd = -1,
		.file.place = fx_is_url(path) ? fx_parse_url(path) : (Place){} };
}

void
fx_end_intake(Intake *intake)
{
	if (intake->file.place.server)
		fx_remote_unlock(intake->file.place);
	free(intake->file.place.path);
	fx_release(&intake->claim);
}

/* Each of these two locks the file, and sees how it is now. */
static ClaimResult
look_at_remote(Intake *intake)
{
	if (!fx_remote_lock(intake->file.place))
		return FX_BUSY;

	RemoteResult result = fx_remote_stat(&intake->file, 1);
	intake->claim.seen.st_size = (off_t)intake->file.size;
	intake->claim.seen.st_mtime = intake->file.modified;
	if (result == FX_REMOTE_OK || result == FX_REMOTE_ABSENT)
		return result == FX_REMOTE_OK ? FX_CLAIMED : FX_GONE;
	fx_notice("%s", fx_remote_problem());
	return FX_UNCLAIMED;
}

static ClaimResult
look_at_local(Intake *intake)
{
	fx_release(&intake->claim);

	ClaimResult result = fx_claim(&intake->claim, intake->path);
	if (result == FX_UNCLAIMED)
		fx_notice("%s: %s", intake->path, strerror(errno));
	return result;
}

/* Where the file's own clock is of no use, a listing lets its neighbours share one wait. */
static bool
is_as_listed(const Intake *intake, const Listed *listed)
{
	const struct stat *seen = &intake->claim.seen;

	return listed && listed->size == (uint64_t)seen->st_size &&
	       listed->modified == seen->st_mtime && fx_on_network_disk(intake->path);
}

ClaimResult
fx_take_in(Intake *intake, double settle, const Listed *listed)
{
	double began = fx_seconds(), still_since = 0;
	bool said = false;

	for (bool first = true;; first = false) {
		struct stat before = intake->claim.seen;
		ClaimResult result =
		    intake->file.place.server ? look_at_remote(intake) : look_at_local(intake);

		if (result != FX_CLAIMED)
			return result;
		if (first && is_as_listed(intake, listed))
			still_since = listed->when;
		else if (first || !fx_same_version(&before, &intake->claim.seen))
			still_since = fx_still_since(intake->path, &intake->claim.seen);

		double left = fx_time_to_settle(intake->path, still_since, settle);
		if (left == 0)
			return FX_CLAIMED;
		if (!said && (said = fx_seconds() - began > QUIET_WAIT_SECONDS))
			fx_notice(
			    "%s: waiting for it to be closed and to stop changing", intake->path);
		fx_sleep(left);
	}
}

/* A child inherits a local lock, so that it holds though this process is killed. */
char *
fx_share_intake(const Intake *intake)
{
	if (intake->file.place.server)
		return fx_share_remote_lock(intake->file.place);
	if (fcntl(intake->claim.fd, F_SETFD, 0) < 0)
		fx_die_errno("%s", intake->path);
	return fx_share_claim(&intake->claim);
}

void
fx_check_folder_for(const char *path, Server *server, const char *option, const char *folder)
{
	Place place = fx_is_url(folder) ? fx_parse_url(folder) : (Place){};

	free(place.path);
	if (!server && place.server)
		fx_usage("%s is local, so %s must name a local folder", path, option);
	if (server &&
	    (!place.server || fx_server_identity(place.server) != fx_server_identity(server)))
		fx_usage("%s: %s must name a folder on the same server, such as %s/~/done/", path,
		    option, server->host.label);
}

/* By way of the file's own connection, whatever alias the folder's URL uses. */
static Place
folder_beside(const RemoteFile *file, const char *folder)
{
	return (Place){ file->place.server, fx_parse_url(folder).path };
}

static bool
report(RemoteResult result, Place folder)
{
	if (result != FX_REMOTE_OK)
		fx_notice("%s", fx_remote_problem());
	free(folder.path);
	return result == FX_REMOTE_OK;
}

bool
fx_check_intake_outside(const Intake *intake, const char *folder)
{
	if (!intake->file.place.server)
		return fx_check_outside(&intake->claim, folder);

	Place place = folder_beside(&intake->file, folder);
	return report(fx_remote_check_outside(intake->file.place, place), place);
}

bool
fx_put_remote_away(const RemoteFile *files, size_t count, const char *folder)
{
	Place place = folder ? folder_beside(files, folder) : (Place){};

	return report(fx_remote_put_away(files, count, folder ? &place : nullptr), place);
}

bool
fx_put_intake_away(const Intake *intake, const char *folder)
{
	if (intake->file.place.server)
		return fx_put_remote_away(&intake->file, 1, folder);
	return (access(intake->path, F_OK) < 0 && errno == ENOENT) ||
	       fx_put_away(&intake->claim, folder);
}
