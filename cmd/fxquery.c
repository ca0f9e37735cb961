#include <time.h>

#include "db/db.h"
#include "expr/variable.h"

enum { OPT_TABLE = FX_OPT_FIRST, OPT_VALID, OPT_AS_OF, OPT_HISTORY, OPT_SINCE };

static const Command command = {
	.name = "fxquery",
	.usage = "[options] DB SQL | DB --table TABLE",
	.summary = "Stream the result of a query, in which :name is the variable that -v sets.\n"
	           "DB is a SQLite file, postgresql://... or odbc:CONNECTION.\n",
	.examples =
	    "  fxquery shop.db 'SELECT * FROM sales WHERE day >= :day' -v day=2024-01-31\n"
	    "  fxquery postgresql:///shop --table product | fxwrite -o product.xlsx\n"
	    "  fxquery \"$DB\" --table price --valid valid_from,valid_to --as-of 2016-01-01\n",
	.options =
	    (const Option[]){
	        FX_VARIABLE_OPTION,
	        { OPT_TABLE, "table", "TABLE", "read a table or a view" },
	        { OPT_VALID, "valid", "FROM,TO",
	            "its rows are versions, valid between these columns" },
	        { OPT_AS_OF, "as-of", "TIME",
	            "the versions valid then (default, or if empty: now)" },
	        { OPT_HISTORY, "history", nullptr, "every version up to then" },
	        { OPT_SINCE, "since", "TIME", "of those, only the ones begun or ended after TIME" },
	        {},
	    },
};

typedef struct {
	const char *address, *statement, *table;
	Versions versions;
} Request;

/* An empty one has no parts. */
static Date
parse_time(const char *option, const char *arg)
{
	Date date = {};

	if (*arg && fx_parse_iso(fx_text(arg), &date))
		fx_usage("%s needs a time such as 2024-01-31 or '2024-01-31 23:59:59', not %s",
		    option, fx_show(fx_text(arg)));
	return date;
}

static Date
now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return (Date){ time.tv_sec, (uint32_t)time.tv_nsec, FX_HAS_DAY | FX_HAS_TIME, 0 };
}

static void
parse_valid(Versions *versions, const char *arg)
{
	Text rest = fx_text(arg);

	if (!fx_next_item(&rest, &versions->from) || !fx_next_item(&rest, &versions->to) ||
	    rest.ptr)
		fx_usage("--valid needs two columns, FROM,TO, not %s", fx_show(fx_text(arg)));
}

static Request
parse_options(int argc, char **argv)
{
	Request request = {};
	Versions *versions = &request.versions;
	bool timed = false;

	for (int key; (key = fx_getopt(argc, argv)) != -1;) {
		timed |= key == OPT_AS_OF || key == OPT_HISTORY || key == OPT_SINCE;
		if (key == 'v')
			fx_set_variable(optarg);
		else if (key == OPT_TABLE)
			request.table = optarg;
		else if (key == OPT_VALID)
			parse_valid(versions, optarg);
		else if (key == OPT_AS_OF)
			versions->as_of = parse_time("--as-of", optarg);
		else if (key == OPT_HISTORY)
			versions->history = true;
		else
			versions->since = parse_time("--since", optarg);
	}
	if (argc - optind != (request.table ? 1 : 2))
		fx_usage("give a database, and then either a query or --table");
	if (timed && !versions->from.ptr)
		fx_usage("--as-of, --history and --since need --valid FROM,TO");
	if (versions->from.ptr && !request.table)
		fx_usage("--valid needs --table");
	if (versions->since.parts && !versions->history)
		fx_usage("--since needs --history");
	if (!versions->as_of.parts)
		versions->as_of = now();
	request.address = argv[optind];
	request.statement = request.table ? nullptr : argv[optind + 1];
	fx_db_check_address(request.address);
	return request;
}

int
main(int argc, char **argv)
{
	fx_start(&command);

	Request request = parse_options(argc, argv);
	Db *db = fx_db_open(request.address, FX_DB_READ);
	Reader *in = request.table ? fx_db_read_table(db, request.table, &request.versions)
	                           : fx_db_query(db, request.statement);
	Writer *out = fx_stream_out(in->header);
	Progress progress = {};

	for (Batch batch; fx_read(in, &batch);) {
		fx_keep_versions(&request.versions, &batch);
		fx_write_kept(out, &batch);
		progress.records += batch.nrows;
		fx_progress(progress);
	}
	in->close(in);
	fx_db_close(db);
	return fx_finish();
}
