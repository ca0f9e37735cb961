#include <stdlib.h>

#include "format/markup.h"
#include "format/numbers.h"

enum { GROWTH = sizeof "\\u0000" - 1 }; /* the longest spelling of a byte */

const Escaping fx_xml_escaping = { { { '&', '<', '>', '\\' }, ' ' },
	{
	    ['&'] = FX_SPELLING("&amp;"),
	    ['<'] = FX_SPELLING("&lt;"),
	    ['>'] = FX_SPELLING("&gt;"),
	    ['\\'] = FX_SPELLING("\\"),
	    ['\t'] = FX_SPELLING("\t"),
	    ['\n'] = FX_SPELLING("\n"),
	    ['\r'] = FX_SPELLING("&#13;"), /* a parser would turn a bare one to LF */
	} };

/* A column. Its joint is all the markup between the value before it and its own. */
struct Slot {
	uint32_t col;
	uint32_t joint, joint_len;
	uint32_t open_len, close_len;
	Text null;
	bool number;
};

void
fx_markup_text(Markup *markup, Text text)
{
	fx_append(&markup->pieces, text);
}

void
fx_markup_column(Markup *markup, size_t col, Tags tags)
{
	fx_select_column(&markup->order, col);
	fx_markup_text(markup, tags.open);
	markup->slots =
	    fx_grow(markup->slots, &markup->cap, markup->nslots + 1, sizeof *markup->slots);
	markup->slots[markup->nslots++] = (struct Slot){ (uint32_t)col, (uint32_t)markup->joint,
		(uint32_t)(markup->pieces.len - markup->joint), (uint32_t)tags.open.len,
		(uint32_t)tags.close.len, fx_arena_copy(&markup->nulls, tags.null), tags.number };
	markup->joint = markup->pieces.len;
	fx_markup_text(markup, tags.close);
}

void
fx_free_markup(Markup *markup)
{
	free(markup->slots);
	fx_free_selection(&markup->order);
	free(markup->pieces.ptr);
	fx_arena_free(&markup->nulls);
}

static inline char *
put_spelling(char *to, const Spelling *spelling)
{
	memcpy(to, spelling, sizeof *spelling);
	return to + spelling->len;
}

void
fx_append_spelled(Buffer *buf, const Escaping *escaping, Text value)
{
	char *to = fx_reserve(buf, GROWTH * value.len);

	for (size_t at = 0; at < value.len; at++) {
		uint8_t byte = (uint8_t)value.ptr[at];

		if (byte < FX_COUNT(escaping->spellings) && escaping->spellings[byte].len > 0)
			to = put_spelling(to, &escaping->spellings[byte]);
		else
			*to++ = (char)byte;
	}
	buf->len = (size_t)(to - buf->ptr);
}

/* Stream text, and the offsets of its special bytes from some place on. */
typedef struct {
	const char *bytes;
	const uint32_t *next;
} Stops;

/* The end of the text is one too. They last until the next call. */
static Stops
find_stops(const Escaping *escaping, Text text)
{
	static thread_local uint32_t *found; /* shared, since thousands of files may be open */
	static thread_local size_t found_cap;

	found = fx_grow(found, &found_cap, text.len + FX_WORD + 1, sizeof *found);
	found[fx_scanner()->find(text, escaping->special, found)] = (uint32_t)text.len;
	return (Stops){ text.ptr, found };
}

/* Spells a field that is not NULL and ends at a stop. Returns that stop. */
static const uint32_t *
put_spelled(Buffer *buf, const Escaping *escaping, Text field, Stops stops)
{
	static const uint8_t meanings[128] = {
		['t'] = '\t', ['n'] = '\n', ['r'] = '\r', ['\\'] = '\\', ['x'] = '\0'
	};
	const char *from = field.ptr, *end = from + field.len;
	char *to = fx_reserve(buf, GROWTH * field.len);

	for (const char *stop; (stop = stops.bytes + *stops.next) < end; stops.next++) {
		bool escape = *stop == '\\';
		uint8_t code = (uint8_t)stop[escape];

		to = fx_copy(to, from, (size_t)(stop - from));
		to = put_spelling(to, &escaping->spellings[escape ? meanings[code] : code]);
		from = stop + 1 + escape + (code == 'x' ? 2 : 0);
		stops.next += code == '\\';
	}
	buf->len = (size_t)(fx_copy(to, from, (size_t)(end - from)) - buf->ptr);
	return stops.next;
}

