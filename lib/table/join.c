/*
 * The right side is held in a Table, and the left streams past it. If the right does not fit, both
 * go to an Overflow, where the right rows of each key come before the left ones.
 */
#include <stdlib.h>

#include "table/join.h"
#include "table/overflow.h"
#include "table/spill.h"
#include "table/table.h"

/* Right rows have their places from here on, after any that a left row can have. */
constexpr uint64_t RIGHT_PLACES = UINT64_C(1) << 55;

/* A right row. Its *tail* ends a joined record: each field but the keys after a TAB, then LF. */
typedef struct {
	EntryId next; /* in memory: the key's next row, or 0 */
	uint32_t len;
	char tail[];
} Row;

/* A key's value. Rows are annexes of the Table, so that the first comes into the cache with it. */
typedef struct {
	EntryId last;
	bool matchable, matched;
} Rows;

typedef struct {
	EntryId key, row;
} Arrival;

struct Join {
	JoinPlan plan;
	Writer *out;
	Selection others; /* the right's columns that are not keys */
	size_t nothers;
	size_t *key_number; /* for each left column, its place among the keys, or FX_NONE */
	Text *key_fields;
	Buffer no_tail; /* as a tail, but of NULLs */
	Buffer record, tail;
	uint64_t nleft, nright, nunmatched;

	Table keys;
	Region arrivals; /* of the rows in memory, in order */
	Lookup lookup;
	Overflow overflow;
};

static bool
adds_columns(const Join *join)
{
	return join->plan.kind != FX_SEMI && join->plan.kind != FX_ANTI;
}

static size_t *
number_keys(Header header, Columns keys)
{
	size_t *numbers = fx_alloc(header.ncols, sizeof *numbers);

	for (size_t col = 0; col < header.ncols; col++)
		numbers[col] = FX_NONE;
	for (size_t i = 0; i < keys.count; i++)
		numbers[keys.at[i]] = i;
	return numbers;
}

/* Names are found ignoring case, so one that differs from the left's only in case clashes too. */
static void
add_right_column(Header *joined, Header left, Text name)
{
	Buffer unique = {};

	fx_append(&unique, name);
	for (size_t n = 2; fx_find_column(left, fx_contents(&unique)) != FX_NONE; n++) {
		unique.len = name.len;
		fx_appendf(&unique, "_%zu", n);
	}
	fx_add_column(joined, fx_contents(&unique));
	free(unique.ptr);
}

static void
choose_columns(Join *join)
{
	Header right = join->plan.right, joined = fx_copy_header(join->plan.left);
	size_t *key_number = number_keys(right, join->plan.right_keys);

	for (size_t col = 0; col < right.ncols; col++) {
		if (key_number[col] != FX_NONE || !adds_columns(join) || joined.ncols == 0)
			continue;
		add_right_column(&joined, join->plan.left, right.names[col]);
		fx_select_column(&join->others, col);
		fx_append(&join->no_tail, FX_TEXT("\t\\N"));
		join->nothers++;
	}
	fx_append_byte(&join->no_tail, '\n');
	if (joined.ncols > FX_MAX_COLUMNS)
		fx_die("the join has more columns than the limit of %d", FX_MAX_COLUMNS);
	join->out = fx_stream_out(joined);
	fx_free_header(&joined);
	free(key_number);
}

Join *
fx_join(JoinPlan plan)
{
	Join *join = fx_alloc(1, sizeof *join);

	join->plan = plan;
	join->keys.value_size = sizeof(Rows);
	join->key_number = number_keys(plan.left, plan.left_keys);
	join->key_fields = fx_alloc(plan.left_keys.count, sizeof *join->key_fields);
	choose_columns(join);
	return join;
}

/* Takes the first of some fields joined by TAB. After the last, the rest is NULL. */
static Text
next_field(Text *rest)
{
	const char *tab = memchr(rest->ptr, '\t', rest->len);
	Text field = fx_slice(*rest, 0, tab ? (size_t)(tab - rest->ptr) : rest->len);

	*rest = tab ? fx_slice(*rest, field.len + 1, rest->len) : FX_NULL;
	return field;
}

static bool
is_matchable(const Join *join, Text key)
{
	while (key.ptr && !join->plan.match_empty) {
		Text field = next_field(&key);

		if (field.len == 0 || fx_is_null_field(field))
			return false;
	}
	return true;
}

static size_t
row_size(size_t tail_len)
{
	return fx_round_up(sizeof(Row) + tail_len, FX_ENTRY_ALIGN);
}

static Text
tail_of(const Row *row)
{
	return (Text){ row->tail, row->len };
}

static void
fill_row(Row *row, Text tail)
{
	*row = (Row){ .len = (uint32_t)tail.len };
	memcpy(row->tail, tail.ptr, tail.len);
}

/* The output. */

static inline void
put_joined(Buffer *buf, Text left, Text tail)
{
	char *to = fx_reserve(buf, left.len + tail.len);

	fx_copy(fx_copy(to, left.ptr, left.len), tail.ptr, tail.len);
	buf->len += left.len + tail.len;
}

