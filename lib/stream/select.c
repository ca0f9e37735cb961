/* Copying chosen rows and columns, in the longest runs there are. */
#include <stdlib.h>

#include "stream/stream.h"

static void
add_span(Selection *selection, struct Span span)
{
	struct Span *last = selection->nspans ? &selection->spans[selection->nspans - 1] : nullptr;

	selection->ncols++;
	if (last && last->constant == span.constant && last->to == span.from) {
		last->to = span.to;
		return;
	}
	selection->spans =
	    fx_grow(selection->spans, &selection->cap, selection->nspans + 1, sizeof span);
	selection->spans[selection->nspans++] = span;
}

void
fx_select_column(Selection *selection, size_t col)
{
	size_t known = selection->nuses;

	selection->uses =
	    fx_grow(selection->uses, &selection->nuses, col + 1, sizeof *selection->uses);
	memset(selection->uses + known, 0, (selection->nuses - known) * sizeof *selection->uses);
	selection->most_uses = fx_max(selection->most_uses, ++selection->uses[col]);
	add_span(selection, (struct Span){ col, col + 1, false });
}

void
fx_select_constant(Selection *selection, Text field)
{
	size_t from = selection->constants.len;

	fx_put_field(&selection->constants, field);
	add_span(selection, (struct Span){ from, selection->constants.len, true });
}

void
fx_free_selection(Selection *selection)
{
	free(selection->spans);
	free(selection->uses);
	free(selection->constants.ptr);
	*selection = (Selection){};
}

bool
fx_selects_all(const Selection *selection, size_t ncols)
{
	const struct Span *span = selection->spans;

	return selection->nspans == 1 && !span->constant && span->from == 0 && span->to == ncols;
}

Selection
fx_narrow_selection(const Selection *selection, bool *used)
{
	size_t *before = fx_alloc(selection->nuses + 1, sizeof *before);
	Selection narrow = {};

	for (size_t col = 0; col < selection->nuses; col++) {
		before[col + 1] = before[col] + (selection->uses[col] > 0);
		if (selection->uses[col] > 0)
			used[col] = true;
	}
	for (const struct Span *span = selection->spans;
	    span < selection->spans + selection->nspans; span++)
		if (span->constant)
			add_span(&narrow, *span);
		else
			for (size_t col = span->from; col < span->to; col++)
				fx_select_column(&narrow, before[col]);
	narrow.ncols = selection->ncols;
	fx_append(&narrow.constants, fx_contents(&selection->constants));
	free(before);
	return narrow;
}

/* With a NULL `keep`, every row. */
FX_INLINE void
put_rows(
    Buffer *buf, const Selection *selection, const Batch *batch, const bool *keep, bool constants)
{
	/* Copied to locals, which a store through a char pointer cannot be taken to change. */
	const Selection chosen = *selection;
	const char *bytes = batch->bytes;
	const uint32_t *starts = batch->starts;
	const size_t nrows = batch->nrows, ncols = batch->ncols;
	char *to = fx_reserve(buf, 0), *limit = buf->ptr + buf->cap - FX_SLACK;

	for (size_t row = 0; row < nrows; row++, starts += ncols) {
		size_t most = chosen.most_uses * (starts[ncols] - starts[0]) + chosen.constants.len;

		if (keep && !keep[row])
			continue;
		if (most > (size_t)(limit - to)) {
			buf->len = (size_t)(to - buf->ptr);
			to = fx_reserve(buf, most);
			limit = buf->ptr + buf->cap - FX_SLACK;
		}
		for (const struct Span *span = chosen.spans; span < chosen.spans + chosen.nspans;
		    span++) {
			if (constants && span->constant)
				to = fx_copy(
				    to, chosen.constants.ptr + span->from, span->to - span->from);
			else
				to = fx_copy(to, bytes + starts[span->from],
				    starts[span->to] - starts[span->from]);
			to[-1] = '\t';
		}
		to[-1] = '\n';
	}
	buf->len = (size_t)(to - buf->ptr);
}

static void
put_selected(Buffer *buf, const Selection *selection, const Batch *batch, const bool *keep)
{
	if (selection->constants.len == 0 && !(keep && memchr(keep, false, batch->nrows)))
		put_rows(buf, selection, batch, nullptr, false);
	else
		put_rows(buf, selection, batch, keep, true);
}

