/*
 * A group first becomes a record of its columns and the results of every aggregate. The
 * assignments are then evaluated on those records, so that `sum(a) / sum(b)` is an expression too.
 */
#include <stdlib.h>

#include "expr/groups.h"
#include "table/pivot.h"
#include "table/profile.h"

enum { OPT_PIVOT = FX_OPT_FIRST, OPT_PROFILE };

static const Command command = {
	.name = "fxgroup",
	.usage = "[-g COLS] [--pivot COL] 'COL = AGGREGATE'... | --profile",
	.summary =
	    "Make one record for each group, in the order first seen. An aggregate is count()\n"
	    "or count, sum, avg, min, max, first, last, distinct or list of an expression.\n",
	.examples =
	    "  fxread orders.csv | fxgroup -g customer 'n = count()' 'total = sum(amount)'\n"
	    "  fxread orders.csv | fxgroup -g region --pivot month 'x = round(avg(qty), 1)'\n"
	    "  fxread unknown.csv | fxgroup --profile | fxwrite\n",
	.options =
	    (const Option[]){
	        { 'g', "group", "COLS", "a group for each value of these columns; else just one" },
	        { OPT_PIVOT, "pivot", "COL",
	            "spread one aggregate over a column per value of COL" },
	        { OPT_PROFILE, "profile", nullptr, "describe each column of the input instead" },
	        FX_VARIABLE_OPTION,
	        FX_MEMORY_OPTION,
	        {},
	    },
};

typedef struct {
	const char *groups, *pivot;
	bool profile;
	char **assignments;
	size_t nassignments;
} Settings;

typedef struct {
	Columns columns; /* that make a group; the last may be the pivot */
	Aggregates aggregates;
	Expr **exprs;
	size_t nexprs;
	Header header;
} Plan;

static Settings
read_options(int argc, char **argv)
{
	Settings settings = {};

	for (int key; (key = fx_getopt(argc, argv)) != -1;) {
		if (key == 'g')
			settings.groups = optarg;
		else if (key == OPT_PIVOT)
			settings.pivot = optarg;
		else if (key == OPT_PROFILE)
			settings.profile = true;
		else if (key == 'v')
			fx_set_variable(optarg);
		else if (key == 'S')
			fx_set_budget(optarg);
	}
	settings.assignments = argv + optind;
	settings.nassignments = (size_t)(argc - optind);
	if (settings.profile && (settings.groups || settings.pivot || settings.nassignments > 0))
		fx_usage("--profile goes with no groups and no aggregates");
	if (settings.pivot && settings.nassignments != 1)
		fx_usage("--pivot spreads one aggregate, such as 'total = sum(amount)'");
	if (!settings.profile && !settings.groups && settings.nassignments == 0)
		fx_usage("name an aggregate, such as 'rows = count()'");
	return settings;
}

static void
name_column(Header *header, Text name)
{
	if (fx_exact_column(*header, name) != FX_NONE)
		fx_usage("two columns would be named %s", fx_show(name));
	fx_add_column(header, name);
}

static void
choose_groups(Plan *plan, Header in, Settings settings)
{
	Columns *columns = &plan->columns;

	if (settings.groups)
		*columns = fx_columns(in, settings.groups);
	if (settings.pivot && in.ncols > 0) {
		columns->at = fx_resize(columns->at, columns->count + 1, sizeof *columns->at);
		columns->at[columns->count++] = fx_column(in, fx_text(settings.pivot));
	}
	for (size_t i = 0; i < columns->count; i++)
		name_column(&plan->header, in.names[columns->at[i]]);
	plan->aggregates.first_input = columns->count;
}

/*
 * Outside an aggregate only a group's own columns have a value. The rest get inputs of no record.
 */
