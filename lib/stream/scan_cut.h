/* Cutting lines by position. FX_SLACK follows every text here. */
#ifndef FX_SCAN_CUT_H
#define FX_SCAN_CUT_H

#include "stream/cut.h"

/* Control characters, backslashes, and all that is past ASCII. */
static inline uint64_t
unusual(Word word)
{
	return less(word, ' ') | equal(word, '\\');
}

static size_t
scan_find_unusual(Text lines, const Marks *marks, size_t from)
{
	uint64_t wanted = ~low_bits(from % FX_WORD);

	for (size_t i = from / FX_WORD; i * FX_WORD < lines.len; i++, wanted = UINT64_MAX) {
		uint64_t found = unusual(load(lines.ptr + i * FX_WORD)) & wanted &
		                 ~(marks->ends[i] | marks->drops[i]);

		if (found)
			return fx_min(i * FX_WORD + first_bit(found), lines.len);
	}
	return lines.len;
}

static Traits
scan_inspect(Text line)
{
	uint64_t wide = 0, odd = 0;

	for (size_t at = 0; at < line.len; at += FX_WORD) {
		Word word = load(line.ptr + at);
		uint64_t valid = low_bits(line.len - at);

		wide |= less(word, 0) & valid;
		odd |= unusual(word) & ~less(word, 0) & valid;
	}
	return (Traits){ wide != 0, odd != 0 };
}

static size_t
scan_characters(Text text, uint32_t *found)
{
	size_t n = 0;

	for (size_t at = 0; at < text.len; at += FX_WORD) {
		uint64_t leads = ~less(load(text.ptr + at), (int8_t)0xC0) & low_bits(text.len - at);

		list_bits(found + n, leads, (uint32_t)at);
		n += count_bits(leads);
	}
	return n;
}

static inline uint64_t
ink_at(const char *bytes)
{
	return ~among(load(bytes), ' ', '\t', '\t');
}

/* The bytes from the first set bit to the last. The tests for 0 cost nothing with BMI and LZCNT. */
static inline Text
inked_part(const char *bytes, uint64_t ink)
{
	size_t start = (ink ? first_bit(ink) : FX_WORD) % FX_WORD;
	uint64_t rest = ink >> start;

	return (Text){ bytes + start, FX_WORD - (size_t)(rest ? __builtin_clzll(rest) : FX_WORD) };
}

static inline Text
trimmed(Text text)
{
	while (text.len > FX_WORD && !ink_at(text.ptr + text.len - FX_WORD))
		text.len -= FX_WORD;
	while (text.len > FX_WORD && !ink_at(text.ptr))
		text = fx_slice(text, FX_WORD, text.len);
	if (text.len <= FX_WORD)
		return inked_part(text.ptr, ink_at(text.ptr) & low_bits(text.len));
	return fx_slice(text, first_bit(ink_at(text.ptr)),
	    text.len - (size_t)__builtin_clzll(ink_at(text.ptr + text.len - FX_WORD)));
}

static inline Text
wide_value(const Bundle *bundle, Text rest)
{
	return trimmed(fx_slice(rest, 0, fx_min(rest.len, bundle->ranges->to - bundle->from)));
}

/* A bit for each of the first bytes that is no space. */
static inline uint64_t
plain_ink(Text text)
{
	return ~equal(load(text.ptr), ' ') & low_bits(text.len);
}

static inline bool
keeps_within(const Fences *fences, Text line)
{
	uint64_t trespass = 0, before = 0;

	for (size_t i = 0; i < FX_FENCED_WORDS && i * FX_WORD < line.len; i++) {
		uint64_t ink = plain_ink(fx_slice(line, i * FX_WORD, line.len));

		trespass |= ink & (((ink << 1 | before) & fences->edges[i]) | fences->gutters[i]);
		before = ink >> (FX_WORD - 1);
	}
	return !trespass;
}

static bool
scan_slice(const Cutter *cutter, const Fences *fences, Text line, Text *values)
{
	const Bundle *bundle = cutter->bundles, *end = bundle + cutter->nbundles;

	for (; bundle < end; bundle++) {
		Text rest = fx_slice(line, fx_min(bundle->from, line.len), line.len);
		const Range *range = bundle->ranges, *last = range + bundle->nranges;

		if (RARELY(!bundle->tabs))
			*values++ = wide_value(bundle, rest);
		else
			for (uint64_t ink = plain_ink(rest); range < last; range++)
				*values++ = inked_part(rest.ptr, ink & range->mask);
	}
	return !fences || keeps_within(fences, line);
}

