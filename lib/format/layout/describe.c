/* --describe: a layout that every record of a file passes. Text is read more than once for it. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "file/path.h"
#include "format/layout/guess.h"
#include "format/layout/readers.h"
#include "format/sniff.h"

enum { SAMPLE_BYTES = 64 << 10, WIDEST_NAME = 40 };

typedef struct {
	Member member;
	Source source;
	ReadOptions options; /* as the draft will give them */
	size_t record_length;
	PositionGuess positions; /* no names unless it is fixed-width */
} Draft;

static const Member *
from_start(Draft *draft)
{
	if (lseek(draft->source.fd, 0, SEEK_SET) < 0)
		fx_die_errno("%s", draft->source.name);
	return &draft->member;
}

static bool
is_fixed(Draft *draft)
{
	Text extension = fx_path_parts(fx_without_compression(fx_text(draft->member.name))).ext;

	if (draft->options.format != FX_READ_ANY || draft->options.separator.ptr ||
	    draft->options.names || fx_equal_nocase(extension, FX_TEXT("csv")) ||
	    fx_member_format(&draft->member, &draft->options) != FX_READ_CSV)
		return false;

	char *bytes = fx_alloc(SAMPLE_BYTES, 1);
	Text sample = { bytes, fx_scratch_read(draft->source.fd, bytes, SAMPLE_BYTES, 0) };
	draft->record_length =
	    fx_guess_record_length(sample, (uint64_t)lseek(draft->source.fd, 0, SEEK_END));

	bool fixed = draft->record_length > 0 || fx_looks_fixed(sample);
	free(bytes);
	return fixed;
}

static size_t
field_end(const PositionGuess *positions, size_t field)
{
	return field + 1 < positions->names.ncols ? positions->starts[field + 1]
	       : positions->width > 0             ? positions->width
	                                          : FX_NONE;
}

/* The layout has the guessed fields, by their positions alone. */
static Reader *
open_fixed(Draft *draft, Layout *layout, Block *row)
{
	const PositionGuess *positions = &draft->positions;

	*layout = (Layout){
		.format = FX_READ_FIXED, .record_length = draft->record_length, .blocks = row
	};
	draft->options.format = FX_READ_FIXED;
	draft->options.layout = layout;
	draft->positions = fx_guess_positions(from_start(draft), &draft->options);
	draft->options.skip = fx_max(draft->options.skip, positions->skip);
	draft->options.no_header = false;
	layout->names = positions->names;
	for (size_t i = 0; i < positions->names.ncols; i++) {
		Field *field = fx_new_field(row, positions->names.names[i], layout->top);

		field->from = positions->starts[i];
		field->to = field_end(positions, i);
	}
	row->cutter = fx_block_cutter(row, layout->record_length);
	return fx_clean(fx_read_flat(from_start(draft), &draft->options), &draft->options, nullptr);
}

/* Writes down what would otherwise be guessed again from each file. */
static Reader *
open_delimited(Draft *draft)
{
	ReadOptions *options = &draft->options;
	Raw raw;

	fx_raw_open(&raw, from_start(draft)->source, options, (Dialect){});

	Sniff sniff = fx_sniff(&raw.framer, &draft->member, options);
	fx_raw_close(&raw);
	if (!sniff.guessed)
		options->separator = sniff.dialect.separator;
	if (sniff.header_line > 0)
		options->skip = sniff.header_line - 1;
	return fx_open_format(from_start(draft), options);
}

static void
put_option(Buffer *buf, const char *name, Text value)
{
	bool bare = value.len > 0 && fx_trim(value).len == value.len && *value.ptr != '/';

	if (!value.ptr)
		return;
	for (size_t at = 0; at < value.len; at++)
		bare &= !strchr("#\"'[", value.ptr[at]);

	const char *quote = bare ? "" : memchr(value.ptr, '"', value.len) ? "'" : "\"";
	fx_appendf(buf, "%s %s%.*s%s\n", name, quote, (int)value.len, value.ptr, quote);
}

static void
put_number(Buffer *buf, const char *name, uint64_t number)
{
	if (number > 0)
		fx_appendf(buf, "%s %" PRIu64 "\n", name, number);
}

