#include <stdlib.h>

#include "format/layout/lines.h"
#include "format/layout/printer.h"

enum { LONGEST_LOOK = 1 << 20, MOVED_BYTES = 1 << 20 };

/* Whether the first line ends in LF or CRLF: a CR alone is then a flaw, and no line end. */
static bool
ends_lines_in_lf(Framer *framer)
{
	size_t at = 0;

	do {
		Text rest = fx_window_rest(&framer->window);

		const char *lf = memchr(rest.ptr + at, '\n', rest.len - at);
		size_t end = lf ? (size_t)(lf - rest.ptr) : rest.len;

		/* What follows a CR that is the last byte is not known yet. */
		if (end > at && memchr(rest.ptr + at, '\r', end - 1 - at))
			return false;
		if (lf)
			return true;
		at = end - (end > 0);
	} while (at < LONGEST_LOOK && fx_frame_read_ahead(framer));
	return false;
}

static void
check_options(const Member *member, const ReadOptions *options)
{
	const char *misfit = options->separator.ptr ? "-d"
	                     : options->names       ? "--names"
	                     : options->sheet       ? "--sheet"
	                     : options->row         ? "--row"
	                                            : nullptr;

	if (misfit)
		fx_usage("%s does not apply to fixed-width files and reports", misfit);
	if (member->workbook)
		fx_die(
		    "%s: this is a workbook; its layout needs format xlsx", member->source->name);
}

static size_t
reach_of(const Layout *layout)
{
	size_t reach = fx_max(layout->record_length, FX_FENCED_WORDS * FX_WORD);

	for (const Block *block = layout->blocks; block < layout->blocks + layout->nblocks; block++)
		for (size_t i = 0; i < block->nfields; i++)
			reach = fx_max(reach,
			    fx_last_edge(&block->fields[i]) + block->repeats * block->stride);
	return reach;
}

void
fx_open_lines(Lines *lines, const Member *member, const ReadOptions *options)
{
	const Layout *layout = options->layout;
	Source *source = member->source;

	check_options(member, options);
	*lines = (Lines){ layout, fx_text(source->name), layout->format == FX_READ_REPORT,
		fx_cutting(), .ruler = fx_ruler(layout->bytes, options->input.encoding),
		.reach = options->explain || options->describe ? FX_NONE : reach_of(layout) };
	if (layout->record_length > 0) {
		lines->records = fx_records(source, &lines->ruler, layout->record_length);
		source = &lines->records.source;
	}
	fx_raw_open(&lines->raw, source, options,
	    (Dialect){ .form_feed = lines->report, .cr_is_text = layout->record_length > 0 });
	if (!lines->report)
		lines->raw.framer.dialect.cr_is_text |= ends_lines_in_lf(&lines->raw.framer);
}

void
fx_close_lines(Lines *lines)
{
	fx_raw_close(&lines->raw);
	fx_free_records(&lines->records);
	fx_free_ruler(&lines->ruler);
	free(lines->offsets);
	free(lines->printed.ptr);
	free(lines->flaw.ptr);
}

static Text
frame_of(const Framer *framer)
{
	return (Text){ framer->bytes, framer->starts[framer->nrecords] };
}

static size_t
end_in_frame(const Framer *framer, const Line *line)
{
	return (size_t)(line->raw.ptr - framer->bytes) + line->raw.len;
}

static void
find_unusual(Lines *lines, size_t from)
{
	const Framer *framer = &lines->raw.framer;

	lines->next_unusual = lines->cutting->find_unusual(frame_of(framer), &framer->marks, from);
}

bool
fx_next_frame(Lines *lines)
{
	if (!fx_raw_next(&lines->raw))
		return false;

	find_unusual(lines, 0);
	lines->next_invalid = FX_NONE;
	return true;
}

/* What lies well past the reach counts as a part of the last position. */
static void
list_positions(Lines *lines, Line *line)
{
	Text start = line->text;

	if (start.len / FX_LONGEST_CHARACTER > lines->reach) {
		size_t room = lines->reach + 2 * FX_LONGEST_CHARACTER;

		start.len = fx_fit(&lines->ruler, start, &room);
	}
	if (lines->offsets_cap < fx_positions_room(start))
		lines->offsets = fx_grow(lines->offsets, &lines->offsets_cap,
		    fx_positions_room(start), sizeof(uint32_t));
	line->width = fx_list_positions(&lines->ruler, start, lines->offsets);
	lines->offsets[line->width] = (uint32_t)line->text.len;
	line->offsets = lines->offsets;
}

