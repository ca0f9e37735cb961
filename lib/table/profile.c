/* First each value of each column is counted; then each is looked at once, whatever its count. */
#include <stdlib.h>

#include "table/overflow.h"
#include "table/profile.h"
#include "table/table.h"
#include "value/key.h"

/* A column is of the first kind that all its values fit. */
static const struct {
	const char *name;
	KeyType type;
} kinds[] = { { "number", FX_KEY_NUMBER }, { "date", FX_KEY_DATE }, { "text", FX_KEY_TEXT } };

/* Of the values offered, that with the least rank; of equals, the first seen. */
typedef struct {
	Buffer rank, field;
	uint64_t place;
} Choice;

typedef struct {
	Key key;
	bool ruled_out;
	Choice least, greatest;
} Order;

typedef struct {
	uint64_t nfilled, ndistinct;
	Order orders[FX_COUNT(kinds)];
	uint64_t most;
	Choice commonest;
} Summary;

typedef struct {
	Table counts; /* a key is the column's number and then the field */
	Lookup lookup;
	Buffer keys;
	Arena values;
	Overflow overflow;
	uint64_t nplaced;
	Summary *summaries;
} Profile;

typedef uint16_t ColumnNumber;
static_assert(FX_MAX_COLUMNS - 1 <= UINT16_MAX, "a column's number must fit");

static void
spill_counts(Profile *profile)
{
	for (const uint64_t *count = nullptr; (count = fx_table_next(&profile->counts, count));)
		fx_overflow_put(&profile->overflow,
		    (Piece){ fx_table_key(&profile->counts, count), .place = profile->nplaced++,
		        .data = { (const char *)count, sizeof *count } });
	fx_free_table(&profile->counts);
}

static void
count_values(Profile *profile, const Batch *batch)
{
	Lookup *lookup = &profile->lookup;
	size_t nfields = batch->nrows * batch->ncols;
	char *to = fx_reserve(
	    &profile->keys, fx_rows(batch, 0, batch->nrows).len + nfields * sizeof(ColumnNumber));

	if (fx_must_overflow(fx_table_size(&profile->counts)))
		spill_counts(profile);
	fx_lookup_resize(lookup, nfields);
	lookup->count = 0;
	for (size_t col = 0; col < batch->ncols; col++) {
		for (size_t row = 0; row < batch->nrows; row++) {
			Text field = fx_field(batch, row, col);
			ColumnNumber number = (ColumnNumber)col;

			if (field.len == 0 || fx_is_null_field(field))
				continue;
			lookup->keys[lookup->count++] = (Text){ to, sizeof number + field.len };
			to = fx_copy(mempcpy(to, &number, sizeof number), field.ptr, field.len);
		}
	}
	fx_table_add_all(&profile->counts, lookup);
	for (size_t i = 0; i < lookup->count; i++)
		++*(uint64_t *)lookup->values[i];
}

/* `order` is how the value ranks against the one chosen so far. */
static void
offer(Choice *choice, int order, Text rank, Text field, uint64_t place)
{
	if (choice->field.len > 0 && (order > 0 || (order == 0 && place > choice->place)))
		return;
	choice->rank.len = choice->field.len = 0;
	fx_append(&choice->rank, rank);
	fx_append(&choice->field, field);
	choice->place = place;
}

static void
summarise(Profile *profile, Text key, uint64_t count, uint64_t place)
{
	ColumnNumber col;

	memcpy(&col, key.ptr, sizeof col);
	fx_arena_reset(&profile->values);

	Summary *summary = profile->summaries + col;
	Text field = fx_slice(key, sizeof col, key.len),
	     value = fx_unescape(field, &profile->values);

	summary->nfilled += count;
	summary->ndistinct++;
	if (count >= summary->most) {
		offer(&summary->commonest, count > summary->most ? -1 : 0, FX_NULL, field, place);
		summary->most = count;
	}
	for (Order *order = summary->orders; order < summary->orders + FX_COUNT(kinds); order++) {
		profile->keys.len = 0;
		if (order->ruled_out || fx_encode_key(&order->key, value, &profile->keys)) {
			order->ruled_out = true;
			continue;
		}

		Text rank = fx_contents(&profile->keys);
		offer(&order->least, fx_compare_bytes(rank, fx_contents(&order->least.rank)), rank,
		    field, place);
		offer(&order->greatest, fx_compare_bytes(fx_contents(&order->greatest.rank), rank),
		    rank, field, place);
	}
}

