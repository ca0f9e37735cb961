/* Reading keys from a command's arguments. key_encode.c does the rest. */
#include <stdlib.h>

#include "value/key.h"

#define KEY_FORM "a key is COL[:num|:text|:date=FORMAT][:desc]"

static bool
cut_end(Text *text, Text end)
{
	if (!fx_ends(*text, end))
		return false;
	text->len -= end.len;
	return true;
}

const char *
fx_set_key_type(Key *key, Text suffix)
{
	const Text with_format = FX_TEXT(":date=");
	Text type = fx_trim(suffix);
	const char *reason;

	key->descending = cut_end(&type, FX_TEXT(":desc"));
	if (!key->descending)
		cut_end(&type, FX_TEXT(":asc"));
	if (fx_equal(type, FX_TEXT(":num"))) {
		key->type = FX_KEY_NUMBER;
	} else if (fx_equal(type, FX_TEXT(":text"))) {
		key->type = FX_KEY_TEXT;
	} else if (fx_equal(type, FX_TEXT(":date"))) {
		key->type = FX_KEY_DATE;
	} else if (fx_starts(type, with_format)) {
		Text format = fx_slice(type, with_format.len, type.len);

		key->type = FX_KEY_DATE;
		if (!(key->format = fx_date_format(format, FX_FOR_READING, &reason)))
			return key->message =
			           fx_format("the format %s %s", fx_show(format), reason);
	} else if (type.len > 0) {
		return key->message = fx_format("cannot order by %s; " KEY_FORM, fx_show(suffix));
	}
	return nullptr;
}

/* A name may hold colons too: the longest start of the key that names a column is the name. */
static size_t
name_length(Header header, Text spec)
{
	const char *closing = *spec.ptr == '[' ? memchr(spec.ptr, ']', spec.len) : nullptr;
	size_t len = spec.len;

	for (const char *colon; fx_find_column(header, fx_slice(spec, 0, len)) == FX_NONE &&
	                        (colon = memrchr(spec.ptr, ':', len));) {
		if (closing && colon < closing)
			break;
		len = (size_t)(colon - spec.ptr);
	}
	return len;
}

static Key
parse_key(Header header, Text spec)
{
	size_t len = spec.len > 0 ? name_length(header, spec) : 0;
	Key key = { .name = fx_slice(spec, 0, len) };

	if (len == 0)
		fx_usage("the key %s names no column; " KEY_FORM, fx_show(spec));
	if (fx_find_column(header, key.name) == FX_NONE && spec.ptr[0] == '[' &&
	    spec.ptr[len - 1] == ']')
		key.name = fx_slice(spec, 1, len - 1);
	key.col = fx_column(header, key.name);

	const char *wrong = fx_set_key_type(&key, fx_slice(spec, len, spec.len));
	if (wrong && header.ncols > 0) /* else there is no telling where the name ends */
		fx_usage("%s: %s", fx_show(key.name), wrong);
	return key;
}

/* A comma parts two keys, unless it is in a name or may be in a format. */
static size_t
key_length(Header header, Text list)
{
	const char *closing =
	    fx_starts(list, FX_TEXT("[")) ? memchr(list.ptr, ']', list.len) : nullptr;
	const char *from = closing ? closing : list.ptr;
	const char *comma = memchr(from, ',', list.len - (size_t)(from - list.ptr));
	size_t len = comma ? (size_t)(comma - list.ptr) : list.len;

	if (!comma || memmem(list.ptr, len, ":date=", strlen(":date=")))
		return list.len;

	Text name = fx_slice(list, 0, name_length(header, list));
	return name.len > len && fx_find_column(header, name) != FX_NONE ? list.len : len;
}

Keys
fx_keys(Header header, char *const *arguments, size_t count)
{
	Keys keys = {};
	size_t cap = 0;

	for (size_t i = 0; i < count; i++) {
		for (Text list = fx_text(arguments[i]);;) {
			size_t len = key_length(header, list);

			keys.at = fx_grow(keys.at, &cap, keys.count + 1, sizeof *keys.at);
			keys.at[keys.count++] = parse_key(header, fx_slice(list, 0, len));
			if (len == list.len)
				break;
			list = fx_trim(fx_slice(list, len + 1, list.len));
		}
	}
	return keys;
}

void
fx_free_key(Key *key)
{
	fx_free_date_format(key->format);
	free(key->first_shown);
	free(key->patterns);
	free(key->message);
}

void
fx_free_keys(Keys *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		fx_free_key(keys->at + i);
	free(keys->at);
	free(keys->rows);
	free(keys->encoded.ptr);
}
