/*
 * A workbook. The input is a byte of options, then lines of XML: a sheet, its strings, its styles.
 */
#include <fcntl.h>

#include "file/archive.h"
#include "format/read.h"
#include "harness.h"

#define LINK(type, target) "<l Id='" type "' Type='/" type "' Target='" target "'/>"

typedef struct {
	Sink sink;
	Buffer bytes;
} Collector;

static void
collect(Sink *sink, Text bytes)
{
	fx_append(&((Collector *)sink)->bytes, bytes);
}

static void
add(Archive *zip, const char *name, Text xml)
{
	Sink *part = zip->add(zip, (ArchiveMember){ .name = name, .size = -1 });

	part->write(part, xml);
}

static void
body(Text input)
{
	uint8_t choices = fuzz_byte(&input);
	ReadOptions options = fx_read_defaults();
	Collector file = { .sink = { collect } };
	Archive *zip = fx_zip_open(&file.sink, "in.xlsx");

	add(zip, "_rels/.rels", FX_TEXT(LINK("officeDocument", "book")));
	add(zip, "_rels/book.rels",
	    FX_TEXT("<r>" LINK("worksheet", "sheet") LINK("sharedStrings", "strings")
	            LINK("styles", "styles") "</r>"));
	add(zip, "book", FX_TEXT("<sheet name='S' id='worksheet'/>"));
	add(zip, "sheet", fuzz_until(&input, '\n'));
	add(zip, "strings", fuzz_until(&input, '\n'));
	add(zip, "styles", input);
	zip->finish(zip);

	options.no_header = choices & 1;
	options.skip = choices >> 1 & 1;
	options.footer = choices >> 2 & 1;
	options.until = choices & 8 ? "^1" : nullptr;
	if (choices & 16)
		fuzz_allow_rejects();

	Source source = fx_source(open(fuzz_file(fx_contents(&file.bytes)), O_RDONLY), "in.xlsx");
	fuzz_read_all(
	    fx_read_xlsx(&(Member){ .source = &source, .workbook = true }, &options), nullptr);
}

FUZZ_TARGET(body)
