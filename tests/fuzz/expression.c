/* Any text as an expression. A row must give the same result in a batch as it does alone. */
#include "expr/expr.h"
#include "harness.h"

static const char *const names[] = { "n", "m", "day", "name", "Order ID" };
static const char records[FX_SLACK + 256] =
    "1\t-2.50\t2024-02-29\tAnn Lée\t007\n"
    "\\N\t\t\t\\N\ta\\tb\n"
    "99999999999999999999999999999999999999\t1e-38\t9999-12-31 23:59:59.5\t€\t$1,234.50\n"
    "0\tx\t31/01/2024\t ß_İ \ttrue\n";

static void
check_row(const Expr *expr, Text record, const char *fault, Text value, size_t row)
{
	Index index = {};
	Batch batch = fx_batch_of(&index, record, FX_COUNT(names), nullptr);
	Evaluation alone = { .rows_before = row };

	fx_begin_batch(&alone, &batch);

	const Text *values = fx_evaluate(expr, &alone);
	FUZZ_CHECK(!fx_fault_of(&alone, 0) == !fault);
	if (fault)
		return;
	FUZZ_CHECK(fx_equal(*values, value) && !values->ptr == !value.ptr);
	FUZZ_CHECK(fx_valid_utf8(value) == value.len);
	FUZZ_CHECK(batch.escaped || fx_expr_adds_escapes(expr) || value.len == 0 ||
	           !memchr(value.ptr, '\t', value.len));
}

static void
body(Text input)
{
	Scope scope = {};
	ExprError error;

	for (size_t col = 0; col < FX_COUNT(names); col++)
		fx_add_column(&scope.header, fx_text(names[col]));

	const Expr *expr = fx_try_compile(input, &scope, FX_ANY_VALUE, &error);
	if (!expr)
		return;

	Index index = {};
	Batch batch = fx_batch_of(&index, fx_text(records), FX_COUNT(names), nullptr);
	Evaluation together = {};

	fx_begin_batch(&together, &batch);

	const Text *values = fx_evaluate(expr, &together);
	for (size_t row = 0; row < batch.nrows && together.fatal_row == FX_NONE; row++)
		check_row(expr, fx_rows(&batch, row, row + 1), fx_fault_of(&together, row),
		    values[row], row);
}

FUZZ_TARGET(body)