void
fx_put_selected(Buffer *buf, const Selection *selection, const Batch *batch)
{
	put_selected(buf, selection, batch, batch->keep);
}

static Text
span_of(const Selection *selection, const struct Span *span, const Batch *batch, size_t row)
{
	return span->constant ? fx_span_constants(selection, span)
	                      : fx_fields(batch, row, span->from, span->to);
}

static void
move_selected(Buffer *buf, const Selection *selection, const Batch *batch, size_t row)
{
	for (size_t i = 0; i < selection->nspans; i++) {
		const struct Span *span = &selection->spans[i];

		(span->constant || selection->most_uses > 1 ? fx_append : fx_append_moved)(
		    buf, span_of(selection, span, batch, row));
		fx_append_byte(buf, i + 1 < selection->nspans ? '\t' : '\n');
	}
}

Batch
fx_select_batch(const Batch *batch, const Selection *selection, Buffer *space, Index *index)
{
	space->len = 0;
	if (batch->nrows == 1 && fx_rows(batch, 0, 1).len > FX_LONG)
		move_selected(space, selection, batch, 0);
	else
		put_selected(space, selection, batch, nullptr);
	return fx_batch_like(index, fx_contents(space), selection->ncols, batch);
}

static void
write_uncopied(Writer *out, const Selection *selection, const Batch *batch, size_t row)
{
	for (size_t i = 0; i < selection->nspans; i++) {
		fx_write(out, span_of(selection, &selection->spans[i], batch, row));
		fx_append_byte(&out->buf, i + 1 < selection->nspans ? '\t' : '\n');
	}
}

void
fx_write_selected(Writer *out, const Selection *selection, const Batch *batch)
{
	if (fx_is_long(batch)) {
		for (size_t row = 0; row < batch->nrows; row++)
			if (batch->keep[row])
				write_uncopied(out, selection, batch, row);
		return;
	}

	/* Constants can make short rows long, so they go some at a time. */
	size_t step = fx_max(1, FX_BLOCK / fx_max(1, selection->constants.len));

	for (size_t row = 0; row < batch->nrows; row += step) {
		Batch some = *batch;

		some.starts += row * batch->ncols;
		some.keep += row;
		some.nrows = fx_min(step, batch->nrows - row);
		fx_put_selected(&out->buf, selection, &some);
		fx_drain(out);
	}
}

void
fx_write_kept(Writer *out, const Batch *batch)
{
	const bool *keep = batch->keep, *end = keep + batch->nrows;

	for (const bool *from = keep, *to; (from = memchr(from, true, (size_t)(end - from)));
	    from = to) {
		if (!(to = memchr(from, false, (size_t)(end - from))))
			to = end;

		Text run = fx_rows(batch, (size_t)(from - keep), (size_t)(to - keep));
		if (run.len < FX_BLOCK / 4) {
			fx_copy(fx_reserve(&out->buf, run.len), run.ptr, run.len);
			out->buf.len += run.len;
		} else {
			fx_write(out, run);
		}
	}
	fx_drain(out);
}

Columns
fx_choose_columns(Header header, const char *keep, const char *drop)
{
	if (keep && drop)
		fx_usage("give -c or -x, not both");
	if (keep)
		return fx_columns(header, keep);

	Columns dropped = drop ? fx_columns(header, drop) : (Columns){};
	Columns kept = { fx_alloc(header.ncols, sizeof *kept.at), 0 };
	bool *gone = fx_alloc(header.ncols, sizeof *gone);

	for (size_t i = 0; i < dropped.count; i++)
		gone[dropped.at[i]] = true;
	for (size_t col = 0; col < header.ncols; col++)
		if (!gone[col])
			kept.at[kept.count++] = col;
	if (kept.count == 0 && header.ncols > 0)
		fx_usage("-x leaves no column");
	free(dropped.at);
	free(gone);
	return kept;
}

Header
fx_select_columns(Selection *selection, Header header, Columns columns)
{
	Header selected = {};

	for (size_t i = 0; i < columns.count; i++) {
		fx_select_column(selection, columns.at[i]);
		fx_add_column(&selected, header.names[columns.at[i]]);
	}
	return selected;
}
