/*
 * Fields show as columns that are blank on every line, or in which one kind of text meets another.
 */
#include <stdlib.h>

#include "format/layout/guess.h"
#include "format/layout/lines.h"

enum {
	WIDEST = 1 << 15, /* positions that are looked at; the last field takes the rest */
	ENOUGH_LINES = 3, /* to trust a boundary without a gap */
	SHORTEST_RECORD = 4,
	LONGEST_RECORD = 4096,
};

typedef enum { BLANK, NUMERIC, OTHER, NCLASSES } Class;

static bool
is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static Class
class_of(char byte)
{
	if (byte == ' ' || byte == '\t')
		return BLANK;
	return is_digit(byte) || (byte >= '+' && byte <= '/') || byte == ':' ? NUMERIC : OTHER;
}

static Text
take_line(Text *text)
{
	size_t len = 0;

	while (len < text->len && text->ptr[len] != '\n' && text->ptr[len] != '\r')
		len++;

	Text line = fx_slice(*text, 0, len);
	*text = fx_slice(*text, fx_min(len + 1, text->len), text->len);
	return line;
}

/* In a spaced line, the comma of 1,234 or of `Smith, Jo` parts no fields. */
static bool
has_separator(Text line, bool spaced)
{
	for (size_t at = 0; at < line.len; at++) {
		char byte = line.ptr[at];
		bool prose = spaced && at > 0 && at + 1 < line.len && line.ptr[at - 1] != ' ' &&
		             (line.ptr[at + 1] == ' ' ||
		                 (is_digit(line.ptr[at - 1]) && is_digit(line.ptr[at + 1])));

		if (byte == ';' || byte == '|' || byte == '\t' || (byte == ',' && !prose))
			return true;
	}
	return false;
}

bool
fx_looks_fixed(Text sample)
{
	size_t nlines = 0, separated = 0, spaced = 0, as_first = 0, first_width = 0;
	unsigned classes = 0;

	while (sample.len > 0) {
		Text line = take_line(&sample);
		bool gapped = memmem(line.ptr, line.len, "  ", 2);

		if (line.len == 0)
			continue;
		if (nlines++ == 0)
			first_width = fx_text_width(line);
		as_first += fx_text_width(line) == first_width;
		spaced += gapped;
		separated += has_separator(line, gapped);
		for (size_t at = 0; at < line.len; at++)
			classes |= 1U << class_of(line.ptr[at]);
	}
	return 2 * separated <= nlines &&
	       (3 * spaced > nlines ||
	           (nlines > 1 && as_first == nlines && (classes & (classes - 1)) != 0));
}

/* In thousandths: how often a byte is of the same class as the one a record later. */
static size_t
likeness(Text sample, size_t length)
{
	size_t alike = 0;

	for (size_t at = length; at < sample.len; at++)
		alike += class_of(sample.ptr[at]) == class_of(sample.ptr[at - length]);
	return sample.len > length ? 1000 * alike / (sample.len - length) : 0;
}

/* Runs of spaces make any short length look likely; a true one stands out from its neighbour. */
static size_t
prominence(Text sample, size_t length)
{
	enum { CONVINCING = 650 };
	size_t alike = likeness(sample, length), beside = likeness(sample, length - 1);

	return alike > CONVINCING && alike > beside ? alike - beside : 0;
}

/* The multiples of the true length fit about as well as it does. */
size_t
fx_guess_record_length(Text sample, uint64_t size)
{
	enum { LEAST_PROMINENCE = 10 };
	size_t best = 0, best_score = LEAST_PROMINENCE;
	Text rest = sample, line = take_line(&rest);

	if (rest.len > 1 || fx_text_width(line) != line.len)
		return 0;
	size -= sample.len - line.len;
	for (size_t length = SHORTEST_RECORD; length <= fx_min(LONGEST_RECORD, line.len / 2);
	    length++) {
		size_t score = size % length == 0 ? prominence(line, length) : 0;

		if (score > best_score) {
			best = length;
			best_score = score;
		}
	}
	for (size_t length = SHORTEST_RECORD; length < best; length++)
		if (best % length == 0 && 3 * prominence(line, length) > best_score)
			return length;
	return best;
}

typedef struct {
	uint64_t (
	    *counts)[NCLASSES]; /* for each position; a line that ends sooner counts nowhere */
	uint64_t nlines;
	size_t widest, narrowest;
} Profile;

static void
add_line(Profile *profile, const Line *line)
{
	for (size_t at = 0; at < fx_min(line->width, WIDEST); at++)
		profile->counts[at][class_of(line->text.ptr[fx_offset(line, at)])]++;
	profile->nlines++;
	profile->widest = fx_max(profile->widest, line->width);
	profile->narrowest = fx_min(profile->narrowest, line->width);
}

