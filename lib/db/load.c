/*
 * Loading. Records go to the database as they arrive, in groups, each under a savepoint. The quick
 * ways in do not all tell which record failed, so a group is held until it is known to be stored.
 * If it is refused, it is undone and sent again in smaller parts, down to the record at fault.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "db/backend.h"
#include "table/sorter.h"
#include "table/table.h"

enum { GROUP_BYTES = 4 << 20, GROUP_RECORDS = 64 << 10, KEY_BUDGET = 8 << 20 };

typedef struct {
	size_t start; /* in the group's records */
	Origin origin;
} Held;

typedef struct {
	Db *db;
	Plan plan;
	Statement *statement, *second;
	Columns checked; /* fields that do not take just any value */
	bool in_order;   /* the fields are the input's columns */

	Buffer records; /* the group, with the plan's fields for columns */
	Held *held;
	size_t nheld, held_cap;
	Arena origins;
	Index index;

	Columns keys;
	Lookup lookup;
	Sorter *sorted_keys; /* to count the repeats */
	uint64_t nloaded;
} Load;

/* Checking and holding records. */

static bool
holds_nul(const Batch *batch)
{
	Text rows = fx_rows(batch, 0, batch->nrows);

	return batch->escaped && memmem(rows.ptr, rows.len, "\\x00", 4);
}

static bool
reject_value(Batch *batch, size_t row, const Field *field, const char *reason)
{
	const char *type = field->type.name;

	fx_reject(batch, row, "%s%s%s%s: %s %s", batch->reader->header.names[field->source].ptr,
	    type ? " (" : "", type ? type : "", type ? ")" : "",
	    fx_show(fx_value(batch, row, field->source)), reason);
	return false;
}

static bool
check_for_nul(Fields fields, Batch *batch, size_t row)
{
	for (const Field *field = fields.at; field < fields.at + fields.count; field++) {
		Text value = fx_value(batch, row, field->source);

		if (value.len > 0 && memchr(value.ptr, '\0', value.len))
			return reject_value(
			    batch, row, field, "holds a NUL, where it would be cut");
	}
	return true;
}

/* False if the record is rejected. Sets *blanks if an empty value must become NULL. */
static bool
check_record(const Load *load, Batch *batch, size_t row, bool *blanks)
{
	for (size_t i = 0; i < load->checked.count; i++) {
		const Field *field = &load->plan.fields.at[load->checked.at[i]];
		Text value = fx_value(batch, row, field->source);
		bool null = value.len == 0 && (!value.ptr || !fx_db_holds_text(&field->type));
		const char *reason = value.len > 0 ? fx_db_check(&field->type, value) : nullptr;

		if (reason || (null && field->key))
			return reject_value(batch, row, field, reason ? reason : "cannot be a key");
		*blanks |= null && value.ptr;
	}
	return true;
}

static void
put_fields(Buffer *buf, Fields fields, const Batch *batch, size_t row)
{
	for (const Field *field = fields.at; field < fields.at + fields.count; field++) {
		Text text = fx_field(batch, row, field->source);

		if (text.len == 0 && !fx_db_holds_text(&field->type))
			fx_put_field(buf, FX_NULL_FIELD);
		else
			fx_put_fields(buf, text);
	}
	fx_end_record(buf);
}

static void
hold_origin(Load *load, Origin origin)
{
	Text last_path = load->nheld > 0 ? load->held[load->nheld - 1].origin.path : FX_NULL;

	origin.path = last_path.ptr && fx_equal(origin.path, last_path)
	                  ? last_path
	                  : fx_arena_copy(&load->origins, origin.path);
	origin.text = fx_arena_copy(&load->origins, origin.text);
	load->held[load->nheld++] = (Held){ load->records.len, origin };
}

