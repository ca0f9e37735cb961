#include <inttypes.h>

#include "format/delimited/delimited.h"

enum { TELLING_NAME_BYTES = 3 }; /* on average */

/* The header's values. Spaces around a name count only inside quotes. */
static Text *
read_names(Heading *heading, Framer *framer, const ReadOptions *options, Index *index)
{
	Origin origin = fx_frame_origin(framer, 0);
	bool nul = memchr(origin.text.ptr, '\0', origin.text.len);
	Cursor cursor = {};

	if (nul || fx_valid_utf8(origin.text) < origin.text.len)
		fx_die_at(origin, "%s is not UTF-8 text; name the encoding, as in --encoding %s",
		    fx_show(origin.text), nul ? "utf-16" : "windows-1252");
	if (framer->stray != FX_NO_STRAY && !options->lenient)
		fx_die_at(origin, "the header %s", fx_stray_reason(framer));
	fx_frame_convert(framer, 0, 1, &heading->header_line);

	Text line = fx_contents(&heading->header_line);
	Batch batch = fx_batch_of(index, line, fx_row_shape(line, 0).width, nullptr);
	Text *names = fx_arena_alloc(batch.scratch, heading->sniff.ncols * sizeof *names);
	for (size_t col = 0; col < fx_min(heading->sniff.ncols, batch.ncols); col++) {
		Text name = fx_value(&batch, 0, col), trimmed = fx_trim_name(name);

		names[col] = trimmed.len > 0 && trimmed.len < name.len && !options->trim &&
		                     fx_field_is_quoted(framer, &cursor, 0, col)
		                 ? name
		                 : trimmed;
	}
	heading->header_quoted = fx_field_is_quoted(framer, &cursor, 0, 0);
	return names;
}

/* Without a header, a file may mix kinds of record: those that the raw filter keeps decide. */
static Sniff
sniff_kept(Raw *raw, const Member *member, const ReadOptions *options)
{
	Sniff sniff = fx_sniff(&raw->framer, member, options);
	ReadOptions settled = *options;

	if (!options->no_header || !(options->begins || options->matches))
		return sniff;
	if (sniff.ncols > 1)
		settled.separator = sniff.dialect.separator;
	raw->framer.dialect = sniff.dialect;
	do
		if (!fx_raw_next(raw))
			return sniff;
	while (raw->nchosen == 0);
	fx_frame_cut(&raw->framer, fx_raw_record(raw, 0));
	fx_frame_drop(&raw->framer);
	return fx_sniff(&raw->framer, member, &settled);
}

Heading
fx_read_heading(Raw *raw, const Member *member, const ReadOptions *options)
{
	Framer *framer = &raw->framer;
	const char *path = member->source->name;
	Sniff sniff = sniff_kept(raw, member, options);
	Heading heading = { .sniff = sniff };
	const Text *names = nullptr;
	Index index = {};

	framer->dialect = sniff.dialect;
	if (sniff.ncols > FX_MAX_COLUMNS)
		fx_die("%s:%" PRIu64 ": %zu columns are more than the limit of %d", path,
		    sniff.header_line, sniff.ncols, FX_MAX_COLUMNS);
	if (!options->no_header) {
		fx_frame_seek(framer, sniff.header_line);
		framer->reach = FX_WORD;
		if (sniff.header_line == 0 || !fx_frame(framer))
			fx_die("%s: there is no header: no line %sholds anything", path,
			    options->skip || options->footer ? "that is left " : "");
		fx_frame_cut(framer, 1);
		framer->reach = SIZE_MAX;
		names = read_names(&heading, framer, options, &index);
	}
	heading.header = fx_name_columns(path, names, sniff.ncols, options);
	if (names && !options->names)
		heading.echo = fx_header_echo(heading.header);
	/* Short names could well be values, unless the columns are known to hold numbers. */
	if (heading.echo.len < (TELLING_NAME_BYTES + 1) * sniff.ncols && !sniff.numbers)
		heading.echo.len = 0;
	if (heading.echo.len > 0)
		heading.echo.len += sniff.width - sniff.ncols;
	for (size_t col = 0; col < sniff.ncols && sniff.width > sniff.ncols; col++)
		fx_select_column(&heading.shape, col);
	fx_free_index(&index);
	return heading;
}
