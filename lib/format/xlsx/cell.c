#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "format/xlsx/cell.h"
#include "value/date.h"
#include "value/decimal.h"

enum {
	LETTERS = 26,
	ESCAPE_BYTES = sizeof "_x0001_" - 1,
	PLAIN_EXPONENT = 30, /* a number with more zeros than this is given an exponent */
	SERIAL_1970 = 25569,
	SERIAL_1904 = 1462,
	FALSE_LEAP_DAY = 60, /* Excel has a 29 February 1900 */
};

constexpr int DAY_MS = FX_DAY * 1000;
constexpr int SERIAL_10000 = 2958466;
constexpr int LONGEST_TIME = 366; /* days; more than this in a time's format is a date too */

/* Number formats. */

static size_t
count_zeros(Text text)
{
	size_t count = 0;

	while (count < text.len && text.ptr[count] == '0')
		count++;
	return count;
}

static CellFormat
padding_of(Text code)
{
	size_t whole = count_zeros(code), decimals = 0, len = whole;

	if (len < code.len && code.ptr[len] == '.')
		len += 1 + (decimals = count_zeros(fx_slice(code, len + 1, code.len)));
	if (len < code.len || whole > UINT8_MAX || decimals > UINT8_MAX)
		return (CellFormat){};
	return (CellFormat){ .whole_digits = (uint8_t)whole, .decimals = (uint8_t)decimals };
}

static size_t
offset_of(Text text, size_t from, char byte)
{
	const char *found = memchr(text.ptr + from, byte, text.len - from);

	return found ? (size_t)(found - text.ptr) : text.len;
}

/* [h], [mm] and the like, as against [Red] and [$-409]. */
static bool
is_elapsed(Text bracketed)
{
	for (size_t at = 0; at < bracketed.len; at++)
		if (!bracketed.ptr[at] || !strchr("hHmMsS", bracketed.ptr[at]))
			return false;
	return bracketed.len > 0;
}

CellFormat
fx_cell_format(Text code)
{
	CellFormat format = {};
	bool months_or_minutes = false;
	size_t at = 0;

	for (; at < code.len && code.ptr[at] != ';'; at++) {
		int letter = tolower((uint8_t)code.ptr[at]);
		size_t from = at + 1;

		if (letter == '"') {
			at = offset_of(code, from, '"');
		} else if (letter == '[') {
			at = offset_of(code, from, ']');
			format.elapsed |= is_elapsed(fx_slice(code, from, at));
		} else if (letter == '\\' || letter == '_' || letter == '*') {
			at++;
		}
		format.day |= letter == 'y' || letter == 'd';
		format.time |= letter == 'h' || letter == 's';
		months_or_minutes |= letter == 'm';
	}
	format.time |= format.elapsed;
	format.day |= months_or_minutes && !format.time;
	return format.day || format.time ? format
	                                 : padding_of(fx_slice(code, 0, fx_min(at, code.len)));
}

/* Those from 27 to 36 and from 50 on are East Asian and Thai. */
CellFormat
fx_built_in_format(uint64_t id)
{
	static const struct {
		uint64_t first, last;
		const char *like;
	} formats[] = { { 1, 1, "0" }, { 2, 2, "0.00" }, { 14, 17, "d" }, { 18, 21, "h" },
		{ 22, 22, "d h" }, { 27, 31, "d" }, { 32, 33, "h" }, { 34, 36, "d" },
		{ 45, 45, "h" }, { 46, 46, "[h]" }, { 47, 47, "h" }, { 50, 58, "d" },
		{ 71, 74, "d" }, { 75, 76, "h" }, { 77, 77, "d h" }, { 78, 78, "h" },
		{ 79, 79, "[h]" }, { 80, 80, "h" }, { 81, 81, "d" } };

	for (size_t i = 0; i < FX_COUNT(formats); i++)
		if (id >= formats[i].first && id <= formats[i].last)
			return fx_cell_format(fx_text(formats[i].like));
	return (CellFormat){};
}

/* Numbers. */

