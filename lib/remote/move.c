/* Making folders, and putting sources away. */
#include <search.h>
#include <stdlib.h>

#include "file/path.h"
#include "remote/server.h"

enum {
	NAMES_AT_ONCE = 64, /* tried, when one is taken */
	MOST_CLASHES = 1000000,
};

char *
fx_remote_parent(const char *path)
{
	Text text = fx_text(path);

	while (text.len > 1 && text.ptr[text.len - 1] == '/')
		text.len--;
	return fx_string(fx_path_parts(text).dir);
}

/* Only a folder known to be absent is made: a drop box may hide what it holds. */
RemoteResult
fx_remote_make_folders(Place folder)
{
	Sftp *sftp = &folder.server->sftp;
	Place parent = { folder.server, fx_remote_parent(folder.path) };
	RemoteResult result = FX_REMOTE_OK;
	Answer seen = {}, made = {};

	if (fx_sftp_ask(sftp, &seen, SFTP_STAT, folder.path) == SFTP_ABSENT &&
	    strcmp(parent.path, folder.path) != 0) {
		result = fx_remote_make_folders(parent);
		if (result == FX_REMOTE_OK &&
		    fx_sftp_ask(sftp, &made, SFTP_MKDIR, folder.path) != SFTP_OK &&
		    fx_sftp_ask(sftp, &seen, SFTP_STAT, folder.path) != SFTP_OK)
			result = fx_answer_problem(folder, &made, "make the folder");
	} else if (seen.status == SFTP_LOST) {
		result = fx_answer_problem(folder, &seen, nullptr);
	}
	fx_clear_answer(&seen);
	fx_clear_answer(&made);
	free(parent.path);
	return result;
}

char *
fx_remote_real_path(Sftp *sftp, const char *path)
{
	Answer answer = {};
	Attributes attributes;
	Text name;

	fx_sftp_ask(sftp, &answer, SFTP_REALPATH, path);

	Wire names = fx_sftp_names(&answer);
	bool told = answer.status == SFTP_OK && fx_sftp_next_name(&names, &name, &attributes);
	char *real = fx_string(told ? name : fx_text(path));
	fx_clear_answer(&answer);
	return real;
}

RemoteResult
fx_remote_check_outside(Place file, Place folder)
{
	Sftp *sftp = &file.server->sftp;
	char *parent = fx_remote_parent(file.path), *url = fx_url(folder);
	char *from = fx_remote_real_path(sftp, parent),
	     *to = fx_remote_real_path(sftp, folder.path);
	RemoteResult result = FX_REMOTE_OK;

	if (strcmp(from, to) == 0)
		result = fx_refused(file, "it is in %s already; name another folder", url);
	free(parent);
	free(url);
	free(from);
	free(to);
	return result;
}

typedef struct {
	const RemoteFile *file;
	char *target;
	Answer seen, occupant, moved;
	bool settled; /* in this attempt */
	bool done;
} Move;

typedef struct {
	Sftp *sftp;
	const Place *folder;
	Move *moves, *end;
	void *targets; /* a tree of the paths that these moves have taken */
	RemoteResult result;
} Moves;

static void
settle(Moves *all, Move *move, RemoteResult result)
{
	move->settled = true;
	move->done = result == FX_REMOTE_OK;
	all->result = result > all->result ? result : all->result;
}

static void
settle_by(Moves *all, Move *move, const Answer *answer)
{
	if (answer->status == SFTP_OK)
		settle(all, move, FX_REMOTE_OK);
	else if (answer->status == SFTP_ABSENT && (!all->folder || answer == &move->seen))
		settle(all, move, FX_REMOTE_OK);
	else
		settle(all, move,
		    fx_answer_problem(
		        move->file->place, answer, all->folder ? "move it" : "remove it"));
}

static char *
numbered_target(const Moves *all, const Move *move, unsigned n)
{
	char *name = fx_numbered_name(fx_path_parts(fx_text(move->file->place.path)).name.ptr, n);
	char *path = fx_join_path(all->folder->path, name);

	free(name);
	return path;
}

