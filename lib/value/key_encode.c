/*
 * text    each byte plus one (UTF-8 leaves room), then 0
 * number  its exponent; each digit plus one, in half a byte; then half a byte of 0. Every bit of
 *         a negative number is inverted. 1.10 and 11e-1 are the same.
 * date    five bytes of seconds; then 0, or 1 and four bytes of nanoseconds
 *
 * A descending key has every bit inverted. No first byte is 0x00 or 0xFF, so blanks stay last.
 */
#include <endian.h>
#include <stdlib.h>

#include "value/digits.h"
#include "value/doubt.h"

enum {
	ZERO = 0x80,
	TINY = 0x81, /* eight bytes of exponent follow this and VAST */
	NEAR = 58,   /* exponents no further from 0 are told by the first byte alone */
	UNIT = TINY + 1 + NEAR,
	VAST = UNIT + NEAR + 1,
	OVERHEAD = 16, /* the most by which an encoding outgrows its value */
	PATTERN_BITS = 6,
};

constexpr int64_t DATE_BIAS = INT64_C(1) << 39;

typedef uint8_t Bytes __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t Words __attribute__((vector_size(16)));

/* A short value with 1 for each digit and 0xFF after its end. Its pattern settles its type. */
typedef struct Pattern {
	Bytes halves[2];
} Pattern;

static const Bytes places = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

static inline bool
any(Bytes bytes)
{
	return ((Words)bytes)[0] | ((Words)bytes)[1];
}

/* These overshoot, into FX_SLACK. Each encoder returns the end of what it wrote. */

static inline void
invert(char *from, const char *end)
{
	for (; from < end; from += sizeof(Bytes))
		*(Bytes *)from = ~*(Bytes *)from;
}

static inline char *
put_number(char *to, uint64_t number, size_t nbytes)
{
	uint64_t word = htobe64(number << 8 * (sizeof word - nbytes));

	memcpy(to, &word, sizeof word);
	return to + nbytes;
}

static inline char *
encode_text(char *to, Text value, bool descending)
{
	uint8_t flip = descending ? UINT8_MAX : 0;

	for (size_t at = 0; at < value.len; at += sizeof(Bytes))
		*(Bytes *)(to + at) = (*(const Bytes *)(value.ptr + at) + 1) ^ flip;
	to[value.len] = (char)flip;
	return to + value.len + 1;
}

static char *
encode_numeral(char *start, const Numeral *numeral)
{
	Text head = numeral->head, tail = numeral->tail;
	size_t ndigits = head.len + tail.len;
	char *to = start;

	if (ndigits == 0)
		return put_number(to, ZERO, 1);
	if (numeral->exponent >= -NEAR && numeral->exponent <= NEAR) {
		*to++ = (char)(UNIT + numeral->exponent);
	} else {
		*to++ = (char)(numeral->exponent < 0 ? TINY : VAST);
		to = put_number(to, (uint64_t)numeral->exponent, 8);
	}
	for (size_t i = 0; i < ndigits; i++) {
		int half = (i < head.len ? head.ptr[i] : tail.ptr[i - head.len]) - '0' + 1;

		if (i % 2 == 0)
			*to = (char)(half << 4);
		else
			*to++ |= (char)half;
	}
	if (ndigits % 2 == 0)
		*to = 0;
	if (numeral->negative)
		invert(start, to + 1);
	return to + 1;
}

/* One to eight digits and points as half a byte each, from the top of 32 bits. A point is 14. */
static inline bool
close_up(const char *text, size_t len, uint64_t *halves)
{
	const uint64_t each = UINT64_MAX / 0xFF;
	uint64_t word;

	memcpy(&word, text, sizeof word);
	word = (be64toh(word) ^ '0' * each) & UINT64_MAX << 8 * (8 - len);

	uint64_t not_digits = ((word + (0x80 - 10) * each) | word) >> 7 & each;
	if ((word ^ ('.' ^ '0') * each) & not_digits * 0xFF)
		return false;
	word &= 0x0F * each;
	word = (word | word >> 4) & 0x00FF00FF00FF00FF;
	word = (word | word >> 8) & 0x0000FFFF0000FFFF;
	*halves = (word | word >> 16) & UINT32_MAX;
	return true;
}

/*
 * The same as encode_numeral, without a loop, for the commonest spelling: up to 15 digits, perhaps
 * with a minus and a point. NULL for anything else, and for zero.
 */