static void
append_zeros(Buffer *buf, int64_t count)
{
	if (count > 0) {
		memset(fx_reserve(buf, (size_t)count), '0', (size_t)count);
		buf->len += (size_t)count;
	}
}

/* Its first digits, rounded, which may raise the exponent. `room` holds PLAIN_EXPONENT + 1. */
static Text
round_digits(Numeral *number, size_t most, char *room)
{
	size_t count = fx_min(number->head.len + number->tail.len, most + 1);

	for (size_t i = 0; i < count; i++)
		room[i] = *(i < number->head.len ? number->head.ptr + i
		                                 : number->tail.ptr + (i - number->head.len));
	if (count <= most)
		return (Text){ room, count };

	bool up = room[--count] >= '5';
	while (count > 0 && room[count - 1] == (up ? '9' : '0'))
		count--;
	if (count == 0) {
		number->exponent++;
		return FX_TEXT("1");
	}
	room[count - 1] = (char)(room[count - 1] + up);
	return (Text){ room, count };
}

static void
append_scientific(Buffer *buf, Text digits, int64_t exponent)
{
	fx_appendf(buf, "%c%s%.*sE%+" PRId64, *digits.ptr, digits.len > 1 ? "." : "",
	    (int)digits.len - 1, digits.ptr + 1, exponent - 1);
}

/* Past 15 digits comes only the noise of binary fractions, unless it was stored as an integer. */
static void
append_number(Buffer *buf, Numeral number, CellFormat format, bool integer)
{
	char room[PLAIN_EXPONENT + 1] = {};
	Text digits = round_digits(&number, integer ? PLAIN_EXPONENT : FX_CELL_DIGITS, room);
	int64_t point = number.exponent, len = (int64_t)digits.len;
	size_t whole = point > 0 ? fx_min((size_t)point, digits.len) : 0;

	if (number.negative)
		fx_append_byte(buf, '-');
	if (point > PLAIN_EXPONENT || point < -PLAIN_EXPONENT) {
		append_scientific(buf, digits, point);
		return;
	}
	append_zeros(
	    buf, (format.whole_digits ? format.whole_digits : 1) - (point > 0 ? point : 0));
	fx_append(buf, fx_slice(digits, 0, whole));
	append_zeros(buf, point - len);
	if (len <= point && format.decimals == 0)
		return;
	fx_append_byte(buf, '.');
	append_zeros(buf, -point);
	fx_append(buf, fx_slice(digits, whole, digits.len));
	append_zeros(buf, format.decimals - (len > point ? len - point : 0));
}

/* Dates and times. */

static void
append_duration(Buffer *buf, int64_t ms)
{
	const char *sign = ms < 0 ? "-" : "";
	int64_t seconds = llabs(ms) / 1000;

	fx_appendf(buf, "%s%02" PRId64 ":%02d:%02d", sign, seconds / 3600, (int)(seconds / 60 % 60),
	    (int)(seconds % 60));
	if (ms % 1000 != 0)
		fx_appendf(buf, ".%03d", (int)(llabs(ms) % 1000));
}

/* A time of day that the format hides is shown all the same. */
static void
append_date(Buffer *buf, int64_t ms, bool with_time, bool epoch_1904)
{
	int64_t serial = ms / DAY_MS + (epoch_1904 ? SERIAL_1904 : 0), time = ms % DAY_MS;
	Date date = { (serial + (serial < FALSE_LEAP_DAY) - SERIAL_1970) * FX_DAY + time / 1000,
		(uint32_t)(time % 1000 * 1000000),
		with_time || time > 0 ? FX_HAS_DAY | FX_HAS_TIME : FX_HAS_DAY,
		time % 1000 ? 3 : 0 };
	char *start = fx_reserve(buf, FX_DATE_BYTES);

	buf->len += (size_t)(fx_format_iso(start, date) - start);
	if (serial == FALSE_LEAP_DAY)
		start[sizeof "1900-02-2" - 1] = '9';
}

