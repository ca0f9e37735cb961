/* Results as streams. */
#include <stdlib.h>

#include "db/backend.h"
#include "expr/variable.h"
#include "value/decimal.h"

typedef struct {
	Reader reader;
	Cursor *cursor;
	bool ended;
	Buffer records;
	Index index;
	Batch batch;
	uint64_t nrows; /* before the batch */
} ResultReader;

static Origin
origin_of(const ResultReader *in, Text line, size_t row)
{
	return (Origin){ .record = in->nrows + row + 1, .text = fx_slice(line, 0, line.len - 1) };
}

static Origin
result_origin(Reader *reader, size_t row)
{
	ResultReader *in = (ResultReader *)reader;

	return origin_of(in, fx_rows(&in->batch, row, row + 1), row);
}

static void
fetch_records(ResultReader *in)
{
	Buffer *records = &in->records;

	for (records->len = 0; records->len < FX_BLOCK && !in->ended;) {
		size_t start = records->len;

		in->ended = !in->cursor->fetch(in->cursor, records);
		if (records->len - start > FX_BLOCK && records->len - start > fx_max_record())
			fx_die("a row is longer than the limit of %zu bytes (FX_MAX_RECORD)",
			    fx_max_record());
	}
}

static bool
read_result(Reader *reader, Batch *batch)
{
	ResultReader *in = (ResultReader *)reader;

	in->nrows += in->batch.nrows;
	in->batch.nrows = 0;
	fetch_records(in);
	if (in->records.len == 0)
		return false;
	fx_index(&in->index, fx_contents(&in->records), reader->header.ncols, false);
	*batch = in->batch = fx_take_sound(&in->index, FX_NULL, reader);
	if (batch->nrows < in->index.nlines) {
		Flaw flaw = fx_take_flawed(&in->index);

		fx_die_at(origin_of(in, flaw.text, batch->nrows),
		    "%s is not UTF-8; select it as a blob, or convert it in the query",
		    reader->header.names[flaw.col].ptr);
	}
	return true;
}

static void
close_result(Reader *reader)
{
	ResultReader *in = (ResultReader *)reader;

	in->cursor->close(in->cursor);
	fx_free_header(&reader->header);
	fx_free_index(&in->index);
	free(in->records.ptr);
	free(in);
}

Reader *
fx_db_reader(Cursor *cursor)
{
	ResultReader *in = fx_alloc(1, sizeof *in);

	if (cursor->header.ncols == 0)
		fx_die("the statement gives no result; it must be a query");
	for (size_t col = 0; col < cursor->header.ncols; col++)
		if (fx_valid_utf8(cursor->header.names[col]) < cursor->header.names[col].len)
			fx_die("the name of column %zu is not UTF-8; give it another with AS",
			    col + 1);
	in->reader = (Reader){ cursor->header, read_result, result_origin, close_result, {} };
	in->cursor = cursor;
	return &in->reader;
}

/*
 * To SQLite any text is greater than any number, so count(*) > '1' is never true. A variable is
 * given to it as a number if a text column would turn that number back into the same text.
 */
static bool
is_plain_number(Text name)
{
	Text value = fx_variable(name);
	Numeral number;

	return value.len > 0 && !fx_parse_numeral(value, &number) &&
	       !fx_db_check(&(DbType){ .kind = FX_DB_LOOSE_TEXT }, value);
}

Reader *
fx_db_query(Db *db, const char *statement)
{
	Sql sql = { .db = db };

	fx_sql_bind(&sql, statement, db->dialect == &fx_sqlite_dialect ? is_plain_number : nullptr);

	Text *values = fx_arena_alloc(&db->arena, (sql.params.count + 1) * sizeof *values);
	for (size_t i = 0; i < sql.params.count; i++) {
		const char *name = sql.params.at[i].name;

		if (!(values[i] = fx_variable(fx_text(name))).ptr)
			fx_usage(":%s has no value; give it one with -v %s=VALUE", name, name);
	}
	if (sql.params.count > 0 && db->driver->describe)
		db->driver->describe(&sql);
	for (size_t i = 0; i < sql.params.count; i++) {
		const Field *param = &sql.params.at[i];
		const char *reason = values[i].len ? fx_db_check(&param->type, values[i]) : nullptr;

		if (reason)
			fx_die(":%s (%s): %s %s", param->name, param->type.name, fx_show(values[i]),
			    reason);
		if (values[i].len == 0 && !fx_db_holds_text(&param->type))
			values[i] = FX_NULL;
	}

	Reader *result = fx_db_reader(db->driver->query(&sql, values));
	fx_sql_clear(&sql);
	return result;
}

Answer
fx_db_answer(Db *db, Cursor *cursor)
{
	Reader *in = fx_db_reader(cursor);
	Answer answer = { .ncols = in->header.ncols };
	Buffer cells = {};

	for (Batch batch; fx_read(in, &batch); answer.nrows += batch.nrows)
		for (size_t i = 0; i < batch.nrows * batch.ncols; i++) {
			const char *cell =
			    fx_db_keep(db, fx_value(&batch, i / batch.ncols, i % batch.ncols));

			fx_append(&cells, (Text){ (const char *)&cell, sizeof cell });
		}
	answer.cells = fx_arena_alloc(&db->arena, cells.len + 1);
	memcpy(answer.cells, fx_contents(&cells).ptr, cells.len);
	free(cells.ptr);
	in->close(in);
	return answer;
}

Answer
fx_db_ask(Db *db, const char *statement, const char *a, const char *b)
{
	Sql sql = { .db = db };

	fx_sql_bind(&sql, statement, nullptr);

	Text *values = fx_arena_alloc(&db->arena, (sql.params.count + 1) * sizeof *values);
	for (size_t i = 0; i < sql.params.count; i++)
		values[i] = fx_text(*sql.params.at[i].name == 'a' ? a : b);

	Answer answer = fx_db_answer(db, db->driver->query(&sql, values));
	fx_sql_clear(&sql);
	return answer;
}
