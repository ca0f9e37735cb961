/*
 * A piece's key is a label, its group and its rank; its data is its place and then its own data.
 * The label is 32 bits of the group's hash, which nearly always settles a comparison, and 32 of
 * the group's length, which keeps the group apart from the rank.
 */
#include <stdlib.h>

#include "table/overflow.h"
#include "table/table.h"

enum { NUMBER = sizeof(uint64_t) };

static void
append_number(Buffer *buf, uint64_t number)
{
	fx_store_ordered(fx_reserve(buf, NUMBER), number);
	buf->len += NUMBER;
}

void
fx_overflow_put(Overflow *overflow, Piece piece)
{
	Buffer *packed = &overflow->packed;

	if (!overflow->pieces)
		overflow->pieces = fx_sorter(fx_budget() / 2);
	packed->len = 0;
	append_number(packed, (uint64_t)fx_hash(piece.group) << 32 | piece.group.len);
	fx_append(packed, piece.group);
	fx_append(packed, piece.rank);

	size_t key_len = packed->len;
	append_number(packed, piece.place);
	fx_append(packed, piece.data);
	fx_sorter_put(overflow->pieces, (Text){ packed->ptr, key_len },
	    fx_slice(fx_contents(packed), key_len, packed->len));
}

bool
fx_overflow_next(Overflow *overflow, Piece *piece)
{
	Item item;

	if (!overflow->pieces || !fx_sorter_next(overflow->pieces, &item)) {
		fx_free_sorter(overflow->pieces);
		overflow->pieces = nullptr;
		return false;
	}

	Text labelled = { item.key.ptr, NUMBER + (uint32_t)fx_load_ordered(item.key.ptr) };
	*piece = (Piece){
		.group = fx_slice(labelled, NUMBER, labelled.len),
		.rank = fx_slice(item.key, labelled.len, item.key.len),
		.place = fx_load_ordered(item.data.ptr),
		.data = fx_slice(item.data, NUMBER, item.data.len),
		.opens_group = !fx_equal(labelled, fx_contents(&overflow->last_group)),
	};
	if (piece->opens_group) {
		overflow->last_group.len = 0;
		fx_append(&overflow->last_group, labelled);
	}
	return true;
}

void
fx_overflow_put_result(Overflow *overflow, uint64_t place, Text result)
{
	char key[NUMBER + FX_SLACK];

	if (!overflow->results)
		overflow->results = fx_sorter(fx_budget() / 2);

	/* Seven bytes fit a lead, and count further than any input goes. */
	fx_store_ordered(key, place << 8);
	fx_sorter_put(overflow->results, (Text){ key, NUMBER - 1 }, result);
}

bool
fx_overflow_next_result(Overflow *overflow, Text *result)
{
	Item item;

	if (!overflow->results || !fx_sorter_next(overflow->results, &item))
		return false;
	*result = item.data;
	return true;
}

void
fx_overflow_write_results(Overflow *overflow, Writer *out)
{
	for (Text result; fx_overflow_next_result(overflow, &result);)
		fx_write(out, result);
}

void
fx_free_overflow(Overflow *overflow)
{
	fx_free_sorter(overflow->pieces);
	fx_free_sorter(overflow->results);
	free(overflow->packed.ptr);
	free(overflow->last_group.ptr);
	*overflow = (Overflow){};
}
