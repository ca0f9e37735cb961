/* Loads a layout, and chooses the reader that follows it. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "format/layout/readers.h"

enum { LARGEST_LAYOUT = 4 << 20 };

static Buffer
read_layout_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		fx_die_errno("%s", path);

	Source source = fx_source(fd, path);
	Window window = { .source = &source };
	while (fx_window_fill(&window))
		if (window.buf.len > LARGEST_LAYOUT)
			fx_usage(
			    "%s: a layout can have at most %d MiB", path, LARGEST_LAYOUT >> 20);
	close(fd);
	return window.buf;
}

void
fx_load_layout(ReadOptions *options)
{
	Layout *layout = options->layout = fx_alloc(1, sizeof *layout);
	layout->blocks = fx_alloc(0, sizeof(Block));
	if (options->widths) {
		layout->top = (Place){ .path = "-w", .line = fx_text(options->widths) };
		fx_parse_widths(layout);
	} else {
		layout->top =
		    (Place){ .path = options->layout_path, .number = 1, .line = FX_TEXT("") };
		layout->text = read_layout_file(options->layout_path);
		fx_parse_layout(layout, options);
	}
	fx_resolve_layout(layout);
	if (layout->format != FX_READ_ANY)
		options->format = layout->format;
}

static Reader *
open_reader(const Member *member, const ReadOptions *options, Explainer *explainer)
{
	const Layout *layout = options->layout;
	const char *path = member->source->name;

	if (!fx_is_positional(layout->format))
		return fx_read_checked(fx_open_format(member, options), path, layout, explainer);
	if (options->format != layout->format)
		fx_usage("-f does not apply to fixed-width files and reports");
	if (!layout->flat || explainer)
		return fx_read_blocks(member, options, explainer);
	return fx_read_checked(
	    fx_clean(fx_read_flat(member, options), options, nullptr), path, layout, nullptr);
}

Reader *
fx_read_layout(const Member *member, const ReadOptions *options)
{
	return open_reader(member, options, nullptr);
}

Text
fx_layout_block(const Reader *reader, size_t row)
{
	return ((const LayoutReader *)reader)->block(reader, row)->name;
}

void
fx_explain(const Member *member, const ReadOptions *options, Writer *out)
{
	Explainer explainer = fx_explainer(out, options->layout);
	Reader *reader = open_reader(member, options, &explainer);
	uint64_t nrecords = 0;

	for (Batch batch; fx_read(reader, &batch);)
		for (size_t row = 0; row < batch.nrows; row++)
			nrecords += batch.keep[row];
	reader->close(reader);
	fx_count_accepted(nrecords);
	fx_append_visible(&out->buf, fx_text(member->source->name));
	fx_appendf(&out->buf, ": %" PRIu64 " record%s, %" PRIu64 " fault%s\n", nrecords,
	    fx_plural(nrecords), explainer.nfaults, fx_plural(explainer.nfaults));
	free(explainer.marks.ptr);
}
