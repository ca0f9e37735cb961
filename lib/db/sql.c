/* Writing SQL: quoted names, lists of fields, and parameters. */
#include <ctype.h>
#include <stdlib.h>

#include "db/backend.h"

/* A name in quotes, with those in it doubled. */
static void
append_quoted(Buffer *sql, Text name, char quote)
{
	fx_append_byte(sql, quote);
	for (size_t at = 0; at < name.len; at++)
		fx_append(
		    sql, (Text){ (char[]){ name.ptr[at], quote }, name.ptr[at] == quote ? 2 : 1 });
	fx_append_byte(sql, quote);
}

static const char *
take_name_part(Db *db, const char **rest)
{
	const char *start = *rest, *closing = *start == '[' ? strchr(start, ']') : nullptr;

	if (closing && (closing[1] == '.' || closing[1] == '\0')) {
		*rest = closing + 1;
		return fx_db_keep(db, (Text){ start + 1, (size_t)(closing - start - 1) });
	}
	*rest = strchrnul(start, '.');
	return fx_db_keep(db, (Text){ start, (size_t)(*rest - start) });
}

DbName
fx_db_name(Db *db, const char *written)
{
	const char *rest = written;
	DbName name = { nullptr, take_name_part(db, &rest) };

	if (*rest == '.') {
		rest++;
		name = (DbName){ name.name, take_name_part(db, &rest) };
	}
	if (*rest || !*name.name || (name.schema && !*name.schema))
		fx_usage("%s is neither NAME nor SCHEMA.NAME; write a name with a dot as [a.b]",
		    fx_show(fx_text(written)));
	return name;
}

const char *
fx_db_qualify(Db *db, DbName name)
{
	Buffer quoted = {};

	if (name.schema) {
		append_quoted(&quoted, fx_text(name.schema), db->dialect->quote);
		fx_append_byte(&quoted, '.');
	}
	append_quoted(&quoted, fx_text(name.name), db->dialect->quote);

	const char *kept = fx_db_keep(db, fx_contents(&quoted));
	free(quoted.ptr);
	return kept;
}

const char *
fx_db_quote(Db *db, const char *name)
{
	return fx_db_qualify(db, (DbName){ nullptr, name });
}

void
fx_db_add_field(Fields *fields, Field field)
{
	fields->at = fx_grow(fields->at, &fields->cap, fields->count + 1, sizeof field);
	fields->at[fields->count++] = field;
}

Header
fx_db_field_names(Fields fields)
{
	Header names = {};

	for (size_t i = 0; i < fields.count; i++)
		fx_add_column(&names, fx_text(fields.at[i].name));
	return names;
}

static bool
is_chosen(const Field *field, FieldChoice choice)
{
	return choice & (field->key ? FX_KEY_FIELDS : FX_OTHER_FIELDS);
}

size_t
fx_db_count_fields(Fields fields, FieldChoice choice)
{
	size_t count = 0;

	for (size_t i = 0; i < fields.count; i++)
		count += is_chosen(&fields.at[i], choice);
	return count;
}

void
fx_sql_param(Sql *sql, Field field)
{
	fx_db_add_field(&sql->params, field);
	if (sql->db->driver->numbered)
		fx_sql(sql, "$%zu", sql->params.count);
	else
		fx_sql(sql, "?");
}

void
fx_sql_list(Sql *sql, Fields fields, FieldChoice choice, const char *pattern, const char *between)
{
	const char *before = "";

	for (const Field *field = fields.at; field < fields.at + fields.count; field++) {
		if (!is_chosen(field, choice))
			continue;
		fx_sql(sql, "%s", before);
		before = between;
		for (const char *at = pattern; *at; at++)
			if (*at == '@')
				append_quoted(
				    &sql->text, fx_text(field->name), sql->db->dialect->quote);
			else if (*at == '?')
				fx_sql_param(sql, *field);
			else
				fx_append_byte(&sql->text, *at);
	}
	fx_sql(sql, "%s", "");
}

void
fx_sql_insert(Sql *sql, const char *table, Fields fields, size_t nrows)
{
	fx_sql(sql, "INSERT INTO %s (", table);
	fx_sql_list(sql, fields, FX_ALL_FIELDS, "@", ", ");
	for (size_t row = 0; row < nrows; row++) {
		fx_sql(sql, row == 0 ? ") VALUES (" : "), (");
		fx_sql_list(sql, fields, FX_ALL_FIELDS, "?", ", ");
	}
	fx_sql(sql, ")");
}

