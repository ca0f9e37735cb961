/* The ways of SQLite. */
#include <stdlib.h>

#include "db/backend.h"

#define PATIENT "PRAGMA busy_timeout = 60000"
#define IMPATIENT "PRAGMA busy_timeout = 0"
#define INCOMING "\"fx incoming\""

static void
start(Db *db, DbAccess access)
{
	fx_db_run(db, PATIENT);
	fx_db_run(db, access == FX_DB_READ ? "PRAGMA query_only = ON" : "PRAGMA foreign_keys = ON");
}

static bool
is_being_read(Db *db)
{
	fx_db_run(db, IMPATIENT);

	bool alone = db->driver->run(db, "BEGIN EXCLUSIVE");
	if (alone)
		fx_db_run(db, "ROLLBACK");
	fx_db_run(db, PATIENT);
	return !alone;
}

/* While a reader keeps a full cache from being written out, it grows: to wait would be per page. */
static void
begin(Db *db)
{
	fx_db_run(db, "BEGIN IMMEDIATE");
	fx_db_run(db, "PRAGMA cache_size = -16384");
	fx_db_run(db, IMPATIENT);
}

static bool
commit(Db *db)
{
	fx_db_run(db, PATIENT);
	return db->driver->run(db, "COMMIT");
}

static bool
mentions(const char *type, const char *words)
{
	for (Text rest = fx_text(words), word; fx_next_item(&rest, &word);)
		if (memmem(type, strlen(type), word.ptr, word.len))
			return true;
	return false;
}

/* The rules of affinity, in their order, for a declared type in capitals. */
static DbKind
kind_of(const char *type)
{
	if (mentions(type, "INT"))
		return mentions(type, "POINT, INTERVAL") ? FX_DB_LOOSE_OTHER : FX_DB_LOOSE_NUMBER;
	if (!*type || mentions(type, "CHAR, CLOB, TEXT"))
		return FX_DB_TEXT;
	if (mentions(type, "BLOB"))
		return FX_DB_OTHER;
	if (mentions(type, "REAL, FLOA, DOUB"))
		return FX_DB_LOOSE_REAL;
	if (mentions(type, "NUM, DEC, MONEY"))
		return FX_DB_LOOSE_NUMBER;
	return mentions(type, "DATE, TIME, BOOL") ? FX_DB_LOOSE_OTHER : FX_DB_LOOSE_TEXT;
}

static Target
find_table(Db *db, DbName name)
{
	Answer columns = fx_db_ask(db,
	    "SELECT c.name, iif(t.strict AND c.type = 'ANY', '', upper(c.type)), t.type <> 'view' "
	    "FROM pragma_table_list(:a) t, pragma_table_xinfo(:a, :b) c WHERE t.schema = 'main'",
	    name.name, name.schema ? name.schema : "main");
	Target table = { .name = columns.nrows > 0 ? fx_db_quote(db, name.name) : nullptr };

	for (size_t i = 0; i < columns.nrows; i++) {
		const char *const *column = fx_db_answer_row(columns, i);
		DbType type = { .kind = kind_of(column[1]),
			.name = *column[1] ? column[1] : nullptr };

		fx_db_add_field(&table.fields, (Field){ .name = column[0], .type = type });
		table.plain = *column[2] == '1';
	}
	return table;
}

static const char *
text_type(Db *, bool key)
{
	return key ? "TEXT NOT NULL" : "TEXT";
}

static Answer
followers(Db *db, DbName name, const Target *)
{
	return fx_db_ask(db,
	    "SELECT printf('\"%w\"', t.name), printf('\"%w\"', k.\"from\") "
	    "FROM sqlite_master t, pragma_foreign_key_list(t.name) k "
	    "WHERE t.type = 'table' AND t.name <> :a COLLATE NOCASE AND k.\"table\" = :a COLLATE NOCASE "
	    "AND k.on_delete NOT IN ('NO ACTION', 'RESTRICT')",
	    name.name, nullptr);
}

