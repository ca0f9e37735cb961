#include <stdlib.h>
#include <unistd.h>

#include "file/encoding.h"
#include "file/path.h"
#include "format/layout/layout.h"
#include "format/scatter.h"

enum {
	OPT_LIST = FX_OPT_FIRST,
	OPT_EOL,
	OPT_NO_HEADER,
	OPT_QUOTE_ALL,
	OPT_NULL,
	OPT_ENCODING,
	OPT_NUMBERS,
	OPT_ROOT,
	OPT_ROW,
	OPT_NEST,
	OPT_SHEET,
};

static const Option options[] = {
	{ 't', "type", "FORMAT", "one of the formats above" },
	{ 'o', "output", "PATH", "write here; {column} makes a file for each value" },
	{ 'c', "columns", "COLS", "only these columns, in this order" },
	{ 'x', "exclude", "COLS", "all but these columns" },
	{ OPT_LIST, "list", nullptr, "print the files written, as a stream" },
	{ 'd', "separator", "SEP", "what parts the fields" },
	{ OPT_EOL, "eol", "END", "lf, crlf or cr; for fixed widths, none" },
	{ OPT_NO_HEADER, "no-header", nullptr, "leave out the names" },
	{ OPT_QUOTE_ALL, "quote-all", nullptr, "quote every value" },
	{ OPT_NULL, "null", "TEXT", "write NULL as TEXT" },
	{ OPT_ENCODING, "encoding", "NAME", "convert to NAME, such as windows-1252" },
	{ 'l', "layout", "FILE", "fixed widths, from a layout" },
	{ 'w', "widths", "A:4,B:12", "fixed widths" },
	{ OPT_NUMBERS, "numbers", "COLS", "JSON or xlsx: these hold numbers" },
	{ OPT_ROOT, "root", "NAME", "XML: the outer element" },
	{ OPT_ROW, "row", "NAME", "XML: the element of a record" },
	{ OPT_NEST, "nest", "NAME:COLS", "XML: wrap columns in a child; may be repeated" },
	{ OPT_SHEET, "sheet", "NAME", "xlsx: the worksheet's name" },
	{},
};

static const Command command = {
	.name = "fxwrite",
	.usage = "[-t FORMAT] [-o PATH] [-c COLS | -x COLS] [OPTIONS]",
	.summary = "Write a stream as csv, tsv, excel-csv, fixed, xml, json, jsonl, xlsx, table\n"
	           "or fx. Files appear only if all of it succeeds.\n",
	.examples = "  fxread orders.xlsx | fxwrite -d ';' --eol crlf -o orders.csv\n"
	            "  fxread orders.csv | fxwrite -x country -o 'out/{country}.xlsx'\n",
	.options = options,
	.not_a_stream = true,
	.repeatable = OPT_NEST,
};

/* The groups of options that a format takes. */
enum {
	DELIMITED = 1,
	LINES = 2,
	TEXT = 4,
	NAMED = 8,
	NULLS = 16,
	WIDTHS = 32,
	NUMBERS = 64,
	XML = 128,
	SHEET = 256
};

typedef struct {
	const char *name;
	OpenEncoder *open;
	unsigned takes;
} Format;

static const Format formats[] = {
	{ "csv", fx_write_csv, DELIMITED | LINES | TEXT | NAMED | NULLS },
	{ "tsv", fx_write_tsv, DELIMITED | LINES | TEXT | NAMED | NULLS },
	{ "excel-csv", fx_write_excel_csv, DELIMITED | LINES | TEXT | NAMED | NULLS },
	{ "fixed", fx_write_fixed, LINES | TEXT | NAMED | NULLS | WIDTHS },
	{ "xml", fx_write_xml, LINES | TEXT | NULLS | XML },
	{ "json", fx_write_json, LINES | TEXT | NULLS | NUMBERS },
	{ "jsonl", fx_write_jsonl, LINES | TEXT | NULLS | NUMBERS },
	{ "xlsx", fx_write_xlsx, NAMED | NULLS | NUMBERS | SHEET },
	{ "table", fx_write_table, LINES | TEXT | NAMED | NULLS },
	{ "fx", fx_write_fx, 0 },
};

typedef struct {
	const char *format, *path, *keep, *drop;
	bool list;
	WriteOptions write;
} Settings;

static Text
parse_eol(const char *arg)
{
	static const char *const names[] = { "lf", "crlf", "cr", "none" }, *const ends[] = { "\n",
		"\r\n", "\r", "" };

	return fx_text(ends[fx_parse_choice("--eol", arg, names, FX_COUNT(names))]);
}

static void
set_write_option(WriteOptions *write, int key, const char *arg)
{
	switch (key) {
	case 'd':
		write->separator = fx_parse_separator("-d", arg);
		break;
	case OPT_EOL:
		write->eol = parse_eol(arg);
		break;
	case OPT_NO_HEADER:
		write->no_header = true;
		break;
	case OPT_QUOTE_ALL:
		write->quote_all = true;
		break;
	case OPT_NULL:
		write->null = fx_text(arg);
		break;
	case OPT_ENCODING:
		write->encoding = fx_needs_conversion(arg) ? arg : nullptr;
		break;
	case 'l':
		write->layout_path = arg;
		break;
	case 'w':
		write->widths = arg;
		break;
	case OPT_NUMBERS:
		write->numbers = arg;
		break;
	case OPT_ROOT:
		write->root = arg;
		break;
	case OPT_ROW:
		write->row = arg;
		break;
	case OPT_NEST:
		write->nests = fx_resize(write->nests, write->nnests + 1, sizeof *write->nests);
		write->nests[write->nnests++] = arg;
		break;
	default:
		write->sheet = arg;
	}
}

