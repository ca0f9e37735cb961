#include "value/type.h"

#include "value/calendar.h"
#include "value/characters.h"

static const struct {
	const char *name;
	Kind kind;
} types[] = {
	[FX_UNTYPED] = { "", FX_CELL },
	[FX_TYPE_TEXT] = { "text", FX_STRING },
	[FX_TYPE_INT] = { "int", FX_NUMBER },
	[FX_TYPE_NUMBER] = { "number", FX_NUMBER },
	[FX_TYPE_MONEY] = { "money", FX_NUMBER },
	[FX_TYPE_MONEY_COMMA] = { "money,", FX_NUMBER },
	[FX_TYPE_DATE] = { "date", FX_DATE },
	[FX_TYPE_IMPLIED] = { "implied", FX_NUMBER },
};

Type
fx_type_named(Text name)
{
	for (unsigned id = 0; id < FX_COUNT(types); id++)
		if (fx_equal(fx_text(types[id].name), name))
			return (Type){ .id = id };
	return (Type){};
}

Kind
fx_type_kind(Type type)
{
	/* A time alone is no ISO date, but orders by its bytes. */
	if (type.format && !(fx_date_parts(type.format) & FX_HAS_DAY))
		return FX_STRING;
	return types[type.id].kind;
}

bool
fx_type_takes_argument(Type type)
{
	return type.id == FX_TYPE_DATE || type.id == FX_TYPE_IMPLIED;
}

const char *
fx_set_type_argument(Type *type, Text argument)
{
	const char *reason = nullptr;
	Decimal places;

	if (type->id == FX_TYPE_DATE)
		type->format = fx_date_format(argument, FX_FOR_READING, &reason);
	else if (fx_parse_short_decimal(argument, &places) && places.scale == 0 &&
	         places.units >= 0 && places.units <= FX_DIGITS)
		type->places = (int)places.units;
	else
		reason = "is not a number of decimals from 0 to 38";
	return reason;
}

void
fx_free_type(Type *type)
{
	fx_free_date_format(type->format);
	*type = (Type){};
}

static const char *
check_number(Text value, bool whole)
{
	Decimal number;
	Numeral numeral;

	if (fx_parse_field_decimal(value, &number) && (!whole || number.scale == 0))
		return nullptr;

	const char *reason = fx_parse_numeral(value, &numeral);
	if (!reason && whole && numeral.exponent < (int64_t)(numeral.head.len + numeral.tail.len))
		return "is not a whole number";
	return reason;
}

/* Most amounts need no more than their grouping taken out. False leaves one to fx_parse_money. */
static bool
respell_amount(Text *value, char point, Arena *arena)
{
	Text text = *value;

	if (text.len >= FX_STRIDE)
		return false;

	size_t start = *text.ptr == '-', end = text.len; /* of the whole part */
	uint32_t marks = (fx_places_in('0', '9', text, 0) ^ ((1U << end) - 1)) >> start << start;
	size_t last = 31 - (size_t)__builtin_clz(marks | 1);

	if (marks && text.ptr[last] == point && last + 1 < end)
		marks ^= 1U << (end = last);
	if (end == start || (text.ptr[start] == '0' && end > 1))
		return false;
	if (!marks && point == '.')
		return true;
	if (marks && (marks != (0x11111111U << end % 4 & ((1U << end) - 1)) >> start << start ||
	                 marks >> start & 1))
		return false;

	char *to = fx_arena_room(arena, FX_STRIDE);
	size_t from = 0;
	for (; marks; marks &= marks - 1) {
		size_t at = (size_t)__builtin_ctz(marks);

		if (text.ptr[at] != (point == '.' ? ',' : '.'))
			return false;
		to = fx_copy_short(to, fx_slice(text, from, at));
		from = at + 1;
	}
	fx_copy_short(to, fx_slice(text, from, text.len));
	to[end - from] = '.';
	*value = fx_arena_take(arena, to + text.len - from);
	return true;
}

static const char *
convert_amount(const Type *type, Text *value, Arena *arena)
{
	char point = type->id == FX_TYPE_MONEY ? '.' : ',';
	bool implied = type->id == FX_TYPE_IMPLIED;
	Decimal amount;

	if (!implied && respell_amount(value, point, arena))
		return nullptr;

	const char *reason = implied ? fx_parse_implied(*value, type->places, &amount)
	                             : fx_parse_money(*value, point, &amount);
	if (!reason)
		*value = fx_decimal_text(amount, arena);
	return reason;
}

static const char *
convert_date(const Type *type, Text *value, Arena *arena)
{
	Civil civil;
	Date date;

	if (type->format && fx_read_plain_day(type->format, *value, &civil)) {
		*value =
		    fx_arena_take(arena, fx_write_day(fx_arena_room(arena, FX_DATE_BYTES), civil));
		return nullptr;
	}

	const char *reason =
	    type->format ? fx_parse_date(type->format, *value, &date) : fx_parse_iso(*value, &date);
	if (!reason && (type->format || value->len > FX_DAY_BYTES))
		*value = fx_iso_text(date, arena);
	return reason;
}

const char *
fx_convert(const Type *type, Text *value, Arena *arena)
{
	if (fx_trim(*value).len == 0)
		return nullptr;
	switch (type->id) {
	case FX_UNTYPED:
	case FX_TYPE_TEXT:
		return nullptr;
	case FX_TYPE_INT:
	case FX_TYPE_NUMBER:
		return check_number(*value, type->id == FX_TYPE_INT);
	case FX_TYPE_DATE:
		return convert_date(type, value, arena);
	default:
		return convert_amount(type, value, arena);
	}
}
