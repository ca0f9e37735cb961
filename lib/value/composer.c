#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "value/composer.h"

static void
file_text(Composer *composer, Text text)
{
	for (size_t at = 0; at < text.len; at += FX_LONG_TEXT) {
		Text piece = fx_slice(text, at, fx_min(at + FX_LONG_TEXT, text.len));

		if (composer->filed == 0)
			composer->fd = fx_scratch_file();
		fx_scratch_write(composer->fd, piece);
		composer->filed += piece.len;
		fx_page_out_composed(composer);
	}
}

void
fx_compose_long(Composer *composer, Text part)
{
	file_text(composer, fx_contents(&composer->tail));
	composer->tail.len = 0;
	file_text(composer, part);
}

Text
fx_map_composed(Composer *composer)
{
	size_t len = fx_composed_len(composer);

	fx_compose_long(composer, (Text){ (char[FX_SLACK]){}, FX_SLACK });

	const char *bytes = fx_scratch_map(composer->fd, composer->filed);
	composer->mapped = fx_grow(
	    composer->mapped, &composer->cap, composer->nmapped + 1, sizeof *composer->mapped);
	composer->mapped[composer->nmapped++] = (Text){ bytes, composer->filed };
	composer->mapped_bytes += len;
	fx_drop_composed(composer);
	return (Text){ bytes, len };
}

void
fx_drop_composed(Composer *composer)
{
	if (composer->filed > 0)
		close(composer->fd);
	composer->filed = composer->tail.len = 0;
}

void
fx_page_out_composed(const Composer *composer)
{
	for (size_t i = 0; i < composer->nmapped; i++)
		fx_release_pages(composer->mapped[i]);
}

void
fx_forget_composed(Composer *composer)
{
	for (size_t i = 0; i < composer->nmapped; i++)
		munmap((char *)composer->mapped[i].ptr, composer->mapped[i].len);
	composer->nmapped = composer->mapped_bytes = 0;
}

void
fx_free_composer(Composer *composer)
{
	fx_drop_composed(composer);
	fx_forget_composed(composer);
	free(composer->tail.ptr);
	free(composer->mapped);
}
