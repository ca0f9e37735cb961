#include <stddef.h>
#include <stdlib.h>

#include "file/archive.h"
#include "file/gzip.h"
#include "file/internal.h"
#include "file/libarchive.h"
#include "file/path.h"

typedef struct {
	Archive archive;
	Sink member;
	const Libarchive *lib;
	struct archive *writer;
	Sink *to;
	bool gzip;
	const char *name;
	char *member_name;
	int64_t owed; /* bytes of the member; libarchive would pad or cut it without a word */
} Tar;

static const char *
compression_named(const char *name)
{
	static const char *const kinds[][3] = { { "gzip", ".gz", ".tgz" },
		{ "zstd", ".zst", ".tzst" }, { "xz", ".xz", ".txz" },
		{ "bzip2", ".bz2", ".tbz2" } };

	for (size_t i = 0; i < FX_COUNT(kinds); i++)
		if (fx_has_suffix(fx_text(name), kinds[i][1]) ||
		    fx_has_suffix(fx_text(name), kinds[i][2]))
			return kinds[i][0];
	return NULL;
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
pass_on(struct archive *writer, void *arg, const void *bytes, size_t len)
{
	Tar *tar = arg;

	(void)writer;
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
	if (tar->gzip)
		fx_gzip_finish(tar->to);
	free(tar->member_name);
	free(tar);
}

Archive *
fx_tar_open(Sink *to, const char *name)
{
	const Libarchive *lib = fx_libarchive();
	const char *compression = compression_named(name);
	bool gzip = compression && strcmp(compression, "gzip") == 0;
	Tar *tar = fx_alloc(1, sizeof *tar);
	struct archive *writer = lib->archive_write_new();

	if (!writer)
		fx_die("out of memory");
	*tar = (Tar){ .archive = { add_member, finish_tar },
		.member = { write_member },
		.lib = lib,
		.writer = writer,
		.to = gzip ? fx_gzip_open(to) : to,
		.gzip = gzip,
		.name = name };
	if (compression && !gzip)
		check(
		    tar, lib->archive_write_add_filter_by_name(writer, compression) == ARCHIVE_OK);
	check(tar, lib->archive_write_set_format_pax_restricted(writer) == ARCHIVE_OK);
	check(tar, lib->archive_write_set_bytes_per_block(writer, FX_BLOCK) == ARCHIVE_OK);
	check(tar, lib->archive_write_set_bytes_in_last_block(writer, 1) == ARCHIVE_OK);
	check(tar, lib->archive_write_open(writer, tar, NULL, pass_on, NULL) == ARCHIVE_OK);
	return &tar->archive;
}
