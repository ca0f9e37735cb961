#include <stdlib.h>

#include "expr/aggregate.h"
#include "table/held.h"
#include "value/key.h"

typedef enum { COUNT, SUM, AVG, MIN, MAX, FIRST, LAST, DISTINCT, LIST } Function;

static const char *const names[] = { "count", "sum", "avg", "min", "max", "first", "last",
	"distinct", "list" };

/* Each call has one of these in a state. */

typedef struct {
	uint64_t count;
} Count;

typedef struct {
	uint64_t count;
	Decimal sum;
} Total;

typedef struct {
	Held value;
	uint64_t lead; /* of its key; for min and max alone */
} Chosen;

/* The values are keys of Aggregates.values, after the set's number. Each names the one before. */
typedef struct {
	uint64_t count;
	uint32_t number; /* from 1 */
	EntryId newest;
} Set;

static const size_t part_sizes[] = { sizeof(Count), sizeof(Total), sizeof(Total), sizeof(Chosen),
	sizeof(Chosen), sizeof(Held), sizeof(Held), sizeof(Set), sizeof(Held) };

typedef struct Aggregate {
	Function function;
	Text source;
	const Expr *argument; /* NULL for count() */
	size_t offset;        /* of its part of a state */
	Key key;              /* for min and max */
	Text separator;       /* for list */
	const Text *values;   /* of the argument, in the batch in hand */
	const Decimal *numbers;
} Aggregate;

static inline void *
part_of(const Aggregate *call, const void *state)
{
	return (char *)state + call->offset;
}

static bool
holds_text(const Aggregate *call)
{
	return call->function >= MIN && call->function != DISTINCT;
}

/* Compiling. */

static const char *
choose_order(Aggregate *call, Text key_type)
{
	Kind kind = fx_expr_kind(call->argument);

	call->key.name = call->source;
	call->key.type = kind == FX_CELL     ? FX_KEY_UNTYPED
	                 : kind == FX_NUMBER ? FX_KEY_NUMBER
	                                     : FX_KEY_TEXT;

	const char *wrong = key_type.len > 0 ? fx_set_key_type(&call->key, key_type) : nullptr;
	call->key.descending ^= call->function == MAX;
	return wrong;
}

static const char *
check_arguments(Aggregate *call, const AggregateCall *written)
{
	if (call->function == LIST && written->nargs == 2) {
		if (!fx_expr_constant(written->args[1], &call->separator))
			return "the separator of list must be a string";
	} else if (written->nargs > 1 || (written->nargs == 0 && call->function != COUNT)) {
		return call->function == LIST ? "list takes a value, and perhaps a separator"
		                              : "an aggregate takes one value";
	}
	if (call->function == MIN || call->function == MAX)
		return choose_order(call, written->key_type);
	return written->key_type.len > 0 ? "only min and max take the type of a key" : nullptr;
}

static Kind
result_kind(const Aggregate *call)
{
	if (call->function == LIST)
		return FX_STRING;
	if (!holds_text(call))
		return FX_NUMBER;
	return call->key.type == FX_KEY_NUMBER ? FX_NUMBER : fx_expr_kind(call->argument);
}

const char *
fx_add_aggregate(void *aggregates, AggregateCall *written)
{
	Aggregates *all = aggregates;
	Function function = COUNT;

	while (function < LIST && strcmp(names[function], written->name) != 0)
		function++;
	all->at = fx_grow(all->at, &all->cap, all->count + 1, sizeof *all->at);

	Aggregate *call = all->at + all->count;
	*call =
	    (Aggregate){ function, written->source, written->nargs > 0 ? written->args[0] : nullptr,
		    all->state_size, .separator = FX_TEXT(",") };
	written->input = all->first_input + all->count++;
	all->state_size += part_sizes[function];
	all->values.value_size = sizeof(EntryId);

	const char *wrong = check_arguments(call, written);
	if (!wrong)
		written->kind = result_kind(call);
	return wrong;
}

/* Adding a value. A message is returned only to end the run. */

static const char *
add_total(const Aggregate *call, Total *total, Total more)
{
	const char *reason = nullptr;

	if (total->count == 0)
		total->sum = more.sum;
	else
		reason = fx_add(total->sum, more.sum, &total->sum);
	total->count += more.count;
	return reason ? fx_format("%s: the sum %s", fx_show(call->source), reason) : nullptr;
}

static void
replace(Aggregates *all, Held *held, Text value)
{
	memcpy(fx_held_renew(&all->store, held, value.len), value.ptr, value.len);
}

/* Only the lead of the chosen value's key is kept; where that ties, the key is made again. */
static const char *
choose_first_in_order(Aggregates *all, Aggregate *call, Chosen *chosen, Text value)
{
	Buffer *keys = &all->scratch;

	keys->len = 0;
	if (fx_encode_key(&call->key, value, keys))
		return call->key.message;

	size_t len = keys->len;
	uint64_t lead = fx_lead(fx_contents(keys));
	bool wins = chosen->value.len == 0 || lead < chosen->lead;

	if (!wins && lead == chosen->lead && fx_lead_is_partial(lead) &&
	    !fx_equal(value, fx_held(&all->store, chosen->value))) {
		fx_encode_key(&call->key, fx_held(&all->store, chosen->value), keys);
		wins = fx_compare_bytes(fx_slice(fx_contents(keys), 0, len),
		           fx_slice(fx_contents(keys), len, keys->len)) < 0;
	}
	if (wins) {
		chosen->lead = lead;
		replace(all, &chosen->value, value);
	}
	return nullptr;
}

