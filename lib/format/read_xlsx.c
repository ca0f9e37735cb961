/* A workbook: which sheet, and which rows and columns of it, are the table. */
#include <inttypes.h>
#include <stdlib.h>

#include "format/heading.h"
#include "format/xlsx/workbook.h"
#include "value/regex.h"

static size_t
named_sheet(const Workbook *book, const char *name)
{
	size_t sheet = fx_find_column(book->sheet_names, fx_text(name));
	uint64_t position = fx_part_number(name);
	Buffer names = {};

	if (sheet != FX_NONE)
		return sheet;
	if (position >= 1 && position <= book->sheet_names.ncols)
		return (size_t)position - 1;
	for (sheet = 0; sheet < book->sheet_names.ncols; sheet++)
		fx_appendf(
		    &names, "%s%s", sheet ? ", " : "", fx_show(book->sheet_names.names[sheet]));
	fx_die("%s: no sheet %s among %s", book->package.path, fx_show(fx_text(name)), names.ptr);
}

static size_t
only_filled_sheet(const Workbook *book)
{
	size_t found = 0, count = 0;
	Buffer names = {};

	for (size_t sheet = 0; sheet < book->sheet_names.ncols && book->sheet_names.ncols > 1;
	    sheet++)
		if (fx_sheet_is_filled(book, sheet)) {
			fx_appendf(&names, "%s%s", count++ ? ", " : "",
			    fx_show(book->sheet_names.names[sheet]));
			found = sheet;
		}
	if (count > 1)
		fx_die("%s: %zu sheets are filled; choose with --sheet among %s",
		    book->package.path, count, names.ptr);
	free(names.ptr);
	return found;
}

/* The search for the table among a sheet's parked rows. */
typedef struct {
	const char *path;
	const ReadOptions *options;
	Parking parking;
	uint64_t first_line, last_line; /* from the header on */
	Walk walk;
} Table;

/* Starts again from the first row. */
static void
rewind_table(Table *table)
{
	table->walk = (Walk){ .parking = &table->parking, .space = table->walk.space };
}

static bool
next_row(Table *table, ParkedRow *row)
{
	while (fx_next_parked(&table->walk, row))
		if (row->line >= table->first_line)
			return row->line <= table->last_line;
	return false;
}

static void
drop_footer(Table *table)
{
	uint64_t last = 0, footer = table->options->footer;

	rewind_table(table);
	for (ParkedRow row; next_row(table, &row);)
		last = row.line;
	table->last_line = last > footer ? last - footer : 0;
}

/* The pattern sees a row's filled cells, joined by TAB. Titles and the header do not stop it. */
static void
stop_at_pattern(Table *table)
{
	Regex *until = fx_regex_option("--until", table->options->until, 0);
	uint64_t first_record = table->first_line + !table->options->no_header;
	Arena arena = {};

	rewind_table(table);
	for (ParkedRow row; next_row(table, &row); fx_arena_reset(&arena)) {
		Text values = fx_unescape(fx_slice(row.text, 0, row.text.len - 1), &arena);
		Match match = row.line >= first_record ? fx_match(until, values) : FX_NO_MATCH;

		if (match == FX_RUNAWAY)
			fx_die(
			    "%s:%" PRIu64 ": %s", table->path, row.line, fx_runaway_reason(until));
		if (match == FX_MATCH)
			table->last_line = row.line - 1;
	}
	fx_arena_free(&arena);
	fx_free_regex(until);
}

/* Shapes the first rows as if they were delimited text that starts at their leftmost cell. */
static size_t
shape_first_rows(Table *table, RowShape *shapes)
{
	size_t nrows = 0, left = FX_NONE, right = 0;

	rewind_table(table);
	for (ParkedRow row; nrows < FX_HEADING_ROWS && next_row(table, &row); nrows++) {
		shapes[nrows] = fx_row_shape(row.text, row.line);
		shapes[nrows].extent = row.ids[fx_max(shapes[nrows].extent, 1) - 1] + 1U;
		left = fx_min(left, row.ids[0]);
		right = fx_max(right, shapes[nrows].extent);
	}
	for (size_t i = 0; i < nrows; i++) {
		shapes[i].extent -= left;
		shapes[i].width = right - left;
	}
	return nrows;
}

static void
pass_titles(Table *table)
{
	RowShape shapes[FX_HEADING_ROWS + FX_MAX_TITLES];
	size_t nrows = shape_first_rows(table, shapes);
	size_t header = fx_find_header(shapes, nrows);

	if (nrows == 0)
		return;
	table->first_line = shapes[header].line;
	if (table->options->until)
		stop_at_pattern(table);
	nrows = header + shape_first_rows(table, shapes + header);
	fx_check_header(table->path, shapes, nrows, header, table->options);
}

/* The columns from the first that is filled to the last. */
static void
find_columns(Table *table, Replay *plan, size_t *left, size_t *ncols)
{
	size_t right = 0;

	*left = FX_NONE;
	rewind_table(table);
	for (ParkedRow row; next_row(table, &row);) {
		*left = fx_min(*left, row.ids[0]);
		right = fx_max(right, row.ids[row.nfields - 1] + 1U);
	}
	*ncols = right > 0 ? right - *left : 0;
	plan->ids = fx_alloc(*ncols, sizeof *plan->ids);
	for (size_t col = 0; col < *ncols; col++)
		plan->ids[col] = (ColumnId)(*left + col);
}

static Replay
plan_replay(Table *table)
{
	Replay plan = { .path = table->path, .nids = FX_SHEET_COLUMNS, .absent = FX_TEXT("") };
	size_t left, ncols;
	Arena arena = {};
	ParkedRow first;

	find_columns(table, &plan, &left, &ncols);

	Text *names = fx_arena_alloc(&arena, ncols * sizeof *names);
	rewind_table(table);
	plan.first_line = next_row(table, &first) ? first.line : 0;
	plan.last_line = plan.first_line > 0 ? table->last_line : 0;
	plan.keeps_gaps = ncols == 1;
	if (plan.first_line > 0 && !table->options->no_header) {
		if (first.bad)
			fx_die("%s:%" PRIu64 ": %.*s", table->path, first.line,
			    (int)first.aside.len, first.aside.ptr);
		for (size_t i = 0; i < first.nfields; i++)
			names[first.ids[i] - left] =
			    fx_trim_name(fx_unescape(fx_take_field(&first.text), &arena));
		plan.first_line++;
	}
	plan.header = fx_name_columns(table->path, names, ncols, table->options);
	fx_arena_free(&arena);
	return plan;
}

Reader *
fx_read_xlsx(const Member *member, const ReadOptions *options)
{
	Table table = { member->source->name, options, .first_line = options->skip + 1,
		.last_line = FX_SHEET_ROWS };

	if (!member->workbook)
		fx_die(
		    "%s: this is no xlsx workbook; if it is an older one or has a password, save it "
		    "again as plain .xlsx, and if it is text, give -f csv",
		    table.path);

	Workbook book = fx_open_workbook((Package){ table.path, member->source->fd });
	fx_park_sheet(&book,
	    options->sheet ? named_sheet(&book, options->sheet) : only_filled_sheet(&book),
	    &table.parking);
	fx_free_workbook(&book);

	if (options->footer > 0)
		drop_footer(&table);
	if (!options->no_header)
		pass_titles(&table);
	else if (options->until)
		stop_at_pattern(&table);

	Replay plan = plan_replay(&table);
	free(table.walk.space.ptr);
	return fx_replay(&table.parking, plan);
}
