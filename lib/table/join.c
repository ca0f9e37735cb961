/*
 * The right side is held in a Table, and the left streams past it. If the right does not fit, both
 * go to an Overflow, where the right rows of each key come before the left ones.
 */
#include <stdlib.h>

#include "table/join.h"
#include "table/overflow.h"
#include "table/spill.h"
#include "table/table.h"

enum { AHEAD = 16 };

/* Right rows have their places from here on, after any that a left row can have. */
constexpr uint64_t RIGHT_PLACES = UINT64_C(1) << 55;

/* An offset in steps of a Row's alignment, which reaches past half of the largest budget. */
typedef uint32_t RowId;

/* A right row. Its *tail* ends a joined record: each field but the keys after a TAB, then LF. */
typedef struct {
	union {
		RowId next;     /* in memory: the key's next row, or 0 */
		uint64_t place; /* spilled */
	};
	EntryId key;
	uint32_t len;
	char tail[];
} Row;

typedef struct {
	RowId first, last;
	bool matchable, matched;
} Rows;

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
	Region rows;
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
	return fx_round_up(sizeof(Row) + tail_len, _Alignof(Row));
}

static Text
tail_of(const Row *row)
{
	return (Text){ row->tail, row->len };
}

static inline Row *
row_at(const Join *join, RowId id)
{
	return (Row *)(join->rows.ptr + (size_t)id * _Alignof(Row));
}

/* From NULL, each row in memory in its order, and then NULL. */
static const Row *
row_after(const Join *join, const Row *row)
{
	size_t offset = row ? (size_t)((const char *)row - join->rows.ptr) + row_size(row->len) : 0;

	return offset < join->rows.len ? (const Row *)(join->rows.ptr + offset) : nullptr;
}

/* The output. */

static inline void
put_joined(Buffer *buf, Text left, Text tail)
{
	char *to = fx_reserve(buf, left.len + tail.len);

	fx_copy(fx_copy(to, left.ptr, left.len), tail.ptr, tail.len);
	buf->len += left.len + tail.len;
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
hold_row(Join *join, Rows *rows, bool first, Text tail)
{
	RowId id = (RowId)(join->rows.len / _Alignof(Row));
	Row *row = fx_region_add(&join->rows, row_size(tail.len));

	*row = (Row){ .key = fx_table_id(&join->keys, rows), .len = (uint32_t)tail.len };
	memcpy(row->tail, tail.ptr, tail.len);
	if (first)
		rows->first = id;
	else
		row_at(join, rows->last)->next = id;
	rows->last = id;
}

static void
join_batch(Join *join, const Batch *batch)
{
	void **found = join->lookup.values;

	fx_table_find_all(&join->keys, &join->lookup);
	for (size_t i = 0; i < batch->nrows; i++) {
		Rows *rows = found[i],
		     *later = i + AHEAD < batch->nrows ? found[i + AHEAD] : nullptr;
		Text left = fx_fields(batch, i, 0, batch->ncols);
		bool matched = rows && rows->matchable;

		if (later)
			fx_prefetch(row_at(join, later->first), 2);
		join->nunmatched += !matched;
		if (stands_alone(join, matched))
			put_joined(&join->out->buf, left, fx_contents(&join->no_tail));
		if (matched && join->plan.kind == FX_FULL)
			rows->matched = true;
		for (const Row *row = matched && adds_columns(join) ? row_at(join, rows->first)
		                                                    : nullptr;
		    row; row = row->next ? row_at(join, row->next) : nullptr) {
			put_joined(&join->out->buf, left, tail_of(row));
			fx_drain(join->out);
		}
		fx_drain(join->out);
	}
}

static void
write_unmatched_right(Join *join)
{
	for (const Row *row = nullptr; (row = row_after(join, row));) {
		const Rows *rows = fx_table_value(&join->keys, row->key);

		if (!rows->matched)
			put_right_alone(
			    join, &join->out->buf, fx_table_key(&join->keys, rows), tail_of(row));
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
	for (const Row *row = nullptr; (row = row_after(join, row));) {
		spill_right(join, fx_table_key(&join->keys, fx_table_value(&join->keys, row->key)),
		    tail_of(row));
	}
	fx_free_table(&join->keys);
	fx_free_region(&join->rows);
}

/* The key in hand. Its right rows may be too many for memory too. */
typedef struct {
	Buffer key;
	Spill rows;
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
			const Row *row = (const Row *)(block.ptr + at);

			if (left)
				put_joined(&join->record, left->data, tail_of(row));
			else
				put_right_alone(
				    join, &join->record, fx_contents(&meeting->key), tail_of(row));
			put_result(join, left ? left->place : row->place);
			at += row_size(row->len);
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
	size_t size = row_size(right.data.len);
	Row *row = memset(fx_reserve(buf, size), 0, size);

	*row = (Row){ .place = right.place, .len = (uint32_t)right.data.len };
	memcpy(row->tail, right.data.ptr, right.data.len);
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

void
fx_join_right(Join *join, const Batch *batch)
{
	Lookup *lookup = &join->lookup;

	if (fx_must_overflow(fx_table_size(&join->keys) + join->rows.len))
		spill_table(join);
	fx_lookup_rows(lookup, batch, join->plan.right_keys);
	if (fx_overflowed(&join->overflow)) {
		for (size_t i = 0; i < batch->nrows; i++)
			spill_right(join, lookup->keys[i], make_tail(join, batch, i));
		return;
	}
	fx_table_add_all(&join->keys, lookup);
	for (size_t i = 0; i < batch->nrows; i++) {
		Rows *rows = lookup->values[i];

		if (lookup->added[i])
			rows->matchable = is_matchable(join, lookup->keys[i]);
		if (lookup->added[i] || adds_columns(join))
			hold_row(join, rows, lookup->added[i], make_tail(join, batch, i));
	}
}

void
fx_join_left(Join *join, const Batch *batch)
{
	fx_lookup_rows(&join->lookup, batch, join->plan.left_keys);
	if (!fx_overflowed(&join->overflow)) {
		join_batch(join, batch);
		return;
	}
	for (size_t i = 0; i < batch->nrows; i++)
		fx_overflow_put(
		    &join->overflow, (Piece){ .group = join->lookup.keys[i],
		                         .place = join->nleft++,
		                         .data = fx_fields(batch, i, 0, batch->ncols) });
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
	fx_free_region(&join->rows);
	fx_free_lookup(&join->lookup);
	fx_free_overflow(&join->overflow);
	free(join);
	return nunmatched;
}
