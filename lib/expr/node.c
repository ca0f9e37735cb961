/* Making nodes: constants, inputs, and the conversions between kinds. */
#include <strings.h>

#include "expr/node.h"

/* The subject of `in` is shared among its comparisons, so a tree can outgrow its source. */
enum { MAX_NODES = 1 << 20 };

static void
repeat_constant(const Node *node, Rows rows, const Vector *, Vector *out)
{
	if (node->kind == FX_NUMBER)
		for (size_t i = 0; i < rows.count; i++)
			out->numbers[i] = node->number;
	else if (node->kind == FX_DATE)
		for (size_t i = 0; i < rows.count; i++)
			out->dates[i] = node->date;
	else if (node->kind == FX_TRUTH)
		memset(out->truths, node->truth, rows.count);
	else
		for (size_t i = 0; i < rows.count; i++)
			out->texts[i] = node->text;
}

static void
unescape_fields(Rows rows, size_t col, Text *texts)
{
	const LongRecord *record = &rows.evaluation->long_record;

	for (size_t i = 0; i < rows.count; i++)
		texts[i] = fx_is_unescaped(record, rows.at[i])
		               ? record->values[col]
		               : fx_unescape(texts[i], &rows.evaluation->arena);
}

static void
load_input(const Node *node, Rows rows, const Vector *, Vector *out)
{
	const Batch batch = *rows.evaluation->batch;
	size_t input = node->input;

	if (input >= batch.ncols) {
		const Text *values = rows.evaluation->extra[input - batch.ncols];

		for (size_t i = 0; i < rows.count; i++)
			out->texts[i] = values[rows.at[i]];
		return;
	}
	for (size_t i = 0; i < rows.count; i++)
		out->texts[i] = fx_field(&batch, rows.at[i], input);
	if (batch.escaped)
		unescape_fields(rows, input, out->texts);
}

static void
text_to_number(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		Text text = in->texts[i];
		const char *reason;

		if (fx_parse_field_decimal(text, &out->numbers[i]))
			continue;
		out->numbers[i] = FX_NULL_DECIMAL;
		if (fx_trim(text).len > 0 &&
		    (reason = fx_parse_any_decimal(text, &out->numbers[i])))
			fx_value_fault(rows, i, node, text, reason);
	}
}

static void
text_to_date(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		const char *reason = fx_parse_iso(in->texts[i], &out->dates[i]);

		if (!reason)
			continue;
		out->dates[i] = (Date){};
		if (fx_trim(in->texts[i]).len > 0)
			fx_value_fault(rows, i, node, in->texts[i], reason);
	}
}

static void
text_to_truth(const Node *node, Rows rows, const Vector *in, Vector *out)
{
	for (size_t i = 0; i < rows.count; i++) {
		Text text = fx_trim(in->texts[i]);

		out->truths[i] = text.len == 4 && strncasecmp(text.ptr, "true", 4) == 0;
		if (!out->truths[i] && text.len > 0 &&
		    !(text.len == 5 && strncasecmp(text.ptr, "false", 5) == 0))
			fx_value_fault(rows, i, node, text,
			    "is neither true nor false; compare it with something, or use empty()");
	}
}

static void
number_to_text(const Node *, Rows rows, const Vector *in, Vector *out)
{
	fx_decimal_texts(in->numbers, rows.count, out->texts, &rows.evaluation->arena);
}

static void
date_to_text(const Node *, Rows rows, const Vector *in, Vector *out)
{
	char *to = fx_arena_room(&rows.evaluation->arena, rows.count * FX_DATE_BYTES);

	for (size_t i = 0; i < rows.count; i++) {
		char *start = to;

		if (in->dates[i].parts)
			to = fx_format_iso(to, in->dates[i]);
		out->texts[i] = (Text){ to > start ? start : nullptr, (size_t)(to - start) };
	}
	fx_arena_take(&rows.evaluation->arena, to);
}

static void
truth_to_text(const Node *, Rows rows, const Vector *in, Vector *out)
{
	static const char words[FX_SLACK + 16] = "falsetrue";

	for (size_t i = 0; i < rows.count; i++)
		out->texts[i] =
		    (Text){ words + 5 * (size_t)in->truths[i], 5 - (size_t)in->truths[i] };
}

