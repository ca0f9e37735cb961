#include <stdlib.h>

#include "file/encoding.h"
#include "file/gzip.h"
#include "file/output.h"
#include "file/path.h"
#include "file/template.h"
#include "format/scatter.h"
#include "table/table.h"

/* Records for many files wait, so that each is written in few and large pieces. */
enum { WAITING_BYTES = 20 << 20, LEAST_SHARE = 4 << 10 };

typedef struct {
	Buffer waiting; /* stream text */
	uint64_t nrows;
	Output *output;         /* NULL for standard output */
	Sink *gzip, *converter; /* each NULL if not wanted */
	Writer writer;
	Encoder *encoder;
} Target;

struct Scatter {
	Header header; /* as written */
	Selection selection;
	bool whole; /* the selection changes nothing */
	OpenEncoder *open;
	const WriteOptions *options;
	Template template;

	Target **targets;
	size_t ntargets, targets_cap;
	Table by_key, by_path; /* of Target pointers; two keys may spell one path */
	Lookup lookup;
	Target *latest; /* the only one whose writer holds anything */
	size_t waiting_bytes;

	Buffer selected, path;
	Index selected_index, waiting_index;
};

static Target *
add_target(Scatter *scatter, const char *path)
{
	Target *target = fx_alloc(1, sizeof *target);
	const char *encoding = scatter->options->encoding;
	Sink *sink = fx_stdout()->sink;

	if (path)
		sink = fx_output_sink(target->output = fx_output_open(path));
	if (path && fx_has_suffix(fx_text(path), ".gz"))
		sink = target->gzip = fx_gzip_open(sink);
	if (fx_needs_conversion(encoding))
		sink = target->converter = fx_encode_open(
		    sink, encoding, path ? fx_output_path(target->output) : "standard output");
	target->writer.sink = sink;
	scatter->targets = fx_grow(
	    scatter->targets, &scatter->targets_cap, scatter->ntargets + 1, sizeof(Target *));
	return scatter->targets[scatter->ntargets++] = target;
}

/* The encoder of a target, which takes over the one buffer that all the writers share. */
static Encoder *
turn_to(Scatter *scatter, Target *target)
{
	if (scatter->latest && scatter->latest != target) {
		fx_flush(&scatter->latest->writer);
		target->writer.buf = scatter->latest->writer.buf;
		scatter->latest->writer.buf = (Buffer){};
	}
	scatter->latest = target;
	if (!target->encoder) {
		Writer *out =
		    target->writer.sink == fx_stdout()->sink ? fx_stdout() : &target->writer;

		target->encoder = scatter->open(out, scatter->header, scatter->options);
	}
	return target->encoder;
}

Scatter *
fx_scatter(Header header, Columns columns, const char *path, OpenEncoder *open,
    const WriteOptions *options)
{
	Scatter *scatter = fx_alloc(1, sizeof *scatter);

	scatter->header = fx_select_columns(&scatter->selection, header, columns);
	scatter->whole = fx_selects_all(&scatter->selection, header.ncols);
	scatter->open = open;
	scatter->options = options;
	scatter->by_key.value_size = scatter->by_path.value_size = sizeof(Target *);
	if (path)
		scatter->template = fx_template(path, header);
	if (path && scatter->template.columns.count == 0)
		fx_expand_template(&scatter->template, nullptr, 0, &scatter->path);
	if (scatter->template.columns.count == 0)
		turn_to(scatter, add_target(scatter, scatter->path.ptr));
	return scatter;
}

static void
encode(Scatter *scatter, Target *target, const Batch *batch)
{
	Encoder *encoder = turn_to(scatter, target);

	encoder->put(encoder, batch);
	target->nrows += batch->nrows;
}

static void
encode_waiting(Scatter *scatter, Target *target)
{
	if (target->waiting.len == 0)
		return;

	Batch batch = fx_batch_of(
	    &scatter->waiting_index, fx_contents(&target->waiting), scatter->header.ncols, nullptr);
	encode(scatter, target, &batch);
	target->waiting.len = 0;
}

static void
encode_all_waiting(Scatter *scatter)
{
	for (size_t i = 0; i < scatter->ntargets; i++) {
		Target *target = scatter->targets[i];

		encode_waiting(scatter, target);
		free(target->waiting.ptr);
		target->waiting = (Buffer){};
	}
	scatter->waiting_bytes = 0;
}

