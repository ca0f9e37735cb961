/* The parts that sheets depend on. They are found through relationships, never by their names. */
#include <stdlib.h>

#include "format/xlsx/workbook.h"

enum { MOST_STYLES = 1 << 20 }; /* Excel stops at 65,490 */

static const char *
attribute(const char **attributes, const char *name)
{
	const char *value = fx_find_attribute(attributes, name);

	return value ? value : "";
}

static bool
is_true(const char *value)
{
	return strcmp(value, "1") == 0 || strcmp(value, "true") == 0;
}

static void
read_needed_part(Package package, const char *name, Part *part)
{
	if (!fx_read_part(package, name, part))
		fx_die("%s: the workbook cannot be read (it has no %s)", package.path, name);
}

/* Relationships. */

typedef struct {
	Part part;
	Text folder; /* of the part that they belong to, with its slash */
	char *workbook, *styles, *strings;
	Header sheet_ids;
	char **sheet_parts;
	size_t cap;
} Links;

static char *
resolve(Text folder, const char *target)
{
	if (*target == '/')
		return fx_string(fx_text(target + 1));
	for (; fx_starts(fx_text(target), FX_TEXT("../")) && folder.len > 0;
	    target += strlen("../"))
		for (folder.len--; folder.len > 0 && folder.ptr[folder.len - 1] != '/';)
			folder.len--;
	if (fx_starts(fx_text(target), FX_TEXT("./")))
		target += strlen("./");
	return fx_format("%.*s%s", (int)folder.len, folder.ptr, target);
}

static void
on_link(Part *part, [[maybe_unused]] const char *name, const char **attributes)
{
	Links *links = (Links *)part;
	Text type = fx_text(attribute(attributes, "Type"));
	char **slot = fx_ends(type, FX_TEXT("/officeDocument"))  ? &links->workbook
	              : fx_ends(type, FX_TEXT("/styles"))        ? &links->styles
	              : fx_ends(type, FX_TEXT("/sharedStrings")) ? &links->strings
	                                                         : nullptr;

	if (fx_ends(type, FX_TEXT("/worksheet"))) {
		size_t sheet =
		    fx_add_column(&links->sheet_ids, fx_text(attribute(attributes, "Id")));

		links->sheet_parts =
		    fx_grow(links->sheet_parts, &links->cap, sheet + 1, sizeof *slot);
		*(slot = &links->sheet_parts[sheet]) = nullptr;
	}
	if (slot && !*slot)
		*slot = resolve(links->folder, attribute(attributes, "Target"));
}

static Links
read_links(Package package, const char *owner)
{
	static const PartKind kind = { .start = on_link };
	const char *slash = strrchr(owner, '/'), *name = slash ? slash + 1 : owner;
	Links links = { .part.kind = &kind, .folder = { owner, (size_t)(name - owner) } };
	char *path = fx_format("%.*s_rels/%s.rels", (int)links.folder.len, owner, name);

	read_needed_part(package, path, &links.part);
	free(path);
	return links;
}

static void
free_links(Links *links)
{
	for (size_t sheet = 0; sheet < links->sheet_ids.ncols; sheet++)
		free(links->sheet_parts[sheet]);
	free(links->sheet_parts);
	fx_free_header(&links->sheet_ids);
	free(links->workbook);
	free(links->styles);
	free(links->strings);
}

/* The list of sheets. One that is only a chart has no link here, and is passed over. */

typedef struct {
	Part part;
	Workbook *book;
	const Links *links;
} Contents;

static void
on_contents(Part *part, const char *name, const char **attributes)
{
	Workbook *book = ((Contents *)part)->book;
	const Links *links = ((Contents *)part)->links;
	size_t link = fx_exact_column(links->sheet_ids, fx_text(attribute(attributes, "id")));

	if (strcmp(name, "workbookPr") == 0 && part->depth == 2)
		book->epoch_1904 = is_true(attribute(attributes, "date1904"));
	if (strcmp(name, "sheet") != 0 || link == FX_NONE)
		return;

	size_t sheet = fx_add_column(&book->sheet_names, fx_text(attribute(attributes, "name")));
	book->sheet_parts =
	    fx_grow(book->sheet_parts, &book->sheets_cap, sheet + 1, sizeof(char *));
	book->sheet_parts[sheet] = fx_string(fx_text(links->sheet_parts[link]));
}

/* Styles. The workbook's own number formats come before the styles that use them. */

typedef struct {
	Part part;
	Workbook *book;
	Header ids; /* of its own formats */
	CellFormat *formats;
	size_t cap;
	enum { ELSEWHERE, IN_FORMATS, IN_CELL_STYLES } within;
} Styles;

