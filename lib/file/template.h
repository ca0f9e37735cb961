/* Path templates: {column} stands for a value, and {{ and }} for braces. */
#ifndef FX_TEMPLATE_H
#define FX_TEMPLATE_H

#include "stream/stream.h"

typedef struct {
	Columns columns; /* one for each {column}, in order; with none, there is one path */
	Text *literals;  /* what stands before each, and after the last */
	Header header;
} Template;

/* A bad template or an unknown column is an error. The header must outlast the result. */
Template fx_template(const char *text, Header);

/*
 * Makes `path` the path for a row, with a NUL after its end. A value never adds or leaves a folder;
 * an empty one is an error. If the template has no columns, the batch may be NULL.
 */
void fx_expand_template(const Template *, const Batch *, size_t row, Buffer *path);

#endif
