/*
 * A draft is named .fx-HASH.part, after its target and the run's token. A run that is cut off
 * leaves its drafts behind, and the next run of the same job takes the same names and so clears
 * them away.
 */
#include "remote/upload.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "file/path.h"

typedef struct {
	Sink sink;
	Server *server;
	Sftp *sftp;
	UploadPlan plan;
	Draft *drafts, *end;
	Draft *filling;
	size_t width; /* drafts open at once */
	bool futile;
} Uploads;

static Uploads *under_way;

/* Runs at exit, which leaves the stack as it is: every pending Answer is still there. */
static void
remove_drafts(void)
{
	Uploads *all = under_way;

	if (!all || gettid() != getpid())
		return;
	under_way = nullptr;
	for (Draft *draft = all->drafts; draft < all->end; draft++) {
		bool created = draft->state != DRAFT_UNSENT && draft->state != DRAFT_PLACED;

		if (fx_sftp_await(all->sftp, &draft->handle) != SFTP_OK && all->plan.in_place)
			continue;
		fx_sftp_close(all->sftp, nullptr, &draft->handle);
		if (created)
			fx_sftp_on_path(all->sftp, nullptr, SFTP_REMOVE, draft->path);
	}
	fx_sftp_await_all(all->sftp);
}

bool
fx_remote_same_file(Place a, Place b)
{
	if (fx_server_identity(a.server) != fx_server_identity(b.server))
		return false;

	Sftp *sftp = fx_connect(a.server);
	char *real_a = fx_remote_real_path(sftp, a.path),
	     *real_b = fx_remote_real_path(sftp, b.path);
	bool same = strcmp(real_a, real_b) == 0;
	if (!sftp->channel)
		fx_die("%s: %s", a.server->host.label, sftp->fault);
	free(real_a);
	free(real_b);
	return same;
}

static RemoteResult
name_draft(Uploads *all, Draft *draft, uint64_t token)
{
	Place place = draft->upload->place;
	bool is_link = S_ISLNK(draft->old.attributes.mode);

	free(draft->target);
	free(draft->path);
	draft->target =
	    is_link ? fx_remote_real_path(all->sftp, place.path) : fx_string(fx_text(place.path));
	if (is_link)
		fx_sftp_ask(all->sftp, &draft->old, SFTP_STAT, draft->target);

	Text name = fx_path_parts(fx_text(draft->target)).name;
	draft->path =
	    all->plan.in_place
	        ? fx_string(fx_text(draft->target))
	        : fx_format("%.*s.fx-%016" PRIx64 ".part", (int)(name.ptr - draft->target),
	              draft->target, (uint64_t)XXH64(place.path, strlen(place.path), token));
	if (draft->old.status == SFTP_LOST)
		return fx_answer_problem(place, &draft->old, nullptr);

	RemoteFile old = fx_remote_file(place, draft->old.attributes);
	if (old.kind == FX_REMOTE_FOLDER)
		return fx_refused(place, "it is a folder; end it with / to deliver into it");
	if (old.kind == FX_REMOTE_SPECIAL)
		return fx_refused(place, "it is not a regular file");
	return FX_REMOTE_OK;
}

static void
ask_about_folder(Uploads *all, Draft *draft, SftpRequest request)
{
	char *folder = fx_remote_parent(draft->upload->place.path);

	fx_clear_answer(&draft->folder);
	fx_sftp_on_path(all->sftp, &draft->folder, request, folder);
	free(folder);
}

static RemoteResult
make_folder(const Draft *draft)
{
	Place folder = { draft->upload->place.server, fx_remote_parent(draft->upload->place.path) };
	RemoteResult result = fx_remote_make_folders(folder);

	free(folder.path);
	return result;
}

