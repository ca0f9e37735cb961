/*
 * Events are lost when their queue overflows, come too early for a file with two writers, and come
 * differently for each way of arriving. So they only prompt a scan, and the scans decide.
 */
#include "file/watch.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "file/move.h"
#include "file/settle.h"
#include "table/table.h"

/* Between scans: at least this many seconds, and this many times the length of the last. */
static const double shortest_rest = 0.02, rest_factor = 4;

typedef struct {
	double still_since;
	bool reported;
} Sighting;

typedef struct {
	Listing listing;
	Sighting *sightings; /* one for each entry */
	double seconds;      /* that it took */
} Scan;

static int events = -1;
static Table departed; /* names that have left a folder since the last scan */

[[noreturn]] static void
cannot_watch(const char *what)
{
	if (errno == ENOSPC || errno == EMFILE)
		fx_die("cannot watch %s: a limit of fs.inotify is reached; raise it, or use --poll",
		    what);
	fx_die_errno("cannot watch %s", what);
}

static void
watch_folder(const char *path)
{
	uint32_t changes = IN_CREATE | IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_MOVE |
	                   IN_DELETE | IN_MOVE_SELF | IN_DELETE_SELF;

	if (inotify_add_watch(events, path, changes) < 0 && errno != ENOENT)
		cannot_watch(path);
}

static void
take_events(void)
{
	alignas(struct inotify_event) char block[16 << 10];

	for (ssize_t len; (len = read(events, block, sizeof block)) > 0;) {
		for (const char *at = block; at < block + len;) {
			const struct inotify_event *event = (const void *)at;

			if (event->mask & (IN_MOVED_FROM | IN_DELETE))
				fx_table_add(&departed, fx_text(event->name), nullptr);
			at += sizeof *event + event->len;
		}
	}
}

/* A file that left and came back between two scans differs only in its time of change. */
static bool
is_same(const Entry *now, const Entry *before)
{
	bool touched = now->st.st_ctim.tv_sec != before->st.st_ctim.tv_sec ||
	               now->st.st_ctim.tv_nsec != before->st.st_ctim.tv_nsec;

	return fx_same_version(&now->st, &before->st) &&
	       !(touched && fx_table_find(&departed, fx_text(now->name)));
}

/* Gives each entry what was known of it from the last scan. Both are in order. */
static void
carry_over(Scan *scan, const Scan *last)
{
	const Listing *old = &last->listing;

	scan->sightings = fx_alloc(scan->listing.count, sizeof *scan->sightings);
	for (size_t i = 0, at = 0; i < scan->listing.count; i++) {
		const Entry *entry = &scan->listing.entries[i];

		while (at < old->count && strcmp(old->entries[at].path, entry->path) < 0)
			at++;

		bool known = at < old->count && strcmp(old->entries[at].path, entry->path) == 0;
		if (known && is_same(entry, &old->entries[at]))
			scan->sightings[i] = last->sightings[at];
		else if (known && S_ISDIR(entry->st.st_mode) && last->sightings[at].reported)
			scan->sightings[i].reported =
			    true; /* a folder is not new for what it holds */
		else
			scan->sightings[i].still_since = fx_still_since(entry->path, &entry->st);
	}
}

/* Returns the time at which the next of the others may have settled. */
static double
report_settled(const Watch *watch, Scan *scan, double began)
{
	double soonest = INFINITY;

	for (size_t i = 0; i < scan->listing.count; i++) {
		const Entry *entry = &scan->listing.entries[i];
		Sighting *sighting = &scan->sightings[i];
		double due = sighting->still_since + watch->settle;

		if (sighting->reported)
			continue;
		if (due <= began || watch->settle == 0) { /* else it was looked at too soon */
			double left =
			    fx_time_to_settle(entry->path, sighting->still_since, watch->settle);

			sighting->reported = left == 0;
			due = began + left;
		}
		if (sighting->reported)
			watch->report(entry);
		else if (due < soonest)
			soonest = due;
	}
	return soonest;
}

static void
wait_for_change(double until)
{
	struct pollfd fds[] = { { STDOUT_FILENO, 0, 0 }, { events, POLLIN, 0 } };
	double left = until - fx_seconds();

	poll(fds, FX_COUNT(fds), isinf(left) ? -1 : left > 0 ? (int)(left * 1000) + 1 : 0);
	if (fds[0].revents)
		fx_reader_left();
}

/* Returns the time at which another is due. */
static double
scan_again(const Watch *watch, Scan *last)
{
	double began = fx_seconds();
	Scan scan = {};

	if (!watch->scan(&scan.listing, watch->events ? watch_folder : nullptr)) {
		fx_free_listing(&scan.listing);
		return INFINITY;
	}
	fx_sort_listing(&scan.listing);
	carry_over(&scan, last);
	for (size_t i = 0; watch->new_only && !last->sightings && i < scan.listing.count; i++)
		scan.sightings[i].reported = true;
	fx_free_listing(&last->listing);
	fx_free_table(&departed);
	free(last->sightings);
	scan.seconds = fx_seconds() - began;
	*last = scan;
	return report_settled(watch, last, began);
}

void
fx_watch(const Watch *watch)
{
	static Scan last;

	if (watch->events && (events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) < 0)
		cannot_watch("folders");
	for (;;) {
		double due = scan_again(watch, &last), next_poll = fx_seconds() + watch->poll;

		if (watch->poll > 0 && next_poll < due)
			due = next_poll;
		fx_flush(fx_stdout());
		fx_sleep(shortest_rest + (watch->events ? rest_factor * last.seconds : 0));
		wait_for_change(due);
		if (watch->events)
			take_events();
	}
}
