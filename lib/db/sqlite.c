/* The driver for SQLite. */
#include "db/backend.h"

#ifdef FX_HAVE_sqlite3

#include <errno.h>
#include <float.h>
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "value/decimal.h"

/* clang-format off */
#define SYMBOLS(X) \
	X(sqlite3_bind_parameter_count) X(sqlite3_bind_text) X(sqlite3_changes) \
	X(sqlite3_close_v2) X(sqlite3_column_count) X(sqlite3_column_double) \
	X(sqlite3_column_name) X(sqlite3_column_value) X(sqlite3_config) X(sqlite3_db_config) \
	X(sqlite3_errcode) X(sqlite3_errmsg) X(sqlite3_exec) X(sqlite3_finalize) \
	X(sqlite3_open_v2) X(sqlite3_prepare_v2) X(sqlite3_reset) X(sqlite3_step) \
	X(sqlite3_stmt_readonly) X(sqlite3_system_errno) X(sqlite3_value_blob) \
	X(sqlite3_value_bytes) X(sqlite3_value_double) X(sqlite3_value_int64) \
	X(sqlite3_value_text) X(sqlite3_value_type)
/* clang-format on */

enum { INSERT_VALUES = 512, REAL_BYTES = 32 };

static struct Library {
	SYMBOLS(FX_DECLARE_SYMBOL)
} lib;

typedef struct {
	Db db;
	sqlite3 *handle;
} Sqlite;

static sqlite3 *
handle_of(Db *db)
{
	return ((Sqlite *)db)->handle;
}

/* Once a statement is compiled, a plain SQLITE_ERROR comes of a value, such as malformed JSON. */
static bool
failed(Db *db)
{
	int code = lib.sqlite3_errcode(handle_of(db));

	return fx_db_failed(db,
	    code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG ||
	        code == SQLITE_ERROR,
	    fx_text(lib.sqlite3_errmsg(handle_of(db))));
}

[[noreturn]] static void
die(Db *db)
{
	failed(db);
	fx_db_die(db, nullptr);
}

static bool
run(Db *db, const char *sql)
{
	return lib.sqlite3_exec(handle_of(db), sql, nullptr, nullptr, nullptr) == SQLITE_OK ||
	       failed(db);
}

static sqlite3_stmt *
compile(Db *db, const char *sql, size_t nparams)
{
	sqlite3_stmt *compiled, *next;
	const char *rest;

	if (lib.sqlite3_prepare_v2(handle_of(db), sql, -1, &compiled, &rest) != SQLITE_OK)
		die(db);
	if (!compiled || lib.sqlite3_prepare_v2(handle_of(db), rest, -1, &next, nullptr) || next)
		fx_usage("give exactly one statement");
	if ((size_t)lib.sqlite3_bind_parameter_count(compiled) != nparams)
		fx_usage("write each parameter of the statement as :name");
	return compiled;
}

/* A null pointer binds NULL. The value must last while the statement runs. */
static void
bind(Db *db, sqlite3_stmt *compiled, size_t param, Text value)
{
	if (lib.sqlite3_bind_text(
	        compiled, (int)param + 1, value.ptr, (int)value.len, SQLITE_STATIC))
		die(db);
}

/* Queries. */

typedef struct {
	Cursor cursor;
	Db *db;
	sqlite3_stmt *compiled;
	sqlite3_stmt *to_real;
	int status; /* of the latest step */
} Query;

/* SQLite's own reading of a number may differ from strtod's in the last bit; either will do. */
static bool
reads_as(Query *query, const char *text, double real)
{
	if (strtod(text, nullptr) == real)
		return true;
	if (!query->to_real)
		query->to_real = compile(query->db, "SELECT CAST(? AS REAL)", 1);
	bind(query->db, query->to_real, 0, fx_text(text));

	bool same = lib.sqlite3_step(query->to_real) == SQLITE_ROW &&
	            lib.sqlite3_column_double(query->to_real, 0) == real;
	lib.sqlite3_reset(query->to_real);
	return same;
}

