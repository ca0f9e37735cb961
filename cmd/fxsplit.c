#include <stdlib.h>

#include "stream/scan.h"
#include "value/long_record.h"
#include "value/regex.h"

enum { OPT_REGEX = FX_OPT_FIRST, OPT_ROWS, OPT_UNPIVOT };
enum { STRETCH = 16 << 10 }; /* of a value, in which separators are sought at a time */

static const Command command = {
	.name = "fxsplit",
	.usage = "-k COL -d SEP NAME... | -k COL --regex RE | --unpivot COLS",
	.summary = "Split a column into a new column for each NAME. A NAME of - drops its piece,\n"
	           "and NAME+ takes the surplus.\n",
	.examples = "  fxls in | fxsplit -k stem -d _ country+ date time\n"
	            "  fxread log.csv | fxsplit -k ref --regex '(?<shop>\\w+)-(?<order>\\d+)'\n"
	            "  fxread posts.csv | fxsplit -k tags -d ';' --rows\n"
	            "  fxread sales.csv | fxsplit --unpivot q1,q2,q3,q4 quarter sales\n",
	.options =
	    (const Option[]){
	        { 'k', "key", "COL", "the column to split" },
	        { 'd', "separator", "SEP", "what stands between the pieces" },
	        { OPT_REGEX, "regex", "RE", "add a column for each named capture instead" },
	        { OPT_ROWS, "rows", nullptr, "make a record per piece, in COL or in one NAME" },
	        { OPT_UNPIVOT, "unpivot", "COLS", "make a record per column, as name and value" },
	        {},
	    },
	.rejects = true,
};

static struct {
	const char *key, *pattern, *unpivot;
	Text separator;
	bool rows;
	char **names;
	size_t nnames;
} options;

/* Columns `from` up to `to`. */
typedef struct {
	size_t from, to;
} Run;

/* A value, and how far it has been searched. */
typedef struct {
	Text value;
	size_t at;
	bool plain; /* it needed no unescaping, so no piece of it needs escaping */
} Subject;

typedef struct Split Split;
struct Split {
	void (*put_row)(Split *, Batch *, size_t row, Writer *);
	Header header; /* of the output */
	size_t col;

	Text *pieces;   /* of one value: a place for each name or capture */
	Columns added;  /* the pieces that become columns */
	size_t surplus; /* the piece that takes it, or FX_NONE */
	Regex *regex;
	uint32_t *ends;  /* of some pieces of one value: room for the names and a STRETCH */
	uint32_t *found; /* the separators of a whole batch */
	size_t found_cap;
	LongRecord long_record;

	Columns listed; /* for --unpivot */
	Text *labels;   /* the names of the listed columns, as fields */
	Run *others;
	size_t nothers;
};

static void
parse_options(int argc, char **argv)
{
	for (int key; (key = fx_getopt(argc, argv)) != -1;) {
		if (key == 'k')
			options.key = optarg;
		else if (key == 'd')
			options.separator = fx_parse_separator("-d", optarg);
		else if (key == OPT_REGEX)
			options.pattern = optarg;
		else if (key == OPT_ROWS)
			options.rows = true;
		else
			options.unpivot = optarg;
	}
	options.names = argv + optind;
	options.nnames = (size_t)(argc - optind);
	if (!!options.separator.ptr + !!options.pattern + !!options.unpivot != 1)
		fx_usage("give one of -d SEP, --regex RE and --unpivot COLS");
	if (!options.key == !options.unpivot)
		fx_usage(
		    options.key ? "--unpivot takes no -k" : "name the column to split with -k");
	if (options.rows && (!options.separator.ptr || options.nnames > 1))
		fx_usage("--rows goes with -d, and with one NAME at most");
	if (options.pattern && options.nnames > 0)
		fx_usage("with --regex, the names are those of its captures: (?<NAME>...)");
	if (options.unpivot && options.nnames != 0 && options.nnames != 2)
		fx_usage("after --unpivot COLS give no names, or two: for the name and the value");
	if (options.separator.ptr && !options.rows && options.nnames == 0)
		fx_usage("give a NAME for each piece, or --rows");
	if (fx_valid_utf8(options.separator) < options.separator.len)
		fx_usage("-d %s is not UTF-8", fx_show(options.separator));
}