static void
hold_batch(Load *load, Batch *batch)
{
	bool nul = !load->db->driver->holds_nul && holds_nul(batch);

	load->held = fx_grow(
	    load->held, &load->held_cap, load->nheld + batch->nrows + 1, sizeof *load->held);
	for (size_t row = 0; row < batch->nrows; row++) {
		bool blanks = false;

		if ((nul && !check_for_nul(load->plan.fields, batch, row)) ||
		    !check_record(load, batch, row, &blanks))
			continue;
		hold_origin(load, fx_origin(batch, row));
		if (load->in_order && !blanks)
			fx_append(&load->records, fx_rows(batch, row, row + 1));
		else
			put_fields(&load->records, load->plan.fields, batch, row);
	}
	load->held[load->nheld].start = load->records.len;
}

static Batch
held_batch(Load *load, size_t from, size_t to)
{
	Text records =
	    fx_slice(fx_contents(&load->records), load->held[from].start, load->held[to].start);

	return fx_batch_of(&load->index, records, load->plan.fields.count, nullptr);
}

/* Sending them. */

static void
open_attempt(Load *load)
{
	fx_db_run(load->db, load->db->dialect->savepoint);
	load->statement->nstored = 0;
}

static bool
send_records(Load *load, size_t from, size_t to)
{
	Batch batch = held_batch(load, from, to);

	return load->statement->put(load->statement, &batch) &&
	       (!load->second || load->second->put(load->second, &batch));
}

static void
accept_records(Load *load, size_t from, size_t to)
{
	fx_count_accepted(to - from);
	load->nloaded += to - from;
	if (load->keys.count == 0)
		return;

	Batch batch = held_batch(load, from, to);
	fx_lookup_rows(&load->lookup, &batch, load->keys);
	for (size_t row = 0; row < batch.nrows; row++) {
		Text key = load->lookup.keys[row];

		fx_sorter_put(load->sorted_keys, key, fx_slice(key, 0, 0));
	}
}

/* Returns why the records were refused, in a string to be freed, once they are undone; or NULL. */
static char *
close_attempt(Load *load, size_t from, size_t to, bool stored)
{
	Db *db = load->db;
	Statement *statement = load->statement;
	char *reason = nullptr;

	if (statement->settle && !statement->settle(statement))
		stored = false;
	if (stored && load->plan.counted && statement->nstored != to - from)
		stored = fx_db_failed(db, true,
		    FX_TEXT("the table dropped it, by a trigger or a rule on conflicts; if that is "
		            "meant, use --sql"));
	if (stored && load->plan.after.text.ptr)
		stored = db->driver->run(db, load->plan.after.text.ptr);
	if (stored) {
		accept_records(load, from, to);
	} else {
		reason = fx_format("%s", db->error.ptr);
		if (!db->refused || !db->driver->run(db, db->dialect->undo))
			fx_die("%s", reason);
	}
	if (db->dialect->release)
		fx_db_run(db, db->dialect->release);
	return reason;
}

/* The stride shrinks on failure and grows on success, which suits few bad records and many. */
static void
find_refused(Load *load)
{
	for (size_t from = 0, stride = (load->nheld + 1) / 2; from < load->nheld;) {
		size_t count = fx_min(stride, load->nheld - from), to = from + count;

		open_attempt(load);

		char *reason = close_attempt(load, from, to, send_records(load, from, to));
		if (reason && count == 1)
			fx_reject_at(load->held[from].origin, "%s", reason);
		if (!reason || count == 1)
			from = to;
		stride = reason ? fx_max(count / 4, 1) : 2 * count;
		free(reason);
	}
}

static void
finish_group(Load *load, bool sent)
{
	char *reason = close_attempt(load, 0, load->nheld, sent);

	if (reason)
		find_refused(load);
	free(reason);
	load->nheld = load->records.len = 0;
	fx_arena_reset(&load->origins);
	fx_progress((Progress){ .records = load->nloaded });
}

static void
load_batch(Load *load, Batch *batch)
{
	size_t from = load->nheld;

	hold_batch(load, batch);
	if (load->nheld == from)
		return;
	if (from == 0)
		open_attempt(load);

	bool sent = send_records(load, from, load->nheld);
	if (!sent || load->nheld >= GROUP_RECORDS ||
	    fx_max(load->records.len, load->origins.size) >= GROUP_BYTES)
		finish_group(load, sent);
}

