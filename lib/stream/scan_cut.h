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
	uint64_t wide = 0, odd = 0, codes = 0;

	for (size_t at = 0; at < line.len; at += FX_WORD) {
		Word word = load(line.ptr + at);
		uint64_t valid = low_bits(line.len - at), high = less(word, 0);
		uint64_t found = unusual(word) & ~high & valid;

		wide |= high & valid;
		odd |= found;
		if (found)
			codes |= found & ~among(word, '\t', '\\', '\\');
	}
	return (Traits){ wide != 0, odd != 0, codes != 0 };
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

/* The bytes from the first set bit to the last. With BMI and LZCNT it has no branch. */
static inline Text
inked_part(const char *bytes, uint64_t ink)
{
	unsigned start = (unsigned)__builtin_ctzg(ink, (int)FX_WORD) % FX_WORD;
	unsigned after = (unsigned)__builtin_clzg(ink >> start, (int)FX_WORD);

	return (Text){ bytes + start, FX_WORD - (size_t)after };
}

static inline Text
trimmed_word(Text text)
{
	return inked_part(text.ptr, ink_at(text.ptr) & low_bits(text.len));
}

static Text
trimmed_long(Text text)
{
	while (text.len > FX_WORD && !ink_at(text.ptr + text.len - FX_WORD))
		text.len -= FX_WORD;
	while (text.len > FX_WORD && !ink_at(text.ptr))
		text = fx_slice(text, FX_WORD, text.len);
	if (text.len <= FX_WORD)
		return trimmed_word(text);
	return fx_slice(text, first_bit(ink_at(text.ptr)),
	    text.len - (size_t)__builtin_clzll(ink_at(text.ptr + text.len - FX_WORD)));
}

static inline Text
trimmed(Text text)
{
	return text.len < FX_WORD ? trimmed_word(text) : trimmed_long(text);
}

static inline Text
rest_at(const Bundle *bundle, Text line)
{
	return fx_slice(line, fx_min(bundle->from, line.len), line.len);
}

static inline Text
wide_value(const Bundle *bundle, Text line)
{
	return trimmed(rest_at(bundle, fx_slice(line, 0, fx_min(line.len, bundle->ranges->to))));
}

/* A bit for each of the first bytes that is no space. */
static inline uint64_t
plain_ink(Text text)
{
	return ~equal(load(text.ptr), ' ') & low_bits(text.len);
}

/* `before` is 1 if the word before ends in ink. */
static inline uint64_t
trespass_in(const Fences *fences, size_t word, uint64_t ink, uint64_t before)
{
	return ink & (((ink << 1 | before) & fences->edges[word]) | fences->gutters[word]);
}

static inline bool
keeps_within(const Fences *fences, Text line)
{
	uint64_t trespass = 0, before = 0;

	for (size_t i = 0; i < FX_FENCED_WORDS && i * FX_WORD < line.len; i++) {
		uint64_t ink = plain_ink(fx_slice(line, i * FX_WORD, line.len));

		trespass |= trespass_in(fences, i, ink, before);
		before = ink >> (FX_WORD - 1);
	}
	return !trespass;
}

static inline Text *
slice_word(const Bundle *bundle, const char *bytes, uint64_t ink, Text *values)
{
	for (const Range *range = bundle->ranges, *end = bundle->end; range < end; range++)
		*values++ = inked_part(bytes, ink & range->mask);
	return values;
}

[[gnu::noinline]] static bool
slice_bundles(const Cutter *cutter, const Fences *fences, Text line, Text *values)
{
	for (const Bundle *bundle = cutter->bundles, *end = bundle + cutter->nbundles; bundle < end;
	    bundle++) {
		Text rest = rest_at(bundle, line);

		if (bundle->tabs)
			values = slice_word(bundle, rest.ptr, plain_ink(rest), values);
		else
			*values++ = wide_value(bundle, line);
	}
	return !fences || keeps_within(fences, line);
}

/* A short line with one bundle needs only one look, for both its values and its fences. */
static bool
scan_slice(const Cutter *cutter, const Fences *fences, Text line, Text *values)
{
	const Bundle *bundle = cutter->bundles;

	if (line.len >= FX_WORD || cutter->nbundles != 1 || !bundle->tabs)
		return slice_bundles(cutter, fences, line, values);

	uint64_t ink = plain_ink(line);
	slice_word(
	    bundle, rest_at(bundle, line).ptr, ink >> fx_min(bundle->from, line.len), values);
	return !fences || !trespass_in(fences, 0, ink, 0);
}

