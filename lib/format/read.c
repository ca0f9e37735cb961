/* Choosing the format of a file. */
#include <strings.h>

#include "format/read.h"

static const struct {
	const char *extension;
	ReadFormat format;
} extensions[] = {
	{ ".tsv", FX_READ_TSV },
	{ ".tab", FX_READ_TSV },
	{ ".xml", FX_READ_XML },
	{ ".json", FX_READ_JSON },
	{ ".jsonl", FX_READ_JSONL },
	{ ".ndjson", FX_READ_JSONL },
	{ ".xlsx", FX_READ_XLSX },
	{ ".xlsm", FX_READ_XLSX },
	{ ".fx", FX_READ_FX },
};

Text
fx_name_stem(const char *name, Text *extension)
{
	static const char *const compressed[] = { ".gz", ".zst", ".xz", ".bz2" };
	Text stem = fx_text(name);
	const char *dot = strrchr(name, '.');

	for (size_t i = 0; dot && dot > name && i < FX_COUNT(compressed); i++)
		if (strcasecmp(dot, compressed[i]) == 0)
			stem.len = (size_t)(dot - name);
	dot = memrchr(name, '.', stem.len);

	size_t len = dot && dot > name ? (size_t)(dot - name) : stem.len;
	*extension = fx_slice(stem, len, stem.len);
	return fx_slice(stem, 0, len);
}

ReadFormat
fx_member_format(const Member *member, const ReadOptions *options)
{
	Text extension;

	if (options->format != FX_READ_ANY)
		return options->format;
	if (member->workbook)
		return FX_READ_XLSX;
	fx_name_stem(member->name, &extension);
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
		return fx_clean(fx_stream_reader(member->source), options, NULL);
	case FX_READ_LINES:
		return fx_clean(fx_read_lines(member, options), options, NULL);
	default:
		return fx_read_delimited(member, options);
	}
}
