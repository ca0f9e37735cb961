/* The driver for ODBC: queries, and statements that run on arrays of records. */
#include "db/backend.h"

#ifdef FX_HAVE_odbc

#include <stdlib.h>

#include "db/odbc.h"

enum {
	NAME_BYTES = 1024,
	FIRST_PIECE = 4096,
	LONG_TEXT = 4000, /* past this, SQL Server needs a long type */
	ARRAY_BYTES = 2 << 20,
	ARRAY_ROWS = 1024,
	SECOND_DIGITS = 6,
};

static SQLHSTMT
compile(const Sql *sql)
{
	SQLHSTMT handle = fx_odbc_statement(sql->db);
	SQLSMALLINT nparams;

	fx_odbc_must(sql->db, handle, fx_odbc.SQLPrepare(handle, FX_ODBC_STRING(sql->text.ptr)));
	fx_odbc_must(sql->db, handle, fx_odbc.SQLNumParams(handle, &nparams));
	if ((size_t)nparams != sql->params.count)
		fx_usage("write each parameter of the statement as :name");
	return handle;
}

/* A driver that cannot describe a parameter leaves it text. */
void
fx_odbc_describe(Sql *sql)
{
	SQLHSTMT handle = compile(sql);

	for (size_t i = 0; i < sql->params.count; i++) {
		SQLSMALLINT type, digits, nullable;
		SQLULEN size;

		if (SQL_SUCCEEDED(fx_odbc.SQLDescribeParam(
		        handle, (SQLUSMALLINT)(i + 1), &type, &size, &digits, &nullable)))
			sql->params.at[i].type = fx_odbc_type(type);
	}
	fx_odbc.SQLFreeHandle(SQL_HANDLE_STMT, handle);
}

/*
 * Binds an array of strings, each in `width` bytes. They go as text, for the database to read;
 * but dates go as dates, since SQL Server may take even 2024-01-02 for the first of February.
 */
static void
bind(Db *db, SQLHSTMT handle, size_t param, const DbType *type, const char *strings, size_t width,
    SQLLEN *lengths)
{
	SQLSMALLINT sql_type = width > LONG_TEXT ? SQL_WLONGVARCHAR : SQL_WVARCHAR, digits = 0;
	SQLULEN size = fx_max(width, LONG_TEXT);

	if (type->odbc_type == SQL_TYPE_TIMESTAMP) {
		sql_type = SQL_TYPE_TIMESTAMP;
		digits = (SQLSMALLINT)(type->scaled ? type->scale : SECOND_DIGITS);
		size = SQL_TIMESTAMP_LEN + (digits > 0 ? (SQLULEN)digits + 1 : 0);
	}
	fx_odbc_must(db, handle,
	    fx_odbc.SQLBindParameter(handle, (SQLUSMALLINT)(param + 1), SQL_PARAM_INPUT, SQL_C_CHAR,
	        sql_type, size, digits, (SQLPOINTER)strings, (SQLLEN)width, lengths));
}

/* Queries. */

typedef struct {
	Cursor cursor;
	Db *db;
	SQLHSTMT handle;
	Buffer value;
} Query;

/* A column's declared length is not to be trusted, so it is read piece by piece to its end. */
static Text
get_value(Query *query, size_t col)
{
	Buffer *value = &query->value;

	value->len = 0;
	for (size_t room = FIRST_PIECE; value->len <= fx_max_record(); room = value->len) {
		SQLLEN left = 0;
		char *piece = fx_reserve(value, room);
		SQLRETURN status = fx_odbc.SQLGetData(
		    query->handle, (SQLUSMALLINT)(col + 1), SQL_C_CHAR, piece, (SQLLEN)room, &left);

		fx_odbc_must(query->db, query->handle, status);
		if (status == SQL_NO_DATA)
			break;
		if (left == SQL_NULL_DATA)
			return FX_NULL;
		if (left != SQL_NO_TOTAL && (size_t)left < room) {
			value->len += (size_t)left;
			break;
		}
		value->len += strnlen(piece, room - 1);
		if (value->len == 0)
			break;
	}
	return fx_contents(value);
}

