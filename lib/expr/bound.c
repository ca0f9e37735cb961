/* Comparing text with a number, which is most often a constant: a *bound*. */
#include "expr/node.h"

enum { WORD_BYTES = sizeof(uint64_t) };

/* Of words, which wrap round. Round the circle come the less, the equal and the greater. */
typedef struct {
	uint64_t least, count;
} Arc;

/*
 * For each scale, the numbers that stand in the relation to a bound: by their units, and for those
 * of one word and no sign by their spelling, which orders as they do and is quicker to come by.
 */
typedef struct {
	Decimal number;
	Arc units[FX_SHORT_DIGITS + 1], spellings[WORD_BYTES];
} Bound;

/* Text is compared by its digits, of which it may have more than a Decimal. */
static bool
numeral_relates(const Node *node, Rows rows, size_t i, Text text, Decimal number)
{
	char digits[FX_DECIMAL_BYTES];
	Numeral a, b;

	if (fx_trim(text).len == 0)
		return false;

	const char *reason = fx_parse_numeral(text, &a);
	if (reason)
		fx_value_fault(rows, i, node->args[0], text, reason);
	if (reason || fx_is_null_decimal(number))
		return false;
	fx_parse_numeral(
	    (Text){ digits, (size_t)(fx_format_decimal(digits, number) - digits) }, &b);
	return fx_holds(node->mode, fx_compare_numerals(&a, &b));
}

void
fx_order_text_and_number(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	int relation = node->mode;

	for (size_t i = 0; i < rows.count; i++) {
		Decimal a, b = in[1].numbers[i];

		if (fx_parse_field_decimal(in[0].texts[i], &a) && !fx_is_null_decimal(b))
			out->truths[i] = fx_holds(relation, fx_compare_decimals(a, b));
		else
			out->truths[i] = numeral_relates(node, rows, i, in[0].texts[i], b);
	}
}

static inline bool
is_on(Arc arc, uint64_t word)
{
	return word - arc.least < arc.count;
}

/* Goes as far as the spellings serve, and returns how far that is. */
static size_t
order_spellings(const Bound *bound, const Text *texts, size_t count, bool *truths)
{
	size_t i = 0;

	for (; i < count && texts[i].len - 1 < WORD_BYTES; i++) {
		uint64_t word = fx_digit_word(texts[i], 0), others = fx_non_digits(word);
		int scale = 0;

		if (others && (!fx_is_one_point(word, others, &scale) || scale == 0))
			break;
		truths[i] = is_on(bound->spellings[scale], __builtin_bswap64(word));
	}
	return i;
}

/* The rare cells wait for a loop of their own, so that the others have no call and no spills. */
static void
order_text_and_bound(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	const Bound *bound = node->data;
	uint32_t rare[FX_VECTOR];
	size_t nrare = 0, count = rows.count;

	for (size_t i = order_spellings(bound, in->texts, count, out->truths); i < count; i++) {
		Decimal cell;

		if (fx_parse_field_decimal(in->texts[i], &cell))
			out->truths[i] = is_on(bound->units[cell.scale], (uint64_t)cell.units);
		else
			rare[nrare++] = (uint32_t)i;
	}
	for (const uint32_t *i = rare; i < rare + nrare; i++)
		out->truths[*i] = numeral_relates(node, rows, *i, in->texts[*i], bound->number);
}

/* The units of a number at a scale, or some past those of any short number. */
static int64_t
short_units(Decimal number, int scale, Rounding rounding)
{
	Units past = fx_powers_of_ten[FX_SHORT_DIGITS];
	Decimal rounded;

	if (fx_round(number, scale, rounding, &rounded) || rounded.units > past ||
	    rounded.units < -past)
		return (int64_t)(number.units < 0 ? -past : past);
	return (int64_t)rounded.units;
}

/*
 * Of the least number that has one and is not below this; if there is none, a word past them all.
 */
static uint64_t
spelling_of(int64_t units, int scale)
{
	uint64_t word = 0, rest = units > 0 ? (uint64_t)units : 0;

	for (int place = 0; place < WORD_BYTES; place++) {
		bool point = place == scale && scale > 0;

		word |= (point ? '.' ^ '0' : rest % 10) << 8 * place;
		rest /= point ? 1 : 10;
	}
	return rest > 0 ? INT64_MAX / 2 : word;
}

/* From where the equal begin, and the greater. */
static Arc
arc_of(int relation, uint64_t equal, uint64_t greater)
{
	const uint64_t far = INT64_MAX;
	uint64_t from = relation & FX_LESS ? far : relation & FX_EQUAL ? equal : greater;
	uint64_t to = relation & FX_GREATER ? far : relation & FX_EQUAL ? greater : equal;

	if (relation != FX_UNEQUAL)
		return (Arc){ from, to - from };
	return equal != greater ? (Arc){ greater, equal - greater } : (Arc){ far, UINT64_MAX };
}

void
fx_fix_bound(Compiler *c, Node *node)
{
	Bound *bound = fx_keep(c, sizeof *bound);

	bound->number = node->args[1]->number;
	for (int scale = 0; scale <= FX_SHORT_DIGITS; scale++) {
		int64_t equal = short_units(bound->number, scale, FX_CEILING);
		int64_t greater = short_units(bound->number, scale, FX_FLOOR) + 1;

		bound->units[scale] = arc_of(node->mode, (uint64_t)equal, (uint64_t)greater);
		if (scale < WORD_BYTES)
			bound->spellings[scale] = arc_of(
			    node->mode, spelling_of(equal, scale), spelling_of(greater, scale));
	}
	node->data = bound;
	node->step = order_text_and_bound;
	node->nargs = 1;
}