static void
add_name(Split *split, Text name)
{
	if (name.len == 0 || fx_valid_utf8(name) < name.len)
		fx_usage("%s will not do as the name of a column", fx_show(name));
	if (fx_exact_column(split->header, name) != FX_NONE)
		fx_die("there is already a column %s; choose another name", fx_show(name));
	fx_add_column(&split->header, name);
}

static inline Subject
subject_of(const Split *split, const Batch *batch, size_t row)
{
	if (fx_is_unescaped(&split->long_record, row))
		return (Subject){ .value = split->long_record.values[split->col] };

	Text value = fx_value(batch, row, split->col);
	bool plain = value.ptr == fx_field(batch, row, split->col).ptr;
	return (Subject){ .value = value, .plain = plain };
}

/* Before a row is quoted in a message. */
static void
restore(Split *split, size_t row)
{
	if (fx_is_unescaped(&split->long_record, row))
		fx_restore_long_record(&split->long_record);
}

static inline void
write_piece(Writer *out, Text piece, bool plain)
{
	if (plain && piece.ptr)
		fx_write_fields(out, piece);
	else
		fx_write_value(out, piece);
}

static inline void
write_with_pieces(const Split *split, const Batch *batch, size_t row, bool plain, Writer *out)
{
	const Text *pieces = split->pieces;
	Columns added = split->added;

	fx_write_columns(out, &split->long_record, row, 0, batch->ncols);
	for (size_t i = 0; i < added.count; i++)
		write_piece(out, pieces[added.at[i]], plain);
	fx_end_record(&out->buf);
}

/*
 * Puts where each piece ends in the next STRETCH, and returns how many do. After the last, `at` is
 * past the value.
 */
static inline size_t
cut_stretch(Subject *subject, uint32_t *ends)
{
	const Text value = subject->value, separator = options.separator;
	const char first = *separator.ptr;
	size_t from = subject->at, to = fx_min(from + STRETCH, value.len), free_from = from;
	size_t nfound = fx_scanner()->find(
	    fx_slice(value, from, to), (ByteSet){ { first, first, first, first }, 0 }, ends);
	size_t count = from == 0 && separator.len == 1 ? nfound : 0;

	for (size_t i = count; i < nfound; i++) {
		size_t at = from + ends[i];

		if (separator.len == 1 ||
		    (at >= free_from && fx_starts(fx_slice(value, at, value.len), separator))) {
			ends[count++] = (uint32_t)at;
			free_from = at + separator.len;
		}
	}
	subject->at = fx_max(to, free_from);
	if (subject->at == value.len)
		ends[count++] = (uint32_t)subject->at++;
	return count;
}

/* Returns the number of pieces. The ends that fall within the surplus are not kept. */
static inline size_t
cut_for_names(Split *split, Subject subject)
{
	size_t count = 0, kept = 0, wanted = options.nnames;
	size_t before = fx_min(split->surplus, wanted);

	while (subject.at <= subject.value.len) {
		size_t more = cut_stretch(&subject, split->ends + kept);

		count += more;
		kept += more;
		if (kept > wanted) {
			for (size_t i = before; i < wanted; i++)
				split->ends[i] = split->ends[i + kept - wanted];
			kept = wanted;
		}
	}
	return count;
}

static inline bool
suits_names(const Split *split, size_t npieces)
{
	return split->surplus == FX_NONE ? npieces == options.nnames : npieces >= options.nnames;
}

static void
split_into_columns(Split *split, Batch *batch, size_t row, Writer *out)
{
	Subject subject = subject_of(split, batch, row);
	size_t count = cut_for_names(split, subject), wanted = options.nnames;

	if (!suits_names(split, count)) {
		const char *shown = fx_show(subject.value);

		restore(split, row);
		fx_reject(batch, row, "%s: %s has %zu piece%s, not %zu%s", options.key, shown,
		    count, fx_plural(count), wanted,
		    count > wanted ? "; write NAME+ for the one that takes the surplus"
		                   : "; if some may be missing, use word() in fxmap");
		return;
	}
	for (size_t i = 0, from = 0; i < wanted; from = split->ends[i++] + options.separator.len)
		split->pieces[i] = fx_slice(subject.value, from, split->ends[i]);
	write_with_pieces(split, batch, row, subject.plain, out);
}