static bool
fetch(Cursor *cursor, Buffer *records)
{
	Query *query = (Query *)cursor;
	SQLRETURN status = fx_odbc.SQLFetch(query->handle);

	fx_odbc_must(query->db, query->handle, status);
	if (status == SQL_NO_DATA)
		return false;
	for (size_t col = 0; col < cursor->header.ncols; col++)
		fx_put_value(records, get_value(query, col));
	fx_end_record(records);
	return true;
}

static void
close_query(Cursor *cursor)
{
	Query *query = (Query *)cursor;

	fx_odbc.SQLFreeHandle(SQL_HANDLE_STMT, query->handle);
	free(query->value.ptr);
	free(query);
}

Cursor *
fx_odbc_cursor(Db *db, SQLHSTMT handle)
{
	Query *query = fx_alloc(1, sizeof *query);
	SQLSMALLINT ncols, len;

	*query = (Query){ { .fetch = fetch, .close = close_query }, db, .handle = handle };
	fx_odbc_must(db, handle, fx_odbc.SQLNumResultCols(handle, &ncols));
	for (SQLUSMALLINT col = 1; col <= ncols; col++) {
		char name[NAME_BYTES] = "";

		fx_odbc_must(db, handle,
		    fx_odbc.SQLDescribeCol(handle, col, (SQLCHAR *)name, sizeof name, &len, nullptr,
		        nullptr, nullptr, nullptr));
		fx_add_column(&query->cursor.header, fx_text(name));
	}
	return &query->cursor;
}

Cursor *
fx_odbc_query(const Sql *sql, const Text *values)
{
	Db *db = sql->db;
	SQLHSTMT handle = compile(sql);
	SQLLEN *lengths = fx_arena_alloc(&db->arena, (sql->params.count + 1) * sizeof *lengths);

	for (size_t i = 0; i < sql->params.count; i++) {
		lengths[i] = values[i].ptr ? (SQLLEN)values[i].len : SQL_NULL_DATA;
		bind(db, handle, i, &sql->params.at[i].type, values[i].ptr ? values[i].ptr : "",
		    values[i].len + 1, &lengths[i]);
	}
	fx_odbc_must(db, handle, fx_odbc.SQLExecute(handle));
	return fx_odbc_cursor(db, handle);
}

/* Statements. */

typedef struct {
	Statement statement;
	Db *db;
	SQLHSTMT handle;
	Fields params;
	size_t most_rows; /* in an array */
	size_t *widths;   /* of each parameter's strings */
	Buffer strings;
	SQLLEN *lengths;
	SQLUSMALLINT outcomes[ARRAY_ROWS];
} Prepared;

/* How many records from `first` fit in the arrays, where each takes the room of the widest. */
static size_t
measure(Prepared *prepared, const Batch *batch, size_t first)
{
	size_t count = 0, most = fx_min(prepared->most_rows, batch->nrows - first);

	memset(prepared->widths, 0, prepared->params.count * sizeof *prepared->widths);
	for (; count < most; count++) {
		size_t total = 0;

		for (size_t i = 0; i < prepared->params.count; i++) {
			Text field = fx_field(batch, first + count, prepared->params.at[i].col);

			total += fx_max(prepared->widths[i], field.len + 1);
		}
		if (count > 0 && total * (count + 1) > ARRAY_BYTES)
			break;
		for (size_t i = 0; i < prepared->params.count; i++) {
			Text field = fx_field(batch, first + count, prepared->params.at[i].col);

			prepared->widths[i] = fx_max(prepared->widths[i], field.len + 1);
		}
	}
	return count;
}

static void
fill_arrays(Prepared *prepared, const Batch *batch, size_t first, size_t count)
{
	size_t total = 0;

	for (size_t i = 0; i < prepared->params.count; i++)
		total += prepared->widths[i];

	char *to = fx_reserve(&prepared->strings, total * count);
	SQLLEN *length = prepared->lengths;
	for (size_t i = 0; i < prepared->params.count; i++) {
		const Field *param = &prepared->params.at[i];

		bind(prepared->db, prepared->handle, i, &param->type, to, prepared->widths[i],
		    length);
		for (size_t row = first; row < first + count; row++, to += prepared->widths[i]) {
			Text value = fx_value(batch, row, param->col);

			*length++ = value.ptr ? (SQLLEN)value.len : SQL_NULL_DATA;
			*(char *)mempcpy(to, value.ptr ? value.ptr : "", value.len) = '\0';
		}
	}
}

