/* Private to lib/value: the small facts about digits that numbers and dates share. */
#ifndef FX_DIGITS_H
#define FX_DIGITS_H

#include "value/arena.h"
#include "value/decimal.h"

#define FX_TOO_LONG "has more than 38 digits"

__extension__ typedef unsigned __int128 Magnitude;

extern const char fx_digit_pairs[200];

static inline bool
fx_is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static inline bool
fx_is_letter(char byte)
{
	return (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
}

static inline char *
fx_write_pair(char *to, unsigned below_100)
{
	memcpy(to, fx_digit_pairs + 2 * (size_t)below_100, 2);
	return to + 2;
}

/* Each takes something off the front of a text, if it is there. */

static inline bool
fx_take_byte(Text *text, char byte)
{
	if (text->len == 0 || *text->ptr != byte)
		return false;
	text->ptr++, text->len--;
	return true;
}

static inline Text
fx_take_bytes(Text *text, size_t len)
{
	Text taken = { text->ptr, len };

	*text = fx_slice(*text, len, text->len);
	return taken;
}

static inline Text
fx_take_digits(Text *text)
{
	size_t len = 0;

	while (len < text->len && fx_is_digit(text->ptr[len]))
		len++;
	return fx_take_bytes(text, len);
}

/* Puts digits after those that *units has. False if that would pass 38. */
static inline bool
fx_extend_units(Units *units, Text digits)
{
	for (size_t at = 0; at < digits.len; at++) {
		if (*units >= fx_powers_of_ten[FX_DIGITS - 1])
			return false;
		*units = 10 * *units + (digits.ptr[at] - '0');
	}
	return true;
}

/* fx_parse_numeral, without the cost of a reason. */
bool fx_scan_numeral(Text, Numeral *);

#endif
