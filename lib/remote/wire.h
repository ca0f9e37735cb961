/* SSH's encoding of data (RFC 4251, section 5): big-endian numbers, and strings after a length. */
#ifndef FX_WIRE_H
#define FX_WIRE_H

#include <endian.h>

#include "stream/memory.h"

/*
 * Taking more than is left gives zeros and empty texts, and sets `overrun`: check once, at the end.
 */
typedef struct {
	Text rest;
	bool overrun;
} Wire;

static inline Text
fx_take_bytes(Wire *wire, size_t len)
{
	Text all = wire->rest;

	wire->overrun |= len > all.len;
	if (wire->overrun)
		return FX_TEXT("");
	wire->rest = fx_slice(all, len, all.len);
	return fx_slice(all, 0, len);
}

static inline uint64_t
fx_take_number(Wire *wire, size_t width)
{
	Text bytes = fx_take_bytes(wire, width);
	uint64_t number = 0;

	for (size_t i = 0; i < bytes.len; i++)
		number = number << 8 | (uint8_t)bytes.ptr[i];
	return number;
}

static inline uint32_t
fx_take_u32(Wire *wire)
{
	return (uint32_t)fx_take_number(wire, 4);
}

static inline Text
fx_take_string(Wire *wire)
{
	return fx_take_bytes(wire, fx_take_u32(wire));
}

static inline void
fx_put_u32(Buffer *buf, uint32_t number)
{
	number = htobe32(number);
	fx_append(buf, (Text){ (const char *)&number, sizeof number });
}

static inline void
fx_put_string(Buffer *buf, Text text)
{
	fx_put_u32(buf, (uint32_t)text.len);
	fx_append(buf, text);
}

#endif
