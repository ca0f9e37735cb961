/*
 * CSV and its kin. A frame of raw records is converted to stream text whole, and only the rows that
 * the index then finds wrong are looked at one by one.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "format/raw.h"
#include "format/sniff.h"

typedef struct {
	Reader reader;
	const ReadOptions *options;
	Raw raw;
	Sniff sniff;
	Buffer header_line; /* converted, but otherwise as written */
	HeaderEcho echo;
	bool header_quoted;

	Buffer text; /* the frame's chosen records */
	Index index;
	size_t first;    /* the batch's first row, among them */
	Buffer reshaped; /* a batch that could not be taken from the text as it was */
	Index reshaped_index;
	Selection untrailed;

	uint64_t nblanks,
	    blank_line; /* with one column: blank lines, which count only if more follows */
	bool giving_blanks;
	uint64_t gap_line; /* the line after the latest empty row */
	bool had_record;
	uint64_t nmended;
	bool noted_merge;
	struct {
		const char *record;
		size_t col, offset;
	} cursor; /* the field last asked about */
} Delimited;

static size_t
record_of(const Delimited *in, size_t row)
{
	return fx_raw_record(&in->raw, in->first + row);
}

static Origin
delimited_origin(Reader *reader, size_t row)
{
	Delimited *in = (Delimited *)reader;
	const Framer *framer = &in->raw.framer;

	if (in->giving_blanks)
		return (Origin){ fx_text(framer->window.source->name), in->blank_line + row, 0,
			FX_TEXT("") };
	return fx_frame_origin(framer, record_of(in, row));
}

static bool
field_is_quoted(Delimited *in, size_t record, size_t col)
{
	const Framer *framer = &in->raw.framer;
	const char *start = framer->bytes + framer->starts[record];

	if (in->cursor.record != start || in->cursor.col > col) {
		in->cursor.record = start;
		in->cursor.col = 0;
		in->cursor.offset = framer->starts[record];
	}
	for (; in->cursor.col < col; in->cursor.col++) {
		size_t separator = fx_frame_separator(framer, record, in->cursor.offset);

		if (separator == FX_NONE)
			return false;
		in->cursor.offset = separator + framer->dialect.separator.len;
	}

	const char *field = framer->bytes + in->cursor.offset;
	while (*field == ' ' && (framer->dialect.padded || framer->dialect.loose))
		field++;
	return framer->dialect.quote && *field == framer->dialect.quote;
}

static bool
was_quoted(Reader *reader, size_t row, size_t col)
{
	Delimited *in = (Delimited *)reader;

	return !in->giving_blanks && field_is_quoted(in, record_of(in, row), col);
}

/* Nothing but separators and spaces: "",, is a record. */
static bool
is_empty_row(const Delimited *in, size_t record, Text converted)
{
	Text raw = fx_frame_record(&in->raw.framer, record);

	for (size_t at = 0; at + 1 < converted.len; at++)
		if (converted.ptr[at] != '\t' && converted.ptr[at] != ' ')
			return false;
	return !memchr(raw.ptr, in->raw.framer.dialect.quote, raw.len);
}

static void
note_gap(Delimited *in, size_t record)
{
	if (in->had_record)
		in->gap_line = fx_frame_line(&in->raw.framer, record) + 1;
}

/* After an empty row, words above numbers are the header of another table. */
static bool
starts_table(const Delimited *in, const Batch *batch, size_t row)
{
	if (row + 1 == batch->nrows || in->options->no_header ||
	    fx_frame_line(&in->raw.framer, record_of(in, row)) != in->gap_line)
		return false;

	RowShape names = fx_row_shape(fx_rows(batch, row, row + 1), 0);
	return names.filled == names.width && !names.numeric &&
	       fx_row_shape(fx_rows(batch, row + 1, row + 2), 0).numeric;
}