/* Missing folders tend to be siblings: once the first has its parents, the rest go together. */
static RemoteResult
make_folders(Uploads *all)
{
	RemoteResult result = FX_REMOTE_OK;
	bool first = true;

	for (Draft *draft = all->drafts; draft < all->end && result == FX_REMOTE_OK; draft++) {
		bool missing = draft->folder.status == SFTP_ABSENT;

		fx_clear_answer(&draft->folder);
		if (missing && first)
			result = make_folder(draft);
		else if (missing)
			ask_about_folder(all, draft, SFTP_MKDIR);
		first &= !missing;
	}
	fx_sftp_await_all(all->sftp);
	for (Draft *draft = all->drafts; draft < all->end && result == FX_REMOTE_OK; draft++)
		if (draft->folder.status != SFTP_OK)
			result = make_folder(draft);
	return result;
}

static Text
folder_of(const Draft *draft)
{
	return fx_path_parts(fx_text(draft->upload->place.path)).dir;
}

static RemoteResult
prepare(Uploads *all)
{
	uint64_t token = all->plan.in_place ? 0 : fx_run_token();
	RemoteResult result = FX_REMOTE_OK;

	for (Draft *draft = all->drafts; draft < all->end; draft++) {
		fx_clear_answer(&draft->old);
		fx_sftp_on_path(all->sftp, &draft->old, SFTP_LSTAT, draft->upload->place.path);
		if (draft == all->drafts || !fx_equal(folder_of(draft), folder_of(draft - 1)))
			ask_about_folder(all, draft, SFTP_STAT);
	}
	fx_sftp_await_all(all->sftp);
	for (Draft *draft = all->drafts; draft < all->end && result == FX_REMOTE_OK; draft++)
		result = name_draft(all, draft, token);
	return result == FX_REMOTE_OK ? make_folders(all) : result;
}

static void
write_draft(Sink *sink, Text text)
{
	Uploads *all = (Uploads *)sink;
	Draft *draft = all->filling;

	while (text.len > 0 && !all->futile) {
		Text chunk = fx_slice(text, 0, fx_min(text.len, FX_SFTP_CHUNK));

		fx_sftp_write(
		    all->sftp, &draft->result, &draft->handle, draft->upload->size, chunk);
		draft->upload->size += chunk.len;
		text = fx_slice(text, chunk.len, text.len);
		all->futile = draft->result.status != SFTP_OK;
	}
}

static bool
keeps_mode(const Draft *draft)
{
	return draft->old.status == SFTP_OK && draft->old.attributes.has_mode;
}

static uint32_t
mode_of(const Draft *draft)
{
	return (keeps_mode(draft) ? draft->old.attributes.mode : draft->upload->mode) & ACCESSPERMS;
}

/* An old draft is removed, not emptied: a connection that was cut may still be writing to it. */
static void
open_draft(Uploads *all, Draft *draft)
{
	draft->state = DRAFT_BEGUN;
	fx_clear_answer(&draft->handle);
	fx_clear_answer(&draft->result);
	if (!all->plan.in_place)
		fx_sftp_on_path(all->sftp, nullptr, SFTP_REMOVE, draft->path);
	fx_sftp_create(all->sftp, &draft->handle, draft->path, mode_of(draft));
}

/* Not every server lets a mode be set, and none need. */
static void
fill_draft(Uploads *all, Draft *draft)
{
	all->filling = draft;
	draft->upload->size = 0;
	all->plan.fill(all->plan.context, (size_t)(draft - all->drafts), &all->sink, &all->futile);
	if (keeps_mode(draft) && !all->plan.in_place)
		fx_sftp_chmod(all->sftp, nullptr, &draft->handle, mode_of(draft));
	if (all->plan.durable && all->sftp->can_sync)
		fx_sftp_sync(all->sftp, &draft->result, &draft->handle);
	fx_sftp_close(all->sftp, &draft->result, &draft->handle);
}

static RemoteResult
explain_failure(const Uploads *all, const Draft *draft)
{
	Place place = draft->upload->place;
	const Answer *failed = draft->handle.status != SFTP_OK ? &draft->handle : &draft->result;
	const char *cause = fx_sftp_cause(all->sftp, failed);

	if (failed->status == SFTP_LOST)
		return fx_answer_problem(place, failed, nullptr);
	if (failed == &draft->result)
		return fx_refused(place, "cannot write it: %s%s", cause,
		    failed->status == SFTP_FAILED ? "; is the server's disk full?" : "");
	return fx_refused(place, "cannot create it: %s%s", cause,
	    all->plan.in_place ? "" : "; if the server takes only certain names, use --in-place");
}