void
fx_sql_clear(Sql *sql)
{
	free(sql->text.ptr);
	free(sql->params.at);
	*sql = (Sql){ .db = sql->db };
}

void
fx_sql_run(Sql *sql, const char *doing)
{
	if (!sql->db->driver->run(sql->db, sql->text.ptr))
		fx_db_die(sql->db, doing);
	fx_sql_clear(sql);
}

/* Finding :name. Each of these returns the end of what starts at `at`, closed or not. */

static bool
starts_word(char byte)
{
	return isalpha((unsigned char)byte) || byte == '_' || byte & 0x80;
}

static bool
in_word(char byte)
{
	return starts_word(byte) || isdigit((unsigned char)byte);
}

static const char *
skip_word(const char *at)
{
	while (in_word(*at))
		at++;
	return at;
}

static const char *
skip_past(const char *at, Text closing)
{
	const char *end = strchr(at, '\0');
	const char *found = memmem(at, (size_t)(end - at), closing.ptr, closing.len);

	return found ? found + closing.len : end;
}

static const char *
skip_comment(const char *at, bool nested)
{
	size_t depth = 0;

	do {
		bool opens = at[0] == '/' && at[1] == '*' && (nested || depth == 0);
		bool closes = at[0] == '*' && at[1] == '/';

		depth = depth + opens - closes;
		at += opens || closes ? 2 : 1;
	} while (*at && depth > 0);
	return at;
}

static const char *
skip_escaped_string(const char *at)
{
	for (at += 2; *at && (*at != '\'' || at[1] == '\''); at++)
		at += (*at == '\\' || *at == '\'') && at[1];
	return at + (*at != '\0');
}

/* A doubled quote reads as two strings in a row, which is just as good. */
static const char *
skip_token(const char *at, bool postgres)
{
	if (postgres && (*at == 'E' || *at == 'e') && at[1] == '\'')
		return skip_escaped_string(at);
	if (postgres && *at == '$' && isdigit((unsigned char)at[1]))
		fx_usage("write each parameter of the statement as :name, not as $%c", at[1]);
	if (postgres && *at == '$' && *skip_word(at + 1) == '$') {
		Text tag = { at, (size_t)(skip_word(at + 1) + 1 - at) };

		return skip_past(at + tag.len, tag);
	}
	if (*at == '\'' || *at == '"' || (*at == '`' && !postgres))
		return skip_past(at + 1, (Text){ at, 1 });
	if (*at == '[' && !postgres)
		return skip_past(at, FX_TEXT("]"));
	if (at[0] == '-' && at[1] == '-')
		return strchrnul(at, '\n');
	if (at[0] == '/' && at[1] == '*')
		return skip_comment(at, postgres);
	if (at[0] == ':' && at[1] == ':')
		return at + 2;
	if (!in_word(*at))
		return at + 1;
	while (in_word(*at) || *at == '$')
		at++;
	return at + (at[0] == ':' && at[1] != ':'); /* the colon of a slice, list[first:last] */
}

void
fx_sql_bind(Sql *sql, const char *statement, bool (*is_number)(Text name))
{
	for (const char *at = statement, *end; *at; at = end) {
		Text name = FX_NULL;

		if (at[0] == ':' && at[1] == '[' && (end = strchr(at, ']'))) {
			name = (Text){ at + 2, (size_t)(end++ - at - 2) };
		} else if (at[0] == ':' && starts_word(at[1])) {
			end = skip_word(at + 1);
			name = (Text){ at + 1, (size_t)(end - at - 1) };
		} else {
			end = skip_token(at, sql->db->dialect->postgres_strings);
			fx_append(&sql->text, (Text){ at, (size_t)(end - at) });
		}
		if (!name.ptr)
			continue;

		bool number = is_number && is_number(name);
		fx_sql(sql, "%s", number ? "(0 + " : "");
		fx_sql_param(
		    sql, (Field){ .name = fx_db_keep(sql->db, name), .col = sql->params.count });
		fx_sql(sql, "%s", number ? ")" : "");
	}
	fx_sql(sql, "\n"); /* ends a last comment, since a driver may append to the statement */
}