static inline char *
copy_words(char *to, Text text)
{
	store(to, load(text.ptr));
	for (size_t at = FX_WORD; at < text.len; at += FX_WORD)
		store(to + at, load(text.ptr + at));
	return to + text.len;
}

static inline bool
is_plain(Text line)
{
	size_t at = 0;

	for (; line.len - at >= FX_WORD; at += FX_WORD)
		if (unusual(load(line.ptr + at)))
			return false;
	return !(unusual(load(line.ptr + at)) & low_bits(line.len - at));
}

#ifdef HAVE_EXPAND
/*
 * Trims all the fields at once. A carry runs up through the blanks that start a field. None can run
 * down, so the runs of blanks are paired with their ends, to find those that end at a TAB.
 */
FX_INLINE char *
cut_bundle(char *to, const Bundle *bundle, Text rest)
{
	Word word = expand(put(load(rest.ptr), ~low_bits(rest.len), ' '), bundle->tabs, '\t');
	uint64_t fields = bundle->fields, blanks = equal(word, ' ') & fields;
	uint64_t at_tab = _pext_u64(bundle->tabs, blanks << 1 & ~blanks);
	uint64_t padding = _pdep_u64(at_tab, blanks & ~(blanks << 1)) | (blanks & ~(fields << 1));
	uint64_t keep = (fields & (~blanks | (blanks + padding))) | bundle->tabs;

	squeeze(to, word, keep);
	return to + count_bits(keep);
}
#else
FX_INLINE char *
cut_bundle(char *to, const Bundle *bundle, Text rest)
{
	uint64_t ink = plain_ink(rest);

	for (const Range *range = bundle->ranges, *end = range + bundle->nranges; range < end;
	    range++) {
		Text value = inked_part(rest.ptr, ink & range->mask);

		memcpy(to, value.ptr, FX_WORD / 2);
		if (value.len > FX_WORD / 2)
			store(to, load(value.ptr));
		to += value.len;
		*to++ = '\t';
	}
	return to;
}
#endif

FX_INLINE char *
cut_plain_line(char *to, const Cutter *cutter, Text line)
{
	for (const Bundle *bundle = cutter->bundles, *end = bundle + cutter->nbundles; bundle < end;
	    bundle++) {
		Text rest = fx_slice(line, fx_min(bundle->from, line.len), line.len);

		if (bundle->tabs) {
			to = cut_bundle(to, bundle, rest);
		} else {
			to = copy_words(to, wide_value(bundle, rest));
			*to++ = '\t';
		}
	}
	to[-1] = '\n';
	return to;
}

static size_t
scan_cut_plain(Buffer *buf, const Cutter *given, LineList lines)
{
	const Cutter cutter = *given;
	char *to = buf->ptr + buf->len, *limit = buf->ptr + buf->cap - FX_SLACK;
	size_t nth = lines.from;

	for (; nth < lines.to; nth++) {
		const uint32_t *start = lines.starts + (lines.chosen ? lines.chosen[nth] : nth);
		Text line = { lines.bytes + start[0], start[1] - start[0] - 1 };

		line.len -= line.len > 0 && line.ptr[line.len - 1] == '\r';
		if ((cutter.length > 0 && line.len != cutter.length) ||
		    cutter.nranges + cutter.depth * line.len > (size_t)(limit - to) ||
		    !is_plain(line))
			break;

		char *end = cut_plain_line(to, &cutter, line);
		if (end == to + cutter.nranges)
			break;
		to = end;
	}
	buf->len = (size_t)(to - buf->ptr);
	return nth - lines.from;
}

static void
scan_cut(Buffer *buf, const Range *ranges, size_t nranges, Positions line)
{
	for (const Range *range = ranges; range < ranges + nranges; range++) {
		size_t from = fx_min(range->from, line.width), to = fx_min(range->to, line.width);
		Text value =
		    trimmed(line.offsets ? fx_slice(line.text, line.offsets[from], line.offsets[to])
		                         : fx_slice(line.text, from, to));
		char *out = fx_reserve(buf, (line.odd ? 4 : 1) * value.len + 1);

		if (!line.odd)
			out = copy_words(out, value);
		for (size_t at = 0; line.odd && at < value.len; at += FX_WORD) {
			Word word = load(value.ptr + at);
			uint64_t keep = low_bits(value.len - at);

			out = squeeze_escaping(out, word, keep, needing_escape(word) & keep);
		}
		*out++ = '\t';
		buf->len = (size_t)(out - buf->ptr);
	}
}

static const Cutting cutting = { scan_find_unusual, scan_inspect, scan_characters, trimmed,
	scan_slice, scan_cut, scan_cut_plain };

#endif
