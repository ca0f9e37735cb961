#include <stdlib.h>

#include "format/layout/outbox.h"

enum { SHORT = 32 };

/* Adds the shown columns of the ends at a depth or, for FX_NONE, those of all other blocks. */
static void
add_columns(Outbox *outbox, size_t depth)
{
	for (size_t col = 0; col < outbox->layout->names.ncols; col++) {
		const Column *column = &outbox->layout->columns[col];

		if (column->shown && (column->source == FX_END ? column->depth : FX_NONE) == depth)
			outbox->order[outbox->ncols++] = col;
	}
}

Header
fx_open_outbox(Outbox *outbox, const Lines *lines)
{
	const Layout *layout = lines->layout;
	size_t ncols = layout->names.ncols, *fields = fx_alloc(ncols, sizeof *fields);
	Header header = {};

	*outbox = (Outbox){ .layout = layout,
		.lines = lines,
		.max_record = fx_max_record(),
		.order = fx_alloc(ncols, sizeof(size_t)),
		.reach = fx_alloc(layout->depth + 1, sizeof(size_t)),
		.held = fx_alloc(layout->depth + 1, sizeof(Spill)) };
	add_columns(outbox, FX_NONE);
	while (outbox->nheading < outbox->ncols &&
	       layout->columns[outbox->order[outbox->nheading]].source != FX_ROW)
		outbox->nheading++;
	for (size_t depth = layout->depth + 1; depth-- > 0;) {
		outbox->reach[depth] = outbox->ncols;
		add_columns(outbox, depth);
	}
	for (size_t field = 0; field < outbox->ncols; field++)
		fields[outbox->order[field]] = field;
	for (size_t col = 0; col < ncols; col++) {
		if (layout->columns[col].shown) {
			fx_add_column(&header, layout->names.names[col]);
			fx_select_column(&outbox->reordering, fields[col]);
		}
	}
	outbox->in_order = fx_selects_all(&outbox->reordering, outbox->ncols);
	free(fields);
	return header;
}

/* The fields that a record has while it waits at a depth, or in the end. */
static size_t
fields_at(const Outbox *outbox, size_t holder)
{
	return holder == FX_NONE ? outbox->ncols : outbox->reach[holder];
}

/* Starts a record, and returns the buffer for its fields. A long one gets a block to itself. */
static inline Buffer *
begin_record(Outbox *outbox, size_t holder, bool is_long)
{
	if (holder == FX_NONE)
		return &outbox->ready;
	if (is_long)
		fx_spill_flush(&outbox->held[holder]);

	Buffer *buf = &outbox->held[holder].buf;
	fx_reserve(buf, sizeof(Stamp));
	buf->len += sizeof(Stamp);
	return buf;
}

static inline void
end_record(Outbox *outbox, size_t holder, Stamp stamp, size_t start)
{
	if (holder == FX_NONE) {
		if (outbox->nready == outbox->stamps_cap)
			outbox->stamps = fx_grow(
			    outbox->stamps, &outbox->stamps_cap, outbox->nready + 1, sizeof stamp);
		outbox->stamps[outbox->nready++] = stamp;
		fx_end_record(&outbox->ready);
		return;
	}

	Spill *spill = &outbox->held[holder];
	stamp.len = (uint32_t)(spill->buf.len - start);
	memcpy(spill->buf.ptr + start - sizeof stamp, &stamp, sizeof stamp);
	fx_spill_drain(spill);
	if (stamp.len > FX_LONG)
		fx_empty(&spill->buf);
}

FX_INLINE void
put_columns(
    const Outbox *outbox, Buffer *buf, const Tally *tally, const size_t *col, const size_t *end)
{
	const Text *values = tally->values;
	const bool *plain = tally->plain;

	for (; col < end; col++) {
		/* Short plain values, as most are, need no more room than was just made. */
		char *to = fx_reserve(buf, (size_t)(end - col) * (SHORT + 1));

		for (Text value;
		    col < end && (value = values[*col]).len <= SHORT && value.ptr && plain[*col];
		    col++) {
			memcpy(to, value.ptr, SHORT);
			to[value.len] = '\t';
			to += value.len + 1;
		}
		buf->len = (size_t)(to - buf->ptr);
		if (col == end)
			break;
		if (plain[*col] && values[*col].ptr && values[*col].len <= FX_SLACK)
			fx_put_fields(buf, values[*col]);
		else
			fx_put_line_value(outbox->lines, buf, values[*col]);
	}
}

