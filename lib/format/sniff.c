/* Each separator that could be meant is tried, by the framer, on a sample of the first lines. */
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "format/sniff.h"

enum {
	SAMPLE_BYTES = 1 << 20, /* or else the first line, however long */
	SAMPLE_RECORDS = 16,    /* rows of several cells that settle a dialect */
	TELLING_BYTES = 256,    /* of each field of a long record */
	PATIENCE_MS = 250,      /* then a live source is judged by what it has sent */
};

static const char separators[] = ",;\t|";

typedef struct {
	const Framer *framer; /* in whose window it lies */
	Text text;
	bool whole;     /* nothing follows it */
	bool last_word; /* nothing more will be added to it */
} Sample;

typedef struct {
	Dialect dialect;
	RowShape rows[FX_HEADING_ROWS];
	size_t nrows, header;
	size_t agreeing, disagreeing; /* records, on the header's width */
	size_t nwide;                 /* rows of several cells */
	size_t longest;
	size_t quotes[FX_HEADING_ROWS]; /* left in a row as text, if it could be the header */
	bool strays[FX_HEADING_ROWS];
	bool headless; /* so that even the first row is a record, if it has quotes */
	bool unpadded;
	bool wants_more; /* the sample ran out first */
} Trial;

/* Whether some separator of the record has no space, quote or line end after it. */
static bool
lacks_padding(const Framer *framer, size_t record)
{
	for (size_t at = framer->starts[record];
	    (at = fx_frame_separator(framer, record, at)) != FX_NONE;) {
		char next = framer->bytes[++at];

		if (next != ' ' && next != '\n' && next != '\r' && next != framer->dialect.quote)
			return true;
	}
	return false;
}

static size_t
count_bytes(Text text, char byte)
{
	size_t count = 0;

	for (size_t at = 0; at < text.len; at++)
		count += text.ptr[at] == byte;
	return count;
}

/* The start of each field of a long record, which is all that its shape depends on. */
static void
abbreviate(const Framer *framer, Buffer *row)
{
	for (size_t start = 0, end; start < framer->starts[1]; start = end + 1) {
		end = fx_min(fx_frame_separator(framer, 0, start), framer->starts[1] - 1);
		fx_scanner()->convert(row, framer->bytes, &framer->marks, start,
		    fx_min(start + TELLING_BYTES, end), nullptr);
		fx_scanner()->convert(row, framer->bytes, &framer->marks, end, end + 1, nullptr);
	}
}

/* Returns false when it has seen enough. */
static bool
note_row(Trial *trial, const Framer *framer, size_t record, Buffer *row)
{
	row->len = 0;
	if (fx_frame_is_long(framer))
		abbreviate(framer, row);
	else
		fx_frame_convert(framer, record, record + 1, row);

	RowShape shape = fx_row_shape(fx_contents(row), fx_frame_line(framer, record));
	Text raw = fx_frame_record(framer, record);
	if (shape.filled == 0 &&
	    !(trial->headless && memchr(raw.ptr, trial->dialect.quote, raw.len)))
		return true;
	trial->strays[trial->nrows] = framer->stray != FX_NO_STRAY;
	trial->quotes[trial->nrows] =
	    trial->nwide == 0 ? count_bytes(fx_contents(row), trial->dialect.quote) : 0;
	trial->nwide += shape.filled > 1;
	if (trial->dialect.padded && shape.filled > 1 && lacks_padding(framer, record))
		trial->unpadded = true;
	trial->longest = fx_max(trial->longest, raw.len + 1);
	trial->rows[trial->nrows++] = shape;
	return trial->nrows < FX_HEADING_ROWS && trial->nwide <= SAMPLE_RECORDS && !trial->unpadded;
}

static void
read_rows(Trial *trial, Sample sample, Dialect dialect, bool headless)
{
	Framer framer = fx_framer_within(sample.framer, sample.text, dialect);
	Buffer row = {};

	*trial = (Trial){ .dialect = dialect, .headless = headless, .wants_more = true };

	while (trial->wants_more && fx_frame(&framer)) {
		if (framer.stray == FX_QUOTE_NOT_CLOSED && !sample.whole && trial->nrows > 0)
			break;
		for (size_t record = 0; record < framer.nrecords && trial->wants_more; record++)
			trial->wants_more = note_row(trial, &framer, record, &row);
	}
	trial->unpadded |= trial->nwide == 0;
	fx_free_framer(&framer);
	free(row.ptr);
}