FX_INLINE void
write_joined(Writer *out, Text left, Text tail)
{
	if (left.len + tail.len < FX_BLOCK) {
		put_joined(&out->buf, left, tail);
		fx_drain(out);
	} else {
		fx_write(out, left);
		fx_write(out, tail);
	}
}

/* Whether a left record is written just once, with no right row beside it. */
static inline bool
stands_alone(const Join *join, bool matched)
{
	return matched ? join->plan.kind == FX_SEMI
	               : join->plan.kind != FX_INNER && join->plan.kind != FX_SEMI;
}

/* A right row that nothing matched gives its key to the left's key columns. */
static void
put_right_alone(Join *join, Buffer *buf, Text key, Text tail)
{
	for (size_t i = 0; i < join->plan.left_keys.count; i++)
		join->key_fields[i] = next_field(&key);
	for (size_t col = 0; col < join->plan.left.ncols; col++)
		fx_put_field(buf, join->key_number[col] == FX_NONE
		                      ? FX_NULL_FIELD
		                      : join->key_fields[join->key_number[col]]);
	buf->len--;
	fx_append(buf, tail);
}

/* In memory. */

static void
hold_row(Join *join, Text key, Text tail)
{
	Table *keys = &join->keys;
	bool first;
	Arrival arrival = { .key = fx_table_id(keys, fx_table_add(keys, key, &first)) };

	if (!first && !adds_columns(join))
		return;

	Row *row = fx_table_add_annex(keys, row_size(tail.len));
	Rows *rows = fx_table_value(keys, arrival.key);

	fill_row(row, tail);
	arrival.row = fx_table_id(keys, row);
	if (first)
		rows->matchable = is_matchable(join, key);
	else
		((Row *)fx_table_value(keys, rows->last))->next = arrival.row;
	rows->last = arrival.row;
	*(Arrival *)fx_region_add(&join->arrivals, sizeof arrival) = arrival;
}

static void
join_batch(Join *join, const Batch batch)
{
	const Table keys = join->keys;
	void **found = join->lookup.values;
	Writer *out = join->out;
	bool pairs = adds_columns(join), marks = join->plan.kind == FX_FULL;

	for (size_t i = 0; i < batch.nrows; i++) {
		Rows *rows = found[i];
		Text left = fx_fields(&batch, i, 0, batch.ncols);
		bool matched = rows && rows->matchable;

		if (!matched || !pairs) {
			join->nunmatched += !matched;
			if (stands_alone(join, matched))
				write_joined(out, left, fx_contents(&join->no_tail));
			continue;
		}
		if (marks)
			rows->matched = true;
		for (const Row *row = fx_table_annex(&keys, rows);;
		    row = fx_table_value(&keys, row->next)) {
			write_joined(out, left, tail_of(row));
			if (!row->next)
				break;
		}
	}
}

static void
write_unmatched_right(Join *join)
{
	const Arrival *arrivals = (const Arrival *)join->arrivals.ptr;

	for (size_t i = 0; i < join->arrivals.len / sizeof *arrivals; i++) {
		const Rows *rows = fx_table_value(&join->keys, arrivals[i].key);

		if (!rows->matched)
			put_right_alone(join, &join->out->buf, fx_table_key(&join->keys, rows),
			    tail_of(fx_table_value(&join->keys, arrivals[i].row)));
		fx_drain(join->out);
	}
}

/* Spilled. */

static void
spill_right(Join *join, Text key, Text tail)
{
	fx_overflow_put(&join->overflow,
	    (Piece){ .group = key, .place = RIGHT_PLACES + join->nright++, .data = tail });
}

static void
spill_table(Join *join)
{
	const Arrival *arrivals = (const Arrival *)join->arrivals.ptr;
	Table *keys = &join->keys;

	for (size_t i = 0; i < join->arrivals.len / sizeof *arrivals; i++)
		spill_right(join, fx_table_key(keys, fx_table_value(keys, arrivals[i].key)),
		    tail_of(fx_table_value(keys, arrivals[i].row)));
	fx_free_table(&join->keys);
	fx_free_region(&join->arrivals);
}

/* The key in hand. Its right rows may be too many for memory too. */
typedef struct {
	Buffer key;
	Spill rows; /* each a place and then a Row */
	Buffer space;
	bool matchable, matched;
} Meeting;

static void
put_result(Join *join, uint64_t place)
{
	fx_overflow_put_result(&join->overflow, place, fx_contents(&join->record));
	join->record.len = 0;
}

/* Makes a result of each right row, beside a left one or else alone. */
static void
pair_with_rows(Join *join, Meeting *meeting, const Piece *left)
{
	Text block;

	for (size_t i = 0; (block = fx_spill_block(&meeting->rows, i, &meeting->space)).ptr; i++) {
		for (size_t at = 0; at < block.len;) {
			const uint64_t *place = (const uint64_t *)(block.ptr + at);
			const Row *row = (const Row *)(place + 1);

			if (left)
				put_joined(&join->record, left->data, tail_of(row));
			else
				put_right_alone(
				    join, &join->record, fx_contents(&meeting->key), tail_of(row));
			put_result(join, left ? left->place : *place);
			at += sizeof *place + row_size(row->len);
		}
	}
}

