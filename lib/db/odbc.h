/* Private to the files of the ODBC back end. */
#ifndef FX_DB_ODBC_H
#define FX_DB_ODBC_H

#include <sql.h>
#include <sqlext.h>

#include "db/backend.h"

/* clang-format off */
#define FX_ODBC_SYMBOLS(X) \
	X(SQLAllocHandle) X(SQLBindParameter) X(SQLColumns) X(SQLDescribeCol) \
	X(SQLDescribeParam) X(SQLDisconnect) X(SQLDriverConnect) X(SQLEndTran) X(SQLExecDirect) \
	X(SQLExecute) X(SQLFetch) X(SQLForeignKeys) X(SQLFreeHandle) X(SQLFreeStmt) \
	X(SQLGetData) X(SQLGetDiagRec) X(SQLGetInfo) X(SQLGetTypeInfo) X(SQLMoreResults) \
	X(SQLNumParams) X(SQLNumResultCols) X(SQLPrepare) X(SQLProcedureColumns) X(SQLRowCount) \
	X(SQLSetConnectAttr) X(SQLSetEnvAttr) X(SQLSetStmtAttr)
/* clang-format on */

extern struct OdbcLibrary {
	FX_ODBC_SYMBOLS(FX_DECLARE_SYMBOL)
} fx_odbc;

typedef struct {
	Db db;
	SQLHENV environment;
	SQLHDBC connection;
	DbDialect dialect; /* if the database has none of its own */
	Text passwords[2]; /* to be kept out of messages */
} Odbc;

/* ODBC passes a number where a pointer is declared, and strings as unsigned and changeable. */
#define FX_ODBC_NUMBER(number) ((SQLPOINTER)(uintptr_t)(number))
#define FX_ODBC_STRING(string) (SQLCHAR *)(string), (string) ? SQL_NTS : 0

/* Whether a call on a handle went well; if not, the Db has the reason. */
bool fx_odbc_ok(Db *, SQLSMALLINT handle_type, SQLHANDLE, SQLRETURN);
void fx_odbc_must(Db *, SQLHSTMT, SQLRETURN);
SQLHSTMT fx_odbc_statement(Db *);
bool fx_odbc_drain(Db *, SQLHSTMT, SQLRETURN executed, uint64_t *nrows);

/* odbc_statement.c */
Cursor *fx_odbc_cursor(Db *, SQLHSTMT executed); /* which it comes to own */
Cursor *fx_odbc_query(const Sql *, const Text *values);
void fx_odbc_describe(Sql *);
Statement *fx_odbc_prepare(const Sql *);
Statement *fx_odbc_insert(Db *, const char *table, Fields);

/* odbc_dialect.c: for a database known only through ODBC's catalog and standard SQL. */
DbDialect fx_odbc_dialect(const char *product, char quote);
DbType fx_odbc_type(SQLSMALLINT sql_type);

#endif