[[gnu::always_inline]] static inline char *
encode_short_number(char *start, Text value, bool descending)
{
	const uint64_t ones = UINT64_MAX / 15;
	bool negative = *value.ptr == '-';
	size_t len = value.len - negative, nwhole = len;
	const char *text = value.ptr + negative;
	uint64_t high, low = 0;

	if (len == 0 || len > 15 || !close_up(text, fx_min(len, 8), &high) ||
	    (len > 8 && !close_up(text + 8, len - 8, &low)))
		return nullptr;

	uint64_t digits = high << 32 | low;
	uint64_t points = digits & digits << 1 & 8 * ones;
	if (points & (points - 1))
		return nullptr;
	if (points) {
		uint64_t after = 2 * points - 1;

		digits = (digits & ~after) | (digits << 4 & after);
		nwhole = (size_t)__builtin_clzll(points) / 4;
	}
	if (digits == 0)
		return nullptr;

	size_t nzeros = (size_t)__builtin_clzll(digits) / 4;
	size_t ndigits = 16 - nzeros - (size_t)__builtin_ctzll(digits) / 4;
	uint64_t sign = negative != descending ? UINT64_MAX : 0;

	*start = (char)((UNIT + nwhole - nzeros) ^ sign);
	put_number(start + 1, ((digits << 4 * nzeros) + (ones << 4 * (16 - ndigits))) ^ sign, 8);
	return start + 2 + ndigits / 2;
}

static char *
encode_date(char *to, Date date)
{
	to = put_number(to, (uint64_t)(date.seconds + DATE_BIAS), 5);
	*to++ = (char)(date.nanos > 0);
	return date.nanos > 0 ? put_number(to, date.nanos, 4) : to;
}

/* Sets the key's message, and returns NULL as an encoder that failed. */
static char *
refuse(Key *key, Text value, const char *reason)
{
	free(key->message);
	key->message =
	    fx_format("%.*s: %s %s", (int)key->name.len, key->name.ptr, fx_show(value), reason);
	return nullptr;
}

static char *
refuse_mix(Key *key, Text value)
{
	bool was_text = key->found == FX_KEY_TEXT;
	char *reason =
	    fx_format("is%s a number, but %s was%s; add :text to the key to order them all as text",
	        was_text ? "" : " not", key->first_shown, was_text ? " not" : "");

	refuse(key, value, reason);
	free(reason);
	return nullptr;
}

static inline Pattern
pattern_of(Text value, bool *has_digit)
{
	uint8_t len = (uint8_t)fx_min(value.len, sizeof(Pattern));
	Bytes digits = {};
	Pattern pattern;

	for (uint8_t i = 0; i < 2; i++) {
		Bytes text =
		    ((const Bytes *)value.ptr)[i] | (Bytes)(places + (uint8_t)(16 * i) >= len);
		Bytes is_digit = (Bytes)(text - '0' <= 9);

		pattern.halves[i] = (text & ~is_digit) | (is_digit & '1');
		digits |= is_digit;
	}
	*has_digit = any(digits);
	return pattern;
}

static inline Pattern *
place_of(const Key *key, Pattern pattern)
{
	Words mixed = (Words)pattern.halves[0] + ((Words)pattern.halves[1] << 1);

	return key->patterns +
	       ((mixed[0] + 3 * mixed[1]) * 0x9E3779B97F4A7C15 >> (64 - PATTERN_BITS));
}

/* To be sure that text is no number, date or amount takes long, so patterns are remembered. */
static inline bool
is_surely_text(const Key *key, Text value)
{
	bool has_digit;
	Pattern pattern = pattern_of(value, &has_digit);

	if (!has_digit)
		return (uint8_t)*value.ptr > ' ';

	if (value.len > sizeof pattern)
		return fx_starts_plainly(value);

	const Pattern *known = place_of(key, pattern);
	return !any(
	    (known->halves[0] ^ pattern.halves[0]) | (known->halves[1] ^ pattern.halves[1]));
}

/* Returns any doubt about a value that is no number. If there is none, its pattern may be kept. */
static const char *
check_text(Key *key, Text value)
{
	bool has_digit;
	Pattern pattern = pattern_of(value, &has_digit);
	bool plain =
	    value.len <= sizeof pattern && !fx_doubt((Text){ (char *)&pattern, value.len });
	const char *doubt = plain ? nullptr : fx_doubt(value);

	if (!doubt)
		doubt = fx_doubt_spelling(&key->spelling, value);
	if (!doubt && plain && key->patterns && !fx_has_utc_offset(value))
		*place_of(key, pattern) = pattern;
	return doubt;
}

