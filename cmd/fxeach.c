/*
 * Each record is handled by a process of its own, which takes the file, runs the script and puts
 * the file away. So a job that has begun is seen through, whatever becomes of the input or of
 * fxeach.
 */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "file/move.h"
#include "file/settle.h"
#include "remote/remote.h"
#include "table/budget.h"
#include "value/date.h"

enum { OPT_DONE = FX_OPT_FIRST, OPT_FAILED, OPT_HALT, OPT_SETTLE };
enum { REAP_MS = 50, QUIET_WAIT_SECONDS = 10 };

static const Command command = {
	.name = "fxeach",
	.usage = "[-j N] [--done DIR] [--failed DIR] [--halt] SCRIPT",
	.summary =
	    "Run a bash SCRIPT for each record as it arrives, with each field in $fx_COLUMN.\n"
	    "With --done or --failed, the file in the path column is taken once, when whole.\n",
	.options =
	    (const Option[]){
	        { 'j', "jobs", "N", "run up to N at once (1); 0 is one for each core" },
	        { OPT_DONE, "done", "DIR", "move the file there if SCRIPT succeeds" },
	        { OPT_FAILED, "failed", "DIR", "move the file there if SCRIPT fails" },
	        { OPT_HALT, "halt", NULL, "start no more after a failure" },
	        { OPT_SETTLE, "settle", "SECONDS", "how long a whole file has not changed (1)" },
	        { 0 },
	    },
	.examples =
	    "  fxls in | fxeach -j 4 'fxread \"$fx_path\" | fxwrite -o \"out/$fx_stem.xlsx\"'\n"
	    "  fxls --watch in | fxeach --done done --failed failed './load \"$fx_path\"'\n",
	.not_a_stream = true,
};

/* A job's exit status. Any other is trouble that the next job would meet too. */
typedef enum { DONE = 0, FAILED = 10, INTERRUPTED, SKIPPED } Outcome;

typedef struct {
	const Batch *batch;
	size_t row;
	double arrived;
	char *label; /* for messages: its path, or else its number */
	bool remote;
	Claim claim;     /* of a local file */
	RemoteFile file; /* on a server */
	struct stat seen;
} Job;

static char *script;
static const char *done_folder, *failed_folder;
static double settle = FX_DEFAULT_SETTLE;
static uint64_t max_running = 1;
static bool halt;

static Header header;
static char **variables;
static size_t path_col, size_col, modified_col;
static uint64_t nstarted, nrunning, ndone, nfailed, nskipped;
static bool stopped, in_job;

static char *
variable_for(Text column)
{
	Buffer name = { 0 };

	fx_append(&name, FX_TEXT("fx_"));
	for (size_t i = 0; i < column.len; i++)
		if ((column.ptr[i] & 0xC0) != 0x80)
			fx_append_byte(
			    &name, isalnum((uint8_t)column.ptr[i]) ? column.ptr[i] : '_');
	fx_append_byte(&name, '\0');
	return name.ptr;
}

static void
name_variables(void)
{
	Header taken = { 0 };

	variables = fx_alloc(header.ncols, sizeof *variables);
	for (size_t col = 0; col < header.ncols; col++) {
		Text name = fx_text(variables[col] = variable_for(header.names[col]));
		size_t other = fx_exact_column(taken, name);

		if (other != FX_NONE)
			fx_usage("columns %s and %s would both be $%s; rename one with fxmap -r",
			    fx_show(header.names[other]), fx_show(header.names[col]), name.ptr);
		fx_add_column(&taken, name);
	}
	fx_free_header(&taken);
}

static bool
export_fields(const Job *job)
{
	for (size_t col = 0; col < header.ncols; col++) {
		Text value = fx_value(job->batch, job->row, col);
		char *string = fx_string(value);
		bool whole = strlen(string) == value.len;

		if (setenv(variables[col], string, true) < 0)
			fx_die("out of memory");
		free(string);
		if (!whole) {
			fx_notice("%s: %s holds a NUL, which the environment cannot", job->label,
			    header.names[col].ptr);
			return false;
		}
	}
	return true;
}

/* Returns 0, or the cause of failure. The signals that fx ignores get their usual effect back. */
static int
start_bash(pid_t *pid)
{
	char *args[] = { "bash", "--norc", "-e", "-o", "pipefail", "-c", "--", script, "fxeach",
		NULL };
	posix_spawnattr_t attributes;
	sigset_t ignored;

	sigemptyset(&ignored);
	sigaddset(&ignored, SIGPIPE);
	sigaddset(&ignored, SIGXFSZ);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &ignored);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

	int error = posix_spawnp(pid, *args, NULL, &attributes, args, environ);
	posix_spawnattr_destroy(&attributes);
	return error;
}

