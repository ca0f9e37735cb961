/*
 * Writes the benchmarks' data, the same on every run: sample SHAPE [ROWS]. Without ROWS the main
 * shapes are about 200 MB, and the odd ones about 100 MB.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(array) (array)[below(COUNT(array))]

enum {
	KEYS = 200000,
	FIRST_ID = 7000001,
	FIRST_SECOND = 1420070400, /* of 2015 */
	DAYS = 3652,
	MINUTES = DAYS * 24 * 60,
	MINUTE_STRIDE = 2750159, /* a prime, so that no minute recurs before all have been used */
	HUGE_FIELD = 1 << 20,
};

typedef struct {
	const char *name;
	void (*put_record)(size_t row);
	size_t nrows;
	size_t ncols; /* named c1, c2...; 0 for the ten mixed columns */
	const char *separator, *eol;
	bool quote_all;
} Shape;

static const char *const mixed_columns[] = { "id", "key", "file", "status", "day", "shipped", "qty",
	"amount", "name", "note" };
static const char *const countries[] = { "INDIA", "SOUTH_AFRICA", "BRAZIL", "JAPAN", "PERU",
	"KENYA", "NEW_ZEALAND", "FRANCE", "CHILE", "SPAIN", "CANADA", "EGYPT", "ITALY",
	"COSTA_RICA", "GHANA", "NORWAY" };
static const char *const statuses[] = { "open", "paid", "void", "held", "sent" };
static const char *const given_names[] = { "Ann", "Omar", "Li", "Raj", "Eva", "Tom", "Ines", "Ben",
	"Mia", "Ivan", "Sara", "Ken", "Noor", "Paul", "José", "Zoë" };
static const char *const family_names[] = { "Smith", "Khan", "Chen", "Patel", "Silva", "Kim",
	"Rossi", "Brown", "Sato", "Novak", "Ali", "Jones", "Okoro", "Weber", "Müller", "王" };
static const char *const words[] = { "box", "rush", "left", "at", "door", "call", "first", "gift",
	"late", "zinc", "nail", "bulk", "spare", "two", "by", "air" };
static const char *const foreign_words[] = { "東京都", "倉庫", "Москва", "склад", "Αθήνα",
	"القاهرة", "서울", "दिल्ली", "Łódź", "📦" };
static const char *const awkward_words[] = { "\"rush\"", "7\"", "C:\\in\\new", "\\", "one\ntwo",
	"\n", "a,b", "tab\there", "plain" };

static Shape shape;
static size_t column;

/* SplitMix64. */
static size_t
below(size_t limit)
{
	static uint64_t state = 1;
	uint64_t z = state += 0x9E3779B97F4A7C15;

	z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
	z = (z ^ z >> 27) * 0x94D049BB133111EB;
	return (size_t)((z ^ z >> 31) % limit);
}

static void
put(const char *value)
{
	if (column++ > 0)
		fputs_unlocked(shape.separator, stdout);
	if (!shape.quote_all && !strpbrk(value, "\"\n") && !strstr(value, shape.separator)) {
		fputs_unlocked(value, stdout);
		return;
	}
	putchar_unlocked('"');
	for (; *value; value++) {
		if (*value == '"')
			putchar_unlocked('"');
		putchar_unlocked(*value);
	}
	putchar_unlocked('"');
}

static void
end_record(void)
{
	fputs_unlocked(shape.eol, stdout);
	column = 0;
}

static void
put_number(const char *prefix, int width, size_t number)
{
	char text[32];

	snprintf(text, sizeof text, "%s%0*zu", prefix, width, number);
	put(text);
}

static struct tm
calendar(size_t minute)
{
	return *gmtime(&(time_t){ FIRST_SECOND + (time_t)minute * 60 });
}

static void
put_dates_and_status(size_t row)
{
	struct tm made = calendar(row * MINUTE_STRIDE % MINUTES);
	struct tm day = calendar(below(MINUTES));
	struct tm shipped = calendar(below(MINUTES));
	char text[64];

	strftime(stpcpy(text, PICK(countries)), 32, "_%Y%m%d_%H%M", &made);
	put(text);
	put(PICK(statuses));
	strftime(text, sizeof text, "%Y-%m-%d", &day);
	put(text);
	strftime(text, sizeof text, "%d/%m/%Y", &shipped);
	put(text);
}