static char *
encode_untyped(char *to, Key *key, Text value)
{
	Numeral numeral;
	KeyType type = fx_scan_numeral(value, &numeral) ? FX_KEY_NUMBER : FX_KEY_TEXT;
	const char *doubt = type == FX_KEY_TEXT ? check_text(key, value) : nullptr;

	if (doubt)
		return refuse(key, value, doubt);
	if (key->found == FX_KEY_UNTYPED) {
		key->found = type;
		key->first_shown = fx_string(fx_text(fx_show(value)));
		if (type == FX_KEY_TEXT)
			key->patterns = fx_alloc(1 << PATTERN_BITS, sizeof(Pattern));
	}
	if (type != key->found)
		return refuse_mix(key, value);
	return type == FX_KEY_TEXT ? encode_text(to, value, false) : encode_numeral(to, &numeral);
}

static char *
encode_ascending(char *to, Key *key, Text value)
{
	const char *reason;
	Numeral numeral;
	Date date;

	if (key->type == FX_KEY_UNTYPED)
		return encode_untyped(to, key, value);
	if (key->type == FX_KEY_NUMBER)
		return (reason = fx_parse_numeral(value, &numeral)) ? refuse(key, value, reason)
		                                                    : encode_numeral(to, &numeral);
	reason =
	    key->format ? fx_parse_date(key->format, value, &date) : fx_parse_iso(value, &date);
	return reason ? refuse(key, value, reason) : encode_date(to, date);
}

/* Any value but an empty one, the slow way. */
[[gnu::noinline]] static char *
encode_any(char *to, Key *key, Text value)
{
	if (key->type == FX_KEY_UNTYPED && fx_trim(value).len == 0)
		return put_number(to, (uint8_t)FX_BLANK_KEY, 1);

	char *end = encode_ascending(to, key, value);
	if (end && key->descending)
		invert(to, end);
	return end;
}

[[gnu::always_inline]] static inline char *
encode(char *to, Key *key, Text value)
{
	char *end = nullptr;

	if (value.len == 0)
		end = put_number(to, (uint8_t)FX_BLANK_KEY, 1);
	else if (key->type == FX_KEY_NUMBER || key->found == FX_KEY_NUMBER)
		end = encode_short_number(to, value, key->descending);
	else if (key->type == FX_KEY_TEXT ||
	         (key->found == FX_KEY_TEXT && is_surely_text(key, value)))
		end = encode_text(to, value, key->descending);
	return end ? end : encode_any(to, key, value);
}

const char *
fx_encode_key(Key *key, Text value, Buffer *buf)
{
	char *end = encode(fx_reserve(buf, value.len + OVERHEAD), key, value);

	if (!end)
		return key->message;
	buf->len = (size_t)(end - buf->ptr);
	return nullptr;
}

const Text *
fx_encode_rows(Keys *keys, const Batch *rows)
{
	const Batch batch = *rows;
	Key *first = keys->at, *last = first + keys->count - 1;
	bool alone = first == last && !first->descending; /* text is then its own encoding */
	size_t longest = alone || keys->abridged ? FX_BLOCK : SIZE_MAX, room = 0;

	for (const Key *key = first; key <= last; key++)
		for (size_t row = 0; row < batch.nrows; row++)
			room += fx_field(&batch, row, key->col).len + OVERHEAD;

	Text *encodings = keys->rows =
	    fx_grow(keys->rows, &keys->rows_cap, batch.nrows, sizeof *keys->rows);
	char *to = fx_reserve(&keys->encoded, room);

	for (size_t row = 0; row < batch.nrows; row++) {
		const char *start = to;
		Text value = {};

		for (Key *key = first; key <= last; key++) {
			Text field = fx_field(&batch, row, key->col);

			value = field.len > longest ? fx_abridged_value(key, field, batch.scratch)
			        : batch.escaped     ? fx_unescape(field, batch.scratch)
			                            : field;
			if (!(to = encode(to, key, value)))
				fx_die_at(fx_origin(rows, row), "%s", key->message);
		}
		if (!alone || !fx_is_text_key(first) || *start == FX_BLANK_KEY)
			/* A final 0 settles no order, since nothing follows it. */
			encodings[row] = (Text){ start, (size_t)(to - start) - (to[-1] == 0) };
		else if (value.len > FX_SURE_KEY && !keys->abridged)
			encodings[row] = fx_value(rows, row, first->col);
		else
			encodings[row] = value;
	}
	return encodings;
}
