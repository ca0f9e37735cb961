#include <stdlib.h>

#include "file/path.h"
#include "format/gather.h"
#include "format/layout/layout.h"
#include "table/spill.h"
#include "value/date.h"

typedef enum { PATH, NAME, STEM, SIZE, MODIFIED, LINE, BLOCK, NFACTS } Fact;

static const char *const fact_names[NFACTS] = { "path", "name", "stem", "size", "modified", "line",
	"block" };

/* A reader selects from a whole chunk at once, so what is added to each row must be little. */
enum { SHORT_CONSTANTS = 32 };

enum { LARGEST_BLOCK = 4 * FX_BLOCK };

struct Gather {
	const ReadOptions *options;
	Fact facts[NFACTS];
	size_t nfacts;
	bool row_facts; /* some differ from row to row */

	Header columns; /* those of the files */
	char *first_path;
	Columns output; /* among the columns and then the facts */
	Writer *out;

	Selection
	    selection; /* from the present file, with its line and block after its own columns */

	Buffer extended;
	Index index;

	/*
	 * With --union the columns are known only at the end, so records wait, their facts first.
	 */
	Sink parking;
	Writer parked;
	Spill spill;
	size_t *widths; /* for each block of the spill, how many columns were known */
	size_t widths_cap, nparked_columns;
};

/* A long record comes in parts, and fills several blocks. */
static void
park(Sink *sink, Text text)
{
	Gather *gather = (Gather *)(void *)((char *)sink - offsetof(Gather, parking));

	for (size_t at = 0; at < text.len; at += LARGEST_BLOCK) {
		size_t block = gather->spill.nblocks;

		gather->widths =
		    fx_grow(gather->widths, &gather->widths_cap, block + 1, sizeof *gather->widths);
		gather->widths[block] = gather->nparked_columns;
		fx_append(
		    &gather->spill.buf, fx_slice(text, at, fx_min(at + LARGEST_BLOCK, text.len)));
		fx_spill_flush(&gather->spill);
	}
}

Gather *
fx_gather(const ReadOptions *options)
{
	Gather *gather = fx_alloc(1, sizeof *gather);
	bool wanted[NFACTS] = { false };

	gather->options = options;
	for (Text list = fx_text(options->with), item; fx_next_item(&list, &item);) {
		char *name = fx_string(item);
		Fact fact =
		    (Fact)fx_parse_choice("--with", name + (*name == '_'), fact_names, NFACTS);

		if (!wanted[fact])
			gather->facts[gather->nfacts++] = fact;
		wanted[fact] = true;
		free(name);
	}
	if (wanted[BLOCK] && !options->layout)
		fx_usage("--with block needs a layout");
	gather->row_facts = wanted[LINE] || wanted[BLOCK];
	if (options->unite) {
		gather->parking.write = park;
		gather->parked.sink = &gather->parking;
		gather->out = &gather->parked;
	}
	return gather;
}

/* Settles the output's columns, and writes its header. Facts that -c leaves out come last. */
static void
begin_output(Gather *gather)
{
	Header all = fx_copy_header(gather->columns), header = {};

	for (size_t i = 0; i < gather->nfacts && all.ncols > 0; i++) {
		char *name = fx_format("_%s", fact_names[gather->facts[i]]);

		fx_add_column(&all, fx_text(name));
		free(name);
	}

	Columns output = fx_choose_columns(all, gather->options->columns, nullptr);
	output.at = fx_resize(output.at, output.count + NFACTS, sizeof *output.at);
	for (size_t fact = gather->columns.ncols; fact < all.ncols; fact++) {
		size_t i = 0;

		while (i < output.count && output.at[i] != fact)
			i++;
		if (i == output.count)
			output.at[output.count++] = fact;
	}
	for (size_t i = 0; i < output.count; i++)
		fx_add_column(&header, all.names[output.at[i]]);
	gather->output = output;
	gather->out = fx_stream_out(header);
	fx_free_header(&header);
	fx_free_header(&all);
}

/* For each of the gathered columns, which of the file's it is, or FX_NONE. Exact names go first. */
static size_t *
line_up(Gather *gather, Header own, const char *path)
{
	Header *columns = &gather->columns;
	size_t known = columns->ncols, *from = fx_alloc(known + own.ncols, sizeof *from);

	for (size_t col = 0; col < known; col++)
		from[col] = fx_exact_column(own, columns->names[col]);
	for (size_t i = 0; i < own.ncols; i++) {
		size_t col = fx_exact_column(*columns, own.names[i]);

		if (col != FX_NONE)
			continue;
		for (col = 0; col < known; col++)
			if (from[col] == FX_NONE &&
			    fx_equal_nocase(columns->names[col], own.names[i]))
				break;
		if (col == known && known > 0 && !gather->options->unite)
			fx_die(
			    "%s: column %s is not in %s; --union allows files with different columns",
			    path, fx_show(own.names[i]), gather->first_path);
		from[col < known ? col : fx_add_column(columns, own.names[i])] = i;
	}
	for (size_t col = 0; col < known && !gather->options->unite; col++)
		if (from[col] == FX_NONE)
			fx_die(
			    "%s: column %s of %s is missing; --union allows files with different columns",
			    path, fx_show(columns->names[col]), gather->first_path);
	return from;
}