static void
try_separator(Trial *trial, Sample sample, Text separator, const ReadOptions *options)
{
	Dialect dialect = { separator, options->quote, options->escape, .loose = options->trim };
	const char *first = memchr(sample.text.ptr, *separator.ptr, sample.text.len);

	/*
	 * Titles may hold separators, so one that is followed by another does not rule padding out.
	 */
	dialect.padded = first && separator.len == 1 && *separator.ptr != ' ' && !dialect.loose &&
	                 (first[1] == ' ' || first[1] == *separator.ptr);
	read_rows(trial, sample, dialect, options->no_header);
	if (dialect.padded && trial->unpadded) {
		dialect.padded = false;
		read_rows(trial, sample, dialect, options->no_header);
	}
	trial->header = options->no_header ? 0 : fx_find_header(trial->rows, trial->nrows);
	for (size_t i = trial->header + 1; i < trial->nrows; i++) {
		const RowShape *names = &trial->rows[trial->header], *row = &trial->rows[i];

		if (row->width > 1 && row->width >= names->extent && row->extent <= names->width)
			trial->agreeing++;
		else
			trial->disagreeing++;
	}
}

static bool
splits(const Trial *trial)
{
	return trial->nrows > 0 && trial->rows[trial->header].width > 1;
}

static bool
fits(const Trial *trial)
{
	return splits(trial) && trial->agreeing >= trial->disagreeing;
}

/* Positive if a is the likelier, and 0 if nothing tells them apart. */
static int
compare_trials(const Trial *a, const Trial *b)
{
	if (splits(a) != splits(b) || !splits(a))
		return splits(a) - splits(b);
	if (a->strays[a->header] != b->strays[b->header])
		return b->strays[b->header] - a->strays[a->header];
	if (fits(a) != fits(b))
		return fits(a) - fits(b);
	if (!fits(a) && a->nwide != b->nwide)
		return a->nwide > b->nwide ? 1 : -1;
	if (a->rows[a->header].line != b->rows[b->header].line)
		return a->rows[a->header].line < b->rows[b->header].line ? 1 : -1;
	if (a->quotes[a->header] != b->quotes[b->header])
		return a->quotes[a->header] < b->quotes[b->header] ? 1 : -1;
	return (a->disagreeing < b->disagreeing) - (a->disagreeing > b->disagreeing);
}

static Text
first_line(Text text)
{
	const char *lf = memchr(text.ptr, '\n', text.len);
	const char *cr = memchr(text.ptr, '\r', lf ? (size_t)(lf - text.ptr) : text.len);

	return fx_slice(text, 0,
	    cr   ? (size_t)(cr - text.ptr)
	    : lf ? (size_t)(lf - text.ptr)
	         : text.len);
}

/* Tries those of the separators that `where` holds. */
static void
find_separator(Trial *best, Sample sample, Text where, const ReadOptions *options)
{
	const char *rival = nullptr;
	bool wants_more = false;
	Trial trial;

	*best = (Trial){};
	for (const char *separator = separators; *separator; separator++) {
		if (!memchr(where.ptr, *separator, where.len))
			continue;
		try_separator(&trial, sample, (Text){ separator, 1 }, options);
		wants_more |= trial.wants_more;

		int order = compare_trials(&trial, best);
		if (order > 0)
			*best = trial;
		if (order >= 0)
			rival = order == 0 && splits(best) ? separator : nullptr;
	}
	best->wants_more = wants_more;
	if (rival && (sample.last_word || !wants_more))
		fx_die("%s:%" PRIu64 ": the separator could be %s or %s; say which with -d",
		    sample.framer->window.source->name, best->rows[best->header].line,
		    fx_show(best->dialect.separator), fx_show((Text){ rival, 1 }));
}

static void
settle(Trial *best, Sample sample, const ReadOptions *options)
{
	if (options->separator.ptr) {
		try_separator(best, sample, options->separator, options);
		return;
	}
	/* No separator that the first line lacks can find an earlier header. */
	find_separator(best, sample, first_line(sample.text), options);
	if (!fits(best) || best->header > 0 || best->strays[best->header])
		find_separator(best, sample, sample.text, options);
	if (!splits(best))
		try_separator(best, sample, FX_TEXT(","), options);
}

/* The whole lines that the framer has read ahead, up to a limit or the one that holds `through`. */
static Sample
take_sample(Framer *framer, size_t through)
{
	Text text = fx_window_rest(&framer->window);
	Sample sample = { framer, text, framer->sealed, framer->sealed };

	if (text.len > SAMPLE_BYTES) {
		sample.text.len = fx_max(
		    through + first_line(fx_slice(text, through, text.len)).len + 1, SAMPLE_BYTES);
		sample.last_word = sample.text.len <= text.len;
		sample.text.len = fx_min(sample.text.len, text.len);
		sample.whole &= sample.text.len == text.len;
	}

	sample.text.len = fx_line_start(text, sample.text.len);

	Text rest = fx_slice(text, sample.text.len, text.len);
	if (fx_ends(sample.text, FX_TEXT("\r")) &&
	    (fx_starts(rest, FX_TEXT("\n")) || fx_starts(rest, FX_TEXT("\r\n"))))
		sample.text.len += *rest.ptr == '\n' ? 1 : 2;
	return sample;
}

