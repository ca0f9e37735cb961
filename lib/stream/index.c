/*
 * From lines of stream text to batches. Every format becomes such text first, so each check on a
 * record (its width, its encoding, whether it repeats the header) is made here alone.
 */
#include <stdio.h>
#include <stdlib.h>

#include "stream/scan.h"
#include "stream/stream.h"

static void
find_bad_byte(Index *index, bool check_utf8, bool check_escapes)
{
	size_t from = index->starts[index->field];
	Text rest = fx_slice(index->text, from, index->text.len);

	if (check_escapes)
		rest.len = fx_scanner()->valid_escapes(rest);
	index->bad_byte = from + (check_utf8 ? fx_valid_utf8(rest) : rest.len);
}

static Survey
cut(Index *index, Text lines, size_t ncols)
{
	index->starts = fx_grow(
	    index->starts, &index->starts_cap, lines.len + 1 + FX_WORD, sizeof *index->starts);
	index->starts[0] = 0;

	Survey survey = fx_scanner()->index(lines, index->starts + 1);
	index->keep =
	    fx_grow(index->keep, &index->keep_cap, survey.nlines + FX_WORD, sizeof *index->keep);
	index->text = lines;
	index->ncols = ncols;
	index->nlines = survey.nlines;
	index->line = index->field = 0;
	index->escaped = survey.escaped;
	return survey;
}

static Batch
take(Index *index, size_t nrows, Reader *reader)
{
	Batch batch = { reader, index->text.ptr, index->starts + index->field, index->keep, nrows,
		index->ncols, 0, index->escaped, &index->scratch };

	memset(batch.keep, true, nrows);
	fx_arena_reset(batch.scratch);
	index->line += nrows;
	index->field += nrows * index->ncols;
	return batch;
}

Batch
fx_no_rows(Reader *reader)
{
	static const char bytes[FX_SLACK];
	static const uint32_t end;
	static bool keep;

	return (Batch){ reader, bytes, &end, &keep, .ncols = reader->header.ncols };
}

Batch
fx_batch_of(Index *index, Text records, size_t ncols, Reader *reader)
{
	Survey survey = cut(index, records, ncols);

	if (survey.nfields != survey.nlines * ncols)
		abort(); /* the caller made a ragged record */
	return take(index, survey.nlines, reader);
}

Batch
fx_batch_like(Index *index, Text records, size_t ncols, const Batch *model)
{
	Batch batch = fx_batch_of(index, records, ncols, model->reader);

	memcpy(batch.keep, model->keep, batch.nrows);
	batch.nrejected = model->nrejected;
	return batch;
}

void
fx_index(Index *index, Text lines, size_t ncols, bool foreign)
{
	Survey survey = cut(index, lines, ncols);

	index->regular = survey.nfields == survey.nlines * ncols;
	index->foreign = foreign;
	find_bad_byte(index, !survey.utf8, foreign && survey.escaped);
}

static size_t
count_fields(const Index *index, size_t first)
{
	size_t n = 1;

	while (index->text.ptr[index->starts[first + n] - 1] != '\n')
		n++;
	return n;
}

static uint64_t
first_bytes(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof word);
	return word;
}

/* A quick test on the header's first bytes. */
typedef struct {
	uint64_t bytes, mask;
} Lead;

static Lead
lead_of(Text header)
{
	Lead lead = { .bytes = !header.ptr };

	if (header.ptr) {
		memcpy(&lead.bytes, header.ptr, fx_min(header.len, sizeof lead.bytes));
		memset(&lead.mask, 0xFF, fx_min(header.len, sizeof lead.mask));
	}
	return lead;
}

/* With as many LFs as lines, one at the end of each leaves none to be anywhere else. */
static bool
is_surely_sound(Index *index, Lead lead)
{
	const char *bytes = index->text.ptr;
	const uint32_t *start = index->starts;
	bool echoes = false;
	int not_lf = 0;

	for (size_t left = index->nlines, ncols = index->ncols; left > 0; left--) {
		echoes |= (first_bytes(bytes + *start) & lead.mask) == lead.bytes;
		not_lf |= bytes[*(start += ncols) - 1] ^ '\n';
	}
	index->regular = !not_lf;
	return index->regular && !echoes && index->bad_byte == index->text.len;
}

Batch
fx_take_sound(Index *index, Text header, Reader *reader)
{
	const char *bytes = index->text.ptr;
	size_t ncols = index->ncols, most = index->nlines - index->line, nrows = 0;
	Lead lead = lead_of(ncols > 1 ? header : FX_NULL);

	if (index->line == 0 && index->regular && is_surely_sound(index, lead))
		nrows = most;
	for (size_t field = index->field; nrows < most; nrows++, field += ncols) {
		if (!index->regular && count_fields(index, field) != ncols)
			break;

		size_t start = index->starts[field], end = index->starts[field + ncols];
		if (end > index->bad_byte)
			break;
		if ((first_bytes(bytes + start) & lead.mask) == lead.bytes &&
		    fx_equal(fx_slice(index->text, start, end), header))
			break;
	}
	return take(index, nrows, reader);
}

Flaw
fx_take_flawed(Index *index)
{
	const uint32_t *starts = index->starts + index->field;
	size_t nfields = count_fields(index, index->field);
	Flaw flaw = { nfields == index->ncols ? FX_REPEATED_HEADER : FX_RAGGED,
		fx_slice(index->text, starts[0], starts[nfields]), nfields, 0 };

	index->line++;
	index->field += nfields;
	if (index->bad_byte < starts[nfields]) {
		flaw.kind = index->text.ptr[index->bad_byte] & 0x80 ? FX_NOT_UTF8 : FX_BAD_ESCAPE;
		while (starts[flaw.col + 1] <= index->bad_byte)
			flaw.col++;
		find_bad_byte(index, true, index->foreign);
	}
	return flaw;
}

Text
fx_nth_field(Text record, size_t col)
{
	Text field = fx_take_field(&record);

	for (; col > 0 && record.len > 0; col--)
		field = fx_take_field(&record);
	return field;
}

const char *
fx_flaw_reason(Flaw flaw, Header header, const char *ragged_hint)
{
	static thread_local char reason[1024];
	const char *column = flaw.col < header.ncols ? header.names[flaw.col].ptr : "the record";

	switch (flaw.kind) {
	case FX_RAGGED:
		snprintf(reason, sizeof reason, "expected %zu field%s, found %zu%s", header.ncols,
		    fx_plural(header.ncols), flaw.nfields, ragged_hint);
		break;
	case FX_NOT_UTF8:
		snprintf(reason, sizeof reason,
		    "%.200s: %s is not UTF-8; name the encoding, as in fxread --encoding windows-1252",
		    column, fx_show(fx_nth_field(flaw.text, flaw.col)));
		break;
	case FX_BAD_ESCAPE:
		snprintf(reason, sizeof reason,
		    "%.200s: %s is not escaped as in a stream; read other text with fxread", column,
		    fx_show(fx_nth_field(flaw.text, flaw.col)));
		break;
	case FX_REPEATED_HEADER:
		return "the header is repeated, as if two inputs were glued together; read them with fxread A B";
	}
	return reason;
}

void
fx_free_index(Index *index)
{
	free(index->starts);
	free(index->keep);
	fx_arena_free(&index->scratch);
	*index = (Index){};
}
