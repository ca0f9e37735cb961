#include <stdlib.h>

#include "stream/stream.h"
#include "value/characters.h"
#include "value/regex.h"

enum { OPT_REGEX = FX_OPT_FIRST, OPT_ROWS, OPT_UNPIVOT };

static const Command command = {
	.name = "fxsplit",
	.usage = "-k COL -d SEP NAME... | -k COL --regex RE | --unpivot COLS",
	.summary = "Split a column into a new column for each NAME. A NAME of - drops its piece,\n"
	           "and NAME+ takes the surplus.\n",
	.examples = "  fxls in | fxsplit -k stem -d _ country+ date time\n"
	            "  fxread log.csv | fxsplit -k ref --regex '(?<shop>\\w+)-(?<order>\\d+)'\n"
	            "  fxread posts.csv | fxsplit -k tags -d ';' --rows\n"
	            "  fxread sales.csv | fxsplit --unpivot q1,q2,q3,q4 quarter sales\n",
	.options =
	    (const Option[]){
	        { 'k', "key", "COL", "the column to split" },
	        { 'd', "separator", "SEP", "what stands between the pieces" },
	        { OPT_REGEX, "regex", "RE", "add a column for each named capture instead" },
	        { OPT_ROWS, "rows", nullptr, "make a record per piece, in COL or in one NAME" },
	        { OPT_UNPIVOT, "unpivot", "COLS", "make a record per column, as name and value" },
	        {},
	    },
	.rejects = true,
};

static struct {
	const char *key, *pattern, *unpivot;
	Text separator;
	bool rows;
	char **names;
	size_t nnames;
} options;

typedef struct Split Split;
struct Split {
	void (*put_row)(Split *, Batch *, size_t row, Writer *);
	Header header; /* of the output */
	size_t col;

	Text *pieces;   /* of one value: a place for each name or capture */
	Columns added;  /* the pieces that become columns */
	size_t surplus; /* the piece that takes it, or FX_NONE */
	Regex *regex;
	uint32_t *ends; /* of the pieces of one value */
	size_t ends_cap;

	Columns listed, others; /* for --unpivot */
	Text *labels;           /* the names of the listed columns, as fields */
	Buffer shared;          /* the other fields of one record */
};

static void
parse_options(int argc, char **argv)
{
	for (int key; (key = fx_getopt(argc, argv)) != -1;) {
		if (key == 'k')
			options.key = optarg;
		else if (key == 'd')
			options.separator = fx_parse_separator("-d", optarg);
		else if (key == OPT_REGEX)
			options.pattern = optarg;
		else if (key == OPT_ROWS)
			options.rows = true;
		else
			options.unpivot = optarg;
	}
	options.names = argv + optind;
	options.nnames = (size_t)(argc - optind);
	if (!!options.separator.ptr + !!options.pattern + !!options.unpivot != 1)
		fx_usage("give one of -d SEP, --regex RE and --unpivot COLS");
	if (!options.key == !options.unpivot)
		fx_usage(
		    options.key ? "--unpivot takes no -k" : "name the column to split with -k");
	if (options.rows && (!options.separator.ptr || options.nnames > 1))
		fx_usage("--rows goes with -d, and with one NAME at most");
	if (options.pattern && options.nnames > 0)
		fx_usage("with --regex, the names are those of its captures: (?<NAME>...)");
	if (options.unpivot && options.nnames != 0 && options.nnames != 2)
		fx_usage("after --unpivot COLS give no names, or two: for the name and the value");
	if (options.separator.ptr && !options.rows && options.nnames == 0)
		fx_usage("give a NAME for each piece, or --rows");
	if (fx_valid_utf8(options.separator) < options.separator.len)
		fx_usage("-d %s is not UTF-8", fx_show(options.separator));
}

static void
add_name(Split *split, Text name)
{
	if (name.len == 0 || fx_valid_utf8(name) < name.len)
		fx_usage("%s will not do as the name of a column", fx_show(name));
	if (fx_exact_column(split->header, name) != FX_NONE)
		fx_die("there is already a column %s; choose another name", fx_show(name));
	fx_add_column(&split->header, name);
}