static double
magnitude(Numeral number)
{
	char room[PLAIN_EXPONENT + 1] = {};
	Text digits = round_digits(&number, FX_CELL_DIGITS + 3, room);
	double value = 0, scale = 1;

	for (size_t i = 0; i < digits.len; i++)
		value = 10 * value + (digits.ptr[i] - '0');
	for (int64_t i = llabs(number.exponent - (int64_t)digits.len); i > 0; i--)
		scale *= 10;
	return number.exponent > (int64_t)digits.len ? value * scale : value / scale;
}

/* False for a number that is no date, where Excel shows only # signs. */
static bool
append_moment(Buffer *buf, Numeral number, CellFormat format, bool epoch_1904)
{
	if (llabs(number.exponent) > PLAIN_EXPONENT)
		return false;

	double days = magnitude(number);
	if (days >= SERIAL_10000)
		return false;

	int64_t ms = (int64_t)(days * DAY_MS + 0.5);
	if (format.elapsed || (!format.day && days < LONGEST_TIME))
		append_duration(buf, number.negative ? -ms : ms);
	else if (number.negative || ms / DAY_MS >= SERIAL_10000 - (epoch_1904 ? SERIAL_1904 : 0))
		return false;
	else if (ms < DAY_MS && !epoch_1904) /* there is no 0 January 1900 */
		append_duration(buf, ms);
	else
		append_date(buf, ms, format.time, epoch_1904);
	return true;
}

bool
fx_append_cell_number(Buffer *buf, Text stored, CellFormat format, bool epoch_1904)
{
	Numeral number;

	if (fx_parse_numeral(stored, &number))
		return false;
	if (!(format.day || format.time) || !append_moment(buf, number, format, epoch_1904))
		append_number(buf, number, format, number.scale == 0);
	return true;
}

/* Text. */

bool
fx_starts_cell_escape(Text text)
{
	if (text.len < ESCAPE_BYTES || text.ptr[ESCAPE_BYTES - 1] != '_' ||
	    !fx_starts(text, FX_TEXT("_x")))
		return false;
	for (size_t at = 2; at < ESCAPE_BYTES - 1; at++)
		if (!isxdigit((uint8_t)text.ptr[at]))
			return false;
	return true;
}

/* The UTF-16 unit that an escape at this offset stands for, or -1. */
static int32_t
escaped_unit(Text text, size_t at)
{
	return fx_starts_cell_escape(fx_slice(text, at, text.len))
	           ? (int32_t)strtol(text.ptr + at + 2, nullptr, 16)
	           : -1;
}

Text
fx_unescape_cell(Buffer *buf)
{
	Text text = fx_contents(buf);
	const char *first = buf->len >= ESCAPE_BYTES ? memchr(buf->ptr, '_', text.len) : nullptr;
	size_t at = first ? (size_t)(first - text.ptr) : text.len;

	for (buf->len = at; at < text.len;) {
		int32_t code = text.ptr[at] == '_' ? escaped_unit(text, at) : -1;
		size_t len = ESCAPE_BYTES;

		if (code >= 0 && code >> 10 == 0xD800 >> 10) {
			int32_t low = escaped_unit(text, at + len);

			if (low >= 0 && low >> 10 == 0xDC00 >> 10) {
				code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
				len *= 2;
			}
		}
		if (code < 0 || !utf8proc_codepoint_valid(code)) {
			buf->ptr[buf->len++] = text.ptr[at++];
			continue;
		}
		buf->len += (size_t)utf8proc_encode_char(code, (uint8_t *)buf->ptr + buf->len);
		at += len;
	}
	return fx_contents(buf);
}

/* References. */

size_t
fx_cell_column(const char *reference)
{
	size_t number = 0;

	for (size_t letter; (letter = (size_t)((*reference | 0x20) - 'a')) < LETTERS; reference++)
		if ((number = LETTERS * number + letter + 1) > FX_SHEET_COLUMNS)
			return FX_NONE;
	return number - 1;
}

char *
fx_format_column(char *to, size_t col)
{
	if (col >= LETTERS)
		to = fx_format_column(to, col / LETTERS - 1);
	*to = (char)('A' + col % LETTERS);
	return to + 1;
}