/* The fewest digits that read back as the same number. SQLite's own text stops at 15. */
static void
append_real(Query *query, Buffer *buf, double real)
{
	char text[REAL_BYTES];
	double power = 1;

	for (int scale = 1; scale <= DBL_DIG && fabs(real * power) < 1e14; scale++) {
		power *= 10;

		int64_t units = (int64_t)(real * power + (real < 0 ? -0.5 : 0.5));

		if ((double)units / power == real) {
			fx_append_decimal(buf, (Decimal){ units, scale });
			return;
		}
	}
	for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		snprintf(text, sizeof text, "%.*g", digits, real);
		if (reads_as(query, text, real))
			break;
	}
	fx_append(buf, fx_text(text));
}

/* As PostgreSQL writes one: \x and two digits a byte. */
static void
append_blob(Buffer *buf, const uint8_t *bytes, size_t len)
{
	fx_append(buf, FX_TEXT("\\\\x"));

	char *to = fx_reserve(buf, 2 * len);
	for (size_t at = 0; at < len; at++) {
		*to++ = "0123456789abcdef"[bytes[at] >> 4];
		*to++ = "0123456789abcdef"[bytes[at] & 15];
	}
	buf->len += 2 * len;
}

/* One thread uses the connection, so a column's value may be read without a lock. */
static void
append_value(Query *query, Buffer *buf, sqlite3_value *value)
{
	const void *bytes;

	switch (lib.sqlite3_value_type(value)) {
	case SQLITE_TEXT:
		if (!(bytes = lib.sqlite3_value_text(value)))
			fx_die("out of memory");
		fx_append_escaped(buf, (Text){ bytes, (size_t)lib.sqlite3_value_bytes(value) });
		break;
	case SQLITE_INTEGER:
		fx_append_decimal(buf, (Decimal){ lib.sqlite3_value_int64(value), 0 });
		break;
	case SQLITE_FLOAT:
		append_real(query, buf, lib.sqlite3_value_double(value));
		break;
	case SQLITE_BLOB:
		if (!(bytes = lib.sqlite3_value_blob(value)) && lib.sqlite3_value_bytes(value) > 0)
			fx_die("out of memory");
		append_blob(buf, bytes, bytes ? (size_t)lib.sqlite3_value_bytes(value) : 0);
		break;
	default:
		fx_append(buf, FX_NULL_FIELD);
	}
}

static void
step(Query *query)
{
	query->status = lib.sqlite3_step(query->compiled);
	if (query->status != SQLITE_ROW && query->status != SQLITE_DONE)
		die(query->db);
}

static bool
fetch(Cursor *cursor, Buffer *records)
{
	Query *query = (Query *)cursor;

	if (query->status == SQLITE_DONE)
		return false;
	for (size_t col = 0; col < cursor->header.ncols; col++) {
		append_value(query, records, lib.sqlite3_column_value(query->compiled, (int)col));
		fx_append_byte(records, '\t');
	}
	fx_end_record(records);
	step(query);
	return true;
}

static void
close_query(Cursor *cursor)
{
	Query *query = (Query *)cursor;

	lib.sqlite3_finalize(query->compiled);
	lib.sqlite3_finalize(query->to_real);
	free(query);
}

/* The first step takes the read lock, so a load that has seen the header can tell it is held. */
static Cursor *
open_query(const Sql *sql, const Text *values)
{
	Query *query = fx_alloc(1, sizeof *query);

	*query = (Query){ { .fetch = fetch, .close = close_query }, sql->db,
		.compiled = compile(sql->db, sql->text.ptr, sql->params.count) };
	if (!lib.sqlite3_stmt_readonly(query->compiled))
		fx_die("a query may not change the database");
	for (size_t i = 0; i < sql->params.count; i++)
		bind(sql->db, query->compiled, i, values[i]);
	step(query);
	for (int col = 0; col < lib.sqlite3_column_count(query->compiled); col++)
		fx_add_column(
		    &query->cursor.header, fx_text(lib.sqlite3_column_name(query->compiled, col)));
	return &query->cursor;
}

/* Statements. Their parameters are the fields of a record, in order. */

typedef struct {
	Statement statement;
	Db *db;
	sqlite3_stmt *one, *many; /* for a record, and for `nrows` of them */
	size_t nrows;
} Prepared;