/* Another core may have been the last to read a buffer, and each store would then wait for it. */
static inline void
claim_ahead(const char *to)
{
	__builtin_prefetch(to + 32 * FX_WORD, 1);
}

/* It overshoots by half a word at most. */
static inline char *
copy_value(char *to, Text value)
{
	enum { HALF = FX_WORD / 2 };

	memcpy(to, value.ptr, HALF);
	for (size_t at = HALF; RARELY(at < value.len); at += HALF)
		memcpy(to + at, value.ptr + at, HALF);
	return to + value.len;
}

static inline Lanes
unusual_bytes(const char *at)
{
	SignedBytes bytes = (SignedBytes)bytes_at(at);

	return (Lanes)((bytes < ' ') | (bytes == '\\'));
}

static inline bool
is_plain(Text line)
{
	Lanes found = {};

	if (line.len < FX_WORD)
		return !(unusual(load(line.ptr)) & low_bits(line.len));
	for (size_t at = 0; at < line.len - sizeof(Bytes); at += sizeof(Bytes))
		found |= unusual_bytes(line.ptr + at);
	return !any_lane(found | unusual_bytes(line.ptr + line.len - sizeof(Bytes)));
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
	enum { HALF = FX_WORD / 2 };
	const Range *range = bundle->ranges, *end = bundle->end;
	uint64_t ink = plain_ink(rest);

	do {
		Text value = inked_part(rest.ptr, ink & range->mask);

		memcpy(to, value.ptr, HALF);
		if (RARELY(value.len > HALF))
			memcpy(to + HALF, value.ptr + HALF, HALF);
		to += value.len + 1;
		to[-1] = '\t';
	} while (++range < end);
	return to;
}
#endif

/* One wide field, or fields that reach past the end of the line. */
[[gnu::noinline]] static char *
cut_ragged_bundle(char *to, const Bundle *bundle, Text line)
{
	if (bundle->tabs)
		return cut_bundle(to, bundle, rest_at(bundle, line));
	to = copy_value(to, wide_value(bundle, line));
	*to = '\t';
	return to + 1;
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
		const Bundle *bundle = cutter.bundles;
		char *end = to;

		line.len -= line.len > 0 && line.ptr[line.len - 1] == '\r';
		if ((cutter.length > 0 && line.len != cutter.length) ||
		    fx_most_cut(&cutter, line.len) > (size_t)(limit - to) || !is_plain(line))
			break;
		do {
			claim_ahead(end);
			end = RARELY(bundle->to > line.len)
			          ? cut_ragged_bundle(end, bundle, line)
			          : cut_bundle(
			                end, bundle, (Text){ line.ptr + bundle->from, FX_WORD });
		} while (++bundle < cutter.bundles + cutter.nbundles);
		if (end == to + cutter.nranges)
			break;
		to = end;
		to[-1] = '\n';
	}
	buf->len = (size_t)(to - buf->ptr);
	return nth - lines.from;
}

/* Escapes values that each end in LF, which no line holds, and makes each LF a TAB. */
static char *
escape_values(char *to, Text values)
{
	for (size_t at = 0; at < values.len; at += FX_WORD) {
		Word word = load(values.ptr + at);
		uint64_t keep = low_bits(values.len - at), ends = equal(word, '\n');

		claim_ahead(to);
		to = squeeze_escaping(
		    to, put(word, ends, '\t'), keep, needing_escape(word) & keep & ~ends);
	}
	return to;
}

/* The values of an odd line are first put beyond where their fields can reach. */
static void
scan_cut(Buffer *buf, const Cutter *cutter, const Positions *given)
{
	const Positions line = *given;
	size_t most = fx_most_cut(cutter, line.text.len),
	       aside = line.odd ? 4 * most + FX_SLACK : 0;
	char *record = fx_reserve(buf, aside + most), *values = record + aside, *to = values;

	for (const Range *range = cutter->ranges, *end = range + cutter->nranges; range < end;
	    range++) {
		size_t from = fx_min(range->from, line.width), past = fx_min(range->to, line.width);

		to = copy_value(to, trimmed(line.offsets ? fx_slice(line.text, line.offsets[from],
		                                               line.offsets[past])
		                                         : fx_slice(line.text, from, past)));
		claim_ahead(to);
		*to++ = line.odd ? '\n' : '\t';
	}
	if (line.odd)
		to = escape_values(record, (Text){ values, (size_t)(to - values) });
	to[-1] = '\n';
	buf->len = (size_t)(to - buf->ptr);
}

static const Cutting cutting = { scan_find_unusual, scan_inspect, scan_characters, trimmed,
	scan_slice, scan_cut, scan_cut_plain };

#endif
