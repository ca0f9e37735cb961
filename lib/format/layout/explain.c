#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <utf8proc.h>

#include "format/layout/explain.h"

enum { LINES_PER_RULER = 40, RULER_STEP = 10, LONGEST_RULER = 1000, LONGEST_LABEL = 24 };

static const char dim[] = "\033[2m", bold[] = "\033[1m", red[] = "\033[1;31m", plain[] = "\033[m";
static const char *const field_colours[] = { "\033[30;46m", "\033[30;43m", "\033[30;42m" };

Explainer
fx_explainer(Writer *out, const Layout *layout)
{
	const char *no_colour = getenv("NO_COLOR");
	size_t width = strlen("ignore");
	bool colour = out == fx_stdout() && isatty(STDOUT_FILENO) && !(no_colour && *no_colour);

	for (const Block *block = layout->blocks; block < layout->blocks + layout->nblocks; block++)
		width = fx_max(width, fx_text_width(block->name) + (block->kind == FX_END ? 4 : 0));
	if (colour)
		fx_stdout_styled();
	return (Explainer){ out, layout->names, colour, (int)fx_min(width, LONGEST_LABEL),
		.since_ruler = LINES_PER_RULER };
}

static void
paint(Explainer *self, const char *colour)
{
	if (self->colour)
		fx_append(&self->out->buf, fx_text(colour));
}

/* Starts a line of output. */
static void
put_margin(Explainer *self, uint64_t number, const char *kind, Text label, const char *colour)
{
	Buffer *buf = &self->out->buf;
	int used = (int)(strlen(kind) + fx_text_width(label));

	fx_appendf(buf, "%6.0" PRIu64 " ", number);
	paint(self, colour);
	fx_append(buf, fx_text(kind));
	fx_append_visible(buf, label);
	paint(self, plain);
	fx_appendf(buf, "%*s |", used < self->label_width ? self->label_width - used : 0, "");
}

static void
end_line(Explainer *self)
{
	fx_append_byte(&self->out->buf, '\n');
	fx_drain(self->out);
}

/* ....+...10....+...20: each number ends at its position. */
static void
put_ruler(Explainer *self, size_t width)
{
	put_margin(self, 0, "", FX_TEXT(""), dim);
	paint(self, dim);
	for (size_t end = RULER_STEP; end < fx_min(width, LONGEST_RULER) + RULER_STEP;
	    end += RULER_STEP)
		fx_appendf(&self->out->buf, "....+%.*s%zu",
		    end < 100    ? 3
		    : end < 1000 ? 2
		                 : 1,
		    "...", end);
	paint(self, plain);
	end_line(self);
	self->since_ruler = 0;
}

/* The bytes of the line that a field of one repeat takes, and its value; false if it has none. */
static bool
find_field(const Line *line, const Entry *entry, Role role, size_t at, Text *extent, Text *value)
{
	const Block *block = entry->block;
	const Field *field = &block->fields[at % block->nfields];
	size_t repeat = at / block->nfields, shift = repeat * block->stride;

	if ((repeat > 0 && !fx_is_repeated(block, field)) || (role == FX_WRAPPED && !field->wrap))
		return false;
	if (field->found == FX_BY_POSITION) {
		*extent = fx_slice(line->text, fx_offset(line, field->from + shift),
		    fx_offset(line, field->to + shift));
		*value = fx_trim(*extent);
		return role == FX_WRAPPED || field->line + 1 == entry->nlines;
	}
	*extent = *value = role == FX_WRAPPED ? fx_trim(line->text) : entry->cut[at];
	if (role == FX_WRAPPED)
		return true;
	if (!value->ptr)
		return field->any_line ? entry->nlines == block->nlines
		                       : field->line + 1 == entry->nlines;

	uintptr_t offset = (uintptr_t)value->ptr - (uintptr_t)entry->latest.ptr;
	if (offset >= entry->latest.len + (entry->nlines == 1))
		return false;
	extent->ptr = line->text.ptr + offset;
	return true;
}

/* For each byte: 0, or else 1 plus the colour of its field, and flags for that field's edges. */
enum { COLOUR = 3, FIRST = 4, LAST = 8 };

static const char *
mark_fields(Explainer *self, const Line *line, const Entry *entry, Role role, size_t nvalues)
{
	char *marks = memset(fx_reserve(&self->marks, line->text.len), 0, line->text.len);
	Text extent, value;

	for (size_t at = 0; at < nvalues; at++) {
		if (!find_field(line, entry, role, at, &extent, &value) || extent.len == 0)
			continue;

		char *first = marks + (extent.ptr - line->text.ptr);
		memset(first, (int)(1 + at % FX_COUNT(field_colours)), extent.len);
		first[0] |= FIRST;
		first[extent.len - 1] |= LAST;
	}
	return marks;
}

/* The character at an offset: returns its length, and sets the cells that it takes on a screen. */
static size_t
look_at(Text text, size_t at, int *cells, bool *control)
{
	int32_t code;
	ssize_t len =
	    utf8proc_iterate((const uint8_t *)text.ptr + at, (ssize_t)(text.len - at), &code);

	*control = len <= 0 || code < ' ' || (code >= 0x7F && code < 0xA0);
	*cells = *control ? 1 : utf8proc_charwidth(code);
	return len > 0 ? (size_t)len : 1;
}

