#include "value/type.h"

#include "value/digits.h"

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
	return (Type){ 0 };
}

const char *
fx_type_name(Type type)
{
	return types[type.id].name;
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
	const char *reason = NULL;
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
	*type = (Type){ 0 };
}

static const char *
check_number(Text value, bool whole)
{
	Decimal number;
	Numeral numeral;

	if (fx_parse_short_decimal(value, &number) && (!whole || number.scale == 0))
		return NULL;

	const char *reason = fx_parse_numeral(value, &numeral);
	if (!reason && whole && numeral.exponent < (int64_t)(numeral.head.len + numeral.tail.len))
		return "is not a whole number";
	return reason;
}

static const char *
convert_amount(const Type *type, Text *value, Arena *arena)
{
	Decimal amount;
	const char *reason =
	    type->id == FX_TYPE_IMPLIED
	        ? fx_parse_implied(*value, type->places, &amount)
	        : fx_parse_money(*value, type->id == FX_TYPE_MONEY ? '.' : ',', &amount);

	if (!reason)
		*value = fx_decimal_text(amount, arena);
	return reason;
}

static const char *
convert_date(const Type *type, Text *value, Arena *arena)
{
	Date date;
	const char *reason =
	    type->format ? fx_parse_date(type->format, *value, &date) : fx_parse_iso(*value, &date);

	if (!reason)
		*value = fx_iso_text(date, arena);
	return reason;
}

const char *
fx_convert(const Type *type, Text *value, Arena *arena)
{
	if (fx_trim(*value).len == 0)
		return NULL;
	switch (type->id) {
	case FX_UNTYPED:
	case FX_TYPE_TEXT:
		return NULL;
	case FX_TYPE_INT:
	case FX_TYPE_NUMBER:
		return check_number(*value, type->id == FX_TYPE_INT);
	case FX_TYPE_DATE:
		return convert_date(type, value, arena);
	default:
		return convert_amount(type, value, arena);
	}
}
