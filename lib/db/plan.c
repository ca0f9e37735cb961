/* From fxload's options and the input's columns to the statements that will load it. */
#include <stdlib.h>

#include "db/backend.h"

bool
fx_db_is_origin_column(Text name)
{
	return fx_equal(name, FX_TEXT("_path")) || fx_equal(name, FX_TEXT("_line"));
}

[[noreturn]] static void
refuse_column(const Target *target, Text name, const char *what)
{
	Nearest nearest = { .wanted = name };

	for (size_t i = 0; i < target->fields.count; i++)
		fx_consider(&nearest, fx_text(target->fields.at[i].name));
	if (nearest.best.ptr)
		fx_die("%s has no %s %s; did you mean %s? Rename or drop it with fxmap",
		    target->name, what, fx_show(name), fx_show(nearest.best));
	fx_die("%s has no %s %s; rename or drop it with fxmap", target->name, what, fx_show(name));
}

Fields
fx_db_match_fields(const Target *target, Header header, const char *what)
{
	Header names = fx_db_field_names(target->fields);
	Text *filled_by = fx_alloc(names.ncols + 1, sizeof *filled_by);
	Fields fields = {};

	for (size_t col = 0; col < header.ncols; col++) {
		Text name = header.names[col];
		size_t found = fx_find_column(names, name);
		bool last_chance = fields.count == 0 && col + 1 == header.ncols;

		if (found == FX_NONE && fx_db_is_origin_column(name) && !last_chance)
			continue;
		if (found == FX_NONE)
			refuse_column(target, name, what);
		if (filled_by[found].ptr)
			fx_die("%s and %s would both fill the %s %s; drop one with fxmap -x",
			    fx_show(filled_by[found]), fx_show(name), what,
			    fx_show(names.names[found]));
		filled_by[found] = name;

		Field field = target->fields.at[found];
		field.source = col;
		field.col = fields.count;
		fx_db_add_field(&fields, field);
	}
	free(filled_by);
	fx_free_header(&names);
	return fields;
}

static void
mark_keys(Fields fields, Header header, const char *list)
{
	Columns keys = list ? fx_columns(header, list) : (Columns){};

	for (size_t i = 0; i < keys.count; i++) {
		size_t at = 0;

		while (at < fields.count && fields.at[at].source != keys.at[i])
			at++;
		if (at == fields.count)
			fx_die("the table has no column %s", fx_show(header.names[keys.at[i]]));
		fields.at[at].key = true;
	}
	free(keys.at);
}

/* If the statement fails, another load may have just made the table. */
static Target
create_by(Sql *sql, DbName name)
{
	Db *db = sql->db;

	fx_db_run(db, db->dialect->savepoint);

	bool made = db->driver->run(db, sql->text.ptr);
	const char *reason =
	    made ? "it cannot be found again" : fx_db_keep(db, fx_text(db->error.ptr));
	Target table = {};

	if (made || db->driver->run(db, db->dialect->undo))
		table = db->dialect->table(db, name);
	if (!table.name)
		fx_die("cannot create the table: %s", reason);
	if (db->dialect->release)
		fx_db_run(db, db->dialect->release);
	fx_sql_clear(sql);
	return table;
}

/* Every column is text, the one type that keeps any value as it is. */
static Target
create_table(Db *db, DbName name, Header header, const char *keys)
{
	const char *types[] = { db->dialect->text_type(db, false),
		db->dialect->text_type(db, true) };
	Sql sql = { .db = db };
	Fields fields = {};

	for (size_t col = 0; col < header.ncols; col++)
		fx_db_add_field(&fields, (Field){ .name = header.names[col].ptr, .source = col });
	mark_keys(fields, header, keys);
	fx_sql(&sql, "CREATE TABLE %s (", fx_db_qualify(db, name));
	for (size_t col = 0; col < fields.count; col++)
		fx_sql(&sql, "%s%s %s", col > 0 ? ", " : "", fx_db_quote(db, fields.at[col].name),
		    types[fields.at[col].key]);
	if (keys) {
		fx_sql(&sql, ", PRIMARY KEY (");
		fx_sql_list(&sql, fields, FX_KEY_FIELDS, "@", ", ");
		fx_sql(&sql, ")");
	}
	fx_sql(&sql, ")");
	free(fields.at);
	return create_by(&sql, name);
}

