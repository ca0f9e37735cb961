/* The calendar agrees with the C library's, and a date that is written reads back. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

#include "value/date.h"

#include <cmocka.h>

enum { ROUNDS = 20000, ROOM = 1024 };

static unsigned seed = 1;

/* From the year 1001, since strftime does not pad an earlier one. */
static Date
random_date(void)
{
	int64_t first = fx_days_of((Civil){ 1001, 1, 1 }),
	        last = fx_days_of((Civil){ 9998, 12, 31 });
	int64_t days = first + rand_r(&seed) % (last - first);

	return (Date){ days * FX_DAY + rand_r(&seed) % FX_DAY, 0, FX_HAS_DAY | FX_HAS_TIME, 0 };
}

static struct tm
broken_down(int64_t seconds)
{
	struct tm tm;

	assert_non_null(gmtime_r(&(time_t){ seconds }, &tm));
	return tm;
}

static DateFormat *
compiled(const char *text, DateUse use)
{
	const char *reason;
	DateFormat *format = fx_date_format(fx_text(text), use, &reason);

	assert_null(reason);
	return format;
}

static void
every_day_is_where_gmtime_puts_it(void **)
{
	for (int64_t days = FX_FIRST_SECOND / FX_DAY; days <= FX_LAST_SECOND / FX_DAY; days++) {
		struct tm tm = broken_down(days * FX_DAY);
		Civil civil = fx_civil(days);

		if (civil.year != tm.tm_year + 1900 || civil.month != tm.tm_mon + 1 ||
		    civil.day != tm.tm_mday || fx_days_of(civil) != days)
			fail_msg("day %lld", (long long)days);
	}
	assert_int_equal(fx_days_of((Civil){ 1, 1, 1 }) * FX_DAY, FX_FIRST_SECOND);
	assert_int_equal((fx_days_of((Civil){ 9999, 12, 31 }) + 1) * FX_DAY, FX_LAST_SECOND + 1);
}

static void
dates_are_written_as_strftime_would(void **)
{
	const char *text =
	    "%Y %y %m %d %e %-d %j %-j %H %I %M %S %u %V %G %b %B %a %A %p %F %T %D %%";
	DateFormat *format = compiled(text, FX_FOR_WRITING);

	assert_true(fx_date_room(format) < ROOM);
	for (int round = 0; round < ROUNDS; round++) {
		Date date = random_date();
		struct tm tm = broken_down(date.seconds);
		char written[ROOM], expected[ROOM];

		*fx_format_date(written, format, date) = '\0';
		assert_true(strftime(expected, sizeof expected, text, &tm) > 0);
		assert_string_equal(written, expected);
	}
	fx_free_date_format(format);
}

static void
what_a_format_writes_it_reads(void **)
{
	static const char *const texts[] = { "%d/%m/%Y %T", "%Y%m%d%H%M%S",
		"%-m/%-d/%Y %-I:%M:%S %p", "%a, %e %b %Y %T %z", "%A %B %d, %Y %T %Z", "%Y%j %T",
		"%s", "%FT%T.%3f" };

	for (size_t i = 0; i < FX_COUNT(texts); i++) {
		DateFormat *format = compiled(texts[i], FX_FOR_READING);

		for (int round = 0; round < ROUNDS; round++) {
			Date date = random_date(), back;
			char room[ROOM];
			Text written = { room,
				(size_t)(fx_format_date(room, format, date) - room) };

			assert_null(fx_parse_date(format, written, &back));
			assert_int_equal(fx_compare_dates(date, back), 0);
		}
		fx_free_date_format(format);
	}
}

static void
iso_text_reads_back_and_orders_by_its_bytes(void **)
{
	Arena arena = {};

	for (int round = 0; round < ROUNDS; round++) {
		Date a = random_date(), b = random_date(), back;

		a.decimals = b.decimals = 3;
		a.nanos = (uint32_t)(rand_r(&seed) % 1000) * 1000000;

		Text x = fx_iso_text(a, &arena), y = fx_iso_text(b, &arena);
		assert_null(fx_parse_iso(x, &back));
		assert_int_equal(fx_compare_dates(a, back), 0);
		assert_int_equal(memcmp(x.ptr, y.ptr, x.len) < 0, fx_compare_dates(a, b) < 0);
	}
	fx_arena_free(&arena);
}

static void
dates_that_do_not_order_as_text_are_known(void **)
{
	static const char *const dates[] = { "31/01/2024", "1/2/24", "31.01.2024", "31.01.24",
		"5 Jan 24", "05-JAN-2024", "January 5, 2024", "Fri, 5 Jan 2024 10:00", "2024/1/5" };
	static const char *const others[] = { "2024-01-31", "2024/01/31", "1.2.3", "10.0.0.1",
		"May", "12-34", "", "555-12-3456" };

	for (size_t i = 0; i < FX_COUNT(dates); i++)
		assert_true(fx_looks_like_date(fx_text(dates[i])));
	for (size_t i = 0; i < FX_COUNT(others); i++)
		assert_false(fx_looks_like_date(fx_text(others[i])));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_day_is_where_gmtime_puts_it),
		cmocka_unit_test(dates_are_written_as_strftime_would),
		cmocka_unit_test(what_a_format_writes_it_reads),
		cmocka_unit_test(iso_text_reads_back_and_orders_by_its_bytes),
		cmocka_unit_test(dates_that_do_not_order_as_text_are_known),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
