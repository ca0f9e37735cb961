/*
 * The record stream of fx-stream(5). On error these functions report, mark the output failed, and
 * exit. A *field* is text as it stands in the stream, for copying; a *value* is a field unescaped,
 * for looking at. Equal values have equal fields.
 */
#ifndef FX_STREAM_H
#define FX_STREAM_H

#include "stream/command.h"
#include "stream/io.h"

constexpr size_t FX_NONE = SIZE_MAX;
#define FX_NULL_FIELD FX_TEXT("\\N")

/* Columns. Names are values, and end in NUL. With no columns, there was no input. */

typedef struct {
	Text *names;
	size_t ncols;
	struct NameTable *table;
} Header;

/* Start with {}. The name is copied; if blank it becomes c3, and if taken, name_2. */
size_t fx_add_column(Header *, Text name);
Header fx_copy_header(Header);
void fx_free_header(Header *);

size_t fx_exact_column(Header, Text name); /* or FX_NONE */
size_t fx_find_column(Header, Text name);  /* exactly, else ignoring case, else FX_NONE */
size_t fx_column(Header, Text name);       /* else an error; 0 if there was no input */
size_t fx_column_in(Header, Text name, const char *source); /* an error names the source */

typedef struct {
	size_t *at;
	size_t count;
} Columns;

/* The items of a comma-separated list, trimmed; [a,b] is one item. False after the last. */
bool fx_next_item(Text *list, Text *item);
Columns fx_columns(Header, const char *list); /* none if there was no input */

/* Records. */

typedef struct Reader Reader;

/* Whole records of valid UTF-8, followed by FX_SLACK. They last until the next fx_read. */
typedef struct {
	Reader *reader; /* knows where each row came from; may be NULL */
	const char *bytes;
	const uint32_t *starts; /* an offset per field, row by row, then the end */
	bool *keep;             /* a flag per row; only the readers of lib/format clear any */
	size_t nrows, ncols;
	size_t nrejected;
	bool escaped;   /* whether any field may hold a backslash */
	Arena *scratch; /* lasts as long as the batch */
} Batch;

/* Where a record came from. */
typedef struct {
	Text path;
	uint64_t line;   /* physical, from 1 */
	uint64_t record; /* if not 0, the place is better told by this number and the text */
	Text text;       /* as it was, without its line end */
} Origin;

/* Where a reader's records go, and which of their columns. */
typedef struct {
	Writer *out;
	const struct Selection *selection;
} Outlet;

/* Each format embeds this first in its own reader. Rows are those of the latest batch. */
struct Reader {
	Header header;
	bool (*read)(Reader *, Batch *);
	Origin (*origin)(Reader *, size_t row);
	void (*close)(Reader *); /* frees the reader and its header, but not its Source */
	/*
	 * May be set before the first read. A reader that can do it faster then writes sound
	 * records there itself, in their turn, instead of handing them out.
	 */
	Outlet outlet;
};

Reader *fx_stream_in(void);         /* standard input, with a hint if that is raw CSV */
Reader *fx_stream_reader(Source *); /* both read the header at once */

Batch fx_no_rows(Reader *);

/* False at a successful end. A batch may have no rows. */
static inline bool
fx_read(Reader *reader, Batch *batch)
{
	return reader->read(reader, batch);
}

/* Fields `from` up to `to` of a row, with the TABs between them. */
static inline Text
fx_fields(const Batch *batch, size_t row, size_t from, size_t to)
{
	const uint32_t *starts = batch->starts + row * batch->ncols;

	return (Text){ batch->bytes + starts[from], starts[to] - starts[from] - 1 };
}

static inline Text
fx_field(const Batch *batch, size_t row, size_t col)
{
	return fx_fields(batch, row, col, col + 1);
}

/* Rows `from` up to `to`, each with its LF. */
static inline Text
fx_rows(const Batch *batch, size_t from, size_t to)
{
	uint32_t start = batch->starts[from * batch->ncols];

	return (Text){ batch->bytes + start, batch->starts[to * batch->ncols] - start };
}

static inline bool
fx_is_null_field(Text field)
{
	return field.len == 2 && field.ptr[0] == '\\' && field.ptr[1] == 'N';
}

/* For a record that has its LF and no index: takes its next field off it. */
static inline Text
fx_take_field(Text *text)
{
	const char *tab = memchr(text->ptr, '\t', text->len);
	Text field = { text->ptr, tab ? (size_t)(tab - text->ptr) : text->len - 1 };

	*text = fx_slice(*text, field.len + 1, text->len);
	return field;
}

Text fx_nth_field(Text record, size_t col); /* likewise; if it has too few, the last */
Text fx_unescape(Text field, Arena *);      /* the field itself if it holds no escape */

/*
 * So that no command holds a second copy of a long record, a field longer than FX_BLOCK is written
 * in pieces, with fx_drain after each. This takes the next one off a field: whole characters and
 * escapes, and none only at the end.
 */
Text fx_next_piece(Text *field);

/* Whether a batch may hold a record that is too long to copy. */
static inline bool
fx_is_long(const Batch *batch)
{
	return fx_rows(batch, 0, batch->nrows).len > 4 * FX_BLOCK;
}

static inline Text
fx_value(const Batch *batch, size_t row, size_t col)
{
	Text field = fx_field(batch, row, col);

	return batch->escaped ? fx_unescape(field, batch->scratch) : field;
}

/* Making records. Each field is put with a TAB after it, and fx_end_record turns the last to LF. */

Writer *fx_stream_out(Header); /* standard output, with the header put */
void fx_put_header(Buffer *, Header);
void fx_put_value(Buffer *, Text value);
void fx_append_escaped(Buffer *, Text value); /* part of a field: no TAB follows */