/* A piece of a value that needed no unescaping needs no escaping. */
static inline void
put_piece(Buffer *buf, Text piece, bool plain)
{
	if (plain && piece.ptr)
		fx_put_fields(buf, piece);
	else
		fx_put_value(buf, piece);
}

static inline void
put_with_pieces(const Split *split, const Batch *batch, size_t row, Text value, Buffer *buf)
{
	bool plain = value.ptr == fx_field(batch, row, split->col).ptr;
	const Text *pieces = split->pieces;
	Columns added = split->added;

	fx_put_fields(buf, fx_fields(batch, row, 0, batch->ncols));
	for (size_t i = 0; i < added.count; i++)
		put_piece(buf, pieces[added.at[i]], plain);
	fx_end_record(buf);
}

/* Returns the number of pieces. */
static inline size_t
cut(Split *split, Text value)
{
	if (split->ends_cap <= value.len)
		split->ends =
		    fx_grow(split->ends, &split->ends_cap, value.len + 1, sizeof *split->ends);
	return fx_cut(value, options.separator, split->ends);
}

static Text
pieces_between(const Split *split, Text value, size_t from, size_t to)
{
	if (!value.ptr)
		return FX_NULL;
	return fx_slice(value, from > 0 ? split->ends[from - 1] + options.separator.len : 0,
	    split->ends[to - 1]);
}

static void
split_into_columns(Split *split, Batch *batch, size_t row, Writer *out)
{
	Text value = fx_value(batch, row, split->col);
	size_t count = cut(split, value), wanted = options.nnames;

	if (count < wanted || (count > wanted && split->surplus == FX_NONE)) {
		fx_reject(batch, row, "%s: %s has %zu piece%s, not %zu%s", options.key,
		    fx_show(value), count, fx_plural(count), wanted,
		    count > wanted ? "; write NAME+ for the one that takes the surplus"
		                   : "; if some may be missing, use word() in fxmap");
		return;
	}
	for (size_t i = 0, from = 0, to; i < wanted; i++, from = to) {
		to = from + 1 + (i == split->surplus ? count - wanted : 0);
		split->pieces[i] = pieces_between(split, value, from, to);
	}
	put_with_pieces(split, batch, row, value, &out->buf);
}

static void
split_by_regex(Split *split, Batch *batch, size_t row, Writer *out)
{
	Text value = fx_value(batch, row, split->col);
	Match match = fx_match_groups(split->regex, value, 0, split->pieces);

	if (match == FX_RUNAWAY)
		fx_die_at(fx_origin(batch, row), "%s", fx_runaway_reason(split->regex));
	if (match == FX_MATCH)
		put_with_pieces(split, batch, row, value, &out->buf);
	else
		fx_reject(batch, row, "%s: %s does not match %s", options.key, fx_show(value),
		    fx_show(fx_text(options.pattern)));
}

static void
split_into_rows(Split *split, Batch *batch, size_t row, Writer *out)
{
	Text value = fx_value(batch, row, split->col);
	bool plain = value.ptr == fx_field(batch, row, split->col).ptr;
	size_t place = options.nnames > 0 ? batch->ncols : split->col;

	for (size_t i = 0, count = cut(split, value); i < count; i++) {
		if (place > 0)
			fx_put_fields(&out->buf, fx_fields(batch, row, 0, place));
		put_piece(&out->buf, pieces_between(split, value, i, i + 1), plain);
		if (place + 1 < batch->ncols)
			fx_put_fields(&out->buf, fx_fields(batch, row, place + 1, batch->ncols));
		fx_end_record(&out->buf);
		fx_drain(out);
	}
}

static void
unpivot(Split *split, Batch *batch, size_t row, Writer *out)
{
	split->shared.len = 0;
	for (size_t i = 0; i < split->others.count; i++)
		fx_put_fields(&split->shared, fx_field(batch, row, split->others.at[i]));
	for (size_t i = 0; i < split->listed.count; i++) {
		if (split->shared.len > 0)
			fx_put_fields(
			    &out->buf, (Text){ split->shared.ptr, split->shared.len - 1 });
		fx_put_fields(&out->buf, split->labels[i]);
		fx_put_fields(&out->buf, fx_field(batch, row, split->listed.at[i]));
		fx_end_record(&out->buf);
		fx_drain(out);
	}
}