static void
append_file_fact(Buffer *field, Fact fact, const Member *member)
{
	Text name = fx_text(fact == PATH ? member->source->name : member->name);

	if (fact == STEM)
		name = fx_path_parts(name).stem;
	if (fact == SIZE && member->size >= 0) {
		fx_append_count(field, (uint64_t)member->size);
	} else if (fact == MODIFIED && member->modified != -1) {
		char iso[FX_DATE_BYTES];
		Date time = { .seconds = member->modified, .parts = FX_HAS_DAY | FX_HAS_TIME };

		fx_append(field, (Text){ iso, (size_t)(fx_format_iso(iso, time) - iso) });
	} else if (fact == SIZE || fact == MODIFIED) {
		fx_append(field, FX_NULL_FIELD);
	} else if (fx_valid_utf8(name) == name.len) {
		fx_append_escaped(field, name);
	} else {
		fx_die("%s: the name is not UTF-8, so --with cannot put it in a record",
		    member->source->name);
	}
}

static void
select_fact(Selection *selection, Fact fact, const Member *member, size_t ncols)
{
	Buffer field = {};

	if (fact == LINE || fact == BLOCK) {
		fx_select_column(selection, ncols + (fact == BLOCK));
		return;
	}
	append_file_fact(&field, fact, member);
	fx_select_constant(selection, fx_contents(&field));
	free(field.ptr);
}

static void
select_or_null(Selection *selection, size_t col)
{
	if (col == FX_NONE)
		fx_select_constant(selection, FX_NULL_FIELD);
	else
		fx_select_column(selection, col);
}

void
fx_gather_member(Gather *gather, const Member *member, Reader *reader)
{
	Selection *selection = &gather->selection;
	size_t nown = reader->header.ncols;

	if (nown == 0)
		return;
	if (!gather->first_path)
		gather->first_path = fx_string(fx_text(member->source->name));

	size_t *from = line_up(gather, reader->header, member->source->name),
	       ncols = gather->columns.ncols;
	fx_free_selection(selection);
	if (gather->options->unite) {
		if (ncols > gather->nparked_columns)
			fx_flush(&gather->parked);
		gather->nparked_columns = ncols;
		for (size_t i = 0; i < gather->nfacts; i++)
			select_fact(selection, gather->facts[i], member, nown);
		for (size_t col = 0; col < ncols; col++)
			select_or_null(selection, from[col]);
	} else if (!gather->out) {
		begin_output(gather);
	}
	for (size_t i = 0; i < gather->output.count; i++) {
		size_t col = gather->output.at[i];

		if (col < ncols)
			fx_select_column(selection, from[col]);
		else
			select_fact(selection, gather->facts[col - ncols], member, nown);
	}
	free(from);
	if (!gather->row_facts && selection->constants.len <= SHORT_CONSTANTS)
		reader->outlet = (Outlet){ gather->out, selection };
}

static Batch
add_row_facts(Gather *gather, const Reader *reader, const Batch *batch)
{
	Buffer *buf = &gather->extended;

	for (size_t row = 0; row < batch->nrows; row++) {
		uint64_t line = fx_origin(batch, row).line;
		Text fields = fx_fields(batch, row, 0, batch->ncols);

		(fields.len > FX_LONG ? fx_move_fields : fx_put_fields)(buf, fields);
		fx_put_count(buf, line);
		fx_put_value(buf, gather->options->layout ? fx_layout_block(reader, row) : FX_NULL);
		fx_end_record(buf);
	}
	return fx_batch_like(&gather->index, fx_contents(buf), batch->ncols + 2, batch);
}

static void
write_selected(Gather *gather, const Batch *batch)
{
	if (fx_selects_all(&gather->selection, batch->ncols))
		fx_write_kept(gather->out, batch);
	else
		fx_write_selected(gather->out, &gather->selection, batch);
}

void
fx_gather_batch(Gather *gather, const Reader *reader, const Batch *batch)
{
	Batch extended = gather->row_facts ? add_row_facts(gather, reader, batch) : *batch;

	write_selected(gather, &extended);
	fx_empty(&gather->extended);
}

static void
unpark(Gather *gather, Text records, size_t width)
{
	Batch batch = fx_batch_of(&gather->index, records, gather->nfacts + width, nullptr);
	size_t ncols = gather->columns.ncols;

	fx_free_selection(&gather->selection);
	for (size_t i = 0; i < gather->output.count; i++) {
		size_t col = gather->output.at[i];

		select_or_null(&gather->selection, col >= ncols  ? col - ncols
		                                   : col < width ? gather->nfacts + col
		                                                 : FX_NONE);
	}
	write_selected(gather, &batch);
}

void
fx_gather_finish(Gather *gather)
{
	Buffer *held = &gather->extended;

	fx_flush(&gather->parked);
	if (!gather->out || gather->options->unite)
		begin_output(gather);
	for (size_t i = 0; i < gather->spill.nblocks; i++) {
		Text block = fx_spill_block(&gather->spill, i, &gather->parked.buf);
		const char *last = memrchr(block.ptr, '\n', block.len);
		size_t whole = last ? (size_t)(last + 1 - block.ptr) : 0;

		if (whole > 0) {
			fx_append(held, fx_slice(block, 0, whole));
			unpark(gather, fx_contents(held), gather->widths[i]);
			held->len = 0;
		}
		fx_append(held, fx_slice(block, whole, block.len));
	}
}