static void
summarise_spilled(Profile *profile)
{
	Buffer key = {};
	Piece piece;

	spill_counts(profile);
	for (bool more = fx_overflow_next(&profile->overflow, &piece); more;) {
		uint64_t place = piece.place, total = 0, count;

		key.len = 0;
		fx_append(&key, piece.group);
		do {
			memcpy(&count, piece.data.ptr, sizeof count);
			total += count;
		} while (
		    (more = fx_overflow_next(&profile->overflow, &piece)) && !piece.opens_group);
		summarise(profile, fx_contents(&key), total, place);
	}
	free(key.ptr);
}

static void
put_choice(Buffer *buf, const Choice *choice)
{
	fx_put_field(buf, choice->field.len > 0 ? fx_contents(&choice->field) : FX_NULL_FIELD);
}

static void
put_summary(Buffer *buf, Text name, const Summary *summary)
{
	size_t kind = 0;

	while (summary->orders[kind].ruled_out)
		kind++;
	fx_put_value(buf, name);
	fx_put_field(buf, fx_text(summary->nfilled > 0 ? kinds[kind].name : "empty"));
	fx_put_count(buf, summary->nfilled);
	fx_put_count(buf, summary->ndistinct);
	put_choice(buf, &summary->orders[kind].least);
	put_choice(buf, &summary->orders[kind].greatest);
	put_choice(buf, &summary->commonest);
	fx_end_record(buf);
}

static void
free_choice(Choice *choice)
{
	free(choice->rank.ptr);
	free(choice->field.ptr);
}

static void
free_profile(Profile *profile, size_t ncols)
{
	for (Summary *summary = profile->summaries; summary < profile->summaries + ncols;
	    summary++) {
		for (size_t kind = 0; kind < FX_COUNT(kinds); kind++) {
			fx_free_key(&summary->orders[kind].key);
			free_choice(&summary->orders[kind].least);
			free_choice(&summary->orders[kind].greatest);
		}
		free_choice(&summary->commonest);
	}
	free(profile->summaries);
	fx_free_table(&profile->counts);
	fx_free_lookup(&profile->lookup);
	fx_free_overflow(&profile->overflow);
	fx_arena_free(&profile->values);
	free(profile->keys.ptr);
}

static Writer *
begin_output(bool had_input)
{
	static const char *const names[] = { "column", "kind", "filled", "distinct", "least",
		"greatest", "commonest" };
	Header header = {};

	for (size_t i = 0; had_input && i < FX_COUNT(names); i++)
		fx_add_column(&header, fx_text(names[i]));

	Writer *out = fx_stream_out(header);
	fx_free_header(&header);
	return out;
}

void
fx_profile(Reader *in)
{
	size_t ncols = in->header.ncols;
	Profile profile = { .counts.value_size = sizeof(uint64_t),
		.summaries = fx_alloc(ncols, sizeof(Summary)) };
	Writer *out = begin_output(ncols > 0);

	for (size_t col = 0; col < ncols; col++)
		for (size_t kind = 0; kind < FX_COUNT(kinds); kind++)
			profile.summaries[col].orders[kind].key =
			    (Key){ in->header.names[col], .type = kinds[kind].type };
	for (Batch batch; fx_read(in, &batch);)
		count_values(&profile, &batch);
	if (fx_overflowed(&profile.overflow))
		summarise_spilled(&profile);
	for (const uint64_t *count = nullptr; (count = fx_table_next(&profile.counts, count));)
		summarise(
		    &profile, fx_table_key(&profile.counts, count), *count, profile.nplaced++);
	for (size_t col = 0; col < ncols; col++) {
		put_summary(&out->buf, in->header.names[col], profile.summaries + col);
		fx_drain(out);
	}
	free_profile(&profile, ncols);
}
