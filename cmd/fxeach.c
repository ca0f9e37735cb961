#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "file/script.h"
#include "file/settle.h"
#include "file/workers.h"
#include "remote/intake.h"
#include "table/budget.h"
#include "value/date.h"

enum { OPT_DONE = FX_OPT_FIRST, OPT_FAILED, OPT_HALT, OPT_SETTLE };
enum { REAP_MS = 50 };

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
	        { OPT_HALT, "halt", nullptr, "start no more after a failure" },
	        { OPT_SETTLE, "settle", "SECONDS", "how long a whole file has not changed (1)" },
	        {},
	    },
	.examples =
	    "  fxls in | fxeach -j 4 'fxread \"$fx_path\" | fxwrite -o \"out/$fx_stem.xlsx\"'\n"
	    "  fxls --watch in | fxeach --done done --failed failed './load \"$fx_path\"'\n",
	.not_a_stream = true,
};

typedef enum { DONE, FAILED, INTERRUPTED, SKIPPED } Outcome;

static struct {
	const char *done, *failed;
	double settle;
	uint64_t jobs;
	bool halt;
} options = { .settle = FX_DEFAULT_SETTLE, .jobs = 1 };

static Script script;
static size_t path_col, size_col, modified_col;
static Workers workers;
static uint64_t ndone, nfailed, nskipped;
static bool stopped;

static bool
takes_files(void)
{
	return options.done || options.failed;
}

static void
parse_options(int argc, char **argv)
{
	bool settles = false;

	for (int key; (key = fx_getopt(argc, argv)) != -1;) {
		switch (key) {
		case 'j':
			if ((options.jobs = fx_parse_count("-j", optarg)) == 0)
				options.jobs = fx_threads();
			break;
		case OPT_DONE:
		case OPT_FAILED:
			if (!*optarg)
				fx_usage("--done and --failed need the name of a folder");
			*(key == OPT_DONE ? &options.done : &options.failed) = optarg;
			break;
		case OPT_HALT:
			options.halt = true;
			break;
		case OPT_SETTLE:
			options.settle = fx_parse_seconds("--settle", optarg);
			settles = true;
			break;
		}
	}
	if (argc - optind != 1)
		fx_usage("give one SCRIPT, in single quotes; see fxeach --help");
	if (settles && !takes_files())
		fx_usage("--settle goes with --done or --failed");
}

/* To be told to stop is not the file's fault. bash reports a command's signal as 128 more. */
static Outcome
run_script(const Job *job, const char *label, const char *setting)
{
	int status = fx_run_script(&script, job->values, setting, label);

	if (status == 0 || status == FX_NOT_RUN)
		return status == 0 ? DONE : FAILED;

	int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
	if (signal == SIGPIPE && fx_reader_gone())
		return SKIPPED;
	if (WIFSIGNALED(status))
		fx_notice("%s: the script was killed: %s", label, strsignal(signal));
	else
		fx_notice("%s: the script failed with status %d", label, WEXITSTATUS(status));
	return signal == SIGINT || signal == SIGTERM || signal == SIGHUP ? INTERRUPTED : FAILED;
}

/* False unless the record is one such as fxls gives. */
static bool
read_listed(const Job *job, Listed *listed)
{
	Date modified;
	char *end;

	if (size_col == FX_NONE || modified_col == FX_NONE ||
	    fx_parse_iso(job->values[modified_col], &modified))
		return false;
	*listed = (Listed){ strtoull(job->values[size_col].ptr, &end, 10), modified.seconds,
		job->arrived };
	return !*end && job->values[size_col].len > 0;
}

