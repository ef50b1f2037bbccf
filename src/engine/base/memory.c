#include "base/memory.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

static atomic_long countdown;

long memory_fail_at(long nth) { return atomic_exchange(&countdown, nth); }

bool memory_must_fail(void) { return atomic_load(&countdown) > 0 && atomic_fetch_sub(&countdown, 1) == 1; }

/* The bytes to ask for, in whole cache lines, or 0 if the request is to fail. */
static size_t request(size_t count, size_t size) {
  if (memory_must_fail() || (size && count > (PTRDIFF_MAX - HUGE_PAGE) / size)) return 0;
  return count * size == 0 ? CACHE_LINE : (count * size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

static void *reported(void *block, size_t count, size_t size) {
  if (!block) error_set("out of host memory for %zu elements of %zu bytes", count, size);
  return block;
}

void *memory_allocate(size_t count, size_t size) {
  const size_t bytes = request(count, size);
  return reported(bytes ? aligned_alloc(CACHE_LINE, bytes) : NULL, count, size);
}

void *memory_allocate_large(size_t count, size_t size) {
  size_t bytes = request(count, size);
  void *block = NULL;
  if (bytes % HUGE_PAGE >= HUGE_PAGE / 2) bytes += HUGE_PAGE - bytes % HUGE_PAGE;
  if (bytes && posix_memalign(&block, bytes < HUGE_PAGE ? CACHE_LINE : HUGE_PAGE, bytes) != 0) block = NULL;
  if (block) memory_prefer_huge_pages(block, bytes);
  return reported(block, count, size);
}

void *memory_zeroed(size_t count, size_t size) {
  const size_t bytes = request(count, size);
  return reported(bytes ? calloc(1, bytes) : NULL, count, size);
}

void *memory_resize(void *block, size_t count, size_t size) {
  const size_t bytes = request(count, size);
  return reported(bytes ? realloc(block, bytes) : NULL, count, size);
}

void memory_prefer_huge_pages(void *block, size_t bytes) {
  const size_t huge = HUGE_PAGE, before = -(uintptr_t)block % huge;
  if (bytes >= before + huge)
    (void)madvise((char *)block + before, (bytes - before) / huge * huge, MADV_HUGEPAGE);
}