/* Each row that leaves the table is one change, so the sum stands unless a trigger makes more. */
static const char *
other_changes(Db *db, DbName name, const Target *table)
{
	char *sql = fx_format("SELECT CASE WHEN EXISTS (SELECT 1 FROM sqlite_master WHERE type = "
	                      "'trigger' AND tbl_name = :a COLLATE NOCASE) "
	                      "THEN total_changes() + (SELECT count(*) FROM %s) * :b END",
	    table->name);
	const char *figure = *fx_db_ask(db, sql, name.name, table->plain ? "1" : "0").cells;

	free(sql);
	return figure;
}

/* In a query of its own, NEW cannot be mistaken for a table of that name. */
#define GIVEN "(SELECT NEW.@)"

/* The body of a trigger that updates the row with a record's keys, or else inserts one. */
static void
update_or_insert(Sql *sql, const char *table, Fields fields, bool keep_on_null)
{
	bool updates = fx_db_count_fields(fields, FX_OTHER_FIELDS) > 0;

	if (updates) {
		fx_sql(sql, "UPDATE %s SET ", table);
		fx_sql_list(sql, fields, FX_OTHER_FIELDS,
		    keep_on_null ? "@ = coalesce(" GIVEN ", @)" : "@ = " GIVEN, ", ");
		fx_sql(sql, " WHERE ");
		fx_sql_list(sql, fields, FX_KEY_FIELDS, "@ = " GIVEN, " AND ");
		fx_sql(sql, "; ");
	}
	fx_sql(sql, "INSERT INTO %s (", table);
	fx_sql_list(sql, fields, FX_ALL_FIELDS, "@", ", ");
	fx_sql(sql, ") SELECT ");
	fx_sql_list(sql, fields, FX_ALL_FIELDS, "NEW.@", ", ");
	if (updates) {
		fx_sql(sql, " WHERE changes() = 0;");
	} else {
		fx_sql(sql, " WHERE NOT EXISTS (SELECT 1 FROM %s WHERE ", table);
		fx_sql_list(sql, fields, FX_KEY_FIELDS, "@ = " GIVEN, " AND ");
		fx_sql(sql, ");");
	}
}

/*
 * Records are inserted into a view, whose trigger applies them. ON CONFLICT DO UPDATE would refuse
 * an update that lacks a NOT NULL column; here it only tests that the keys are unique.
 */
static void
upsert(Plan *plan, const Target *table, bool keep_on_null)
{
	Sql sql = { .db = plan->statement.db };
	Fields fields = plan->fields;

	fx_sql(&sql, "INSERT INTO %s (", table->name);
	fx_sql_list(&sql, fields, FX_KEY_FIELDS, "@", ", ");
	fx_sql(&sql, ") SELECT ");
	fx_sql_list(&sql, fields, FX_KEY_FIELDS, "NULL", ", ");
	fx_sql(&sql, " WHERE 0 ON CONFLICT (");
	fx_sql_list(&sql, fields, FX_KEY_FIELDS, "@", ", ");
	fx_sql(&sql, ") DO NOTHING");
	fx_sql_run(&sql, FX_NEEDS_UNIQUE_KEYS);

	fx_sql(&sql, "CREATE TEMP VIEW " INCOMING " AS SELECT ");
	fx_sql_list(&sql, fields, FX_ALL_FIELDS, "NULL AS @", ", ");
	fx_sql_run(&sql, nullptr);

	fx_sql(&sql, "CREATE TEMP TRIGGER \"fx upsert\" INSTEAD OF INSERT ON " INCOMING " BEGIN ");
	update_or_insert(&sql, table->name, fields, keep_on_null);
	fx_sql(&sql, " END");
	fx_sql_run(&sql, nullptr);
	plan->table = INCOMING;
}

static void
call(Plan *, [[maybe_unused]] DbName name, [[maybe_unused]] Header header)
{
	fx_usage("SQLite has no procedures; use --upsert or --sql");
}

const DbDialect fx_sqlite_dialect = {
	.quote = '"',
	.savepoint = "SAVEPOINT fx",
	.undo = "ROLLBACK TO fx",
	.release = "RELEASE fx",
	.start = start,
	.is_being_read = is_being_read,
	.begin = begin,
	.commit = commit,
	.table = find_table,
	.text_type = text_type,
	.followers = followers,
	.other_changes = other_changes,
	.upsert = upsert,
	.call = call,
};
