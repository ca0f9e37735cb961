/*
 * Working on a long record without a second copy of it. Its values are had by unescaping it where
 * it lies, in the reader's own memory, and it is written in pieces.
 */
#ifndef FX_LONG_RECORD_H
#define FX_LONG_RECORD_H

#include "stream/stream.h"

enum { FX_LONG_TEXT = 2 << 20 };

/* Start with {}. While it has values, its row's fields and origin are not to be looked at. */
typedef struct {
	const Batch *batch;
	size_t row;
	Text *values; /* by column, or NULL */
	Text joined;  /* all of them, with TABs between */
} LongRecord;

/* Takes the batch's record of over FX_LONG_TEXT, if it has one with escapes; drops any earlier. */
void fx_unescape_long_record(LongRecord *, const Batch *);
void fx_restore_long_record(LongRecord *); /* to its fields, if it has values */

static inline bool
fx_is_unescaped(const LongRecord *record, size_t row)
{
	return record->values && record->row == row;
}

/* As fx_append_escaped, but it uses up a long value: all but its end is released on the way. */
void fx_move_escaped(Buffer *, Text value);

/* These drain a long record as they go. FX_SLACK must follow a part or fields. */

static inline void
fx_write_part(Writer *out, Text text)
{
	Buffer *buf = &out->buf;

	if (buf->len + text.len > 4 * FX_BLOCK) {
		fx_write(out, text);
		return;
	}
	fx_copy(fx_reserve(buf, text.len), text.ptr, text.len);
	buf->len += text.len;
}

/* As fx_put_fields and fx_put_value. */
static inline void
fx_write_fields(Writer *out, Text fields)
{
	if (out->buf.len + fields.len <= 4 * FX_BLOCK) {
		fx_put_fields(&out->buf, fields);
	} else {
		fx_write(out, fields);
		fx_append_byte(&out->buf, '\t');
	}
}

void fx_write_value(Writer *, Text value);
void fx_write_escaped(Writer *, Text value); /* part of a field: no TAB follows */

/* Likewise for columns `from` up to `to` of any row of the record's batch. */
static inline void
fx_write_columns(Writer *out, const LongRecord *record, size_t row, size_t from, size_t to)
{
	if (!fx_is_unescaped(record, row))
		fx_write_fields(out, fx_fields(record->batch, row, from, to));
	else
		for (size_t col = from; col < to; col++)
			fx_write_value(out, record->values[col]);
}

#endif
