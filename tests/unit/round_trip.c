/* Writing a table as delimited text and reading it with no options gives the table back. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "format/heading.h"
#include "format/write.h"

#include <cmocka.h>

enum { ROUNDS = 6000 };

static unsigned seed = 1;

static size_t
below(size_t bound)
{
	return (size_t)rand_r(&seed) % bound;
}

/* Few and short pieces, so that rows often come out empty, alike, or like the header. */
static Text
random_value(Buffer *buf)
{
	static const char *const pieces[] = { "a", "A", "b", "7", " ", ",", ";", "\t", "|", "\"",
		"\n", "\r", "\\", "\\N", "é", "\xEF\xBB\xBF", "\x1A", "#" };

	buf->len = 0;
	for (size_t n = below(2) ? 1 : below(4); n > 0; n--)
		fx_append(buf, fx_text(pieces[below(below(2) ? 4 : FX_COUNT(pieces))]));
	return fx_contents(buf);
}

static bool
repeats_header(Header header, Text record)
{
	Index index = {};
	Batch batch = fx_batch_of(&index, record, header.ncols, nullptr);
	HeaderEcho echo = fx_header_echo(header);
	bool same = true;

	for (size_t col = 0; col < header.ncols; col++)
		same &= fx_equal(fx_value(&batch, 0, col), header.names[col]);
	same |= fx_echoes_header(&echo, &batch, 0);
	fx_free_index(&index);
	return same;
}

/* `expected` gets the header and the records with NULL as empty. None repeats the header. */
static Header
random_table(Buffer *records, Buffer *expected)
{
	Header header = {};
	Buffer value = {};

	for (size_t ncols = 1 + below(4); header.ncols < ncols;)
		if (fx_trim(random_value(&value)).len > 0)
			fx_add_column(&header, fx_contents(&value));
	records->len = expected->len = 0;
	fx_put_header(expected, header);
	for (size_t nrows = below(6); nrows > 0; nrows--) {
		size_t record = records->len, expected_record = expected->len;

		for (size_t col = 0; col < header.ncols; col++) {
			Text text = random_value(&value);

			fx_put_value(records, text.len == 0 && below(2) ? FX_NULL : text);
			fx_put_value(expected, text);
		}
		fx_end_record(records);
		fx_end_record(expected);
		if (repeats_header(
		        header, fx_slice(fx_contents(expected), expected_record, expected->len))) {
			records->len = record;
			expected->len = expected_record;
		}
	}
	free(value.ptr);
	return header;
}

static int file;

static void
write_file(Sink *, Text text)
{
	fx_scratch_write(file, text);
}

static void
write_table(Header header, Text records)
{
	static const char *const separators[] = { ",", ";", "\t", "|" }, *const ends[] = { "\n",
		"\r\n", "\r" };
	WriteOptions options = { .separator = fx_text(separators[below(4)]),
		.eol = fx_text(ends[below(3)]),
		.quote_all = below(5) == 0 };
	Writer out = { .sink = &(Sink){ write_file } };
	Index index = {};
	Batch batch = fx_batch_of(&index, records, header.ncols, nullptr);
	Encoder *encoder = fx_write_csv(&out, header, &options);

	assert_int_equal(ftruncate(file, lseek(file, 0, SEEK_SET)), 0);
	encoder->put(encoder, &batch);
	encoder->finish(encoder);
	fx_flush(&out);
	fx_free_index(&index);
	free(out.buf.ptr);
}

static void
read_table(Buffer *stream)
{
	Source source = fx_source(file, "test");
	ReadOptions options = fx_read_defaults();

	assert_int_equal(lseek(file, 0, SEEK_SET), 0);

	Reader *reader = fx_open_format(&(Member){ .source = &source, .name = "" }, &options);
	stream->len = 0;
	fx_put_header(stream, reader->header);
	for (Batch batch; fx_read(reader, &batch);)
		for (size_t row = 0; row < batch.nrows; row++)
			if (batch.keep[row])
				fx_append(stream, fx_rows(&batch, row, row + 1));
	reader->close(reader);
}

static void
tables_come_back(void **)
{
	Buffer records = {}, expected = {}, stream = {};
	size_t nscanners = 1;

	file = fx_scratch_file();
	while (fx_scanner_at(nscanners))
		nscanners++;
	for (size_t round = 0; round < ROUNDS; round++) {
		Header header = random_table(&records, &expected);

		fx_use_scanner(fx_scanner_at(round % nscanners));
		write_table(header, fx_contents(&records));
		read_table(&stream);
		fx_append_byte(&stream, '\0');
		fx_append_byte(&expected, '\0');
		assert_string_equal(stream.ptr, expected.ptr);
		fx_free_header(&header);
	}
	free(records.ptr);
	free(expected.ptr);
	free(stream.ptr);
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(tables_come_back) };

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