static Settings
parse_options(int argc, char **argv)
{
	Settings settings = {};

	for (int key; (key = fx_getopt(argc, argv)) != -1;) {
		if (key == 't')
			settings.format = optarg;
		else if (key == 'o')
			settings.path = strcmp(optarg, "-") == 0 ? nullptr : optarg;
		else if (key == 'c')
			settings.keep = optarg;
		else if (key == 'x')
			settings.drop = optarg;
		else if (key == OPT_LIST)
			settings.list = true;
		else
			set_write_option(&settings.write, key, optarg);
	}
	return settings;
}

static const char *
default_format(const Settings *settings)
{
	static const char *const foreign[] = { ".zip", ".tar", ".xls", ".xlsm", ".ods", ".parquet",
		".html", ".pdf", ".db", ".sqlite", ".yaml" };
	const WriteOptions *write = &settings->write;
	Text path = fx_text(settings->path ? settings->path : ""),
	     plain = fx_without_compression(path);
	Text extension = fx_path_parts(plain).ext;

	if (plain.len < path.len && !fx_has_suffix(path, ".gz"))
		fx_usage("%s: only .gz is compressed; for other kinds, see fxship --tar", path.ptr);
	if (write->layout_path || write->widths)
		return "fixed";
	if (fx_has_suffix(plain, ".ndjson"))
		return "jsonl";
	if (fx_has_suffix(plain, ".tab"))
		return "tsv";
	for (size_t i = 0; i < FX_COUNT(formats); i++)
		if (fx_equal_nocase(extension, fx_text(formats[i].name)))
			return formats[i].name;
	for (size_t i = 0; i < FX_COUNT(foreign); i++)
		if (fx_has_suffix(plain, foreign[i]))
			fx_usage(
			    "%s: fxwrite cannot make such a file; give -t to use the name all the same",
			    path.ptr);

	bool delimited = write->separator.ptr || write->quote_all;
	return !settings->path && !delimited && isatty(STDOUT_FILENO) ? "table" : "csv";
}

static const Format *
choose_format(const Settings *settings)
{
	const char *names[FX_COUNT(formats)];

	for (size_t i = 0; i < FX_COUNT(formats); i++)
		names[i] = formats[i].name;
	return &formats[fx_parse_choice("-t",
	    settings->format ? settings->format : default_format(settings), names,
	    FX_COUNT(names))];
}

static void
check_options(const Settings *settings, const Format *format)
{
	const WriteOptions *write = &settings->write;
	const struct {
		const char *option;
		bool given;
		unsigned group;
	} uses[] = {
		{ "-d", write->separator.ptr, DELIMITED },
		{ "--quote-all", write->quote_all, DELIMITED },
		{ "--eol", write->eol.ptr, LINES },
		{ "--eol none", write->eol.ptr && write->eol.len == 0, WIDTHS },
		{ "--encoding", write->encoding, TEXT },
		{ "--no-header", write->no_header, NAMED },
		{ "--null", write->null.ptr, NULLS },
		{ "-l or -w", write->layout_path || write->widths, WIDTHS },
		{ "--numbers", write->numbers, NUMBERS },
		{ "--root, --row or --nest", write->root || write->row || write->nests, XML },
		{ "--sheet", write->sheet, SHEET },
	};

	for (size_t i = 0; i < FX_COUNT(uses); i++)
		if (uses[i].given && !(format->takes & uses[i].group))
			fx_usage("%s does not apply to %s", uses[i].option, format->name);
	if (settings->path && strstr(settings->path, "://"))
		fx_usage("%s: -o names a local file; send that with --list | fxship --to",
		    settings->path);
	if (!settings->path && format->open == fx_write_xlsx && isatty(STDOUT_FILENO))
		fx_usage("a workbook is not for a terminal; give -o");
	if (settings->list && !settings->path)
		fx_usage("--list needs -o");
}

int
main(int argc, char **argv)
{
	fx_start(&command);

	Settings settings = parse_options(argc, argv);
	const Format *format = choose_format(&settings);
	bool streams = settings.list || (!settings.path && format->open == fx_write_fx);

	if (streams)
		fx_mark_stream();
	if (optind < argc)
		fx_usage("%s: the stream comes on standard input, and the output is named with -o",
		    argv[optind]);
	check_options(&settings, format);
	if (format->open == fx_write_fixed)
		fx_plan_fixed(&settings.write);

	Reader *in = fx_stream_in();
	Columns columns = fx_choose_columns(in->header, settings.keep, settings.drop);
	Scatter *out = columns.count > 0 ? fx_scatter(in->header, columns, settings.path,
	                                       format->open, &settings.write)
	                                 : nullptr;

	for (Batch batch; fx_read(in, &batch);)
		fx_scatter_batch(out, &batch);
	if (!out) {
		fx_notice("there was no input, so nothing was written");
		if (streams)
			fx_stream_out(in->header);
		return fx_finish();
	}
	fx_scatter_commit(out);
	if (settings.list)
		fx_scatter_list(out);
	return fx_finish();
}