static void
on_style(Part *part, const char *name, const char **attributes)
{
	Styles *styles = (Styles *)part;
	Workbook *book = styles->book;
	const char *id = attribute(attributes, "numFmtId");

	if (part->depth == 2)
		styles->within = strcmp(name, "numFmts") == 0   ? IN_FORMATS
		                 : strcmp(name, "cellXfs") == 0 ? IN_CELL_STYLES
		                                                : ELSEWHERE;
	if (styles->within == IN_FORMATS && strcmp(name, "numFmt") == 0) {
		size_t own = fx_add_column(&styles->ids, fx_text(id));

		styles->formats =
		    fx_grow(styles->formats, &styles->cap, own + 1, sizeof(CellFormat));
		styles->formats[own] = fx_cell_format(fx_text(attribute(attributes, "formatCode")));
	} else if (styles->within == IN_CELL_STYLES && strcmp(name, "xf") == 0) {
		size_t own = fx_exact_column(styles->ids, fx_text(id));

		if (book->nformats == MOST_STYLES)
			fx_damaged(part, "more styles than the limit of %d", MOST_STYLES);
		book->formats = fx_grow(
		    book->formats, &book->formats_cap, book->nformats + 1, sizeof(CellFormat));
		book->formats[book->nformats] =
		    own == FX_NONE ? fx_built_in_format(fx_part_number(id)) : styles->formats[own];
		book->formats[book->nformats++].apostrophe =
		    is_true(attribute(attributes, "quotePrefix"));
	}
}

static void
read_styles(Workbook *book, const char *name)
{
	static const PartKind kind = { .start = on_style };
	Styles styles = { .part.kind = &kind, .book = book };

	read_needed_part(book->package, name, &styles.part);
	fx_free_header(&styles.ids);
	free(styles.formats);
}

/* Shared strings. */

typedef struct {
	Part part;
	SharedStrings strings;
} StringsPart;

static void
add_end(SharedStrings *strings, size_t end)
{
	if (strings->count == strings->cap)
		strings->ends =
		    fx_grow(strings->ends, &strings->cap, strings->count + 1, sizeof end);
	strings->ends[strings->count++] = end;
}

static void
on_string_start(Part *part, const char *name, [[maybe_unused]] const char **attributes)
{
	fx_collect_string(part, name);
}

static void
on_string_end(Part *part, const char *name)
{
	SharedStrings *strings = &((StringsPart *)part)->strings;

	if (strcmp(name, "si") != 0)
		return;
	fx_append_escaped(&strings->fields, fx_unescape_cell(&part->text));
	add_end(strings, strings->fields.len);
	part->text.len = 0;
	part->phonetic = false;
}

static Part *
spawn_strings(const Part *)
{
	return fx_alloc(1, sizeof(StringsPart));
}

static bool
merge_strings(Part *part, Part *guess)
{
	SharedStrings *strings = &((StringsPart *)part)->strings;
	const SharedStrings *more = &((StringsPart *)guess)->strings;

	for (size_t i = 0; i < more->count; i++)
		add_end(strings, strings->fields.len + more->ends[i]);
	fx_append(&strings->fields, fx_contents(&more->fields));
	return true;
}

static void
free_strings(SharedStrings *strings)
{
	free(strings->fields.ptr);
	free(strings->ends);
}

static void
discard_strings(Part *guess)
{
	free_strings(&((StringsPart *)guess)->strings);
	free(guess);
}

static SharedStrings
read_strings(Package package, const char *name)
{
	static const PartKind kind = { on_string_start, on_string_end, "si", 2, spawn_strings,
		merge_strings, discard_strings };
	StringsPart part = { .part.kind = &kind };

	/* Some programs link to strings that they never write. A cell that needs one is refused. */
	fx_read_part(package, name, &part.part);
	return part.strings;
}

Workbook
fx_open_workbook(Package package)
{
	static const PartKind kind = { .start = on_contents };
	Workbook book = { .package = package };
	Links top = read_links(package, "");

	if (!top.workbook)
		fx_die("%s: the workbook cannot be read (it has no list of sheets)", package.path);

	Links links = read_links(package, top.workbook);
	Contents contents = { .part.kind = &kind, .book = &book, .links = &links };

	read_needed_part(package, top.workbook, &contents.part);
	if (book.sheet_names.ncols == 0)
		fx_die("%s: the workbook has no worksheet", package.path);
	if (links.styles)
		read_styles(&book, links.styles);
	if (links.strings)
		book.strings = read_strings(package, links.strings);
	free_links(&links);
	free_links(&top);
	return book;
}

void
fx_free_workbook(Workbook *book)
{
	for (size_t sheet = 0; sheet < book->sheet_names.ncols; sheet++)
		free(book->sheet_parts[sheet]);
	free(book->sheet_parts);
	fx_free_header(&book->sheet_names);
	free(book->formats);
	free_strings(&book->strings);
}