static void
inspect_row(Delimited *in, Batch *batch, size_t row)
{
	size_t record = record_of(in, row);
	Text raw = fx_frame_record(&in->raw.framer, record);

	if (is_empty_row(in, record, fx_rows(batch, row, row + 1))) {
		batch->keep[row] = false;
		note_gap(in, record);
		return;
	}
	in->had_record = true;
	if (fx_starts(raw, FX_BOM))
		fx_reject(batch, row,
		    "a byte order mark starts this line, as if two files were glued together; read them with fxread A B");
	else if (fx_echoes_header(&in->echo, batch, row) &&
	         (in->header_quoted || !field_is_quoted(in, record, 0)))
		fx_reject(batch, row,
		    "the header's names are repeated, as if two files were glued together; read them with fxread A B");
	else if (in->gap_line && starts_table(in, batch, row))
		fx_die_at(fx_origin(batch, row),
		    "a second table seems to start here; read one at a time, with --until or --skip");
	else
		in->gap_line = 0;
}

/* A row's first byte and its length are enough to clear nearly all. */
static void
inspect(Delimited *in, Batch *batch)
{
	const uint32_t *starts = batch->starts;
	const size_t ncols = batch->ncols, echo_len = in->echo.len;
	bool alert = in->gap_line || !in->had_record;

	for (size_t row = 0; row < batch->nrows; row++, starts += ncols) {
		const char *record = batch->bytes + *starts;
		size_t len = starts[ncols] - *starts;
		uint8_t initial = (uint8_t)*record;

		if (alert | (initial == 0xEF) | ((len == echo_len) & in->echo.initials[initial]) |
		    ((initial <= ' ') & ((uint8_t)record[len - 2] <= ' '))) {
			inspect_row(in, batch, row);
			alert = in->gap_line || !in->had_record;
		}
	}
}

/* Takes off the empty fields that trailing separators make. */
static void
untrail(Delimited *in, Batch *batch)
{
	size_t ncols = in->sniff.ncols;

	in->reshaped.len = 0;
	fx_put_selected(&in->reshaped, &in->untrailed, batch);
	for (size_t row = 0; row < batch->nrows; row++) {
		Text surplus = fx_fields(batch, row, ncols, batch->ncols);

		if (surplus.len >= batch->ncols - ncols && fx_trim(surplus).len > 0)
			fx_reject(batch, row,
			    "%s stands after the last column, where earlier records have nothing; name every column with --names",
			    fx_show(fx_trim(surplus)));
	}
	*batch = fx_batch_like(&in->reshaped_index, fx_contents(&in->reshaped), ncols, batch);
}

/* Missing fields become NULL. Surplus ones join the last, unless they are empty. */
static Batch
mend(Delimited *in, Flaw flaw)
{
	size_t ncols = in->sniff.ncols, nfields = flaw.nfields;
	Text row = fx_slice(flaw.text, 0, flaw.text.len - 1);
	Buffer *out = &in->reshaped;

	for (; nfields > ncols && row.ptr[row.len - 1] == '\t'; nfields--)
		row.len--;
	out->len = 0;
	for (size_t at = 0, col = 0; at < row.len; at++)
		if (row.ptr[at] == '\t' && ++col >= ncols)
			fx_append_escaped(out, in->sniff.dialect.separator);
		else
			fx_append_byte(out, row.ptr[at]);
	fx_append_byte(out, '\t');
	for (; nfields < ncols; nfields++)
		fx_put_field(out, FX_NULL_FIELD);
	fx_end_record(out);
	in->nmended += in->raw.framer.stray == FX_NO_STRAY; /* else it is counted already */
	return fx_batch_of(&in->reshaped_index, fx_contents(out), ncols, &in->reader);
}

static void
reject_flawed(Delimited *in, Flaw flaw)
{
	Header header = in->reader.header;
	char hint[100] = "";

	if (in->sniff.better_skip > 0)
		snprintf(hint, sizeof hint,
		    "; if the header is line %" PRIu64 ", give --skip %" PRIu64,
		    in->sniff.better_skip + 1, in->sniff.better_skip);
	else if (in->sniff.guessed)
		snprintf(hint, sizeof hint, "; if commas are text here, give -d tab");
	else if (in->sniff.width > header.ncols)
		snprintf(
		    hint, sizeof hint, ", counting none for the separator that trails each record");
	if (flaw.kind == FX_RAGGED && flaw.nfields + header.ncols > in->sniff.width)
		flaw.nfields -= in->sniff.width - header.ncols;
	fx_reject_at(delimited_origin(&in->reader, 0), "%s", fx_flaw_reason(flaw, header, hint));
}

static const char *
stray_reason(const Framer *framer)
{
	return framer->stray == FX_QUOTE_NOT_CLOSED
	           ? "opens a quote that is never closed"
	           : "opens a quote, but the next lone quote does not end the field";
}

