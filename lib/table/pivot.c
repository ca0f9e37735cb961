#include <stdlib.h>

#include "table/pivot.h"

static size_t
column_for(Pivot *pivot, const Batch *batch, size_t row)
{
	bool added;
	size_t *col = fx_table_add(&pivot->headings, fx_field(batch, row, pivot->nnames), &added);

	if (added) {
		Text name = fx_value(batch, row, pivot->nnames);

		if (pivot->header.ncols == FX_MAX_COLUMNS)
			fx_die("--pivot makes more columns than the limit of %d", FX_MAX_COLUMNS);
		if (name.len == 0)
			name = name.ptr ? FX_TEXT("(empty)") : FX_TEXT("(null)");
		*col = fx_add_column(&pivot->header, name);
	}
	return *col;
}

static void
take_cells(Sink *sink, Text records)
{
	Pivot *pivot = (Pivot *)sink;
	Batch batch = fx_batch_of(&pivot->index, records, pivot->nnames + 2, nullptr);

	for (size_t row = 0; row < batch.nrows; row++) {
		const char *names = fx_field(&batch, row, 0).ptr;
		const char *heading = fx_field(&batch, row, pivot->nnames).ptr;
		char column[sizeof(uint64_t)];

		fx_store_ordered(column, column_for(pivot, &batch, row));
		fx_overflow_put(&pivot->cells, (Piece){
		                                   .group = { names, (size_t)(heading - names) },
		                                   .rank = { column, sizeof column },
		                                   .place = pivot->ncells++,
		                                   .data = fx_field(&batch, row, pivot->nnames + 1),
		                               });
	}
}

Writer *
fx_begin_pivot(Pivot *pivot, Header header)
{
	*pivot = (Pivot){
		.sink = { take_cells },
		.in = { .sink = &pivot->sink },
		.nnames = header.ncols - 1,
		.headings = { .value_size = sizeof(size_t) },
	};
	for (size_t col = 0; col < pivot->nnames; col++)
		fx_add_column(&pivot->header, header.names[col]);
	return &pivot->in;
}

static void
put_nulls(Buffer *record, size_t from, size_t to)
{
	for (size_t col = from; col < to; col++)
		fx_put_field(record, FX_NULL_FIELD);
}

void
fx_end_pivot(Pivot *pivot)
{
	Buffer record = {};
	Piece cell;

	fx_flush(&pivot->in);
	for (bool more = fx_overflow_next(&pivot->cells, &cell); more;) {
		size_t col = pivot->nnames;
		uint64_t place = cell.place;

		record.len = 0;
		fx_append(&record, cell.group);
		do {
			size_t own = (size_t)fx_load_ordered(cell.rank.ptr);

			put_nulls(&record, col, own);
			fx_put_fields(&record, cell.data);
			col = own + 1;
			place = cell.place < place ? cell.place : place;
		} while ((more = fx_overflow_next(&pivot->cells, &cell)) && !cell.opens_group);
		put_nulls(&record, col, pivot->header.ncols);
		fx_end_record(&record);
		fx_overflow_put_result(&pivot->cells, place, fx_contents(&record));
	}
	fx_overflow_write_results(&pivot->cells, fx_stream_out(pivot->header));
	free(record.ptr);
	free(pivot->in.buf.ptr);
	fx_free_index(&pivot->index);
	fx_free_overflow(&pivot->cells);
	fx_free_table(&pivot->headings);
	fx_free_header(&pivot->header);
}
