/* The ways of any other database: ODBC's catalog, and the plainest SQL. */
#include "db/backend.h"

#ifdef FX_HAVE_odbc

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "db/odbc.h"

/* The columns of the catalog's results. */
enum { CATALOG, SCHEMA, OWNER, NAME };
enum { COLUMN_TYPE = 4, PARAMETER_MODE = 4, PARAMETER_TYPE = 5 };
enum { TYPE_NAME = 1, TYPE_SIZE = 2, TYPE_DIGITS = 4 }; /* after the type */
enum { KEY_SCHEMA = 5, KEY_TABLE = 6, KEY_COLUMN = 7, KEY_ON_DELETE = 10 };

static long
number_in(const char *cell)
{
	return strtol(cell, nullptr, 10);
}

/* A query too is a transaction, and one that is never committed. */
static void
start(Db *db, DbAccess access)
{
	SQLHDBC connection = ((Odbc *)db)->connection;
	SQLRETURN status = fx_odbc.SQLSetConnectAttr(
	    connection, SQL_ATTR_AUTOCOMMIT, FX_ODBC_NUMBER(SQL_AUTOCOMMIT_OFF), 0);

	if (access != FX_DB_READ && !fx_odbc_ok(db, SQL_HANDLE_DBC, connection, status))
		fx_db_die(db, "a load needs a transaction");
}

static bool
commit(Db *db)
{
	SQLHDBC connection = ((Odbc *)db)->connection;

	return fx_odbc_ok(db, SQL_HANDLE_DBC, connection,
	    fx_odbc.SQLEndTran(SQL_HANDLE_DBC, connection, SQL_COMMIT));
}

DbType
fx_odbc_type(SQLSMALLINT sql_type)
{
	switch (sql_type) {
	case SQL_CHAR:
	case SQL_VARCHAR:
	case SQL_LONGVARCHAR:
	case SQL_WCHAR:
	case SQL_WVARCHAR:
	case SQL_WLONGVARCHAR:
		return (DbType){ FX_DB_TEXT, .name = "text" };
	case SQL_TINYINT:
	case SQL_SMALLINT:
	case SQL_INTEGER:
	case SQL_BIGINT:
		return (DbType){ FX_DB_DECIMAL, "integer", .scaled = true };
	case SQL_NUMERIC:
	case SQL_DECIMAL:
		return (DbType){ FX_DB_DECIMAL, .name = "decimal" };
	case SQL_REAL:
		return (DbType){ FX_DB_FLOAT, .name = "real" };
	case SQL_FLOAT:
	case SQL_DOUBLE:
		return (DbType){ FX_DB_DOUBLE, .name = "double" };
	case SQL_TYPE_DATE:
		return (DbType){ FX_DB_DATE, .name = "date" };
	case SQL_TYPE_TIME:
		return (DbType){ FX_DB_TIME, .name = "time" };
	case SQL_TYPE_TIMESTAMP:
		return (DbType){ FX_DB_TIMESTAMP, .name = "timestamp" };
	default:
		return (DbType){ FX_DB_OTHER, .name = "other" };
	}
}

static DbType
declared_type(const char *const *cells)
{
	DbType type = fx_odbc_type((SQLSMALLINT)number_in(cells[0]));

	type.odbc_type = (short)number_in(cells[0]);
	type.name = cells[TYPE_NAME];
	if (type.kind == FX_DB_TEXT && number_in(cells[TYPE_SIZE]) > 0)
		type.length = (size_t)number_in(cells[TYPE_SIZE]);
	if (*cells[TYPE_DIGITS]) {
		type.scaled = true;
		type.scale = (int)number_in(cells[TYPE_DIGITS]);
	}
	return type;
}

typedef typeof(SQLColumns) CatalogCall;

/*
 * The catalog's rows for one table or procedure, as it is spelt or else in one case. The catalog
 * takes names as patterns, in which _ is any character, so the rows of others are left out.
 */