static void
reject_stray(const Delimited *in)
{
	const Framer *framer = &in->raw.framer;
	Origin origin = fx_frame_origin(framer, 0);
	Header header = in->reader.header;

	if (!fx_rejecting())
		origin.line = framer->stray_line;
	fx_reject_at(origin, "%s %s; --lenient takes such a quote as text",
	    framer->stray_field < header.ncols ? header.names[framer->stray_field].ptr : "a field",
	    stray_reason(framer));
}

/* Whether each line of a record has the separators of a whole one. */
static bool
looks_merged(Text record, char separator, size_t width)
{
	size_t nfields = 1;

	for (size_t at = 0; at < record.len; at++) {
		nfields += record.ptr[at] == separator;
		if (record.ptr[at] == '\n' && nfields != width)
			return false;
		if (record.ptr[at] == '\n')
			nfields = 1;
	}
	return nfields == width;
}

/* Two stray quotes can make rows into one sound record. Nothing proves it, but it is worth a word.
 */
static void
note_merged_rows(Delimited *in)
{
	const Framer *framer = &in->raw.framer;

	for (size_t record = 0; record < framer->nrecords && !in->noted_merge; record++) {
		uint64_t line = fx_frame_line(framer, record),
		         next = fx_frame_line(framer, record + 1);

		if (next > line + 1 && looks_merged(fx_frame_record(framer, record),
		                           *framer->dialect.separator.ptr, in->sniff.width)) {
			fx_notice("%s:%" PRIu64 ": quotes make one record of lines %" PRIu64
			          " to %" PRIu64 ", though each looks like a record",
			    framer->window.source->name, line, line, next - 1);
			in->noted_merge = true;
		}
	}
}

/* With one column, holds back the blank lines that end a frame. Returns how many records are left.
 */
static size_t
before_blanks(const Delimited *in)
{
	size_t nchosen = in->raw.nchosen;

	while (nchosen > 0 &&
	       fx_frame_record(&in->raw.framer, fx_raw_record(&in->raw, nchosen - 1)).len == 0)
		nchosen--;
	return nchosen;
}

static Batch
give_blanks(Delimited *in)
{
	size_t count = (size_t)fx_min(in->nblanks, FX_BLOCK);

	in->reshaped.len = 0;
	memset(fx_reserve(&in->reshaped, count), '\n', count);
	in->nblanks -= count;
	in->blank_line += in->giving_blanks ? FX_BLOCK : 0;
	in->giving_blanks = true;
	return fx_batch_of(&in->reshaped_index, (Text){ in->reshaped.ptr, count }, 1, &in->reader);
}

static bool
next_frame(Delimited *in)
{
	const Framer *framer = &in->raw.framer;

	for (;;) {
		if (!fx_raw_next(&in->raw))
			return false;
		if (framer->stray != FX_NO_STRAY && !in->options->lenient) {
			reject_stray(in);
			continue;
		}
		in->nmended += framer->stray != FX_NO_STRAY;
		if (in->sniff.width > 1)
			break;

		size_t filled = before_blanks(in);
		if (filled > 0) {
			fx_raw_cut(&in->raw, filled);
			break;
		}
		if (in->nblanks == 0)
			in->blank_line = framer->line;
		in->nblanks += in->raw.nchosen;
	}
	if (framer->marks.multiline && in->sniff.width > 1)
		note_merged_rows(in);
	in->cursor.record = NULL;
	in->text.len = 0;
	fx_raw_convert(&in->raw, &in->text);
	fx_index(&in->index, fx_contents(&in->text), in->sniff.width, false);
	return true;
}

static bool
read_delimited(Reader *reader, Batch *batch)
{
	Delimited *in = (Delimited *)reader;

	for (;;) {
		if (in->index.line == in->index.nlines && !next_frame(in))
			return false;
		if (in->nblanks > 0) {
			*batch = give_blanks(in);
			return true;
		}
		in->giving_blanks = false;
		in->first = in->index.line;
		*batch = fx_take_sound(&in->index, fx_contents(&in->header_line), reader);
		if (batch->nrows > 0)
			break;

		Flaw flaw = fx_take_flawed(&in->index);
		if (in->sniff.width > 1 && is_empty_row(in, record_of(in, 0), flaw.text)) {
			note_gap(in, record_of(in, 0));
		} else if (flaw.kind == FX_RAGGED && in->options->lenient) {
			*batch = mend(in, flaw);
			return true;
		} else {
			reject_flawed(in, flaw);
		}
	}
	if (in->sniff.width > in->sniff.ncols)
		untrail(in, batch);
	if (in->sniff.width > 1)
		inspect(in, batch);
	return true;
}

