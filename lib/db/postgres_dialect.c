/* The ways of PostgreSQL. */
#include <stdlib.h>

#include "db/backend.h"

#define INCOMING "pg_temp.\"fx incoming\""
#define WINNERS "\"fx winners\""
#define ORDER "\"fx order\""

enum {
	MODIFIER_BASE = 4, /* added to the length of a text, and to the digits of a number */
	SCALE_RANGE = 2048,
};

static void
start(Db *db, DbAccess access)
{
	fx_db_run(db,
	    "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET IntervalStyle = 'postgres'; "
	    "SET extra_float_digits = 3; SET bytea_output = 'hex'; "
	    "SET standard_conforming_strings = on");
	if (access == FX_DB_READ)
		fx_db_run(db, "BEGIN READ ONLY");
}

static void
begin(Db *db)
{
	fx_db_run(db, "BEGIN");
}

static bool
commit(Db *db)
{
	return db->driver->run(db, "COMMIT");
}

/* Types. */

static const struct {
	const char *name;
	DbType type;
} known_types[] = {
	{ "char", { FX_DB_TEXT, .length = 1, .in_bytes = true } },
	{ "name", { FX_DB_TEXT, .length = 63, .in_bytes = true } },
	{ "int2", { FX_DB_DECIMAL, .scaled = true } },
	{ "int4", { FX_DB_DECIMAL, .scaled = true } },
	{ "int8", { FX_DB_DECIMAL, .scaled = true } },
	{ "numeric", { .kind = FX_DB_DECIMAL } },
	{ "float4", { .kind = FX_DB_FLOAT } },
	{ "float8", { .kind = FX_DB_DOUBLE } },
	{ "money", { FX_DB_MONEY, .scaled = true, .scale = 2 } },
	{ "interval", { FX_DB_FRACTION, .scaled = true, .scale = 6 } },
	{ "date", { .kind = FX_DB_DATE } },
	{ "time", { FX_DB_TIME, .scaled = true, .scale = 6 } },
	{ "timetz", { FX_DB_TIME, .scaled = true, .scale = 6, .zoned = true } },
	{ "timestamp", { FX_DB_TIMESTAMP, .scaled = true, .scale = 6 } },
	{ "timestamptz", { FX_DB_TIMESTAMP, .scaled = true, .scale = 6, .zoned = true } },
};

static DbType
type_of(const char *name, char category, long modifier)
{
	DbType type = { .kind = category == 'S' ? FX_DB_TEXT : FX_DB_OTHER };

	for (size_t i = 0; i < FX_COUNT(known_types); i++)
		if (strcmp(name, known_types[i].name) == 0)
			type = known_types[i].type;
	if (modifier < 0)
		return type;
	if (type.kind == FX_DB_TEXT) {
		type.length = (size_t)(modifier - MODIFIER_BASE);
	} else if (type.kind == FX_DB_DECIMAL) {
		type.scaled = true;
		type.scale = (int)((modifier - MODIFIER_BASE + SCALE_RANGE / 2) % SCALE_RANGE) -
		             SCALE_RANGE / 2;
	} else if ((modifier & 0xFFFF) < type.scale) {
		type.scale = (int)(modifier & 0xFFFF);
	}
	return type;
}

/*
 * `given` is a query for rows of a position, a name, a type and its modifier. Each type is followed
 * through domains, arrays and ranges to the one that reads the values.
 */
