/* Filling the page cache costs as much as making the bytes, so a second thread shares it. */
#include <errno.h>
#include <unistd.h>

#include "file/draft.h"
#include "stream/crew.h"
#include "table/budget.h"

enum {
	QUIET_BYTES = 4 << 20, /* less than this in all is not worth a thread */
	SMALLEST_PIECE = 16 << 10,
	PIECE_BYTES = 4 * FX_BLOCK,
	NPIECES = 16,
};

/* Each knows its place, so they may be written in any order. */
typedef struct {
	const Output *out;
	off_t offset;
	Buffer bytes;
	int error;
} Piece;

static Crew *crew;

/* Returns 0, or an errno. */
static int
write_at(int fd, Text text, off_t offset)
{
	for (size_t done = 0; done < text.len;) {
		ssize_t put = pwrite(fd, text.ptr + done, text.len - done, offset + (off_t)done);

		if (put >= 0)
			done += (size_t)put;
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

static void
write_piece(void *job, [[maybe_unused]] size_t worker)
{
	Piece *piece = job;

	piece->error = write_at(piece->out->fd, fx_contents(&piece->bytes), piece->offset);
}

static void
settle_piece(void)
{
	const Piece *piece = fx_crew_next(crew);

	if ((errno = piece->error))
		fx_die_errno("%s", piece->out->path);
}

static bool
is_worth_handing_over(Text text)
{
	static uint64_t total;

	return text.len >= SMALLEST_PIECE &&
	       (crew || ((total += text.len) >= QUIET_BYTES && fx_threads() > 1));
}

void
fx_write_behind(const Output *out, Text text)
{
	static Piece pieces[NPIECES];
	static size_t turn;

	if (!is_worth_handing_over(text)) {
		if ((errno = write_at(out->fd, text, (off_t)out->size)))
			fx_die_errno("%s", out->path);
		return;
	}
	if (!crew)
		crew = fx_crew(write_piece, 2, NPIECES);
	for (size_t at = 0; at < text.len; at += PIECE_BYTES) {
		Piece *piece = &pieces[turn++ % NPIECES];

		if (fx_crew_jobs(crew) == NPIECES)
			settle_piece();
		piece->out = out;
		piece->offset = (off_t)(out->size + at);
		piece->bytes.len = 0;
		fx_append(&piece->bytes, fx_slice(text, at, fx_min(at + PIECE_BYTES, text.len)));
		fx_crew_add(crew, piece);
	}
}

void
fx_catch_up(void)
{
	while (crew && fx_crew_jobs(crew) > 0)
		settle_piece();
}