/* Takes note of those that have been sent, in order, up to the first that failed. */
static RemoteResult
confirm(Uploads *all, Draft **next, const Draft *end)
{
	for (Draft *draft; (draft = *next) < end; ++*next) {
		if (fx_sftp_await(all->sftp, &draft->result) != SFTP_OK)
			return explain_failure(all, draft);
		draft->state = all->plan.in_place ? DRAFT_PLACED : DRAFT_WHOLE;
	}
	return FX_REMOTE_OK;
}

/* A server may have few handles to give, so an open that failed among others is tried alone. */
static RemoteResult
send_drafts(Uploads *all, bool *again)
{
	Draft *draft = all->drafts;
	RemoteResult result = FX_REMOTE_OK;

	while (draft < all->end && draft->state >= DRAFT_WHOLE)
		draft++;

	Draft *unopened = draft, *unconfirmed = draft;
	for (all->futile = false; draft < all->end && result == FX_REMOTE_OK; draft++) {
		while (unopened < all->end && (size_t)(unopened - draft) < all->width)
			open_draft(all, unopened++);
		if (fx_sftp_await(all->sftp, &draft->handle) != SFTP_OK)
			break;
		fill_draft(all, draft);
		if (all->futile || all->width == 1)
			result = confirm(all, &unconfirmed, draft + 1);
		else if ((size_t)(draft - unconfirmed) > all->width)
			result = confirm(all, &unconfirmed, unconfirmed + 1);
	}
	if (result == FX_REMOTE_OK &&
	    (result = confirm(all, &unconfirmed, draft)) == FX_REMOTE_OK && draft < all->end) {
		result = explain_failure(all, draft);
		*again = draft->handle.status == SFTP_FAILED && all->width > 1;
	}
	for (; draft < unopened; draft++)
		if (fx_sftp_await(all->sftp, &draft->handle) == SFTP_OK)
			fx_sftp_close(all->sftp, nullptr, &draft->handle);
	fx_sftp_await_all(all->sftp);
	return result;
}

static RemoteResult
try_uploads(Uploads *all, bool *prepared)
{
	static bool will_remove;
	RemoteResult result = FX_REMOTE_OK;
	bool again = false;

	all->sftp = fx_connect(all->server);
	if (!will_remove)
		will_remove = atexit(remove_drafts) == 0;
	under_way = all;
	if (!*prepared && (result = prepare(all)) != FX_REMOTE_OK)
		return result;
	*prepared = true;
	result = send_drafts(all, &again);
	if (again) {
		all->width = 1;
		result = send_drafts(all, &again);
	}
	if (result != FX_REMOTE_OK || all->plan.in_place)
		return result;
	return fx_commit_drafts(all->sftp, all->drafts, (size_t)(all->end - all->drafts));
}

void
fx_upload(Upload *uploads, size_t count, UploadPlan plan)
{
	Draft *drafts = fx_alloc(count, sizeof *drafts);
	Uploads all = { { write_draft }, uploads->place.server, .plan = plan, .drafts = drafts,
		.end = drafts + count, .width = plan.in_place ? 1 : FX_SFTP_OPEN_FILES };
	RemoteResult result;
	uint64_t retries = 0;
	bool prepared = false;

	for (size_t i = 0; i < count; i++)
		drafts[i].upload = &uploads[i];
	do
		result = try_uploads(&all, &prepared);
	while (fx_retry(result, &retries));
	if (result != FX_REMOTE_OK)
		fx_die("%s", fx_remote_problem());
	under_way = nullptr;
	for (Draft *draft = drafts; draft < all.end; draft++) {
		free(draft->target);
		free(draft->path);
		fx_clear_answer(&draft->old);
		fx_clear_answer(&draft->folder);
		fx_clear_answer(&draft->result);
	}
	free(drafts);
}