static const char *
add_to_list(Aggregates *all, const Aggregate *call, Held *list, Text value)
{
	if (list->len + call->separator.len + value.len > fx_max_record())
		return fx_format("%s is longer than the limit of %zu bytes (FX_MAX_RECORD)",
		    fx_show(call->source), fx_max_record());
	if (list->len > 0)
		fx_held_append(&all->store, list, call->separator);
	fx_held_append(&all->store, list, value);
	return nullptr;
}

static inline const char *
add_text(Aggregates *all, Aggregate *call, void *part, Text value)
{
	if (call->function == MIN || call->function == MAX)
		return choose_first_in_order(all, call, part, value);
	if (call->function == LIST)
		return add_to_list(all, call, part, value);
	if (call->function == LAST || ((Held *)part)->len == 0)
		replace(all, part, value);
	return nullptr;
}

/* Adding a batch, a call at a time. */

static inline bool
has_value(const Aggregate *call, const Batch *batch, size_t row)
{
	return batch->keep[row] && call->values[row].len > 0;
}

static void
count_rows(const Aggregate *call, const Batch *batch, void *const *states)
{
	for (size_t row = 0; row < batch->nrows; row++)
		if (call->argument ? has_value(call, batch, row) : batch->keep[row])
			((Count *)part_of(call, states[row]))->count++;
}

static void
total_rows(const Aggregate *call, const Batch *batch, void *const *states)
{
	const char *wrong;

	for (size_t row = 0; row < batch->nrows; row++)
		if (batch->keep[row] && !fx_is_null_decimal(call->numbers[row]) &&
		    (wrong = add_total(
		         call, part_of(call, states[row]), (Total){ 1, call->numbers[row] })))
			fx_die_at(fx_origin(batch, row), "%s", wrong);
}

static void
collect_rows(Aggregates *all, const Aggregate *call, const Batch *batch, void *const *states)
{
	Lookup *lookup = &all->lookup;
	size_t nbytes = 0;

	for (size_t row = 0; row < batch->nrows; row++)
		if (has_value(call, batch, row))
			nbytes += sizeof all->nsets + call->values[row].len;
	all->scratch.len = 0;

	char *to = fx_reserve(&all->scratch, nbytes);
	fx_lookup_resize(lookup, batch->nrows);
	lookup->count = 0;
	for (size_t row = 0; row < batch->nrows; row++) {
		if (!has_value(call, batch, row))
			continue;

		Set *set = part_of(call, states[row]);
		Text value = call->values[row];

		if (set->number == 0)
			set->number = ++all->nsets;
		lookup->keys[lookup->count++] = (Text){ to, sizeof set->number + value.len };
		to = fx_copy(mempcpy(to, &set->number, sizeof set->number), value.ptr, value.len);
	}
	fx_table_add_all(&all->values, lookup);
	for (size_t row = 0, i = 0; row < batch->nrows; row++) {
		if (!has_value(call, batch, row) || !lookup->added[i++])
			continue;

		Set *set = part_of(call, states[row]);
		*(EntryId *)lookup->values[i - 1] = set->newest;
		set->newest = fx_table_id(&all->values, lookup->values[i - 1]);
		set->count++;
	}
}

static void
hold_rows(Aggregates *all, Aggregate *call, const Batch *batch, void *const *states)
{
	const char *wrong;

	for (size_t row = 0; row < batch->nrows; row++)
		if (has_value(call, batch, row) &&
		    (wrong = add_text(all, call, part_of(call, states[row]), call->values[row])))
			fx_die_at(fx_origin(batch, row), "%s", wrong);
}

void
fx_aggregate_rows(Aggregates *all, Evaluation *evaluation, void *const *states)
{
	for (size_t i = 0; i < all->count; i++) {
		Aggregate *call = all->at + i;

		if (call->function == SUM || call->function == AVG)
			call->numbers = fx_evaluate_numbers(call->argument, evaluation);
		else if (call->argument)
			call->values = fx_evaluate(call->argument, evaluation);
	}
	fx_reject_faults(evaluation);
	for (size_t i = 0; i < all->count; i++) {
		Aggregate *call = all->at + i;

		if (holds_text(call))
			hold_rows(all, call, evaluation->batch, states);
		else if (call->function == DISTINCT)
			collect_rows(all, call, evaluation->batch, states);
		else if (call->function == COUNT)
			count_rows(call, evaluation->batch, states);
		else
			total_rows(call, evaluation->batch, states);
	}
}

/* Results. */