static Fields
describe(Db *db, const char *given, const char *argument)
{
	char *sql = fx_format(
	    "WITH RECURSIVE given (place, name, type, modifier) AS (%s), walk AS ("
	    "SELECT *, format_type(type, nullif(modifier, -1)) AS shown, 0 AS list, 0 AS depth "
	    "FROM given UNION ALL "
	    "SELECT place, name, coalesce(nullif(typbasetype, 0), rngsubtype, typelem), "
	    "greatest(modifier, typtypmod), shown, list + (typbasetype = 0)::int, depth + 1 "
	    "FROM walk JOIN pg_type t ON t.oid = type LEFT JOIN pg_range ON rngtypid = type "
	    "WHERE typbasetype <> 0 OR typcategory = 'A' OR rngsubtype IS NOT NULL) "
	    "SELECT DISTINCT ON (place) name, shown, typname, typcategory, modifier, list "
	    "FROM walk JOIN pg_type t ON t.oid = type ORDER BY place, depth DESC",
	    given);
	Answer answer = fx_db_ask(db, sql, argument, nullptr);
	Fields fields = {};

	for (size_t i = 0; i < answer.nrows; i++) {
		const char *const *row = fx_db_answer_row(answer, i);
		Field field = { row[0],
			.type = type_of(row[2], *row[3], strtol(row[4], nullptr, 10)) };

		field.type.name = row[1];
		field.type.list = *row[5] != '0';
		fx_db_add_field(&fields, field);
	}
	free(sql);
	return fields;
}

void
fx_postgres_types(Db *db, const char *oids, Fields params)
{
	Fields described = describe(db,
	    "SELECT place, ''::text, type, -1 FROM unnest(:a::oid[]) WITH ORDINALITY u (type, place)",
	    oids);

	for (size_t i = 0; i < fx_min(params.count, described.count); i++)
		params.at[i].type = described.at[i].type;
	free(described.at);
}

/* Tables. A name is taken as it is spelt, or else in lower case, as SQL would take it. */

static Target
find_table(Db *db, DbName name)
{
	Answer found = fx_db_ask(db,
	    "SELECT oid::regclass::text, "
	    "(relkind IN ('r', 'p') AND NOT relhasrules AND NOT row_security_active(oid))::int "
	    "FROM pg_class WHERE oid = coalesce(to_regclass(:a), to_regclass(lower(:a)))",
	    fx_db_qualify(db, name), nullptr);

	if (found.nrows == 0)
		return (Target){};
	return (Target){ found.cells[0],
		describe(db,
		    "SELECT attnum, attname, atttypid, atttypmod FROM pg_attribute "
		    "WHERE attrelid = :a::regclass AND attnum > 0 AND NOT attisdropped",
		    found.cells[0]),
		*found.cells[1] == '1' };
}

static const char *
text_type(Db *, [[maybe_unused]] bool key)
{
	return "text";
}

#define OTHER_THAN_A(table) \
	table " <> :a::regclass AND " table \
	      " NOT IN (SELECT relid FROM pg_partition_tree(:a::regclass))"

static Answer
followers(Db *db, [[maybe_unused]] DbName name, const Target *table)
{
	return fx_db_ask(db,
	    "SELECT conrelid::regclass::text, quote_ident(attname) FROM pg_constraint "
	    "JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1] "
	    "WHERE confrelid = :a::regclass AND confdeltype IN ('c', 'n', 'd') "
	    "AND " OTHER_THAN_A("conrelid"),
	    table->name, nullptr);
}

static const char *
other_changes(Db *db, [[maybe_unused]] DbName name, const Target *table)
{
	return *fx_db_ask(db,
	    "SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_xact_user_tables s "
	    "WHERE " OTHER_THAN_A("s.relid"),
	    table->name, nullptr)
	            .cells;
}

