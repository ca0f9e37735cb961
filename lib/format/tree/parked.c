#include <stdlib.h>

#include "format/tree/parked.h"

enum { HELD_BYTES = 192 << 10, NPARTS = 5, ALIGN = alignof(uint64_t) };

/* Parked Rows are a block of the spill: their parts, each padded to ALIGN, and then this. */
typedef struct {
	uint64_t line_shift;
	size_t lens[NPARTS];
} Label;

#define PARTS(rows) \
	{ &(rows)->text, &(rows)->notes, &(rows)->spreads, &(rows)->ids, &(rows)->asides }

static size_t
padded(size_t len)
{
	return (len + ALIGN - 1) / ALIGN * ALIGN;
}

static void
pad(Buffer *buf)
{
	fx_append(buf, (Text){ (char[ALIGN]){}, padded(buf->len) - buf->len });
}

static void
append_padded(Buffer *buf, const void *bytes, size_t len)
{
	fx_append(buf, (Text){ bytes, len });
	pad(buf);
}

Spread *
fx_next_spread(const Buffer *spreads, size_t *offset)
{
	if (*offset == spreads->len)
		return nullptr;

	Spread *spread = (Spread *)(spreads->ptr + *offset);
	*offset += sizeof *spread + padded(spread->len);
	return spread;
}

void
fx_end_row(Rows *rows, uint64_t line, bool bad)
{
	fx_end_record(&rows->text);
	*(RowNote *)fx_reserve(&rows->notes, sizeof(RowNote)) =
	    (RowNote){ line, (uint32_t)rows->text.len, (uint32_t)rows->ids.len,
		    (uint32_t)rows->asides.len, bad };
	rows->notes.len += sizeof(RowNote);
}

void
fx_rewind_rows(Rows *rows, const Rows *earlier)
{
	Buffer *parts[] = PARTS(rows);
	const Buffer *were[] = PARTS(earlier);

	for (size_t i = 0; i < NPARTS; i++)
		parts[i]->len = were[i]->len;
}

void
fx_renumber_columns(Rows *rows, const ColumnId *new_ids)
{
	ColumnId *ids = (ColumnId *)rows->ids.ptr;
	size_t offset = 0;

	for (size_t i = 0; i < rows->ids.len / sizeof *ids; i++)
		ids[i] = new_ids[ids[i]];
	for (Spread *spread; (spread = fx_next_spread(&rows->spreads, &offset));)
		spread->id = new_ids[spread->id];
}

void
fx_free_rows(Rows *rows)
{
	Buffer *parts[] = PARTS(rows);

	for (size_t i = 0; i < NPARTS; i++)
		free(parts[i]->ptr);
}

void
fx_spread(Rows *rows, Parking *parking, uint64_t count, size_t col, Text field)
{
	bool near = count <= fx_count_rows(rows);
	uint64_t end = fx_count_rows(rows) + (near ? 0 : parking->nrows);
	Buffer *spreads = near ? &rows->spreads : &parking->spreads;
	Spread spread = { end - count, end, (uint32_t)field.len, (ColumnId)col };

	append_padded(spreads, &spread, sizeof spread);
	append_padded(spreads, field.ptr, field.len);
}

static void
trade(Buffer *a, Buffer *b)
{
	Buffer was = *a;

	*a = *b;
	*b = was;
}

/* The block is made in the buffer of the text, which is most of it and so need not be copied. */
void
fx_park(Parking *parking, Rows *rows, uint64_t line_shift)
{
	Buffer *parts[] = PARTS(rows), *block = &parking->spill.buf;
	Label label = { .line_shift = line_shift };

	if (fx_count_rows(rows) == 0)
		return;
	parking->nrows += fx_count_rows(rows);
	for (size_t i = 0; i < NPARTS; i++)
		label.lens[i] = parts[i]->len;
	fx_spill_flush(&parking->spill);
	trade(block, &rows->text);
	pad(block);
	for (size_t i = 1; i < NPARTS; i++) {
		(parts[i]->len > FX_LONG ? fx_append_moved : fx_append)(
		    block, fx_contents(parts[i]));
		pad(block);
	}
	append_padded(block, &label, sizeof label);
	if (block->len >= HELD_BYTES) {
		Text parked = fx_contents(block);

		fx_spill_flush(&parking->spill);
		if (parked.len > FX_LONG)
			fx_release_pages(parked);
		trade(block, &rows->text);
	}
	fx_rewind_rows(rows, &(Rows){});
}

void
fx_free_parking(Parking *parking)
{
	fx_free_spill(&parking->spill);
	free(parking->spreads.ptr);
	*parking = (Parking){};
}

static bool
unpark(Walk *walk)
{
	Text block = fx_spill_block(&walk->parking->spill, walk->next_block++, &walk->space);

	if (!block.ptr)
		return false;

	const Label *label = (const Label *)(block.ptr + block.len) - 1;
	Buffer *parts[] = PARTS(&walk->rows);

	for (size_t i = 0, offset = 0; i < NPARTS; offset += padded(label->lens[i++]))
		*parts[i] = (Buffer){ (char *)block.ptr + offset, label->lens[i], 0 };
	walk->line_shift = label->line_shift;
	walk->row = 0;
	return true;
}

bool
fx_next_parked(Walk *walk, ParkedRow *row)
{
	if (walk->row == fx_count_rows(&walk->rows) && !unpark(walk))
		return false;

	const RowNote *note = (const RowNote *)walk->rows.notes.ptr + walk->row;
	RowNote before = walk->row++ > 0 ? note[-1] : (RowNote){};

	*row = (ParkedRow){ note->line + walk->line_shift,
		(const ColumnId *)(walk->rows.ids.ptr + before.ids_end),
		(note->ids_end - before.ids_end) / sizeof(ColumnId),
		fx_slice(fx_contents(&walk->rows.text), before.text_end, note->text_end),
		fx_slice(fx_contents(&walk->rows.asides), before.aside_end, note->aside_end),
		note->bad };
	return true;
}

Text
fx_like_rows(const Walk *walk, Text unwanted)
{
	const Rows *rows = &walk->rows;
	const RowNote *notes = (const RowNote *)rows->notes.ptr, *note = notes + walk->row - 1;
	const RowNote start = note > notes ? note[-1] : (RowNote){};
	Text text = fx_contents(&rows->text);
	Text ids = fx_slice(fx_contents(&rows->ids), start.ids_end, rows->ids.len);
	size_t ids_len = note->ids_end - start.ids_end;

	for (RowNote before = start; note < notes + fx_count_rows(rows); before = *note++)
		if (note->bad || note->ids_end - before.ids_end != ids_len ||
		    fx_equal(fx_slice(text, before.text_end, note->text_end), unwanted))
			return FX_NULL;
	return fx_starts(ids, fx_slice(ids, ids_len, ids.len))
	           ? fx_slice(text, start.text_end, text.len)
	           : FX_NULL;
}
