#include <stdlib.h>

#include "expr/expr.h"
#include "table/budget.h"
#include "table/distinct.h"
#include "value/regex.h"

enum { OPT_BEGINS = FX_OPT_FIRST, OPT_MATCHES, OPT_NOT, OPT_DISTINCT, OPT_HEAD };
enum { NONE_PASSED = 3 };

static const Command command = {
	.name = "fxfilter",
	.usage = "[options] [EXPR]",
	.summary = "Keep the records for which EXPR is true. See fx-expr(7).\n",
	.examples =
	    "  fxread orders.csv | fxfilter 'amount > 100 and status == \"open\"' | fxwrite\n"
	    "  fxread orders.csv | fxfilter --distinct=customer --head 10 | fxwrite\n"
	    "  if fxread stock.csv | fxfilter -q 'qty < 0'; then echo short; fi\n",
	.options =
	    (const Option[]){
	        { OPT_BEGINS, "begins", "TEXT", "keep the records that begin with TEXT" },
	        { OPT_MATCHES, "matches", "REGEX", "keep those that match at their left edge" },
	        { 'k', "key", "COL", "apply --begins or --matches to this column alone" },
	        { OPT_NOT, "not", nullptr, "keep the records that fail the tests above" },
	        { OPT_DISTINCT, "distinct", "[=COLS]", "then keep only the first of equal ones" },
	        { OPT_HEAD, "head", "N", "then stop after N" },
	        { 'q', "quiet", nullptr, "print nothing; exit 0 if a record passes, else 3" },
	        FX_VARIABLE_OPTION,
	        FX_MEMORY_OPTION,
	        {},
	    },
	.rejects = true,
};

static struct {
	const char *expr, *key, *distinct_columns;
	Text begins;
	Regex *matches;
	bool negated, distinct, quiet;
	uint64_t head;
} options = { .head = UINT64_MAX };

typedef struct {
	Expr *expr;
	size_t key; /* or FX_NONE for the whole record */
	Evaluation evaluation;
	Distinct distinct;
	Buffer joined;
	uint64_t npassed;
} Filter;

static void
take_option(int key)
{
	if ((key == OPT_BEGINS || key == OPT_MATCHES) && (options.begins.ptr || options.matches))
		fx_usage("give one --begins or --matches; for several, use --matches 'A|B'");
	if (key == OPT_BEGINS) {
		options.begins = fx_text(optarg);
	} else if (key == OPT_MATCHES) {
		options.matches = fx_regex_option("--matches", optarg, FX_ANCHORED);
	} else if (key == 'k') {
		options.key = optarg;
	} else if (key == OPT_NOT) {
		options.negated = true;
	} else if (key == OPT_DISTINCT) {
		options.distinct = true;
		options.distinct_columns = optarg;
	} else if (key == OPT_HEAD) {
		options.head = fx_parse_count("--head", optarg);
	} else if (key == 'q') {
		options.quiet = true;
		fx_not_a_stream();
	} else if (key == 'v') {
		fx_set_variable(optarg);
	} else {
		fx_set_budget(optarg);
	}
}

static void
parse_options(int argc, char **argv)
{
	for (int key; (key = fx_getopt(argc, argv)) != -1;)
		take_option(key);
	options.expr = argv[optind];

	bool tests_edge = options.begins.ptr || options.matches;
	if (argc - optind > 1)
		fx_usage("give one expression, in quotes; records come on standard input");
	if (options.key && !tests_edge)
		fx_usage("-k goes with --begins or --matches; for distinct, write --distinct=COLS");
	if (options.negated && !options.expr && !tests_edge)
		fx_usage("--not needs an expression, --begins or --matches");
	if (!options.expr && !tests_edge && !options.distinct && !options.quiet &&
	    options.head == UINT64_MAX)
		fx_usage("give an expression or a test; see fxfilter --help");
	if (options.quiet && options.head > 1)
		options.head = 1;
}

