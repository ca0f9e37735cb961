/*
 * A zip, as in PKWARE's APPNOTE 6.3. It is written here because libarchive takes no data that is
 * already deflated, and its own deflate is ten times slower than ISA-L on two cores. Each member's
 * CRC and sizes follow its data. Zip64 fields appear only where a number needs them.
 */
#include <stdlib.h>

#include "file/archive.h"
#include "file/gzip.h"
#include "stream/command.h"

enum {
	SIZES_FOLLOW = 1 << 3,
	UTF8_NAME = 1 << 11,
	DEFLATED = 8,
	PLAIN_VERSION = 20,
	ZIP64_VERSION = 45,
	MADE_ON_UNIX = 3 << 8,
	ZIP64_FIELD = 1,
	UNIX_TIME_FIELD = 0x5455,
	REGULAR_FILE = 0100000,
};

typedef struct {
	Archive archive;
	Sink *to;
	const char *name;
	uint64_t offset, nmembers;
	Buffer record, directory;

	/* The member being written. */
	Sink *deflater;
	ArchiveMember member;
	uint64_t member_offset;
	bool zip64;
} Zip;

static void
put(Buffer *buf, size_t width, uint64_t number)
{
	fx_append_little_endian(buf, number, width);
}

/* All ones says that the number is in a Zip64 field. */
static void
put_capped(Buffer *buf, size_t width, uint64_t number)
{
	put(buf, width, number >> 8 * width ? UINT64_MAX : number);
}

static void
emit(Zip *zip, Buffer *buf)
{
	if (buf->len > 0)
		zip->to->write(zip->to, fx_contents(buf));
	zip->offset += buf->len;
	buf->len = 0;
}

static uint32_t
dos_time(time_t time)
{
	struct tm at;

	if (!gmtime_r(&time, &at) || at.tm_year < 80 || at.tm_year > 80 + 127)
		at = (struct tm){ .tm_year = 80, .tm_mday = 1 };
	return (uint32_t)(at.tm_year - 80) << 25 |
	       (uint32_t)((at.tm_mon + 1) << 21 | at.tm_mday << 16 | at.tm_hour << 11 |
	                  at.tm_min << 5 | at.tm_sec / 2);
}

/* What a member's local header and its entry in the directory have in common. */
static void
put_description(Buffer *buf, const Zip *zip, Deflated total, size_t extra_len)
{
	Text name = fx_text(zip->member.name);

	put(buf, 2, zip->zip64 ? ZIP64_VERSION : PLAIN_VERSION);
	put(buf, 2, SIZES_FOLLOW | (fx_valid_utf8(name) == name.len ? UTF8_NAME : 0));
	put(buf, 2, DEFLATED);
	put(buf, 4, dos_time(zip->member.modified));
	put(buf, 4, total.crc);
	put(buf, 4, zip->zip64 ? UINT32_MAX : total.packed_size);
	put(buf, 4, zip->zip64 ? UINT32_MAX : total.size);
	put(buf, 2, name.len);
	put(buf, 2, extra_len);
}

/* DOS times have no zone, so the time is given again as Unix counts it. */
static Buffer
extra_fields(const Zip *zip, Deflated total, bool with_offset)
{
	Buffer extra = {};

	if (zip->zip64) {
		put(&extra, 2, ZIP64_FIELD);
		put(&extra, 2, with_offset ? 24 : 16);
		put(&extra, 8, total.size);
		put(&extra, 8, total.packed_size);
		put(&extra, with_offset ? 8 : 0, zip->member_offset);
	}
	if (zip->member.modified > 0 && zip->member.modified <= INT32_MAX) {
		put(&extra, 2, UNIX_TIME_FIELD);
		put(&extra, 2, 5);
		put(&extra, 1, 1);
		put(&extra, 4, (uint64_t)zip->member.modified);
	}
	return extra;
}