static Node *
keep_node(Compiler *c, Node node)
{
	Node **args = fx_keep(c, node.nargs * sizeof *args);

	node.size = node.nvectors = 1;
	node.depth = 0;
	for (size_t i = 0; i < node.nargs; i++) {
		Node *arg = args[i] = node.args[i];

		node.size += arg->size;
		node.depth = fx_max(node.depth, arg->depth + 1);
		node.nvectors = fx_max(node.nvectors, 1 + (node.lazy ? 0 : i) + arg->nvectors);
	}
	/* Each level of the source may be several here, with its conversions. */
	if (node.depth > 16 * FX_MAX_DEPTH || node.size > MAX_NODES)
		fx_refuse(c, node.source, "this is past the limit of %d steps, or %d in one chain",
		    MAX_NODES, 16 * FX_MAX_DEPTH);
	node.args = args;
	return memcpy(fx_keep(c, sizeof node), &node, sizeof node);
}

Node *
fx_constant(Compiler *c, Node node)
{
	node.step = repeat_constant;
	node.constant = true;
	node.nargs = 0;
	return keep_node(c, node);
}

Node *
fx_text_constant(Compiler *c, Text source, Kind kind, Text value)
{
	value = fx_arena_copy(&c->expr->arena, value);
	return fx_constant(c, (Node){ .kind = kind, .source = source, .text = value });
}

/* One that has a fault is left as it is, for no row may come to it. */
static Node *
fold(Compiler *c, Node *node)
{
	bool keep = true;
	Batch batch = { .keep = &keep, .nrows = 1 };
	Node constant = { .kind = node->kind, .source = node->source };

	fx_begin_batch(&c->folding, &batch);

	const Vector *value = fx_run_root(node, (Rows){ &c->folding, (uint32_t[]){ 0 }, 1 });
	if (!keep)
		return node;
	fx_place_values(node->kind, &constant.text, value, (uint32_t[]){ 0 }, 1);
	if (fx_is_text(node))
		constant.text = fx_arena_copy(&c->expr->arena, constant.text);
	return fx_constant(c, constant);
}

Node *
fx_node(Compiler *c, Node draft)
{
	Node *node = keep_node(c, draft);
	bool constant = node->nargs > 0;

	for (size_t arg = 0; arg < node->nargs; arg++)
		constant &= node->args[arg]->constant;
	return constant ? fold(c, node) : node;
}

Node *
fx_input_node(Compiler *c, Text source, size_t input, Kind kind)
{
	Node *text = fx_node(c, (Node){ .step = load_input, .source = source, .input = input });
	Node *typed = fx_conversion(c, text, kind);

	if (typed == text)
		text->kind = kind;
	else
		typed->spelling = text;
	return typed;
}

bool
fx_is_input(const Node *node)
{
	return node->step == load_input;
}

static Node *
convert_by(Compiler *c, Node *from, Step *step, Kind kind)
{
	return fx_node(
	    c, (Node){
	           .step = step, .kind = kind, .source = from->source, .args = &from, .nargs = 1 });
}

Node *
fx_conversion(Compiler *c, Node *node, Kind kind)
{
	static Step *const to_text[FX_TRUTH + 1] = {
		[FX_NUMBER] = number_to_text, [FX_DATE] = date_to_text, [FX_TRUTH] = truth_to_text
	};
	static Step *const from_text[FX_TRUTH + 1] = {
		[FX_NUMBER] = text_to_number, [FX_DATE] = text_to_date, [FX_TRUTH] = text_to_truth
	};

	if (node->kind == kind)
		return node;
	if (node->step == date_to_text && kind == FX_DATE)
		return node->args[0];
	if (node->spelling)
		node = node->spelling;
	else if (to_text[node->kind])
		node = convert_by(c, node, to_text[node->kind], FX_CELL);
	return from_text[kind] ? convert_by(c, node, from_text[kind], kind) : node;
}

Node *
fx_as(Compiler *c, Node *node, Kind kind)
{
	static const char *const nouns[] = {
		[FX_NUMBER] = "a number", [FX_DATE] = "a date", [FX_TRUTH] = "a condition"
	};

	if (nouns[kind] && nouns[node->kind] && node->kind != kind)
		fx_refuse(c, node->source, "%s is %s, where %s is needed%s", fx_show(node->source),
		    nouns[node->kind], nouns[kind],
		    kind == FX_TRUTH        ? "; compare it with something"
		    : node->kind == FX_DATE ? "; see add_days() and days_between()"
		                            : "");

	Node *converted = fx_conversion(c, node, kind);
	if (node->quoted.ptr && !converted->constant)
		fx_refuse(c, node->source, "%s is not %s%s", fx_show(node->text), nouns[kind],
		    kind == FX_DATE ? " in the ISO form 2024-01-31"
		                    : "; if it is a column, put it in [brackets], not quotes");
	return converted;
}

Text
fx_fixed_text(Compiler *c, Node *node, const char *what)
{
	node = fx_as(c, node, FX_CELL);
	if (!node->constant || !node->text.ptr)
		fx_refuse(c, node->source, "%s must be a string or a variable", what);
	return node->text;
}