void
fx_remake_line(Lines *lines, Line *line, Text text)
{
	line->text = text;
	line->odd = true;
	list_positions(lines, line);
}

static bool
has_wrong_length(const Lines *lines, const Line *line)
{
	size_t length = lines->layout->record_length;

	return length > 0 && line->width != length && fx_trim(line->text).len > 0;
}

static bool
holds_stray_cr(const Lines *lines, const Line *line)
{
	return lines->layout->record_length == 0 && line->odd &&
	       memchr(line->text.ptr, '\r', line->text.len);
}

const char *
fx_word_flaw(Lines *lines, const Line *line)
{
	size_t valid = fx_valid_utf8(line->text);

	lines->flaw.len = 0;
	if (valid < line->text.len) {
		fx_appendf(&lines->flaw,
		    "%s is not UTF-8; name the encoding, as in fxread --encoding windows-1252",
		    fx_show(fx_slice(line->text, valid, line->text.len)));
	} else if (has_wrong_length(lines, line)) {
		size_t width = fx_measure(&lines->ruler, line->text);

		fx_appendf(&lines->flaw, "the record has %zu %s%s, not the record-length of %zu",
		    width, lines->ruler.bytes ? "byte" : "character", fx_plural(width),
		    lines->layout->record_length);
	} else {
		return "the line holds a carriage return; if that is data, give the layout a record-length";
	}
	return lines->flaw.ptr;
}

/* Lines are checked one by one only from the frame's first bad byte on. */
static bool
is_valid(Lines *lines, const Framer *framer, const Line *line)
{
	if (lines->next_invalid == FX_NONE)
		lines->next_invalid = fx_valid_utf8(frame_of(framer));
	return (line->text.ptr == line->raw.ptr &&
	           end_in_frame(framer, line) <= lines->next_invalid) ||
	       fx_valid_utf8(line->text) == line->text.len;
}

bool
fx_examine_line(Lines *lines, const Framer *framer, Line *line)
{
	Traits traits = fx_cutting()->inspect(line->raw);

	line->odd = traits.odd;
	if (traits.coded && lines->report) {
		lines->printed.len = 0;
		fx_append_printed(&lines->printed, line->raw);
		line->text = fx_contents(&lines->printed);
		line->in_frame = false;
		line->width = line->text.len;
	}

	if (traits.wide) {
		if (!is_valid(lines, framer, line))
			return false;
		list_positions(lines, line);
	}
	return !has_wrong_length(lines, line) && !holds_stray_cr(lines, line);
}

void
fx_take_unusual_line(Lines *lines, Line *line)
{
	const Framer *framer = &lines->raw.framer;

	if (!fx_examine_line(lines, framer, line)) {
		line->flaw = fx_word_flaw(lines, line);
		line->text.len = line->width = 0;
		line->offsets = nullptr;
	}
	if (lines->next_unusual < end_in_frame(framer, line))
		find_unusual(lines, end_in_frame(framer, line));
}

void
fx_park_line(Lines *lines, Line *line)
{
	Framer *framer = &lines->raw.framer;

	if (!fx_frame_is_long(framer))
		return;
	fx_frame_park(framer);
	line->raw.ptr = framer->bytes;
	if (line->in_frame)
		line->text.ptr = framer->bytes;
}

void
fx_put_line_value(const Lines *lines, Buffer *buf, Text value)
{
	const Framer *framer = &lines->raw.framer;

	if ((uintptr_t)value.ptr - (uintptr_t)framer->bytes >= framer->parked) {
		fx_put_value(buf, value);
		return;
	}
	/* Touching a page maps its neighbours too, so all are released each time. */
	for (size_t at = 0; at < value.len; at += MOVED_BYTES) {
		fx_release_pages((Text){ framer->bytes, framer->parked });
		fx_append_escaped(buf, fx_slice(value, at, fx_min(at + MOVED_BYTES, value.len)));
	}
	fx_append_byte(buf, '\t');
}

bool
fx_line_matches(const Lines *lines, const Line *line, const Regex *regex, Text *captures)
{
	Match match = captures ? fx_match_groups(regex, line->text, 0, captures)
	                       : fx_match(regex, line->text);

	if (match == FX_RUNAWAY)
		fx_die_at(fx_line_origin(lines, line), "%s", fx_runaway_reason(regex));
	return match == FX_MATCH;
}
