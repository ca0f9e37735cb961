#include <stdalign.h>
#include <stdlib.h>

#include "format/tree/parked.h"

enum { HELD_BYTES = 192 << 10, NPARTS = 5, ALIGN = alignof(uint64_t) };

/* A field for the rows `from` up to `to`. Its bytes follow it, padded to ALIGN. */
typedef struct {
	uint64_t from, to;
	uint32_t len;
	ColumnId id;
} Spread;

/* What stands before parked Rows. Their parts follow it, each padded to ALIGN. */
typedef struct {
	uint64_t line_shift;
	size_t lens[NPARTS];
} Label;

#define PARTS(rows) \
	{ \
		&(rows)->notes, &(rows)->spreads, &(rows)->ids, &(rows)->text, &(rows)->asides \
	}

static size_t
padded(size_t len)
{
	return (len + ALIGN - 1) / ALIGN * ALIGN;
}

static void
append_padded(Buffer *buf, const void *bytes, size_t len)
{
	fx_append(buf, (Text){ bytes, len });
	fx_append(buf, (Text){ (char[ALIGN]){ 0 }, padded(len) - len });
}

/* The spread at an offset, which moves on to the next; NULL at the end. */
static Spread *
next_spread(const Buffer *spreads, size_t *offset)
{
	if (*offset == spreads->len)
		return NULL;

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
	for (Spread *spread; (spread = next_spread(&rows->spreads, &offset));)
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

void
fx_park(Parking *parking, Rows *rows, uint64_t line_shift)
{
	Buffer *parts[] = PARTS(rows), *buf = &parking->spill.buf;
	Label label = { .line_shift = line_shift };

	if (fx_count_rows(rows) == 0)
		return;
	parking->nrows += fx_count_rows(rows);
	for (size_t i = 0; i < NPARTS; i++)
		label.lens[i] = parts[i]->len;
	append_padded(buf, &label, sizeof label);
	for (size_t i = 0; i < NPARTS; i++)
		append_padded(buf, parts[i]->ptr, parts[i]->len);
	fx_rewind_rows(rows, &(Rows){ 0 });
	parking->spill.block_size = HELD_BYTES;
	fx_spill_drain(&parking->spill);
}

void
fx_free_parking(Parking *parking)
{
	fx_free_spill(&parking->spill);
	free(parking->spreads.ptr);
	*parking = (Parking){ 0 };
}

static bool
unpark(Walk *walk)
{
	if (walk->rest.len == 0)
		walk->rest =
		    fx_spill_block(&walk->parking->spill, walk->next_block++, &walk->space);
	if (!walk->rest.ptr)
		return false;

	const Label *label = (const Label *)walk->rest.ptr;
	Buffer *parts[] = PARTS(&walk->rows);
	size_t offset = sizeof *label;

	for (size_t i = 0; i < NPARTS; offset += padded(label->lens[i++]))
		*parts[i] = (Buffer){ (char *)walk->rest.ptr + offset, label->lens[i], 0 };
	walk->rest = fx_slice(walk->rest, offset, walk->rest.len);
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
	RowNote before = walk->row++ > 0 ? note[-1] : (RowNote){ 0 };

	*row = (ParkedRow){ note->line + walk->line_shift,
		(const ColumnId *)(walk->rows.ids.ptr + before.ids_end),
		(note->ids_end - before.ids_end) / sizeof(ColumnId),
		fx_slice(fx_contents(&walk->rows.text), before.text_end, note->text_end),
		fx_slice(fx_contents(&walk->rows.asides), before.aside_end, note->aside_end),
		note->bad };
	return true;
}

/* Spreads in the order of their first rows, which count from `base`. */
typedef struct {
	const Spread **at;
	size_t count, cap, next;
	uint64_t base;
} Schedule;

typedef struct {
	Text field;
	uint64_t until; /* it holds for the rows before this one */
} Cell;

typedef struct {
	Reader reader;
	Parking parking;
	Replay plan;
	Walk walk;
	uint64_t row; /* the next one */
	Schedule near, far;
	Cell *cells; /* by id */
	Buffer text;
	Index index;
	Batch batch;
	Origin *origins;
	size_t origins_cap;
	Arena originals;
} Replayer;

static int
compare_starts(const void *a, const void *b)
{
	const Spread *first = *(const Spread *const *)a, *second = *(const Spread *const *)b;

	if (first->from != second->from)
		return first->from < second->from ? -1 : 1;
	return (first > second) - (first < second);
}

static void
schedule(Schedule *schedule, const Buffer *spreads, uint64_t base)
{
	size_t offset = 0;

	*schedule = (Schedule){ .at = schedule->at, .cap = schedule->cap, .base = base };
	for (const Spread *spread; (spread = next_spread(spreads, &offset));) {
		schedule->at =
		    fx_grow(schedule->at, &schedule->cap, schedule->count + 1, sizeof(Spread *));
		schedule->at[schedule->count++] = spread;
	}
	if (schedule->count > 1)
		qsort(schedule->at, schedule->count, sizeof(Spread *), compare_starts);
}

static void
start_spreads(Replayer *replayer, Schedule *schedule)
{
	for (; schedule->next < schedule->count; schedule->next++) {
		const Spread *spread = schedule->at[schedule->next];

		if (schedule->base + spread->from > replayer->row)
			break;
		replayer->cells[spread->id] = (Cell){ { (const char *)(spread + 1), spread->len },
			schedule->base + spread->to };
	}
}

static void
put_row(Replayer *replayer, ParkedRow parked)
{
	const Replay *plan = &replayer->plan;
	size_t ncols = plan->header.ncols;

	if (parked.nfields == ncols &&
	    memcmp(parked.ids, plan->ids, ncols * sizeof(ColumnId)) == 0) {
		fx_append(&replayer->text, parked.text);
		return;
	}
	for (size_t i = 0; i < parked.nfields; i++)
		replayer->cells[parked.ids[i]] =
		    (Cell){ fx_take_field(&parked.text), replayer->row + 1 };
	for (size_t col = 0; col < ncols; col++) {
		const Cell *cell = &replayer->cells[plan->ids[col]];

		if (cell->until > replayer->row)
			fx_put_fields(&replayer->text, cell->field);
		else
			fx_put_field(&replayer->text, plan->absent);
	}
	fx_end_record(&replayer->text);
}

/* Returns whether it made a record. */
static bool
replay_row(Replayer *replayer, ParkedRow parked, Origin *origin)
{
	size_t start = replayer->text.len;

	if (replayer->walk.row == 1)
		schedule(&replayer->near, &replayer->walk.rows.spreads, replayer->row);
	start_spreads(replayer, &replayer->far);
	start_spreads(replayer, &replayer->near);
	if (parked.line < replayer->plan.first_line)
		return false;
	put_row(replayer, parked);
	*origin = (Origin){ .line = parked.line };
	if (parked.bad) {
		origin->path = fx_text(replayer->plan.path);
		origin->text =
		    fx_slice(fx_contents(&replayer->text), start, replayer->text.len - 1);
		fx_reject_at(*origin, "%.*s", (int)parked.aside.len, parked.aside.ptr);
		replayer->text.len = start;
	} else if (parked.aside.len > 0) {
		origin->text = fx_arena_copy(&replayer->originals, parked.aside);
	}
	return !parked.bad;
}

static bool
read_batch(Reader *reader, Batch *batch)
{
	Replayer *replayer = (Replayer *)reader;
	size_t nrows = 0;

	replayer->text.len = 0;
	fx_arena_reset(&replayer->originals);
	for (ParkedRow parked;
	     reader->header.ncols > 0 && replayer->text.len < FX_BLOCK &&
	     fx_next_parked(&replayer->walk, &parked) && parked.line <= replayer->plan.last_line;
	     replayer->row++) {
		if (nrows == replayer->origins_cap)
			replayer->origins = fx_grow(replayer->origins, &replayer->origins_cap,
			    nrows + 1, sizeof *replayer->origins);
		nrows += replay_row(replayer, parked, &replayer->origins[nrows]);
	}
	if (nrows == 0)
		return false;
	*batch = replayer->batch = fx_batch_of(
	    &replayer->index, fx_contents(&replayer->text), reader->header.ncols, reader);
	return true;
}

static Origin
origin_of(Reader *reader, size_t row)
{
	Replayer *replayer = (Replayer *)reader;
	Origin origin = replayer->origins[row];

	origin.path = fx_text(replayer->plan.path);
	if (!origin.text.ptr)
		origin.text = fx_fields(&replayer->batch, row, 0, reader->header.ncols);
	return origin;
}

static void
close_replayer(Reader *reader)
{
	Replayer *replayer = (Replayer *)reader;

	fx_free_header(&reader->header);
	fx_free_parking(&replayer->parking);
	fx_free_index(&replayer->index);
	fx_arena_free(&replayer->originals);
	free(replayer->plan.ids);
	free(replayer->walk.space.ptr);
	free(replayer->near.at);
	free(replayer->far.at);
	free(replayer->cells);
	free(replayer->text.ptr);
	free(replayer->origins);
	free(replayer);
}

Reader *
fx_replay(Parking *parking, Replay plan)
{
	Replayer *replayer = fx_alloc(1, sizeof *replayer);

	*replayer = (Replayer){ .reader = { plan.header, read_batch, origin_of, close_replayer },
		.parking = *parking,
		.plan = plan,
		.walk = { .parking = &replayer->parking },
		.cells = fx_alloc(plan.nids, sizeof *replayer->cells) };
	*parking = (Parking){ 0 };
	schedule(&replayer->far, &replayer->parking.spreads, 0);
	return &replayer->reader;
}
