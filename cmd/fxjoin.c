#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "table/budget.h"
#include "table/join.h"

/* The options that choose a kind of join are OPT_KIND plus that kind. */
enum { OPT_MATCH_EMPTY = FX_OPT_FIRST, OPT_KIND };

static const Command command = {
	.name = "fxjoin",
	.usage = "-k COL[=OTHER],... [--left|--full|--semi|--anti] [-S SIZE] FILE",
	.summary = "Add to each record the columns of each record of FILE that has the same keys.\n"
	           "FILE is a stream if it is a pipe or NAME.fx; any other is read by fxread.\n",
	.examples = "  fxread orders.csv | fxjoin -k customer=id --left customers.csv | fxwrite\n"
	            "  fxread new.csv | fxjoin -k sku --anti <(fxread -d ';' old.txt) | fxwrite\n",
	.options =
	    (const Option[]){
	        { 'k', "key", "COLS", "the columns that must be equal; OTHER is the name in FILE" },
	        { OPT_KIND + FX_LEFT, "left", nullptr, "also keep the records that have no match" },
	        { OPT_KIND + FX_FULL, "full", nullptr,
	            "keep those, and then the unmatched ones of FILE" },
	        { OPT_KIND + FX_SEMI, "semi", nullptr,
	            "keep the records that have a match, unchanged" },
	        { OPT_KIND + FX_ANTI, "anti", nullptr, "keep only the records that have no match" },
	        { OPT_MATCH_EMPTY, "match-empty", nullptr,
	            "let empty match empty, and NULL match NULL" },
	        FX_MEMORY_OPTION,
	        {},
	    },
};

typedef struct {
	const char *path;
	Source source;
	pid_t fxread; /* or 0 */
} TableFile;

/* The fxread that was installed with this program, whatever PATH says. */
static char *
fxread_path(void)
{
	char *self = realpath("/proc/self/exe", nullptr);

	if (!self)
		fx_die_errno("cannot find fxread through /proc/self/exe");

	char *path = fx_format("%.*s/fxread", (int)(strrchr(self, '/') - self), self);
	free(self);
	return path;
}

/* Returns the pipe on which it writes. */
static int
run_fxread(TableFile *file)
{
	char *program = fxread_path(), *args[] = { "fxread", "--", (char *)file->path, nullptr };
	posix_spawn_file_actions_t actions;
	int ends[2];

	signal(SIGCHLD, SIG_DFL); /* if it is ignored, a child's status is lost */
	if (pipe2(ends, O_CLOEXEC) < 0 || (errno = posix_spawn_file_actions_init(&actions)) ||
	    (errno = posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO)) ||
	    (errno = posix_spawn(&file->fxread, program, &actions, nullptr, args, environ)))
		fx_die_errno("cannot run %s", program);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	free(program);
	return ends[0];
}

static bool
is_standard_input(const struct stat *st)
{
	struct stat in;

	return fstat(STDIN_FILENO, &in) == 0 && in.st_dev == st->st_dev && in.st_ino == st->st_ino;
}

static TableFile
open_table(const char *path)
{
	TableFile file = { .path = path };
	struct stat st;
	int fd;

	if (stat(path, &st) < 0)
		fx_die_errno("%s", path);
	if (S_ISFIFO(st.st_mode) && is_standard_input(&st))
		fx_usage("%s is standard input, which is already the other side of the join", path);
	if (!S_ISFIFO(st.st_mode) && !fx_ends(fx_text(path), FX_TEXT(".fx")))
		fd = run_fxread(&file);
	else if ((fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		fx_die_errno("%s", path);
	file.source = fx_source(fd, path);
	return file;
}

static void
close_table(const TableFile *file)
{
	int status = 0;

	close(file->source.fd);
	while (file->fxread && waitpid(file->fxread, &status, 0) < 0)
		if (errno != EINTR)
			fx_die_errno("cannot wait for fxread");
	if (status != 0)
		fx_die("%s: fxread failed", file->path);
}

static Text
unbracketed(Text name)
{
	name = fx_trim(name);
	if (name.len > 2 && name.ptr[0] == '[' && name.ptr[name.len - 1] == ']')
		return fx_slice(name, 1, name.len - 1);
	return name;
}

/*
 * Finds the columns of COL[=OTHER],... If the left has none, a full join must still give the
 * right's records, so `stand_in` then takes its place, with just the keys.
 */
static void
pair_keys(JoinPlan *plan, const char *list, const char *path, Header *stand_in)
{
	Columns *left = &plan->left_keys, *right = &plan->right_keys;

	left->at = fx_alloc(strlen(list), sizeof *left->at);
	right->at = fx_alloc(strlen(list), sizeof *right->at);
	for (Text rest = fx_text(list), pair; fx_next_item(&rest, &pair);) {
		const char *equals = memchr(pair.ptr, '=', pair.len);
		Text ours = pair, theirs = pair;

		if (equals && fx_find_column(plan->left, pair) == FX_NONE) {
			ours = unbracketed(fx_slice(pair, 0, (size_t)(equals - pair.ptr)));
			theirs =
			    unbracketed(fx_slice(pair, (size_t)(equals + 1 - pair.ptr), pair.len));
		}
		if (ours.len == 0 || theirs.len == 0)
			fx_usage("the list %s has an empty name", fx_show(fx_text(list)));
		if (plan->left.ncols > 0)
			left->at[left->count++] = fx_column(plan->left, ours);
		else if (plan->kind == FX_FULL && plan->right.ncols > 0)
			left->at[left->count++] = fx_add_column(stand_in, ours);
		if (plan->right.ncols > 0)
			right->at[right->count++] = fx_column_in(plan->right, theirs, path);
	}
	if (stand_in->ncols > 0)
		plan->left = *stand_in;
}

static void
join_file(JoinPlan plan, const char *keys, const char *path)
{
	TableFile file = open_table(path);
	Reader *left = fx_stream_in(), *right = fx_stream_reader(&file.source);
	Header stand_in = {};
	Batch batch;

	plan.left = left->header;
	plan.right = right->header;
	pair_keys(&plan, keys, path, &stand_in);

	Join *join = fx_join(plan);
	while (fx_read(right, &batch))
		fx_join_right(join, &batch);
	close_table(&file);
	while (fx_read(left, &batch))
		fx_join_left(join, &batch);

	uint64_t nunmatched = fx_end_join(join);
	if (plan.kind == FX_INNER && nunmatched > 0)
		fx_notice("%" PRIu64 " record%s found no match in %s; --left would keep %s",
		    nunmatched, fx_plural(nunmatched), path, nunmatched == 1 ? "it" : "them");
	free(plan.left_keys.at);
	free(plan.right_keys.at);
	fx_free_header(&stand_in);
	right->close(right);
	left->close(left);
}

int
main(int argc, char **argv)
{
	JoinPlan plan = { .kind = FX_INNER };
	const char *keys = nullptr;

	fx_start(&command);
	for (int key; (key = fx_getopt(argc, argv)) != -1;) {
		if (key == 'k')
			keys = optarg;
		else if (key == 'S')
			fx_set_budget(optarg);
		else if (key == OPT_MATCH_EMPTY)
			plan.match_empty = true;
		else if (plan.kind != FX_INNER)
			fx_usage("choose one of --left, --full, --semi and --anti");
		else
			plan.kind = (JoinKind)(key - OPT_KIND);
	}
	if (!keys)
		fx_usage("name the columns to join on with -k");
	if (argc - optind != 1 || strcmp(argv[optind], "-") == 0)
		fx_usage("name one file to join to standard input");
	join_file(plan, keys, argv[optind]);
	return fx_finish();
}
