/*
 * An input is a stack of layers. The file is the lowest; each one above holds what the one below
 * had packed, as its first bytes showed. The top of the stack is plain, and is the member.
 */
#include "file/input.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file/ahead.h"
#include "file/encoding.h"
#include "file/gzip.h"
#include "file/internal.h"
#include "file/move.h"
#include "file/path.h"
#include "file/unpack.h"

enum {
	HEAD_BYTES = 8 << 10, /* so that a small file takes one read */
	MAX_LAYERS = 8,
	MAX_LISTED = 8, /* members, in a message */
};

typedef struct Layer Layer;
struct Layer {
	Source source; /* the head again, then the rest of `from` */
	Input *input;
	Layer *below;
	size_t depth;
	Packed packed;
	bool chosen; /* by --member, or there is nothing to choose from yet */
	bool ended;

	/* How the layer above is drawn from this one. */
	Packing packing;
	Source *gunzip;
	Unpacker *unpacker;
	int spool; /* a copy of a zip, or -1 */

	size_t head_len, head_used;
	char head[HEAD_BYTES];
};

struct Input {
	Source source; /* the file, counted and watched for changes */
	Source descriptor;
	InputOptions options;
	bool is_stdin;
	bool whole; /* a regular file, read from its start */
	bool lent;
	struct stat opened;
	_Atomic uint64_t position;
	uint64_t unpacked[MAX_LAYERS]; /* bytes at each depth */
	uint64_t nmembers, nlisted;
	Buffer listed; /* the members that --member did not choose */
	Layer *top;
	Source *decoder, *ahead;
	bool started;
};

static void
check_unchanged(const Input *input)
{
	struct stat now;

	if (!S_ISREG(input->opened.st_mode) || input->opened.st_size == 0)
		return;
	if (input->lent)
		fx_await_loans();
	if (fstat(input->source.fd, &now) < 0)
		fx_die_errno("%s", input->source.name);
	if (!fx_same_version(&now, &input->opened))
		fx_die("%s: the file changed while it was being read", input->source.name);
}

/* Files in /proc claim to be empty. Any other is not followed past the size that it had. */
static size_t
read_file(Source *source, char *to, size_t room)
{
	Input *input = (Input *)source;
	uint64_t size = (uint64_t)input->opened.st_size;

	if (input->whole)
		room = fx_min(room, size - input->position);

	size_t len = room > 0 ? input->descriptor.read(&input->descriptor, to, room) : 0;
	input->position += len;
	if (len == 0)
		check_unchanged(input);
	return len;
}

static size_t
read_beneath(Layer *layer, char *to, size_t room)
{
	Input *input = layer->input;
	Source *from = layer->packed.source;
	size_t len = layer->ended ? 0 : from->read(from, to, room);

	layer->ended = len == 0;
	input->unpacked[layer->depth] += len;
	if (layer->below)
		fx_check_expansion(
		    input->source.name, input->position, input->unpacked[layer->depth]);
	return len;
}

static size_t
read_layer(Source *source, char *to, size_t room)
{
	Layer *layer = (Layer *)source;
	size_t len = fx_min(room, layer->head_len - layer->head_used);

	memcpy(to, layer->head + layer->head_used, len);
	layer->head_used += len;
	if (len == room || (len > 0 && source->live))
		return len;
	return len + read_beneath(layer, to + len, room - len);
}

/* A live source may have no more to give for a long time, so a line of text settles it. */
static bool
head_tells(const Layer *layer)
{
	return layer->ended || layer->head_len >= FX_MAGIC_BYTES ||
	       (layer->source.live && (memchr(layer->head, '\n', layer->head_len) ||
	                                  memchr(layer->head, '\r', layer->head_len)));
}

static void
push(Input *input, Packed packed, bool chosen)
{
	Layer *layer = fx_resize(nullptr, 1, sizeof *layer);
	size_t depth = input->top ? input->top->depth + 1 : 0;

	if (depth == MAX_LAYERS)
		fx_die("%s: it is packed deeper than the limit of %d layers", input->source.name,
		    MAX_LAYERS);
	memset(layer, 0, offsetof(Layer, head));
	layer->source = *packed.source;
	layer->source.read = read_layer;
	layer->input = input;
	layer->below = input->top;
	layer->depth = depth;
	layer->packed = packed;
	layer->chosen = chosen;
	layer->spool = -1;
	input->top = layer;
	while (!head_tells(layer))
		layer->head_len += read_beneath(
		    layer, layer->head + layer->head_len, HEAD_BYTES - layer->head_len);
	if (layer->head_len == 0)
		fx_die("%s: the file is empty", layer->source.name);
	layer->packing = fx_packing((Text){ layer->head, layer->head_len }, layer->source.name);
}

