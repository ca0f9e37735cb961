/*
 * Renaming whole drafts to their targets. Version 3 cannot rename onto a file, so without OpenSSH's
 * extension the old file steps aside, as DRAFT.old, and goes only when the new one has its name.
 */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "remote/upload.h"

static int
compare_targets(const void *a, const void *b)
{
	return strcasecmp((*(Draft *const *)a)->target, (*(Draft *const *)b)->target);
}

static bool
server_ignores_case(Sftp *sftp, const Draft *draft)
{
	char *path = fx_string(fx_text(draft->path));
	Answer answer = {};

	for (char *at = strrchr(path, '\0'); at > path && *--at != '/';)
		*at = (char)toupper((uint8_t)*at);

	SftpStatus status = fx_sftp_ask(sftp, &answer, SFTP_LSTAT, path);
	fx_clear_answer(&answer);
	free(path);
	return status == SFTP_OK;
}

/* Links, or a server that ignores case, can make one file of two names. */
static RemoteResult
check_distinct(Sftp *sftp, Draft *drafts, size_t count)
{
	Draft **sorted = fx_alloc(count, sizeof *sorted);
	RemoteResult result = FX_REMOTE_OK;

	for (size_t i = 0; i < count; i++)
		sorted[i] = &drafts[i];
	qsort(sorted, count, sizeof *sorted, compare_targets);
	for (size_t i = 1; i < count && result == FX_REMOTE_OK; i++) {
		const Draft *a = sorted[i - 1], *b = sorted[i];

		if (strcasecmp(a->target, b->target) == 0 &&
		    (strcmp(a->target, b->target) == 0 || server_ignores_case(sftp, a)))
			result = fx_refused(a->upload->place,
			    "it and %s are one file on this server", b->upload->place.path);
	}
	free(sorted);
	return result;
}

static SftpStatus
rename_now(Sftp *sftp, Answer *answer, const char *from, const char *to)
{
	fx_clear_answer(answer);
	fx_sftp_rename(sftp, answer, from, to);
	return fx_sftp_await(sftp, answer);
}

static char *
aside_path(const Draft *draft)
{
	return fx_format("%s.old", draft->path);
}

/* The old file may be aside already, if the connection was lost on an earlier attempt. */
static void
displace(Sftp *sftp, Draft *draft)
{
	char *aside = aside_path(draft);
	Answer step = {};

	if (fx_sftp_ask(sftp, &step, SFTP_LSTAT, draft->target) == SFTP_OK) {
		fx_sftp_on_path(sftp, nullptr, SFTP_REMOVE, aside);
		draft->displaced = true;
		if (rename_now(sftp, &draft->result, draft->target, aside) == SFTP_OK)
			rename_now(sftp, &draft->result, draft->path, draft->target);
	} else if (step.status == SFTP_LOST) {
		draft->result.status = SFTP_LOST;
	}
	if (draft->displaced && draft->result.status != SFTP_OK)
		rename_now(sftp, &step, aside, draft->target);
	fx_clear_answer(&step);
	free(aside);
}

/* The reply to a rename was lost: if the draft has gone, it is the target that must tell. */
static RemoteResult
find_out(Sftp *sftp, Draft *draft)
{
	Place place = draft->upload->place;
	Answer *seen = &draft->result;

	if (fx_sftp_ask(sftp, seen, SFTP_LSTAT, draft->path) == SFTP_OK) {
		draft->state = DRAFT_WHOLE;
		return FX_REMOTE_OK;
	}
	if (seen->status == SFTP_ABSENT &&
	    fx_sftp_ask(sftp, seen, SFTP_STAT, draft->target) == SFTP_OK &&
	    seen->attributes.size == draft->upload->size)
		return FX_REMOTE_OK;
	if (seen->status == SFTP_LOST)
		return fx_answer_problem(place, seen, nullptr);
	return fx_refused(place,
	    "the connection was lost as it was being renamed, and now it is not there; "
	    "ask whether it arrived before you send it again");
}

static void
start_rename(Sftp *sftp, Draft *draft)
{
	draft->state = DRAFT_RENAMING;
	fx_clear_answer(&draft->result);
	if (sftp->can_replace)
		fx_sftp_replace(sftp, &draft->result, draft->path, draft->target);
	else
		fx_sftp_rename(sftp, &draft->result, draft->path, draft->target);
}

static bool
was_refused(const Draft *draft)
{
	return draft->result.status != SFTP_OK && draft->result.status != SFTP_LOST;
}

static RemoteResult
finish_rename(Sftp *sftp, Draft *draft)
{
	if (was_refused(draft) && sftp->can_replace) /* a server may offer it, and yet forbid it */
		rename_now(sftp, &draft->result, draft->path, draft->target);
	if (was_refused(draft))
		displace(sftp, draft);
	if (was_refused(draft))
		return fx_refused(draft->upload->place,
		    "cannot rename the upload to this name: %s; if the server forbids renaming, use --in-place",
		    fx_sftp_cause(sftp, &draft->result));
	if (draft->result.status == SFTP_LOST)
		return fx_answer_problem(draft->upload->place, &draft->result, nullptr);
	draft->state = DRAFT_PLACED;
	return FX_REMOTE_OK;
}

/* Also any that a killed run left, on a server where that can happen. */
static RemoteResult
remove_old_files(Sftp *sftp, Draft *drafts, const Draft *end)
{
	for (Draft *draft = drafts; draft < end; draft++) {
		char *aside = aside_path(draft);

		fx_clear_answer(&draft->result);
		if (draft->state == DRAFT_PLACED && (draft->displaced || !sftp->can_replace))
			fx_sftp_on_path(sftp, &draft->result, SFTP_REMOVE, aside);
		free(aside);
	}
	fx_sftp_await_all(sftp);
	for (const Draft *draft = drafts; draft < end; draft++)
		if (draft->displaced && draft->result.status == SFTP_LOST)
			return fx_answer_problem(draft->upload->place, &draft->result, nullptr);
	return FX_REMOTE_OK;
}

RemoteResult
fx_commit_drafts(Sftp *sftp, Draft *drafts, size_t count)
{
	RemoteResult result = check_distinct(sftp, drafts, count);
	Draft *end = drafts + count;

	for (Draft *draft = drafts; draft < end && result == FX_REMOTE_OK; draft++)
		if (draft->state == DRAFT_RENAMING)
			result = find_out(sftp, draft);
	for (Draft *draft = drafts; draft < end && result == FX_REMOTE_OK; draft++)
		if (draft->state == DRAFT_WHOLE)
			start_rename(sftp, draft);
	fx_sftp_await_all(sftp);
	for (Draft *draft = drafts; draft < end && result == FX_REMOTE_OK; draft++)
		if (draft->state == DRAFT_RENAMING)
			result = finish_rename(sftp, draft);
	return result == FX_REMOTE_OK ? remove_old_files(sftp, drafts, end) : result;
}