static Outcome
run_on_file(const Job *job, Intake *file)
{
	Listed listed;

	if (options.done)
		fx_check_folder_for(file->path, file->file.place.server, "--done", options.done);
	if (options.failed)
		fx_check_folder_for(
		    file->path, file->file.place.server, "--failed", options.failed);

	ClaimResult taken =
	    fx_take_in(file, options.settle, read_listed(job, &listed) ? &listed : nullptr);
	if (taken != FX_CLAIMED)
		return taken == FX_UNCLAIMED ? FAILED : SKIPPED;
	if (options.done && !fx_check_intake_outside(file, options.done))
		return FAILED;

	char *shared = fx_share_intake(file);
	Outcome outcome = run_script(job, file->path, shared);
	const char *folder = outcome == DONE     ? options.done
	                     : outcome == FAILED ? options.failed
	                                         : nullptr;
	free(shared);
	return !folder || fx_put_intake_away(file, folder) ? outcome : FAILED;
}

/* This runs in a worker. Messages name a job by its path, or else its number. */
static int
do_job(const Job *job)
{
	Text path = path_col == FX_NONE ? FX_NULL : job->values[path_col];
	bool has_path = path.len > 0 && strlen(path.ptr) == path.len;
	char *label = has_path ? fx_string(path) : fx_format("record %" PRIu64, job->number);
	Outcome outcome = FAILED;

	if (!takes_files()) {
		outcome = run_script(job, label, nullptr);
	} else if (has_path) {
		Intake file = fx_intake(label);

		outcome = run_on_file(job, &file);
		fx_end_intake(&file);
	} else {
		fx_notice("%s: its path, %s, names no file", label, fx_show(path));
	}
	free(label);
	return (int)outcome;
}

/* Counts a job that has ended, if any has. What ends a worker would end the next one too. */
static bool
count_outcome(bool wait)
{
	int outcome;

	if (!fx_take_outcome(&workers, wait, &outcome))
		return false;
	++*(outcome == DONE ? &ndone : outcome == SKIPPED ? &nskipped : &nfailed);
	stopped |= outcome == FX_WORKER_LOST || (options.halt && nfailed > 0);
	if (!isatty(STDOUT_FILENO))
		fx_progress((Progress){ .records = workers.ngiven - workers.nbusy });
	return true;
}

/* This runs at exit too, since a failure of the input ends the command from within fx_read. */
static void
conclude(void)
{
	if (workers.within || workers.ngiven == 0)
		return;
	while (count_outcome(true))
		continue;
	fx_dismiss_workers(&workers);
	if (nskipped > 0)
		fx_notice("%" PRIu64 " done, %" PRIu64 " failed, %" PRIu64
		          " skipped (gone, or taken by another run)",
		    ndone, nfailed, nskipped);
	else
		fx_notice("%" PRIu64 " done, %" PRIu64 " failed", ndone, nfailed);
}

/* False if no more are to be started. */
static bool
await_turn(void)
{
	while (count_outcome(workers.nbusy == options.jobs))
		continue;
	if (!stopped && (stopped = fx_reader_gone()))
		fx_notice("the output has lost its reader, so no more is started");
	return !stopped;
}

static void
run_jobs(Reader *in)
{
	Source input = fx_source(STDIN_FILENO, "standard input");

	workers.work = do_job;
	atexit(conclude);
	for (Batch batch; !stopped && fx_read(in, &batch);) {
		double arrived = fx_seconds();

		for (size_t row = 0; row < batch.nrows && await_turn(); row++)
			fx_give_job(&workers, &batch, row, arrived);
		while (workers.nbusy > 0 && !stopped && !fx_source_ready(&input, REAP_MS))
			count_outcome(false);
	}
	conclude();
}

int
main(int argc, char **argv)
{
	fx_start(&command);
	parse_options(argc, argv);

	Reader *in = fx_stream_in();
	path_col = (takes_files() ? fx_column : fx_find_column)(in->header, FX_TEXT("path"));
	size_col = fx_exact_column(in->header, FX_TEXT("size"));
	modified_col = fx_exact_column(in->header, FX_TEXT("modified"));
	script = fx_script(argv[optind], command.name, in->header);
	if (in->header.ncols == 0)
		fx_notice("no input, so nothing was run");
	run_jobs(in);
	if (nfailed > 0)
		fx_fail(1);
	return fx_finish();
}
