#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "format/layout/check.h"
#include "format/layout/entry.h"

#define MOVED "the column has moved, or the layout is wrong (see --explain)"

void
fx_blame(Entry *entry, const char *fmt, ...)
{
	va_list args;

	if (entry->fault)
		return;

	char *fault = fx_arena_bytes(&entry->arena, FX_REASON_BYTES);
	va_start(args, fmt);
	vsnprintf(fault, FX_REASON_BYTES, fmt, args);
	va_end(args);
	entry->fault = fault;
}

/* A part of the line, as found in the entry's copy of it. */
static Text
kept(const Entry *entry, const Line *line, Text part)
{
	return part.ptr ? (Text){ entry->latest.ptr + (part.ptr - line->text.ptr), part.len }
	                : part;
}

static bool
is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

/* A bar, or one of Unicode's box-drawing characters. */
static bool
is_rule(const char *at)
{
	return *at == '|' || (at[0] == '\xE2' && (at[1] == '\x94' || at[1] == '\x95'));
}

static bool
is_space(char byte)
{
	return byte == ' ' || byte == '\t';
}

/* Words are parted by blanks and rules, and after a label such as `No:`. */
static inline bool
inside_word(Text text, size_t at)
{
	if (at - 1 >= text.len - 1 || is_space(text.ptr[at - 1]) || is_space(text.ptr[at]))
		return false;

	char before = text.ptr[at - 1];
	if (before == ':' || before == '=' || before == '#')
		return at >= 2 && is_digit(text.ptr[at - 2]);
	return !is_rule(text.ptr + at) && before != '|' &&
	       !(at >= 3 && is_rule(text.ptr + at - 3) && text.ptr[at - 3] != '|');
}

static Text
word_around(Text text, size_t at)
{
	size_t from = at, to = at;

	while (from > 0 && !is_space(text.ptr[from - 1]))
		from--;
	while (to < text.len && !is_space(text.ptr[to]))
		to++;
	return fx_slice(text, from, to);
}

static void
check_edges(Entry *entry, const Field *field, const Line *line, size_t from, size_t to)
{
	size_t start = fx_offset(line, from), end = fx_offset(line, to);
	bool early = inside_word(line->text, start);

	if (early || inside_word(line->text, end))
		fx_blame(entry, "%.*s: position %zu cuts through %s; " MOVED, (int)field->name.len,
		    field->name.ptr, early ? from + 1 : to,
		    fx_show(word_around(line->text, early ? start : end)));
}

static bool
in_gutter(const Block *block, size_t position)
{
	return position / FX_WORD < FX_FENCED_WORDS &&
	       block->fences.gutters[position / FX_WORD] >> position % FX_WORD & 1;
}

/* A short value can move right out of its field, and so be cut by neither edge. */
static void
check_gutter(Entry *entry, const Field *field, const Line *line, size_t position, int step)
{
	for (; in_gutter(entry->block, position) && position < line->width;
	    position += (size_t)step)
		if (isalnum((uint8_t)line->text.ptr[fx_offset(line, position)]))
			fx_blame(entry, "%.*s is empty, but %s stands just beside it; " MOVED,
			    (int)field->name.len, field->name.ptr,
			    fx_show(word_around(line->text, fx_offset(line, position))));
}

static Text
cut_position(Entry *entry, const Lines *lines, const Line *line, const Field *field, size_t shift)
{
	size_t from = field->from + shift, to = field->to + shift;
	Text value = fx_cut(line, from, to);

	if (lines->report)
		check_edges(entry, field, line, from, to);
	if (lines->report && value.len == 0) {
		check_gutter(entry, field, line, from - 1, -1);
		check_gutter(entry, field, line, to, 1);
	}
	if (fx_splits_character(line, from) || fx_splits_character(line, to))
		fx_blame(entry, FX_SPLIT_CHARACTER, (int)field->name.len, field->name.ptr);
	return kept(entry, line, value);
}

static Text
cut_match(Entry *entry, const Lines *lines, const Line *line, const Field *field)
{
	Text captures[2];

	if (!fx_line_matches(lines, line, field->regex, captures))
		return FX_NULL;
	return kept(entry, line, fx_trim(captures[1]));
}

static void
cut_fields(Entry *entry, const Lines *lines, const Line *line)
{
	const Block *block = entry->block;
	Text *cut = entry->cut;

	for (size_t repeat = 0; repeat < fx_repeats(block); repeat++) {
		for (size_t i = 0; i < block->nfields; i++, cut++) {
			const Field *field = &block->fields[i];
			bool here = field->line == entry->nlines;

			if (repeat > 0 && !fx_is_repeated(block, field))
				*cut = entry->cut[i];
			else if (field->found == FX_BY_POSITION && here)
				*cut =
				    cut_position(entry, lines, line, field, repeat * block->stride);
			else if (field->found == FX_BY_REGEX &&
			         (here || (field->any_line && !cut->ptr)))
				*cut = cut_match(entry, lines, line, field);
		}
	}
	entry->nlines++;
}

