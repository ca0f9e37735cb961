/*
 * Private to lib/db. A back end is two things. Its *driver* is the library that carries statements
 * and values; its *dialect* knows the database's catalog and its ways of saying things. So
 * PostgreSQL and SQLite keep their own rules when they are reached through ODBC.
 */
#ifndef FX_DB_BACKEND_H
#define FX_DB_BACKEND_H

#include "db/db.h"
#include "db/type.h"

/* A column of a table, or a parameter. */
typedef struct {
	const char *name;
	DbType type;
	size_t source; /* the column of the input that fills it */
	size_t col;    /* its place in the records that a Statement is given */
	bool key;
} Field;

typedef struct {
	Field *at;
	size_t count, cap;
} Fields;

/* A table or a procedure. Its strings last as long as the Db. */
typedef struct {
	const char *name; /* quoted; NULL if there is none such */
	Fields fields;
	bool plain; /* a table that stores what it is given: no view, and without rules */
} Target;

typedef struct {
	const char *schema; /* or NULL */
	const char *name;
} DbName;

/* A statement being written. Start with { db }. */
typedef struct {
	Db *db;
	Buffer text; /* ends in NUL */
	Fields params;
} Sql;

/* How the records of a load reach the database. */
typedef struct {
	Fields fields;
	const char *table; /* to insert them into by the quickest way; else each runs `statement` */
	bool counted;      /* each must add a row to that table */
	Sql statement;
	Sql second; /* if written, each batch runs this too; only for drivers that do not defer */
	Sql after;  /* if written, runs once after each group of records */
} Plan;

/*
 * Runs once for each record that is put, perhaps not before it is settled. Meanwhile the Db may not
 * be used. Both return false if a record failed; even then, a put needs its settle.
 */
typedef struct Statement Statement;
struct Statement {
	bool (*put)(Statement *, const Batch *);
	bool (*settle)(Statement *); /* NULL if nothing is deferred */
	void (*close)(Statement *);
	uint64_t nstored; /* rows that an insert has added */
};

typedef struct Cursor Cursor;
struct Cursor {
	Header header;
	bool (*fetch)(Cursor *, Buffer *records); /* appends a row; false at the end */
	void (*close)(Cursor *);
};

/* Those that return bool leave the reason for a failure in the Db. The rest report it and exit. */
typedef struct {
	bool numbered;  /* parameters are $1, $2..., and not ? */
	bool holds_nul; /* in a text */
	bool (*run)(Db *, const char *sql);
	Cursor *(*query)(const Sql *, const Text *values); /* a string for each parameter */
	void (*describe)(Sql *);                           /* sets its parameters' types; or NULL */
	Statement *(*prepare)(const Sql *);
	Statement *(*insert)(Db *, const char *table, Fields);
	void (*close)(Db *); /* rolls back, and frees the Db */
} Driver;

typedef struct {
	char quote;
	bool postgres_strings; /* E'\'' and $$text$$ are strings, and [a] is no name */
	const char *savepoint, *undo, *release; /* the last may be NULL */
	void (*start)(Db *, DbAccess);
	bool (*is_being_read)(Db *); /* by one who would hold up a writer; may be NULL */
	void (*begin)(Db *);         /* NULL if a transaction begins by itself */
	bool (*commit)(Db *);

	Target (*table)(Db *, DbName);
	const char *(*text_type)(Db *, bool key);

	/* Rows of a quoted table and column that change when a row of the target is deleted. */
	struct Answer (*followers)(Db *, DbName, const Target *);
	/* A figure that deleting from the target alters only by changing other tables; or NULL. */
	const char *(*other_changes)(Db *, DbName, const Target *);

	void (*upsert)(Plan *, const Target *, bool keep_on_null);
	void (*call)(Plan *, DbName, Header);
} DbDialect;

/* Each driver embeds this first in its own connection. */
struct Db {
	const Driver *driver;
	const DbDialect *dialect;
	Arena arena;
	Buffer error;
	bool refused; /* the error is a record's fault, not the statement's or the server's */
};

Db *fx_sqlite_open(const char *path, DbAccess);
Db *fx_libpq_open(const char *uri);
Db *fx_odbc_open(const char *connection, DbAccess);

extern const DbDialect fx_sqlite_dialect, fx_postgres_dialect;

void fx_postgres_types(Db *, const char *oids, Fields); /* oids is {23,25} */

/* db.c */

#define FX_DB_USER "FX_DB_USER"
#define FX_DB_PASSWORD "FX_DB_PASSWORD"

const char *fx_db_setting(const char *variable);    /* NULL if it is unset or empty */
const char *fx_db_keep(Db *, Text);                 /* a string that lasts as the Db does */
bool fx_db_failed(Db *, bool refused, Text reason); /* notes it, and returns false */
bool fx_db_blames_record(const char *sqlstate);
[[noreturn]] void fx_db_die(const Db *, const char *doing); /* `doing` may be NULL */
void fx_db_run(Db *, const char *sql);

/* query.c */

/* A small result, whole, as strings that last as the Db does. NULL is "". */
typedef struct Answer {
	const char **cells;
	size_t nrows, ncols;
} Answer;

static inline const char *const *
fx_db_answer_row(Answer answer, size_t row)
{
	return answer.cells + row * answer.ncols;
}

Reader *fx_db_reader(Cursor *);
Answer fx_db_answer(Db *, Cursor *);
Answer fx_db_ask(Db *, const char *sql, const char *a, const char *b); /* binds :a and :b */

/* sql.c */

DbName fx_db_name(Db *, const char *written); /* TABLE or SCHEMA.TABLE; [a.b] is one part */
const char *fx_db_quote(Db *, const char *name);
const char *fx_db_qualify(Db *, DbName);

void fx_db_add_field(Fields *, Field);
Header fx_db_field_names(Fields);

#define fx_sql(sql, ...) fx_appendf(&(sql)->text, __VA_ARGS__)
void fx_sql_param(Sql *, Field);

typedef enum { FX_KEY_FIELDS = 1, FX_OTHER_FIELDS = 2, FX_ALL_FIELDS = 3 } FieldChoice;

/* `pattern` for each field, with its quoted name for @ and a parameter for ?. */
void fx_sql_list(Sql *, Fields, FieldChoice, const char *pattern, const char *between);
size_t fx_db_count_fields(Fields, FieldChoice);
void fx_sql_insert(Sql *, const char *table, Fields, size_t nrows);

/*
 * Appends a statement with a parameter, so named, for each :name or :[odd name]. Where
 * `is_number`, which may be NULL, says so, the parameter is made a number.
 */
void fx_sql_bind(Sql *, const char *statement, bool (*is_number)(Text name));

void fx_sql_clear(Sql *);
void fx_sql_run(Sql *, const char *doing); /* and clears it */

/* plan.c */

#define FX_NEEDS_UNIQUE_KEYS "--upsert needs a primary key or a unique index on just its keys"

Plan fx_db_plan(Db *, Header, const LoadOptions *); /* also creates and empties the table */
void fx_free_plan(Plan *);

/* The fields that the input's columns fill. One that fills none is an error. */
Fields fx_db_match_fields(const Target *, Header, const char *what);
bool fx_db_is_origin_column(Text name); /* _path and _line, which need fill nothing */

#endif
