/* Layouts, the language of fx-layout(5). On error these functions report and exit. */
#ifndef FX_LAYOUT_H
#define FX_LAYOUT_H

#include "format/read.h"
#include "format/write.h"

/*
 * Makes `layout` from layout_path or widths, and applies its format and option lines. Apply the
 * command line again afterwards, so that it wins.
 */
void fx_load_layout(ReadOptions *);

/* Reads by the options' layout. Its batches may have rows whose `keep` is clear. */
Reader *fx_read_layout(const Member *, const ReadOptions *);

/* The name of the block that made a row of the latest batch of a reader from fx_read_layout. */
Text fx_layout_block(const Reader *, size_t row);

/* Prints a layout that reads the member as it stands. */
void fx_describe(const Member *, const ReadOptions *, Writer *);

/* Prints the member with each line's block and fields marked. The options must have a layout. */
void fx_explain(const Member *, const ReadOptions *, Writer *);

/* Makes the `plan` that fx_write_fixed needs. Without an encoding, it takes the layout's. */
void fx_plan_fixed(WriteOptions *);

#endif
