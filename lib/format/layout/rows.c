#include <stdlib.h>

#include "format/layout/rows.h"

/* Adds the shown columns of the ends at a depth or, for FX_NONE, those of all other blocks. */
static void
add_columns(Rows *rows, size_t depth)
{
	for (size_t col = 0; col < rows->layout->names.ncols; col++) {
		const Column *column = &rows->layout->columns[col];

		if (column->shown && (column->source == FX_END ? column->depth : FX_NONE) == depth)
			rows->order[rows->ncols++] = col;
	}
}

Header
fx_open_rows(Rows *rows, const Layout *layout)
{
	size_t ncols = layout->names.ncols, *fields = fx_alloc(ncols, sizeof *fields);
	Header header = { 0 };

	*rows = (Rows){ .layout = layout,
		.order = fx_alloc(ncols, sizeof(size_t)),
		.reach = fx_alloc(layout->depth + 1, sizeof(size_t)),
		.held = fx_alloc(layout->depth + 1, sizeof(Spill)) };
	add_columns(rows, FX_NONE);
	for (size_t depth = layout->depth + 1; depth-- > 0;) {
		rows->reach[depth] = rows->ncols;
		add_columns(rows, depth);
	}
	for (size_t field = 0; field < rows->ncols; field++)
		fields[rows->order[field]] = field;
	for (size_t col = 0; col < ncols; col++) {
		if (layout->columns[col].shown) {
			fx_add_column(&header, layout->names.names[col]);
			fx_select_column(&rows->reordering, fields[col]);
		}
	}
	rows->in_order = fx_selects_all(&rows->reordering, rows->ncols);
	free(fields);
	return header;
}

/* The fields that a record has while it waits at a depth, or in the end. */
static size_t
fields_at(const Rows *rows, size_t holder)
{
	return holder == FX_NONE ? rows->ncols : rows->reach[holder];
}

/* Starts a record, and returns the buffer for its fields. */
static Buffer *
begin_record(Rows *rows, size_t holder)
{
	if (holder == FX_NONE)
		return &rows->ready;

	Buffer *buf = &rows->held[holder].buf;
	fx_reserve(buf, sizeof(Stamp));
	buf->len += sizeof(Stamp);
	return buf;
}

static void
end_record(Rows *rows, size_t holder, Stamp stamp, size_t start)
{
	if (holder == FX_NONE) {
		if (rows->nready == rows->stamps_cap)
			rows->stamps = fx_grow(
			    rows->stamps, &rows->stamps_cap, rows->nready + 1, sizeof stamp);
		rows->stamps[rows->nready++] = stamp;
		fx_end_record(&rows->ready);
		return;
	}

	Spill *spill = &rows->held[holder];
	stamp.len = (uint32_t)(spill->buf.len - start);
	memcpy(spill->buf.ptr + start - sizeof stamp, &stamp, sizeof stamp);
	fx_spill_drain(spill);
}

void
fx_add_row(Rows *rows, Stamp stamp, const Text *values, const bool *plain, size_t holder)
{
	Buffer *buf = begin_record(rows, holder);
	size_t start = buf->len;

	for (size_t field = 0, nfields = fields_at(rows, holder); field < nfields; field++) {
		size_t col = rows->order[field];

		if (plain[col] && values[col].ptr)
			fx_put_fields(buf, values[col]);
		else
			fx_put_value(buf, values[col]);
	}
	if (buf->len - start > fx_max_record())
		fx_die("line %llu makes a record of more than %zu bytes (FX_MAX_RECORD)",
		    (unsigned long long)stamp.line, fx_max_record());
	end_record(rows, holder, stamp, start);
}

/* Moves one block of a Spill on. False if there is no such block. */
static bool
move_block(Rows *rows, const Spill *from, size_t number, size_t holder)
{
	Text block = fx_spill_block(from, number, &rows->space);
	Text ending = fx_contents(&rows->ending);
	Stamp stamp;

	for (size_t at = 0; at < block.len; at += sizeof stamp + stamp.len) {
		Buffer *buf = begin_record(rows, holder);
		size_t start = buf->len;

		memcpy(&stamp, block.ptr + at, sizeof stamp);

		char *to = fx_reserve(buf, stamp.len + ending.len);
		to = fx_copy(to, block.ptr + at + sizeof stamp, stamp.len);
		fx_copy(to, ending.ptr, ending.len);
		buf->len += stamp.len + ending.len;
		end_record(rows, holder, stamp, start);
	}
	return block.ptr != NULL;
}

void
fx_release_rows(Rows *rows, size_t depth, const Text *values, size_t holder)
{
	Spill *spill = &rows->held[depth];
	size_t own = fields_at(rows, depth - 1);

	rows->ending.len = 0;
	fx_reserve(&rows->ending, 0);
	for (size_t field = rows->reach[depth]; field < fields_at(rows, holder); field++)
		fx_put_value(&rows->ending, field < own ? values[rows->order[field]] : FX_NULL);
	if (holder == FX_NONE && spill->nblocks > 0) {
		rows->leaving = spill;
		rows->next_block = 0;
		return;
	}
	for (size_t number = 0; number <= spill->nblocks; number++)
		move_block(rows, spill, number, holder);
	fx_spill_clear(spill);
}

void
fx_move_leaving(Rows *rows)
{
	if (move_block(rows, rows->leaving, rows->next_block++, FX_NONE))
		return;
	fx_spill_clear(rows->leaving);
	rows->leaving = NULL;
}

Batch
fx_take_rows(Rows *rows, Reader *reader)
{
	fx_reserve(&rows->ready, 0);

	Batch batch = fx_batch_of(&rows->index, fx_contents(&rows->ready), rows->ncols, reader);
	if (rows->in_order || batch.nrows == 0)
		return batch;
	rows->reordered.len = 0;
	fx_put_selected(&rows->reordered, &rows->reordering, &batch);
	return fx_batch_of(&rows->index, fx_contents(&rows->reordered), rows->ncols, reader);
}

void
fx_free_rows(Rows *rows)
{
	for (size_t depth = 0; depth <= rows->layout->depth; depth++)
		fx_free_spill(&rows->held[depth]);
	fx_free_selection(&rows->reordering);
	fx_free_index(&rows->index);
	free(rows->order);
	free(rows->reach);
	free(rows->held);
	free(rows->ending.ptr);
	free(rows->space.ptr);
	free(rows->ready.ptr);
	free(rows->reordered.ptr);
	free(rows->stamps);
}