static void
add_to_directory(Zip *zip, Deflated total)
{
	Buffer *buf = &zip->directory, extra = extra_fields(zip, total, true);

	fx_append(buf, FX_TEXT("PK\1\2"));
	put(buf, 2, MADE_ON_UNIX | ZIP64_VERSION);
	put_description(buf, zip, total, extra.len);
	put(buf, 6, 0); /* no comment; the first disk; not known to be text */
	put(buf, 4,
	    (uint64_t)(REGULAR_FILE | (zip->member.mode ? zip->member.mode & 0777 : 0644)) << 16);
	put(buf, 4, zip->zip64 ? UINT32_MAX : zip->member_offset);
	fx_append(buf, fx_text(zip->member.name));
	fx_append(buf, fx_contents(&extra));
	free(extra.ptr);
	zip->nmembers++;
}

static void
end_member(Zip *zip)
{
	if (!zip->deflater)
		return;

	Deflated total = fx_deflate_finish(zip->deflater);
	if (zip->member.size >= 0 && total.size != (uint64_t)zip->member.size)
		fx_die("%s: %s changed while it was being read", zip->name, zip->member.name);
	zip->offset += total.packed_size;
	zip->zip64 |= total.size >= UINT32_MAX || total.packed_size >= UINT32_MAX;
	fx_append(&zip->record, FX_TEXT("PK\7\10"));
	put(&zip->record, 4, total.crc);
	put(&zip->record, zip->zip64 ? 8 : 4, total.packed_size);
	put(&zip->record, zip->zip64 ? 8 : 4, total.size);
	emit(zip, &zip->record);
	add_to_directory(zip, total);
	free((char *)zip->member.name);
}

static Sink *
add_member(Archive *archive, ArchiveMember member)
{
	Zip *zip = (Zip *)archive;

	end_member(zip);
	if (strlen(member.name) > UINT16_MAX)
		fx_die("%s: the name %s is too long", zip->name, fx_show(fx_text(member.name)));
	zip->member = member;
	zip->member.name = fx_string(fx_text(member.name));
	zip->member_offset = zip->offset;
	zip->zip64 = zip->offset >= UINT32_MAX ||
	             member.size >= UINT32_MAX / 16 * 15; /* deflate can add a little */

	Buffer extra = extra_fields(zip, (Deflated){}, false);
	fx_append(&zip->record, FX_TEXT("PK\3\4"));
	put_description(&zip->record, zip, (Deflated){}, extra.len);
	fx_append(&zip->record, fx_text(member.name));
	fx_append(&zip->record, fx_contents(&extra));
	free(extra.ptr);
	emit(zip, &zip->record);
	return zip->deflater = fx_deflate_open(zip->to);
}

static void
put_zip64_end(Zip *zip, uint64_t directory_offset)
{
	Buffer *buf = &zip->record;

	fx_append(buf, FX_TEXT("PK\6\6"));
	put(buf, 8, 44); /* bytes from here on */
	put(buf, 2, MADE_ON_UNIX | ZIP64_VERSION);
	put(buf, 2, ZIP64_VERSION);
	put(buf, 8, 0); /* disk numbers */
	put(buf, 8, zip->nmembers);
	put(buf, 8, zip->nmembers);
	put(buf, 8, zip->offset - directory_offset);
	put(buf, 8, directory_offset);

	fx_append(buf, FX_TEXT("PK\6\7"));
	put(buf, 4, 0); /* its disk */
	put(buf, 8, zip->offset);
	put(buf, 4, 1); /* disks */
}

static void
finish_zip(Archive *archive)
{
	Zip *zip = (Zip *)archive;
	Buffer *buf = &zip->record;

	end_member(zip);

	uint64_t directory_offset = zip->offset;
	emit(zip, &zip->directory);
	if (zip->nmembers >= UINT16_MAX || zip->offset >= UINT32_MAX)
		put_zip64_end(zip, directory_offset);
	fx_append(buf, FX_TEXT("PK\5\6"));
	put(buf, 4, 0); /* disk numbers */
	put_capped(buf, 2, zip->nmembers);
	put_capped(buf, 2, zip->nmembers);
	put_capped(buf, 4, zip->offset - directory_offset);
	put_capped(buf, 4, directory_offset);
	put(buf, 2, 0); /* no comment */
	emit(zip, buf);
	free(zip->record.ptr);
	free(zip->directory.ptr);
	free(zip);
}

Archive *
fx_zip_open(Sink *to, const char *name)
{
	Zip *zip = fx_alloc(1, sizeof *zip);

	*zip = (Zip){ .archive = { add_member, finish_zip }, .to = to, .name = name };
	return &zip->archive;
}
