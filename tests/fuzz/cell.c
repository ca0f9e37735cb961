/* The value of a workbook's cell. The input is a number format, a line end, and what is stored. */
#include <stdlib.h>

#include "format/xlsx/cell.h"
#include "harness.h"
#include "value/decimal.h"

/* A number is shown to 15 digits, whatever its padding. */
static void
check_number(Text stored, Text shown)
{
	double was = strtod(fuzz_string(stored), nullptr), is = strtod(fuzz_string(shown), nullptr);
	double error = was == is ? 0 : (was - is) / was;

	FUZZ_CHECK(!fx_parse_numeral(shown, &(Numeral){}) || strchr(fuzz_string(shown), 'E'));
	FUZZ_CHECK(!(error > 1e-14 || error < -1e-14) || (was < 1e-300 && was > -1e-300) ||
	           was > 1e300 || was < -1e300);
}

static void
body(Text input)
{
	CellFormat format = fx_cell_format(fuzz_until(&input, '\n'));
	Buffer shown = {}, text = {};

	for (int epoch_1904 = 0; epoch_1904 <= 1; epoch_1904++, shown.len = 0) {
		if (!fx_append_cell_number(&shown, input, format, epoch_1904))
			break;
		FUZZ_CHECK(shown.len > 0);
		FUZZ_CHECK(
		    strspn(fuzz_string(fx_contents(&shown)), "0123456789+-.:E ") == shown.len);
		if (!format.day && !format.time)
			check_number(input, fx_contents(&shown));
	}

	fx_append(&text, fx_slice(input, 0, fx_valid_utf8(input)));
	Text unescaped = fx_unescape_cell(&text);
	FUZZ_CHECK(unescaped.len <= input.len && fx_valid_utf8(unescaped) == unescaped.len);
}

FUZZ_TARGET(body)
