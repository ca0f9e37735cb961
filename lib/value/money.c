/* Amounts as accounts and mainframes spell them. */
#include <strings.h>
#include <utf8proc.h>

#include "value/digits.h"

#define NO_BREAK_SPACE "\u00A0"
#define NARROW_SPACE "\u202F"
#define MINUS_SIGN "\u2212"

static const char not_an_amount[] = "is not an amount";

/* What stands round the digits. There may be one sign and one currency. */
typedef struct {
	int nsigns, ncurrencies;
	int depth; /* of parentheses */
	bool negative;
} Trimmings;

static bool
take(Text *text, Text prefix)
{
	return fx_starts(*text, prefix) && fx_take_bytes(text, prefix.len).ptr;
}

static bool
take_word(Text *text, const char *word)
{
	size_t len = strlen(word);

	return text->len >= len && strncasecmp(text->ptr, word, len) == 0 &&
	       fx_take_bytes(text, len).ptr;
}

static bool
take_space(Text *text)
{
	return fx_take_byte(text, ' ') || take(text, FX_TEXT(NO_BREAK_SPACE)) ||
	       take(text, FX_TEXT(NARROW_SPACE));
}

/* A symbol such as $, € or R$, or a common code. Any three letters could be a unit, as MIO is. */
static bool
take_currency(Text *text)
{
	static const char codes[][4] = { "USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD",
		"CNY", "HKD", "SGD", "INR", "SEK", "NOK", "DKK", "PLN", "CZK", "HUF", "ZAR", "BRL",
		"MXN", "KRW", "AED" };
	size_t at = 0;
	int32_t symbol;

	while (at < 2 && at < text->len && text->ptr[at] >= 'A' && text->ptr[at] <= 'Z')
		at++;
	if (at < text->len && text->ptr[at] == '$')
		return fx_take_bytes(text, at + 1).ptr;
	for (size_t i = 0; at == 2 && i < FX_COUNT(codes); i++)
		if (take(text, (Text){ codes[i], 3 }))
			return true;

	ssize_t len = utf8proc_iterate((const uint8_t *)text->ptr, (ssize_t)text->len, &symbol);
	return len > 1 && utf8proc_category(symbol) == UTF8PROC_CATEGORY_SC &&
	       symbol != L'¢' /* a hundredth */ && fx_take_bytes(text, (size_t)len).ptr;
}

static void
take_trimmings(Text *text, bool after, Trimmings *seen)
{
	while (text->len > 0 && !fx_is_digit(*text->ptr)) {
		if (fx_take_byte(text, '-') || take(text, FX_TEXT(MINUS_SIGN)) ||
		    (after && take_word(text, "CR"))) {
			seen->nsigns++;
			seen->negative = true;
		} else if (fx_take_byte(text, '+') || (after && take_word(text, "DR"))) {
			seen->nsigns++;
		} else if (fx_take_byte(text, after ? ')' : '(')) {
			seen->depth += after ? -1 : 1;
			seen->nsigns += !after;
			seen->negative = true;
		} else if (take_currency(text)) {
			seen->ncurrencies++;
		} else if (!take_space(text)) {
			return;
		}
	}
}

/* A mark between groups of digits, or NULL. */
static Text
take_grouping(Text *text, char point)
{
	Text rest = *text;

	if (!(fx_take_byte(&rest, point == '.' ? ',' : '.') || take_space(&rest) ||
	        fx_take_byte(&rest, '\'') || take(&rest, FX_TEXT("’"))) ||
	    rest.len == 0 || !fx_is_digit(*rest.ptr))
		return FX_NULL;
	return fx_take_bytes(text, text->len - rest.len);
}

static const char *
bad_grouping(char point)
{
	if (point == '.')
		return "is not grouped in thousands; read a decimal comma with money(x, \",\") (in a "
		       "layout: money,)";
	return "is not grouped in thousands; read a decimal point with money(x) (in a layout: money)";
}