/*
 * Quicker, for short rows with no escapes and a separator of one byte: one search serves them all.
 */
static void
split_plain_rows(Split *split, Batch *batch, Writer *out)
{
	const Text text = fx_rows(batch, 0, batch->nrows);
	const char byte = *options.separator.ptr;
	const Columns added = split->added;
	const size_t surplus = split->surplus, wanted = options.nnames;
	uint32_t *next = split->found =
	    fx_grow(split->found, &split->found_cap, text.len + FX_WORD + 1, sizeof *next);

	next[fx_scanner()->find(text, (ByteSet){ { byte, byte, byte, byte }, 0 }, next)] =
	    UINT32_MAX;
	for (size_t row = 0; row < batch->nrows; row++) {
		Text record = fx_rows(batch, row, row + 1),
		     field = fx_field(batch, row, split->col);
		size_t from = (size_t)(field.ptr - text.ptr), end = from + field.len, count = 1;

		while (*next < from)
			next++;
		while (next[count - 1] < end)
			count++;
		if (!suits_names(split, count)) {
			split_into_columns(split, batch, row, out);
			continue;
		}

		char *to = fx_copy(fx_reserve(&out->buf, 2 * record.len), record.ptr, record.len);
		for (size_t i = 0; i < added.count; i++) {
			size_t piece = added.at[i];
			size_t first = piece > surplus ? piece + count - wanted : piece;
			size_t last = piece >= surplus ? piece + count - wanted : piece;
			size_t start = piece > 0 ? next[first - 1] + 1 : from;

			to[-1] = '\t';
			to = fx_copy(to, text.ptr + start, fx_min(next[last], end) - start) + 1;
		}
		to[-1] = '\n';
		out->buf.len = (size_t)(to - out->buf.ptr);
		next += count - 1;
	}
}

static void
split_by_regex(Split *split, Batch *batch, size_t row, Writer *out)
{
	Subject subject = subject_of(split, batch, row);
	Match match = fx_match_groups(split->regex, subject.value, 0, split->pieces);

	if (match == FX_MATCH) {
		write_with_pieces(split, batch, row, subject.plain, out);
		return;
	}

	const char *shown = fx_show(subject.value);
	restore(split, row);
	if (match == FX_RUNAWAY)
		fx_die_at(fx_origin(batch, row), "%s", fx_runaway_reason(split->regex));
	fx_reject(batch, row, "%s: %s does not match %s", options.key, shown,
	    fx_show(fx_text(options.pattern)));
}

static void
split_into_rows(Split *split, Batch *batch, size_t row, Writer *out)
{
	Subject subject = subject_of(split, batch, row);
	size_t place = options.nnames > 0 ? batch->ncols : split->col;

	for (size_t from = 0; subject.at <= subject.value.len;) {
		for (size_t i = 0, count = cut_stretch(&subject, split->ends); i < count; i++) {
			if (place > 0)
				fx_write_columns(out, &split->long_record, row, 0, place);
			write_piece(
			    out, fx_slice(subject.value, from, split->ends[i]), subject.plain);
			if (place + 1 < batch->ncols)
				fx_write_columns(
				    out, &split->long_record, row, place + 1, batch->ncols);
			fx_end_record(&out->buf);
			fx_drain(out);
			from = split->ends[i] + options.separator.len;
		}
	}
}

static void
unpivot(Split *split, Batch *batch, size_t row, Writer *out)
{
	for (size_t i = 0; i < split->listed.count; i++) {
		for (const Run *run = split->others; run < split->others + split->nothers; run++)
			fx_write_fields(out, fx_fields(batch, row, run->from, run->to));
		fx_put_fields(&out->buf, split->labels[i]);
		fx_write_fields(out, fx_field(batch, row, split->listed.at[i]));
		fx_end_record(&out->buf);
		fx_drain(out);
	}
}

