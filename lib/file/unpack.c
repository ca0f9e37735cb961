/*
 * libarchive is told the one format that the magic bytes show, since its own guesses take some
 * plain text for archives. Its warnings, such as a wrong CRC, are all errors here.
 */
#include "file/unpack.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file/internal.h"
#include "file/libarchive.h"

enum {
	TAR_BLOCK = 512,
	ALWAYS_UNPACKED = 256 << 20, /* bytes, however few they were stored in */
	DEFAULT_MAX_EXPANSION = 500,
};

struct Unpacker {
	Source member;
	const Libarchive *lib;
	struct archive *archive;
	struct archive_entry *entry;
	Packing packing;
	const char *name;
	char *member_name;
	Source *from; /* or NULL for a zip, which is read from fd */
	int fd;
	int64_t offset, size;
	uint64_t unpacked, nentries;
	char block[FX_BLOCK];
};

void
fx_check_expansion(const char *name, uint64_t stored, uint64_t unpacked)
{
	if (unpacked <= ALWAYS_UNPACKED)
		return;

	const char *setting = getenv("FX_MAX_EXPANSION");
	uint64_t limit = setting && *setting ? fx_parse_count("FX_MAX_EXPANSION", setting)
	                                     : DEFAULT_MAX_EXPANSION;
	if (limit > 0 && unpacked / limit > stored)
		fx_die("%s: it unpacks to more than the limit of %" PRIu64
		       " times its size (FX_MAX_EXPANSION; 0 is no limit)",
		    name, limit);
}

[[noreturn]] static void
refuse(const Unpacker *unpacker, const char *name, const char *cause)
{
	static const char *const kinds[] = { [FX_ZSTD] = "zstd data",
		[FX_XZ] = "xz data",
		[FX_BZIP2] = "bzip2 data",
		[FX_TAR] = "tar archive",
		[FX_ZIP] = "zip archive" };

	if (!cause)
		cause = fx_libarchive_error(unpacker->archive);
	fx_die("%s: the %s is damaged or cut short (%.*s)", name, kinds[unpacker->packing],
	    (int)strcspn(cause, "\n"), cause);
}

static la_ssize_t
supply(struct archive *, void *arg, const void **block)
{
	Unpacker *unpacker = arg;
	Source *from = unpacker->from;
	ssize_t len = from ? (ssize_t)from->read(from, unpacker->block, FX_BLOCK)
	                   : pread(unpacker->fd, unpacker->block, FX_BLOCK / 4, unpacker->offset);

	if (len < 0)
		fx_die_errno("%s", unpacker->name);
	unpacker->offset += len;
	*block = unpacker->block;
	return len;
}

static la_int64_t
seek(struct archive *, void *arg, la_int64_t offset, int whence)
{
	Unpacker *unpacker = arg;
	int64_t base = whence == SEEK_END   ? unpacker->size
	               : whence == SEEK_CUR ? unpacker->offset
	                                    : 0;

	if (ckd_add(&offset, base, offset) || offset < 0)
		return ARCHIVE_FATAL;
	return unpacker->offset = offset;
}

/* libarchive stops without a word at a stream whose first bytes are damaged. */
static void
check_all_used(Unpacker *unpacker)
{
	const void *block;

	if (unpacker->lib->archive_filter_bytes(unpacker->archive, -1) != unpacker->offset ||
	    supply(unpacker->archive, unpacker, &block) > 0)
		refuse(unpacker, unpacker->name, "something else follows it");
}

static size_t
read_member(Source *source, char *to, size_t room)
{
	Unpacker *unpacker = (Unpacker *)source;
	const Libarchive *lib = unpacker->lib;

	if (!unpacker->entry)
		return 0;
	if (lib->archive_entry_hardlink(unpacker->entry))
		fx_die("%s: it is only a link to another member; leave it out with --member",
		    source->name);
	if (lib->archive_entry_is_encrypted(unpacker->entry))
		fx_die("%s: it is encrypted; unzip it first", source->name);

	la_ssize_t len = lib->archive_read_data(unpacker->archive, to, room);
	if (len < 0)
		refuse(unpacker, source->name, nullptr);
	if (len == 0)
		unpacker->entry = nullptr;
	if (len == 0 && unpacker->packing < FX_TAR)
		check_all_used(unpacker);
	unpacker->unpacked += (uint64_t)len;
	if (unpacker->packing == FX_ZIP)
		fx_check_expansion(unpacker->name, (uint64_t)unpacker->size, unpacker->unpacked);
	return (size_t)len;
}

static bool
enable_format(const Libarchive *lib, struct archive *archive, Packing packing)
{
	switch (packing) {
	case FX_ZIP: /* by the directory at its end, so that a cut anywhere is seen */
		return lib->archive_read_support_format_zip_seekable(archive) == ARCHIVE_OK &&
		       lib->archive_read_set_seek_callback(archive, seek) == ARCHIVE_OK;
	case FX_TAR:
		return lib->archive_read_support_format_tar(archive) == ARCHIVE_OK &&
		       lib->archive_read_set_options(archive, "read_concatenated_archives") ==
		           ARCHIVE_OK;
	default:
		return (packing == FX_ZSTD ? lib->archive_read_support_filter_zstd
		           : packing == FX_XZ
		               ? lib->archive_read_support_filter_xz
		               : lib->archive_read_support_filter_bzip2)(archive) == ARCHIVE_OK &&
		       lib->archive_read_support_format_raw(archive) == ARCHIVE_OK &&
		       lib->archive_read_support_format_empty(archive) == ARCHIVE_OK;
	}
}