static void
close_delimited(Reader *reader)
{
	Delimited *in = (Delimited *)reader;

	if (in->nmended > 0)
		fx_notice("%s: mended %" PRIu64 " record%s", in->raw.framer.window.source->name,
		    in->nmended, fx_plural(in->nmended));
	fx_free_header(&reader->header);
	fx_raw_close(&in->raw);
	fx_free_index(&in->index);
	fx_free_index(&in->reshaped_index);
	fx_free_selection(&in->untrailed);
	free(in->header_line.ptr);
	free(in->text.ptr);
	free(in->reshaped.ptr);
	free(in);
}

/* The header's values, in the index's memory. Spaces around a name count only inside quotes. */
static Text *
read_names(Delimited *in)
{
	Framer *framer = &in->raw.framer;
	Origin origin = fx_frame_origin(framer, 0);
	Buffer *line = &in->header_line;

	fx_frame_cut(framer, 1);
	fx_frame_convert(framer, 0, 1, line);
	if (fx_valid_utf8(fx_contents(line)) < line->len ||
	    memchr(origin.text.ptr, '\0', origin.text.len))
		fx_die_at(origin, "%s is not UTF-8 text; name the encoding, as in --encoding %s",
		    fx_show(origin.text),
		    memchr(origin.text.ptr, '\0', origin.text.len) ? "utf-16" : "windows-1252");
	if (framer->stray != FX_NO_STRAY && !in->options->lenient)
		fx_die_at(origin, "the header %s; --lenient takes such a quote as text",
		    stray_reason(framer));

	Batch header = fx_batch_of(
	    &in->index, fx_contents(line), fx_row_shape(fx_contents(line), 0).width, NULL);
	Text *names = fx_arena_alloc(header.scratch, in->sniff.ncols * sizeof *names);
	for (size_t col = 0; col < fx_min(in->sniff.ncols, header.ncols); col++) {
		names[col] = fx_value(&header, 0, col);
		if (in->options->trim || fx_trim(names[col]).len == 0 ||
		    !field_is_quoted(in, 0, col))
			names[col] = fx_trim(names[col]);
	}
	in->header_quoted = field_is_quoted(in, 0, 0);
	return names;
}

static void
read_header(Delimited *in)
{
	Framer *framer = &in->raw.framer;
	const char *path = framer->window.source->name;
	const ReadOptions *options = in->options;
	const Text *names = NULL;

	if (in->sniff.header_line == 0 && !options->no_header)
		fx_die("%s: there is no header: no line %sholds anything", path,
		    options->skip || options->footer ? "that is left " : "");
	if (in->sniff.ncols > FX_MAX_COLUMNS)
		fx_die("%s:%" PRIu64 ": %zu columns are more than the limit of %d", path,
		    in->sniff.header_line, in->sniff.ncols, FX_MAX_COLUMNS);
	if (!options->no_header) {
		fx_frame_seek(framer, in->sniff.header_line);
		fx_frame(framer);
		names = read_names(in);
	}
	in->reader.header = fx_name_columns(path, names, in->sniff.ncols, options);
	if (names && !options->names)
		in->echo = fx_header_echo(in->reader.header);
	for (size_t col = 0; col < in->sniff.ncols; col++)
		fx_select_column(&in->untrailed, col);
}

Reader *
fx_read_delimited(const Member *member, const ReadOptions *options)
{
	Delimited *in = fx_alloc(1, sizeof *in);

	in->reader = (Reader){ { 0 }, read_delimited, delimited_origin, close_delimited };
	in->options = options;
	fx_raw_open(&in->raw, member->source, options, (Dialect){ 0 });
	in->sniff = fx_sniff(&in->raw.framer, member, options);
	in->raw.framer.dialect = in->sniff.dialect;
	read_header(in);
	return fx_clean(&in->reader, options, was_quoted);
}