/* The whole load. */

static void
start_load(Load *load, Header header, const LoadOptions *options)
{
	Db *db = load->db;
	const Plan *plan = &load->plan;

	load->plan = fx_db_plan(db, header, options);
	load->statement = plan->table ? db->driver->insert(db, plan->table, plan->fields)
	                              : db->driver->prepare(&plan->statement);
	if (plan->second.text.ptr)
		load->second = db->driver->prepare(&plan->second);
	load->checked.at = fx_alloc(plan->fields.count, sizeof *load->checked.at);
	load->keys.at = fx_alloc(plan->fields.count, sizeof *load->keys.at);
	load->in_order = plan->fields.count == header.ncols;
	for (size_t i = 0; i < plan->fields.count; i++) {
		const Field *field = &plan->fields.at[i];

		load->in_order &= field->source == i;
		if (field->key)
			load->keys.at[load->keys.count++] = i;
		if (field->key || !fx_db_takes_anything(&field->type))
			load->checked.at[load->checked.count++] = i;
	}
	if (load->keys.count > 0)
		load->sorted_keys = fx_sorter(KEY_BUDGET);
}

static uint64_t
count_repeats(Sorter *keys)
{
	Buffer last = {};
	uint64_t nrepeats = 0;

	for (Item item; fx_sorter_next(keys, &item);) {
		nrepeats += last.ptr && fx_equal(item.key, fx_contents(&last));
		last.len = 0;
		fx_append(&last, item.key);
	}
	free(last.ptr);
	fx_free_sorter(keys);
	return nrepeats;
}

static void
free_load(Load *load)
{
	load->statement->close(load->statement);
	if (load->second)
		load->second->close(load->second);
	fx_free_plan(&load->plan);
	fx_free_index(&load->index);
	fx_free_lookup(&load->lookup);
	fx_arena_free(&load->origins);
	free(load->records.ptr);
	free(load->held);
	free(load->checked.at);
	free(load->keys.at);
}

static void
load_all(Db *db, Reader *in, const LoadOptions *options)
{
	Load load = { .db = db };

	if (db->dialect->begin)
		db->dialect->begin(db);
	start_load(&load, in->header, options);
	for (Batch batch; fx_read(in, &batch);)
		load_batch(&load, &batch);
	if (load.nheld > 0)
		finish_group(&load, true);

	uint64_t nrepeats = load.sorted_keys ? count_repeats(load.sorted_keys) : 0;
	free_load(&load);
	fx_check_accepted();
	if (!db->dialect->commit(db))
		fx_db_die(db, "the commit failed");
	if (nrepeats > 0)
		fx_notice("%" PRIu64 " record%s repeated a key; the last of each key won", nrepeats,
		    fx_plural(nrepeats));
}

/* Returns a scratch file that holds the rest of the input, with its header. */
static int
set_aside(Reader *in)
{
	int fd = fx_scratch_file();
	Buffer header = {};

	fx_put_header(&header, in->header);
	fx_scratch_write(fd, fx_contents(&header));
	free(header.ptr);
	for (Batch batch; fx_read(in, &batch);)
		fx_scratch_write(fd, fx_rows(&batch, 0, batch.nrows));
	if (lseek(fd, 0, SEEK_SET) < 0)
		fx_die_errno("a scratch file");
	return fd;
}

/*
 * The reader that holds up a writer may be the query that feeds this load. It could never end if
 * the load waited for it, and a load that did not wait would have to keep its changes in memory.
 */
void
fx_db_load(Db *db, Reader *in, const LoadOptions *options)
{
	if (!db->dialect->is_being_read || !db->dialect->is_being_read(db)) {
		load_all(db, in, options);
		return;
	}

	Source source = fx_source(set_aside(in), "standard input");
	source.live = true; /* so that records are named as those of a pipe are */

	Reader *copy = fx_stream_reader(&source);
	load_all(db, copy, options);
	copy->close(copy);
	close(source.fd);
}