static bool
execute(Prepared *prepared, sqlite3_stmt *compiled, const Batch *batch, size_t from, size_t to)
{
	int status;

	for (size_t row = from, param = 0; row < to; row++)
		for (size_t col = 0; col < batch->ncols; col++)
			bind(prepared->db, compiled, param++, fx_value(batch, row, col));
	while ((status = lib.sqlite3_step(compiled)) == SQLITE_ROW)
		continue;

	bool done = status == SQLITE_DONE || failed(prepared->db);
	lib.sqlite3_reset(compiled);
	prepared->statement.nstored += (uint64_t)lib.sqlite3_changes(handle_of(prepared->db));
	return done;
}

static bool
put(Statement *statement, const Batch *batch)
{
	Prepared *prepared = (Prepared *)statement;

	for (size_t row = 0, count; row < batch->nrows; row += count) {
		bool many = prepared->many && batch->nrows - row >= prepared->nrows;

		count = many ? prepared->nrows : 1;
		if (!execute(
		        prepared, many ? prepared->many : prepared->one, batch, row, row + count))
			return false;
	}
	return true;
}

static void
close_prepared(Statement *statement)
{
	Prepared *prepared = (Prepared *)statement;

	lib.sqlite3_finalize(prepared->one);
	lib.sqlite3_finalize(prepared->many);
	free(prepared);
}

static Statement *
prepare(const Sql *sql)
{
	Prepared *prepared = fx_alloc(1, sizeof *prepared);

	*prepared = (Prepared){ { .put = put, .close = close_prepared }, sql->db,
		.one = compile(sql->db, sql->text.ptr, sql->params.count) };
	return &prepared->statement;
}

static Statement *
insert(Db *db, const char *table, Fields fields)
{
	Sql sql = { .db = db };

	fx_sql_insert(&sql, table, fields, 1);

	Prepared *prepared = (Prepared *)prepare(&sql);
	fx_sql_clear(&sql);
	prepared->nrows = INSERT_VALUES / fields.count;
	if (prepared->nrows > 1) {
		fx_sql_insert(&sql, table, fields, prepared->nrows);
		prepared->many = compile(db, sql.text.ptr, sql.params.count);
		fx_sql_clear(&sql);
	}
	return &prepared->statement;
}

/* After an error statements are still open, which would put off the closing but not this. */
static void
close_db(Db *db)
{
	lib.sqlite3_exec(handle_of(db), "ROLLBACK", nullptr, nullptr, nullptr);
	lib.sqlite3_close_v2(handle_of(db));
	free(db);
}

static const Driver driver = {
	.holds_nul = true,
	.run = run,
	.query = open_query,
	.prepare = prepare,
	.insert = insert,
	.close = close_db,
};

/* Even a query opens the file for writing, if it may: it might have to undo a killed load. */
Db *
fx_sqlite_open(const char *path, DbAccess access)
{
	void *library = fx_library("libsqlite3.so.0", "SQLite");
	Sqlite *sqlite = fx_alloc(1, sizeof *sqlite);
	int flags = SQLITE_OPEN_READWRITE | (access == FX_DB_CREATE ? SQLITE_OPEN_CREATE : 0);

	lib = (struct Library){ SYMBOLS(FX_LOAD_SYMBOL) };
	lib.sqlite3_config(SQLITE_CONFIG_SINGLETHREAD); /* these two are only faster */
	lib.sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	sqlite->db = (Db){ .driver = &driver, .dialect = &fx_sqlite_dialect };
	if (lib.sqlite3_open_v2(path, &sqlite->handle, flags, nullptr) != SQLITE_OK) {
		int cause = lib.sqlite3_system_errno(sqlite->handle);

		fx_die("%s: %s%s", path,
		    cause ? strerror(cause) : lib.sqlite3_errmsg(sqlite->handle),
		    cause == ENOENT && access == FX_DB_WRITE ? "; --create makes a database" : "");
	}
	/* Else a mistyped "name" would be taken for a string. */
	if (lib.sqlite3_db_config(sqlite->handle, SQLITE_DBCONFIG_DQS_DML, 0, nullptr) != SQLITE_OK)
		die(&sqlite->db);
	return &sqlite->db;
}

#endif