/* Reads ahead until the sample is enough. */
static void
settle_on_sample(Trial *best, Framer *framer, const ReadOptions *options)
{
	for (size_t through = 0;; fx_frame_read_ahead(framer)) {
		Sample sample = take_sample(framer, through);

		settle(best, sample, options);
		if (!best->wants_more || sample.whole)
			return;
		if (sample.last_word) {
			/*
			 * Only a record tells a header from titles, so one is awaited however long.
			 */
			if (through > 0 || best->nrows < 2 || best->agreeing > 0)
				return;
			through = SAMPLE_BYTES;
		} else if ((best->nrows > 1 || fits(best)) &&
		           !fx_source_ready(framer->window.source, PATIENCE_MS)) {
			/* A header alone may yet turn out to be a title. */
			sample.last_word = true;
			settle(best, sample, options);
			return;
		}
	}
}

/* As a list of people does: name, Bob, and then "Smith, J" without its quotes. */
static bool
reads_as_one_column(const Trial *trial)
{
	const RowShape *names = &trial->rows[trial->header];

	return trial->header > 0 && trial->dialect.padded && names->width == 2 &&
	       names[-1].width == 1 && names[-1].line + 1 == names->line && !names[1].numeric;
}

static void
count_columns(Sniff *sniff, const Trial *trial, const ReadOptions *options)
{
	const RowShape *names = &trial->rows[trial->header], *end = trial->rows + trial->nrows;
	size_t extent = 0;
	bool uniform = names + 1 < end;

	for (Text list = fx_text(options->names), name; fx_next_item(&list, &name);)
		extent++;
	extent = fx_max(extent, 1);

	for (const RowShape *row = names; row < end; row++) {
		extent = fx_max(extent, row->extent);
		uniform &= row == names || row->width == names[1].width;
	}
	sniff->ncols = sniff->width = names->width;
	/* Without names to go by, an empty last column is not told from a trailing separator. */
	if (options->no_header || extent > names->width)
		return;
	sniff->ncols = extent;
	if (uniform && names[1].width >= extent && names[1].width <= names->width + 1)
		sniff->width = names[1].width;
}

/* Excel's way to name the separator: a first line of sep=; which may be quoted. */
static Text
take_sep_line(Framer *framer)
{
	static const char printable[] = "\t !#$%&'()*+,-./:;<=>?@[\\]^_`{|}~";
	Text line;

	while ((line = first_line(fx_window_rest(&framer->window))).len < strlen("\"sep=;\"") + 1 &&
	       line.len == fx_window_rest(&framer->window).len && fx_frame_read_ahead(framer))
		;
	if (line.len == strlen("\"sep=;\"") && line.ptr[0] == '"' && line.ptr[line.len - 1] == '"')
		line = fx_slice(line, 1, line.len - 1);
	if (line.len != strlen("sep=;") || strncasecmp(line.ptr, "sep=", 4) != 0)
		return FX_NULL;

	Text separator = { memchr(printable, line.ptr[4], strlen(printable)), 1 };
	if (separator.ptr)
		fx_frame_seek(framer, framer->line + 1);
	return separator;
}

static void
check_dialect(const ReadOptions *options)
{
	Text separator = options->separator;

	if (separator.len > FX_MAX_SEPARATOR)
		fx_usage("a separator can have at most %d bytes", FX_MAX_SEPARATOR);
	for (size_t at = 0; at < separator.len; at++)
		if (strchr((char[]){ '\r', '\n', options->quote, '\0' }, separator.ptr[at]) ||
		    separator.ptr[at] == options->escape)
			fx_usage("a separator cannot hold a line end, the quote or the escape");
}

Sniff
fx_sniff(Framer *framer, const Member *member, const ReadOptions *given)
{
	ReadOptions settled = *given, *options = &settled;
	Text declared = take_sep_line(framer);
	Trial best;

	if (!options->separator.ptr && declared.ptr)
		options->separator = declared;
	else if (!options->separator.ptr && fx_member_format(member, given) == FX_READ_TSV)
		options->separator = FX_TEXT("\t");
	if (options->escape == options->quote)
		options->escape = '\0'; /* a doubled quote is always understood */
	check_dialect(options);
	settle_on_sample(&best, framer, options);
	if (!options->separator.ptr && reads_as_one_column(&best))
		fx_die(
		    "%s:%" PRIu64
		    ": this could be a header under titles, or a value in one column; give --skip %" PRIu64
		    " for the one, or -d tab for the other",
		    member->source->name, best.rows[best.header].line,
		    best.rows[best.header].line - 1);

	Sniff sniff = { best.dialect,
		.longest = best.nrows > best.header + 1 ? best.longest : SAMPLE_BYTES,
		.guessed = !options->separator.ptr && !splits(&best) };
	if (best.nrows > 0) {
		fx_check_header(
		    framer->window.source->name, best.rows, best.nrows, best.header, options);
		sniff.header_line = best.rows[best.header].line;
		sniff.better_skip =
		    fits(&best) ? 0 : fx_better_skip(best.rows, best.nrows, best.header);
		sniff.numbers = best.header + 1 < best.nrows && best.rows[best.header + 1].numeric;
		count_columns(&sniff, &best, options);
	}
	return sniff;
}
