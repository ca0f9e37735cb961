/*
 * Gives each line of a file to a block. Pages and ignored blocks are *lifted*: they may interrupt
 * an entry that still lacks lines, or one onto which text may yet wrap. nesting.c does the rest.
 */
#include <stdlib.h>

#include "format/layout/nesting.h"
#include "format/layout/readers.h"

typedef struct {
	LayoutReader base;
	Lines lines;
	Nesting nesting;
	size_t nrecords;       /* of the frame */
	size_t record, chosen; /* the next of those, and of its chosen ones */
	uint64_t number;       /* of its line; a form feed starts no new one */
	bool drained, finished;
	bool any_until;

	const Block **lifting, **others; /* each in order, up to a NULL */
	Text *captures;

	Entry *lifted, *gathered; /* each is being gathered if it lacks lines */
	Entry *echo;              /* holds a group that is, or may be, a repeat */
	Entry *wrapping;          /* admitted and not yet settled, or NULL */
	const Entry *repeated;    /* the group that was last repeated on this page, or NULL */
	bool new_page;            /* since a page began, nothing has come but repeated nesting */

	/* Blank lines count as lines of an entry, unless they turn out to pad a page. */
	size_t blanks, padding;
} Blocks;

static void start(Blocks *, const Block *, const Line *);

static bool
lacks_lines(const Entry *entry)
{
	return entry->block && entry->nlines < entry->block->nlines;
}

static void
explain(Blocks *in, const Line *line, const Entry *entry, Role role)
{
	if (in->nesting.explainer)
		fx_explain_line(in->nesting.explainer, line, entry, role);
}

FX_INLINE bool
claims(Blocks *in, const Block *block, const Line *line)
{
	if (line->verdict.fail & block->bit || !fx_is_open(&in->nesting, block->parent) ||
	    (block->kind == FX_END && in->nesting.ended))
		return false;
	return line->verdict.match & block->bit || !block->regex ||
	       fx_line_matches(
	           &in->lines, line, block->regex, block->captures ? in->captures : nullptr);
}

FX_INLINE const Block *
first_claim(Blocks *in, const Block **blocks, const Line *line)
{
	while (*blocks && !claims(in, *blocks, line))
		blocks++;
	return *blocks;
}

static void
end_wrapping(Blocks *in)
{
	if (in->wrapping)
		fx_settle_entry(&in->nesting, in->wrapping);
	in->wrapping = nullptr;
}

static void
begin_page(Blocks *in)
{
	in->new_page = true;
	in->repeated = nullptr;
	in->padding += in->blanks;
	in->blanks = 0;
}

/* Whether an entry only repeats an open group at the top of a page. */
static inline bool
continues(Blocks *in, const Entry *entry)
{
	const Block *block = entry->block;

	if (!in->new_page || block->kind != FX_GROUP || !fx_is_open(&in->nesting, block) ||
	    !fx_same_values(entry, in->nesting.levels[block->depth].entry))
		return false;
	in->repeated = in->nesting.levels[block->depth].entry;
	return true;
}

/* Under `also`, a group's first line may start one of the blocks within it too. */
static void
offer(Blocks *in, const Entry *entry)
{
	Line line = { .raw = entry->first, .number = entry->origin.line, .wanted = entry->wanted };
	const Block *group = entry->block;

	fx_remake_line(&in->lines, &line, entry->first);
	for (const Block **block = in->others; *block; block++) {
		if ((*block)->parent == group && (*block)->kind != FX_END &&
		    claims(in, *block, &line)) {
			start(in, *block, &line);
			return;
		}
	}
}

static inline void
finish_gathered(Blocks *in)
{
	Entry *entry = in->gathered;
	const Block *block = entry->block;

	in->blanks = in->padding = 0;
	if (continues(in, entry)) {
		if (block->also) {
			in->gathered = in->echo;
			offer(in, in->echo = entry);
		}
		return;
	}
	end_wrapping(in);
	in->new_page = false;
	in->repeated = nullptr;
	in->wrapping = fx_admit_entry(&in->nesting, &in->gathered);
	if (!block->wraps)
		end_wrapping(in);
	if (block->also && !entry->fault)
		offer(in, entry);
}

static void
start(Blocks *in, const Block *block, const Line *line)
{
	if (block->kind != FX_GROUP || !in->new_page)
		end_wrapping(in);
	if (block->kind == FX_ROW)
		fx_turn_page(&in->nesting);
	if (block->kind != FX_GROUP || !fx_is_open(&in->nesting, block))
		in->new_page = false;
	fx_begin_entry(in->gathered, block, &in->lines, line, in->captures);
	explain(in, line, in->gathered, FX_FIRST_LINE);
	if (block->nlines == 1)
		finish_gathered(in);
}

