#include <ctype.h>
#include <stdlib.h>

#include "format/numbers.h"
#include "value/decimal.h"

bool *
fx_number_columns(Header header, const char *list)
{
	bool *numbers = fx_alloc(header.ncols, sizeof *numbers);
	Columns listed = list ? fx_columns(header, list) : (Columns){};

	for (size_t i = 0; i < listed.count; i++)
		numbers[listed.at[i]] = true;
	free(listed.at);
	return numbers;
}

static bool
digit_at(Text text, size_t at)
{
	return at < text.len && isdigit((uint8_t)text.ptr[at]);
}

void
fx_append_number(Buffer *buf, Header header, const Batch *batch, size_t row, size_t col)
{
	Text value = fx_trim(fx_value(batch, row, col));
	Numeral numeral;
	const char *reason = fx_parse_numeral(value, &numeral);

	if (reason)
		fx_die_at(fx_origin(batch, row), "%s: %s %s (--numbers)", header.names[col].ptr,
		    fx_show(value), reason);

	char *to = fx_reserve(buf, value.len + 1);
	size_t at = *value.ptr == '-' || *value.ptr == '+';

	if (*value.ptr == '-')
		*to++ = '-';
	while (value.ptr[at] == '0' && digit_at(value, at + 1))
		at++;
	if (value.ptr[at] == '.')
		*to++ = '0';
	for (; at < value.len; at++)
		if (value.ptr[at] != '.' || digit_at(value, at + 1))
			*to++ = value.ptr[at];
	buf->len = (size_t)(to - buf->ptr);
}