static void
compile(Plan *plan, Header in, Settings settings)
{
	const size_t ungrouped = UINT32_MAX / 2;
	size_t *inputs = fx_alloc(in.ncols, sizeof *inputs);
	Scope rows = { .header = in };
	Scope scope = { in, nullptr, inputs, fx_add_aggregate, &plan->aggregates, &rows };

	for (size_t col = 0; col < in.ncols; col++)
		inputs[col] = ungrouped + col;
	for (size_t i = 0; i < plan->columns.count; i++)
		inputs[plan->columns.at[i]] = i;
	plan->exprs = fx_alloc(settings.nassignments, sizeof(Expr *));
	for (size_t i = 0; i < settings.nassignments; i++) {
		Text name, source;

		fx_split_assignment(settings.assignments[i], &name, &source);
		if (!settings.pivot)
			name_column(&plan->header, name);
		plan->exprs[plan->nexprs++] = fx_compile(source, &scope, FX_ANY_VALUE);
		for (size_t col = 0; col < in.ncols; col++)
			if (fx_expr_reads(plan->exprs[i], ungrouped + col))
				fx_usage("%s must be in -g, or inside an aggregate such as first()",
				    fx_show(in.names[col]));
	}
	if (!settings.groups && plan->aggregates.count == 0)
		fx_usage("name an aggregate, such as 'rows = count()'");
	free(inputs);
}

static bool
only_names_results(const Plan *plan)
{
	for (size_t i = 0; i < plan->nexprs; i++)
		if (fx_expr_input(plan->exprs[i]) != plan->columns.count + i)
			return false;
	return plan->nexprs == plan->aggregates.count;
}

static void
put_assigned(Buffer *buf, const Plan *plan, Evaluation *evaluation)
{
	const Batch *batch = evaluation->batch;
	const Text **values = fx_alloc(plan->nexprs, sizeof(Text *));

	for (size_t i = 0; i < plan->nexprs; i++)
		values[i] = fx_evaluate(plan->exprs[i], evaluation);
	fx_reject_faults(evaluation);
	for (size_t row = 0; row < batch->nrows; row++) {
		if (plan->columns.count > 0)
			fx_put_fields(buf, fx_fields(batch, row, 0, plan->columns.count));
		for (size_t i = 0; i < plan->nexprs; i++)
			fx_put_value(buf, values[i][row]);
		fx_end_record(buf);
	}
	free(values);
}

static void
write_groups(const Plan *plan, Groups *groups, Writer *out)
{
	bool plain = only_names_results(plan);
	Evaluation evaluation = {};
	Buffer results = {};
	Index index = {};

	for (bool more = true; more; fx_drain(out)) {
		Buffer *buf = plain ? &out->buf : &results;

		while (buf->len < FX_BLOCK && (more = fx_put_next_group(groups, buf)))
			continue;
		if (results.len == 0)
			continue;

		Batch batch = fx_batch_of(&index, fx_contents(&results),
		    plan->columns.count + plan->aggregates.count, nullptr);
		fx_begin_batch(&evaluation, &batch);
		put_assigned(&out->buf, plan, &evaluation);
		results.len = 0;
	}
	fx_free_evaluation(&evaluation);
	fx_free_index(&index);
	free(results.ptr);
}

static void
group(Reader *in, Settings settings)
{
	Plan plan = {};
	Pivot pivot;

	choose_groups(&plan, in->header, settings);
	compile(&plan, in->header, settings);
	if (in->header.ncols == 0 && (settings.groups || settings.pivot)) {
		for (Batch batch; fx_read(in, &batch);)
			continue;
		fx_stream_out(in->header);
	} else {
		Groups *groups = fx_groups(plan.columns, &plan.aggregates);

		for (Batch batch; fx_read(in, &batch);)
			fx_group_rows(groups, &batch);
		write_groups(&plan, groups,
		    settings.pivot ? fx_begin_pivot(&pivot, plan.header)
		                   : fx_stream_out(plan.header));
		fx_free_groups(groups);
		if (settings.pivot)
			fx_end_pivot(&pivot);
	}
	fx_free_aggregates(&plan.aggregates);
	for (size_t i = 0; i < plan.nexprs; i++)
		fx_free_expr(plan.exprs[i]);
	free(plan.exprs);
	free(plan.columns.at);
	fx_free_header(&plan.header);
}

int
main(int argc, char **argv)
{
	fx_start(&command);

	Settings settings = read_options(argc, argv);
	Reader *in = fx_stream_in();

	if (settings.profile)
		fx_profile(in);
	else
		group(in, settings);
	in->close(in);
	return fx_finish();
}
