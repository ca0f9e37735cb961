#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "format/heading.h"

static bool
looks_numeric(Text cell)
{
	bool digits = false;

	for (size_t at = 0; at < cell.len; at++) {
		if (cell.ptr[at] >= '0' && cell.ptr[at] <= '9')
			digits = true;
		else if (!strchr("+-.,/: $%()", cell.ptr[at]))
			return false;
	}
	return digits;
}

RowShape
fx_row_shape(Text row, uint64_t line)
{
	RowShape shape = { .line = line };

	for (size_t at = 0, start = 0; at < row.len; at++) {
		if (row.ptr[at] != '\t' && row.ptr[at] != '\n')
			continue;

		Text cell = fx_trim(fx_slice(row, start, at));
		start = at + 1;
		shape.width++;
		if (cell.len > 0 && !fx_is_null_field(cell)) {
			shape.filled++;
			shape.extent = shape.width;
			shape.numeric += looks_numeric(cell);
		}
	}
	return shape;
}

/* Whether the records below a row, or at least the first, have cells for what it names. */
static bool
heads_records(const RowShape *rows, size_t nrows, size_t header)
{
	size_t wide = 0;

	if (header + 1 < nrows && rows[header + 1].width >= rows[header].extent)
		return true;
	for (size_t i = header + 2; i < nrows; i++)
		wide += rows[i].width == rows[header].width;
	return 2 * wide >= nrows - header - 1 && wide > 0;
}

size_t
fx_find_header(const RowShape *rows, size_t nrows)
{
	size_t header = 0;

	while (header < nrows && rows[header].filled <= 1)
		header++;
	if (header == 0 || header == nrows || header > FX_MAX_TITLES ||
	    !heads_records(rows, nrows, header))
		return 0;

	/* Of two columns one may well be unnamed, as the row numbers of a data frame are. */
	const RowShape *above = &rows[header - 1];
	if (above->width == 2 && rows[header].width == 2 && rows[header].numeric)
		return above->numeric ? 0 : header - 1;
	/* Numbers alone, straight under a lone name, are rather its values with a decimal comma. */
	if (above->width == 1 && above->line + 1 == rows[header].line && rows[header].width == 2 &&
	    rows[header].numeric == 2)
		return 0;
	return header;
}

static size_t
widest(const RowShape *rows, size_t nrows)
{
	size_t extent = 0;

	for (size_t i = 0; i < nrows; i++)
		extent = fx_max(extent, rows[i].extent);
	return extent;
}

uint64_t
fx_better_skip(const RowShape *rows, size_t nrows, size_t header)
{
	size_t fullest = header;

	for (size_t i = header + 1; i + 1 < nrows; i++)
		if (rows[i].filled > rows[fullest].filled && rows[i + 1].width == rows[i].width)
			fullest = i;
	/* A header may leave one column unnamed, above records that fill them all. */
	if (fullest > header + 1 && rows[fullest - 1].width == rows[fullest].width &&
	    rows[fullest - 1].filled + 1 == rows[fullest].filled &&
	    rows[fullest - 1].filled > rows[header].filled)
		fullest--;
	return fullest > header ? rows[fullest].line - 1 : 0;
}

/* Whether a half-filled row stands above a full row of words, and that above numbers. */
static bool
spans_names(const RowShape *rows, size_t nrows, size_t ncols)
{
	return nrows > 2 && ncols > 2 && 3 * rows[0].filled <= 2 * ncols &&
	       rows[1].filled == ncols && !rows[1].numeric && rows[2].numeric;
}

void
fx_check_header(
    const char *path, const RowShape *rows, size_t nrows, size_t header, const ReadOptions *options)
{
	const RowShape *names = &rows[header];
	size_t ncols = fx_min(names->width, widest(names, nrows - header));

	if (options->no_header)
		return;
	if (options->names && names->numeric)
		fx_die("%s:%" PRIu64
		       ": this may be a record, which --names would replace; add --no-header if it "
		       "is, or --skip %" PRIu64 " --no-header if it is a header",
		    path, names->line, names->line);
	if (!options->names &&
	    (2 * names->filled < ncols || spans_names(names, nrows - header, ncols))) {
		uint64_t skip = fx_better_skip(rows, nrows, header);

		if (skip > 0)
			fx_die(
			    "%s:%" PRIu64
			    ": this line names only %zu of %zu columns; if the header is line %" PRIu64
			    ", give --skip %" PRIu64,
			    path, names->line, names->filled, ncols, skip + 1, skip);
		fx_die("%s:%" PRIu64
		       ": this line names only %zu of %zu columns; give --skip %" PRIu64
		       " if it is a title, else --names or --no-header",
		    path, names->line, names->filled, ncols, names->line);
	}
	if (header > 0)
		fx_notice("%s: passed over %zu title line%s; the header is line %" PRIu64, path,
		    header, fx_plural(header), names->line);
}

Text
fx_trim_name(Text name)
{
	const Text space = FX_TEXT("\xC2\xA0");

	for (;;) {
		name = fx_trim(name);
		if (fx_starts(name, space))
			name = fx_slice(name, space.len, name.len);
		else if (fx_ends(name, space))
			name.len -= space.len;
		else
			return name;
	}
}

Header
fx_name_columns(const char *path, const Text *names, size_t ncols, const ReadOptions *options)
{
	Header header = {};

	if (ncols > FX_MAX_COLUMNS)
		fx_die(
		    "%s: %zu columns are more than the limit of %d", path, ncols, FX_MAX_COLUMNS);
	for (Text list = fx_text(options->names), name; fx_next_item(&list, &name);)
		fx_add_column(&header, name);
	if (header.ncols > ncols && ncols > 0)
		fx_die("%s: --names gives %zu names for %zu column%s", path, header.ncols, ncols,
		    fx_plural(ncols));
	while (header.ncols < ncols)
		fx_add_column(
		    &header, options->no_header || options->names ? FX_NULL : names[header.ncols]);
	return header;
}

HeaderEcho
fx_header_echo(Header header)
{
	HeaderEcho echo = { .header = header };

	for (size_t col = 0; col < header.ncols; col++) {
		uint8_t initial = (uint8_t)*header.names[col].ptr;

		echo.len += header.names[col].len + 1;
		echo.initials[tolower(initial)] = echo.initials[toupper(initial)] = true;
	}
	if (header.ncols < 2)
		echo.len = 0;
	return echo;
}

bool
fx_holds_header_names(Header header, const Batch *batch, size_t row)
{
	for (size_t col = 0; col < header.ncols; col++) {
		Text field = fx_field(batch, row, col);
		size_t other = fx_exact_column(header, field) == FX_NONE ? 0 : FX_NONE;

		while (other < header.ncols && (header.names[other].len != field.len ||
		                                   !fx_equal_nocase(header.names[other], field)))
			other++;
		if (other == header.ncols || (col > 0 && fx_equal(field, fx_field(batch, row, 0))))
			return false;
	}
	return true;
}
