#include <stdlib.h>

#include "file/path.h"
#include "format/gather.h"
#include "format/layout/layout.h"

static const Command command = {
	.name = "fxread",
	.usage = "[OPTIONS] [FILE...]",
	.summary = "Turn files, or standard input, into a stream of records.\n",
	.examples = "  fxread orders.csv returns.xlsx | fxwrite -o all.csv\n"
	            "  fxls in -n '*.txt' | fxread --paths -l orders.layout --with name\n",
	.options = fx_read_options,
	.rejects = true,
	.repeatable = FX_OPT_NULL,
};

typedef struct {
	ReadOptions options;
	Gather *gather;
} Run;

static Progress done; /* of the files before this one */
static Input *input;

static void
show_progress(void)
{
	Progress now = done;

	if (input) {
		now.bytes += fx_input_position(input);
		fx_progress(now);
	}
}

static void
read_records(Run *run, const Member *member)
{
	const ReadOptions *options = &run->options;
	Reader *reader =
	    options->layout ? fx_read_layout(member, options) : fx_open_format(member, options);

	fx_gather_member(run->gather, member, reader);
	for (Batch batch; fx_read(reader, &batch);) {
		fx_gather_batch(run->gather, reader, &batch);
		fx_count_accepted(memchr(batch.keep, true, batch.nrows) != nullptr);
		show_progress();
	}
	reader->close(reader);
}

static void
read_file(Run *run, const char *path)
{
	if (fx_starts(fx_text(path), FX_TEXT("sftp://")))
		fx_die("%s: fxread reads local files; fetch this one with fxship", path);
	input = fx_input_open(path, run->options.input);
	for (Member member; fx_input_next(input, &member);)
		if (run->options.describe)
			fx_describe(&member, &run->options, fx_stdout());
		else if (run->options.explain)
			fx_explain(&member, &run->options, fx_stdout());
		else
			read_records(run, &member);
	done.bytes += fx_input_position(input);
	done.files++;
	fx_input_close(input);
	input = nullptr;
}

static void
read_listed_files(Run *run)
{
	Reader *list = fx_stream_in();
	size_t col = fx_column(list->header, FX_TEXT("path"));

	for (Batch batch; fx_read(list, &batch);) {
		for (size_t row = 0; row < batch.nrows; row++) {
			Text value = fx_path_value(&batch, row, col);
			char *path =
			    fx_string(fx_equal(value, FX_TEXT("-")) ? FX_TEXT("./-") : value);

			read_file(run, path);
			free(path);
		}
	}
}

/* The command line wins over a layout's options, so with a layout it is applied again. */
static ReadOptions
parse_options(int argc, char **argv)
{
	ReadOptions options = fx_read_defaults();

	for (int key; (key = fx_getopt(argc, argv)) != -1;)
		fx_set_read_option(&options, key, optarg);
	if (options.layout_path && options.widths)
		fx_usage("give -l or -w, not both");
	if (options.layout_path || options.widths) {
		fx_load_layout(&options);
		optind = 0;
		for (int key; (key = fx_getopt(argc, argv)) != -1;)
			fx_set_read_option(&options, key, optarg);
	}
	if (options.explain && !options.layout)
		fx_usage("--explain needs a layout: give -l or -w");
	if (options.paths && optind < argc)
		fx_usage("give --paths or files, not both");
	if (options.describe && (options.paths || argc - optind > 1))
		fx_usage("--describe takes one file");
	return options;
}

int
main(int argc, char **argv)
{
	fx_start(&command);

	Run run = { .options = parse_options(argc, argv) };
	if (run.options.describe || run.options.explain)
		fx_not_a_stream();
	else
		run.gather = fx_gather(&run.options);
	fx_progress_while_reading(show_progress);
	done.total_files = argc - optind > 1 ? (uint64_t)(argc - optind) : 0;
	if (run.options.paths)
		read_listed_files(&run);
	else if (optind == argc)
		read_file(&run, nullptr);
	for (int i = optind; i < argc; i++)
		read_file(&run, argv[i]);
	if (run.gather)
		fx_gather_finish(run.gather);
	return fx_finish();
}