void
fx_post_row(Outbox *outbox, Stamp stamp, Tally *tally, size_t holder)
{
	Buffer *buf = begin_record(outbox, holder, outbox->lines->raw.framer.parked > 0);
	Buffer *heading = &outbox->heading;
	size_t start = buf->len;
	const size_t *own = outbox->order + outbox->nheading;

	if (tally->new_heading) {
		tally->new_heading = false;
		heading->len = 0;
		put_columns(outbox, heading, tally, outbox->order, own);
	}
	if (heading->len > 0)
		fx_put_fields(buf, (Text){ heading->ptr, heading->len - 1 });
	put_columns(outbox, buf, tally, own, outbox->order + fields_at(outbox, holder));
	if (buf->len - start > outbox->max_record)
		fx_die("line %llu makes a record of more than %zu bytes (FX_MAX_RECORD)",
		    (unsigned long long)stamp.line, outbox->max_record);
	end_record(outbox, holder, stamp, start);
}

/* Moves one block of a Spill on. False if there is no such block. */
static bool
move_block(Outbox *outbox, const Spill *from, size_t number, size_t holder)
{
	Text block = fx_spill_block(from, number, &outbox->space);
	Text ending = fx_contents(&outbox->ending);
	Stamp stamp;

	for (size_t at = 0; at < block.len; at += sizeof stamp + stamp.len) {
		memcpy(&stamp, block.ptr + at, sizeof stamp);

		Text fields = { block.ptr + at + sizeof stamp, stamp.len };
		Buffer *buf = begin_record(outbox, holder, fields.len > FX_LONG);
		size_t start = buf->len;
		char *to = fx_reserve(buf, fields.len + ending.len);

		if (fields.len > FX_LONG)
			fx_append_moved(buf, fields);
		else
			fx_copy(to, fields.ptr, fields.len);
		fx_copy(to + fields.len, ending.ptr, ending.len);
		buf->len = start + fields.len + ending.len;
		end_record(outbox, holder, stamp, start);
	}
	return block.ptr != nullptr;
}

void
fx_release_rows(Outbox *outbox, size_t depth, const Text *values, size_t holder)
{
	Spill *spill = &outbox->held[depth];
	size_t own = fields_at(outbox, depth - 1);

	outbox->ending.len = 0;
	fx_reserve(&outbox->ending, 0);
	for (size_t field = outbox->reach[depth]; field < fields_at(outbox, holder); field++)
		fx_put_value(&outbox->ending, field < own ? values[outbox->order[field]] : FX_NULL);
	if (holder == FX_NONE && spill->nblocks > 0) {
		outbox->leaving = spill;
		outbox->next_block = 0;
		return;
	}
	for (size_t number = 0; number <= spill->nblocks; number++)
		move_block(outbox, spill, number, holder);
	fx_spill_clear(spill);
}

void
fx_move_leaving(Outbox *outbox)
{
	if (move_block(outbox, outbox->leaving, outbox->next_block++, FX_NONE))
		return;
	fx_spill_clear(outbox->leaving);
	outbox->leaving = nullptr;
}

Batch
fx_take_ready(Outbox *outbox, Reader *reader)
{
	if (outbox->nready > 0 && outbox->in_order && fx_takes_all(reader)) {
		fx_write(reader->outlet.out, fx_contents(&outbox->ready));
		fx_count_accepted(outbox->nready);
		return fx_no_rows(reader);
	}
	fx_reserve(&outbox->ready, 0);

	Batch batch =
	    fx_batch_of(&outbox->index, fx_contents(&outbox->ready), outbox->ncols, reader);
	if (outbox->in_order || batch.nrows == 0)
		return batch;

	return fx_select_batch(&batch, &outbox->reordering, &outbox->reordered, &outbox->reindex);
}

void
fx_close_outbox(Outbox *outbox)
{
	for (size_t depth = 0; depth <= outbox->layout->depth; depth++)
		fx_free_spill(&outbox->held[depth]);
	fx_free_selection(&outbox->reordering);
	fx_free_index(&outbox->index);
	fx_free_index(&outbox->reindex);
	free(outbox->order);
	free(outbox->reach);
	free(outbox->held);
	free(outbox->heading.ptr);
	free(outbox->ending.ptr);
	free(outbox->space.ptr);
	free(outbox->ready.ptr);
	free(outbox->reordered.ptr);
	free(outbox->stamps);
}
