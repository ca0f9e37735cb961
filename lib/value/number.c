/* Plain numbers as text: reading, comparing and writing them. */
#include "value/characters.h"
#include "value/digits.h"

enum { MAX_EXPONENT_DIGITS = 18, EIGHT_DIGITS = 100000000 };

#define PAIRS(tens) \
	tens, '0', tens, '1', tens, '2', tens, '3', tens, '4', tens, '5', tens, '6', tens, '7', \
	    tens, '8', tens, '9'

const char fx_digit_pairs[200] = { PAIRS('0'), PAIRS('1'), PAIRS('2'), PAIRS('3'), PAIRS('4'),
	PAIRS('5'), PAIRS('6'), PAIRS('7'), PAIRS('8'), PAIRS('9') };

static bool
take_sign(Text *text)
{
	return !fx_take_byte(text, '+') && fx_take_byte(text, '-');
}

static void
drop_leading_zeros(Text *digits)
{
	while (fx_take_byte(digits, '0'))
		;
}

static void
drop_trailing_zeros(Text *digits)
{
	while (digits->len > 0 && digits->ptr[digits->len - 1] == '0')
		digits->len--;
}

static bool
take_exponent(Text *text, int64_t *exponent)
{
	*exponent = 0;
	if (!fx_take_byte(text, 'e') && !fx_take_byte(text, 'E'))
		return true;

	bool negative = take_sign(text);
	Text digits = fx_take_digits(text);
	Units units = 0;

	if (digits.len == 0 || digits.len > MAX_EXPONENT_DIGITS)
		return false;
	fx_extend_units(&units, digits);
	*exponent = (int64_t)(negative ? -units : units);
	return true;
}

bool
fx_scan_numeral(Text text, Numeral *numeral)
{
	if ((text = fx_trim(text)).len == 0)
		return false;

	bool negative = take_sign(&text);
	Text head = fx_take_digits(&text);
	Text tail = fx_take_byte(&text, '.') ? fx_take_digits(&text) : FX_TEXT("");
	int64_t exponent;

	if (head.len + tail.len == 0 || !take_exponent(&text, &exponent) || text.len > 0)
		return false;

	int64_t scale = (int64_t)tail.len - exponent;
	drop_leading_zeros(&head);
	if (head.len == 0)
		drop_leading_zeros(&tail);
	exponent = (int64_t)(head.len + tail.len) - scale;
	drop_trailing_zeros(&tail);
	if (tail.len == 0)
		drop_trailing_zeros(&head);

	bool zero = head.len + tail.len == 0;
	*numeral = (Numeral){ negative && !zero, zero ? 0 : exponent, head, tail, scale };
	return true;
}

const char *
fx_parse_numeral(Text text, Numeral *numeral)
{
	Decimal amount;

	if (fx_scan_numeral(text, numeral))
		return nullptr;

	bool by_point = !fx_parse_money(text, '.', &amount);
	bool by_comma = !fx_parse_money(text, ',', &amount);
	if (by_point && by_comma && memchr(text.ptr, ',', text.len))
		return "is not a plain number; read it with money(x), or with money(x, \",\") if that "
		       "is a decimal comma (in a layout: money or money,)";
	if (by_point)
		return "is not a plain number; read it with money(x) (in a layout: money)";
	if (by_comma)
		return "is not a plain number; read a decimal comma with money(x, \",\") (in a "
		       "layout: money,)";
	return "is not a number";
}

const char *
fx_parse_any_decimal(Text text, Decimal *number)
{
	Numeral n;
	const char *reason = fx_parse_numeral(text, &n);

	if (reason)
		return reason;

	int64_t ndigits = (int64_t)(n.head.len + n.tail.len), scale = n.scale > 0 ? n.scale : 0;
	if (n.exponent + scale > FX_DIGITS || scale > FX_DIGITS) {
		/* Zeros that end the fraction may go, if that makes it fit. */
		scale = ndigits > n.exponent ? ndigits - n.exponent : 0;
		if (n.exponent + scale > FX_DIGITS || scale > FX_DIGITS)
			return FX_TOO_LONG;
	}

	Units units = 0;
	fx_extend_units(&units, n.head);
	fx_extend_units(&units, n.tail);
	units *= fx_powers_of_ten[n.exponent + scale - ndigits];
	*number = (Decimal){ n.negative ? -units : units, (int)scale };
	return nullptr;
}

static char
digit_at(const Numeral *n, size_t at)
{
	return at < n->head.len ? n->head.ptr[at] : n->tail.ptr[at - n->head.len];
}

