/*
 * Reading. Each format turns a file into a Reader. A format rejects the records that it cannot
 * read (fx_reject, fx_reject_at) and may clear `keep` on rows that are no records.
 */
#ifndef FX_READ_H
#define FX_READ_H

#include "file/input.h"
#include "stream/frame.h"

typedef enum {
	FX_READ_ANY, /* go by the extension */
	FX_READ_CSV,
	FX_READ_TSV,
	FX_READ_XML,
	FX_READ_JSON,
	FX_READ_JSONL,
	FX_READ_XLSX,
	FX_READ_LINES,
	FX_READ_FX,
	FX_READ_FIXED,
	FX_READ_REPORT,
} ReadFormat;

typedef struct Layout Layout;

/* What fxread's options say, from the command line or a layout. Start with fx_read_defaults. */
typedef struct {
	ReadFormat format;
	InputOptions input;
	Text separator; /* NULL: find it */
	char quote, escape;
	bool no_header;
	const char *names;
	uint64_t skip, footer;
	const char *until, *begins, *matches;
	bool trim, lenient;
	Text *nulls;
	size_t nnulls;
	const char *sheet, *row;

	const char *layout_path, *widths;
	Layout *layout; /* made from either */
	bool describe, explain;

	const char *columns, *with;
	bool unite, paths;
} ReadOptions;

enum { FX_OPT_NULL = FX_OPT_FIRST }; /* the one of them that may be repeated */

extern const Option fx_read_options[];

ReadOptions fx_read_defaults(void);
void fx_set_read_option(ReadOptions *, int key, const char *arg); /* arg must last */

/* The reader of the format that the options, or else the member's name, call for. */
Reader *fx_open_format(const Member *, const ReadOptions *);

ReadFormat fx_member_format(const Member *, const ReadOptions *);

static inline bool
fx_spells_null(const ReadOptions *options, Text value)
{
	for (size_t i = 0; i < options->nnulls; i++)
		if (fx_equal(value, options->nulls[i]))
			return true;
	return false;
}

/* Applies --trim and --null. A value that was quoted is never NULL, if `was_quoted` can tell. */
typedef bool WasQuoted(Reader *, size_t row, size_t col);
Reader *fx_clean(Reader *, const ReadOptions *, WasQuoted *);

Reader *fx_read_delimited(const Member *, const ReadOptions *);
Reader *fx_read_lines(const Member *, const ReadOptions *);
Reader *fx_read_xml(const Member *, const ReadOptions *);
Reader *fx_read_json(const Member *, const ReadOptions *);
Reader *fx_read_jsonl(const Member *, const ReadOptions *);
Reader *fx_read_xlsx(const Member *, const ReadOptions *);

#endif