static uint64_t
filled(const Profile *profile, size_t at)
{
	return profile->counts[at][NUMERIC] + profile->counts[at][OTHER];
}

/* Where a right-aligned number ends, or text gives way to a column that is nearly always filled. */
static bool
fields_meet(const Profile *profile, size_t at)
{
	const uint64_t *before = profile->counts[at - 1], *here = profile->counts[at];
	uint64_t all = profile->nlines, left = filled(profile, at - 1), right = filled(profile, at);

	if (all < ENOUGH_LINES)
		return false;
	if (before[OTHER] == 0 && 2 * left > all)
		return 2 * here[NUMERIC] < left && (here[OTHER] == 0 || here[NUMERIC] == 0) &&
		       (right > left / 2 || (at > 1 && filled(profile, at - 2) <= left));
	return before[OTHER] > 0 && right == all &&
	       (2 * left < all || (before[NUMERIC] == 0 && here[OTHER] == 0));
}

/* A gap goes to the field that has a ragged edge there. */
static size_t
find_starts(const Profile *profile, size_t *starts)
{
	size_t count = 1, end = 0; /* of the text so far */

	for (size_t at = 0; at < fx_min(profile->widest, WIDEST); at++) {
		if (filled(profile, at) == 0)
			continue;
		if (end > 0 && end < at)
			starts[count++] = filled(profile, at) < filled(profile, end - 1) ? end : at;
		else if (end > 0 && fields_meet(profile, at))
			starts[count++] = at;
		end = at + 1;
	}
	return count;
}

static bool
is_rule(Text line)
{
	for (size_t at = 0; at < line.len; at++)
		if (!line.ptr[at] || !strchr(" -=_+", line.ptr[at]))
			return false;
	return true;
}

/* It has no digits, though the lines below have a column of them. */
static bool
is_heading(const Profile *profile, Text line)
{
	for (size_t at = 0; at < line.len; at++)
		if (is_digit(line.ptr[at]))
			return false;
	for (size_t at = 0; at < fx_min(profile->widest, WIDEST); at++)
		if (profile->counts[at][OTHER] == 0 &&
		    2 * profile->counts[at][NUMERIC] > profile->nlines)
			return true;
	return false;
}

/* Each word of the heading goes to the field under its middle. */
static void
name_fields(PositionGuess *guess, size_t count, const Line *heading)
{
	size_t from = 0;

	for (size_t field = 0; field < count; field++) {
		size_t to =
		    fx_min(field + 1 < count ? guess->starts[field + 1] : FX_NONE, heading->width);
		size_t early = to, late = to;

		while (early > from && fx_cut(heading, early - 1, early).len > 0)
			early--;
		while (fx_cut(heading, late, late + 1).len > 0)
			late++;
		to = fx_max(from, late - to > to - early ? early : late);

		Text name = fx_cut(heading, from, to);
		fx_add_column(&guess->names, fx_fits_in_layout(name) ? name : FX_TEXT(""));
		from = to;
	}
}

PositionGuess
fx_guess_positions(const Member *member, const ReadOptions *options)
{
	Profile profile = { fx_alloc(WIDEST, sizeof *profile.counts), .narrowest = SIZE_MAX };
	PositionGuess guess = { .starts = fx_alloc(WIDEST + 1, sizeof(size_t)) };
	Buffer top = {};
	Line line, first = {};
	Lines lines;

	fx_open_lines(&lines, member, options);
	while (fx_next_frame(&lines)) {
		for (size_t nth = 0; nth < lines.raw.nchosen; nth++) {
			size_t record = fx_raw_record(&lines.raw, nth);

			fx_take_line(
			    &lines, record, fx_frame_line(&lines.raw.framer, record), &line);
			if (line.flaw || fx_is_blank_line(&line))
				continue;
			if (top.len == 0)
				fx_append(&top, (first = line).text);
			else if (profile.nlines == 0 && is_rule(line.text))
				guess.skip = line.number;
			else
				add_line(&profile, &line);
		}
	}
	fx_remake_line(&lines, &first, fx_contents(&top));
	if (guess.skip == 0 && !options->no_header && is_heading(&profile, first.text))
		guess.skip = first.number;
	if (guess.skip == 0) {
		add_line(&profile, &first);
		first.width = 0;
	}
	name_fields(&guess, find_starts(&profile, guess.starts), &first);
	guess.width = profile.widest == profile.narrowest ? profile.widest : 0;
	fx_close_lines(&lines);
	free(profile.counts);
	free(top.ptr);
	return guess;
}
