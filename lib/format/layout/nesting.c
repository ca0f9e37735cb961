#include <inttypes.h>
#include <stdlib.h>

#include "format/layout/nesting.h"

void
fx_refuse_lines(Nesting *nesting, Origin origin, const char *fault)
{
	if (nesting->explainer)
		fx_explain_fault(nesting->explainer, origin.line, fault);
	else
		fx_reject_at(origin, "%s", fault);
}

/* For what shows that the file is not whole, which no rejects file can mend. */
static void
fail(Nesting *nesting, Origin origin, const char *fault)
{
	if (nesting->explainer)
		fx_explain_fault(nesting->explainer, origin.line, fault);
	else if (origin.line == 0)
		fx_die("%s: %s", origin.path.ptr, fault);
	else
		fx_die_at(origin, "%s", fault);
}

static size_t
number_of(const Nesting *nesting, const Block *block)
{
	return (size_t)(block - nesting->layout->blocks);
}

static void
swap(Entry **a, Entry **b)
{
	Entry *first = *a;

	*a = *b;
	*b = first;
}

/* The line of a rejected page, group or part on which a record made now would depend, or 0. */
static uint64_t
bad_line(const Nesting *nesting)
{
	uint64_t line = nesting->levels[nesting->depth].bad_line;

	return line ? line : nesting->bad_page;
}

static void
blame_for_heading(const Nesting *nesting, Entry *entry)
{
	if (bad_line(nesting))
		fx_blame(entry, "it belongs under line %" PRIu64 ", which was rejected",
		    bad_line(nesting));
}

static inline void
put_record(Nesting *nesting, const Entry *entry)
{
	Stamp stamp = { .line = entry->origin.line,
		.block = (uint32_t)number_of(nesting, entry->block) };

	fx_post_row(
	    &nesting->outbox, stamp, &nesting->tally, nesting->levels[nesting->depth].holder);
}

/* The values of a row stay until a record of another kind could show them. */
static inline void
change_row(Nesting *nesting, const Block *row)
{
	if (nesting->row && nesting->row != row)
		fx_clear_values(&nesting->tally, nesting->row);
	nesting->row = row;
}

static inline void
set_repeat(Nesting *nesting, Entry *entry, size_t repeat, size_t repeats)
{
	fx_set_values(&nesting->tally, entry, repeat);
	if (repeats > 0)
		nesting->tally.values[entry->block->across_column] =
		    fx_decimal_text((Decimal){ (Units)repeat + 1, 0 }, &entry->arena);
}

/* A row that is filtered out or rejected still counts toward totals, as far as it can be read. */
FX_INLINE void
settle_row(Nesting *nesting, Entry *entry, size_t repeats)
{
	const Block *block = entry->block;

	change_row(nesting, block);
	for (size_t repeat = 0; block->nassertions > 0 && repeat < fx_max(repeats, 1); repeat++) {
		if (!fx_repeat_is_blank(entry, repeat)) {
			set_repeat(nesting, entry, repeat, repeats);
			fx_check_assertions(&nesting->tally, entry);
		}
	}
	blame_for_heading(nesting, entry);
	if (entry->fault && entry->wanted)
		fx_refuse_lines(nesting, entry->origin, entry->fault);
	for (size_t repeat = 0; repeat < fx_max(repeats, 1); repeat++) {
		if (repeats > 0 && fx_repeat_is_blank(entry, repeat))
			continue;
		set_repeat(nesting, entry, repeat, repeats);
		nesting->levels[nesting->depth].has_rows = true;
		fx_add_to_totals(&nesting->tally, FX_NONE, nesting->open, nesting->depth, entry);
		if (!entry->fault && entry->wanted)
			put_record(nesting, entry);
	}
}

/* A group or a part. */
[[gnu::noinline]] static void
settle_heading(Nesting *nesting, Entry *entry)
{
	fx_set_values(&nesting->tally, entry, 0);
	if (entry->block->nassertions > 0)
		fx_check_assertions(&nesting->tally, entry);
	if (!entry->fault)
		return;
	fx_refuse_lines(nesting, entry->origin, entry->fault);
	for (size_t depth = entry->block->depth; depth <= nesting->depth; depth++)
		nesting->levels[depth].bad_line = entry->origin.line;
}

/* A group under `keep` that had no rows makes a record of its own. */
static void
keep_group(Nesting *nesting)
{
	Level *level = &nesting->levels[nesting->depth];
	Entry *entry = level->entry;

	level->has_rows = true;
	change_row(nesting, nullptr);
	if (entry->fault || !entry->wanted)
		return;
	blame_for_heading(nesting, entry);
	if (entry->fault)
		fx_refuse_lines(nesting, entry->origin, entry->fault);
	else
		put_record(nesting, entry);
}

static void
close_innermost(Nesting *nesting)
{
	const Layout *layout = nesting->layout;
	size_t depth = nesting->depth;
	const Block *group = nesting->open[depth];
	Level *level = &nesting->levels[depth];

	if (group->keep && !level->has_rows)
		keep_group(nesting);
	if (group->holds)
		fx_release_rows(&nesting->outbox, depth, nesting->tally.values,
		    depth > 0 ? level[-1].holder : FX_NONE);
	if (depth > 0) {
		fx_add_to_totals(&nesting->tally, depth, nesting->open, depth, level->entry);
		level[-1].has_rows |= level->has_rows;
		nesting->depth--;
	} else {
		level->bad_line = 0;
		nesting->ended = true;
	}
	fx_restart_totals(&nesting->tally, group);
	fx_clear_values(&nesting->tally, group);
	for (const Block *block = layout->blocks; block < layout->blocks + layout->nblocks; block++)
		if (block->parent == group && (block->kind == FX_PART || block->kind == FX_END))
			fx_clear_values(&nesting->tally, block);
}

