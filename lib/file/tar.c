#include <stddef.h>
#include <stdlib.h>

#include "file/archive.h"
#include "file/gzip.h"
#include "file/internal.h"
#include "file/libarchive.h"
#include "file/path.h"
#include "file/zstd.h"

/* Done by a filter of libarchive's, or else by a Sink. */
typedef struct {
	const char *suffix, *short_suffix, *filter;
	Sink *(*open)(Sink *);
	void (*finish)(Sink *);
} Compression;

typedef struct {
	Archive archive;
	Sink member;
	const Libarchive *lib;
	struct archive *writer;
	Sink *to;
	const Compression *compression;
	const char *name;
	char *member_name;
	int64_t owed; /* bytes of the member; libarchive would pad or cut it without a word */
} Tar;

static const Compression *
compression_named(const char *name)
{
	static const Compression none, kinds[] = {
		{ ".gz", ".tgz", .open = fx_gzip_open, .finish = fx_gzip_finish },
		{ ".zst", ".tzst", .open = fx_zstd_open, .finish = fx_zstd_finish },
		{ ".xz", ".txz", .filter = "xz" },
		{ ".bz2", ".tbz2", .filter = "bzip2" },
	};

	for (size_t i = 0; i < FX_COUNT(kinds); i++)
		if (fx_has_suffix(fx_text(name), kinds[i].suffix) ||
		    fx_has_suffix(fx_text(name), kinds[i].short_suffix))
			return &kinds[i];
	return &none;
}

static void
check(const Tar *tar, bool succeeded)
{
	if (!succeeded)
		fx_die("%s: %s", tar->name, fx_libarchive_error(tar->writer));
}

static void
check_size(const Tar *tar, bool right)
{
	if (!right)
		fx_die("%s: %s changed while it was being read", tar->name, tar->member_name);
}

static la_ssize_t
pass_on(struct archive *, void *arg, const void *bytes, size_t len)
{
	Tar *tar = arg;

	tar->to->write(tar->to, (Text){ bytes, len });
	return (la_ssize_t)len;
}

static void
write_member(Sink *sink, Text text)
{
	Tar *tar = (Tar *)((char *)sink - offsetof(Tar, member));

	tar->owed -= (int64_t)text.len;
	check_size(tar, tar->owed >= 0);
	while (text.len > 0) {
		la_ssize_t len = tar->lib->archive_write_data(tar->writer, text.ptr, text.len);

		check(tar, len > 0);
		text = fx_slice(text, (size_t)len, text.len);
	}
}

static Sink *
add_member(Archive *archive, ArchiveMember member)
{
	Tar *tar = (Tar *)archive;
	const Libarchive *lib = tar->lib;
	struct archive_entry *entry = lib->archive_entry_new();
	locale_t before = uselocale(fx_utf8_locale());

	if (!entry)
		fx_die("out of memory");
	check_size(tar, tar->owed == 0);
	free(tar->member_name);
	tar->member_name = fx_string(fx_text(member.name));
	tar->owed = member.size;
	lib->archive_entry_set_pathname(entry, member.name);
	lib->archive_entry_set_mode(entry, AE_IFREG | (member.mode ? member.mode & 0777 : 0644));
	lib->archive_entry_set_mtime(entry, member.modified, 0);
	lib->archive_entry_set_size(entry, member.size);
	check(tar, lib->archive_write_header(tar->writer, entry) == ARCHIVE_OK);
	lib->archive_entry_free(entry);
	uselocale(before);
	return &tar->member;
}

static void
finish_tar(Archive *archive)
{
	Tar *tar = (Tar *)archive;

	check_size(tar, tar->owed == 0);
	check(tar, tar->lib->archive_write_close(tar->writer) == ARCHIVE_OK);
	tar->lib->archive_write_free(tar->writer);
	if (tar->compression->finish)
		tar->compression->finish(tar->to);
	free(tar->member_name);
	free(tar);
}

Archive *
fx_tar_open(Sink *to, const char *name)
{
	const Libarchive *lib = fx_libarchive();
	const Compression *compression = compression_named(name);
	Tar *tar = fx_alloc(1, sizeof *tar);
	struct archive *writer = lib->archive_write_new();

	if (!writer)
		fx_die("out of memory");
	*tar = (Tar){ .archive = { add_member, finish_tar },
		.member = { write_member },
		.lib = lib,
		.writer = writer,
		.to = compression->open ? compression->open(to) : to,
		.compression = compression,
		.name = name };
	if (compression->filter)
		check(tar, lib->archive_write_add_filter_by_name(writer, compression->filter) ==
		               ARCHIVE_OK);
	check(tar, lib->archive_write_set_format_pax_restricted(writer) == ARCHIVE_OK);
	check(tar, lib->archive_write_set_bytes_per_block(writer, FX_BLOCK) == ARCHIVE_OK);
	check(tar, lib->archive_write_set_bytes_in_last_block(writer, 1) == ARCHIVE_OK);
	check(tar, lib->archive_write_open(writer, tar, nullptr, pass_on, nullptr) == ARCHIVE_OK);
	return &tar->archive;
}
