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

#include "value/decimal.h"
#include "value/key.h"

enum {
	ZERO = 0x80,
	TINY = 0x81, /* eight bytes of exponent follow this and VAST */
	NEAR = 58,   /* exponents no further from 0 are told by the first byte alone */
	UNIT = TINY + 1 + NEAR,
	VAST = UNIT + NEAR + 1,
	OVERHEAD = 16, /* the most by which an encoding outgrows its value */
};

#define DATE_BIAS (INT64_C(1) << 39)

typedef uint8_t Bytes __attribute__((vector_size(16), aligned(1), may_alias));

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
encode_text(char *to, Text value)
{
	for (size_t at = 0; at < value.len; at += sizeof(Bytes))
		*(Bytes *)(to + at) = *(const Bytes *)(value.ptr + at) + 1;
	to[value.len] = 0;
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

static char *
encode_date(char *to, Date date)
{
	to = put_number(to, (uint64_t)(date.seconds + DATE_BIAS), 5);
	*to++ = (char)(date.nanos > 0);
	return date.nanos > 0 ? put_number(to, date.nanos, 4) : to;
}

/* Sets the key's message, and returns NULL as an encoder that failed. */
static char *
refuse(Key *key, Text value, const char *reason, const char *cure)
{
	free(key->message);
	key->message = fx_format(
	    "%.*s: %s %s%s", (int)key->name.len, key->name.ptr, fx_show(value), reason, cure);
	return NULL;
}

static char *
refuse_mix(Key *key, Text value)
{
	char *reason = fx_format(key->found == FX_KEY_TEXT ? "is a number, but %s was not"
	                                                   : "is not a number, but %s was",
	    key->first_shown);

	refuse(key, value, reason, "; add :text to the key to order them all as text");
	free(reason);
	return NULL;
}

static char *
encode_untyped(char *to, Key *key, Text value)
{
	Numeral numeral;
	KeyType type = fx_parse_numeral(value, &numeral) ? FX_KEY_TEXT : FX_KEY_NUMBER;

	if (type == FX_KEY_TEXT && fx_looks_like_date(value))
		return refuse(key, value, "looks like a date that does not order as text",
		    "; add its format to the key, as in :date=%d/%m/%Y, or else :text");
	if (type == FX_KEY_TEXT && fx_looks_like_money(value))
		return refuse(key, value, "looks like an amount that does not order as text",
		    "; convert it with money(), or else add :text to the key");
	if (key->found == FX_KEY_UNTYPED) {
		key->found = type;
		key->first_shown = fx_string(fx_text(fx_show(value)));
	}
	if (type != key->found)
		return refuse_mix(key, value);
	return type == FX_KEY_TEXT ? encode_text(to, value) : encode_numeral(to, &numeral);
}

static char *
encode_by_type(char *to, Key *key, Text value)
{
	const char *reason;
	Numeral numeral;
	Date date;

	switch (key->type) {
	case FX_KEY_UNTYPED:
		return encode_untyped(to, key, value);
	case FX_KEY_NUMBER:
		if ((reason = fx_parse_numeral(value, &numeral)))
			return refuse(key, value, reason,
			    fx_looks_like_money(value) ? "; convert it with money()" : "");
		return encode_numeral(to, &numeral);
	case FX_KEY_DATE:
		if ((reason = key->format ? fx_parse_date(key->format, value, &date)
		                          : fx_parse_iso(value, &date)))
			return refuse(key, value, reason, "");
		return encode_date(to, date);
	case FX_KEY_TEXT:
		break;
	}
	return encode_text(to, value);
}

inline const char *
fx_encode_key(Key *key, Text value, Buffer *buf)
{
	if (value.len == 0) {
		fx_append_byte(buf, FX_BLANK_KEY);
		return NULL;
	}

	char *start = fx_reserve(buf, value.len + OVERHEAD),
	     *end = encode_by_type(start, key, value);
	if (!end)
		return key->message;
	if (key->descending)
		invert(start, end);
	buf->len += (size_t)(end - start);
	return NULL;
}

Text
fx_encode_row(Keys keys, const Batch *batch, size_t row, Buffer *space)
{
	space->len = 0;
	for (Key *key = keys.at; key < keys.at + keys.count; key++)
		if (fx_encode_key(key, fx_value(batch, row, key->col), space))
			fx_die_at(fx_origin(batch, row), "%s", key->message);
	return fx_contents(space);
}