/* A number, or NULL. Returns how much to leave off the markup that follows. */
static size_t
put_unspelled(Buffer *buf, const Markup *markup, const struct Slot *slot, const Batch *batch,
    size_t row, size_t col)
{
	if (slot->number && fx_trim(fx_value(batch, row, col)).len > 0) {
		fx_append_number(buf, markup->header, batch, row, col);
		return 0;
	}
	buf->len -= slot->open_len;
	fx_append(buf, slot->null);
	return slot->close_len;
}

/*
 * The batch has its columns in the order of the slots. The TAB or LF after each field is a stop, so
 * a field is plain if the next stop is its end. Returns the stops of the next row.
 */
static const uint32_t *
put_record(Buffer *buf, const Markup *markup, const Batch *batch, size_t row, const uint32_t *stops,
    size_t skip)
{
	const uint32_t *starts = batch->starts + row * batch->ncols;
	const char *bytes = batch->bytes, *pieces = markup->pieces.ptr;
	const struct Slot *slot = markup->slots;
	size_t ncols = batch->ncols, room = markup->pieces.len + starts[ncols] - starts[0];
	uint32_t base = batch->starts[0] + 1;
	char *to = fx_reserve(buf, room);

	for (size_t col = 0; col < ncols; col++, slot++, stops++) {
		Text field = { bytes + starts[col], starts[col + 1] - starts[col] - 1 };
		uint32_t end = starts[col + 1] - base;

		to = fx_copy(to, pieces + slot->joint + skip, slot->joint_len - skip);
		skip = 0;
		if (*stops == end && !slot->number) {
			to = fx_copy(to, field.ptr, field.len);
			continue;
		}
		buf->len = (size_t)(to - buf->ptr);
		if (slot->number || fx_is_null_field(field)) {
			skip = put_unspelled(buf, markup, slot, batch, row, col);
			while (*stops != end)
				stops++;
		} else {
			stops = put_spelled(
			    buf, markup->escaping, field, (Stops){ bytes + base - 1, stops });
		}
		to = fx_reserve(buf, room);
	}
	skip += markup->joint;
	buf->len = (size_t)(fx_copy(to, pieces + skip, markup->pieces.len - skip) - buf->ptr);
	return stops;
}

static void
write_long_record(Writer *out, const Markup *markup, const Batch *batch, size_t row, size_t skip)
{
	Text pieces = fx_contents(&markup->pieces);

	for (const struct Slot *slot = markup->slots; slot < markup->slots + markup->nslots;
	    slot++) {
		Text field = fx_field(batch, row, slot->col);

		fx_append(
		    &out->buf, fx_slice(pieces, slot->joint + skip, slot->joint + slot->joint_len));
		skip = 0;
		if (slot->number || fx_is_null_field(field)) {
			skip = put_unspelled(&out->buf, markup, slot, batch, row, slot->col);
			continue;
		}
		for (Text piece; (piece = fx_next_piece(&field)).len > 0;) {
			Stops stops = find_stops(markup->escaping, piece);

			if (*stops.next < piece.len) {
				put_spelled(&out->buf, markup->escaping, piece, stops);
				fx_drain(out);
			} else {
				fx_write(out, piece);
			}
		}
	}
	fx_append(&out->buf, fx_slice(pieces, markup->joint + skip, pieces.len));
}

void
fx_put_marked_up(Writer *out, Markup *markup, const Batch *batch)
{
	static thread_local Buffer moved; /* shared, since thousands of files may be open */
	static thread_local Index index;
	bool is_long = fx_is_long(batch);
	const uint32_t *stops = nullptr;
	Batch ordered = *batch;

	if (!is_long && batch->nrows > 0) {
		if (!fx_selects_all(&markup->order, batch->ncols))
			ordered = fx_select_batch(batch, &markup->order, &moved, &index);
		stops = find_stops(markup->escaping, fx_rows(&ordered, 0, batch->nrows)).next;
	}
	for (size_t row = 0; row < batch->nrows; row++) {
		if (is_long)
			write_long_record(out, markup, batch, row, markup->skip);
		else
			stops = put_record(&out->buf, markup, &ordered, row, stops, markup->skip);
		markup->skip = 0;
		fx_drain(out);
	}
}

int
fx_forbidden_in_xml(Text text)
{
	uint8_t byte = (uint8_t)*text.ptr;

	if (byte < ' ')
		return byte == '\t' || byte == '\n' || byte == '\r' ? -1 : byte;
	return fx_starts(text, FX_TEXT("\uFFFE"))   ? 0xFFFE
	       : fx_starts(text, FX_TEXT("\uFFFF")) ? 0xFFFF
	                                            : -1;
}
