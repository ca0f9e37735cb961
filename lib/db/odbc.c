/* The driver for ODBC: connections and errors. Text crosses as UTF-8, through the narrow calls. */
#include "db/backend.h"

#ifdef FX_HAVE_odbc

#include <locale.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "db/odbc.h"

enum {
	MESSAGE_BYTES = 1024,
	INFO_BYTES = 128,
	SQLITE_TOO_BIG = 18,
	SQLITE_WRONG_TYPE = 20,   /* and between the two, a constraint */
	FIRST_USER_ERROR = 50000, /* of SQL Server, which reports a THROW as a syntax error */
};

struct OdbcLibrary fx_odbc;

static bool
blames_record(const Db *db, const char *sqlstate, SQLINTEGER native)
{
	if (db->dialect == &fx_sqlite_dialect)
		return native >= SQLITE_TOO_BIG && native <= SQLITE_WRONG_TYPE;
	return fx_db_blames_record(sqlstate) ||
	       (strcmp(sqlstate, "42000") == 0 && native >= FIRST_USER_ERROR);
}

/* Without the [names] of the layers that it passed through. */
static char *
bare_message(char *message)
{
	for (char *closing; *message == '[' && (closing = strchr(message, ']'));)
		message = closing + 1;
	return message + strspn(message, " ");
}

static void
hide(char *message, Text password)
{
	for (char *at = message;
	    password.len > 0 && (at = memmem(at, strlen(at), password.ptr, password.len));
	    at += password.len)
		memset(at, '*', password.len);
}

bool
fx_odbc_ok(Db *db, SQLSMALLINT handle_type, SQLHANDLE handle, SQLRETURN status)
{
	const Odbc *odbc = (const Odbc *)db;
	char sqlstate[SQL_SQLSTATE_SIZE + 1] = "", message[MESSAGE_BYTES] = "";
	SQLINTEGER native = 0;

	if (SQL_SUCCEEDED(status) || status == SQL_NO_DATA)
		return true;
	/* Warnings, of class 01, may come before the error. */
	for (SQLSMALLINT record = 1, len; record == 1 || strncmp(sqlstate, "01", 2) == 0; record++)
		if (!SQL_SUCCEEDED(fx_odbc.SQLGetDiagRec(handle_type, handle, record,
		        (SQLCHAR *)sqlstate, &native, (SQLCHAR *)message, sizeof message, &len)))
			break;
	for (size_t i = 0; i < FX_COUNT(odbc->passwords) && handle_type == SQL_HANDLE_DBC; i++)
		hide(message, odbc->passwords[i]);
	return fx_db_failed(db, blames_record(db, sqlstate, native),
	    fx_text(
	        *message ? bare_message(message) : "the ODBC driver failed, and gave no reason"));
}

static void
must(Db *db, SQLSMALLINT handle_type, SQLHANDLE handle, SQLRETURN status)
{
	if (!fx_odbc_ok(db, handle_type, handle, status))
		fx_db_die(db, nullptr);
}

void
fx_odbc_must(Db *db, SQLHSTMT statement, SQLRETURN status)
{
	must(db, SQL_HANDLE_STMT, statement, status);
}

SQLHSTMT
fx_odbc_statement(Db *db)
{
	SQLHDBC connection = ((Odbc *)db)->connection;
	SQLHSTMT statement;

	must(db, SQL_HANDLE_DBC, connection,
	    fx_odbc.SQLAllocHandle(SQL_HANDLE_STMT, connection, &statement));
	return statement;
}

/* Goes through all of a statement's results, since an error may wait behind the first. */
bool
fx_odbc_drain(Db *db, SQLHSTMT statement, SQLRETURN status, uint64_t *nrows)
{
	for (SQLLEN count; SQL_SUCCEEDED(status); status = fx_odbc.SQLMoreResults(statement))
		if (nrows && SQL_SUCCEEDED(fx_odbc.SQLRowCount(statement, &count)) && count > 0)
			*nrows += (uint64_t)count;

	bool done = fx_odbc_ok(db, SQL_HANDLE_STMT, statement, status);
	fx_odbc.SQLFreeStmt(statement, SQL_CLOSE);
	return done;
}

static bool
run(Db *db, const char *sql)
{
	SQLHSTMT statement = fx_odbc_statement(db);
	bool done = fx_odbc_drain(
	    db, statement, fx_odbc.SQLExecDirect(statement, FX_ODBC_STRING(sql)), nullptr);

	fx_odbc.SQLFreeHandle(SQL_HANDLE_STMT, statement);
	return done;
}

/* Some drivers commit on disconnecting. */
static void
close_db(Db *db)
{
	Odbc *odbc = (Odbc *)db;

	fx_odbc.SQLEndTran(SQL_HANDLE_DBC, odbc->connection, SQL_ROLLBACK);
	if (SQL_SUCCEEDED(fx_odbc.SQLDisconnect(odbc->connection))) {
		fx_odbc.SQLFreeHandle(SQL_HANDLE_DBC, odbc->connection);
		fx_odbc.SQLFreeHandle(SQL_HANDLE_ENV, odbc->environment);
	}
	free(odbc);
}

static const Driver driver = {
	.run = run,
	.query = fx_odbc_query,
	.describe = fx_odbc_describe,
	.prepare = fx_odbc_prepare,
	.insert = fx_odbc_insert,
	.close = close_db,
};

/* The connection string is KEY=VALUE;..., where a value may be in {braces}, with } doubled. */