static bool
set_attribute(SQLHSTMT handle, SQLINTEGER attribute, SQLPOINTER value)
{
	return fx_odbc.SQLSetStmtAttr(handle, attribute, value, 0) == SQL_SUCCESS;
}

/* Whether the database is one whose driver is known to run, and to count, every row of an array. */
static bool
is_known(const Db *db)
{
	return db->dialect != &((const Odbc *)db)->dialect;
}

/* An array in which only some records fail may be called a success, with a warning. */
static bool
execute(Prepared *prepared, size_t count)
{
	Db *db = prepared->db;
	uint64_t nstored = 0;

	if (prepared->most_rows > 1 &&
	    !set_attribute(prepared->handle, SQL_ATTR_PARAMSET_SIZE, FX_ODBC_NUMBER(count)))
		fx_odbc_must(db, prepared->handle, SQL_ERROR);
	for (size_t i = 0; i < count; i++)
		prepared->outcomes[i] =
		    count > 1 && !is_known(db) ? SQL_PARAM_UNUSED : SQL_PARAM_SUCCESS;
	if (!fx_odbc_drain(db, prepared->handle, fx_odbc.SQLExecute(prepared->handle), &nstored))
		return false;
	for (size_t i = 0; i < count; i++)
		if (prepared->outcomes[i] != SQL_PARAM_SUCCESS &&
		    prepared->outcomes[i] != SQL_PARAM_SUCCESS_WITH_INFO &&
		    prepared->outcomes[i] != SQL_PARAM_DIAG_UNAVAILABLE)
			return fx_db_failed(db, true, FX_TEXT("the database refused it"));
	prepared->statement.nstored += is_known(db) ? nstored : count;
	return true;
}

static bool
put(Statement *statement, const Batch *batch)
{
	Prepared *prepared = (Prepared *)statement;

	for (size_t row = 0, count; row < batch->nrows; row += count) {
		count = measure(prepared, batch, row);
		fill_arrays(prepared, batch, row, count);
		if (!execute(prepared, count))
			return false;
	}
	return true;
}

static void
close_prepared(Statement *statement)
{
	Prepared *prepared = (Prepared *)statement;

	fx_odbc.SQLFreeHandle(SQL_HANDLE_STMT, prepared->handle);
	free(prepared->params.at);
	free(prepared->widths);
	free(prepared->strings.ptr);
	free(prepared->lengths);
	free(prepared);
}

static Statement *
prepare(const Sql *sql, bool in_arrays)
{
	Prepared *prepared = fx_alloc(1, sizeof *prepared);
	SQLHSTMT handle = compile(sql);
	size_t nparams = sql->params.count;
	bool arrays = in_arrays &&
	              set_attribute(handle, SQL_ATTR_PARAMSET_SIZE, FX_ODBC_NUMBER(ARRAY_ROWS)) &&
	              set_attribute(handle, SQL_ATTR_PARAM_STATUS_PTR, prepared->outcomes);

	if (!arrays)
		set_attribute(handle, SQL_ATTR_PARAMSET_SIZE, FX_ODBC_NUMBER(1));
	prepared->statement = (Statement){ .put = put, .close = close_prepared };
	prepared->db = sql->db;
	prepared->handle = handle;
	prepared->most_rows = arrays ? ARRAY_ROWS : 1;
	prepared->widths = fx_alloc(nparams, sizeof *prepared->widths);
	prepared->lengths = fx_alloc(nparams * prepared->most_rows, sizeof *prepared->lengths);
	for (size_t i = 0; i < nparams; i++)
		fx_db_add_field(&prepared->params, sql->params.at[i]);
	return &prepared->statement;
}

/* MariaDB's driver, for one, stops an array of calls at a failure and reports success. */
Statement *
fx_odbc_prepare(const Sql *sql)
{
	return prepare(sql, is_known(sql->db));
}

Statement *
fx_odbc_insert(Db *db, const char *table, Fields fields)
{
	Sql sql = { .db = db };

	fx_sql_insert(&sql, table, fields, 1);

	Statement *statement = prepare(&sql, true);
	fx_sql_clear(&sql);
	return statement;
}

#endif
