/* Choosing the format of a file. */
#include "format/read.h"
#include "file/path.h"

static const struct {
	const char *extension;
	ReadFormat format;
} extensions[] = {
	{ "tsv", FX_READ_TSV },
	{ "tab", FX_READ_TSV },
	{ "xml", FX_READ_XML },
	{ "json", FX_READ_JSON },
	{ "jsonl", FX_READ_JSONL },
	{ "ndjson", FX_READ_JSONL },
	{ "xlsx", FX_READ_XLSX },
	{ "xlsm", FX_READ_XLSX },
	{ "fx", FX_READ_FX },
};

ReadFormat
fx_member_format(const Member *member, const ReadOptions *options)
{
	Text extension = fx_path_parts(fx_without_compression(fx_text(member->name))).ext;

	if (options->format != FX_READ_ANY)
		return options->format;
	if (member->workbook)
		return FX_READ_XLSX;
	for (size_t i = 0; i < FX_COUNT(extensions); i++)
		if (fx_equal_nocase(extension, fx_text(extensions[i].extension)))
			return extensions[i].format;
	return FX_READ_CSV;
}

/* An option that a format would pass over in silence could leave the user with the wrong rows. */
static void
check_options(const Member *member, ReadFormat format, const ReadOptions *options)
{
	bool delimited = format == FX_READ_CSV || format == FX_READ_TSV;
	bool lines = delimited || format == FX_READ_LINES, rows = lines || format == FX_READ_XLSX;
	bool tree = format == FX_READ_XML || format == FX_READ_JSON || format == FX_READ_JSONL;
	const struct {
		const char *option;
		bool given, fits;
	} uses[] = {
		{ "-d", options->separator.ptr, delimited },
		{ "--begins", options->begins, lines },
		{ "--matches", options->matches, lines },
		{ "--skip", options->skip, rows },
		{ "--footer", options->footer, rows },
		{ "--until", options->until, rows },
		{ "--names", options->names, rows },
		{ "--no-header", options->no_header, rows },
		{ "--sheet", options->sheet, format == FX_READ_XLSX },
		{ "--row", options->row, tree },
	};

	for (size_t i = 0; i < FX_COUNT(uses); i++)
		if (uses[i].given && !uses[i].fits)
			fx_usage(
			    "%s: %s does not apply to its format; if that was mistaken, give -f",
			    member->source->name, uses[i].option);
	if (member->workbook && format != FX_READ_XLSX)
		fx_die("%s: this is a workbook; read it with -f xlsx", member->source->name);
}

Reader *
fx_open_format(const Member *member, const ReadOptions *options)
{
	ReadFormat format = fx_member_format(member, options);

	check_options(member, format, options);
	switch (format) {
	case FX_READ_FX:
		return fx_clean(fx_stream_reader(member->source), options, nullptr);
	case FX_READ_LINES:
		return fx_clean(fx_read_lines(member, options), options, nullptr);
	case FX_READ_XML:
		return fx_clean(fx_read_xml(member, options), options, nullptr);
	case FX_READ_JSON:
		return fx_clean(fx_read_json(member, options), options, nullptr);
	case FX_READ_JSONL:
		return fx_clean(fx_read_jsonl(member, options), options, nullptr);
	case FX_READ_XLSX:
		return fx_clean(fx_read_xlsx(member, options), options, nullptr);
	default:
		return fx_read_delimited(member, options);
	}
}