static Text
find_attribute(const char *connection, const char *key)
{
	for (const char *at = connection, *equals; (equals = strchr(at, '='));) {
		const char *start = memrchr(at, ';', (size_t)(equals - at)), *end = equals + 1;
		bool braced = *end == '{';

		start = start ? start + 1 : at;
		while (*end && (braced ? *end != '}' || end[1] == '}' : *end != ';'))
			end += 1 + (braced && *end == '}');
		if (fx_equal_nocase(
		        fx_trim((Text){ start, (size_t)(equals - start) }), fx_text(key)))
			return (Text){ equals + 1 + braced, (size_t)(end - equals - 1 - braced) };
		at = end;
	}
	return FX_NULL;
}

/* Unless the string has it already. */
static void
add_attribute(Buffer *connection, const char *key, const char *value, bool braced)
{
	if (!value || find_attribute(connection->ptr, key).ptr)
		return;
	fx_appendf(connection, "%s%s=%s", fx_ends(fx_contents(connection), FX_TEXT(";")) ? "" : ";",
	    key, braced ? "{" : "");
	for (; *value; value++)
		fx_appendf(connection, "%c%s", *value, braced && *value == '}' ? "}" : "");
	fx_appendf(connection, "%s", braced ? "}" : "");
}

/* A driver passes over the keys of others. These keep a result from being held whole. */
static Buffer
complete(const char *given, DbAccess access)
{
	const char *user = fx_db_setting(FX_DB_USER);
	Buffer connection = {};

	fx_appendf(&connection, "%s%s", strchr(given, '=') ? "" : "DSN=", given);
	add_attribute(&connection, "UID", user, user && strpbrk(user, ";{}"));
	add_attribute(&connection, "PWD", fx_db_setting(FX_DB_PASSWORD), true);
	if (access == FX_DB_READ) {
		add_attribute(&connection, "UseDeclareFetch", "1", false); /* PostgreSQL */
		add_attribute(&connection, "StepAPI", "1", false);         /* SQLite */
	}
	if (access != FX_DB_CREATE)
		add_attribute(&connection, "NoCreat", "1", false); /* SQLite: make no file */
	return connection;
}

static const char *
get_info(Odbc *odbc, SQLUSMALLINT what)
{
	char info[INFO_BYTES] = "";

	must(&odbc->db, SQL_HANDLE_DBC, odbc->connection,
	    fx_odbc.SQLGetInfo(odbc->connection, what, info, sizeof info, nullptr));
	return fx_db_keep(&odbc->db, fx_text(info));
}

static const DbDialect *
choose_dialect(Odbc *odbc)
{
	const char *product = get_info(odbc, SQL_DBMS_NAME);

	if (strcasecmp(product, "PostgreSQL") == 0)
		return &fx_postgres_dialect;
	if (strcasecmp(product, "SQLite") == 0)
		return &fx_sqlite_dialect;

	char quote = *get_info(odbc, SQL_IDENTIFIER_QUOTE_CHAR);
	odbc->dialect = fx_odbc_dialect(product, quote == '`' ? '`' : '"');
	return &odbc->dialect;
}

static void
dial(Odbc *odbc, const char *connection)
{
	if (!fx_odbc_ok(&odbc->db, SQL_HANDLE_DBC, odbc->connection,
	        fx_odbc.SQLDriverConnect(odbc->connection, nullptr, FX_ODBC_STRING(connection),
	            nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT)))
		fx_db_die(&odbc->db, "cannot connect");
}

/*
 * SQLite's driver retries a busy database by itself, even when the dialect must not wait. The key
 * that stops this means other things to other drivers, so it is given only once that one is known.
 */
static void
connect_to(Odbc *odbc, const char *given, DbAccess access)
{
	Buffer connection = complete(given, access);

	dial(odbc, connection.ptr);
	odbc->db.dialect = choose_dialect(odbc);
	if (odbc->db.dialect == &fx_sqlite_dialect) {
		must(&odbc->db, SQL_HANDLE_DBC, odbc->connection,
		    fx_odbc.SQLDisconnect(odbc->connection));
		add_attribute(&connection, "Timeout", "1", false);
		dial(odbc, connection.ptr);
	}
	free(connection.ptr);
}

Db *
fx_odbc_open(const char *given, DbAccess access)
{
	void *library = fx_library("libodbc.so.2", "ODBC");
	Odbc *odbc = fx_alloc(1, sizeof *odbc);
	Db *db = &odbc->db;

	fx_odbc = (struct OdbcLibrary){ FX_ODBC_SYMBOLS(FX_LOAD_SYMBOL) };
	db->driver = &driver;
	odbc->passwords[0] = fx_text(fx_db_setting(FX_DB_PASSWORD));
	odbc->passwords[1] = find_attribute(given, "PWD");
	if (!odbc->passwords[1].ptr)
		odbc->passwords[1] = find_attribute(given, "Password");

	/* Drivers take their encoding, their decimal point and their time zone from these. */
	if (setenv("LC_ALL", "C.UTF-8", true) < 0 || setenv("TZ", "UTC", true) < 0 ||
	    !setlocale(LC_CTYPE, ""))
		fx_die("ODBC needs the locale C.UTF-8");
	tzset();

	must(db, SQL_HANDLE_ENV, nullptr,
	    fx_odbc.SQLAllocHandle(SQL_HANDLE_ENV, nullptr, &odbc->environment));
	must(db, SQL_HANDLE_ENV, odbc->environment,
	    fx_odbc.SQLSetEnvAttr(
	        odbc->environment, SQL_ATTR_ODBC_VERSION, FX_ODBC_NUMBER(SQL_OV_ODBC3), 0));
	must(db, SQL_HANDLE_ENV, odbc->environment,
	    fx_odbc.SQLAllocHandle(SQL_HANDLE_DBC, odbc->environment, &odbc->connection));

	connect_to(odbc, given, access);
	return db;
}

#endif