/* Afterwards each of the lookup's values points to its row's Target pointer. */
static void
find_targets(Scatter *scatter, const Batch *batch)
{
	Lookup *lookup = &scatter->lookup;

	fx_lookup_rows(lookup, batch, scatter->template.columns);
	fx_table_add_all(&scatter->by_key, lookup);
	for (size_t row = 0; row < batch->nrows; row++) {
		if (!lookup->added[row])
			continue;
		fx_expand_template(&scatter->template, batch, row, &scatter->path);

		Target **target =
		    fx_table_add(&scatter->by_path, fx_contents(&scatter->path), nullptr);
		if (!*target)
			*target = add_target(scatter, scatter->path.ptr);
		*(Target **)lookup->values[row] = *target;
	}
}

/*
 * Each target has a share of the memory. If there are too many for that, all are emptied at times.
 */
static void
deal_rows(Scatter *scatter, const Batch *batch)
{
	void *const *keys = scatter->lookup.values;
	size_t share =
	    fx_min(WAITING_BYTES / (scatter->ntargets + scatter->ntargets / 8), FX_BLOCK);

	for (size_t row = 0; row < batch->nrows; row++) {
		Target *target = *(Target **)keys[row];
		Buffer *waiting = &target->waiting;
		Text record = fx_rows(batch, row, row + 1);

		if (waiting->cap - waiting->len < record.len + FX_SLACK) {
			size_t before = waiting->cap;

			if (share >= LEAST_SHARE)
				encode_waiting(scatter, target);
			fx_reserve(waiting,
			    fx_max(record.len, share >= LEAST_SHARE ? share - FX_SLACK : 0));
			scatter->waiting_bytes += waiting->cap - before;
		}
		__builtin_prefetch(
		    fx_copy(waiting->ptr + waiting->len, record.ptr, record.len) + FX_SLACK, 1);
		waiting->len += record.len;
	}
	if (scatter->waiting_bytes > WAITING_BYTES)
		encode_all_waiting(scatter);
}

/* Each row goes to the file that its original in `batch` names. */
static void
distribute(Scatter *scatter, const Batch *batch, const Batch *selected)
{
	find_targets(scatter, batch);

	void *const *keys = scatter->lookup.values;
	size_t same = 1;
	while (same < batch->nrows && keys[same] == keys[0])
		same++;
	if (same == batch->nrows) {
		encode_waiting(scatter, *(Target **)keys[0]);
		encode(scatter, *(Target **)keys[0], selected);
	} else {
		deal_rows(scatter, selected);
	}
}

void
fx_scatter_batch(Scatter *scatter, const Batch *batch)
{
	Batch selected = *batch;

	if (!scatter->whole)
		selected = fx_select_batch(
		    batch, &scatter->selection, &scatter->selected, &scatter->selected_index);
	if (scatter->template.columns.count > 0) {
		distribute(scatter, batch, &selected);
	} else {
		encode(scatter, scatter->latest, &selected);
		fx_flush(&scatter->latest->writer); /* the path may be a pipe with a live reader */
	}
	fx_empty(&scatter->selected);
}

void
fx_scatter_commit(Scatter *scatter)
{
	for (size_t i = 0; i < scatter->ntargets; i++) {
		Target *target = scatter->targets[i];

		if (target->output)
			fx_spare_rejects(fx_output_path(target->output), scatter->header);
		encode_waiting(scatter, target);

		Encoder *encoder = turn_to(scatter, target);
		encoder->finish(encoder);
		fx_flush(&target->writer);
		if (target->converter)
			fx_encode_finish(target->converter);
		if (target->gzip)
			fx_gzip_finish(target->gzip);
	}
	fx_outputs_commit();
}

void
fx_scatter_list(const Scatter *scatter)
{
	Header header = {};

	fx_add_column(&header, FX_TEXT("path"));
	fx_add_column(&header, FX_TEXT("rows"));
	fx_add_column(&header, FX_TEXT("size"));

	Writer *out = fx_stream_out(header);
	for (size_t i = 0; i < scatter->ntargets; i++) {
		const Target *target = scatter->targets[i];

		fx_put_value(&out->buf, fx_text(fx_output_path(target->output)));
		fx_put_count(&out->buf, target->nrows);
		fx_put_count(&out->buf, fx_output_size(target->output));
		fx_end_record(&out->buf);
		fx_drain(out);
	}
	fx_free_header(&header);
}