static int
compare_paths(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Frees the path and returns NULL if another of these moves has it. */
static char *
reserve(Moves *all, char *path)
{
	char **held = tsearch(path, &all->targets, compare_paths);

	if (!held)
		fx_die("out of memory");
	if (*held == path)
		return path;
	free(path);
	return nullptr;
}

/*
 * The draft says that a rename never overwrites, but some servers' do, so names are looked at
 * first. Where looking is forbidden, the draft is all there is to go by.
 */
static unsigned
count_taken(Moves *all, const Move *move, unsigned from)
{
	Answer *occupants = fx_alloc(NAMES_AT_ONCE, sizeof *occupants);
	unsigned taken = 0;

	for (unsigned i = 0; i < NAMES_AT_ONCE; i++) {
		char *path = numbered_target(all, move, from + i);

		fx_sftp_on_path(all->sftp, &occupants[i], SFTP_LSTAT, path);
		free(path);
	}
	fx_sftp_await_all(all->sftp);
	while (taken < NAMES_AT_ONCE && occupants[taken].status == SFTP_OK)
		taken++;
	fx_free_answers(occupants, NAMES_AT_ONCE);
	return taken;
}

static unsigned
find_free_number(Moves *all, const Move *move, unsigned n)
{
	for (unsigned taken = NAMES_AT_ONCE; taken == NAMES_AT_ONCE && n < MOST_CLASHES; n += taken)
		taken = count_taken(all, move, n);
	return n;
}

static void
move_alone(Moves *all, Move *move)
{
	const char *path = move->file->place.path;

	if (fx_remote_check_outside(move->file->place, *all->folder) != FX_REMOTE_OK) {
		settle(all, move, FX_REMOTE_REFUSED);
		return;
	}
	for (unsigned n = 1; (n = find_free_number(all, move, n)) < MOST_CLASHES; n++) {
		if (!(move->target = reserve(all, numbered_target(all, move, n))))
			continue;
		fx_clear_answer(&move->moved);
		fx_sftp_rename(all->sftp, &move->moved, path, move->target);
		if (fx_sftp_await(all->sftp, &move->moved) != SFTP_OK &&
		    fx_sftp_ask(all->sftp, &move->occupant, SFTP_LSTAT, move->target) == SFTP_OK)
			continue;

		bool gone = move->moved.status != SFTP_OK &&
		            fx_sftp_ask(all->sftp, &move->seen, SFTP_LSTAT, path) == SFTP_ABSENT;
		settle_by(all, move, gone ? &move->seen : &move->moved);
		return;
	}
	settle(all, move,
	    fx_refused(move->file->place, "cannot move it: its name is taken %d times over",
	        MOST_CLASHES));
}

static void
look(Moves *all, Move *move)
{
	fx_sftp_on_path(all->sftp, &move->seen, SFTP_STAT, move->file->place.path);
	move->target = all->folder ? reserve(all, numbered_target(all, move, 1)) : nullptr;
	if (move->target)
		fx_sftp_on_path(all->sftp, &move->occupant, SFTP_LSTAT, move->target);
}

static void
start_move(Moves *all, Move *move)
{
	const Place *place = &move->file->place;

	if (move->seen.status != SFTP_OK)
		settle_by(all, move, &move->seen);
	else if (!fx_remote_unchanged(move->file, move->seen.attributes))
		settle(all, move,
		    fx_refused(
		        *place, "it has changed since it was read, so it stays where it is"));
	else if (!all->folder)
		fx_sftp_on_path(all->sftp, &move->moved, SFTP_REMOVE, place->path);
	else if (move->target && move->occupant.status == SFTP_ABSENT)
		fx_sftp_rename(all->sftp, &move->moved, place->path, move->target);
	else
		move->moved.status = SFTP_FAILED;
}

/* All go together to their own names. Any that cannot is then taken alone. */
static void
try_moves(Moves *all)
{
	for (Move *move = all->moves; move < all->end; move++)
		if (!move->settled)
			look(all, move);
	fx_sftp_await_all(all->sftp);
	for (Move *move = all->moves; move < all->end; move++)
		if (!move->settled)
			start_move(all, move);
	fx_sftp_await_all(all->sftp);
	for (Move *move = all->moves; move < all->end; move++) {
		if (!move->settled && all->folder && move->moved.status != SFTP_OK)
			move_alone(all, move);
		else if (!move->settled)
			settle_by(all, move, &move->moved);
		fx_clear_answer(&move->seen);
		fx_clear_answer(&move->occupant);
		fx_clear_answer(&move->moved);
		move->settled = move->done;
	}
	tdestroy(all->targets, free);
	all->targets = nullptr;
}

RemoteResult
fx_remote_put_away(const RemoteFile *files, size_t count, const Place *folder)
{
	Move *moves = fx_alloc(count, sizeof *moves);
	Moves all = { .folder = folder, .moves = moves, .end = moves + count };
	uint64_t retries = 0;

	for (size_t i = 0; i < count; i++)
		moves[i].file = &files[i];
	while (count > 0) {
		all.sftp = fx_connect(files->place.server);
		all.result = folder ? fx_remote_make_folders(*folder) : FX_REMOTE_OK;
		if (all.result == FX_REMOTE_OK)
			try_moves(&all);
		if (!fx_retry(all.result, &retries))
			break;
	}
	free(moves);
	return all.result == FX_REMOTE_ABSENT ? FX_REMOTE_REFUSED : all.result;
}