static void
add_to_origin(Entry *entry, const Line *line)
{
	if (entry->lines.len == 0)
		fx_append(&entry->lines, entry->origin.text);
	fx_append_byte(&entry->lines, '\n');
	fx_append(&entry->lines, line->raw);
	entry->origin.text = fx_contents(&entry->lines);
	if (entry->lines.len > fx_max_record())
		fx_record_too_long(entry->origin.path.ptr, entry->origin.line, nullptr);
}

[[gnu::noinline]] static void
cut_first_line(Entry *entry, const Lines *lines, const Line *line, const Text *captures)
{
	const Block *block = entry->block;

	for (size_t i = 0; i < block->nfields; i++) {
		const Field *field = &block->fields[i];

		entry->cut[i] = field->found == FX_BY_CAPTURE
		                    ? kept(entry, line, fx_trim(captures[field->capture]))
		                    : FX_NULL;
	}
	if (block->repeats > 1)
		memset(entry->cut + block->nfields, 0,
		    (block->repeats - 1) * block->nfields * sizeof(Text));
	cut_fields(entry, lines, line);
}

void
fx_begin_entry(
    Entry *entry, const Block *block, const Lines *lines, const Line *line, const Text *captures)
{
	size_t nvalues = fx_repeats(block) * block->nfields;

	if (entry->values_cap <= 2 * nvalues)
		entry->cut = fx_grow(entry->cut, &entry->values_cap, 2 * nvalues + 1, sizeof(Text));
	fx_arena_reset(&entry->arena);
	entry->block = block;
	entry->nlines = entry->lines.len = 0;
	entry->wanted = line->wanted;
	entry->fault = nullptr;
	entry->ran_on = false;
	entry->plain = !line->odd;
	entry->borrowed = line->in_frame && block->nlines == 1 &&
	                  (block->kind == FX_ROW || block->kind == FX_END);

	Text text = entry->borrowed ? line->text : fx_keep_short(&entry->arena, line->text);
	entry->latest = text;
	if (block->also)
		entry->first = text;
	entry->origin = (Origin){ lines->path, line->number, 0,
		line->raw.ptr == line->text.ptr ? text : fx_arena_copy(&entry->arena, line->raw) };
	/* Text that runs across the edge of a field, or stands in a gutter, needs a closer look. */
	if (block->simple && !line->odd && !line->offsets &&
	    lines->cutting->slice(
	        &block->cutter, lines->report ? &block->fences : nullptr, text, entry->cut))
		entry->nlines = 1;
	else
		cut_first_line(entry, lines, line, captures);
}

void
fx_outlast_frame(Entry *entry)
{
	if (!entry->borrowed)
		return;
	entry->borrowed = false;
	entry->latest = fx_arena_copy(&entry->arena, entry->latest);
	if (entry->lines.len == 0)
		entry->origin.text = entry->latest;
	for (size_t at = 0; at < entry->block->nfields; at++)
		entry->cut[at] = fx_arena_copy(&entry->arena, entry->cut[at]);
}

void
fx_add_line(Entry *entry, const Lines *lines, const Line *line)
{
	if (line->flaw)
		fx_blame(entry, "%s", line->flaw);
	entry->latest = fx_keep_short(&entry->arena, line->text);
	entry->plain &= !line->odd;
	add_to_origin(entry, line);
	cut_fields(entry, lines, line);
}

/* A `wrap` field that has no position takes the whole of a line. */
static Text
wrapped_part(const Field *field, const Line *line)
{
	if (!field->wrap)
		return FX_NULL;
	return field->found == FX_BY_POSITION ? fx_cut(line, field->from, field->to)
	                                      : fx_trim(line->text);
}

/* Whether each word of the line lies wholly within one `wrap` field. */
static bool
fits_wrap(const Block *block, const Line *line)
{
	for (Text rest = fx_trim(line->text); rest.len > 0;) {
		size_t len = 0;

		for (size_t i = 0; i < block->nfields && len == 0; i++) {
			Text part = wrapped_part(&block->fields[i], line);

			len = part.ptr == rest.ptr ? part.len : 0;
		}
		if (len == 0 || inside_word(rest, len))
			return false;
		rest = fx_trim(fx_slice(rest, len, rest.len));
	}
	return true;
}

