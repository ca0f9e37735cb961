#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "table/budget.h"

enum { DEFAULT_SHARE = 4, MOST_THREADS = 256 };

/* A Table finds its entries by 32 bits, in steps of 8 bytes, and has half the budget. */
constexpr size_t LARGEST_BUDGET = SIZE_MAX > UINT32_MAX ? (size_t)(UINT64_C(48) << 30)
                                                        : SIZE_MAX / 4;

static size_t budget;

/* SIZE_MAX if there is no such file, or if it says "max". */
static size_t
read_limit(const char *mount, const char *group, const char *name)
{
	char *path = fx_format("%s%s/%s", mount, group, name), text[32];
	FILE *file = fopen(path, "re");
	unsigned long long limit = 0;

	if (file) {
		if (fgets(text, sizeof text, file))
			limit = strtoull(text, nullptr, 10);
		fclose(file);
	}
	free(path);
	return limit > 0 && limit < SIZE_MAX ? (size_t)limit : SIZE_MAX;
}

/* A control group is bound by those above it too. In a container, only the top may be visible. */
static size_t
least_limit(const char *mount, char *group, const char *name)
{
	size_t least = read_limit(mount, group, name);

	for (char *slash; (slash = strrchr(group, '/'));) {
		*slash = '\0';
		least = fx_min(least, read_limit(mount, group, name));
	}
	return least;
}

/* The lines are "0::/GROUP" for version 2 of control groups, and "N:memory:/GROUP" for 1. */
static size_t
container_limit(void)
{
	FILE *groups = fopen("/proc/self/cgroup", "re");
	size_t least = SIZE_MAX, cap = 0;
	char *line = nullptr;

	if (!groups)
		return least;
	while (getline(&line, &cap, groups) > 0) {
		char *group = strchr(line, '/');

		if (!group)
			continue;
		group[strcspn(group, "\n")] = '\0';
		if (fx_starts(fx_text(line), FX_TEXT("0::")))
			least = fx_min(least, least_limit("/sys/fs/cgroup", group, "memory.max"));
		else if (strstr(line, ":memory:"))
			least = fx_min(least,
			    least_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
	}
	free(line);
	fclose(groups);
	return least;
}

static size_t
usable_memory(void)
{
	uint64_t least = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	size_t container = container_limit();
	struct rlimit limit;

	if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < least)
		least = limit.rlim_cur;
	if (getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur < least)
		least = limit.rlim_cur;
	return least < container ? (size_t)least : container;
}

void
fx_set_budget(const char *size)
{
	budget = fx_parse_size("-S", size);
}

size_t
fx_budget(void)
{
	if (budget == 0)
		budget = usable_memory() / DEFAULT_SHARE;
	return fx_min(budget, LARGEST_BUDGET);
}

size_t
fx_threads(void)
{
	const char *setting = getenv("FX_THREADS");
	uint64_t count = 1;
	cpu_set_t allowed;

	if (setting && *setting)
		count = fx_parse_count("FX_THREADS", setting);
	else if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
		count = (uint64_t)CPU_COUNT(&allowed);
	return count > MOST_THREADS ? MOST_THREADS : fx_max((size_t)count, 1);
}