/* A query for the last record of each key or, passing over NULLs, for its last values. */
static void
select_winners(Sql *sql, Fields fields, bool keep_on_null)
{
	if (keep_on_null) {
		fx_sql(sql, "SELECT max(" ORDER ") AS " ORDER ", ");
		fx_sql_list(sql, fields, FX_KEY_FIELDS, "@", ", ");
		fx_sql_list(sql, fields, FX_OTHER_FIELDS,
		    ", ((array_agg(r.* ORDER BY " ORDER
		    " DESC) FILTER (WHERE num_nulls(@) = 0))[1]).@",
		    "");
		fx_sql(sql, " FROM " INCOMING " r GROUP BY ");
		fx_sql_list(sql, fields, FX_KEY_FIELDS, "@", ", ");
	} else {
		fx_sql(sql, "SELECT DISTINCT ON (");
		fx_sql_list(sql, fields, FX_KEY_FIELDS, "@", ", ");
		fx_sql(sql, ") * FROM " INCOMING " ORDER BY ");
		fx_sql_list(sql, fields, FX_KEY_FIELDS, "@", ", ");
		fx_sql(sql, ", " ORDER " DESC");
	}
}

/*
 * Each group is copied to a temporary table, and its last record of each key is applied from there.
 * ON CONFLICT DO UPDATE would refuse an update that lacks a NOT NULL column; here it only tests
 * that the keys are unique. The lock makes upserts of one table take turns, which could else
 * deadlock.
 */
static void
upsert(Plan *plan, const Target *table, bool keep_on_null)
{
	Sql sql = { .db = plan->statement.db }, *after = &plan->after;
	Fields fields = plan->fields;

	fx_db_ask(sql.db, "SELECT pg_advisory_xact_lock(:a::regclass::oid::bigint)", table->name,
	    nullptr);
	fx_sql(&sql, "EXPLAIN INSERT INTO %s DEFAULT VALUES ON CONFLICT (", table->name);
	fx_sql_list(&sql, fields, FX_KEY_FIELDS, "@", ", ");
	fx_sql(&sql, ") DO NOTHING");
	fx_sql_run(&sql, FX_NEEDS_UNIQUE_KEYS);

	fx_sql(
	    &sql, "SET LOCAL jit = off; CREATE TEMP TABLE " INCOMING " ON COMMIT DROP AS SELECT ");
	fx_sql_list(&sql, fields, FX_ALL_FIELDS, "@", ", ");
	fx_sql(&sql, " FROM %s WITH NO DATA; ALTER TABLE " INCOMING " ADD " ORDER " bigserial",
	    table->name);
	fx_sql_run(&sql, nullptr);
	plan->table = INCOMING;

	fx_sql(after, "WITH " WINNERS " AS (");
	select_winners(after, fields, keep_on_null);
	if (fx_db_count_fields(fields, FX_OTHER_FIELDS) > 0) {
		fx_sql(after, "), \"fx updated\" AS (UPDATE %s t SET ", table->name);
		fx_sql_list(after, fields, FX_OTHER_FIELDS,
		    keep_on_null ? "@ = coalesce(w.@, t.@)" : "@ = w.@", ", ");
		fx_sql(after, " FROM " WINNERS " w WHERE ");
		fx_sql_list(after, fields, FX_KEY_FIELDS, "t.@ = w.@", " AND ");
	}
	fx_sql(after, ") INSERT INTO %s (", table->name);
	fx_sql_list(after, fields, FX_ALL_FIELDS, "@", ", ");
	fx_sql(after, ") OVERRIDING SYSTEM VALUE SELECT ");
	fx_sql_list(after, fields, FX_ALL_FIELDS, "@", ", ");
	fx_sql(after, " FROM " WINNERS " w WHERE NOT EXISTS (SELECT FROM %s t WHERE ", table->name);
	fx_sql_list(after, fields, FX_KEY_FIELDS, "t.@ = w.@", " AND ");
	fx_sql(after, ") ORDER BY " ORDER "; TRUNCATE " INCOMING);
}

/* Procedures and functions. */

#define PARAMETERS \
	"unnest(coalesce(proallargtypes, proargtypes::oid[]), proargnames, proargmodes) " \
	"WITH ORDINALITY p (type, name, mode, place)"