static void
refuse_if_followed(Db *db, DbName name, const Target *table)
{
	Answer followers = db->dialect->followers(db, name, table);

	for (size_t i = 0; i < followers.nrows; i++) {
		const char *const *follower = fx_db_answer_row(followers, i);
		char *count = fx_format("SELECT count(%s) FROM %s", follower[1], follower[0]);

		if (strcmp(*fx_db_ask(db, count, nullptr, nullptr).cells, "0") != 0)
			fx_die(
			    "--replace would change %s too, whose rows refer to those of %s; use "
			    "--upsert",
			    follower[0], table->name);
		free(count);
	}
}

/* Not TRUNCATE, which would wait for ever on a query of the same table that feeds the load. */
static void
empty_table(Db *db, DbName name, const Target *table)
{
	const char *(*other_changes)(Db *, DbName, const Target *) = db->dialect->other_changes;
	Sql sql = { .db = db };

	refuse_if_followed(db, name, table);

	const char *before = other_changes ? other_changes(db, name, table) : nullptr;
	fx_sql(&sql, "DELETE FROM %s", table->name);
	fx_sql_run(&sql, "cannot empty the table");
	if (before && strcmp(before, other_changes(db, name, table)) != 0)
		fx_die(
		    "--replace would change other tables as well as %s, through a trigger, a view "
		    "or inheritance; use --upsert",
		    table->name);
}

static void
plan_table(Db *db, Plan *plan, Header header, const LoadOptions *options)
{
	DbName name = fx_db_name(db, options->table);
	Target table = db->dialect->table(db, name);

	if (!table.name && !options->create)
		fx_die(
		    "there is no table %s; --create makes one", fx_show(fx_text(options->table)));
	if (!table.name)
		table = create_table(db, name, header, options->keys);
	plan->fields = fx_db_match_fields(&table, header, "column");
	mark_keys(plan->fields, header, options->keys);
	if (options->replace)
		empty_table(db, name, &table);
	if (options->keys) {
		db->dialect->upsert(plan, &table, options->keep_on_null);
	} else if (table.plain) {
		plan->table = table.name;
		plan->counted = true;
	} else {
		fx_sql_insert(&plan->statement, table.name, plan->fields, 1);
	}
	free(table.fields.at);
}

static void
plan_statement(Db *db, Plan *plan, Header header, const char *statement)
{
	Fields *params = &plan->statement.params;

	fx_sql_bind(&plan->statement, statement, nullptr);
	if (params->count == 0)
		fx_usage("the statement uses no column; write one as :name, or as :[Order ID]");
	for (size_t i = 0; i < params->count; i++)
		params->at[i].source = fx_column(header, fx_text(params->at[i].name));
	if (db->driver->describe)
		db->driver->describe(&plan->statement);
	for (size_t i = 0; i < params->count; i++)
		fx_db_add_field(&plan->fields, params->at[i]);
}

Plan
fx_db_plan(Db *db, Header header, const LoadOptions *options)
{
	Plan plan = { .statement.db = db, .second.db = db, .after.db = db };

	for (size_t col = 0; col < header.ncols && !options->statement; col++)
		if (strlen(header.names[col].ptr) < header.names[col].len)
			fx_die("the name %s holds a NUL; rename it with fxmap",
			    fx_show(header.names[col]));
	if (options->table)
		plan_table(db, &plan, header, options);
	else if (options->procedure)
		db->dialect->call(&plan, fx_db_name(db, options->procedure), header);
	else
		plan_statement(db, &plan, header, options->statement);
	return plan;
}

void
fx_free_plan(Plan *plan)
{
	free(plan->fields.at);
	fx_sql_clear(&plan->statement);
	fx_sql_clear(&plan->second);
	fx_sql_clear(&plan->after);
}
