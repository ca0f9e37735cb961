/* The driver for PostgreSQL: COPY for tables, and pipeline mode for other statements. */
#include "db/backend.h"

#ifdef FX_HAVE_libpq

#include <libpq-fe.h>
#include <stdlib.h>

/* clang-format off */
#define SYMBOLS(X) \
	X(PQclear) X(PQcmdTuples) X(PQconnectdbParams) X(PQconninfoFree) X(PQconninfoParse) \
	X(PQconsumeInput) X(PQdescribePrepared) X(PQenterPipelineMode) X(PQerrorMessage) \
	X(PQexec) X(PQexitPipelineMode) X(PQfinish) X(PQfname) X(PQgetResult) X(PQgetisnull) \
	X(PQgetlength) X(PQgetvalue) X(PQisBusy) X(PQnfields) X(PQnparams) X(PQparamtype) \
	X(PQpipelineSync) X(PQprepare) X(PQputCopyData) X(PQputCopyEnd) X(PQresultErrorField) \
	X(PQresultStatus) X(PQsendQueryParams) X(PQsendQueryPrepared) X(PQsetNoticeReceiver) \
	X(PQsetSingleRowMode) X(PQstatus)
/* clang-format on */

#define PREPARED "fx"

static struct Library {
	SYMBOLS(FX_DECLARE_SYMBOL)
} lib;

typedef struct {
	Db db;
	PGconn *connection;
} Postgres;

static PGconn *
connection_of(Db *db)
{
	return ((Postgres *)db)->connection;
}

/* Notes why a result, which may be NULL, is not the one expected. */
static bool
failed(Db *db, const PGresult *result)
{
	const char *message = lib.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	const char *detail = lib.PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
	const char *context = lib.PQresultErrorField(result, PG_DIAG_CONTEXT);
	const char *column = context ? strstr(context, ", column ") : nullptr;
	Buffer reason = {};

	if (column && fx_starts(fx_text(context), FX_TEXT("COPY "))) {
		column += strlen(", column ");
		fx_appendf(&reason, "%.*s: ", (int)strcspn(column, ":"), column);
	}
	fx_appendf(&reason, "%s\n%s", message ? message : lib.PQerrorMessage(connection_of(db)),
	    detail ? detail : "");
	fx_db_failed(db, fx_db_blames_record(lib.PQresultErrorField(result, PG_DIAG_SQLSTATE)),
	    fx_contents(&reason));
	free(reason.ptr);
	return false;
}

[[noreturn]] static void
die(Db *db, const PGresult *result)
{
	failed(db, result);
	fx_db_die(db, nullptr);
}

/* Whether a result tells of success. It is freed. */
static bool
succeeded(Db *db, PGresult *result)
{
	ExecStatusType status = lib.PQresultStatus(result);
	bool good = status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK ||
	            status == PGRES_COPY_IN || failed(db, result);

	lib.PQclear(result);
	return good;
}

static bool
run(Db *db, const char *sql)
{
	return succeeded(db, lib.PQexec(connection_of(db), sql));
}

static void
compile(const Sql *sql, const char *name)
{
	if (!succeeded(
	        sql->db, lib.PQprepare(connection_of(sql->db), name, sql->text.ptr, 0, nullptr)))
		fx_db_die(sql->db, nullptr);
}

static void
describe(Sql *sql)
{
	Buffer oids = {};

	compile(sql, "");

	PGresult *result = lib.PQdescribePrepared(connection_of(sql->db), "");
	if (lib.PQresultStatus(result) != PGRES_COMMAND_OK)
		die(sql->db, result);
	for (int i = 0; i < lib.PQnparams(result); i++)
		fx_appendf(&oids, "%c%u", i == 0 ? '{' : ',', lib.PQparamtype(result, i));
	fx_appendf(&oids, "}");
	lib.PQclear(result);
	fx_postgres_types(sql->db, oids.ptr, sql->params);
	free(oids.ptr);
}

/* Queries. In single-row mode a result is never held whole. */

typedef struct {
	Cursor cursor;
	Db *db;
	PGresult *result; /* the next row, or the end */
} Query;

static void
advance(Query *query)
{
	lib.PQclear(query->result);
	query->result = lib.PQgetResult(connection_of(query->db));

	ExecStatusType status = lib.PQresultStatus(query->result);
	if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE)
		die(query->db, query->result);
}

static bool
fetch(Cursor *cursor, Buffer *records)
{
	Query *query = (Query *)cursor;
	const PGresult *row = query->result;

	if (lib.PQresultStatus(row) != PGRES_SINGLE_TUPLE)
		return false;
	for (int col = 0; col < (int)cursor->header.ncols; col++) {
		Text value = { lib.PQgetvalue(row, 0, col), (size_t)lib.PQgetlength(row, 0, col) };

		fx_put_value(
		    records, value.len == 0 && lib.PQgetisnull(row, 0, col) ? FX_NULL : value);
	}
	fx_end_record(records);
	advance(query);
	return true;
}

