/*
 * Keys: COL[:num|:text|:date[=FORMAT]][:desc]. A value is encoded so that the order of the bytes
 * is the order asked for, and no encoding begins another; so several keys compare as one text.
 */
#ifndef FX_KEY_H
#define FX_KEY_H

#include "stream/stream.h"
#include "value/date.h"

#define FX_KEY_HELP \
	"A KEY is COL[:num|:text|:date=FORMAT][:desc]. With no type, numbers order by\n" \
	"value and other text by its bytes; a mix is an error. Empty and NULL come last.\n"

typedef enum { FX_KEY_UNTYPED, FX_KEY_NUMBER, FX_KEY_TEXT, FX_KEY_DATE } KeyType;

/* How a column writes its ISO dates. Each part is 0 until one has been seen. */
typedef struct {
	size_t day_end; /* which spaces may push along */
	char separator; /* before a time */
	size_t zone_start;
	char zone[sizeof "+09:00"];
} IsoSpelling;

/* Start with { .name = ... }, which is for messages and must last. */
typedef struct {
	Text name;
	size_t col;
	KeyType type;
	DateFormat *format; /* NULL is ISO */
	bool descending;

	/* Without a type, the first value settles how the rest must look. */
	KeyType found;
	char *first_shown;
	IsoSpelling spelling;
	struct Pattern *patterns; /* that are known to be plain text */
	char *message;
} Key;

/* Takes what follows the column, such as ":num:desc". Returns what is wrong with it, or NULL. */
const char *fx_set_key_type(Key *, Text suffix);

/* Appends a value, which FX_SLACK must follow. Returns what is wrong with it, or NULL. */
const char *fx_encode_key(Key *, Text value, Buffer *);

void fx_free_key(Key *);

/* The whole encoding of empty and NULL, which come last in either direction. */
#define FX_BLANK_KEY '\xFF'

typedef struct {
	Key *at;
	size_t count;
	bool abridged; /* only the first FX_SURE_KEY bytes of a row's encoding need be right */

	Text *rows;
	size_t rows_cap;
	Buffer encoded;
} Keys;

/* From a command's arguments, which must last. A bad one is an error. */
Keys fx_keys(Header, char *const *arguments, size_t count);

enum { FX_SURE_KEY = FX_BLOCK / 8 };

/*
 * Text that orders each row by all its keys, until the next call; it may lie in the batch. FX_SLACK
 * follows each. A bad value is fatal.
 */
const Text *fx_encode_rows(Keys *, const Batch *);

/* A field's value; or, of long text, a start that is longer than FX_SURE_KEY. */
Text fx_abridged_value(const Key *, Text field, Arena *);

/* The same order, for records that were encoded before. It makes no copy of a long text. */
int fx_compare_records(Keys *, Text a, Text b);

void fx_free_keys(Keys *);

static inline bool
fx_is_text_key(const Key *key)
{
	return key->type == FX_KEY_TEXT || key->found == FX_KEY_TEXT;
}

static inline int
fx_compare_bytes(Text a, Text b)
{
	int order = memcmp(a.ptr, b.ptr, fx_min(a.len, b.len));

	return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

#endif
