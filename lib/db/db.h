/*
 * Databases: SQLite, PostgreSQL, and whatever has an ODBC driver. Values are always bound and names
 * always quoted. On error these functions report and exit, and nothing is committed.
 */
#ifndef FX_DB_H
#define FX_DB_H

#include "stream/stream.h"
#include "value/date.h"

typedef struct Db Db;

typedef enum { FX_DB_READ, FX_DB_WRITE, FX_DB_CREATE } DbAccess;

/* An address is a SQLite file, postgresql://... or odbc:CONNECTION. One may be open at a time. */
void fx_db_check_address(const char *address); /* a usage error if it is none of these */
Db *fx_db_open(const char *address, DbAccess);
void fx_db_close(Db *);

/* Reading. A result is streamed, and must be closed before the database is used again. */

Reader *fx_db_query(Db *, const char *statement); /* :name is the variable that -v set */

/* Which rows are wanted of a table in which each is a version, valid FROM one time TO another. */
typedef struct {
	Text from, to; /* column names; NULL if the table is not such a one */
	Date as_of;
	bool history;
	Date since; /* no parts: from the beginning */
} Versions;

/* The result may hold unwanted versions as well: put each batch through fx_keep_versions. */
Reader *fx_db_read_table(Db *, const char *table, const Versions *);
void fx_keep_versions(const Versions *, Batch *);

/* Loading. Exactly one of table, procedure and statement is set. */
typedef struct {
	const char *table, *procedure, *statement;
	const char *keys; /* upsert by these columns */
	bool create, replace, keep_on_null;
} LoadOptions;

/* Loads all of the input, which has columns, in one transaction. */
void fx_db_load(Db *, Reader *, const LoadOptions *);

#endif
