#include <stdlib.h>

#include "file/output.h"
#include "file/path.h"
#include "file/template.h"
#include "remote/deliver.h"

enum {
	OPT_TO = FX_OPT_FIRST,
	OPT_ZIP,
	OPT_TAR,
	OPT_GZIP,
	OPT_MOVE,
	OPT_DONE,
	OPT_IN_PLACE,
	OPT_TIMEOUT,
	OPT_RETRIES
};

static const Command command = {
	.name = "fxship",
	.usage = "--to DEST [OPTIONS] [FILE...]",
	.summary =
	    "Deliver the files named, or those in the path column of a stream. Each appears\n"
	    "only when whole. A FILE or DEST is a local path, or else\n"
	    "sftp://[USER@]HOST[:PORT]/PATH, in which /~/ is the home folder.\n",
	.examples = "  fxship --to sftp://partner/incoming/ --done sent out/*.csv\n"
	            "  fxls sftp://partner/~/outbox | fxship --to in/ --move\n"
	            "  fxls out -n '*.csv' | fxship --zip day.zip --to sftp://partner/incoming/\n",
	.options =
	    (const Option[]){
	        { OPT_TO, "to", "DEST", "a folder if it ends in /; {column} puts in a value" },
	        { OPT_ZIP, "zip", "FILE", "bundle them into this local archive; deliver that" },
	        { OPT_TAR, "tar", "FILE", "the same, compressed as its name says: x.tar.gz" },
	        { OPT_GZIP, "gzip", nullptr, "deliver each as NAME.gz" },
	        { OPT_MOVE, "move", nullptr, "remove the sources after delivery" },
	        { OPT_DONE, "done", "DIR", "move the sources to this folder after delivery" },
	        { OPT_IN_PLACE, "in-place", nullptr,
	            "upload under the final name, without renaming" },
	        { OPT_TIMEOUT, "timeout", "SECONDS",
	            "give up on a connection silent this long (30)" },
	        { OPT_RETRIES, "retries", "N", "connect again this many times (3)" },
	        {},
	    },
};

static struct {
	const char *to, *zip, *tar, *done;
	bool gzip, move, in_place;
} options;

/* The sources, and what --to comes to for the archive if there is one. */
typedef struct {
	Parcels parcels;
	Template template;
	Buffer dest;
	char *archive_dest;
} Order;

static Place destination; /* with no server, a local path */

static const char *
archive_path(void)
{
	return options.zip ? options.zip : options.tar;
}

static bool
sources_go(void)
{
	return options.move || options.done;
}

static void
parse_options(int argc, char **argv)
{
	for (int key; (key = fx_getopt(argc, argv)) != -1;)
		if (key == OPT_TO)
			options.to = optarg;
		else if (key == OPT_ZIP)
			options.zip = optarg;
		else if (key == OPT_TAR)
			options.tar = optarg;
		else if (key == OPT_GZIP)
			options.gzip = true;
		else if (key == OPT_MOVE)
			options.move = true;
		else if (key == OPT_DONE)
			options.done = optarg;
		else if (key == OPT_IN_PLACE)
			options.in_place = true;
		else if (key == OPT_TIMEOUT)
			fx_remote_patience()->timeout = fx_parse_count("--timeout", optarg);
		else if (key == OPT_RETRIES)
			fx_remote_patience()->retries = fx_parse_count("--retries", optarg);
}

/* host:path, as scp has it, or a URL of another kind, would quietly become a local folder. */
static void
check_local(const char *option, const char *path)
{
	if (!*path || fx_valid_utf8(fx_text(path)) < strlen(path))
		fx_usage("%s needs a path, in UTF-8", option);
	if (path[strcspn(path, ":/{")] == ':')
		fx_usage(
		    "%s: a server is named as sftp://[USER@]HOST/PATH, and only in --to; start a local path that holds a colon with ./",
		    option);
}

static void
check_options(void)
{
	if (!!options.zip + !!options.tar + options.gzip > 1)
		fx_usage("choose one of --zip, --tar and --gzip");
	if (options.move && options.done)
		fx_usage("choose one of --move and --done");
	if (!options.to && !archive_path())
		fx_usage("say where the files go, with --to, --zip or --tar");
	if (archive_path())
		check_local(options.zip ? "--zip" : "--tar", archive_path());
	if (options.to && fx_is_url(options.to)) {
		destination = fx_parse_url(options.to);
	} else if (options.to) {
		check_local("--to", options.to);
		destination.path = fx_string(fx_text(options.to));
	}
}

/* A name that is not UTF-8 is kept on a server, and elsewhere spelled as in its URL. */
static char *
usable_name(const char *name, bool for_server, const char *suffix)
{
	Text text = fx_text(name);
	Buffer spelled = {};

	if (for_server || fx_valid_utf8(text) == text.len)
		return fx_format("%s%s", name, suffix);
	fx_append_url_part(&spelled, text);
	fx_appendf(&spelled, "%s", suffix);
	return spelled.ptr;
}

