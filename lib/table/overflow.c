/*
 * A member's key is a label, its group and its rank; its data is its place and then its own data.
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
fx_overflow_put(Overflow *overflow, Member member)
{
	Buffer *packed = &overflow->packed;

	if (!overflow->members)
		overflow->members = fx_sorter(fx_budget() / 2);
	packed->len = 0;
	append_number(packed, fx_hash(member.group) << 32 | member.group.len);
	fx_append(packed, member.group);
	fx_append(packed, member.rank);

	size_t key_len = packed->len;
	append_number(packed, member.place);
	fx_append(packed, member.data);
	fx_sorter_put(overflow->members, (Item){ { packed->ptr, key_len },
	                                     fx_slice(fx_contents(packed), key_len, packed->len) });
}

bool
fx_overflow_next(Overflow *overflow, Member *member)
{
	Item item;

	if (!overflow->members || !fx_sorter_next(overflow->members, &item)) {
		fx_free_sorter(overflow->members);
		overflow->members = NULL;
		return false;
	}

	Text labelled = { item.key.ptr, NUMBER + (uint32_t)fx_load_ordered(item.key.ptr) };
	*member = (Member){
		.group = fx_slice(labelled, NUMBER, labelled.len),
		.rank = fx_slice(item.key, labelled.len, item.key.len),
		.place = fx_load_ordered(item.data.ptr),
		.data = fx_slice(item.data, NUMBER, item.data.len),
		.opens_group = !fx_equal(labelled, fx_contents(&overflow->last_group)),
	};
	if (member->opens_group) {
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
	fx_sorter_put(overflow->results, (Item){ { key, NUMBER - 1 }, result });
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
	fx_free_sorter(overflow->members);
	fx_free_sorter(overflow->results);
	free(overflow->packed.ptr);
	free(overflow->last_group.ptr);
	*overflow = (Overflow){ 0 };
}
