#include <stdlib.h>

#include "expr/expr.h"

static const Command command = {
	.name = "fxmap",
	.usage = "[-r OLD=NEW]... ['COL = EXPR']... [-c COLS | -x COLS]",
	.summary = "Rename columns, then assign to them in order, then keep or drop them.\n"
	           "See fx-expr(7).\n",
	.examples =
	    "  fxread orders.csv | fxmap 'total = qty * money(price)' -c id,total | fxwrite\n"
	    "  fxread in.csv | fxmap -r 'Order ID=id' 'day = date(day, \"%d/%m/%Y\")'\n",
	.options =
	    (const Option[]){
	        { 'r', "rename", "OLD=NEW", "rename a column; may be a list of pairs" },
	        { 'c', "columns", "COLS", "keep only these columns, in this order" },
	        { 'x', "exclude", "COLS", "drop these columns" },
	        FX_VARIABLE_OPTION,
	        {},
	    },
	.rejects = true,
	.repeatable = 'r',
};

static struct {
	const char **renames;
	size_t nrenames;
	char **assignments;
	size_t nassignments;
	const char *keep, *drop;
} options;

/* A part of each output record: columns `from` up to `to`, or the values of an assignment. */
typedef struct {
	size_t from, to;
	const Text *const *values;
	bool escapes[2]; /* whether a value may need it, by whether its batch is escaped */
} Part;

/* Expression i gives input ncols + i. */
typedef struct {
	Header header;
	Kind *kinds;
	size_t *inputs;
	size_t ncols;

	Expr **exprs;
	const Text **values;
	size_t nexprs;
	Evaluation evaluation;

	Header output;
	Part *parts;
	size_t nparts;
	Selection selection; /* serves instead, when no output column varies but those read */
	bool selects;
} Map;

static void
parse_options(int argc, char **argv)
{
	options.renames = fx_alloc((size_t)argc, sizeof *options.renames);
	for (int key; (key = fx_getopt(argc, argv)) != -1;) {
		const char **list = key == 'c' ? &options.keep : &options.drop;

		if (key == 'r')
			options.renames[options.nrenames++] = optarg;
		else if (key == 'v')
			fx_set_variable(optarg);
		else
			*list = optarg;
	}
	options.assignments = argv + optind;
	options.nassignments = (size_t)(argc - optind);
	if (!options.nrenames && !options.nassignments && !options.keep && !options.drop)
		fx_usage("give something to do; see fxmap --help");
}

/* Takes a name, bare or in [brackets], and the mark after it unless that is the end. */
static Text
take_name(Text *list, char mark)
{
	Text rest = fx_trim(*list);
	const char *end = rest.ptr + rest.len;
	const char *closing =
	    fx_starts(rest, FX_TEXT("[")) ? memchr(rest.ptr, ']', rest.len) : nullptr;
	const char *from = closing ? closing : rest.ptr;
	const char *found = memchr(from, mark, (size_t)(end - from));

	/* A comma starts another pair only if an = is still to come. */
	if (found && mark == ',' && !memchr(found, '=', (size_t)(end - found)))
		found = nullptr;

	Text name = fx_trim((Text){ rest.ptr, (size_t)((found ? found : end) - rest.ptr) });
	*list = found ? (Text){ found + 1, (size_t)(end - found - 1) } : FX_NULL;
	return closing == name.ptr + name.len - 1 ? fx_slice(name, 1, name.len - 1) : name;
}

static void
note_renames(Header header, Text pairs, Text *names)
{
	for (Text rest = pairs; rest.ptr;) {
		Text old = take_name(&rest, '='), new = rest.ptr ? take_name(&rest, ',') : FX_NULL;

		if (old.len == 0 || new.len == 0 || fx_valid_utf8(new) < new.len)
			fx_usage("-r wants OLD=NEW, not %s", fx_show(pairs));

		size_t col = fx_column(header, old);
		if (header.ncols > 0 && names[col].ptr)
			fx_usage("%s is renamed twice; copy it with 'NEW = OLD'", fx_show(old));
		names[col] = new;
	}
}

/* All at once, so that two columns can swap names. */
static Header
renamed(Header header)
{
	Text *names = fx_alloc(header.ncols, sizeof *names);
	Header result = {};

	for (size_t i = 0; i < options.nrenames; i++)
		note_renames(header, fx_text(options.renames[i]), names);
	for (size_t col = 0; col < header.ncols; col++) {
		Text name = names[col].ptr ? names[col] : header.names[col];

		if (fx_exact_column(result, name) != FX_NONE)
			fx_die(
			    "two columns would be named %s; rename the other too, or drop it first",
			    fx_show(name));
		fx_add_column(&result, name);
	}
	free(names);
	return result;
}

static void
assign(Map *map, const char *assignment)
{
	Scope scope = { .header = map->header, .kinds = map->kinds, .inputs = map->inputs };
	Text name, source;

	fx_split_assignment(assignment, &name, &source);

	Expr *expr = fx_compile(source, &scope, FX_ANY_VALUE);
	size_t col = fx_find_column(map->header, name);

	map->exprs[map->nexprs++] = expr;
	if (map->ncols == 0)
		return;
	if (col == FX_NONE)
		col = fx_add_column(&map->header, name);
	map->kinds[col] = fx_expr_kind(expr);
	map->inputs[col] = fx_expr_input(expr);
	if (map->inputs[col] == FX_NONE)
		map->inputs[col] = map->ncols + map->nexprs - 1;
}

