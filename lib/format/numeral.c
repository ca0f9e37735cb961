#include <stdlib.h>

#include "format/numeral.h"

static bool
take(Text *text, char byte)
{
	if (text->len == 0 || *text->ptr != byte)
		return false;
	*text = fx_slice(*text, 1, text->len);
	return true;
}

static Text
take_digits(Text *text)
{
	Text digits = { text->ptr, 0 };

	while (digits.len < text->len && (uint8_t)(text->ptr[digits.len] - '0') <= 9)
		digits.len++;
	*text = fx_slice(*text, digits.len, text->len);
	return digits;
}

bool
fx_split_numeral(Text text, Numeral *numeral)
{
	text = fx_trim(text);
	numeral->negative = !take(&text, '+') && take(&text, '-');
	numeral->whole = take_digits(&text);
	numeral->fraction = take(&text, '.') ? take_digits(&text) : FX_TEXT("");
	numeral->exponent = text;
	if (take(&text, 'e') || take(&text, 'E')) {
		if (!take(&text, '+'))
			take(&text, '-');
		if (take_digits(&text).len == 0)
			return false;
	}
	return text.len == 0 && numeral->whole.len + numeral->fraction.len > 0;
}

void
fx_append_numeral(Buffer *buf, Numeral numeral)
{
	while (take(&numeral.whole, '0'))
		continue;
	if (numeral.negative)
		fx_append_byte(buf, '-');
	fx_append(buf, numeral.whole.len > 0 ? numeral.whole : FX_TEXT("0"));
	if (numeral.fraction.len > 0) {
		fx_append_byte(buf, '.');
		fx_append(buf, numeral.fraction);
	}
	fx_append(buf, numeral.exponent);
}

bool *
fx_number_columns(Header header, const char *list)
{
	bool *numbers = fx_alloc(header.ncols, sizeof *numbers);
	Columns listed = list ? fx_columns(header, list) : (Columns){ 0 };

	for (size_t i = 0; i < listed.count; i++)
		numbers[listed.at[i]] = true;
	free(listed.at);
	return numbers;
}

Numeral
fx_numeral_at(const Batch *batch, size_t row, size_t col, Header header)
{
	Text value = fx_value(batch, row, col);
	Numeral numeral;

	if (!fx_split_numeral(value, &numeral))
		fx_die_at(fx_origin(batch, row),
		    "%s: %s is not a number; convert it with money(), or leave it out of --numbers",
		    header.names[col].ptr, fx_show(value));
	return numeral;
}
