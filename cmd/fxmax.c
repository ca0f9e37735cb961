#include <inttypes.h>
#include <stdlib.h>

#include "table/budget.h"
#include "table/top.h"

enum { OPT_MIN = FX_OPT_FIRST, OPT_TOP };

static const Command command = {
	.name = "fxmax",
	.usage = "[-g COLS] [--min] [--top N] [-S SIZE] KEY...",
	.summary =
	    "Keep the record with the greatest keys in each group. The first wins a tie.\n" FX_KEY_HELP,
	.examples =
	    "  fxls in | fxsplit -k stem -d _ country+ date time | fxmax -g country date time\n"
	    "  fxread offers.csv | fxmax -g sku --min --top 3 price | fxwrite\n",
	.options =
	    (const Option[]){
	        { 'g', "group", "COLS", "one winner for each value of these columns" },
	        { OPT_MIN, "min", nullptr, "keep the least instead" },
	        { OPT_TOP, "top", "N", "keep the best N of each group, best first" },
	        FX_MEMORY_OPTION,
	        {},
	    },
};

typedef struct {
	const char *groups;
	bool least;
	uint64_t places;
} Settings;

static Settings
read_options(int argc, char **argv)
{
	Settings settings = { .places = 1 };

	for (int key; (key = fx_getopt(argc, argv)) != -1;) {
		if (key == 'g')
			settings.groups = optarg;
		else if (key == OPT_MIN)
			settings.least = true;
		else if (key == OPT_TOP)
			settings.places = fx_parse_count("--top", optarg);
		else if (key == 'S')
			fx_set_budget(optarg);
	}
	if (settings.places == 0)
		fx_usage("--top needs a number from 1");
	if (optind == argc)
		fx_usage("name a column to compare by");
	return settings;
}

static void
keep_best(Reader *in, Top *top, Text first_key)
{
	Writer *out = fx_stream_out(in->header);

	for (Batch batch; fx_read(in, &batch);)
		fx_top_offer(top, &batch);

	uint64_t nempty = fx_top_write(top, out);
	if (nempty > 0)
		fx_notice("%" PRIu64 " group%s left out, with no value in %s", nempty,
		    fx_plural(nempty), fx_show(first_key));
}

int
main(int argc, char **argv)
{
	fx_start(&command);

	Settings settings = read_options(argc, argv);
	Reader *in = fx_stream_in();
	Columns groups = settings.groups ? fx_columns(in->header, settings.groups) : (Columns){};
	Keys keys = fx_keys(in->header, argv + optind, (size_t)(argc - optind));

	/* The greatest is the first in descending order. */
	for (size_t i = 0; i < keys.count; i++)
		keys.at[i].descending ^= !settings.least;

	Top *top = fx_top(groups, &keys, settings.places);
	keep_best(in, top, keys.at->name);
	fx_free_top(top);
	fx_free_keys(&keys);
	free(groups.at);
	in->close(in);
	return fx_finish();
}