static void
miss_end(Nesting *nesting, Origin origin)
{
	Text name = nesting->open[nesting->depth]->name;
	Buffer fault = {};

	fx_appendf(&fault, "the %.*s", (int)name.len, name.ptr);
	if (nesting->depth > 0)
		fx_appendf(&fault, " of line %" PRIu64,
		    nesting->levels[nesting->depth].entry->origin.line);
	fx_appendf(&fault, " has had no `end %.*s` %s", (int)name.len, name.ptr,
	    origin.line ? "before this line" : "when the file ends; it may have been cut short");
	fail(nesting, origin, fault.ptr);
	free(fault.ptr);
}

void
fx_close_from(Nesting *nesting, size_t depth, Origin origin)
{
	while (nesting->depth >= depth && !nesting->ended) {
		if (nesting->open[nesting->depth]->end)
			miss_end(nesting, origin);
		close_innermost(nesting);
	}
}

[[gnu::noinline]] static void
settle_end(Nesting *nesting, Entry *entry)
{
	fx_close_from(nesting, entry->block->depth + 1, entry->origin);
	fx_set_values(&nesting->tally, entry, 0);
	fx_check_assertions(&nesting->tally, entry);
	if (entry->fault)
		fail(nesting, entry->origin, entry->fault);
	close_innermost(nesting);
}

/* It is checked at once, but the values of the page before stay in force. */
[[gnu::noinline]] static void
settle_page(Nesting *nesting, Entry *entry)
{
	size_t number = number_of(nesting, entry->block);

	if (entry->block->nassertions > 0) {
		fx_set_values(&nesting->tally, entry, 0);
		fx_check_assertions(&nesting->tally, entry);
		fx_clear_values(&nesting->tally, entry->block);
		if (nesting->latest[number]->block)
			fx_set_values(&nesting->tally, nesting->latest[number], 0);
	}
	if (entry->fault)
		fx_refuse_lines(nesting, entry->origin, entry->fault);
	nesting->turned[number] = nesting->any_turned = true;
}

void
fx_turn_page(Nesting *nesting)
{
	if (!nesting->any_turned)
		return;
	nesting->any_turned = false;
	nesting->bad_page = 0;
	for (size_t i = 0; i < nesting->layout->nblocks; i++) {
		if (nesting->turned[i]) {
			nesting->turned[i] = false;
			swap(&nesting->latest[i], &nesting->coming[i]);
			fx_set_values(&nesting->tally, nesting->latest[i], 0);
		}
		if (nesting->layout->blocks[i].kind == FX_PAGE && nesting->latest[i]->fault)
			nesting->bad_page = nesting->latest[i]->origin.line;
	}
}

static void
open_group(Nesting *nesting, Entry *entry)
{
	size_t depth = nesting->depth = entry->block->depth;
	Level *level = &nesting->levels[depth];

	nesting->open[depth] = entry->block;
	*level = (Level){ entry, false, level[-1].bad_line,
		entry->block->holds ? depth : level[-1].holder };
}

Entry *
fx_admit_entry(Nesting *nesting, Entry **incoming)
{
	Entry *entry = *incoming;
	const Block *block = entry->block;

	if (block->kind == FX_GROUP) {
		fx_close_from(nesting, block->depth, entry->origin);
		fx_turn_page(nesting);
		open_group(nesting, entry);
	}
	if (block->kind != FX_PAGE)
		nesting->ended = false;
	swap(incoming, &(block->kind == FX_PAGE ? nesting->coming
	                                        : nesting->latest)[number_of(nesting, block)]);
	return entry;
}

void
fx_settle_entry(Nesting *nesting, Entry *entry)
{
	fx_check_entry(entry, nesting->options);
	switch (entry->block->kind) {
	case FX_ROW:
		if (entry->block->repeats > 0)
			settle_row(nesting, entry, entry->block->repeats);
		else
			settle_row(nesting, entry, 0);
		break;
	case FX_END:
		settle_end(nesting, entry);
		break;
	case FX_PAGE:
		settle_page(nesting, entry);
		break;
	default:
		settle_heading(nesting, entry);
	}
}

Header
fx_open_nesting(
    Nesting *nesting, const Lines *lines, const ReadOptions *options, Explainer *explainer)
{
	const Layout *layout = options->layout;

	*nesting = (Nesting){ layout, options, explainer,
		.open = fx_alloc(layout->depth + 1, sizeof(Block *)),
		.levels = fx_alloc(layout->depth + 1, sizeof(Level)),
		.latest = fx_alloc(layout->nblocks, sizeof(Entry *)),
		.coming = fx_alloc(layout->nblocks, sizeof(Entry *)),
		.turned = fx_alloc(layout->nblocks, sizeof(bool)) };
	nesting->open[0] = &layout->report;
	nesting->levels[0].holder = layout->report.holds ? 0 : FX_NONE;
	for (size_t i = 0; i < layout->nblocks; i++) {
		nesting->latest[i] = fx_new_entry();
		nesting->coming[i] = fx_new_entry();
	}
	fx_open_tally(&nesting->tally, layout);
	return fx_open_outbox(&nesting->outbox, lines);
}

void
fx_close_nesting(Nesting *nesting)
{
	for (size_t i = 0; i < nesting->layout->nblocks; i++) {
		fx_free_entry(nesting->latest[i]);
		fx_free_entry(nesting->coming[i]);
	}
	fx_close_tally(&nesting->tally);
	fx_close_outbox(&nesting->outbox);
	free(nesting->open);
	free(nesting->levels);
	free(nesting->latest);
	free(nesting->coming);
	free(nesting->turned);
}