/* The record's values joined by TAB. */
static Text
whole_record(Filter *filter, const Batch *batch, size_t row)
{
	Text fields = fx_fields(batch, row, 0, batch->ncols);

	if (!batch->escaped || !memchr(fields.ptr, '\\', fields.len))
		return fields;
	filter->joined.len = 0;
	for (size_t col = 0; col < batch->ncols; col++)
		fx_put_field(&filter->joined, fx_value(batch, row, col));
	filter->joined.len--;
	return fx_contents(&filter->joined);
}

static Text
subject_of(Filter *filter, const Batch *batch, size_t row)
{
	const LongRecord *record = &filter->evaluation.long_record;

	if (fx_is_unescaped(record, row))
		return filter->key == FX_NONE ? record->joined : record->values[filter->key];
	return filter->key == FX_NONE ? whole_record(filter, batch, row)
	                              : fx_value(batch, row, filter->key);
}

static void
test_left_edge(Filter *filter, Batch *batch)
{
	for (size_t row = 0; row < batch->nrows; row++) {
		Text subject = subject_of(filter, batch, row);
		Match match = options.matches ? fx_match(options.matches, subject)
		                              : (Match)fx_starts(subject, options.begins);

		batch->keep[row] = match == FX_MATCH;
		if (match == FX_RUNAWAY) {
			fx_add_fault(
			    &filter->evaluation, row, fx_runaway_reason(options.matches), true);
			return;
		}
	}
}

static void
test(Filter *filter, Batch *batch)
{
	Evaluation *evaluation = &filter->evaluation;

	fx_begin_batch(evaluation, batch);
	if (filter->expr || options.begins.ptr || options.matches)
		fx_unescape_long_record(&evaluation->long_record, batch);
	if (options.begins.ptr || options.matches)
		test_left_edge(filter, batch);
	if (filter->expr)
		fx_keep_true(filter->expr, evaluation);
	fx_restore_long_record(&evaluation->long_record);
	for (size_t row = 0; options.negated && row < batch->nrows; row++)
		batch->keep[row] = !batch->keep[row] && !fx_fault_of(evaluation, row);
}

/* Ends the batch at the last record that --head wants, so that no later fault counts. */
static void
count_passed(Filter *filter, Batch *batch)
{
	uint64_t npassed = filter->npassed;
	size_t row = 0;

	for (; row < batch->nrows && npassed < options.head; row++)
		npassed += batch->keep[row];
	filter->npassed = npassed;
	batch->nrows = filter->evaluation.nrows = row;
}

static void
run(Filter *filter, Reader *in, Writer *out)
{
	for (Batch batch; filter->npassed < options.head && fx_read(in, &batch);) {
		test(filter, &batch);
		if (options.distinct)
			fx_keep_distinct(&filter->distinct, &batch);
		if (options.head != UINT64_MAX)
			count_passed(filter, &batch);
		fx_reject_faults(&filter->evaluation);
		fx_count_accepted(batch.nrows - batch.nrejected);
		if (out)
			fx_write_kept(out, &batch);
	}
	for (Text record; out && options.distinct && filter->npassed < options.head &&
	                  fx_next_deferred(&filter->distinct, &record);
	    filter->npassed++)
		fx_write(out, record);
}

int
main(int argc, char **argv)
{
	static Filter filter;

	fx_start(&command);
	parse_options(argc, argv);

	Reader *in = fx_stream_in();
	if (options.expr)
		filter.expr = fx_compile(
		    fx_text(options.expr), &(Scope){ .header = in->header }, FX_CONDITION);
	filter.key = options.key ? fx_column(in->header, fx_text(options.key)) : FX_NONE;
	if (options.distinct_columns)
		filter.distinct.columns = fx_columns(in->header, options.distinct_columns);
	run(&filter, in, options.quiet ? nullptr : fx_stream_out(in->header));

	int status = fx_finish();
	return options.quiet && filter.npassed == 0 ? NONE_PASSED : status;
}