static void
put_amount(void)
{
	size_t cents = below(1000000);
	char text[32];

	snprintf(text, sizeof text, "%zu.%02zu", cents / 100, cents % 100);
	put(text);
}

static void
put_name(void)
{
	const char *given = PICK(given_names);
	char text[32];

	snprintf(text, sizeof text, "%s %s", given, PICK(family_names));
	put(text);
}

/* One note in ten has a comma, and one in fifty a quote. */
static void
put_note(void)
{
	size_t kind = below(50);
	char text[64], *end = stpcpy(text, PICK(words));

	end = stpcpy(end, kind == 0 ? " 7\"" : kind <= 5 ? "," : "");
	for (size_t n = 1 + below(3); n > 0; n--)
		end = stpcpy(stpcpy(end, " "), PICK(words));
	put(text);
}

static void
put_mixed(size_t row)
{
	put_number("", 1, FIRST_ID + row);
	put_number("K", 6, below(KEYS));
	put_dates_and_status(row);
	put_number("", 1, below(1000));
	put_amount();
	put_name();
	put_note();
}

static void
put_numbers(size_t row)
{
	put_number("", 1, row + 1);
	while (column < shape.ncols)
		put_number("", 1, below(10000));
}

static void
put_letters([[maybe_unused]] size_t row)
{
	while (column < shape.ncols)
		put((char[]){ (char)('a' + below(26)), '\0' });
}

/* The row's number, then fields of at least `len` bytes. */
static void
put_phrases(size_t row, const char *const *vocabulary, size_t nwords, size_t len)
{
	static char text[HUGE_FIELD + 64];

	put_number("", 1, row + 1);
	while (column < shape.ncols) {
		char *end = stpcpy(text, vocabulary[below(nwords)]);

		while (end < text + len)
			end = stpcpy(stpcpy(end, " "), vocabulary[below(nwords)]);
		put(text);
	}
}

static void
put_huge(size_t row)
{
	put_phrases(row, words, COUNT(words), HUGE_FIELD);
}

static void
put_foreign(size_t row)
{
	put_phrases(row, foreign_words, COUNT(foreign_words), 16);
}

static void
put_awkward(size_t row)
{
	put_phrases(row, awkward_words, COUNT(awkward_words), 12);
}

static const Shape shapes[] = {
	{ "main", put_mixed, 2000000, 0, ",", "\n", false },
	{ "quoted", put_mixed, 2000000, 0, ",", "\n", true },
	{ "crlf", put_mixed, 1000000, 0, ",", "\r\n", false },
	{ "semicolons", put_mixed, 1000000, 0, ";", "\n", false },
	{ "narrow", put_numbers, 8000000, 2, ",", "\n", false },
	{ "wide", put_numbers, 10000, 2000, ",", "\n", false },
	{ "tiny", put_letters, 5000000, 10, ",", "\n", false },
	{ "huge", put_huge, 50, 3, ",", "\n", false },
	{ "unicode", put_foreign, 1000000, 5, ",", "\n", false },
	{ "escapes", put_awkward, 1200000, 5, ",", "\n", false },
};

static void
put_header(void)
{
	while (shape.ncols == 0 && column < COUNT(mixed_columns))
		put(mixed_columns[column]);
	while (column < shape.ncols)
		put_number("c", 1, column + 1);
	end_record();
}

static int
usage(void)
{
	fputs("usage: sample SHAPE [ROWS]\nshapes:", stderr);
	for (size_t i = 0; i < COUNT(shapes); i++)
		fprintf(stderr, " %s", shapes[i].name);
	fputs("\n", stderr);
	return 2;
}

int
main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < COUNT(shapes); i++)
		if (strcmp(argv[1], shapes[i].name) == 0)
			shape = shapes[i];
	if (!shape.name || argc > 3)
		return usage();
	if (argc == 3)
		shape.nrows = strtoul(argv[2], nullptr, 10);

	put_header();
	for (size_t row = 0; row < shape.nrows; row++) {
		shape.put_record(row);
		end_record();
	}
	if (fflush(stdout) != 0 || ferror(stdout)) {
		perror("sample");
		return 1;
	}
	return 0;
}
