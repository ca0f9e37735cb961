#include <stdlib.h>

#include "stream/scan.h"
#include "value/long_record.h"

static size_t
long_row(const Batch *batch)
{
	if (!batch->escaped || fx_rows(batch, 0, batch->nrows).len <= FX_LONG_TEXT)
		return FX_NONE;
	for (size_t row = 0; row < batch->nrows; row++) {
		Text line = fx_rows(batch, row, row + 1);

		if (line.len > FX_LONG_TEXT && memchr(line.ptr, '\\', line.len))
			return row;
	}
	return FX_NONE;
}

/* `to` is not past the field. Each piece goes by way of `space`, since the scanner overshoots. */
static char *
move_unescaped(char *to, Text field, char *space)
{
	for (Text piece; (piece = fx_next_piece(&field)).len > 0;)
		to = mempcpy(to, space, (size_t)(fx_scanner()->unescape(space, piece) - space));
	return to;
}

void
fx_unescape_long_record(LongRecord *record, const Batch *batch)
{
	free(record->values);
	*record = (LongRecord){ .batch = batch, .row = long_row(batch) };
	if (record->row == FX_NONE)
		return;

	char *start = (char *)fx_field(batch, record->row, 0).ptr, *to = start;
	char *space = fx_resize(nullptr, FX_BLOCK + FX_SLACK, 1);

	record->values = fx_alloc(batch->ncols, sizeof *record->values);
	for (size_t col = 0; col < batch->ncols; col++) {
		Text field = fx_field(batch, record->row, col);

		if (!fx_is_null_field(field)) {
			char *value = to;

			to = move_unescaped(to, field, space);
			record->values[col] = (Text){ value, (size_t)(to - value) };
		}
		*to++ = '\t';
	}
	record->joined = (Text){ start, (size_t)(to - 1 - start) };
	free(space);
}

/* From the back, so that the field, which is the longer, overwrites only what has been moved. */
static void
escape_backward(char *end, Text value, Buffer *space)
{
	while (value.len > 0) {
		size_t from = value.len - fx_min(value.len, FX_BLOCK);

		space->len = 0;
		fx_append_escaped(space, fx_slice(value, from, value.len));
		memcpy(end -= space->len, space->ptr, space->len);
		value.len = from;
	}
}

void
fx_restore_long_record(LongRecord *record)
{
	Buffer space = {};

	for (size_t col = record->values ? record->batch->ncols : 0; col-- > 0;) {
		Text field = fx_field(record->batch, record->row, col);
		char *end = (char *)field.ptr + field.len;

		*end = col + 1 < record->batch->ncols ? '\t' : '\n';
		if (record->values[col].ptr)
			escape_backward(end, record->values[col], &space);
		else
			memcpy(end - field.len, FX_NULL_FIELD.ptr, field.len);
	}
	free(space.ptr);
	free(record->values);
	record->values = nullptr;
}

void
fx_write_escaped(Writer *out, Text value)
{
	for (size_t at = 0; at < value.len; at += FX_BLOCK) {
		fx_append_escaped(&out->buf, fx_slice(value, at, fx_min(at + FX_BLOCK, value.len)));
		fx_drain(out);
	}
}

void
fx_write_value(Writer *out, Text value)
{
	if (out->buf.len + value.len <= 4 * FX_BLOCK || !value.ptr) {
		fx_put_value(&out->buf, value);
		return;
	}
	fx_write_escaped(out, value);
	fx_append_byte(&out->buf, '\t');
}

void
fx_move_escaped(Buffer *buf, Text value)
{
	for (; value.len > FX_LONG_TEXT; value = fx_slice(value, FX_LONG_TEXT, value.len)) {
		fx_append_escaped(buf, fx_slice(value, 0, FX_LONG_TEXT));
		fx_release_pages(fx_slice(value, 0, FX_LONG_TEXT));
	}
	fx_append_escaped(buf, value);
}
