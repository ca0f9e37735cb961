#include <stdlib.h>

#include "format/xlsx/cell.h"
#include "format/xlsx/package.h"

#define SCHEMAS "http://schemas.openxmlformats.org"
#define RELATIONSHIPS SCHEMAS "/officeDocument/2006/relationships"
#define TYPES "application/vnd.openxmlformats-officedocument.spreadsheetml"

enum { NAME_CHARACTERS = 31, FIRST_OWN_FORMAT = 164 };

static const char content_types[] = FX_XML_DECLARATION
    "<Types xmlns=\"" SCHEMAS "/package/2006/content-types\">"
    "<Default Extension=\"rels\" "
    "ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>"
    "<Default Extension=\"xml\" ContentType=\"application/xml\"/>"
    "<Override PartName=\"/xl/workbook.xml\" ContentType=\"" TYPES ".sheet.main+xml\"/>"
    "<Override PartName=\"/xl/styles.xml\" ContentType=\"" TYPES ".styles+xml\"/>"
    "<Override PartName=\"/xl/worksheets/sheet1.xml\" ContentType=\"" TYPES ".worksheet+xml\"/>"
    "</Types>";

static const char package_links[] =
    FX_XML_DECLARATION "<Relationships xmlns=\"" SCHEMAS "/package/2006/relationships\">"
                       "<Relationship Id=\"rId1\" Type=\"" RELATIONSHIPS "/officeDocument\" "
                       "Target=\"xl/workbook.xml\"/></Relationships>";

static const char workbook_links[] = FX_XML_DECLARATION
    "<Relationships xmlns=\"" SCHEMAS "/package/2006/relationships\">"
    "<Relationship Id=\"rId1\" Type=\"" RELATIONSHIPS "/worksheet\" "
    "Target=\"worksheets/sheet1.xml\"/>"
    "<Relationship Id=\"rId2\" Type=\"" RELATIONSHIPS "/styles\" Target=\"styles.xml\"/>"
    "</Relationships>";

/* Excel wants two fills, whatever is used. */
static const char looks[] =
    "<fonts count=\"2\"><font><sz val=\"11\"/><name val=\"Calibri\"/></font>"
    "<font><b/><sz val=\"11\"/><name val=\"Calibri\"/></font></fonts>"
    "<fills count=\"2\"><fill><patternFill patternType=\"none\"/></fill>"
    "<fill><patternFill patternType=\"gray125\"/></fill></fills>"
    "<borders count=\"1\"><border><left/><right/><top/><bottom/><diagonal/></border></borders>"
    "<cellStyleXfs count=\"1\"><xf numFmtId=\"0\" fontId=\"0\" fillId=\"0\" borderId=\"0\"/>"
    "</cellStyleXfs>";

size_t
fx_excel_length(Text text)
{
	size_t len = 0;

	for (size_t at = 0; at < text.len; at++)
		len += (size_t)!fx_continues(text.ptr[at]) + ((uint8_t)text.ptr[at] >= 0xF0);
	return len;
}

void
fx_check_sheet_name(const char *string)
{
	Text name = fx_text(string);
	bool sound = name.len > 0 && fx_valid_utf8(name) == name.len &&
	             fx_excel_length(name) <= NAME_CHARACTERS && !strpbrk(string, "[]:*?/\\") &&
	             *string != '\'' && string[name.len - 1] != '\'';

	for (size_t at = 0; at < name.len; at++)
		sound &= (uint8_t)string[at] >= ' ';
	if (!sound)
		fx_usage("--sheet %s: Excel takes 1 to %d characters, without [ ] : * ? / \\ or an "
		         "apostrophe at either end",
		    fx_show(name), NAME_CHARACTERS);
}

static void
append_workbook(Buffer *buf, const char *sheet_name)
{
	fx_append(buf, FX_TEXT(FX_XML_DECLARATION "<workbook " FX_SHEET_NAMESPACE
	                                          " xmlns:r=\"" RELATIONSHIPS "\">"
	                                          "<bookViews><workbookView/></bookViews>"
	                                          "<sheets><sheet name=\""));
	for (const char *at = sheet_name; *at; at++)
		if (strchr("&<>\"", *at))
			fx_appendf(buf, "&#%d;", *at);
		else
			fx_append_byte(buf, *at);
	fx_append(buf, FX_TEXT("\" sheetId=\"1\" r:id=\"rId1\"/></sheets></workbook>"));
}

static void
append_style(Buffer *buf, int format, int font, const char *more)
{
	fx_appendf(buf,
	    "<xf numFmtId=\"%d\" fontId=\"%d\" fillId=\"0\" borderId=\"0\" xfId=\"0\"%s/>", format,
	    font, more);
}

static void
append_styles(Buffer *buf)
{
	fx_appendf(buf,
	    FX_XML_DECLARATION "<styleSheet " FX_SHEET_NAMESPACE "><numFmts count=\"%d\">",
	    FX_CELL_DIGITS);
	for (int decimals = 1; decimals <= FX_CELL_DIGITS; decimals++)
		fx_appendf(buf, "<numFmt numFmtId=\"%d\" formatCode=\"0.%0*d\"/>",
		    FIRST_OWN_FORMAT + decimals, decimals, 0);
	fx_appendf(buf, "</numFmts>%s<cellXfs count=\"%d\">", looks,
	    FX_INTEGER_STYLE + 1 + FX_CELL_DIGITS);
	append_style(buf, 0, 0, "");
	append_style(buf, 0, 1, " applyFont=\"1\"");
	append_style(buf, 0, 0, " quotePrefix=\"1\"");
	for (int decimals = 0; decimals <= FX_CELL_DIGITS; decimals++)
		append_style(buf, decimals > 0 ? FIRST_OWN_FORMAT + decimals : 1, 0,
		    " applyNumberFormat=\"1\"");
	fx_append(buf, FX_TEXT("</cellXfs><cellStyles count=\"1\">"
	                       "<cellStyle name=\"Normal\" xfId=\"0\" builtinId=\"0\"/>"
	                       "</cellStyles></styleSheet>"));
}

/* No part has a time, so that the same records make the same bytes. */
static void
add_part(Archive *zip, const char *name, Text xml)
{
	Sink *sink = zip->add(zip, (ArchiveMember){ .name = name, .size = (int64_t)xml.len });

	sink->write(sink, xml);
}

Sink *
fx_start_package(Archive *zip, const char *sheet_name)
{
	Buffer workbook = {}, styles = {};

	append_workbook(&workbook, sheet_name);
	append_styles(&styles);
	add_part(zip, "[Content_Types].xml", fx_text(content_types));
	add_part(zip, "_rels/.rels", fx_text(package_links));
	add_part(zip, "xl/workbook.xml", fx_contents(&workbook));
	add_part(zip, "xl/_rels/workbook.xml.rels", fx_text(workbook_links));
	add_part(zip, "xl/styles.xml", fx_contents(&styles));
	free(workbook.ptr);
	free(styles.ptr);
	return zip->add(zip, (ArchiveMember){ .name = "xl/worksheets/sheet1.xml", .size = -1 });
}
