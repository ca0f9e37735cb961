/* Writing. Each format turns batches into the bytes of one file. */
#ifndef FX_WRITE_H
#define FX_WRITE_H

#include "stream/stream.h"

typedef struct FixedPlan FixedPlan;

typedef struct {
	Text separator; /* NULL: the format's own */
	Text eol;       /* likewise */
	Text null;      /* how NULL is spelled; NULL: the format's own way */
	bool no_header, quote_all;
	const char *encoding; /* NULL for UTF-8. The sink converts; a format only declares it. */
	const char *numbers;  /* columns */
	const char *root, *row, *sheet;
	const char **nests; /* each NAME:COLS */
	size_t nnests;
	const char *layout_path, *widths;
	FixedPlan *plan; /* made from either */
} WriteOptions;

/*
 * Each format embeds this first in its own encoder, which appends to a Writer and drains it.
 * Thousands may be open at once, one for each output file, so an idle one should hold little.
 */
typedef struct Encoder Encoder;
struct Encoder {
	void (*put)(Encoder *, const Batch *); /* every row: `keep` is not looked at */
	void (*finish)(Encoder *); /* ends the file, without a flush, and frees itself */
};

/* The header has at least one column. It and the options outlast the encoder. */
typedef Encoder *OpenEncoder(Writer *, Header, const WriteOptions *);

OpenEncoder fx_write_csv, fx_write_tsv, fx_write_excel_csv, fx_write_fx, fx_write_table,
    fx_write_fixed, fx_write_xml, fx_write_json, fx_write_jsonl, fx_write_xlsx;

#endif