static void
add_output(Map *map, size_t input)
{
	Part *last = map->nparts > 0 ? &map->parts[map->nparts - 1] : nullptr;

	if (input < map->ncols) {
		fx_select_column(&map->selection, input);
		if (last && !last->values && last->to == input)
			last->to++;
		else
			map->parts[map->nparts++] = (Part){ .from = input, .to = input + 1 };
		return;
	}

	const Expr *expr = map->exprs[input - map->ncols];
	Buffer field = {};
	Text value;

	map->parts[map->nparts++] = (Part){ .values = &map->values[input - map->ncols],
		.escapes = { fx_expr_adds_escapes(expr), fx_expr_kind(expr) <= FX_STRING } };
	if (!fx_expr_constant(expr, &value)) {
		map->selects = false;
		return;
	}
	fx_put_value(&field, value);
	fx_select_constant(&map->selection, (Text){ field.ptr, field.len - 1 });
	free(field.ptr);
}

static void
plan(Map *map, Header header)
{
	size_t most = header.ncols + options.nassignments;

	*map = (Map){ .header = renamed(header), .ncols = header.ncols, .selects = true };
	map->kinds = fx_alloc(most, sizeof *map->kinds);
	map->inputs = fx_alloc(most, sizeof *map->inputs);
	map->exprs = fx_alloc(options.nassignments, sizeof *map->exprs);
	map->evaluation.extra = map->values = fx_alloc(options.nassignments, sizeof *map->values);
	for (size_t col = 0; col < header.ncols; col++)
		map->inputs[col] = col;
	for (size_t i = 0; i < options.nassignments; i++)
		assign(map, options.assignments[i]);

	Columns chosen = fx_choose_columns(map->header, options.keep, options.drop);
	map->parts = fx_alloc(chosen.count, sizeof *map->parts);
	for (size_t i = 0; i < chosen.count; i++) {
		fx_add_column(&map->output, map->header.names[chosen.at[i]]);
		add_output(map, map->inputs[chosen.at[i]]);
	}
	free(chosen.at);
}

/* In stretches, so that one that waits in a file is never in memory all at once. */
static void
write_long_value(Writer *out, const Map *map, Text value)
{
	for (; value.len > FX_LONG_TEXT; value = fx_slice(value, FX_LONG_TEXT, value.len)) {
		fx_write_escaped(out, fx_slice(value, 0, FX_LONG_TEXT));
		fx_page_out_composed(&map->evaluation.composer);
	}
	fx_write_value(out, value);
}

/* Any part of any record, with care for a long one. */
static void
write_part(Writer *out, const Map *map, const Part *part, size_t row)
{
	const LongRecord *record = &map->evaluation.long_record;
	Text value = part->values ? (*part->values)[row] : FX_NULL;

	if (!part->values)
		fx_write_columns(out, record, row, part->from, part->to);
	else if (value.len > FX_LONG_TEXT)
		write_long_value(out, map, value);
	else if (value.ptr && !part->escapes[record->batch->escaped])
		fx_write_fields(out, value);
	else
		fx_write_value(out, value);
}

static void
put_records(Writer *out, const Map *map, const Batch *shared)
{
	/* Copied to locals, which a store through a char pointer cannot be taken to change. */
	const Batch batch = *shared;
	const Part *parts = map->parts, *end = parts + map->nparts;
	const bool all_fields = !map->evaluation.long_record.values;
	Buffer buf = out->buf;

	for (size_t row = 0; row < batch.nrows; row++) {
		if (!batch.keep[row])
			continue;
		for (const Part *part = parts; part < end; part++) {
			Text text = part->values ? (*part->values)[row]
			                         : fx_fields(&batch, row, part->from, part->to);
			bool plain = text.ptr && !part->escapes[batch.escaped];

			if (plain && buf.cap - buf.len > text.len + FX_SLACK && all_fields) {
				*fx_copy(buf.ptr + buf.len, text.ptr, text.len) = '\t';
				buf.len += text.len + 1;
				continue;
			}
			out->buf.len = buf.len;
			write_part(out, map, part, row);
			buf = out->buf;
		}
		fx_end_record(&buf);
		if (buf.len >= 2 * FX_BLOCK) {
			out->buf.len = buf.len;
			fx_flush(out);
			buf = out->buf;
		}
	}
	out->buf.len = buf.len;
}

static void
map_batch(Map *map, Batch *batch, Writer *out)
{
	fx_begin_batch(&map->evaluation, batch);
	if (map->nexprs > 0)
		fx_unescape_long_record(&map->evaluation.long_record, batch);
	for (size_t i = 0; i < map->nexprs; i++)
		map->values[i] = fx_evaluate(map->exprs[i], &map->evaluation);
	fx_reject_faults(&map->evaluation);
	fx_count_accepted(batch->nrows - batch->nrejected);
	if (!map->selects || map->evaluation.long_record.values)
		put_records(out, map, batch);
	else if (fx_selects_all(&map->selection, batch->ncols))
		fx_write_kept(out, batch);
	else
		fx_write_selected(out, &map->selection, batch);
	fx_drain(out);
}

int
main(int argc, char **argv)
{
	static Map map;

	fx_start(&command);
	parse_options(argc, argv);

	Reader *in = fx_stream_in();
	plan(&map, in->header);

	Writer *out = fx_stream_out(map.output);
	for (Batch batch; fx_read(in, &batch);)
		map_batch(&map, &batch, out);
	return fx_finish();
}