static Target
describe_routine(Db *db, const char *const *routine)
{
	return (Target){ .name = routine[1],
		.fields = describe(db,
		    "SELECT place, name, type, -1 FROM pg_proc, " PARAMETERS
		    " WHERE oid = :a::oid AND name <> '' AND coalesce(mode, 'i') IN ('i', 'b')",
		    routine[0]) };
}

/* Whether the input has a column for each required parameter, and a parameter for each column. */
static bool
fits(Db *db, const char *const *routine, Header header)
{
	Target target = describe_routine(db, routine);
	Header names = fx_db_field_names(target.fields);
	size_t nrequired = strtoul(routine[3], nullptr, 10);
	bool all = true;

	for (size_t col = 0; col < header.ncols; col++) {
		size_t found = fx_find_column(names, header.names[col]);

		all &= found != FX_NONE || fx_db_is_origin_column(header.names[col]);
		nrequired -= found < strtoul(routine[3], nullptr, 10);
	}
	fx_free_header(&names);
	free(target.fields.at);
	return all && nrequired == 0;
}

/* Its number, its quoted name, CALL or SELECT, how many inputs it requires, and its outputs. */
static const char *const *
find_routine(Db *db, DbName name, Header header)
{
	Answer routines = fx_db_ask(db,
	    "SELECT f.oid, format('%I.%I', nspname, proname), "
	    "CASE prokind WHEN 'p' THEN 'CALL' ELSE 'SELECT' END, pronargs - pronargdefaults, "
	    "(SELECT string_agg(format(', %I => NULL', name), '') FROM " PARAMETERS
	    " WHERE mode = 'o' AND prokind = 'p') "
	    "FROM pg_proc f JOIN pg_namespace n ON n.oid = pronamespace "
	    "WHERE proname IN (:a, lower(:a)) AND prokind IN ('p', 'f') AND CASE :b WHEN '' "
	    "THEN pg_function_is_visible(f.oid) ELSE nspname IN (:b, lower(:b)) END ORDER BY f.oid",
	    name.name, name.schema ? name.schema : "");
	const char *const *chosen = nullptr;

	if (routines.nrows == 0)
		fx_die("there is no procedure %s", fx_db_qualify(db, name));
	for (size_t i = 0; i < routines.nrows && routines.nrows > 1; i++) {
		if (!fits(db, fx_db_answer_row(routines, i), header))
			continue;
		if (chosen)
			fx_die("the columns fit more than one procedure %s; choose with --sql",
			    chosen[1]);
		chosen = fx_db_answer_row(routines, i);
	}
	return chosen ? chosen : routines.cells;
}

/* ODBC's own {call p(?)} would be made a SELECT, which cannot run a procedure. */
static void
call(Plan *plan, DbName name, Header header)
{
	Sql *sql = &plan->statement;
	const char *const *routine = find_routine(sql->db, name, header);
	Target target = describe_routine(sql->db, routine);

	plan->fields = fx_db_match_fields(&target, header, "parameter");
	for (size_t i = 0; i < fx_min(strtoul(routine[3], nullptr, 10), target.fields.count); i++)
		if (fx_find_column(header, fx_text(target.fields.at[i].name)) == FX_NONE)
			fx_die("%s needs a column %s; add it with fxmap", target.name,
			    fx_show(fx_text(target.fields.at[i].name)));
	fx_sql(sql, "%s %s(", routine[2], target.name);
	fx_sql_list(sql, plan->fields, FX_ALL_FIELDS, "@ => ?", ", ");
	fx_sql(sql, "%s)", routine[4]);
	free(target.fields.at);
}

const DbDialect fx_postgres_dialect = {
	.quote = '"',
	.postgres_strings = true,
	.savepoint = "SAVEPOINT fx",
	.undo = "ROLLBACK TO fx",
	.release = "RELEASE fx",
	.start = start,
	.begin = begin,
	.commit = commit,
	.table = find_table,
	.text_type = text_type,
	.followers = followers,
	.other_changes = other_changes,
	.upsert = upsert,
	.call = call,
};