static void
pop(Input *input)
{
	Layer *layer = input->top;

	if (layer->gunzip)
		fx_gunzip_close(layer->gunzip);
	if (layer->unpacker)
		fx_unpack_close(layer->unpacker);
	if (layer->spool >= 0)
		close(layer->spool);
	input->top = layer->below;
	free(layer);
}

/* Reads to the end, into a scratch file unless that is -1. */
static int
drain(Source *source, int scratch)
{
	char *block = fx_block();

	for (size_t len; (len = source->read(source, block, FX_BLOCK)) > 0;)
		if (scratch >= 0)
			fx_scratch_write(scratch, (Text){ block, len });
	free(block);
	return scratch;
}

/* A zip is read from its end, so it must be a file. The layer is left to read that file too. */
static int
zip_descriptor(Layer *layer)
{
	Input *input = layer->input;

	if (!layer->below && input->whole) {
		input->position = (uint64_t)input->opened.st_size;
		return input->source.fd;
	}
	if (layer->spool < 0)
		layer->spool = drain(&layer->source, fx_scratch_file());
	return layer->spool;
}

static bool
is_workbook(Layer *layer)
{
	return layer->packing == FX_ZIP && fx_is_workbook(zip_descriptor(layer), layer->source.name,
	                                       layer->input->options.member);
}

static const char *
last_part(const char *path)
{
	return fx_path_parts(fx_text(path)).name.ptr;
}

static bool
is_named_as_archive(const char *path)
{
	Text name = fx_without_compression(fx_text(path));

	return fx_has_suffix(name, ".zip") || fx_has_suffix(name, ".tar") ||
	       fx_has_suffix(name, ".tgz");
}

/* What a desktop adds to an archive unasked. */
static bool
is_litter(const char *path)
{
	const char *name = last_part(path);

	return *name == '.' || fx_starts(fx_text(name), FX_TEXT("~$")) ||
	       strcmp(name, "Thumbs.db") == 0 || strcmp(name, "desktop.ini") == 0;
}

static bool
is_chosen(const Layer *archive, const char *path)
{
	const char *glob = archive->input->options.member;

	if (glob && strcmp(glob, last_part(path)) == 0)
		return true;
	return !is_litter(path) && (!glob || archive->chosen || fx_glob_matches(glob, path) ||
	                               fx_glob_matches(glob, last_part(path)));
}

static void
list_passed_over(Input *input, const char *path)
{
	if (!is_litter(path) && input->nlisted++ <= MAX_LISTED)
		fx_appendf(&input->listed, "%s%s", input->nlisted == 1 ? "; it holds " : ", ",
		    input->nlisted > MAX_LISTED ? "..." : path);
}

/* Pushes the next member of the archive on top. */
static bool
push_member(Input *input)
{
	Layer *archive = input->top;

	for (Packed packed; fx_unpack_next(archive->unpacker, &packed);) {
		bool chosen = is_chosen(archive, packed.path);

		if (chosen || (is_named_as_archive(packed.path) && !is_litter(packed.path))) {
			push(input, packed, chosen);
			return true;
		}
		list_passed_over(input, packed.path);
	}
	return false;
}

static void
push_decompressed(Input *input)
{
	Layer *layer = input->top;
	Packed packed = layer->packed, inner;

	if (layer->packing == FX_GZIP) {
		packed.source = layer->gunzip = fx_gunzip_open(&layer->source);
	} else {
		layer->unpacker = fx_unpack(&layer->source, layer->packing);
		fx_unpack_next(layer->unpacker, &inner);
		packed.source = inner.source;
	}
	push(input, packed, layer->chosen);
}

/* Leaves the top layer for the next member of any archive beneath. Checksums come last: read on. */
static bool
move_on(Input *input)
{
	for (; input->top; pop(input)) {
		Layer *layer = input->top;

		if (layer->packing >= FX_TAR && layer->unpacker && push_member(input))
			return true;
		if (layer->below && !layer->ended)
			drain(&layer->source, -1);
	}
	return false;
}

/* Unpacks until the top layer is plain or a workbook. False if there are no more members. */
static bool
reach_member(Input *input)
{
	for (;;) {
		Layer *layer = input->top;

		if (layer->packing == FX_PLAIN || is_workbook(layer))
			return true;
		if (layer->packing < FX_TAR) {
			push_decompressed(input);
			continue;
		}
		layer->unpacker = layer->packing == FX_TAR
		                      ? fx_unpack(&layer->source, FX_TAR)
		                      : fx_unzip(zip_descriptor(layer), layer->source.name);
		if (!move_on(input))
			return false;
	}
}