static void
close_query(Cursor *cursor)
{
	Query *query = (Query *)cursor;

	for (; query->result; query->result = lib.PQgetResult(connection_of(query->db)))
		lib.PQclear(query->result);
	free(query);
}

static Cursor *
open_query(const Sql *sql, const Text *values)
{
	PGconn *connection = connection_of(sql->db);
	const char **strings = fx_alloc(sql->params.count + 1, sizeof *strings);
	Query *query = fx_alloc(1, sizeof *query);

	*query = (Query){ { .fetch = fetch, .close = close_query }, sql->db, nullptr };
	for (size_t i = 0; i < sql->params.count; i++)
		strings[i] = values[i].ptr;
	if (!lib.PQsendQueryParams(connection, sql->text.ptr, (int)sql->params.count, nullptr,
	        strings, nullptr, nullptr, 0) ||
	    !lib.PQsetSingleRowMode(connection))
		die(sql->db, nullptr);
	free(strings);
	advance(query);
	if (lib.PQresultStatus(query->result) != PGRES_COPY_OUT)
		for (int col = 0; col < lib.PQnfields(query->result); col++)
			fx_add_column(
			    &query->cursor.header, fx_text(lib.PQfname(query->result, col)));
	return &query->cursor;
}

/* COPY, whose text format is that of a stream. There a value \. is escaped, and so ends nothing. */

typedef struct {
	Statement statement;
	Sql sql;
	bool begun;
} Copy;

static bool
put_copy(Statement *statement, const Batch *batch)
{
	Copy *copy = (Copy *)statement;
	Db *db = copy->sql.db;
	Text rows = fx_rows(batch, 0, batch->nrows);

	if (!copy->begun && !run(db, copy->sql.text.ptr))
		fx_db_die(db, nullptr);
	copy->begun = true;
	return lib.PQputCopyData(connection_of(db), rows.ptr, (int)rows.len) == 1 ||
	       failed(db, nullptr);
}

/* If the end cannot be sent, the results say why. */
static bool
settle_copy(Statement *statement)
{
	Copy *copy = (Copy *)statement;
	Db *db = copy->sql.db;
	bool stored = lib.PQputCopyEnd(connection_of(db), nullptr) == 1 || failed(db, nullptr);

	copy->begun = false;
	for (PGresult *result; (result = lib.PQgetResult(connection_of(db)));) {
		if (lib.PQresultStatus(result) == PGRES_COPY_IN)
			die(db, nullptr);
		statement->nstored += strtoull(lib.PQcmdTuples(result), nullptr, 10);
		stored &= succeeded(db, result);
	}
	return stored;
}

static void
close_copy(Statement *statement)
{
	fx_sql_clear(&((Copy *)statement)->sql);
	free(statement);
}

static Statement *
insert(Db *db, const char *table, Fields fields)
{
	Copy *copy = fx_alloc(1, sizeof *copy);

	*copy = (Copy){ { put_copy, settle_copy, close_copy, 0 }, { .db = db }, false };
	fx_sql(&copy->sql, "COPY %s (", table);
	fx_sql_list(&copy->sql, fields, FX_ALL_FIELDS, "@", ", ");
	fx_sql(&copy->sql, ") FROM STDIN");
	return &copy->statement;
}

/* Pipelines. Their parameters are the fields of a record, in order. */

typedef struct {
	Statement statement;
	Db *db;
	const char **values;
	size_t nwaiting; /* statements whose results have not come */
	bool begun, failed;
} Pipeline;

/* Each statement gives one result and then NULL. After a failure the rest are skipped. */
static void
take_results(Pipeline *pipeline, bool wait)
{
	PGconn *connection = connection_of(pipeline->db);

	while (pipeline->nwaiting > 0 && (wait || !lib.PQisBusy(connection))) {
		PGresult *result = lib.PQgetResult(connection);
		ExecStatusType status = lib.PQresultStatus(result);

		if (!result)
			pipeline->nwaiting--;
		else if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT)
			fx_usage("the statement may not be a COPY");
		else if (pipeline->failed)
			lib.PQclear(result);
		else
			pipeline->failed = !succeeded(pipeline->db, result);
		if (pipeline->failed && !pipeline->db->refused)
			fx_db_die(pipeline->db, nullptr);
	}
}

static const char *
string_at(const Batch *batch, size_t row, size_t col)
{
	Text value = fx_value(batch, row, col);

	if (!value.ptr)
		return nullptr;

	char *string = fx_arena_bytes(batch->scratch, value.len + 1);
	*(char *)mempcpy(string, value.ptr, value.len) = '\0';
	return string;
}

