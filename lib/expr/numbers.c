/* Arithmetic, and the functions that give numbers. */
#include "expr/node.h"

typedef const char *Operation(Decimal, Decimal, Decimal *);

FX_INLINE void
operate(const Node *node, Rows rows, const Vector *in, Vector *out, Operation *operation,
    const char *result)
{
	for (size_t i = 0; i < rows.count; i++) {
		Decimal a = in[0].numbers[i], b = in[1].numbers[i];
		bool null = fx_is_null_decimal(a) || fx_is_null_decimal(b);
		const char *reason = null ? nullptr : operation(a, b, &out->numbers[i]);

		if (null || reason)
			out->numbers[i] = FX_NULL_DECIMAL;
		if (reason)
			fx_fault(rows, i, node, "the %s %s", result, reason);
	}
}

static void
calculate(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	if (node->mode == '+')
		operate(node, rows, in, out, fx_add, "sum");
	else if (node->mode == '-')
		operate(node, rows, in, out, fx_subtract, "difference");
	else if (node->mode == '*')
		operate(node, rows, in, out, fx_multiply, "product");
	else if (node->mode == '/')
		operate(node, rows, in, out, fx_divide, "quotient");
	else
		operate(node, rows, in, out, fx_remainder, "remainder");
}

/* The mode is + to keep the sign, - to turn it, or | to drop it. */
static void
set_sign(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		Decimal number = in->numbers[i];

		if (node->mode == '-' || (node->mode == '|' && number.units < 0))
			number.units = -number.units;
		out->numbers[i] = number;
	}
}

Node *
fx_arithmetic(Compiler *c, Node node)
{
	for (size_t arg = 0; arg < node.nargs; arg++) {
		Decimal number;
		const Node *operand = node.args[arg];

		if (node.mode == '+' && operand->quoted.ptr &&
		    fx_parse_decimal(operand->text, &number))
			fx_refuse(c, operand->source, "+ adds numbers; join text with concat()");
		node.args[arg] = fx_as(c, node.args[arg], FX_NUMBER);
	}
	node.step = node.nargs == 1 ? set_sign : calculate;
	node.kind = FX_NUMBER;
	return fx_node(c, node);
}

static void
round_numbers(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		int64_t places = 0;
		const char *reason;

		out->numbers[i] = FX_NULL_DECIMAL;
		if (fx_is_null_decimal(in->numbers[i]) ||
		    (node->nargs > 1 && !fx_whole_argument(node, rows, in, i, 1, &places)))
			continue;
		if (places < -FX_DIGITS || places > FX_DIGITS)
			fx_fault(rows, i, node, "the decimals must be from -38 to 38");
		else if ((reason = fx_round(
		              in->numbers[i], (int)places, (Rounding)node->mode, &out->numbers[i])))
			fx_fault(rows, i, node, "the result %s", reason);
	}
}

static void
read_money(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		if (node->mode == '.' && fx_parse_field_decimal(in->texts[i], &out->numbers[i]))
			continue;

		const char *reason =
		    fx_parse_money(in->texts[i], (char)node->mode, &out->numbers[i]);

		if (!reason)
			continue;
		out->numbers[i] = FX_NULL_DECIMAL;
		if (fx_trim(in->texts[i]).len > 0)
			fx_value_fault(rows, i, node->args[0], in->texts[i], reason);
	}
}

static Node *
build_money(Compiler *c, Node node)
{
	if (node.nargs > 1) {
		Text point = fx_fixed_text(c, node.args[1], "the decimal mark");

		if (point.len != 1 || (*point.ptr != '.' && *point.ptr != ','))
			fx_refuse(c, node.args[1]->source, "the decimal mark is \".\" or \",\"");
		node.mode = (uint8_t)*point.ptr;
		node.nargs = 1;
	}
	/* A number already has its value, whatever mark its text would be written with. */
	if (node.args[0]->kind == FX_NUMBER)
		node.mode = '.';
	node.args[0] = fx_as(c, node.args[0], FX_CELL);
	return fx_node(c, node);
}

static void
number_rows(const Node *, Rows rows, const Vector *, Vector *out)
{
	uint64_t first = rows.evaluation->rows_before + 1;

	for (size_t i = 0; i < rows.count; i++)
		out->numbers[i] = (Decimal){ first + rows.at[i], 0 };
}

const Function fx_number_functions[] = {
	{ "num", "VALUE", "n", FX_NUMBER, set_sign, '+', nullptr },
	{ "abs", "NUMBER", "n", FX_NUMBER, set_sign, '|', nullptr },
	{ "round", "NUMBER[, DECIMALS]", "nN", FX_NUMBER, round_numbers, FX_HALF_AWAY, nullptr },
	{ "floor", "NUMBER[, DECIMALS]", "nN", FX_NUMBER, round_numbers, FX_FLOOR, nullptr },
	{ "ceil", "NUMBER[, DECIMALS]", "nN", FX_NUMBER, round_numbers, FX_CEILING, nullptr },
	{ "money", "TEXT[, \",\"]", "aT", FX_NUMBER, read_money, '.', build_money },
	{ "row", "", "", FX_NUMBER, number_rows, 0, nullptr },
	{},
};