static Member
open_member(Input *input)
{
	Layer *layer = input->top;
	Member member = { .source = &layer->source,
		.name = last_part(layer->packed.path),
		.workbook = layer->packing == FX_ZIP,
		.plain = !layer->below && input->whole,
		.size = layer->packed.size,
		.modified = layer->packed.modified };

	if (member.workbook) {
		layer->source = fx_source(zip_descriptor(layer), layer->source.name);
		member.plain = layer->ended = true;
		if (lseek(layer->source.fd, 0, SEEK_SET) < 0)
			fx_die_errno("%s", layer->source.name);
		return member;
	}
	if (input->options.encoding) {
		member.source = input->decoder =
		    fx_decode_open(member.source, input->options.encoding);
		member.plain = false;
	}
	if (input->decoder || layer->below)
		member.source = input->ahead = fx_ahead_open(member.source);
	return member;
}

static void
close_member(Input *input)
{
	if (input->ahead)
		fx_ahead_close(input->ahead);
	if (input->decoder)
		fx_decode_close(input->decoder);
	input->ahead = input->decoder = nullptr;
}

static Packed
describe_file(Input *input)
{
	bool regular = S_ISREG(input->opened.st_mode);

	return (Packed){ .source = &input->source,
		.path = input->is_stdin ? "" : input->source.name,
		.size = regular ? input->opened.st_size : -1,
		.modified = regular ? input->opened.st_mtime : -1 };
}

bool
fx_input_next(Input *input, Member *member)
{
	bool first = !input->started;
	const Layer *last = input->top;
	bool checked = last && !last->below && last->ended && last->packing == FX_PLAIN;

	close_member(input);
	input->started = true;
	if (first)
		push(input, describe_file(input), false);
	if ((first || move_on(input)) && reach_member(input)) {
		*member = open_member(input);
		input->nmembers++;
		return true;
	}
	if (input->nmembers == 0 && input->nlisted > 0)
		fx_die("%s: no member matches --member %s%s", input->source.name,
		    fx_show(fx_text(input->options.member)), input->listed.ptr);
	if (input->nmembers == 0)
		fx_die("%s: the archive holds no files", input->source.name);
	if (!checked)
		check_unchanged(input);
	return false;
}

uint64_t
fx_member_offset(const Member *member)
{
	return ((const Layer *)member->source)->input->position;
}

void
fx_member_seek(const Member *member, uint64_t offset)
{
	if (lseek(member->source->fd, (off_t)offset, SEEK_SET) < 0)
		fx_die_errno("%s", member->source->name);
	((Layer *)member->source)->input->position = offset;
}

bool
fx_member_lend(const Member *member, uint64_t offset, size_t len)
{
	Input *input = ((Layer *)member->source)->input;
	bool lent = fx_lend(&input->source, offset, len);

	input->lent |= lent;
	return lent;
}

Input *
fx_input_open(const char *path, InputOptions options)
{
	Input *input = fx_alloc(1, sizeof *input);
	bool is_stdin = !path || strcmp(path, "-") == 0;
	char *name = fx_string(fx_text(is_stdin ? "standard input" : path));
	int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0 || fstat(fd, &input->opened) < 0)
		fx_die_errno("%s", name);
	if (S_ISDIR(input->opened.st_mode))
		fx_die("%s: it is a folder; to read its files, use fxls FOLDER | fxread --paths",
		    name);
	if (!fx_needs_conversion(options.encoding))
		options.encoding = nullptr;
	input->options = options;
	input->is_stdin = is_stdin;
	input->whole = S_ISREG(input->opened.st_mode) && input->opened.st_size > 0 &&
	               (!is_stdin || lseek(fd, 0, SEEK_CUR) == 0);
	input->source = input->descriptor = fx_source(fd, name);
	input->source.read = read_file;
	return input;
}

uint64_t
fx_input_position(const Input *input)
{
	return input->position;
}

void
fx_input_close(Input *input)
{
	close_member(input);
	while (input->top)
		pop(input);
	if (!input->is_stdin)
		close(input->source.fd);
	free((char *)input->source.name);
	free(input->listed.ptr);
	free(input);
}

int
fx_member_seekable(const Member *member)
{
	int fd = member->plain ? fcntl(member->source->fd, F_DUPFD_CLOEXEC, 0)
	                       : drain(member->source, fx_scratch_file());

	if (fd < 0)
		fx_die_errno("%s", member->source->name);
	return fd;
}