static char *
target_for(const char *dest, const char *name)
{
	if (*dest && !fx_ends(fx_text(dest), FX_TEXT("/")))
		return fx_string(fx_text(dest));

	char *usable = usable_name(name, destination.server, options.gzip ? ".gz" : "");
	char *target = fx_join_path(dest, usable);
	free(usable);
	return target;
}

static void
add_source(Order *order, Text path, const Batch *batch, size_t row)
{
	Parcel *parcel = fx_add_parcel(&order->parcels, path);

	if (options.to)
		fx_expand_template(&order->template, batch, row, &order->dest);
	parcel->target = archive_path() ? usable_name(parcel->name, false, "")
	                                : target_for(order->dest.ptr, parcel->name);
	if (!archive_path() || !options.to)
		return;
	if (!order->archive_dest)
		order->archive_dest = fx_string(fx_contents(&order->dest));
	else if (strcmp(order->archive_dest, order->dest.ptr) != 0)
		fx_die("there is one archive, but --to comes to both %s and %s",
		    order->archive_dest, order->dest.ptr);
}

static void
read_arguments(Order *order, char **paths)
{
	const char *dest = options.to ? destination.path : "";

	order->template = fx_template(dest, (Header){});
	if (order->template.columns.count > 0)
		fx_usage("{column} in --to needs a stream, as from fxls; write {{ for a brace");
	for (; *paths; paths++)
		add_source(order, fx_text(*paths), nullptr, 0);
}

/* False if there was no input. */
static bool
read_stream(Order *order)
{
	Reader *in = fx_stream_in();
	size_t col = fx_column(in->header, FX_TEXT("path"));
	bool any = in->header.ncols > 0;

	order->template = fx_template(options.to ? destination.path : "", in->header);
	for (Batch batch; fx_read(in, &batch);)
		for (size_t row = 0; row < batch.nrows; row++)
			add_source(order, fx_path_value(&batch, row, col), &batch, row);
	in->close(in);
	return any;
}

static void
put_receipt(Buffer *receipts, const char *path, const char *target, uint64_t size)
{
	fx_put_value(receipts, fx_text(path));
	fx_put_value(receipts, fx_text(target));
	fx_put_count(receipts, size);
	fx_end_record(receipts);
}

static void
deliver(Parcels *all, const Bundle *bundle, Buffer *receipts)
{
	fx_deliver(all,
	    (Shipping){ destination.server, options.gzip, options.in_place, sources_go(), bundle });
	for (size_t i = 0; i < all->count; i++) {
		char *target = fx_shown_target(&all->at[i], destination.server);

		put_receipt(receipts, all->at[i].path, target, all->at[i].delivered);
		free(target);
	}
}

static void
deliver_as_archive(Order *order, Buffer *receipts)
{
	Bundle bundle =
	    fx_bundle(&order->parcels, archive_path(), options.zip ? fx_zip_open : fx_tar_open);
	Parcels archive = {};

	if (!options.to) {
		put_receipt(receipts, archive_path(), archive_path(), bundle.size);
		return;
	}

	Parcel *parcel = fx_add_parcel(&archive, fx_text(archive_path()));
	parcel->target = target_for(order->archive_dest, parcel->name);
	fx_take_parcels(&archive, false, false);
	deliver(&archive, &bundle, receipts);
	fx_free_parcels(&archive);
}

/* The receipts wait until the sources have gone, so that trouble printing them cannot stop that. */
static void
ship(Order *order, bool listed)
{
	Parcels *all = &order->parcels;
	Buffer receipts = {};

	fx_append(&receipts, FX_TEXT("path\tdestination\tsize\n"));
	fx_check_targets_differ(all, destination.server, archive_path());
	if (options.done)
		fx_check_done_folder(all, options.done);
	if (sources_go())
		fx_outputs_durable();
	fx_take_parcels(all, sources_go(), listed);
	if (all->count == 0 && archive_path())
		fx_notice("there are no files, so %s was not written", archive_path());
	else if (archive_path())
		deliver_as_archive(order, &receipts);
	else if (all->count > 0)
		deliver(all, nullptr, &receipts);

	bool tidy = !sources_go() || fx_put_parcels_away(all, options.done);
	fx_progress_clear();
	fx_write(fx_stdout(), fx_contents(&receipts));
	free(receipts.ptr);
	if (!tidy)
		fx_die("everything was delivered, but not every source could be %s",
		    options.move ? "removed" : "put away");
}

int
main(int argc, char **argv)
{
	static Order order;

	fx_start(&command);
	fx_outlive_reader();
	parse_options(argc, argv);
	check_options();

	bool listed = optind == argc;
	if (!listed)
		read_arguments(&order, argv + optind);
	if (!listed || read_stream(&order)) {
		ship(&order, listed);
	} else {
		fx_notice("there was no input, so nothing was delivered");
		fx_stream_out((Header){});
	}
	fx_free_parcels(&order.parcels);
	return fx_finish();
}