static void
meet_right(Join *join, Meeting *meeting, Piece right)
{
	if (right.opens_group) {
		fx_append(&meeting->key, right.group);
		meeting->matchable = is_matchable(join, right.group);
	}
	if (!adds_columns(join))
		return;

	Buffer *buf = &meeting->rows.buf;
	size_t size = sizeof right.place + row_size(right.data.len);
	uint64_t *place = memset(fx_reserve(buf, size), 0, size);

	*place = right.place;
	fill_row((Row *)(place + 1), right.data);
	buf->len += size;
	fx_spill_drain(&meeting->rows);
}

static void
meet_left(Join *join, Meeting *meeting, Piece left)
{
	meeting->matched = meeting->matchable;
	join->nunmatched += !meeting->matched;
	if (stands_alone(join, meeting->matched)) {
		put_joined(&join->record, left.data, fx_contents(&join->no_tail));
		put_result(join, left.place);
	} else if (meeting->matched) {
		pair_with_rows(join, meeting, &left);
	}
}

static void
end_meeting(Join *join, Meeting *meeting)
{
	if (join->plan.kind == FX_FULL && !meeting->matched)
		pair_with_rows(join, meeting, nullptr);
	fx_spill_clear(&meeting->rows);
	meeting->key.len = 0;
	meeting->matchable = meeting->matched = false;
}

static void
join_spilled(Join *join)
{
	Meeting meeting = {};

	for (Piece piece; fx_overflow_next(&join->overflow, &piece);) {
		if (piece.opens_group)
			end_meeting(join, &meeting);
		if (piece.place >= RIGHT_PLACES)
			meet_right(join, &meeting, piece);
		else
			meet_left(join, &meeting, piece);
	}
	end_meeting(join, &meeting);
	fx_free_spill(&meeting.rows);
	free(meeting.key.ptr);
	free(meeting.space.ptr);
	fx_overflow_write_results(&join->overflow, join->out);
}

/* Both ways. */

static Text
make_tail(Join *join, const Batch *batch, size_t row)
{
	Buffer *tail = &join->tail;
	Batch one = *batch;

	one.starts += row * batch->ncols;
	one.nrows = 1;
	tail->len = 0;
	fx_append_byte(tail, join->nothers > 0 ? '\t' : '\n');
	if (join->nothers > 0)
		fx_put_selected(tail, &join->others, &one);
	return fx_contents(tail);
}

static void
take_right(Join *join, const Batch batch)
{
	Lookup *lookup = &join->lookup;

	fx_lookup_rows(lookup, &batch, join->plan.right_keys);
	if (fx_overflowed(&join->overflow)) {
		for (size_t i = 0; i < batch.nrows; i++)
			spill_right(join, lookup->keys[i], make_tail(join, &batch, i));
		return;
	}
	fx_table_find_all(&join->keys, lookup); /* to bring them into the cache together */
	for (size_t i = 0; i < batch.nrows; i++)
		hold_row(join, lookup->keys[i], make_tail(join, &batch, i));
}

static void
take_left(Join *join, const Batch batch)
{
	fx_lookup_rows(&join->lookup, &batch, join->plan.left_keys);
	if (!fx_overflowed(&join->overflow)) {
		fx_table_find_all(&join->keys, &join->lookup);
		join_batch(join, batch);
		return;
	}
	for (size_t i = 0; i < batch.nrows; i++)
		fx_overflow_put(
		    &join->overflow, (Piece){ .group = join->lookup.keys[i],
		                         .place = join->nleft++,
		                         .data = fx_fields(&batch, i, 0, batch.ncols) });
}

void
fx_join_right(Join *join, const Batch *batch)
{
	if (fx_must_overflow(fx_table_size(&join->keys) + join->arrivals.len))
		spill_table(join);
	for (size_t row = 0; row < batch->nrows; row += FX_HANDFUL)
		take_right(join, fx_handful(batch, row));
}

void
fx_join_left(Join *join, const Batch *batch)
{
	for (size_t row = 0; row < batch->nrows; row += FX_HANDFUL)
		take_left(join, fx_handful(batch, row));
}

uint64_t
fx_end_join(Join *join)
{
	if (fx_overflowed(&join->overflow))
		join_spilled(join);
	else if (join->plan.kind == FX_FULL)
		write_unmatched_right(join);

	uint64_t nunmatched = join->nunmatched;
	fx_free_selection(&join->others);
	free(join->key_number);
	free(join->key_fields);
	free(join->no_tail.ptr);
	free(join->record.ptr);
	free(join->tail.ptr);
	fx_free_table(&join->keys);
	fx_free_region(&join->arrivals);
	fx_free_lookup(&join->lookup);
	fx_free_overflow(&join->overflow);
	free(join);
	return nunmatched;
}