/* A control character is shown as one cell, so that positions stay true. */
static void
put_text(Explainer *self, Text text, const char *marks)
{
	int colour = 0, cells;
	bool control;

	for (size_t at = 0, len; at < text.len; at += len) {
		len = look_at(text, at, &cells, &control);
		if (marks && (marks[at] & COLOUR) != colour) {
			colour = marks[at] & COLOUR;
			paint(self, colour ? field_colours[colour - 1] : plain);
		}
		fx_append(&self->out->buf, !control               ? fx_slice(text, at, at + len)
		                           : text.ptr[at] == '\t' ? FX_TEXT("→")
		                                                  : FX_TEXT("�"));
	}
	if (colour)
		paint(self, plain);
	end_line(self);
}

/* Where there is no colour: [---] under each field. */
static void
put_brackets(Explainer *self, Text text, const char *marks)
{
	Buffer *buf = &self->out->buf;
	int cells;
	bool control;

	while (text.len > 0 && !marks[text.len - 1])
		text.len--;
	if (text.len == 0)
		return;
	put_margin(self, 0, "", FX_TEXT(""), dim);
	for (size_t at = 0, len; at < text.len; at += len) {
		len = look_at(text, at, &cells, &control);
		for (int cell = 0; cell < cells; cell++) {
			bool first = marks[at] & FIRST && cell == 0;
			bool last = marks[at + len - 1] & LAST && cell == cells - 1;

			fx_append_byte(buf, " -[]^"[!marks[at]      ? 0
			                            : first && last ? 4
			                            : first         ? 2
			                            : last          ? 3
			                                            : 1]);
		}
	}
	end_line(self);
}

static void
put_value(Explainer *self, Text name, Text value, const char *colour)
{
	Buffer *buf = &self->out->buf;

	if (self->nvalues++ == 0)
		put_margin(self, 0, "", FX_TEXT(""), dim);
	fx_append_byte(buf, ' ');
	paint(self, colour);
	fx_append_visible(buf, name);
	paint(self, plain);
	fx_append(buf, value.ptr ? FX_TEXT("=\"") : FX_TEXT("=NULL"));
	if (value.ptr) {
		fx_append_visible(buf, value);
		fx_append_byte(buf, '"');
	}
}

void
fx_explain_value(Explainer *self, Text name, Text value)
{
	put_value(self, name, value, bold);
}

void
fx_explain_end(Explainer *self)
{
	if (self->nvalues > 0)
		end_line(self);
	self->nvalues = 0;
}

static void
put_label(Explainer *self, const Line *line, const Entry *entry, Role role)
{
	static const char *const labels[] = {
		[FX_WRAPPED] = "wrap", [FX_BLANK] = "", [FX_PASSED_OVER] = "-", [FX_UNCLAIMED] = "?"
	};

	if (role == FX_FIRST_LINE) {
		put_margin(self, line->number, entry->block->kind == FX_END ? "end " : "",
		    entry->block->name, bold);
	} else if (role == FX_LATER_LINE) {
		char *label = fx_format("+%zu", entry->nlines - 1);

		put_margin(self, line->number, label, FX_TEXT(""), dim);
		free(label);
	} else {
		put_margin(self, line->number, labels[role], FX_TEXT(""),
		    role == FX_UNCLAIMED ? red : dim);
	}
}

void
fx_explain_line(Explainer *self, const Line *line, const Entry *entry, Role role)
{
	size_t nvalues = entry ? fx_repeats(entry->block) * entry->block->nfields : 0;
	const char *marks = mark_fields(self, line, entry, role, nvalues);
	Text extent, value;

	if (role != FX_BLANK && self->since_ruler++ >= LINES_PER_RULER)
		put_ruler(self, fx_max(line->width, 6 * RULER_STEP));
	self->line = line->number;
	put_label(self, line, entry, role);
	put_text(self, line->flaw ? line->raw : line->text, line->flaw ? nullptr : marks);
	if (!self->colour)
		put_brackets(self, line->text, marks);
	for (size_t at = 0; at < nvalues; at++) {
		const Field *field = &entry->block->fields[at % entry->block->nfields];

		if (find_field(line, entry, role, at, &extent, &value))
			put_value(self, self->names.names[field->column], value,
			    field_colours[at % FX_COUNT(field_colours)]);
	}
	fx_explain_end(self);
}

void
fx_explain_record(Explainer *self, Origin origin)
{
	self->line = origin.line;
	put_margin(self, origin.line, "row", FX_TEXT(""), bold);
	fx_append_visible(&self->out->buf, origin.text);
	end_line(self);
}

void
fx_explain_fault(Explainer *self, uint64_t line, const char *fault)
{
	Buffer *buf = &self->out->buf;

	self->nfaults++;
	put_margin(self, 0, "!", FX_TEXT(""), red);
	paint(self, red);
	fx_append_byte(buf, ' ');
	if (line > 0 && line != self->line)
		fx_appendf(buf, "line %" PRIu64 ": ", line);
	fx_append_visible(buf, fx_text(fault));
	paint(self, plain);
	end_line(self);
}
