#include <sys/mman.h>
#include <unistd.h>

#include "stream/command.h"
#include "table/region.h"

enum { SMALLEST = 64 << 10, HUGE_PAGE = 2 << 20 };

void
fx_region_enlarge(Region *region, size_t extra)
{
	size_t cap = fx_max(region->len + extra + FX_SLACK, region->cap + region->cap / 2);

	cap = fx_round_up(cap, cap < HUGE_PAGE / 2 ? SMALLEST : HUGE_PAGE);

	void *ptr = region->ptr
	                ? mremap(region->ptr, region->cap, cap, MREMAP_MAYMOVE)
	                : mmap(nullptr, cap, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
	if (ptr == MAP_FAILED)
		fx_die("out of memory");
	if (cap >= HUGE_PAGE)
		madvise(ptr, cap, MADV_HUGEPAGE); /* only faster, so it may fail */
	region->ptr = ptr;
	region->cap = cap;
}

void
fx_free_region(Region *region)
{
	if (region->ptr)
		munmap(region->ptr, region->cap);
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
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	size_t start = fx_round_up(offset, page), end = (offset + len) / page * page;

	if (start < end)
		madvise(region->ptr + start, end - start, MADV_DONTNEED);
}
