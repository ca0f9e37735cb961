/* Fixed-width records, written so that the same layout reads them back. */
#include <stdlib.h>

#include "file/encoding.h"
#include "format/layout/model.h"
#include "format/layout/ruler.h"
#include "value/characters.h"
#include "value/long_record.h"

typedef struct {
	const Field *field;
	size_t gap, width; /* the width of an open last field is FX_NONE */
	bool right;        /* numbers keep to the right */
	DateFormat *format;
} Slot;

/* What all the files of a run share. */
struct FixedPlan {
	const Layout *layout;
	Slot *slots; /* from left to right */
	size_t nslots;
	size_t tail; /* spaces that fill up the record-length */
	Ruler ruler;
	Buffer spelling, null; /* with the slack that fx_copy needs */
};

typedef struct {
	Encoder encoder;
	Writer *out;
	FixedPlan *plan;
	Header header;
	Text eol;
	LongRecord record;
	size_t cols[]; /* for each slot */
} Fixed;

static int
compare_slots(const void *a, const void *b)
{
	size_t left = ((const Slot *)a)->field->from, right = ((const Slot *)b)->field->from;

	return (left > right) - (left < right);
}

static void
place_slots(FixedPlan *plan)
{
	size_t length = plan->layout->record_length, end = 0;
	const char *reason;

	qsort(plan->slots, plan->nslots, sizeof *plan->slots, compare_slots);
	for (Slot *slot = plan->slots; slot < plan->slots + plan->nslots; slot++) {
		const Field *field = slot->field;

		if (field->from < end)
			fx_layout_error(field->place,
			    "%s overlaps %s, so it cannot be written; hide one",
			    fx_show(field->name), fx_show(slot[-1].field->name));
		slot->right = fx_type_kind(field->type) == FX_NUMBER;
		slot->gap = field->from - end;
		end = field->to == FX_NONE && length > 0 ? length : field->to;
		slot->width = end == FX_NONE ? FX_NONE : end - field->from;
		if (field->type.format &&
		    !(slot->format = fx_date_format(field->type_argument, FX_FOR_WRITING, &reason)))
			fx_layout_error(
			    field->place, "%s %s", fx_show(field->type_argument), reason);
	}
	plan->tail = length > 0 ? length - end : 0;
}

void
fx_plan_fixed(WriteOptions *options)
{
	ReadOptions read = fx_read_defaults();

	if (!options->layout_path == !options->widths)
		fx_usage("-t fixed needs either -w id:4,name:12 or -l LAYOUT");
	read.layout_path = options->layout_path;
	read.widths = options->widths;
	fx_load_layout(&read);

	const Layout *layout = read.layout;
	if (!layout->flat || layout->format != FX_READ_FIXED)
		fx_layout_error(layout->top,
		    "to write, expected `format fixed` and one plain row of fields with positions");
	if (!options->encoding && read.input.encoding && fx_needs_conversion(read.input.encoding))
		options->encoding = read.input.encoding;
	free(read.nulls);

	const Block *row = layout->blocks;
	FixedPlan *plan = options->plan = fx_alloc(1, sizeof *plan);
	*plan = (FixedPlan){ layout, fx_alloc(row->nfields, sizeof(Slot)),
		.ruler = fx_ruler(layout->bytes, options->encoding) };
	for (const Field *field = row->fields; field < row->fields + row->nfields; field++)
		if (!field->hidden)
			plan->slots[plan->nslots++].field = field;
	fx_append(&plan->null, options->null);
	place_slots(plan);
}

/* Each of these spells a value as its type is read, or returns a reason that reads on from it. */

static const char *
spell_implied(Buffer *buf, const Slot *slot, Text value)
{
	char digits[FX_DECIMAL_BYTES];
	Decimal number, scaled;
	const char *reason = fx_parse_decimal(value, &number);

	if (reason || (reason = fx_round(number, slot->field->type.places, FX_FLOOR, &scaled)))
		return reason;
	if (fx_compare_decimals(number, scaled) != 0)
		return "has more decimals than its field implies; round it first";

	bool negative = scaled.units < 0;
	char *end =
	    fx_format_decimal(digits, (Decimal){ negative ? -scaled.units : scaled.units, 0 });
	size_t len = (size_t)(end - digits);
	if (negative)
		end[-1] = "}JKLMNOPQR"[end[-1] - '0'];
	for (size_t width = len; slot->width != FX_NONE && width < slot->width; width++)
		fx_append_byte(buf, '0');
	fx_append(buf, (Text){ digits, len });
	return nullptr;
}

static const char *
spell_money(Buffer *buf, const Slot *slot, Text value)
{
	Decimal amount;
	const char *reason = fx_parse_decimal(value, &amount);

	if (reason)
		return reason;
	fx_append_decimal(buf, amount);
	if (amount.scale > 0 && slot->field->type.id == FX_TYPE_MONEY_COMMA)
		buf->ptr[buf->len - 1 - (size_t)amount.scale] = ',';
	return nullptr;
}

