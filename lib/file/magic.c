#include "file/magic.h"

#include "file/path.h"
#include "file/unpack.h"
#include "stream/command.h"

enum { TAR_MAGIC_AT = 257 };

#define MAGIC(literal) { literal, sizeof(literal) - 1 }

/* Each has bytes that no text begins with, or is long enough that none would. */
static const struct {
	size_t at;
	Text magic;
	Packing packing;
	const char *refusal;
} kinds[] = {
	{ 0, MAGIC("\x1F\x8B\x08"), .packing = FX_GZIP },
	{ 0, MAGIC("\x28\xB5\x2F\xFD"), .packing = FX_ZSTD },
	{ 0, MAGIC("P*M\x18"), .packing = FX_ZSTD }, /* a frame to skip, as pzstd writes */
	{ 0, MAGIC("\xFD\x37zXZ\0"), .packing = FX_XZ },
	{ 4, MAGIC("1AY&SY"), .packing = FX_BZIP2 },
	{ 4, MAGIC("\x17rE8P\x90"), .packing = FX_BZIP2 }, /* with no block */
	{ 0, MAGIC("PK\3\4"), .packing = FX_ZIP },
	{ 0, MAGIC("PK\5\6"), .packing = FX_ZIP }, /* with no member */
	{ TAR_MAGIC_AT, MAGIC("ustar\0"), .packing = FX_TAR },
	{ TAR_MAGIC_AT, MAGIC("ustar  \0"), .packing = FX_TAR },
	{ 0, MAGIC("7z\xBC\xAF\x27\x1C"), .refusal = "a 7-Zip archive; unpack it first" },
	{ 0, MAGIC("Rar!\x1A\7"), .refusal = "a RAR archive; unpack it first" },
	{ 0, MAGIC("\4\x22M\x18"), .refusal = "in lz4; pipe it through lz4 -dc" },
	{ 0, MAGIC("\x1F\x9D\x90"), .refusal = "in compress's format; pipe it through gzip -dc" },
	{ 0, MAGIC("%PDF-1."), .refusal = "a PDF; pipe it through pdftotext -layout - -" },
	{ 0, MAGIC("PAR1\x15"), .refusal = "a Parquet file; export it as CSV" },
	{ 0, MAGIC("SQLite format 3\0"), .refusal = "a SQLite database; read it with fxquery" },
	{ 0, MAGIC("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"),
	    .refusal = "an old or encrypted Office file; save it as .xlsx, without a password" },
};

Packing
fx_packing(Text head, const char *name)
{
	for (size_t i = 0; i < FX_COUNT(kinds); i++) {
		if (head.len < kinds[i].at ||
		    !fx_starts(fx_slice(head, kinds[i].at, head.len), kinds[i].magic) ||
		    (kinds[i].packing == FX_BZIP2 && !fx_starts(head, FX_TEXT("BZh"))))
			continue;
		if (kinds[i].refusal)
			fx_die("%s: it is %s", name, kinds[i].refusal);
		return kinds[i].packing;
	}
	return FX_PLAIN;
}

static void
refuse_document(const char *name, const char *part)
{
	static const char *const documents[][2] = {
		{ "xl/workbook.bin", "a binary workbook; save it as .xlsx" },
		{ "META-INF/manifest.xml", "an OpenDocument file; save it as .xlsx or CSV" },
		{ "word/document.xml", "a Word document; save its table as .xlsx or CSV" },
	};

	for (size_t i = 0; i < FX_COUNT(documents); i++)
		if (strcmp(part, documents[i][0]) == 0)
			fx_die("%s: it is %s", name, documents[i][1]);
}

bool
fx_is_workbook(int fd, const char *name, bool as_archive)
{
	Unpacker *zip = fx_unzip(fd, name);
	bool found = false;

	for (Packed part; !found && fx_unpack_next(zip, &part);) {
		found = fx_glob_matches("xl/workbook*.xml", part.path);
		if (!as_archive)
			refuse_document(name, part.path);
	}
	fx_unpack_close(zip);
	return found;
}
