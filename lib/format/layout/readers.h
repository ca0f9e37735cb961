/* The three readers that follow a layout. */
#ifndef FX_LAYOUT_READERS_H
#define FX_LAYOUT_READERS_H

#include "format/layout/explain.h"

/* Each reader from fx_read_layout embeds this first. */
typedef struct {
	Reader reader;
	const Block *(*block)(const Reader *, size_t row);
} LayoutReader;

/* Cuts every field of a flat layout, and checks none. */
Reader *fx_read_flat(const Member *, const ReadOptions *);

/* With an Explainer, these tell it of every line and every fault, and refuse nothing. */
Reader *fx_read_checked(Reader *inner, const char *path, const Layout *, Explainer *);
Reader *fx_read_blocks(const Member *, const ReadOptions *, Explainer *);

#endif
