/* From parked rows to batches in which every record has every column. */
#include <stdlib.h>

#include "format/tree/parked.h"

enum { BATCH_ROWS = 8192 };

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
	ParkedRow parked; /* the next one, if it is `waiting` */
	bool waiting, ended;
	uint64_t row, nwalked; /* its number, and the count so far */
	uint64_t line;         /* that would follow on without a gap */
	Schedule near, far;
	Cell *cells;        /* by id */
	Buffer header_line; /* which no record may repeat */
	Buffer text;
	size_t nrows;
	size_t lent; /* the batch is the block's own text from this row on; or FX_NONE */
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
	for (const Spread *spread; (spread = fx_next_spread(spreads, &offset));) {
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

/* One that no later row has. */
static void
move_field(Buffer *buf, Text field)
{
	fx_move_fields(buf, field);
	fx_release_pages(field);
}

static bool
is_complete(const Replay *plan, ParkedRow parked)
{
	return parked.nfields == plan->header.ncols &&
	       memcmp(parked.ids, plan->ids, parked.nfields * sizeof(ColumnId)) == 0;
}

static void
put_row(Replayer *replayer, ParkedRow parked)
{
	const Replay *plan = &replayer->plan;
	size_t ncols = plan->header.ncols;
	bool is_long = parked.text.len > FX_LONG;

	if (is_complete(plan, parked)) {
		(is_long ? fx_append_moved : fx_append)(&replayer->text, parked.text);
		return;
	}
	for (size_t i = 0; i < parked.nfields; i++)
		replayer->cells[parked.ids[i]] =
		    (Cell){ fx_take_field(&parked.text), replayer->row + 1 };
	for (size_t col = 0; col < ncols; col++) {
		const Cell *cell = &replayer->cells[plan->ids[col]];

		if (is_long && cell->until == replayer->row + 1)
			move_field(&replayer->text, cell->field);
		else if (cell->until > replayer->row)
			fx_put_fields(&replayer->text, cell->field);
		else
			fx_put_field(&replayer->text, plan->absent);
	}
	fx_end_record(&replayer->text);
}

static void
note_origin(Replayer *replayer, uint64_t line, Text original)
{
	if (replayer->nrows == replayer->origins_cap)
		replayer->origins = fx_grow(replayer->origins, &replayer->origins_cap,
		    replayer->nrows + 1, sizeof *replayer->origins);
	replayer->origins[replayer->nrows++] = (Origin){ .line = line,
		.text =
		    original.len > 0 ? fx_arena_copy(&replayer->originals, original) : FX_NULL };
}

static void
replay_row(Replayer *replayer, ParkedRow parked)
{
	size_t start = replayer->text.len;

	put_row(replayer, parked);

	Text record = fx_slice(fx_contents(&replayer->text), start, replayer->text.len);
	Origin origin = { .line = parked.line, .text = fx_slice(record, 0, record.len - 1) };
	if (!parked.bad && !fx_equal(record, fx_contents(&replayer->header_line))) {
		note_origin(replayer, parked.line, parked.aside);
		return;
	}
	origin.path = fx_text(replayer->plan.path);
	if (parked.bad)
		fx_reject_at(origin, "%.*s", (int)parked.aside.len, parked.aside.ptr);
	else
		fx_reject_at(origin, "the record repeats the header, as if a second table began");
	replayer->text.len = start;
}

/* Takes the next row within the plan's lines, and starts the spreads that reach it. */
static bool
next_row(Replayer *replayer)
{
	do {
		if (!fx_next_parked(&replayer->walk, &replayer->parked))
			return false;
		if (replayer->walk.row == 1)
			schedule(&replayer->near, &replayer->walk.rows.spreads, replayer->nwalked);
		replayer->row = replayer->nwalked++;
		start_spreads(replayer, &replayer->far);
		start_spreads(replayer, &replayer->near);
	} while (replayer->parked.line < replayer->plan.first_line);
	return replayer->parked.line <= replayer->plan.last_line;
}

/*
 * A row is fetched only when it is wanted, so that a long one does not come while another is held.
 */
static bool
has_row(Replayer *replayer)
{
	if (!replayer->waiting && !replayer->ended)
		replayer->ended = !(replayer->waiting = next_row(replayer));
	return replayer->waiting;
}

/* A row of the current block. */
static ParkedRow
row_at(const Replayer *replayer, size_t row)
{
	Walk walk = replayer->walk;
	ParkedRow parked;

	walk.row = row;
	fx_next_parked(&walk, &parked);
	return parked;
}

/* The rest of the block, if it will do for a batch as it stands; else NULL. */
static Text
borrow_records(Replayer *replayer)
{
	Walk *walk = &replayer->walk;
	size_t nrows = fx_count_rows(&walk->rows);

	if (replayer->plan.keeps_gaps || !is_complete(&replayer->plan, replayer->parked) ||
	    row_at(replayer, nrows - 1).line > replayer->plan.last_line)
		return FX_NULL;

	Text records = fx_like_rows(walk, fx_contents(&replayer->header_line));
	if (!records.ptr || (records.len > 4 * FX_BLOCK && walk->row < nrows))
		return FX_NULL;
	replayer->lent = walk->row - 1;
	replayer->nwalked += nrows - walk->row;
	replayer->waiting = false;
	walk->row = nrows;
	return records;
}

/* A long row is alone in its batch. */
static Text
make_records(Replayer *replayer)
{
	replayer->lent = FX_NONE;
	replayer->nrows = 0;
	fx_arena_reset(&replayer->originals);
	while (replayer->text.len < FX_BLOCK && replayer->nrows < BATCH_ROWS && has_row(replayer) &&
	       (replayer->parked.text.len <= FX_LONG || replayer->nrows == 0)) {
		uint64_t line = replayer->line++;

		replayer->waiting = replayer->plan.keeps_gaps && line < replayer->parked.line;
		replay_row(
		    replayer, replayer->waiting ? (ParkedRow){ .line = line } : replayer->parked);
	}
	return fx_contents(&replayer->text);
}

static bool
read_batch(Reader *reader, Batch *batch)
{
	Replayer *replayer = (Replayer *)reader;

	if (replayer->text.len > FX_LONG)
		fx_release_pages(fx_contents(&replayer->text));
	replayer->text.len = 0;
	if (!has_row(replayer))
		return false;

	Text records = borrow_records(replayer);
	if (!records.ptr && (records = make_records(replayer)).len == 0)
		return false;
	*batch = replayer->batch =
	    fx_batch_of(&replayer->index, records, reader->header.ncols, reader);
	return true;
}

static Origin
origin_of(Reader *reader, size_t row)
{
	Replayer *replayer = (Replayer *)reader;
	Origin origin;

	if (replayer->lent == FX_NONE) {
		origin = replayer->origins[row];
	} else {
		ParkedRow parked = row_at(replayer, replayer->lent + row);

		origin = (Origin){ .line = parked.line, .text = parked.aside };
	}
	origin.path = fx_text(replayer->plan.path);
	if (origin.text.len == 0)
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
	free(replayer->header_line.ptr);
	free(replayer->text.ptr);
	free(replayer->origins);
	free(replayer);
}

Reader *
fx_replay(Parking *parking, Replay plan)
{
	Replayer *replayer = fx_alloc(1, sizeof *replayer);

	*replayer =
	    (Replayer){ .reader = { plan.header, read_batch, origin_of, close_replayer, {} },
		    .parking = *parking,
		    .plan = plan,
		    .walk = { .parking = &replayer->parking },
		    .cells = fx_alloc(plan.nids, sizeof *replayer->cells) };
	*parking = (Parking){};
	schedule(&replayer->far, &replayer->parking.spreads, 0);
	if (plan.header.ncols > 1)
		fx_put_header(&replayer->header_line, plan.header);
	replayer->line = plan.first_line;
	replayer->ended = plan.header.ncols == 0;
	return &replayer->reader;
}