/* Groups are of three digits, or as in India of two before a last three: 12,34,567. */
static const char *
take_groups(Text *text, char point, Text first, Units *units)
{
	Text first_mark = take_grouping(text, point);
	size_t inner = 0, last = 0;

	if (!first_mark.ptr)
		return nullptr;
	for (Text mark = first_mark; mark.ptr; mark = take_grouping(text, point)) {
		Text group = fx_take_digits(text);

		if (!fx_equal(mark, first_mark) || (inner > 0 && last != inner))
			return bad_grouping(point);
		if (!fx_extend_units(units, group))
			return FX_TOO_LONG;
		inner = last;
		last = group.len;
	}
	if (inner == 0)
		inner = 3;
	if (last != 3 || inner < 2 || inner > 3 || first.len == 0 || first.len > inner ||
	    *first.ptr == '0')
		return bad_grouping(point);
	return nullptr;
}

static const char *
parse_amount(Text text, char point, Decimal *amount)
{
	Trimmings seen = {};
	Units units = 0;

	take_trimmings(&text, false, &seen);

	Text whole = fx_take_digits(&text);
	const char *reason =
	    fx_extend_units(&units, whole) ? take_groups(&text, point, whole, &units) : FX_TOO_LONG;
	if (reason)
		return reason;

	Text fraction = fx_take_byte(&text, point) ? fx_take_digits(&text) : FX_TEXT("");
	if (fraction.len > FX_DIGITS || !fx_extend_units(&units, fraction))
		return FX_TOO_LONG;
	if (text.len > 0 && (*text.ptr == '.' || *text.ptr == ',') && whole.len > 0)
		return bad_grouping(point);
	take_trimmings(&text, true, &seen);
	if (text.len > 0 || whole.len + fraction.len == 0 || seen.depth != 0 || seen.nsigns > 1 ||
	    seen.ncurrencies > 1)
		return not_an_amount;
	*amount = (Decimal){ seen.negative ? -units : units, (int)fraction.len };
	return nullptr;
}

const char *
fx_parse_money(Text text, char point, Decimal *amount)
{
	Numeral numeral;

	if (point == '.' && fx_parse_short_decimal(text, amount))
		return nullptr;
	if ((text = fx_trim(text)).len == 0)
		return not_an_amount;

	const char *reason = parse_amount(text, point, amount);
	if (reason && point == '.' && fx_scan_numeral(text, &numeral))
		return fx_parse_any_decimal(text, amount);
	return reason;
}

bool
fx_looks_like_money(Text text)
{
	Decimal amount;

	return !fx_parse_money(text, '.', &amount) || !fx_parse_money(text, ',', &amount);
}

/* A digit that may carry a sign: as EBCDIC's zones come out in ASCII, or as p to y for minus. */
static bool
extend_by_punched(Units *units, char byte, Trimmings *seen)
{
	static const char punched[] = "0123456789{ABCDEFGHI}JKLMNOPQRpqrstuvwxy";
	const char *found = memchr(punched, byte, sizeof punched - 1);

	if (!found)
		return false;
	seen->nsigns += found - punched >= 10;
	seen->negative |= found - punched >= 20;
	return fx_extend_units(units, (Text){ punched + (found - punched) % 10, 1 });
}

static void
take_sign(Text *text, Trimmings *seen)
{
	bool minus = fx_take_byte(text, '-');

	seen->nsigns += minus || fx_take_byte(text, '+');
	seen->negative |= minus;
}

const char *
fx_parse_implied(Text text, int places, Decimal *amount)
{
	static const char reason[] = "is not digits with implied decimals";
	Trimmings seen = {};
	Units units = 0;

	text = fx_trim(text);
	take_sign(&text, &seen);
	text = fx_trim(text);
	if (text.len == 0 || !extend_by_punched(&units, *fx_take_bytes(&text, 1).ptr, &seen))
		return reason;
	if (!fx_extend_units(&units, fx_take_digits(&text)))
		return FX_TOO_LONG;
	if (text.len == 1 && extend_by_punched(&units, *text.ptr, &seen))
		text.len = 0;
	take_sign(&text, &seen);
	if (text.len > 0 && (*text.ptr == '.' || *text.ptr == ','))
		return "has a point of its own; read it as money, not as implied";
	if (text.len > 0 || seen.nsigns > 1)
		return reason;
	*amount = (Decimal){ seen.negative ? -units : units, places };
	return nullptr;
}
