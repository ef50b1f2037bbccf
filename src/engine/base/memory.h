/* Host allocation. Every block comes from here and goes back through free(). */
#ifndef WEFT_BASE_MEMORY_H
#define WEFT_BASE_MEMORY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* Each returns NULL, with the last error set, only on failure: a count of zero still gives a block. */
void *memory_allocate(size_t count, size_t size); /* not initialised, aligned to a cache line */
void *memory_zeroed(size_t count, size_t size);
void *memory_resize(void *block, size_t count, size_t size); /* on failure `block` stays valid */

/* Points a typed pointer at `count` new elements, and has the value of a status. */
#define ALLOCATE(pointer, count)                                                                             \
  (((pointer) = memory_allocate((size_t)(count), sizeof *(pointer))) ? WEFT_OK : WEFT_ERROR_MEMORY)
#define ALLOCATE_ZEROED(pointer, count)                                                                      \
  (((pointer) = memory_zeroed((size_t)(count), sizeof *(pointer))) ? WEFT_OK : WEFT_ERROR_MEMORY)

/* Huge pages are quicker to fill, and to write or read in no order. Where there are none, this does nothing.
 */
void memory_prefer_huge_pages(void *block, size_t bytes);

/* A block of huge pages, but for a last one that would be more than half empty. In a virtual machine, small
 * pages can take twenty times as long to fill. */
void *memory_allocate_large(size_t count, size_t size);

/* Constant sizes, so that each copy is one move. */
static inline void copy_value(void *to, const void *from, size_t size) {
  if (size == sizeof(double))
    memcpy(to, from, sizeof(double));
  else if (size == sizeof(float))
    memcpy(to, from, sizeof(float));
  else if (size == 2 * sizeof(double))
    memcpy(to, from, 2 * sizeof(double));
  else
    memcpy(to, from, size);
}

/* For tests of error paths: makes the nth allocation from now fail (0: none), and returns what was left of
 * the previous countdown. */
long memory_fail_at(long nth);

/* Counts one allocation against that countdown. The device's allocator asks too. */
bool memory_must_fail(void);

#endif
