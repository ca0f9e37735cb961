/* The output of --explain: each line of a file, with its block, its fields and its faults. */
#ifndef FX_LAYOUT_EXPLAIN_H
#define FX_LAYOUT_EXPLAIN_H

#include "format/layout/entry.h"

typedef struct {
	Writer *out;
	Header names;
	bool colour;
	int label_width;
	uint64_t since_ruler; /* lines */
	uint64_t line;        /* the latest that was shown */
	uint64_t nfaults;
	size_t nvalues; /* listed under that */
	Buffer marks;
} Explainer;

typedef enum {
	FX_FIRST_LINE, /* of the entry, */
	FX_LATER_LINE,
	FX_WRAPPED,
	FX_BLANK, /* and these have none */
	FX_PASSED_OVER,
	FX_UNCLAIMED,
} Role;

Explainer fx_explainer(Writer *, const Layout *);

/* The line is the latest that the entry has taken. */
void fx_explain_line(Explainer *, const Line *, const Entry *, Role);

/* For formats without positions: a record, then each of its values, then the end. */
void fx_explain_record(Explainer *, Origin);
void fx_explain_value(Explainer *, Text name, Text value);
void fx_explain_end(Explainer *);

void fx_explain_fault(Explainer *, uint64_t line, const char *fault); /* line 0: the whole file */

#endif
