#include "db/db.h"

enum { OPT_CREATE = FX_OPT_FIRST, OPT_REPLACE, OPT_UPSERT, OPT_KEEP_ON_NULL, OPT_CALL, OPT_SQL };

static const Command command = {
	.name = "fxload",
	.usage = "[options] DB TABLE | DB --call PROCEDURE | DB --sql STATEMENT",
	.summary = "Load a stream into a database, all or nothing. Columns are matched by name.\n"
	           "DB is a SQLite file, postgresql://... or odbc:CONNECTION.\n",
	.examples =
	    "  fxread sales.csv | fxload shop.db sales --create\n"
	    "  fxread prices.csv | fxload postgresql:///shop product --upsert sku\n"
	    "  fxread new.csv | fxload odbc:DSN=erp --call add_product --rejects bad.csv\n"
	    "  fxread gone.csv | fxload shop.db --sql 'DELETE FROM product WHERE sku = :sku'\n",
	.options =
	    (const Option[]){
	        { OPT_CREATE, "create", nullptr,
	            "make TABLE, with text columns, if there is none" },
	        { OPT_REPLACE, "replace", nullptr, "empty TABLE first" },
	        { OPT_UPSERT, "upsert", "KEYS",
	            "update the rows that have these keys; insert the rest" },
	        { OPT_KEEP_ON_NULL, "keep-on-null", nullptr,
	            "in an update, let a NULL change nothing" },
	        { OPT_CALL, "call", "PROCEDURE", "call it for each record" },
	        { OPT_SQL, "sql", "STATEMENT", "run it for each record, with :column bound" },
	        {},
	    },
	.rejects = true,
	.not_a_stream = true,
};

static LoadOptions
parse_options(int argc, char **argv)
{
	LoadOptions options = {};

	for (int key; (key = fx_getopt(argc, argv)) != -1;)
		switch (key) {
		case OPT_CREATE:
			options.create = true;
			break;
		case OPT_REPLACE:
			options.replace = true;
			break;
		case OPT_UPSERT:
			options.keys = optarg;
			break;
		case OPT_KEEP_ON_NULL:
			options.keep_on_null = true;
			break;
		case OPT_CALL:
			options.procedure = optarg;
			break;
		default:
			options.statement = optarg;
		}
	if (argc - optind == 2)
		options.table = argv[optind + 1];
	if (optind == argc || argc - optind > 2 ||
	    !!options.table + !!options.procedure + !!options.statement != 1)
		fx_usage("give a database, and then one of TABLE, --call and --sql");
	if (!options.table && (options.create || options.replace || options.keys))
		fx_usage("--create, --replace and --upsert need a TABLE");
	if (options.keep_on_null && !options.keys)
		fx_usage("--keep-on-null needs --upsert");
	return options;
}

int
main(int argc, char **argv)
{
	fx_start(&command);

	LoadOptions options = parse_options(argc, argv);
	const char *address = argv[optind];
	fx_db_check_address(address);

	Reader *in = fx_stream_in();
	if (in->header.ncols > 0) {
		Db *db = fx_db_open(address, options.create ? FX_DB_CREATE : FX_DB_WRITE);

		fx_db_load(db, in, &options);
		fx_db_close(db);
	} else {
		for (Batch batch; fx_read(in, &batch);)
			continue;
		fx_notice("there was no input; nothing was changed");
	}
	in->close(in);
	return fx_finish();
}