static void
plan_columns(Split *split)
{
	split->put_row = split_into_columns;
	split->pieces = fx_alloc(options.nnames, sizeof *split->pieces);
	split->added.at = fx_alloc(options.nnames, sizeof *split->added.at);
	split->surplus = FX_NONE;
	for (size_t i = 0; i < options.nnames; i++) {
		Text name = fx_text(options.names[i]);

		if (fx_ends(name, FX_TEXT("+"))) {
			if (split->surplus != FX_NONE)
				fx_usage("only one NAME+ can take the surplus");
			split->surplus = i;
			name.len--;
		}
		if (name.len > 0 && !fx_equal(name, FX_TEXT("-"))) {
			add_name(split, name);
			split->added.at[split->added.count++] = i;
		}
	}
}

static void
plan_regex(Split *split)
{
	split->put_row = split_by_regex;
	split->regex = fx_regex_option("--regex", options.pattern, 0);

	size_t ncaptures = fx_regex_captures(split->regex);
	split->pieces = fx_alloc(ncaptures + 1, sizeof *split->pieces);
	split->added.at = fx_alloc(ncaptures, sizeof *split->added.at);
	for (size_t capture = 1; capture <= ncaptures; capture++) {
		Text name = fx_capture_name(split->regex, capture);

		if (name.ptr) {
			add_name(split, name);
			split->added.at[split->added.count++] = capture;
		}
	}
	if (split->added.count == 0)
		fx_usage("--regex needs a named capture, such as (?<year>\\d{4})");
}

static void
plan_rows(Split *split)
{
	split->put_row = split_into_rows;
	if (options.nnames > 0)
		add_name(split, fx_text(options.names[0]));
}

static void
plan_unpivot(Split *split, Header header)
{
	static const char *const defaults[] = { "name", "value" };
	bool *is_listed = fx_alloc(header.ncols, sizeof *is_listed);

	split->put_row = unpivot;
	split->listed = fx_columns(header, options.unpivot);
	split->labels = fx_alloc(split->listed.count, sizeof *split->labels);
	split->others = fx_alloc(header.ncols, sizeof *split->others);
	for (size_t i = 0; i < split->listed.count; i++) {
		Buffer label = {};

		fx_append_escaped(&label, header.names[split->listed.at[i]]);
		split->labels[i] = fx_contents(&label);
		is_listed[split->listed.at[i]] = true;
	}
	for (size_t col = 0; col < header.ncols; col++) {
		if (is_listed[col])
			continue;
		if (col == 0 || is_listed[col - 1])
			split->others[split->nothers++].from = col;
		split->others[split->nothers - 1].to = col + 1;
		fx_add_column(&split->header, header.names[col]);
	}
	for (size_t i = 0; i < FX_COUNT(defaults); i++) {
		if (options.nnames > 0)
			add_name(split, fx_text(options.names[i]));
		else
			fx_add_column(&split->header, fx_text(defaults[i]));
	}
	free(is_listed);
}

static void
plan(Split *split, Header header)
{
	if (options.unpivot) {
		plan_unpivot(split, header);
		return;
	}
	split->header = fx_copy_header(header);
	split->col = fx_column(header, fx_text(options.key));
	split->ends = fx_alloc(options.nnames + STRETCH + FX_WORD + 1, sizeof *split->ends);
	if (options.pattern)
		plan_regex(split);
	else if (options.rows)
		plan_rows(split);
	else
		plan_columns(split);
}

int
main(int argc, char **argv)
{
	static Split split;

	fx_start(&command);
	parse_options(argc, argv);

	Reader *in = fx_stream_in();
	plan(&split, in->header);

	Writer *out = fx_stream_out(in->header.ncols > 0 ? split.header : in->header);
	for (Batch batch; fx_read(in, &batch);) {
		if (options.key)
			fx_unescape_long_record(&split.long_record, &batch);
		if (split.put_row == split_into_columns && options.separator.len == 1 &&
		    !batch.escaped && !fx_is_long(&batch))
			split_plain_rows(&split, &batch, out);
		else
			for (size_t row = 0; row < batch.nrows; row++)
				split.put_row(&split, &batch, row, out);
		fx_count_accepted(batch.nrows - batch.nrejected);
		fx_drain(out);
	}
	return fx_finish();
}