static void
plan_columns(Split *split)
{
	split->put_row = split_into_columns;
	split->pieces = fx_alloc(options.nnames, sizeof *split->pieces);
	split->added.at = fx_alloc(options.nnames, sizeof *split->added.at);
	split->surplus = FX_NONE;
	for (size_t i = 0; i < options.nnames; i++) {
		Text name = fx_text(options.names[i]);

		if (fx_ends(name, FX_TEXT("+"))) {
			if (split->surplus != FX_NONE)
				fx_usage("only one NAME+ can take the surplus");
			split->surplus = i;
			name.len--;
		}
		if (name.len > 0 && !fx_equal(name, FX_TEXT("-"))) {
			add_name(split, name);
			split->added.at[split->added.count++] = i;
		}
	}
}

static void
plan_regex(Split *split)
{
	split->put_row = split_by_regex;
	split->regex = fx_regex_option("--regex", options.pattern, 0);

	size_t ncaptures = fx_regex_captures(split->regex);
	split->pieces = fx_alloc(ncaptures + 1, sizeof *split->pieces);
	split->added.at = fx_alloc(ncaptures, sizeof *split->added.at);
	for (size_t capture = 1; capture <= ncaptures; capture++) {
		Text name = fx_capture_name(split->regex, capture);

		if (name.ptr) {
			add_name(split, name);
			split->added.at[split->added.count++] = capture;
		}
	}
	if (split->added.count == 0)
		fx_usage("--regex needs a named capture, such as (?<year>\\d{4})");
}

static void
plan_rows(Split *split)
{
	split->put_row = split_into_rows;
	if (options.nnames > 0)
		add_name(split, fx_text(options.names[0]));
}

static void
plan_unpivot(Split *split, Header header)
{
	static const char *const defaults[] = { "name", "value" };
	bool *is_listed = fx_alloc(header.ncols, sizeof *is_listed);

	split->put_row = unpivot;
	split->listed = fx_columns(header, options.unpivot);
	split->labels = fx_alloc(split->listed.count, sizeof *split->labels);
	split->others.at = fx_alloc(header.ncols, sizeof *split->others.at);
	for (size_t i = 0; i < split->listed.count; i++) {
		Buffer label = {};

		fx_append_escaped(&label, header.names[split->listed.at[i]]);
		split->labels[i] = fx_contents(&label);
		is_listed[split->listed.at[i]] = true;
	}
	for (size_t col = 0; col < header.ncols; col++) {
		if (!is_listed[col]) {
			split->others.at[split->others.count++] = col;
			fx_add_column(&split->header, header.names[col]);
		}
	}
	for (size_t i = 0; i < FX_COUNT(defaults); i++) {
		if (options.nnames > 0)
			add_name(split, fx_text(options.names[i]));
		else
			fx_add_column(&split->header, fx_text(defaults[i]));
	}
	free(is_listed);
}

static void
plan(Split *split, Header header)
{
	if (options.unpivot) {
		plan_unpivot(split, header);
		return;
	}
	split->header = fx_copy_header(header);
	split->col = fx_column(header, fx_text(options.key));
	if (options.pattern)
		plan_regex(split);
	else if (options.rows)
		plan_rows(split);
	else
		plan_columns(split);
}

int
main(int argc, char **argv)
{
	static Split split;

	fx_start(&command);
	parse_options(argc, argv);

	Reader *in = fx_stream_in();
	plan(&split, in->header);

	Writer *out = fx_stream_out(in->header.ncols > 0 ? split.header : in->header);
	for (Batch batch; fx_read(in, &batch);) {
		for (size_t row = 0; row < batch.nrows; row++)
			split.put_row(&split, &batch, row, out);
		fx_count_accepted(batch.nrows - batch.nrejected);
		fx_drain(out);
	}
	return fx_finish();
}
