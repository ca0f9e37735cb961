/*
 * Exact decimals of up to 38 digits. A function that can fail returns a *reason*, or NULL if all is
 * well. A reason is a lasting string that reads on from the value: "x" is not a number.
 */
#ifndef FX_DECIMAL_H
#define FX_DECIMAL_H

#include <endian.h>

#include "stream/memory.h"

enum {
	FX_DIGITS = 38,
	FX_SHORT_DIGITS = 18,
	FX_DECIMAL_BYTES = 48, /* room for fx_format_decimal */
};

__extension__ typedef __int128 Units __attribute__((aligned(8)));

/* units / 10^scale, with |units| < 10^38 and scale from 0 to 38. 1.10 keeps its scale of 2. */
typedef struct {
	Units units;
	int scale;
} Decimal;

#define FX_NULL_DECIMAL ((Decimal){ 0, -1 }) /* for holding only: no function here takes it */

static inline bool
fx_is_null_decimal(Decimal number)
{
	return number.scale < 0;
}

/* Whether sums and products of two such cannot overflow. */
static inline bool
fx_is_small(Decimal number)
{
	return number.units == (int64_t)number.units;
}

/* Reading. A number may have a sign, a bare point, an exponent and spaces around it. */

const char *fx_parse_any_decimal(Text, Decimal *);

/* Only the commonest spelling: up to 18 digits, perhaps with a minus and a point. */
static inline bool
fx_parse_short_decimal(Text text, Decimal *number)
{
	if (text.len - 1 >= 19)
		return false;

	bool negative = *text.ptr == '-';
	size_t point = 0; /* the offset after it */
	uint64_t units = 0;

	for (size_t at = negative; at < text.len; at++) {
		unsigned digit = (unsigned)(uint8_t)text.ptr[at] - '0';

		if (digit <= 9)
			units = 10 * units + digit;
		else if (text.ptr[at] == '.' && !point)
			point = at + 1;
		else
			return false;
	}
	if (text.len - negative - (point > 0) - 1 >= FX_SHORT_DIGITS)
		return false;
	number->units = negative ? -(int64_t)units : (int64_t)units;
	number->scale = point ? (int)(text.len - point) : 0;
	return true;
}

/*
 * Of 1 to 8 bytes that FX_SLACK follows, each less '0', with the last in the top byte. They are
 * read as one word, since a loop would spend most of its time on mispredicting their number.
 */
FX_INLINE uint64_t
fx_digit_word(Text text, size_t skipped)
{
	uint64_t word;

	memcpy(&word, text.ptr, sizeof word);
	return (le64toh(word) ^ 0x0101010101010101U * '0') >>
	       8 * skipped << (64 - 8 * (text.len - skipped)) % 64;
}

/* The top bit of each of its bytes that is no digit. */
FX_INLINE uint64_t
fx_non_digits(uint64_t word)
{
	const uint64_t ones = 0x0101010101010101;

	return ((word + ones * (0x80 - 10)) | word) & ones * 0x80;
}

/* Whether those, of which there are some, are one point. It puts how many bytes follow that. */
FX_INLINE bool
fx_is_one_point(uint64_t word, uint64_t others, int *scale)
{
	unsigned point = (unsigned)__builtin_ctzll(others) - 7;

	*scale = (int)(7 - point / 8);
	return !(others & (others - 1)) && (uint8_t)(word >> point) == ('.' ^ '0');
}

