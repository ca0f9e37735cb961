/* Plain numbers as text: reading, comparing and writing them. */
#include "value/digits.h"

enum { MAX_EXPONENT_DIGITS = 18, CHUNK_DIGITS = 18 };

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
		return NULL;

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
	return NULL;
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

/* Writes the last `n` digits of a value so that they end at `end`, and returns the others. */
static inline uint64_t
write_digits(char *end, uint64_t value, int n)
{
	for (; n >= 2; n -= 2, value /= 100)
		fx_write_pair(end -= 2, (unsigned)(value % 100));
	if (n == 0)
		return value;
	end[-1] = (char)('0' + value % 10);
	return value / 10;
}

static char *
format_short(char *to, uint64_t units, int scale)
{
	int guess = (64 - __builtin_clzll(units | 1)) * 1233 >> 12; /* 1233/4096 is log10(2) */
	int ndigits = guess + (units >= (uint64_t)fx_powers_of_ten[guess]);
	int nwhole = ndigits > scale ? ndigits - scale : 1;
	char *point = to + nwhole;

	*point = '.';
	write_digits(point, write_digits(point + 1 + scale, units, scale), nwhole);
	return scale > 0 ? point + 1 + scale : point;
}

static char *
format_long(char *to, Units units, int scale)
{
	char digits[3 * CHUNK_DIGITS];
	const char *from = digits, *point = digits + sizeof digits - scale;
	const Units chunk = fx_powers_of_ten[CHUNK_DIGITS];

	for (char *end = digits + sizeof digits; end > digits; end -= CHUNK_DIGITS) {
		Units rest = units < chunk ? 0 : units / chunk;

		write_digits(end, (uint64_t)(units - rest * chunk), CHUNK_DIGITS);
		units = rest;
	}
	while (from < point - 1 && *from == '0')
		from++;
	to = mempcpy(to, from, (size_t)(point - from));
	*to = '.';
	return scale > 0 ? mempcpy(to + 1, point, (size_t)scale) : to;
}

char *
fx_format_decimal(char *to, Decimal number)
{
	Units units = number.units < 0 ? -number.units : number.units;

	*to = '-';
	to += number.units < 0;
	if (units <= UINT64_MAX)
		return format_short(to, (uint64_t)units, number.scale);
	return format_long(to, units, number.scale);
}

Text
fx_decimal_text(Decimal number, Arena *arena)
{
	char *start = fx_arena_room(arena, FX_DECIMAL_BYTES);

	return fx_arena_take(arena, fx_format_decimal(start, number));
}