static void
put_options(Buffer *buf, const Draft *draft)
{
	const ReadOptions *options = &draft->options;

	fx_appendf(buf, "format %s\n", fx_format_word(fx_member_format(&draft->member, options)));
	put_option(buf, "encoding", fx_text(options->input.encoding));
	put_option(buf, "member", fx_text(options->input.member));
	put_number(buf, "record-length", draft->record_length);
	put_option(buf, "separator",
	    fx_equal(options->separator, FX_TEXT("\t")) ? FX_TEXT("tab") : options->separator);
	if (options->quote != '"')
		put_option(buf, "quote", (Text){ &options->quote, options->quote != '\0' });
	if (options->escape)
		put_option(buf, "escape", (Text){ &options->escape, 1 });
	put_option(buf, "sheet", fx_text(options->sheet));
	put_number(buf, "skip", options->skip);
	put_number(buf, "footer", options->footer);
	put_option(buf, "until", fx_text(options->until));
	put_option(buf, "begins", fx_text(options->begins));
	put_option(buf, "matches", fx_text(options->matches));
	put_option(buf, "names", fx_text(options->names));
	for (size_t i = 0; i < options->nnulls; i++)
		put_option(buf, "null", options->nulls[i]);
	fx_appendf(buf, "%s%s%s", options->no_header ? "no-header\n" : "",
	    options->trim ? "trim\n" : "", options->lenient ? "lenient\n" : "");
	put_option(buf, "row", fx_text(options->row));
	if (!options->row)
		fx_appendf(buf, "row\n");
}

/* Pads what was put since `start` to a width, and then by two spaces. */
static void
pad(Buffer *buf, size_t start, size_t width)
{
	size_t used = fx_text_width(fx_slice(fx_contents(buf), start, buf->len));

	fx_appendf(buf, "%*s", (int)(2 + fx_max(width, used) - used), "");
}

static void
put_position(Buffer *buf, const PositionGuess *positions, size_t field)
{
	size_t start = buf->len, end = field_end(positions, field);

	fx_appendf(buf, "%zu-", positions->starts[field] + 1);
	if (end != FX_NONE)
		fx_append_count(buf, end);
	pad(buf, start, strlen("100-110"));
}

static void
put_fields(Buffer *buf, const Draft *draft, Header header, const TypeGuess *guesses)
{
	size_t name_width = 0, type_width = 0;

	for (size_t col = 0; col < header.ncols; col++) {
		size_t start = buf->len;

		fx_append_name(buf, header.names[col]);
		name_width =
		    fx_max(name_width, fx_text_width(fx_slice(fx_contents(buf), start, buf->len)));
		type_width = fx_max(
		    type_width, guesses[col].rival ? strlen("text") : strlen(guesses[col].type));
		buf->len = start;
	}
	for (size_t col = 0; col < header.ncols; col++) {
		const TypeGuess *guess = &guesses[col];

		if (!fx_fits_in_layout(header.names[col])) {
			fx_appendf(buf, "  # column %zu passes through unchecked\n", col + 1);
			continue;
		}
		fx_appendf(buf, "  ");

		size_t start = buf->len;
		fx_append_name(buf, header.names[col]);
		pad(buf, start, fx_min(name_width, WIDEST_NAME));
		if (draft->positions.names.ncols > 0)
			put_position(buf, &draft->positions, col);
		fx_appendf(buf, "%-*s  # ", (int)type_width, guess->rival ? "text" : guess->type);
		fx_append_visible(buf, fx_text(guess->example ? guess->example : "always empty"));
		if (guess->rival)
			fx_appendf(buf, ": say which, `%s` or `%s`", guess->type, guess->rival);
		fx_append_byte(buf, '\n');
	}
}

void
fx_describe(const Member *member, const ReadOptions *options, Writer *out)
{
	Draft draft = { .member = *member, .options = *options };
	ReadFormat format = fx_member_format(member, options);
	bool text = format == FX_READ_CSV || format == FX_READ_TSV;
	Layout layout;
	Block row = {};

	if (options->layout)
		fx_usage("--describe drafts a layout, so it takes neither -l nor -w");
	if (text) {
		draft.source = fx_source(fx_member_seekable(member), member->source->name);
		draft.member.source = &draft.source;
	}

	Reader *reader = !text              ? fx_open_format(member, options)
	                 : is_fixed(&draft) ? open_fixed(&draft, &layout, &row)
	                                    : open_delimited(&draft);
	TypeGuess *guesses = fx_guess_types(reader);
	put_options(&out->buf, &draft);
	put_fields(&out->buf, &draft, reader->header, guesses);
	for (size_t col = 0; col < reader->header.ncols; col++)
		free(guesses[col].example);
	reader->close(reader);
	if (text)
		close(draft.source.fd);
	fx_free_header(&draft.positions.names);
	free(draft.positions.starts);
	free(row.fields);
	free(row.cutter.ranges);
	free(row.cutter.bundles);
	free(guesses);
}