static Unpacker *
open_unpacker(Unpacker *unpacker, Packing packing, const char *name)
{
	const Libarchive *lib = unpacker->lib = fx_libarchive();

	unpacker->packing = packing;
	unpacker->name = name;
	if (!(unpacker->archive = lib->archive_read_new()))
		fx_die("out of memory");
	if (!enable_format(lib, unpacker->archive, packing))
		fx_die("%s: libarchive cannot read it: %s", name,
		    fx_libarchive_error(unpacker->archive));
	if (lib->archive_read_open(unpacker->archive, unpacker, nullptr, supply, nullptr) !=
	    ARCHIVE_OK)
		refuse(
		    unpacker, name, packing == FX_ZIP ? "its list of members is missing" : nullptr);
	return unpacker;
}

Unpacker *
fx_unpack(Source *from, Packing packing)
{
	Unpacker *unpacker = fx_alloc(1, sizeof *unpacker);

	unpacker->member = fx_source_over(from, read_member);
	unpacker->from = from;
	return open_unpacker(unpacker, packing, from->name);
}

Unpacker *
fx_unzip(int fd, const char *name)
{
	Unpacker *unpacker = fx_alloc(1, sizeof *unpacker);
	struct stat st;

	if (fstat(fd, &st) < 0)
		fx_die_errno("%s", name);
	unpacker->member = (Source){ .read = read_member, .fd = -1 };
	unpacker->fd = fd;
	unpacker->size = st.st_size;
	return open_unpacker(unpacker, FX_ZIP, name);
}

/* Old archives do not say how their names are encoded. What is not UTF-8 is spelled out. */
static const char *
name_member(Unpacker *unpacker)
{
	Text path = fx_text(unpacker->lib->archive_entry_pathname(unpacker->entry));
	Buffer name = {};

	while (fx_starts(path, FX_TEXT("./")) || fx_starts(path, FX_TEXT("/")))
		path = fx_slice(path, 1, path.len);
	fx_appendf(&name, "%s/", unpacker->name);

	size_t start = name.len;
	(fx_valid_utf8(path) == path.len ? fx_append : fx_append_visible)(&name, path);
	fx_append_byte(&name, '\0');
	free(unpacker->member_name);
	unpacker->member.name = unpacker->member_name = name.ptr;
	return name.ptr + start;
}

/*
 * libarchive drops a member whose place is given as another's, so the zip's own count is checked.
 */
static bool
has_seen_every_entry(Unpacker *unpacker)
{
	enum { END_BYTES = 22, COUNT_AT = 10 };
	size_t len = fx_min((size_t)unpacker->size, END_BYTES + UINT16_MAX);
	const uint8_t *tail = (const uint8_t *)unpacker->block;

	if (pread(unpacker->fd, unpacker->block, len, unpacker->size - (off_t)len) != (ssize_t)len)
		return false;
	for (; len >= END_BYTES; len--) {
		const uint8_t *end = tail + len - END_BYTES;
		unsigned count = end[COUNT_AT] + 256U * end[COUNT_AT + 1];

		if (memcmp(end, "PK\5\6", 4) == 0)
			return count == UINT16_MAX || count == (uint16_t)unpacker->nentries;
	}
	return false;
}

static bool
next_entry(Unpacker *unpacker)
{
	const Libarchive *lib = unpacker->lib;
	struct archive *archive = unpacker->archive;
	int result = lib->archive_read_next_header(archive, &unpacker->entry);

	if (result == ARCHIVE_OK) {
		unpacker->nentries++;
		return true;
	}
	if (result != ARCHIVE_EOF)
		refuse(unpacker, unpacker->name, nullptr);
	if (unpacker->packing == FX_TAR &&
	    lib->archive_filter_bytes(archive, 0) - lib->archive_read_header_position(archive) <
	        TAR_BLOCK)
		refuse(unpacker, unpacker->name, "its end mark is missing");
	if (unpacker->packing == FX_ZIP && !has_seen_every_entry(unpacker))
		refuse(unpacker, unpacker->name, "a member is missing");
	unpacker->entry = nullptr;
	return false;
}

/* No checksum guards a zip member's type, so one that holds data is not passed over. */
static bool
is_file(const Unpacker *unpacker)
{
	const Libarchive *lib = unpacker->lib;

	if (lib->archive_entry_filetype(unpacker->entry) == AE_IFREG ||
	    lib->archive_entry_hardlink(unpacker->entry))
		return true;
	if (unpacker->packing == FX_ZIP && lib->archive_entry_size(unpacker->entry) > 0)
		refuse(unpacker, unpacker->name, "a member that is no file holds data");
	return false;
}

bool
fx_unpack_next(Unpacker *unpacker, Packed *packed)
{
	const Libarchive *lib = unpacker->lib;
	locale_t before = uselocale(fx_utf8_locale());

	*packed = (Packed){ &unpacker->member, "", -1, -1 };
	while (next_entry(unpacker) && !is_file(unpacker))
		continue;
	if (unpacker->entry && unpacker->packing >= FX_TAR) {
		packed->path = name_member(unpacker);
		packed->modified = lib->archive_entry_mtime(unpacker->entry);
		if (lib->archive_entry_size_is_set(unpacker->entry))
			packed->size = lib->archive_entry_size(unpacker->entry);
	}
	uselocale(before);
	return unpacker->entry;
}

void
fx_unpack_close(Unpacker *unpacker)
{
	unpacker->lib->archive_read_free(unpacker->archive);
	free(unpacker->member_name);
	free(unpacker);
}