/* To be told to stop is not the file's fault. bash reports a command's signal as 128 more. */
static Outcome
judge(const Job *job, int status)
{
	int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;

	if (status == 0)
		return DONE;
	if (signal == SIGPIPE && fx_reader_gone())
		return SKIPPED;
	if (WIFSIGNALED(status))
		fx_notice("%s: the script was killed: %s", job->label, strsignal(signal));
	else
		fx_notice("%s: the script failed with status %d", job->label, WEXITSTATUS(status));
	return signal == SIGINT || signal == SIGTERM || signal == SIGHUP ? INTERRUPTED : FAILED;
}

static Outcome
run_script(const Job *job)
{
	pid_t pid;
	int status;

	if (!export_fields(job))
		return FAILED;
	if ((errno = start_bash(&pid)) == E2BIG) {
		fx_notice("%s: it is too long for the environment; drop columns with fxmap -x",
		    job->label);
		return FAILED;
	}
	if (errno != 0 || waitpid(pid, &status, 0) < 0)
		fx_die_errno("cannot run bash");
	return judge(job, status);
}

/* Locks the file, and sees how it is now. DONE if that worked. */
static Outcome
look(Job *job)
{
	if (job->remote) {
		RemoteResult result = fx_remote_stat(&job->file, 1);

		job->seen.st_size = (off_t)job->file.size;
		job->seen.st_mtime = job->file.modified;
		if (result == FX_REMOTE_OK || result == FX_REMOTE_ABSENT)
			return result == FX_REMOTE_OK ? DONE : SKIPPED;
		fx_notice("%s", fx_remote_problem());
		return FAILED;
	}
	fx_release(&job->claim);

	ClaimResult result = fx_claim(&job->claim, job->label);
	job->seen = job->claim.seen;
	if (result != FX_UNCLAIMED)
		return result == FX_CLAIMED ? DONE : SKIPPED;
	fx_notice("%s: %s", job->label, strerror(errno));
	return FAILED;
}

/* Then the file has not changed since the record came, and its neighbours share one wait. */
static bool
is_as_listed(const Job *job)
{
	Date listed;

	if (size_col == FX_NONE || modified_col == FX_NONE ||
	    fx_parse_iso(fx_field(job->batch, job->row, modified_col), &listed))
		return false;

	char *size = fx_format("%jd", (intmax_t)job->seen.st_size);
	bool same = fx_equal(fx_field(job->batch, job->row, size_col), fx_text(size));
	free(size);
	return same && listed.seconds == job->seen.st_mtime;
}

static Outcome
take_when_settled(Job *job)
{
	double began = fx_seconds(), still_since = 0;
	bool said = false;

	for (bool first = true;; first = false) {
		struct stat before = job->seen;
		Outcome outcome = look(job);

		if (outcome != DONE)
			return outcome;
		if (first || !fx_same_version(&before, &job->seen))
			still_since = fx_still_since(job->label, &job->seen);
		if (first && fx_on_network_disk(job->label) && is_as_listed(job))
			still_since = job->arrived;

		double left = fx_time_to_settle(job->label, still_since, settle);
		if (left == 0)
			return DONE;
		if (!said && (said = fx_seconds() - began > QUIET_WAIT_SECONDS))
			fx_notice(
			    "%s: waiting for it to be closed and to stop changing", job->label);
		fx_sleep(left);
	}
}

static Outcome
handle_local(Job *job)
{
	Outcome outcome = take_when_settled(job);

	if (outcome != DONE)
		return outcome;

	/* The script holds the lock too, and may take the file itself. */
	if (fcntl(job->claim.fd, F_SETFD, 0) < 0 || putenv(fx_share_claim(&job->claim)) != 0)
		fx_die_errno("%s", job->label);
	outcome = run_script(job);

	const char *folder = outcome == DONE     ? done_folder
	                     : outcome == FAILED ? failed_folder
	                                         : NULL;
	bool gone = access(job->label, F_OK) < 0 && errno == ENOENT;
	return !folder || gone || fx_put_away(&job->claim, folder) ? outcome : FAILED;
}

static Outcome
handle_remote(Job *job)
{
	Place source = job->file.place = fx_parse_url(job->label), done = { 0 }, failed = { 0 };

	if (done_folder)
		done = fx_remote_folder_for(source, "--done", done_folder);
	if (failed_folder)
		failed = fx_remote_folder_for(source, "--failed", failed_folder);

	Outcome outcome = fx_remote_lock(source) ? take_when_settled(job) : SKIPPED;
	if (outcome == DONE) {
		if (putenv(fx_share_remote_lock(source)) != 0)
			fx_die("out of memory");
		outcome = run_script(job);

		const Place *folder = outcome == DONE ? &done : outcome == FAILED ? &failed : NULL;
		if (folder && folder->path &&
		    fx_remote_put_away(&job->file, 1, folder) != FX_REMOTE_OK) {
			fx_notice("%s", fx_remote_problem());
			outcome = FAILED;
		}
	}
	free(done.path);
	free(failed.path);
	return outcome;
}

