#include <inttypes.h>
#include <stdlib.h>

#include "format/layout/groups.h"

void
fx_refuse(Groups *groups, Origin origin, const char *fault)
{
	if (groups->explainer)
		fx_explain_fault(groups->explainer, origin.line, fault);
	else
		fx_reject_at(origin, "%s", fault);
}

/* For what shows that the file is not whole, which no rejects file can mend. */
static void
fail(Groups *groups, Origin origin, const char *fault)
{
	if (groups->explainer)
		fx_explain_fault(groups->explainer, origin.line, fault);
	else if (origin.line == 0)
		fx_die("%s: %s", origin.path.ptr, fault);
	else
		fx_die_at(origin, "%s", fault);
}

static size_t
number_of(const Groups *groups, const Block *block)
{
	return (size_t)(block - groups->layout->blocks);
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
bad_line(const Groups *groups)
{
	uint64_t line = groups->levels[groups->depth].bad_line;

	return line ? line : groups->bad_page;
}

static void
blame_for_heading(const Groups *groups, Entry *entry)
{
	if (bad_line(groups))
		fx_blame(entry, "it belongs under line %" PRIu64 ", which was rejected",
		    bad_line(groups));
}

static void
put_record(Groups *groups, const Entry *entry)
{
	Stamp stamp = { .line = entry->origin.line,
		.block = (uint32_t)number_of(groups, entry->block) };

	fx_add_row(&groups->rows, stamp, groups->tally.values, groups->tally.plain,
	    groups->levels[groups->depth].holder);
}

static void
set_repeat(Groups *groups, Entry *entry, size_t repeat)
{
	const Block *block = entry->block;

	fx_set_values(&groups->tally, entry, repeat);
	if (block->repeats > 0)
		groups->tally.values[block->across_column] =
		    fx_decimal_text((Decimal){ (Units)repeat + 1, 0 }, &entry->arena);
}

/* A row that is filtered out or rejected still counts toward totals, as far as it can be read. */
static void
settle_row(Groups *groups, Entry *entry)
{
	const Block *block = entry->block;

	for (size_t repeat = 0; block->nassertions > 0 && repeat < fx_repeats(block); repeat++) {
		if (!fx_repeat_is_blank(entry, repeat)) {
			set_repeat(groups, entry, repeat);
			fx_check_assertions(&groups->tally, entry);
		}
	}
	blame_for_heading(groups, entry);
	if (entry->fault && entry->wanted)
		fx_refuse(groups, entry->origin, entry->fault);
	for (size_t repeat = 0; repeat < fx_repeats(block); repeat++) {
		if (block->repeats > 0 && fx_repeat_is_blank(entry, repeat))
			continue;
		set_repeat(groups, entry, repeat);
		groups->levels[groups->depth].has_rows = true;
		fx_add_to_totals(
		    &groups->tally, FX_NONE, groups->open, groups->depth, entry->origin);
		if (!entry->fault && entry->wanted)
			put_record(groups, entry);
	}
	fx_clear_values(&groups->tally, block);
}

/* A group or a part. */
static void
settle_heading(Groups *groups, Entry *entry)
{
	fx_set_values(&groups->tally, entry, 0);
	fx_check_assertions(&groups->tally, entry);
	if (!entry->fault)
		return;
	fx_refuse(groups, entry->origin, entry->fault);
	for (size_t depth = entry->block->depth; depth <= groups->depth; depth++)
		groups->levels[depth].bad_line = entry->origin.line;
}

/* A group under `keep` that had no rows makes a record of its own. */
static void
keep_group(Groups *groups)
{
	Level *level = &groups->levels[groups->depth];
	Entry *entry = level->entry;

	level->has_rows = true;
	if (entry->fault || !entry->wanted)
		return;
	blame_for_heading(groups, entry);
	if (entry->fault)
		fx_refuse(groups, entry->origin, entry->fault);
	else
		put_record(groups, entry);
}

static void
close_innermost(Groups *groups)
{
	const Layout *layout = groups->layout;
	size_t depth = groups->depth;
	const Block *group = groups->open[depth];
	Level *level = &groups->levels[depth];

	if (group->keep && !level->has_rows)
		keep_group(groups);
	if (group->holds)
		fx_release_rows(&groups->rows, depth, groups->tally.values,
		    depth > 0 ? level[-1].holder : FX_NONE);
	if (depth > 0) {
		fx_add_to_totals(&groups->tally, depth, groups->open, depth, level->entry->origin);
		level[-1].has_rows |= level->has_rows;
		groups->depth--;
	} else {
		level->bad_line = 0;
		groups->ended = true;
	}
	fx_restart_totals(&groups->tally, group);
	fx_clear_values(&groups->tally, group);
	for (const Block *block = layout->blocks; block < layout->blocks + layout->nblocks; block++)
		if (block->parent == group && (block->kind == FX_PART || block->kind == FX_END))
			fx_clear_values(&groups->tally, block);
}

static void
miss_end(Groups *groups, Origin origin)
{
	Text name = groups->open[groups->depth]->name;
	Buffer fault = { 0 };

	fx_appendf(&fault, "the %.*s", (int)name.len, name.ptr);
	if (groups->depth > 0)
		fx_appendf(
		    &fault, " of line %" PRIu64, groups->levels[groups->depth].entry->origin.line);
	fx_appendf(&fault, " has had no `end %.*s` %s", (int)name.len, name.ptr,
	    origin.line ? "before this line" : "when the file ends; it may have been cut short");
	fail(groups, origin, fault.ptr);
	free(fault.ptr);
}

void
fx_close_from(Groups *groups, size_t depth, Origin origin)
{
	while (groups->depth >= depth && !groups->ended) {
		if (groups->open[groups->depth]->end)
			miss_end(groups, origin);
		close_innermost(groups);
	}
}

static void
settle_end(Groups *groups, Entry *entry)
{
	fx_close_from(groups, entry->block->depth + 1, entry->origin);
	fx_set_values(&groups->tally, entry, 0);
	fx_check_assertions(&groups->tally, entry);
	if (entry->fault)
		fail(groups, entry->origin, entry->fault);
	close_innermost(groups);
}

/* It is checked at once, but the values of the page before stay in force. */
static void
settle_page(Groups *groups, Entry *entry)
{
	size_t number = number_of(groups, entry->block);

	if (entry->block->nassertions > 0) {
		fx_set_values(&groups->tally, entry, 0);
		fx_check_assertions(&groups->tally, entry);
		fx_clear_values(&groups->tally, entry->block);
		if (groups->latest[number]->block)
			fx_set_values(&groups->tally, groups->latest[number], 0);
	}
	if (entry->fault)
		fx_refuse(groups, entry->origin, entry->fault);
	groups->turned[number] = groups->any_turned = true;
}

void
fx_turn_page(Groups *groups)
{
	if (!groups->any_turned)
		return;
	groups->any_turned = false;
	groups->bad_page = 0;
	for (size_t i = 0; i < groups->layout->nblocks; i++) {
		if (groups->turned[i]) {
			groups->turned[i] = false;
			swap(&groups->latest[i], &groups->coming[i]);
			fx_set_values(&groups->tally, groups->latest[i], 0);
		}
		if (groups->layout->blocks[i].kind == FX_PAGE && groups->latest[i]->fault)
			groups->bad_page = groups->latest[i]->origin.line;
	}
}

static void
open_group(Groups *groups, Entry *entry)
{
	size_t depth = groups->depth = entry->block->depth;
	Level *level = &groups->levels[depth];

	groups->open[depth] = entry->block;
	*level = (Level){ entry, false, level[-1].bad_line,
		entry->block->holds ? depth : level[-1].holder };
}

Entry *
fx_admit(Groups *groups, Entry **incoming)
{
	Entry *entry = *incoming;
	const Block *block = entry->block;

	if (block->kind == FX_GROUP) {
		fx_close_from(groups, block->depth, entry->origin);
		fx_turn_page(groups);
		open_group(groups, entry);
	}
	if (block->kind != FX_PAGE)
		groups->ended = false;
	swap(incoming,
	    &(block->kind == FX_PAGE ? groups->coming : groups->latest)[number_of(groups, block)]);
	return entry;
}

void
fx_settle(Groups *groups, Entry *entry)
{
	fx_check_entry(entry, groups->options);
	switch (entry->block->kind) {
	case FX_ROW:
		settle_row(groups, entry);
		break;
	case FX_END:
		settle_end(groups, entry);
		break;
	case FX_PAGE:
		settle_page(groups, entry);
		break;
	default:
		settle_heading(groups, entry);
	}
}

Header
fx_open_groups(Groups *groups, const ReadOptions *options, Explainer *explainer)
{
	const Layout *layout = options->layout;

	*groups = (Groups){ layout, options, explainer,
		.open = fx_alloc(layout->depth + 1, sizeof(Block *)),
		.levels = fx_alloc(layout->depth + 1, sizeof(Level)),
		.latest = fx_alloc(layout->nblocks, sizeof(Entry *)),
		.coming = fx_alloc(layout->nblocks, sizeof(Entry *)),
		.turned = fx_alloc(layout->nblocks, sizeof(bool)) };
	groups->open[0] = &layout->report;
	groups->levels[0].holder = layout->report.holds ? 0 : FX_NONE;
	for (size_t i = 0; i < layout->nblocks; i++) {
		groups->latest[i] = fx_new_entry();
		groups->coming[i] = fx_new_entry();
	}
	fx_open_tally(&groups->tally, layout);
	return fx_open_rows(&groups->rows, layout);
}

void
fx_close_groups(Groups *groups)
{
	for (size_t i = 0; i < groups->layout->nblocks; i++) {
		fx_free_entry(groups->latest[i]);
		fx_free_entry(groups->coming[i]);
	}
	fx_close_tally(&groups->tally);
	fx_free_rows(&groups->rows);
	free(groups->open);
	free(groups->levels);
	free(groups->latest);
	free(groups->coming);
	free(groups->turned);
}
