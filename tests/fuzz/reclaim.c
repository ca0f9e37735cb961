/*
 * A command that fails leaves its memory to the system, but a fuzzer fails a million times. This
 * frees what its runs allocated and no static variable still leads to, by mark and sweep.
 */
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <sanitizer/allocator_interface.h>

#include "harness.h"

#define UNWATCHED __attribute__((no_sanitize("address", "undefined", "coverage")))

enum { MOST_BLOCKS = 64 << 20, BYTES_BETWEEN_SWEEPS = 256 << 20, OVERHEAD = 256 };

typedef struct {
	char *start;
	size_t size; /* 0 if the block is libFuzzer's own */
	size_t age;
	bool reached;
} Block;

/* Every allocation is logged. The latest at an address tells whose it is now. */
static Block *blocks;
static size_t nblocks, nsorted, nlogged, fresh_bytes;
static thread_local bool in_run, sweeping;

UNWATCHED static void
log_block(const volatile void *start, size_t size)
{
	if (sweeping || nblocks == MOST_BLOCKS)
		return;
	blocks[nblocks++] = (Block){ (char *)start, in_run ? size : 0, nlogged++, false };
	fresh_bytes += size + OVERHEAD;
}

UNWATCHED static void
ignore_free([[maybe_unused]] const volatile void *start)
{
}

UNWATCHED static int
by_address_then_age(const void *first, const void *second)
{
	const Block *a = first, *b = second;

	return (a->start != b->start ? a->start < b->start : a->age < b->age) ? -1 : a != b;
}

UNWATCHED static int
locate(const void *pointer, const void *candidate)
{
	const Block *block = candidate;

	return (const char *)pointer < block->start
	           ? -1
	           : (const char *)pointer >= block->start + block->size;
}

UNWATCHED static void
mark(uintptr_t start, size_t size)
{
	for (uintptr_t at = start + -start % sizeof(void *); at + sizeof(void *) <= start + size;
	    at += sizeof(void *)) {
		void *pointer = *(void **)at;
		Block *block =
		    pointer ? bsearch(pointer, blocks, nsorted, sizeof *blocks, locate) : nullptr;

		if (block && !block->reached) {
			block->reached = true;
			mark((uintptr_t)block->start, block->size);
		}
	}
}

UNWATCHED static int
mark_statics(struct dl_phdr_info *object, [[maybe_unused]] size_t size, void *)
{
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
			mark(object->dlpi_addr + segment->p_vaddr, segment->p_memsz);
		else if (segment->p_type == PT_TLS && object->dlpi_tls_data)
			mark((uintptr_t)object->dlpi_tls_data, segment->p_memsz);
	}
	return 0;
}

UNWATCHED static void
sweep(void)
{
	qsort(blocks, nblocks, sizeof *blocks, by_address_then_age);
	nsorted = 0;
	for (size_t i = 0; i < nblocks; i++)
		if ((i + 1 == nblocks || blocks[i + 1].start != blocks[i].start) &&
		    blocks[i].size > 0 && __sanitizer_get_ownership(blocks[i].start))
			blocks[nsorted++] = blocks[i];
	dl_iterate_phdr(mark_statics, nullptr);

	nblocks = fresh_bytes = 0;
	for (size_t i = 0; i < nsorted; i++)
		if (blocks[i].reached)
			blocks[nblocks] = blocks[i], blocks[nblocks++].reached = false;
		else
			free(blocks[i].start);
}

UNWATCHED void
fuzz_watch_memory(void)
{
	if (!blocks) {
		blocks = mmap(nullptr, MOST_BLOCKS * sizeof *blocks, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		FUZZ_CHECK(blocks != MAP_FAILED);
		__sanitizer_install_malloc_and_free_hooks(log_block, ignore_free);
	}
	in_run = true;
}

UNWATCHED void
fuzz_reclaim_memory(void)
{
	in_run = false;
	FUZZ_CHECK(nblocks < MOST_BLOCKS);
	if (fresh_bytes < BYTES_BETWEEN_SWEEPS)
		return;
	sweeping = true;
	sweep();
	sweeping = false;
}