static Outcome
handle(Job *job)
{
	Text path = path_col == FX_NONE ? FX_NULL : fx_value(job->batch, job->row, path_col);
	bool has_path = path.len > 0 && !memchr(path.ptr, '\0', path.len);

	job->label = has_path ? fx_string(path) : fx_format("record %" PRIu64, nstarted);
	job->remote = fx_is_url(job->label);
	close(STDIN_FILENO);
	if (open("/dev/null", O_RDONLY) != STDIN_FILENO)
		fx_die_errno("/dev/null");
	if (!done_folder && !failed_folder)
		return run_script(job);
	if (!has_path) {
		fx_notice("%s: its path, %s, names no file", job->label, fx_show(path));
		return FAILED;
	}
	if (job->remote)
		return handle_remote(job);
	if ((done_folder && fx_is_url(done_folder)) || (failed_folder && fx_is_url(failed_folder)))
		fx_usage(
		    "%s is local, so --done and --failed must be; send it with fxship", job->label);
	return handle_local(job);
}

/* Counts a job that has ended. False if none has. */
static bool
reap(int flags)
{
	int status;

	if (nrunning == 0 || waitpid(-1, &status, flags) <= 0)
		return false;
	nrunning--;

	int outcome = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
	++*(outcome == DONE ? &ndone : outcome == SKIPPED ? &nskipped : &nfailed);
	if (outcome != DONE && outcome != SKIPPED)
		stopped |= halt || (outcome != FAILED && outcome != INTERRUPTED);
	if (!isatty(STDOUT_FILENO))
		fx_progress((Progress){ .records = nstarted - nrunning });
	return true;
}

/* This runs at exit too, since a failure of the input ends the command from within fx_read. */
static void
conclude(void)
{
	if (in_job)
		return;
	while (reap(0))
		continue;
	if (nskipped > 0)
		fx_notice("%" PRIu64 " done, %" PRIu64 " failed, %" PRIu64
		          " skipped (gone, or taken by another run)",
		    ndone, nfailed, nskipped);
	else if (nstarted > 0)
		fx_notice("%" PRIu64 " done, %" PRIu64 " failed", ndone, nfailed);
	nstarted = nskipped = 0;
}

static void
start_job(const Batch *batch, size_t row, double arrived)
{
	static Job job;

	while (reap(nrunning < max_running ? WNOHANG : 0))
		continue;
	if (!stopped && (stopped = fx_reader_gone()))
		fx_notice("the output has lost its reader, so no more is started");
	if (stopped)
		return;
	nstarted++;

	pid_t pid = fork();
	if (pid < 0)
		fx_die_errno("cannot start a job");
	if (pid == 0) {
		job = (Job){ .batch = batch, .row = row, .arrived = arrived, .claim.fd = -1 };
		in_job = true;
		exit((int)handle(&job));
	}
	nrunning++;
}

static void
run_jobs(Reader *in)
{
	Source input = fx_source(STDIN_FILENO, "standard input");

	for (Batch batch; !stopped && fx_read(in, &batch);) {
		double arrived = fx_seconds();

		for (size_t row = 0; row < batch.nrows && !stopped; row++)
			start_job(&batch, row, arrived);
		while (nrunning > 0 && !stopped && !fx_source_ready(&input, REAP_MS))
			reap(WNOHANG);
	}
}

int
main(int argc, char **argv)
{
	bool settles = false;

	fx_start(&command);
	for (int key; (key = fx_getopt(argc, argv)) != -1;) {
		switch (key) {
		case 'j':
			if ((max_running = fx_parse_count("-j", optarg)) == 0)
				max_running = fx_threads();
			break;
		case OPT_DONE:
		case OPT_FAILED:
			if (!*optarg)
				fx_usage("--done and --failed need the name of a folder");
			*(key == OPT_DONE ? &done_folder : &failed_folder) = optarg;
			break;
		case OPT_HALT:
			halt = true;
			break;
		case OPT_SETTLE:
			settle = fx_parse_seconds("--settle", optarg);
			settles = true;
			break;
		}
	}
	if (argc - optind != 1)
		fx_usage("give one SCRIPT, in single quotes; see fxeach --help");
	if (settles && !done_folder && !failed_folder)
		fx_usage("--settle goes with --done or --failed");
	script = argv[optind];

	Reader *in = fx_stream_in();
	header = in->header;
	path_col = done_folder || failed_folder ? fx_column(header, FX_TEXT("path"))
	                                        : fx_find_column(header, FX_TEXT("path"));
	size_col = fx_exact_column(header, FX_TEXT("size"));
	modified_col = fx_exact_column(header, FX_TEXT("modified"));
	name_variables();
	if (header.ncols == 0)
		fx_notice("no input, so nothing was run");
	signal(SIGCHLD, SIG_DFL);
	atexit(conclude);
	run_jobs(in);
	conclude();
	if (nfailed > 0)
		fx_fail(1);
	return fx_finish();
}
