#include <stdlib.h>

#include "format/raw.h"

void
fx_raw_open(Raw *raw, Source *source, const ReadOptions *options, Dialect dialect)
{
	*raw = (Raw){ .begins = fx_text(options->begins) };
	if (options->until)
		raw->until = fx_regex_option("--until", options->until, 0);
	if (options->matches)
		raw->matches = fx_regex_option("--matches", options->matches, FX_ANCHORED);
	if (options->footer > 0)
		source = raw->footless = fx_without_footer(source, options->footer);
	raw->framer = fx_framer(source, (Dialect){ .cr_is_text = dialect.cr_is_text });
	fx_frame_seek(&raw->framer, options->skip < UINT64_MAX ? options->skip + 1 : UINT64_MAX);
	raw->framer.dialect = dialect;
}

void
fx_raw_close(Raw *raw)
{
	if (raw->until)
		fx_free_regex(raw->until);
	if (raw->matches && !raw->borrowed)
		fx_free_regex(raw->matches);
	fx_free_framer(&raw->framer);
	fx_free_footless(raw->footless);
	free(raw->room);
}

static Text
past_quote(const Framer *framer, Text record)
{
	bool quoted =
	    record.len > 0 && framer->dialect.quote && *record.ptr == framer->dialect.quote;

	return fx_slice(record, quoted, record.len);
}

/* Of a record that is not UTF-8, the pattern sees the part that is. */
static bool
matches(Raw *raw, size_t record, const Regex *regex, bool valid)
{
	const Framer *framer = &raw->framer;
	Text subject = past_quote(framer, fx_frame_record(framer, record));

	if (!valid)
		subject.len = fx_valid_utf8(subject);

	Match match = raw->ran_away ? FX_RUNAWAY : fx_match(regex, subject);
	raw->ran_away = match == FX_RUNAWAY;
	if (raw->ran_away && !raw->borrowed)
		fx_die_at(fx_frame_origin(framer, record), "%s", fx_runaway_reason(regex));
	return match == FX_MATCH;
}

static bool
is_valid(const Raw *raw)
{
	return fx_frame_is_utf8(&raw->framer, 0, raw->framer.nrecords);
}

static size_t
before_until(Raw *raw)
{
	bool valid = is_valid(raw);
	size_t record = 0;

	while (record < raw->framer.nrecords && !matches(raw, record, raw->until, valid))
		record++;
	return record;
}

/* Chooses without branches by the first bytes, and leaves few records to be compared in full. */
static size_t
choose_by_start(const Raw *raw, uint32_t *chosen)
{
	const Framer *framer = &raw->framer;
	const char *bytes = framer->bytes;
	const uint32_t *starts = framer->starts;
	const char quote = framer->dialect.quote;
	const bool skips_quote = quote && !fx_starts(raw->begins, (Text){ &quote, 1 });
	uint64_t lead = 0, mask = 0, word;
	size_t nlikely = 0, nchosen = 0;

	memcpy(&lead, raw->begins.ptr, fx_min(raw->begins.len, sizeof lead));
	memset(&mask, 0xFF, fx_min(raw->begins.len, sizeof mask));
	for (uint32_t record = 0, n = (uint32_t)framer->nrecords; record < n; record++) {
		const char *start = bytes + starts[record];

		memcpy(&word, start + (skips_quote & (*start == quote)), sizeof word);
		chosen[nlikely] = record;
		nlikely += (word & mask) == lead;
	}
	for (size_t i = 0; i < nlikely; i++) {
		Text record = fx_frame_record(framer, chosen[i]);

		if (fx_starts(skips_quote ? past_quote(framer, record) : record, raw->begins))
			chosen[nchosen++] = chosen[i];
	}
	return nchosen;
}

static void
choose(Raw *raw)
{
	const Framer *framer = &raw->framer;

	raw->chosen = nullptr;
	raw->nchosen = framer->nrecords;
	if (raw->begins.ptr || raw->matches)
		raw->room = fx_grow(raw->room, &raw->room_cap, framer->nrecords, sizeof *raw->room);
	if (raw->begins.ptr)
		raw->nchosen = choose_by_start(raw, raw->chosen = raw->room);
	if (raw->matches) {
		bool valid = is_valid(raw);
		size_t nchosen = 0;

		for (size_t i = 0; i < raw->nchosen; i++) {
			size_t record = fx_raw_record(raw, i);

			if (matches(raw, record, raw->matches, valid))
				raw->room[nchosen++] = (uint32_t)record;
		}
		raw->chosen = raw->room;
		raw->nchosen = nchosen;
	}
}

/* Only at its end does a Source know that it was whole. */
static void
drain(Window *window)
{
	do
		window->start = window->buf.len;
	while (fx_window_fill(window));
}

bool
fx_raw_next(Raw *raw)
{
	Framer *framer = &raw->framer;

	do {
		if (!fx_frame(framer))
			return false;
		if (raw->until)
			fx_frame_cut(framer, before_until(raw));
		if (framer->nrecords == 0) {
			drain(&framer->window);
			return false;
		}
		choose(raw);
	} while (raw->nchosen == 0 && !raw->every_frame);
	return true;
}

Raw
fx_raw_like(const Raw *raw)
{
	return (Raw){ .framer = fx_framer(raw->framer.window.source, raw->framer.dialect),
		.matches = raw->matches,
		.begins = raw->begins,
		.borrowed = true };
}

bool
fx_raw_try(Raw *raw, Text text, size_t limit)
{
	if (!fx_frame_text(&raw->framer, text, limit) || raw->framer.stray != FX_NO_STRAY)
		return false;
	choose(raw);
	return !raw->ran_away;
}

void
fx_raw_cut(Raw *raw, size_t nchosen)
{
	fx_frame_cut(&raw->framer, fx_raw_record(raw, nchosen - 1) + 1);
	raw->nchosen = nchosen;
}

bool
fx_raw_next_run(const Raw *raw, RecordRun *run)
{
	size_t first = run->nchosen, after = raw->chosen ? first + 1 : raw->nchosen;

	if (first == raw->nchosen)
		return false;
	while (after < raw->nchosen && raw->chosen[after] == raw->chosen[after - 1] + 1)
		after++;
	*run = (RecordRun){ fx_raw_record(raw, first), fx_raw_record(raw, after - 1) + 1, after };
	return true;
}

void
fx_raw_convert(const Raw *raw, Buffer *buf)
{
	for (RecordRun run = {}; fx_raw_next_run(raw, &run);)
		fx_frame_convert(&raw->framer, run.from, run.to, buf);
}