static Answer
look_up(Db *db, CatalogCall *call, DbName name)
{
	int (*const cases[])(int) = { nullptr, toupper, tolower };
	Answer found = {};

	for (size_t i = 0; i < FX_COUNT(cases) && found.nrows == 0; i++) {
		SQLHSTMT handle = fx_odbc_statement(db);
		char *spelt = fx_string(fx_text(name.name));

		for (char *at = spelt; cases[i] && *at; at++)
			*at = (char)cases[i]((unsigned char)*at);
		fx_odbc_must(db, handle,
		    call(handle, nullptr, 0, FX_ODBC_STRING(name.schema), (SQLCHAR *)spelt, SQL_NTS,
		        nullptr, 0));
		free(spelt);

		Answer all = fx_db_answer(db, fx_odbc_cursor(db, handle));
		found = (Answer){ all.cells, 0, all.ncols };
		for (size_t row = 0; row < all.nrows; row++) {
			const char *const *cells = fx_db_answer_row(all, row);

			/* SQL Server numbers a procedure: name;1. */
			if (!fx_equal_nocase((Text){ cells[OWNER], strcspn(cells[OWNER], ";") },
			        fx_text(name.name)))
				continue;
			if (found.nrows > 0 && (strcmp(cells[SCHEMA], found.cells[SCHEMA]) != 0 ||
			                           strcmp(cells[OWNER], found.cells[OWNER]) != 0))
				fx_die("more than one is named %s; give it exactly, as SCHEMA.NAME",
				    fx_show(fx_text(name.name)));
			memmove(found.cells + found.nrows++ * all.ncols, cells,
			    all.ncols * sizeof *cells);
		}
	}
	return found;
}

static DbName
name_in(Db *db, const char *schema, const char *name)
{
	return (DbName){ *schema ? schema : nullptr,
		fx_db_keep(db, (Text){ name, strcspn(name, ";") }) };
}

static Target
find_table(Db *db, DbName name)
{
	Answer columns = look_up(db, fx_odbc.SQLColumns, name);
	Target table = { .plain = true };

	for (size_t i = 0; i < columns.nrows; i++) {
		const char *const *column = fx_db_answer_row(columns, i);

		fx_db_add_field(&table.fields,
		    (Field){ column[NAME], .type = declared_type(column + COLUMN_TYPE) });
	}
	if (columns.nrows > 0)
		table.name =
		    fx_db_qualify(db, name_in(db, columns.cells[SCHEMA], columns.cells[OWNER]));
	return table;
}

/* A long text cannot be a key. */
static const char *
text_type(Db *db, bool key)
{
	const SQLSMALLINT long_types[] = { SQL_WLONGVARCHAR, SQL_LONGVARCHAR };

	for (size_t i = 0; i < FX_COUNT(long_types) && !key; i++) {
		SQLHSTMT handle = fx_odbc_statement(db);
		const char *longest = nullptr;
		long most = 0;

		fx_odbc_must(db, handle, fx_odbc.SQLGetTypeInfo(handle, long_types[i]));

		Answer types = fx_db_answer(db, fx_odbc_cursor(db, handle));
		for (size_t row = 0; row < types.nrows; row++) {
			const char *const *type = fx_db_answer_row(types, row);

			if (!longest || number_in(type[TYPE_SIZE]) > most) {
				longest = type[0];
				most = number_in(type[TYPE_SIZE]);
			}
		}
		if (longest)
			return longest;
	}
	return "VARCHAR(255)";
}

static const char *
sql_server_text_type(Db *, bool key)
{
	return key ? "nvarchar(255)" : "nvarchar(max)";
}

static Answer
followers(Db *db, DbName name, const Target *table)
{
	Answer columns = look_up(db, fx_odbc.SQLColumns, name);
	SQLHSTMT handle = fx_odbc_statement(db);

	name = name_in(db, columns.cells[SCHEMA], columns.cells[OWNER]);
	fx_odbc_must(db, handle,
	    fx_odbc.SQLForeignKeys(handle, nullptr, 0, FX_ODBC_STRING(name.schema),
	        FX_ODBC_STRING(name.name), nullptr, 0, nullptr, 0, nullptr, 0));

	Answer keys = fx_db_answer(db, fx_odbc_cursor(db, handle));
	Answer found = { keys.cells, 0, 2 };
	for (size_t i = 0; i < keys.nrows; i++) {
		const char *const *key = fx_db_answer_row(keys, i);
		const char *follower =
		    fx_db_qualify(db, name_in(db, key[KEY_SCHEMA], key[KEY_TABLE]));
		const char *column = fx_db_quote(db, key[KEY_COLUMN]);
		long rule = number_in(key[KEY_ON_DELETE]);

		if (rule == SQL_NO_ACTION || rule == SQL_RESTRICT ||
		    strcmp(follower, table->name) == 0)
			continue;
		found.cells[2 * found.nrows] = follower;
		found.cells[2 * found.nrows++ + 1] = column;
	}
	return found;
}