bool
fx_add_wrapped(Entry *entry, const Line *line)
{
	const Block *block = entry->block;

	if (!fits_wrap(block, line))
		return false;
	entry->wrapped =
	    fx_grow(entry->wrapped, &entry->wrapped_cap, block->nfields, sizeof(Buffer));
	while (entry->nwrapped < block->nfields)
		entry->wrapped[entry->nwrapped++] = (Buffer){};
	for (size_t i = 0; i < block->nfields; i++) {
		Text part = wrapped_part(&block->fields[i], line);
		Buffer *whole = &entry->wrapped[i];

		whole->len = entry->ran_on ? whole->len : 0;
		if (part.len == 0)
			continue;
		if (whole->len == 0)
			fx_append(whole, entry->cut[i]);
		if (whole->len > 0)
			fx_append_byte(whole, ' ');
		fx_append(whole, part);
	}
	entry->ran_on = true;
	entry->plain &= !line->odd;
	add_to_origin(entry, line);
	return true;
}

void
fx_end_early(Entry *entry)
{
	const Block *block = entry->block;

	for (size_t i = 0; i < block->nfields; i++)
		if (block->fields[i].line >= entry->nlines)
			fx_blame(entry, "the file ends after %zu of the %zu lines of this %.*s",
			    entry->nlines, block->nlines, (int)block->name.len, block->name.ptr);
}

bool
fx_repeat_is_blank(const Entry *entry, size_t repeat)
{
	const Block *block = entry->block;

	for (size_t i = 0; i < block->nfields && block->repeats > 0; i++)
		if (fx_is_repeated(block, &block->fields[i]) &&
		    entry->cut[repeat * block->nfields + i].len > 0)
			return false;
	return block->repeats > 0;
}

static void
refuse_value(Entry *entry, const Field *field, Text *value, const char *fault)
{
	if (fault == fx_runaway)
		fx_die_at(entry->origin, "%s", fx_runaway_reason(field->match));
	fx_blame(entry, "%s", fault);
	*value = FX_NULL;
}

/* Copies what was cut, as it reads once wrapped and with its spellings of NULL. */
static Text *
whole_values(Entry *entry, const ReadOptions *options)
{
	const Block *block = entry->block;
	size_t nvalues = fx_repeats(block) * block->nfields;
	Text *values = memcpy(entry->cut + nvalues, entry->cut, nvalues * sizeof *values);

	for (size_t at = 0; at < nvalues; at++) {
		if (entry->ran_on && entry->wrapped[at].len > 0)
			values[at] = fx_contents(&entry->wrapped[at]);
		if (fx_spells_null(options, values[at]))
			values[at] = FX_NULL;
	}
	return values;
}

static inline void
check_values(Entry *entry, Text *values)
{
	const Block *block = entry->block;
	const char *fault;

	for (const size_t *at = block->checked; *at != FX_NONE; at++)
		if ((fault = fx_check_field(&block->fields[*at], &values[*at], &entry->arena)))
			refuse_value(entry, &block->fields[*at], &values[*at], fault);
}

[[gnu::noinline]] static void
check_copies(Entry *entry, const ReadOptions *options)
{
	entry->values = whole_values(entry, options);
	for (size_t repeat = 0; repeat < fx_repeats(entry->block); repeat++)
		if (!fx_repeat_is_blank(entry, repeat))
			check_values(entry, entry->values + repeat * entry->block->nfields);
}

/* A plain row or end is checked in place: nothing will ask again what was cut from it. */
void
fx_check_entry(Entry *entry, const ReadOptions *options)
{
	const Block *block = entry->block;

	if ((block->kind == FX_ROW || block->kind == FX_END) &&
	    !(block->repeats | entry->ran_on | options->nnulls))
		check_values(entry, entry->values = entry->cut);
	else
		check_copies(entry, options);
}

bool
fx_same_values(const Entry *a, const Entry *b)
{
	for (size_t i = 0; i < a->block->nfields; i++)
		if (!fx_equal(a->cut[i], b->cut[i]))
			return false;
	return true;
}

bool
fx_has_line(const Entry *entry, Text raw)
{
	for (Text rest = entry->origin.text;;) {
		const char *lf = memchr(rest.ptr, '\n', rest.len);

		if (!lf)
			return false;
		rest = fx_slice(rest, (size_t)(lf - rest.ptr) + 1, rest.len);
		if (fx_starts(rest, raw) && (rest.len == raw.len || rest.ptr[raw.len] == '\n'))
			return true;
	}
}

Entry *
fx_new_entry(void)
{
	return fx_alloc(1, sizeof(Entry));
}

void
fx_free_entry(Entry *entry)
{
	for (size_t i = 0; i < entry->nwrapped; i++)
		free(entry->wrapped[i].ptr);
	free(entry->wrapped);
	free(entry->cut);
	free(entry->lines.ptr);
	fx_arena_free(&entry->arena);
	free(entry);
}