static const char *
spell_date(Buffer *buf, const Slot *slot, Text value)
{
	const DateFormat *reading = slot->field->type.format;
	Date date, again;
	const char *reason = fx_parse_iso(value, &date);

	if (reason)
		return reason;

	char *start = fx_reserve(buf, fx_date_room(slot->format));
	buf->len = (size_t)(fx_format_date(start, slot->format, date) - start);
	if (fx_parse_date(reading, fx_contents(buf), &again) || fx_compare_dates(date, again) != 0)
		return "would be read back as another date or time in the format of its field";
	return nullptr;
}

static const char *
spell(FixedPlan *plan, const Slot *slot, Text *value, Arena *arena)
{
	const Type *type = &slot->field->type;
	Buffer *buf = &plan->spelling;
	const char *reason;

	buf->len = 0;
	if (type->id == FX_TYPE_IMPLIED)
		reason = spell_implied(buf, slot, *value);
	else if (type->id == FX_TYPE_MONEY || type->id == FX_TYPE_MONEY_COMMA)
		reason = spell_money(buf, slot, *value);
	else if (slot->format)
		reason = spell_date(buf, slot, *value);
	else
		return fx_convert(type, value, arena);
	if (!reason)
		*value = fx_contents(buf);
	return reason;
}

static void
put_spaces(Buffer *buf, size_t count)
{
	char *to = fx_reserve(buf, count);

	memset(to, ' ', 32);
	if (count > 32)
		memset(to, ' ', count);
	buf->len += count;
}

[[noreturn]] static void
refuse(Fixed *self, const Batch *batch, size_t row, size_t nth, Text value, const char *reason)
{
	const char *shown = fx_show(value);

	fx_restore_long_record(&self->record);
	fx_die_at(fx_origin(batch, row), "%s: %s %s", self->header.names[self->cols[nth]].ptr,
	    shown, reason);
}

static void
put_slot(Fixed *self, const Batch *batch, size_t row, size_t nth, bool ascii)
{
	const Slot *slot = &self->plan->slots[nth];
	const char *reason = nullptr;
	size_t col = self->cols[nth];
	Text given = fx_is_unescaped(&self->record, row) ? self->record.values[col]
	                                                 : fx_value(batch, row, col);
	Text value = given.ptr ? given : fx_contents(&self->plan->null);
	Buffer *buf = &self->out->buf;

	if (slot->field->type.id > FX_TYPE_TEXT && fx_trim(given).len > 0)
		reason = spell(self->plan, slot, &value, batch->scratch);
	if (batch->escaped &&
	    (memchr(value.ptr, '\n', value.len) || memchr(value.ptr, '\r', value.len)))
		reason = "holds a line break, which a fixed-width record cannot";
	if (reason)
		refuse(self, batch, row, nth, given, reason);

	size_t width =
	    ascii && value.ptr == given.ptr ? value.len : fx_measure(&self->plan->ruler, value);
	if (width > slot->width)
		refuse(self, batch, row, nth, value,
		    fx_format("takes %zu positions, and its field has %zu; "
		              "widen the field, or shorten the value with fxmap",
		        width, slot->width));

	size_t spare = slot->width == FX_NONE ? 0 : slot->width - width;
	size_t before = slot->right ? spare : 0;
	put_spaces(buf, slot->gap + before);
	fx_write_part(self->out, value);
	put_spaces(buf, spare - before);
}

static void
put_fixed(Encoder *encoder, const Batch *batch)
{
	Fixed *self = (Fixed *)encoder;

	fx_unescape_long_record(&self->record, batch);
	for (size_t row = 0; row < batch->nrows; row++) {
		bool ascii = fx_is_ascii(fx_rows(batch, row, row + 1));

		for (size_t nth = 0; nth < self->plan->nslots; nth++)
			put_slot(self, batch, row, nth, ascii);
		put_spaces(&self->out->buf, self->plan->tail);
		fx_append(&self->out->buf, self->eol);
		fx_drain(self->out);
	}
	fx_restore_long_record(&self->record);
}

static void
finish_fixed(Encoder *encoder)
{
	free(encoder);
}

/* A width without a name goes with the column in the same place. */
static size_t
find_column(const Layout *layout, const Field *field, Header header)
{
	if (field->name.len > 0)
		return fx_column(header, field->name);
	if (layout->names.ncols != header.ncols)
		fx_usage("-w gives %zu width%s for %zu column%s; name them, as in id:4,name:12",
		    layout->names.ncols, fx_plural(layout->names.ncols), header.ncols,
		    fx_plural(header.ncols));
	return field->column;
}

Encoder *
fx_write_fixed(Writer *out, Header header, const WriteOptions *options)
{
	FixedPlan *plan = options->plan;
	Fixed *self = fx_alloc(1, sizeof *self + plan->nslots * sizeof *self->cols);

	*self = (Fixed){ { put_fixed, finish_fixed }, out, plan, header,
		options->eol.ptr ? options->eol : FX_TEXT("\n"), {} };
	for (size_t nth = 0; nth < plan->nslots; nth++)
		self->cols[nth] = find_column(plan->layout, plan->slots[nth].field, header);
	return &self->encoder;
}