/* For TAB, LF, CR, NUL or backslash. Writes four bytes, and returns the end of the escape. */
static inline char *
fx_escape_byte(char *to, char byte)
{
	static const char codes[16] = {
		['\0'] = 'x', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\' % 16] = '\\'
	};

	memcpy(to, (char[]){ '\\', codes[byte & 15], '0', '0' }, 4);
	return to + (byte ? 2 : 4);
}

static inline void
fx_put_field(Buffer *buf, Text field)
{
	fx_append(buf, field);
	fx_append_byte(buf, '\t');
}

/* Faster than fx_put_field, for fields that FX_SLACK follows, such as those of a batch. */
static inline void
fx_put_fields(Buffer *buf, Text fields)
{
	*fx_copy(fx_reserve(buf, fields.len + 1), fields.ptr, fields.len) = '\t';
	buf->len += fields.len + 1;
}

/* The same, if their owner has no more use for them: long ones are released as they are copied. */
static inline void
fx_move_fields(Buffer *buf, Text fields)
{
	if (fields.len <= FX_BLOCK) {
		fx_put_fields(buf, fields);
	} else {
		fx_append_moved(buf, fields);
		fx_append_byte(buf, '\t');
	}
}

static inline void
fx_put_count(Buffer *buf, uint64_t count)
{
	fx_append_count(buf, count);
	fx_append_byte(buf, '\t');
}

static inline void
fx_end_record(Buffer *buf)
{
	buf->ptr[buf->len - 1] = '\n';
}

void fx_write_kept(Writer *, const Batch *); /* one copy per run of kept rows */

/* A way to rearrange columns, as runs of neighbours and constant fields. Start with {}. */
typedef struct Selection {
	struct Span {
		size_t from, to; /* columns; or bytes of the constants, each of which has its TAB */
		bool constant;
	} *spans;
	size_t nspans, cap;
	size_t ncols;                   /* that it makes */
	size_t *uses, nuses, most_uses; /* of each column: they bound a record's length */
	Buffer constants;
} Selection;

/* The fields of a span that is constant, without the last TAB. */
static inline Text
fx_span_constants(const Selection *selection, const struct Span *span)
{
	return fx_slice(fx_contents(&selection->constants), span->from, span->to - 1);
}

void fx_select_column(Selection *, size_t col);
void fx_select_constant(Selection *, Text field);
void fx_free_selection(Selection *);
bool fx_selects_all(const Selection *, size_t ncols);
/* The same, for records that have only the columns that it uses. It marks those in `used`. */
Selection fx_narrow_selection(const Selection *, bool *used);
void fx_put_selected(Buffer *, const Selection *, const Batch *);   /* a record per kept row */
void fx_write_selected(Writer *, const Selection *, const Batch *); /* likewise, and drains */

/* Follows -c `keep` or -x `drop`, either or both of which may be NULL. */
Columns fx_choose_columns(Header, const char *keep, const char *drop);
Header fx_select_columns(Selection *, Header, Columns); /* returns the resulting header */

/* Cuts lines of stream text into batches. Start with {}. */
typedef struct {
	Text text;
	size_t ncols;
	uint32_t *starts;
	bool *keep;
	size_t starts_cap, keep_cap;
	size_t nlines, line, field; /* the next line and its first field */
	size_t bad_byte;            /* the offset of the next one, or text.len */
	bool regular;               /* every line has ncols fields, as far as is known */
	bool escaped, foreign;
	Arena scratch;
} Index;

/* The batch for records that the program made itself. FX_SLACK must follow them. */
Batch fx_batch_of(Index *, Text records, size_t ncols, Reader *);
/* Likewise, for a record per row of another batch, whose origins and `keep` it takes over. */
Batch fx_batch_like(Index *, Text records, size_t ncols, const Batch *);
/* Likewise, for a selection of another batch, made in `space`. It uses up a record past FX_LONG. */
Batch fx_select_batch(const Batch *, const Selection *, Buffer *space, Index *);
void fx_free_index(Index *);

/*
 * For lines that may be bad: fx_index, then fx_take_sound and fx_take_flawed in turn until
 * line == nlines. `foreign` text was escaped by someone else. `header` is a line that no record
 * may repeat, or NULL.
 */
typedef struct {
	enum { FX_RAGGED, FX_NOT_UTF8, FX_BAD_ESCAPE, FX_REPEATED_HEADER } kind;
	Text text; /* the line, with its LF */
	size_t nfields;
	size_t col; /* of a bad byte */
} Flaw;

void fx_index(Index *, Text lines, size_t ncols, bool foreign);
Batch fx_take_sound(Index *, Text header, Reader *); /* no rows if the next line is flawed */
Flaw fx_take_flawed(Index *);
const char *fx_flaw_reason(Flaw, Header, const char *ragged_hint); /* lasts until the next call */

/* Bad records. Without --rejects, to reject one is fatal. */

Origin fx_origin(const Batch *, size_t row);
bool fx_rejecting(void);
void fx_reject(Batch *, size_t row, const char *fmt, ...) FX_PRINTF(3); /* clears keep[row] */
void fx_reject_at(Origin, const char *fmt, ...) FX_PRINTF(2);           /* one in no batch */
[[noreturn]] void fx_die_at(Origin, const char *fmt, ...) FX_PRINTF(2); /* even with --rejects */

/* Refuses to replace a file of rejects with other records, as --rejects X | fxwrite -o X would. */
void fx_spare_rejects(const char *file, Header replacement);

/* A command with --rejects counts the records that it did not reject: with none, it fails. */
void fx_count_accepted(uint64_t);
void fx_check_accepted(void); /* fx_finish does this; call it before a commit too */

/* Values as the cells of CSV. */

bool fx_needs_quotes(Text value, char separator);
void fx_append_doubling_quotes(Buffer *, Text value);

#endif
