/* Statements and values for databases: binding changes only :names, and checking ends cleanly. */
#include "db/backend.h"
#include "harness.h"

static void
check_value(Text value, uint8_t traits)
{
	for (DbKind kind = FX_DB_TEXT; kind <= FX_DB_LOOSE_OTHER; kind++) {
		DbType type = { kind, .length = traits & 3, .scaled = traits & 4,
			.scale = traits >> 5, .zoned = traits & 8, .list = traits & 16 };

		fx_db_check(&type, value);
	}
}

static void
body(Text input)
{
	uint8_t traits = fuzz_byte(&input);
	Driver driver = { .numbered = false };
	Db db = { &driver, .dialect = traits & 1 ? &fx_postgres_dialect : &fx_sqlite_dialect };
	Sql sql = { .db = &db };
	const char *statement = fuzz_string(input);
	size_t least =
	    0; /* bytes of the statement that the parameters stand for, less their marks */

	input.len = fx_valid_utf8(input);
	if (input.len > 0)
		check_value(input, traits);
	fx_sql_bind(&sql, statement, nullptr);
	for (size_t i = 0; i < sql.params.count; i++)
		least += strlen(sql.params.at[i].name);

	size_t removed = strlen(statement) - (sql.text.len - strlen("\n"));
	FUZZ_CHECK(removed >= least && removed <= least + strlen("[]") * sql.params.count);
}

FUZZ_TARGET(body)