static int
compare_magnitudes(const Numeral *a, const Numeral *b)
{
	size_t na = a->head.len + a->tail.len, nb = b->head.len + b->tail.len;

	if (na > 0 && nb > 0 && a->exponent != b->exponent)
		return a->exponent < b->exponent ? -1 : 1;
	for (size_t at = 0; at < fx_min(na, nb); at++)
		if (digit_at(a, at) != digit_at(b, at))
			return digit_at(a, at) < digit_at(b, at) ? -1 : 1;
	return (na > nb) - (na < nb);
}

int
fx_compare_numerals(const Numeral *a, const Numeral *b)
{
	if (a->negative != b->negative)
		return a->negative ? -1 : 1;
	return a->negative ? compare_magnitudes(b, a) : compare_magnitudes(a, b);
}

/* A digit from 0 to 9 in each byte, the first in the lowest: halves, quarters and then eighths. */
static inline uint64_t
eight_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007F;
	uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000F;

	return tens | (twos - 10 * tens) << 8;
}

/* Writes eight bytes: all the digits but the first `skipped`. Returns the end of those. */
static inline char *
write_digits(char *to, uint64_t digits, int skipped)
{
	digits = htole64(digits >> 8 * skipped | FX_EACH_BYTE('0'));
	memcpy(to, &digits, sizeof digits);
	return to + 8 - skipped;
}

static inline int
leading_zeros(uint64_t digits, int most)
{
	return __builtin_ctzll(digits | 1ULL << 8 * most) / 8;
}

/* Up to sixteen digits and seven decimals. */
FX_INLINE char *
format_short(char *to, uint64_t units, int scale)
{
	uint64_t low = eight_digits((uint32_t)(units % EIGHT_DIGITS));

	if (units < EIGHT_DIGITS) {
		to = write_digits(to, low, leading_zeros(low, 7 - scale));
	} else {
		uint64_t high = eight_digits((uint32_t)(units / EIGHT_DIGITS));

		to = write_digits(write_digits(to, high, leading_zeros(high, 7)), low, 0);
	}
	if (scale == 0)
		return to;
	to[-scale] = '.';
	return write_digits(to - scale + 1, low, 8 - scale);
}

[[gnu::noinline]] static char *
format_long(char *to, Magnitude units, int scale)
{
	const uint64_t chunk = (uint64_t)EIGHT_DIGITS * EIGHT_DIGITS;
	char digits[3 * 16], *from = digits + sizeof digits;
	const char *point = from - scale;

	do {
		Magnitude rest = units < chunk ? 0 : units / chunk;
		uint64_t part = (uint64_t)(units - rest * chunk);

		write_digits(from -= 8, eight_digits((uint32_t)(part % EIGHT_DIGITS)), 0);
		write_digits(from -= 8, eight_digits((uint32_t)(part / EIGHT_DIGITS)), 0);
		units = rest;
	} while (units > 0 || from >= point);
	while (from < point - 1 && *from == '0')
		from++;
	to = mempcpy(to, from, (size_t)(point - from));
	*to = '.';
	return scale > 0 ? mempcpy(to + 1, point, (size_t)scale) : to;
}

FX_INLINE char *
format_decimal(char *to, Decimal number)
{
	Magnitude sign = -(Magnitude)(number.units < 0);
	Magnitude units = ((Magnitude)number.units ^ sign) - sign;

	*to = '-';
	to += number.units < 0;
	if (units < (uint64_t)EIGHT_DIGITS * EIGHT_DIGITS && number.scale < 8)
		return format_short(to, (uint64_t)units, number.scale);
	return format_long(to, units, number.scale);
}

char *
fx_format_decimal(char *to, Decimal number)
{
	return format_decimal(to, number);
}

void
fx_decimal_texts(const Decimal *numbers, size_t count, Text *texts, Arena *arena)
{
	char *to = fx_arena_room(arena, count * FX_DECIMAL_BYTES);

	for (size_t i = 0; i < count; i++) {
		char *start = fx_is_null_decimal(numbers[i]) ? nullptr : to;

		if (start)
			to = format_decimal(to, numbers[i]);
		texts[i] = (Text){ start, start ? (size_t)(to - start) : 0 };
	}
	fx_arena_take(arena, to);
}

Text
fx_decimal_text(Decimal number, Arena *arena)
{
	char *start = fx_arena_room(arena, FX_DECIMAL_BYTES);

	return fx_arena_take(arena, fx_format_decimal(start, number));
}
