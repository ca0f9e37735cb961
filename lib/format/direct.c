#include "format/direct.h"

uint64_t
fx_frame_position(const Framer *framer, const Member *member)
{
	return fx_member_offset(member) - fx_window_rest(&framer->window).len;
}

/* Sealing may add a byte that the file lacks, or drop one. */
static bool
mirrors_file(const Framer *framer, const Member *member)
{
	return member->plain && framer->window.source == member->source && !framer->sealed;
}

void
fx_write_verbatim(const Framer *framer, const Member *member, Text bytes, Writer *out)
{
	if (bytes.len < FX_BLOCK || out != fx_stdout() || !mirrors_file(framer, member) ||
	    !fx_member_lend(member,
	        fx_frame_position(framer, member) + (size_t)(bytes.ptr - framer->bytes), bytes.len))
		fx_write(out, bytes);
}

void
fx_write_converted(const Framer *framer, const Member *member, size_t from, size_t to, Writer *out)
{
	while (from < to) {
		Text calm = fx_frame_calm(framer, from, to);
		size_t start = (size_t)(calm.ptr - framer->bytes);

		fx_frame_write(framer, from, start, out);
		fx_write_verbatim(framer, member, calm, out);
		from = start + calm.len;
	}
}
