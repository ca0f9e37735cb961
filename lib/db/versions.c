/*
 * Tables that keep history. Times are compared here and not by the database, which would compare
 * text by its bytes, so that 2016-01-01 came before 2016-01-01 00:00:00. A database that knows them
 * for dates is only asked to leave out the days that cannot matter.
 */
#include <stdlib.h>

#include "db/backend.h"

static const Date beginning = { .seconds = INT64_MIN }, never = { .seconds = INT64_MAX };

static bool
holds_dates(const Field *field)
{
	return (field->type.kind == FX_DB_DATE || field->type.kind == FX_DB_TIMESTAMP) &&
	       !field->type.list;
}

/* Adds the condition that a column is NULL or stands in `relation` to the start of a day. */
static void
narrow(Sql *sql, Text *days, const Field *column, const char *relation, Date date)
{
	const char *name = fx_db_quote(sql->db, column->name);
	char iso[FX_DATE_BYTES];

	if (!holds_dates(column))
		return;
	date.parts = FX_HAS_DAY;
	days[sql->params.count] =
	    fx_text(fx_db_keep(sql->db, (Text){ iso, (size_t)(fx_format_iso(iso, date) - iso) }));
	fx_sql(sql, " %s (%s IS NULL OR %s %s ", sql->params.count ? "AND" : "WHERE", name, name,
	    relation);
	fx_sql_param(sql, *column);
	fx_sql(sql, ")");
}

Reader *
fx_db_read_table(Db *db, const char *name, const Versions *versions)
{
	Target table = db->dialect->table(db, fx_db_name(db, name));
	Sql sql = { .db = db };
	Text *days = fx_arena_alloc(&db->arena, 2 * sizeof *days);

	if (!table.name)
		fx_die("there is no table %s", fx_show(fx_text(name)));
	fx_sql(&sql, "SELECT * FROM %s", table.name);
	if (versions->from.ptr) {
		Header names = fx_db_field_names(table.fields);
		const Field *from = &table.fields.at[fx_column(names, versions->from)];
		const Field *to = &table.fields.at[fx_column(names, versions->to)];
		Date next_day, earliest = versions->history ? versions->since : versions->as_of;

		if (!fx_add_days(versions->as_of, 1, &next_day))
			narrow(&sql, days, from, "<", next_day);
		if (earliest.parts)
			narrow(&sql, days, to, ">=", earliest);
		fx_free_header(&names);
	}

	Reader *result = fx_db_reader(db->driver->query(&sql, days));
	fx_sql_clear(&sql);
	free(table.fields.at);
	return result;
}

static Date
time_at(const Batch *batch, size_t row, size_t col, Date if_empty)
{
	Text value = fx_value(batch, row, col);
	Date date;

	if (value.len == 0)
		return if_empty;
	if (!fx_parse_iso(value, &date))
		return date;
	if (fx_equal(value, FX_TEXT("infinity")))
		return never;
	if (fx_equal(value, FX_TEXT("-infinity")))
		return beginning;
	fx_die_at(fx_origin(batch, row), "%s: %s is not an ISO time such as 2024-01-31 23:59:59",
	    batch->reader->header.names[col].ptr, fx_show(value));
}

static bool
is_after(Date a, Date b)
{
	return fx_compare_dates(a, b) > 0;
}

static bool
is_wanted(const Versions *versions, Date from, Date to)
{
	if (is_after(from, versions->as_of))
		return false;
	if (!versions->history)
		return is_after(to, versions->as_of);
	return !versions->since.parts || is_after(from, versions->since) ||
	       (is_after(to, versions->since) && !is_after(to, versions->as_of));
}

void
fx_keep_versions(const Versions *versions, Batch *batch)
{
	if (!versions->from.ptr)
		return;

	size_t from = fx_column(batch->reader->header, versions->from);
	size_t to = fx_column(batch->reader->header, versions->to);
	for (size_t row = 0; row < batch->nrows; row++)
		batch->keep[row] = is_wanted(
		    versions, time_at(batch, row, from, beginning), time_at(batch, row, to, never));
}