/* Each batch inserts the keys that are missing, and then updates them all, in order. */
static void
upsert(Plan *plan, const Target *table, bool keep_on_null)
{
	Sql *insert = &plan->statement, *update = &plan->second;

	fx_sql(insert, "INSERT INTO %s (", table->name);
	fx_sql_list(insert, plan->fields, FX_ALL_FIELDS, "@", ", ");
	fx_sql(insert, ") SELECT ");
	fx_sql_list(insert, plan->fields, FX_ALL_FIELDS, "?", ", ");
	fx_sql(insert, " FROM (SELECT count(*) AS n FROM %s WHERE ", table->name);
	fx_sql_list(insert, plan->fields, FX_KEY_FIELDS, "@ = ?", " AND ");
	fx_sql(insert, ") found WHERE n = 0");
	if (fx_db_count_fields(plan->fields, FX_OTHER_FIELDS) == 0)
		return;
	fx_sql(update, "UPDATE %s SET ", table->name);
	fx_sql_list(update, plan->fields, FX_OTHER_FIELDS,
	    keep_on_null ? "@ = coalesce(?, @)" : "@ = ?", ", ");
	fx_sql(update, " WHERE ");
	fx_sql_list(update, plan->fields, FX_KEY_FIELDS, "@ = ?", " AND ");
}

/* Few drivers take parameters by name. They go by position, with a gap for each default. */
static void
call(Plan *plan, DbName name, Header header)
{
	Sql *sql = &plan->statement;
	Answer found = look_up(sql->db, fx_odbc.SQLProcedureColumns, name);

	if (found.nrows == 0)
		fx_die("there is no procedure %s with parameters", fx_db_qualify(sql->db, name));

	Target procedure = { .name = fx_db_qualify(sql->db,
		                 name_in(sql->db, found.cells[SCHEMA], found.cells[OWNER])) };
	for (size_t i = 0; i < found.nrows; i++) {
		const char *const *param = fx_db_answer_row(found, i);
		long mode = number_in(param[PARAMETER_MODE]);

		if (mode != SQL_RETURN_VALUE && mode != SQL_RESULT_COL)
			fx_db_add_field(
			    &procedure.fields, (Field){ param[NAME] + (*param[NAME] == '@'),
			                           .type = declared_type(param + PARAMETER_TYPE) });
	}
	plan->fields = fx_db_match_fields(&procedure, header, "parameter");
	fx_sql(sql, "{call %s(", procedure.name);
	for (size_t i = 0; sql->params.count < plan->fields.count; i++) {
		fx_sql(sql, "%s", i > 0 ? "," : "");
		for (size_t filled = 0; filled < plan->fields.count; filled++)
			if (plan->fields.at[filled].name == procedure.fields.at[i].name)
				fx_sql_param(sql, plan->fields.at[filled]);
	}
	fx_sql(sql, ")}");
	free(procedure.fields.at);
}

DbDialect
fx_odbc_dialect(const char *product, char quote)
{
	bool sql_server = strcasestr(product, "SQL Server");

	return (DbDialect){
		.quote = quote,
		/* There a savepoint needs a transaction, and does not itself begin one. */
		.savepoint =
		    sql_server
		        ? "IF @@TRANCOUNT = 0 SELECT TOP 0 1 FROM sys.objects; SAVE TRANSACTION fx"
		        : "SAVEPOINT fx",
		.undo = sql_server ? "ROLLBACK TRANSACTION fx" : "ROLLBACK TO SAVEPOINT fx",
		.start = start,
		.commit = commit,
		.table = find_table,
		.text_type = sql_server ? sql_server_text_type : text_type,
		.followers = followers,
		.upsert = upsert,
		.call = call,
	};
}

#endif
