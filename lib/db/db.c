/* Choosing a back end, and what they all do alike. */
#include <stdlib.h>
#include <strings.h>

#include "db/backend.h"

#define ODBC_PREFIX "odbc:"

static Db *open_db;

static bool
has_prefix(const char *address, const char *prefix)
{
	return strncasecmp(address, prefix, strlen(prefix)) == 0;
}

static bool
is_postgres(const char *address)
{
	return fx_starts(fx_text(address), FX_TEXT("postgresql://")) ||
	       fx_starts(fx_text(address), FX_TEXT("postgres://"));
}

/* DSN=erp is not taken for a file. The address is not shown, since a password may be in it. */
void
fx_db_check_address(const char *address)
{
	if (is_postgres(address) || has_prefix(address, ODBC_PREFIX))
		return;
	if (!*address || address[strcspn(address, "=/.")] == '=' || strstr(address, "://") ||
	    strcasestr(address, "password=") || strcasestr(address, "pwd="))
		fx_usage(
		    "the database must be a SQLite file, postgresql://... or odbc:CONNECTION%s",
		    *address ? "" : ", but it is empty");
}

[[maybe_unused, noreturn]] static void
lack(const char *backend, const char *package)
{
	fx_die("this fx was built without %s; install %s, and build it again", backend, package);
}

static Db *
connect_to(const char *address, [[maybe_unused]] DbAccess access)
{
	if (is_postgres(address)) {
#ifdef FX_HAVE_libpq
		return fx_libpq_open(address);
#else
		lack("PostgreSQL", "libpq-dev");
#endif
	}
	if (has_prefix(address, ODBC_PREFIX)) {
#ifdef FX_HAVE_odbc
		return fx_odbc_open(address + strlen(ODBC_PREFIX), access);
#else
		lack("ODBC", "unixodbc-dev");
#endif
	}
#ifdef FX_HAVE_sqlite3
	return fx_sqlite_open(address, access);
#else
	lack("SQLite", "libsqlite3-dev");
#endif
}

void
fx_db_close(Db *db)
{
	Arena arena = db->arena;
	Buffer error = db->error;

	open_db = nullptr;
	db->driver->close(db);
	fx_arena_free(&arena);
	free(error.ptr);
}

/* A database rolls back after a killed client too, but SQLite only when it is next opened. */
static void
close_at_exit(void)
{
	if (open_db)
		fx_db_close(open_db);
}

Db *
fx_db_open(const char *address, DbAccess access)
{
	open_db = connect_to(address, access);
	if (atexit(close_at_exit) != 0)
		fx_die("out of memory");
	open_db->dialect->start(open_db, access);
	return open_db;
}

const char *
fx_db_setting(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value ? value : nullptr;
}

const char *
fx_db_keep(Db *db, Text text)
{
	char *string = fx_arena_alloc(&db->arena, text.len + 1);

	return text.len > 0 ? memcpy(string, text.ptr, text.len) : string;
}

/* The reason is made one line. */
bool
fx_db_failed(Db *db, bool refused, Text reason)
{
	bool broken = false;

	db->refused = refused;
	db->error.len = 0;
	for (size_t at = 0; at < reason.len; at++) {
		char byte = reason.ptr[at];

		if (byte == '\n' || (broken && (byte == '\t' || byte == ' '))) {
			broken = true;
			continue;
		}
		if (broken)
			fx_append(&db->error, FX_TEXT("; "));
		broken = false;
		fx_append_byte(&db->error, byte);
	}
	fx_append_byte(&db->error, '\0');
	return false;
}

/*
 * A procedure may raise any SQLSTATE, so it is the others that are listed: the classes of trouble
 * with the connection, the transaction, the statement itself, the server and the driver.
 */
bool
fx_db_blames_record(const char *sqlstate)
{
	static const char *const classes[] = { "07", "08", "0A", "24", "25", "26", "28", "2D", "34",
		"3B", "3D", "3F", "40", "42", "53", "55", "57", "58", "70", "72", "F0", "HV", "HY",
		"IM", "XX" };

	for (size_t i = 0; sqlstate && i < FX_COUNT(classes); i++)
		if (has_prefix(sqlstate, classes[i]))
			return false;
	return sqlstate && *sqlstate;
}

void
fx_db_die(const Db *db, const char *doing)
{
	fx_die("%s%s%s", doing ? doing : "", doing ? ": " : "", db->error.ptr);
}

void
fx_db_run(Db *db, const char *sql)
{
	if (!db->driver->run(db, sql))
		fx_db_die(db, nullptr);
}
