/* fxread's options, which a layout may give too. */
#include "expr/variable.h"
#include "format/read.h"

enum {
	OPT_QUOTE = FX_OPT_NULL + 1,
	OPT_ESCAPE,
	OPT_NO_HEADER,
	OPT_NAMES,
	OPT_SKIP,
	OPT_FOOTER,
	OPT_UNTIL,
	OPT_BEGINS,
	OPT_MATCHES,
	OPT_WITH,
	OPT_UNION,
	OPT_PATHS,
	OPT_ENCODING,
	OPT_TRIM,
	OPT_LENIENT,
	OPT_SHEET,
	OPT_ROW,
	OPT_MEMBER,
	OPT_DESCRIBE,
	OPT_EXPLAIN,
	OPT_END,
};

const Option fx_read_options[] = {
	{ 'f', "format", "NAME", "csv, tsv, xml, json, jsonl, xlsx, lines or fx" },
	{ 'd', "separator", "SEP", "what parts the fields" },
	{ OPT_QUOTE, "quote", "C", "what quotes a field; '' for nothing" },
	{ OPT_ESCAPE, "escape", "C", "what makes a quote or separator text" },
	{ OPT_NO_HEADER, "no-header", nullptr, "the first line is a record" },
	{ OPT_NAMES, "names", "A,B", "name the columns so" },
	{ OPT_SKIP, "skip", "N", "drop the first N lines" },
	{ OPT_FOOTER, "footer", "N", "drop the last N lines" },
	{ OPT_UNTIL, "until", "REGEX", "stop before the first record that holds a match" },
	{ 'l', "layout", "FILE", "read and check by a layout" },
	{ 'w', "widths", "A:4,B:12", "read fields of fixed widths" },
	{ OPT_BEGINS, "begins", "TEXT", "only the raw records that start with TEXT" },
	{ OPT_MATCHES, "matches", "REGEX", "only the raw records that start with a match" },
	{ 'c', "columns", "COLS", "only these columns, in this order" },
	{ OPT_WITH, "with", "FACTS", "add path, name, stem, line, size, modified, block" },
	{ OPT_UNION, "union", nullptr, "allow files with different columns" },
	{ OPT_PATHS, "paths", nullptr, "read the files in the path column of a stream" },
	{ OPT_ENCODING, "encoding", "NAME", "convert from NAME, such as windows-1252" },
	{ OPT_TRIM, "trim", nullptr, "strip spaces from values" },
	{ FX_OPT_NULL, "null", "TEXT", "read TEXT as NULL; may be repeated" },
	{ OPT_LENIENT, "lenient", nullptr, "mend ragged rows and stray quotes" },
	{ OPT_SHEET, "sheet", "NAME", "the worksheet" },
	{ OPT_ROW, "row", "PATH", "the XML element or JSON array of records" },
	{ OPT_MEMBER, "member", "GLOB", "the members of an archive" },
	FX_VARIABLE_OPTION,
	{ OPT_DESCRIBE, "describe", nullptr, "print a layout for the file" },
	{ OPT_EXPLAIN, "explain", nullptr, "show how the layout reads each line" },
	{},
};

ReadOptions
fx_read_defaults(void)
{
	return (ReadOptions){ .quote = '"' };
}

static ReadFormat
parse_format(const char *arg)
{
	static const char *const names[] = { "csv", "tsv", "xml", "json", "jsonl", "xlsx", "lines",
		"fx" };

	return (ReadFormat)(FX_READ_CSV + fx_parse_choice("-f", arg, names, FX_COUNT(names)));
}

static char
parse_mark(const char *option, const char *arg)
{
	if (*arg && (arg[1] || *arg <= ' ' || *arg > '~'))
		fx_usage("%s needs one ASCII character, or '' for none, not %s", option,
		    fx_show(fx_text(arg)));
	return *arg;
}

/* For the options that are stored just as they are given. */
static void
store(ReadOptions *options, int key, const char *arg)
{
	bool *const flags[OPT_END] = {
		[OPT_NO_HEADER] = &options->no_header,
		[OPT_UNION] = &options->unite,
		[OPT_PATHS] = &options->paths,
		[OPT_TRIM] = &options->trim,
		[OPT_LENIENT] = &options->lenient,
		[OPT_DESCRIBE] = &options->describe,
		[OPT_EXPLAIN] = &options->explain,
	};
	const char **const strings[OPT_END] = {
		['c'] = &options->columns,
		['l'] = &options->layout_path,
		['w'] = &options->widths,
		[OPT_NAMES] = &options->names,
		[OPT_UNTIL] = &options->until,
		[OPT_BEGINS] = &options->begins,
		[OPT_MATCHES] = &options->matches,
		[OPT_WITH] = &options->with,
		[OPT_ENCODING] = &options->input.encoding,
		[OPT_MEMBER] = &options->input.member,
		[OPT_SHEET] = &options->sheet,
		[OPT_ROW] = &options->row,
	};

	if (flags[key])
		*flags[key] = true;
	else
		*strings[key] = arg;
}

void
fx_set_read_option(ReadOptions *options, int key, const char *arg)
{
	switch (key) {
	case 'f':
		options->format = parse_format(arg);
		break;
	case 'd':
		options->separator = fx_parse_separator("-d", arg);
		break;
	case 'v':
		fx_set_variable(arg);
		break;
	case OPT_QUOTE:
		options->quote = parse_mark("--quote", arg);
		break;
	case OPT_ESCAPE:
		options->escape = parse_mark("--escape", arg);
		break;
	case OPT_SKIP:
		options->skip = fx_parse_count("--skip", arg);
		break;
	case OPT_FOOTER:
		options->footer = fx_parse_count("--footer", arg);
		break;
	case FX_OPT_NULL:
		options->nulls =
		    fx_resize(options->nulls, options->nnulls + 1, sizeof *options->nulls);
		options->nulls[options->nnulls++] = fx_text(arg);
		break;
	default:
		store(options, key, arg);
	}
}