static void
finish_lifted(Blocks *in)
{
	Entry *entry = in->lifted;

	if (entry->block->kind == FX_PAGE)
		fx_settle_entry(&in->nesting, fx_admit_entry(&in->nesting, &in->lifted));
	else if (entry->block->kind == FX_GROUP && !continues(in, entry))
		fx_blame(in->gathered, "its lines are cut short by a new page");
}

static void
lift(Blocks *in, const Block *block, const Line *line)
{
	if (block->kind == FX_PAGE)
		begin_page(in);
	fx_begin_entry(in->lifted, block, &in->lines, line, in->captures);
	explain(in, line, in->lifted, FX_FIRST_LINE);
	if (block->nlines == 1)
		finish_lifted(in);
}

static void
add_line(Blocks *in, Entry *entry, const Line *line)
{
	fx_add_line(entry, &in->lines, line);
	explain(in, line, entry, FX_LATER_LINE);
	if (lacks_lines(entry))
		return;
	if (entry == in->lifted)
		finish_lifted(in);
	else
		finish_gathered(in);
}

static void
add_blanks(Blocks *in)
{
	static const char nothing[FX_SLACK];
	const Line blank = { .text = { nothing, 0 }, .raw = { nothing, 0 }, .odd = true };

	for (; in->blanks > 0 && lacks_lines(in->gathered); in->blanks--)
		fx_add_line(in->gathered, &in->lines, &blank);
	if (!lacks_lines(in->gathered))
		finish_gathered(in);
}

/* Whether a line at the top of a page starts as an open group did. */
static bool
seems_repeated(Blocks *in, const Block *block, const Line *line)
{
	if (block->kind != FX_GROUP || !fx_is_open(&in->nesting, block))
		return false;
	fx_begin_entry(in->echo, block, &in->lines, line, in->captures);
	for (size_t i = 0; i < block->nfields; i++)
		if (in->echo->cut[i].ptr &&
		    !fx_equal(in->echo->cut[i], in->nesting.levels[block->depth].entry->cut[i]))
			return false;
	return true;
}

/* Returns false if the entry was whole without this line, which must then be offered again. */
static bool
gather(Blocks *in, const Line *line)
{
	const Entry *entry = in->gathered;
	bool top = in->new_page && entry->block->kind != FX_GROUP && !line->flaw;
	const Block *rival = top ? first_claim(in, in->others, line) : nullptr;

	if (rival && !rival->also && seems_repeated(in, rival, line)) {
		lift(in, rival, line);
		return true;
	}
	if (rival && rival->regex && entry->nlines + in->padding >= entry->block->nlines)
		in->blanks = in->padding;
	if (in->blanks > 0) {
		add_blanks(in);
		return false;
	}
	in->new_page &= entry->block->kind == FX_GROUP;
	in->padding = 0;
	add_line(in, in->gathered, line);
	return true;
}

static void
close_by_until(Blocks *in, const Line *line)
{
	Nesting *nesting = &in->nesting;

	for (size_t depth = 1; depth <= nesting->depth; depth++) {
		const Regex *until = nesting->open[depth]->until;

		if (until && fx_line_matches(&in->lines, line, until, nullptr)) {
			end_wrapping(in);
			fx_close_from(nesting, depth, fx_line_origin(&in->lines, line));
			in->repeated = nullptr;
		}
	}
}

static void
refuse_unclaimed(Blocks *in, const Line *line, bool after_wrap)
{
	Buffer fault = {};

	fx_appendf(&fault, "no block claims this line%s",
	    after_wrap ? ", and it is not all under a wrap field" : "");
	if (!in->nesting.explainer)
		fx_appendf(&fault, ": %s; see --explain, or add `ignore rest` to the layout",
		    fx_show(line->text));
	fx_refuse_lines(
	    &in->nesting, fx_line_origin(&in->lines, line), line->flaw ? line->flaw : fault.ptr);
	free(fault.ptr);
}

static void
take_unclaimed(Blocks *in, const Line *line)
{
	bool after_wrap = in->wrapping;

	if (in->repeated && fx_has_line(in->repeated, line->raw)) {
		explain(in, line, nullptr, FX_PASSED_OVER);
	} else if (after_wrap && !line->flaw && fx_add_wrapped(in->wrapping, line)) {
		explain(in, line, in->wrapping, FX_WRAPPED);
	} else {
		bool bad = line->wanted && (line->flaw || !in->lines.layout->ignore_rest);

		end_wrapping(in);
		explain(in, line, nullptr, bad ? FX_UNCLAIMED : FX_PASSED_OVER);
		if (bad)
			refuse_unclaimed(in, line, after_wrap);
	}
}

