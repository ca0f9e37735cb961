#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "file/gzip.h"
#include "file/internal.h"
#include "stream/command.h"

typedef struct {
	Source source;
	Window in;
	bool in_member;
	struct inflate_state state;
} Gunzip;

[[noreturn]] static void
refuse(const Gunzip *gunzip, const char *flaw)
{
	fx_die("%s: the gzip data %s", gunzip->source.name, flaw);
}

/* The next bytes, without using them. */
static const uint8_t *
need(Gunzip *gunzip, size_t len)
{
	while (fx_window_rest(&gunzip->in).len < len)
		if (!fx_window_fill(&gunzip->in))
			refuse(gunzip, "is cut short");
	return (const uint8_t *)fx_window_rest(&gunzip->in).ptr;
}

static const uint8_t *
take(Gunzip *gunzip, size_t len)
{
	const uint8_t *bytes = need(gunzip, len);

	gunzip->in.start += len;
	return bytes;
}

/* RFC 1952. ISA-L's own reading of a header goes wrong when that comes in pieces. */
static void
skip_header(Gunzip *gunzip)
{
	enum { FIXED_BYTES = 10, CRC = 2, EXTRA = 4, NAME = 8, COMMENT = 16, RESERVED = 0xE0 };

	if (memcmp(need(gunzip, 2), "\x1F\x8B", 2) != 0)
		refuse(gunzip, "is followed by something else");

	const uint8_t *header = take(gunzip, FIXED_BYTES);
	uint8_t flags = header[3];
	if (header[2] != 8 || flags & RESERVED)
		refuse(gunzip, "is damaged");
	if (flags & EXTRA) {
		const uint8_t *len = take(gunzip, 2);

		take(gunzip, len[0] + 256U * len[1]);
	}
	for (int string = NAME; string <= COMMENT; string *= 2)
		while (flags & string && *take(gunzip, 1) != 0)
			continue;
	if (flags & CRC)
		take(gunzip, 2);
}

/* False at the end, up to which tapes and some transfers pad with zeros. */
static bool
begin_member(Gunzip *gunzip)
{
	for (;; gunzip->in.start++) {
		if (fx_window_rest(&gunzip->in).len == 0 && !fx_window_fill(&gunzip->in))
			return false;
		if (*fx_window_rest(&gunzip->in).ptr != 0)
			break;
	}
	skip_header(gunzip);
	isal_inflate_init(&gunzip->state);
	gunzip->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
	return gunzip->in_member = true;
}

static size_t
inflate_some(Gunzip *gunzip, char *to, size_t room)
{
	struct inflate_state *state = &gunzip->state;
	Text rest = fx_window_rest(&gunzip->in);

	state->next_in = (uint8_t *)rest.ptr;
	state->avail_in = (uint32_t)rest.len;
	state->next_out = (uint8_t *)to;
	state->avail_out = (uint32_t)fx_min(room, INT32_MAX);

	int result = isal_inflate(state);
	if (result != ISAL_DECOMP_OK)
		refuse(gunzip, result == ISAL_INCORRECT_CHECKSUM
		                   ? "is damaged: its checksum is wrong"
		                   : "is damaged");
	gunzip->in.start += rest.len - state->avail_in;
	gunzip->in_member = state->block_state != ISAL_BLOCK_FINISH;
	return (size_t)((char *)state->next_out - to);
}

static size_t
read_inflated(Source *source, char *to, size_t room)
{
	Gunzip *gunzip = (Gunzip *)source;

	while (gunzip->in_member || begin_member(gunzip)) {
		size_t len = inflate_some(gunzip, to, room);

		if (len > 0)
			return len;
		if (gunzip->in_member && !fx_window_fill(&gunzip->in))
			refuse(gunzip, "is cut short");
	}
	return 0;
}

Source *
fx_gunzip_open(Source *from)
{
	Gunzip *gunzip = fx_resize(nullptr, 1, sizeof *gunzip); /* the state is large to clear */

	gunzip->source = fx_source_over(from, read_inflated);
	gunzip->in = (Window){ .source = from };
	gunzip->in_member = false;
	return &gunzip->source;
}

void
fx_gunzip_close(Source *source)
{
	free(((Gunzip *)source)->in.buf.ptr);
	free(source);
}