/* As fx_parse_short_decimal, for 1 to 8 bytes that FX_SLACK follows. */
FX_INLINE bool
fx_parse_word_decimal(Text text, int64_t *units, int *scale)
{
	uint64_t negative = *text.ptr == '-';
	uint64_t word = fx_digit_word(text, negative), others = fx_non_digits(word);

	*scale = 0;
	if (others) {
		if (!fx_is_one_point(word, others, scale) || text.len == negative + 1)
			return false;
		word = (word & -(others << 1)) | (word & ((others >> 7) - 1)) << 8;
	}
	word = (word * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FF;
	word = (word * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFF;
	word = (word * (10000ULL << 32 | 1)) >> 32;
	*units = (int64_t)((word ^ -negative) + negative);
	return text.len > negative;
}

/* As fx_parse_short_decimal, for text that FX_SLACK follows. */
FX_INLINE bool
fx_parse_field_decimal(Text text, Decimal *number)
{
	Decimal longer; /* so that the caller's own need not be in memory */
	int64_t units;

	if (text.len - 1 < sizeof units) {
		if (!fx_parse_word_decimal(text, &units, &number->scale))
			return false;
	} else if (fx_parse_short_decimal(text, &longer)) {
		units = (int64_t)longer.units;
		number->scale = longer.scale;
	} else {
		return false;
	}
	number->units = units;
	return true;
}

static inline const char *
fx_parse_decimal(Text text, Decimal *number)
{
	return fx_parse_short_decimal(text, number) ? nullptr : fx_parse_any_decimal(text, number);
}

/* $1,234.50, (30.00), 30.00- and 30.00CR. With a `point` of ',' it reads 1.234,50. */
const char *fx_parse_money(Text, char point, Decimal *);

/* Digits with `places` implied decimals, and perhaps a sign, at either end or overpunched. */
const char *fx_parse_implied(Text, int places, Decimal *);

/*
 * A number of any length, taken apart: 0.DIGITS times 10^exponent. Its digits are `head` and then
 * `tail`, without zeros at either end. Zero has no digits, sign or exponent.
 */
typedef struct {
	bool negative;
	int64_t exponent;
	Text head, tail;
	int64_t scale; /* decimals as written, less the written exponent */
} Numeral;

const char *fx_parse_numeral(Text, Numeral *);
int fx_compare_numerals(const Numeral *, const Numeral *);

/* Whether text that is no number is an amount to fx_parse_money, with either point. */
bool fx_looks_like_money(Text);

/* Writing: plain digits, with as many decimals as the scale. */

char *fx_format_decimal(char *to, Decimal); /* returns the end */

static inline void
fx_append_decimal(Buffer *buf, Decimal number)
{
	buf->len =
	    (size_t)(fx_format_decimal(fx_reserve(buf, FX_DECIMAL_BYTES), number) - buf->ptr);
}

Text fx_decimal_text(Decimal, Arena *);
void fx_decimal_texts(const Decimal *, size_t count, Text *, Arena *); /* NULL gives NULL */

/* Arithmetic. Its reasons read on from the name of the result: the sum has more than 38 digits. */

extern const Units fx_powers_of_ten[FX_DIGITS + 1];

/* Brings two numbers to one scale, if they are so small that they can then be added. */
FX_INLINE bool
fx_align_small(Decimal *a, Decimal *b)
{
	int scale = a->scale > b->scale ? a->scale : b->scale;

	if (!fx_is_small(*a) || !fx_is_small(*b) || 2 * scale - a->scale - b->scale > 18)
		return false;
	if (a->scale != b->scale) {
		a->units = (Units)(int64_t)a->units * (int64_t)fx_powers_of_ten[scale - a->scale];
		b->units = (Units)(int64_t)b->units * (int64_t)fx_powers_of_ten[scale - b->scale];
		a->scale = b->scale = scale;
	}
	return true;
}

/* In parts, which travel in registers. */
int fx_compare_any_decimals(Units, int scale, Units, int other_scale);
const char *fx_add_any(Decimal, Decimal, Decimal *sum);
const char *fx_multiply_any(Decimal, Decimal, Decimal *product);

FX_INLINE int
fx_compare_decimals(Decimal a, Decimal b)
{
	if (!fx_align_small(&a, &b))
		return fx_compare_any_decimals(a.units, a.scale, b.units, b.scale);

	/* By halves, since compilers branch to compare 128 bits, and the outcome is a toss-up. */
	Units difference = a.units - b.units;
	int64_t high = (int64_t)(difference >> 64);
	return (int)(high >> 63) | ((high | (int64_t)difference) != 0);
}

FX_INLINE const char *
fx_add(Decimal a, Decimal b, Decimal *sum)
{
	if (!fx_align_small(&a, &b))
		return fx_add_any(a, b, sum);
	*sum = (Decimal){ a.units + b.units, a.scale };
	return nullptr;
}

static inline const char *
fx_subtract(Decimal a, Decimal b, Decimal *difference)
{
	return fx_add(a, (Decimal){ -b.units, b.scale }, difference);
}

static inline const char *
fx_multiply(Decimal a, Decimal b, Decimal *product)
{
	if (a.scale + b.scale > FX_DIGITS || !fx_is_small(a) || !fx_is_small(b))
		return fx_multiply_any(a, b, product);
	*product = (Decimal){ (Units)(int64_t)a.units * (int64_t)b.units, a.scale + b.scale };
	return nullptr;
}

/*
 * The one inexact operation. A quotient is carried to 16 decimals, or to 16 significant digits if
 * that is further, as far as 38 digits allow, and rounded half away from zero. It keeps at least
 * the decimals of the dividend, and no other trailing zeros: 10.00 / 4 is 2.50.
 */
const char *fx_divide(Decimal, Decimal, Decimal *quotient);
const char *fx_remainder(Decimal, Decimal, Decimal *remainder); /* with the dividend's sign */

typedef enum { FX_HALF_AWAY, FX_FLOOR, FX_CEILING } Rounding;

/* To exactly `places` decimals, from -38 to 38: -2 is to hundreds. */
const char *fx_round(Decimal, int places, Rounding, Decimal *rounded);

bool fx_whole_number(Decimal, int64_t *); /* false if it has a fraction or does not fit */

#endif