static inline Decimal
number_result(const Aggregates *all, const Aggregate *call, const void *part)
{
	Decimal count = { ((const Count *)part)->count, 0 }, mean;

	if (call->function == COUNT || call->function == DISTINCT)
		return count;
	if (count.units == 0 && (call->function == AVG || !all->zero_sums))
		return FX_NULL_DECIMAL;
	if (call->function == SUM)
		return ((const Total *)part)->sum;

	const char *reason = fx_divide(((const Total *)part)->sum, count, &mean);
	if (reason)
		fx_die("%s %s", fx_show(call->source), reason);
	return mean;
}

Text
fx_aggregate_result(const Aggregates *all, size_t i, const void *state, Arena *arena)
{
	const Aggregate *call = all->at + i;
	const void *part = part_of(call, state);

	if (holds_text(call))
		return fx_arena_copy(arena, fx_held(&all->store, *(const Held *)part));

	Decimal number = number_result(all, call, part);
	return fx_is_null_decimal(number) ? FX_NULL : fx_decimal_text(number, arena);
}

void
fx_put_results(Buffer *buf, const Aggregates *all, const void *state)
{
	for (size_t i = 0; i < all->count; i++) {
		const Aggregate *call = all->at + i;
		const void *part = part_of(call, state);

		if (holds_text(call)) {
			fx_put_value(buf, fx_held(&all->store, *(const Held *)part));
			continue;
		}

		Decimal number = number_result(all, call, part);
		if (fx_is_null_decimal(number))
			fx_append(buf, FX_NULL_FIELD);
		else
			fx_append_decimal(buf, number);
		fx_append_byte(buf, '\t');
	}
}

/*
 * Spilling. One piece, with no rank, is the state and then each text that it holds. Each value of
 * a set is a piece too, ranked by its call and itself, so that repeats come back side by side.
 */

static void
spill_set(Aggregates *all, size_t i, Set set, Overflow *overflow, Piece piece)
{
	uint32_t number = (uint32_t)i;

	for (; set.count > 0; set.count--) {
		const EntryId *before = fx_table_value(&all->values, set.newest);

		all->scratch.len = 0;
		fx_append(&all->scratch, fx_table_key(&all->values, before));
		memcpy(all->scratch.ptr, &number, sizeof number);
		piece.rank = fx_contents(&all->scratch);
		fx_overflow_put(overflow, piece);
		set.newest = *before;
	}
}

void
fx_spill_state(Aggregates *all, const void *state, Overflow *overflow, Piece piece)
{
	for (size_t i = 0; i < all->count; i++)
		if (all->at[i].function == DISTINCT)
			spill_set(all, i, *(Set *)part_of(all->at + i, state), overflow, piece);
	all->scratch.len = 0;
	fx_append(&all->scratch, (Text){ state, all->state_size });
	for (size_t i = 0; i < all->count; i++)
		if (holds_text(all->at + i))
			fx_append(&all->scratch,
			    fx_held(&all->store, *(Held *)part_of(all->at + i, state)));
	piece.data = fx_contents(&all->scratch);
	fx_overflow_put(overflow, piece);
}

static void
merge_parts(Aggregates *all, void *state, Text spilled)
{
	const char *texts = spilled.ptr + all->state_size, *wrong = nullptr;

	for (size_t i = 0; i < all->count && !wrong; i++) {
		Aggregate *call = all->at + i;
		void *part = part_of(call, state);
		union {
			Total total;
			Chosen chosen;
		} more;

		memcpy(&more, part_of(call, spilled.ptr), part_sizes[call->function]);
		if (holds_text(call)) {
			Text value = { texts, more.chosen.value.len };

			wrong = value.len > 0 ? add_text(all, call, part, value) : nullptr;
			texts += value.len;
		} else if (call->function == COUNT) {
			((Count *)part)->count += more.total.count;
		} else if (call->function != DISTINCT && more.total.count > 0) {
			wrong = add_total(call, part, more.total);
		}
	}
	if (wrong)
		fx_die("%s", wrong);
}

void
fx_merge_state(Aggregates *all, void *state, Piece piece)
{
	uint32_t i;

	if (piece.rank.len == 0) {
		merge_parts(all, state, piece.data);
	} else if (!fx_equal(piece.rank, fx_contents(&all->last_rank))) {
		memcpy(&i, piece.rank.ptr, sizeof i);
		((Set *)part_of(all->at + i, state))->count++;
	}
	all->last_rank.len = 0;
	fx_append(&all->last_rank, piece.rank);
}

size_t
fx_aggregates_size(const Aggregates *all)
{
	return all->store.len + fx_table_size(&all->values);
}

void
fx_forget_states(Aggregates *all)
{
	fx_empty_region(&all->store);
	fx_empty_table(&all->values);
	all->nsets = 0;
}

void
fx_free_aggregates(Aggregates *all)
{
	for (size_t i = 0; i < all->count; i++)
		fx_free_key(&all->at[i].key);
	free(all->at);
	fx_free_region(&all->store);
	fx_free_table(&all->values);
	fx_free_lookup(&all->lookup);
	free(all->scratch.ptr);
	free(all->last_rank.ptr);
}
