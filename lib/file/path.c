#include "file/path.h"

#include <fnmatch.h>
#include <pthread.h>
#include <strings.h>

#include "file/internal.h"

PathParts
fx_path_parts(Text path)
{
	const char *slash = memrchr(path.ptr, '/', path.len);
	size_t start = slash ? (size_t)(slash + 1 - path.ptr) : 0;
	Text name = fx_slice(path, start, path.len);
	const char *dot = memrchr(name.ptr, '.', name.len);
	size_t stem_len = dot && dot > name.ptr ? (size_t)(dot - name.ptr) : name.len;

	return (PathParts){
		.dir = slash ? fx_slice(path, 0, fx_max(start - 1, 1)) : FX_TEXT("."),
		.name = name,
		.stem = fx_slice(name, 0, stem_len),
		.ext = fx_slice(name, fx_min(stem_len + 1, name.len), name.len),
	};
}

char *
fx_folder_of(const char *path)
{
	return fx_string(fx_path_parts(fx_text(path)).dir);
}

bool
fx_has_suffix(Text path, const char *suffix)
{
	size_t len = strlen(suffix);

	return path.len >= len && strncasecmp(path.ptr + path.len - len, suffix, len) == 0;
}

Text
fx_without_compression(Text path)
{
	static const char *const suffixes[] = { ".gz", ".zst", ".xz", ".bz2" };

	for (size_t i = 0; i < FX_COUNT(suffixes); i++)
		if (fx_has_suffix(path, suffixes[i]))
			return fx_slice(path, 0, path.len - strlen(suffixes[i]));
	return path;
}

char *
fx_join_path(const char *dir, const char *name)
{
	bool separated = !*dir || fx_ends(fx_text(dir), FX_TEXT("/"));

	return fx_format("%s%s%s", dir, separated ? "" : "/", name);
}

char *
fx_numbered_name(const char *name, unsigned n)
{
	Text stem = fx_path_parts(fx_without_compression(fx_text(name))).stem;
	const char *rest = stem.ptr + stem.len;

	if (n <= 1)
		return fx_string(fx_text(name));
	return fx_format("%.*s_%u%s", (int)(rest - name), name, n, rest);
}

static locale_t utf8_locale;

static void
load_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

locale_t
fx_utf8_locale(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_utf8_locale);
	return utf8_locale;
}

static bool
is_ascii(const char *text)
{
	while (*text && !(*text & 0x80))
		text++;
	return !*text;
}

bool
fx_glob_matches(const char *glob, const char *name)
{
	bool ascii = is_ascii(glob) && is_ascii(name); /* then the C locale is far quicker */
	locale_t before = uselocale(ascii ? (locale_t)0 : fx_utf8_locale());
	bool matches = fnmatch(glob, name, FNM_CASEFOLD) == 0;

	uselocale(before);
	return matches;
}

bool
fx_is_hidden_or_temporary(const char *name)
{
	static const char *const suffixes[] = { "~", ".tmp", ".temp", ".part", ".partial",
		".filepart", ".crdownload", ".swp" };
	Text text = fx_text(name);

	for (size_t i = 0; i < FX_COUNT(suffixes); i++)
		if (fx_has_suffix(text, suffixes[i]))
			return true;
	return *name == '.' || fx_starts(text, FX_TEXT("~$"));
}

Text
fx_path_value(const Batch *batch, size_t row, size_t col)
{
	Text path = fx_value(batch, row, col);

	if (path.len == 0 || memchr(path.ptr, '\0', path.len))
		fx_die_at(fx_origin(batch, row), "%s is not a path", fx_show(path));
	return path;
}
