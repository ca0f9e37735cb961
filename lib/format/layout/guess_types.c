#include <stdlib.h>

#include "format/layout/guess.h"

/* The likelier first. Those up to LAST_NUMBER never disagree with a later one. */
static const char *const candidates[] = { "int", "number", "money", "money,", "date",
	"date %d/%m/%Y", "date %m/%d/%Y", "date %Y/%m/%d", "date %d.%m.%Y", "date %d-%m-%Y",
	"date %m-%d-%Y", "date %d-%b-%Y", "date %d %b %Y", "date %b %d, %Y", "date %d/%m/%Y %H:%M",
	"date %m/%d/%Y %H:%M", "date %d/%m/%Y %H:%M:%S", "date %m/%d/%Y %H:%M:%S",
	"date %d.%m.%Y %H:%M", "date %d.%m.%Y %H:%M:%S" };

enum { LAST_NUMBER = 1, INT = 1, NUMERIC = 0xF, ALL = (1 << FX_COUNT(candidates)) - 1 };

static Type
make_type(const char *words)
{
	size_t len = strcspn(words, " ");
	Type type = fx_type_named((Text){ words, len });

	if (words[len])
		fx_set_type_argument(&type, fx_text(words + len + 1));
	return type;
}

/* Such as 007: a code, which should not compare equal to 7. */
static bool
has_leading_zero(Text value)
{
	return value.len > 1 && value.ptr[0] == '0' && value.ptr[1] >= '0' && value.ptr[1] <= '9';
}

/* Returns those of the candidates, a bit for each, that take the value. */
static unsigned
narrow(unsigned left, const Type *types, Text value, Arena *arena)
{
	if (has_leading_zero(value))
		left &= ~(unsigned)NUMERIC;
	if (memchr(value.ptr, '.', value.len)) /* 5.00 is whole, but the next may be 5.25 */
		left &= ~(unsigned)INT;
	for (unsigned rest = left; rest; rest &= rest - 1) {
		int nth = __builtin_ctz(rest);
		Text converted = value;

		if (fx_convert(&types[nth], &converted, arena))
			left &= ~(1U << nth);
	}
	return left;
}

static void
choose(TypeGuess *guess, unsigned left)
{
	unsigned others = left & (left - 1);

	guess->type = left && guess->example ? candidates[__builtin_ctz(left)] : "text";
	if (others && guess->example && __builtin_ctz(left) > LAST_NUMBER)
		guess->rival = candidates[__builtin_ctz(others)];
}

TypeGuess *
fx_guess_types(Reader *reader)
{
	size_t ncols = reader->header.ncols;
	TypeGuess *guesses = fx_alloc(ncols, sizeof *guesses);
	unsigned *left = fx_alloc(ncols, sizeof *left);
	Type types[FX_COUNT(candidates)];

	for (size_t i = 0; i < FX_COUNT(types); i++)
		types[i] = make_type(candidates[i]);
	for (size_t col = 0; col < ncols; col++)
		left[col] = ALL;
	for (Batch batch; fx_read(reader, &batch);) {
		fx_count_accepted(memchr(batch.keep, true, batch.nrows) != nullptr);
		for (size_t col = 0; col < ncols; col++) {
			for (size_t row = 0; row < batch.nrows && left[col]; row++) {
				Text value = fx_trim(fx_value(&batch, row, col));

				if (!batch.keep[row] || value.len == 0)
					continue;
				if (!guesses[col].example)
					guesses[col].example = fx_format("%s", fx_show(value));
				left[col] = narrow(left[col], types, value, batch.scratch);
			}
		}
	}
	for (size_t col = 0; col < ncols; col++)
		choose(&guesses[col], left[col]);
	for (size_t i = 0; i < FX_COUNT(types); i++)
		fx_free_type(&types[i]);
	free(left);
	return guesses;
}
