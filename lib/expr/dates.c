/* The functions of dates. */
#include <time.h>

#include "expr/node.h"

static void
read_dates(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		const char *reason = fx_parse_date(node->data, in->texts[i], &out->dates[i]);

		if (!reason)
			continue;
		out->dates[i] = (Date){};
		if (fx_trim(in->texts[i]).len > 0)
			fx_value_fault(rows, i, node->args[0], in->texts[i], reason);
	}
}

static void
copy_dates(const Node *, Rows rows, const Vector *in, Vector *out)
{
	memcpy(out->dates, in->dates, rows.count * sizeof *out->dates);
}

static void
write_dates(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	Arena *arena = &rows.evaluation->arena;
	size_t room = fx_date_room(node->data);

	for (size_t i = 0; i < rows.count; i++) {
		out->texts[i] = FX_NULL;
		if (in->dates[i].parts && fx_can_make_text(rows, i, node, room))
			out->texts[i] = fx_arena_take(arena,
			    fx_format_date(fx_arena_room(arena, room), node->data, in->dates[i]));
	}
}

static void
add_days(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		int64_t days;
		const char *reason;

		out->dates[i] = (Date){};
		if (in->dates[i].parts && fx_whole_argument(node, rows, in, i, 1, &days) &&
		    (reason = fx_add_days(in->dates[i], days, &out->dates[i])))
			fx_fault(rows, i, node, "the result %s", reason);
	}
}

static void
count_days(const Node *, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		Date from = in[0].dates[i], to = in[1].dates[i];

		out->numbers[i] = from.parts && to.parts
		                      ? (Decimal){ fx_day_of(to) - fx_day_of(from), 0 }
		                      : FX_NULL_DECIMAL;
	}
}

static DateFormat *
compile_format(Compiler *c, Node *arg, DateUse use)
{
	const char *reason;
	Text text = fx_fixed_text(c, arg, "a date format");
	DateFormat *format = fx_date_format(text, use, &reason);

	if (!format)
		fx_refuse(c, arg->source, "the format %s %s", fx_show(text), reason);
	fx_own(c, (Owned){ .format = format });
	return format;
}

static Node *
build_date(Compiler *c, Node node)
{
	if (node.nargs == 1) {
		node.args[0] = fx_as(c, node.args[0], FX_DATE);
		node.step = copy_dates;
		return fx_node(c, node);
	}
	node.args[0] = fx_as(c, node.args[0], FX_CELL);
	node.data = compile_format(c, node.args[1], FX_FOR_READING);
	node.nargs = 1;

	Node *date = fx_node(c, node);
	if (fx_date_parts(node.data) & FX_HAS_DAY)
		return date;

	/* A time alone is no ISO date, but orders by its bytes. */
	Node *time = fx_as(c, date, FX_STRING);
	time->kind = FX_STRING;
	return time;
}

static Node *
build_format_date(Compiler *c, Node node)
{
	node.data = compile_format(c, node.args[1], FX_FOR_WRITING);
	return fx_node(c, node);
}

/* One moment for the whole run, so that two calls agree. */
static Node *
build_now(Compiler *c, Node node)
{
	static time_t now;

	if (now == 0)
		now = time(nullptr);
	node.date = (Date){ .seconds = now, .parts = FX_HAS_DAY | FX_HAS_TIME };
	return fx_constant(c, node);
}

const Function fx_date_functions[] = {
	{ "date", "TEXT[, FORMAT]", "aT", FX_DATE, read_dates, 0, build_date },
	{ "format_date", "DATE, FORMAT", "dt", FX_CELL, write_dates, 0, build_format_date },
	{ "add_days", "DATE, DAYS", "dn", FX_DATE, add_days, 0, nullptr },
	{ "days_between", "FROM, TO", "dd", FX_NUMBER, count_days, 0, nullptr },
	{ "now", "", "", FX_DATE, nullptr, 0, build_now },
	{},
};
