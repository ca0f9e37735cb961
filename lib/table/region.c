#include <stdlib.h>
#include <sys/mman.h>

#include "stream/command.h"
#include "table/errand.h"
#include "table/region.h"

enum { SMALLEST = 64 << 10, HUGE_PAGE = 2 << 20, LONGEST_ADVANCE = 4 * HUGE_PAGE };

/* A new page costs more than filling it does, so another core gets the next ones ready. */
typedef struct Advance {
	Errand errand;
	char *start;
	size_t len;
} Advance;

static void *
get_pages(void *arg)
{
	const Advance *advance = arg;

	/* Only faster, so it may fail. */
	madvise(advance->start, advance->len, MADV_POPULATE_WRITE);
	return nullptr;
}

static void
map_at_least(Region *region, size_t size)
{
	if (size <= region->mapped)
		return;
	size = fx_max(size, region->mapped + region->mapped / 2);
	size = fx_round_up(size, size < HUGE_PAGE / 2 ? SMALLEST : HUGE_PAGE);

	void *ptr = region->ptr ? mremap(region->ptr, region->mapped, size, MREMAP_MAYMOVE)
	                        : mmap(nullptr, size, PROT_READ | PROT_WRITE,
	                              MAP_PRIVATE | MAP_ANON, -1, 0);
	if (ptr == MAP_FAILED)
		fx_die("out of memory");
	if (size >= HUGE_PAGE)
		madvise(ptr, size, MADV_HUGEPAGE); /* only faster, so it may fail */
	region->ptr = ptr;
	region->mapped = size;
}

void
fx_region_enlarge(Region *region, size_t extra)
{
	size_t needed = region->len + extra + FX_SLACK;
	size_t ahead = fx_min(region->len / 8 / HUGE_PAGE * HUGE_PAGE, LONGEST_ADVANCE);

	if (!region->advance && ahead == 0) {
		map_at_least(region, needed);
		region->cap = region->mapped;
		return;
	}
	if (!region->advance)
		region->advance = fx_alloc(1, sizeof *region->advance);

	Advance *advance = region->advance;
	fx_await_errand(&advance->errand);
	region->cap = fx_max(region->cap + advance->len, fx_round_up(needed, HUGE_PAGE));
	map_at_least(region, region->cap + ahead);
	*advance = (Advance){ .start = region->ptr + region->cap, .len = ahead };
	fx_begin_errand(&advance->errand, get_pages, advance);
}

void
fx_free_region(Region *region)
{
	if (region->advance)
		fx_await_errand(&region->advance->errand);
	free(region->advance);
	if (region->ptr)
		munmap(region->ptr, region->mapped);
	*region = (Region){};
}

void
fx_empty_region(Region *region)
{
	if (region->cap > SMALLEST)
		fx_free_region(region);
	else if (region->len > 0)
		memset(region->ptr, 0, region->len);
	region->len = 0;
}

void
fx_region_release(Region *region, size_t offset, size_t len)
{
	fx_release_pages((Text){ region->ptr + offset, len });
}