/* Returns false if the line must be offered again. */
static bool
take_line(Blocks *in, const Line *line)
{
	const Block *block;
	bool gathering = lacks_lines(in->gathered);

	if (lacks_lines(in->lifted)) {
		add_line(in, in->lifted, line);
		return true;
	}
	if (in->any_until && !gathering && !line->flaw)
		close_by_until(in, line);
	if (fx_is_blank_line(line)) {
		explain(in, line, nullptr, FX_BLANK);
		*(in->new_page ? &in->padding : &in->blanks) += gathering;
	} else if (!line->flaw && (block = first_claim(in, in->lifting, line))) {
		lift(in, block, line);
	} else if (gathering) {
		return gather(in, line);
	} else if (!line->flaw && (block = first_claim(in, in->others, line))) {
		start(in, block, line);
	} else {
		take_unclaimed(in, line);
	}
	return true;
}

static void
take_record(Blocks *in)
{
	const Raw *raw = &in->lines.raw;
	Line line;

	fx_take_line(&in->lines, in->record, in->number, &line);
	line.wanted = in->chosen < raw->nchosen && fx_raw_record(raw, in->chosen) == in->record;
	line.verdict = fx_sift(&in->lines.layout->sieve, line.text);
	if (!take_line(in, &line))
		return;
	in->chosen += line.wanted;
	in->record++;
	if (in->lines.report && line.raw.ptr[line.raw.len] == '\f')
		begin_page(in);
	else
		in->number++;
}

/* One step at a time, since any of them may send held rows on their way. */
static void
finish_file(Blocks *in)
{
	if (lacks_lines(in->gathered)) {
		in->blanks += in->padding;
		in->padding = 0;
		if (in->blanks == 0) {
			fx_end_early(in->gathered);
			in->blanks = in->gathered->block->nlines;
		}
		add_blanks(in);
		return;
	}
	end_wrapping(in);
	fx_close_from(&in->nesting, 0, (Origin){ .path = in->lines.path });
	in->finished = true;
}

static bool
read_blocks(Reader *reader, Batch *batch)
{
	Blocks *in = (Blocks *)reader;
	Outbox *outbox = &in->nesting.outbox;
	const Framer *framer = &in->lines.raw.framer;

	fx_forget_ready(outbox);
	if (outbox->leaving) {
		fx_move_leaving(outbox);
	} else if (in->finished) {
		return false;
	} else if (in->drained) {
		finish_file(in);
	} else if (in->record >= in->nrecords) {
		if (in->wrapping)
			fx_outlast_frame(in->wrapping);
		in->drained = !fx_next_frame(&in->lines);
		in->nrecords = in->drained ? 0 : framer->nrecords;
		in->record = in->chosen = 0;
		in->number = framer->line;
	}
	while (in->record < in->nrecords && !outbox->leaving && outbox->ready.len < 2 * FX_BLOCK)
		take_record(in);
	*batch = fx_take_ready(outbox, reader);
	return true;
}

/* A row may have waited long for its total, and none is rejected later, so its text is not kept. */
static Origin
blocks_origin(Reader *reader, size_t row)
{
	Blocks *in = (Blocks *)reader;

	return (Origin){ in->lines.path, in->nesting.outbox.stamps[row].line, 0, FX_TEXT("") };
}

static const Block *
blocks_block(const Reader *reader, size_t row)
{
	const Nesting *nesting = &((const Blocks *)reader)->nesting;

	return &nesting->layout->blocks[nesting->outbox.stamps[row].block];
}

static void
close_blocks(Reader *reader)
{
	Blocks *in = (Blocks *)reader;

	fx_free_header(&reader->header);
	fx_close_lines(&in->lines);
	fx_close_nesting(&in->nesting);
	fx_free_entry(in->lifted);
	fx_free_entry(in->echo);
	fx_free_entry(in->gathered);
	free(in->lifting);
	free(in->others);
	free(in->captures);
	free(in);
}

Reader *
fx_read_blocks(const Member *member, const ReadOptions *options, Explainer *explainer)
{
	const Layout *layout = options->layout;
	Blocks *in = fx_alloc(1, sizeof *in);
	const Block **lifting = in->lifting = fx_alloc(layout->nblocks + 1, sizeof(Block *));
	const Block **others = in->others = fx_alloc(layout->nblocks + 1, sizeof(Block *));
	size_t ncaptures = 0;

	for (const Block *block = layout->blocks; block < layout->blocks + layout->nblocks;
	    block++) {
		*(block->kind == FX_PAGE || block->kind == FX_IGNORE ? lifting++ : others++) =
		    block;
		in->any_until |= block->until != nullptr;
		if (block->captures)
			ncaptures = fx_max(ncaptures, fx_regex_captures(block->regex));
	}
	in->captures = fx_alloc(ncaptures + 1, sizeof(Text));
	in->lifted = fx_new_entry();
	in->echo = fx_new_entry();
	in->gathered = fx_new_entry();
	fx_open_lines(&in->lines, member, options);
	in->lines.raw.every_frame = true;
	in->base = (LayoutReader){ { fx_open_nesting(&in->nesting, &in->lines, options, explainer),
		                       read_blocks, blocks_origin, close_blocks, {} },
		blocks_block };
	return &in->base.reader;
}