/* libpq reads while it waits to write, so neither side can block the other. */
static bool
put_pipeline(Statement *statement, const Batch *batch)
{
	Pipeline *pipeline = (Pipeline *)statement;
	PGconn *connection = connection_of(pipeline->db);

	if (!pipeline->begun && !lib.PQenterPipelineMode(connection))
		die(pipeline->db, nullptr);
	pipeline->begun = true;
	for (size_t row = 0; row < batch->nrows; row++, pipeline->nwaiting++) {
		for (size_t col = 0; col < batch->ncols; col++)
			pipeline->values[col] = string_at(batch, row, col);
		if (!lib.PQsendQueryPrepared(connection, PREPARED, (int)batch->ncols,
		        pipeline->values, nullptr, nullptr, 0))
			die(pipeline->db, nullptr);
	}
	if (!lib.PQconsumeInput(connection))
		die(pipeline->db, nullptr);
	take_results(pipeline, false);
	return !pipeline->failed;
}

static bool
settle_pipeline(Statement *statement)
{
	Pipeline *pipeline = (Pipeline *)statement;
	PGconn *connection = connection_of(pipeline->db);

	if (!lib.PQpipelineSync(connection))
		die(pipeline->db, nullptr);
	take_results(pipeline, true);

	PGresult *sync = lib.PQgetResult(connection);
	if (lib.PQresultStatus(sync) != PGRES_PIPELINE_SYNC || !lib.PQexitPipelineMode(connection))
		die(pipeline->db, sync);
	lib.PQclear(sync);

	bool stored = !pipeline->failed;
	pipeline->begun = pipeline->failed = false;
	return stored;
}

static void
close_pipeline(Statement *statement)
{
	free(((Pipeline *)statement)->values);
	free(statement);
}

static Statement *
prepare(const Sql *sql)
{
	Pipeline *pipeline = fx_alloc(1, sizeof *pipeline);

	compile(sql, PREPARED);
	*pipeline = (Pipeline){ { put_pipeline, settle_pipeline, close_pipeline, 0 }, sql->db,
		.values = fx_alloc(sql->params.count, sizeof *pipeline->values) };
	return &pipeline->statement;
}

/* Connecting. */

static void
close_db(Db *db)
{
	lib.PQfinish(connection_of(db));
	free(db);
}

static const Driver driver = {
	.numbered = true,
	.run = run,
	.query = open_query,
	.describe = describe,
	.prepare = prepare,
	.insert = insert,
	.close = close_db,
};

static void
show_notice(void *, const PGresult *notice)
{
	const char *message = lib.PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);

	if (message)
		fx_notice("%s", message);
}

/* Whether libpq might take part of a password for a host, a port or a database, and quote it. */
static bool
may_misread_password(const char *uri)
{
	const char *user = strstr(uri, "://") + strlen("://"), *last_at = strrchr(user, '@');

	return last_at && memchr(user, ':', (size_t)(last_at - user)) &&
	       user + strcspn(user, "/@") < last_at;
}

Db *
fx_libpq_open(const char *uri)
{
	static const char advice[] = "check the address, where @, / and % in a password must be "
	                             "percent-encoded; or put the password in " FX_DB_PASSWORD;
	void *library = fx_library("libpq.so.5", "PostgreSQL");
	Postgres *postgres = fx_alloc(1, sizeof *postgres);

	lib = (struct Library){ SYMBOLS(FX_LOAD_SYMBOL) };
	postgres->db = (Db){ .driver = &driver, .dialect = &fx_postgres_dialect };

	/* libpq's own message would quote it whole. */
	PQconninfoOption *parsed = lib.PQconninfoParse(uri, nullptr);
	if (!parsed)
		fx_usage("cannot read postgresql://...: %s", advice);
	lib.PQconninfoFree(parsed);

	/* Later settings override earlier ones. */
	postgres->connection =
	    lib.PQconnectdbParams((const char *[]){ "user", "password", "dbname", "client_encoding",
	                              "fallback_application_name", nullptr },
	        (const char *[]){ fx_db_setting(FX_DB_USER), fx_db_setting(FX_DB_PASSWORD), uri,
	            "UTF8", fx_command()->name, nullptr },
	        true);
	if (lib.PQstatus(postgres->connection) != CONNECTION_OK && may_misread_password(uri))
		fx_die("cannot connect; %s", advice);
	if (lib.PQstatus(postgres->connection) != CONNECTION_OK)
		die(&postgres->db, nullptr);
	lib.PQsetNoticeReceiver(postgres->connection, show_notice, nullptr);
	return &postgres->db;
}

#endif
