#include "buffer.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_bytes(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static size_t whole_pages(size_t bytes) { return (bytes + page_bytes() - 1) / page_bytes() * page_bytes(); }

/* The data end at a page that cannot be touched, and another such page stands before their first. */
static buffer guarded(size_t bytes) {
  if (!bytes) return (buffer){0};
  const size_t usable = whole_pages(bytes);
  char *block = mmap(NULL, usable + 2 * page_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED || mprotect(block + page_bytes(), usable, PROT_READ | PROT_WRITE)) abort();
  return (buffer){block + page_bytes() + usable - bytes, bytes, HOST, block};
}

buffer buffer_new(place where, const void *content, size_t bytes, size_t shift) {
  buffer b = {.bytes = bytes, .where = where};
  if (where == HOST || !bytes) {
    b = guarded(bytes);
  } else {
    b.block = gpu_allocate(where, shift + bytes);
    b.data = (char *)b.block + shift;
  }
  if (content) buffer_copy(&b, &(buffer){.data = (void *)content, .bytes = bytes});
  return b;
}

void buffer_free(buffer *b) {
  if (b->block && b->where == HOST) munmap(b->block, whole_pages(b->bytes) + 2 * page_bytes());
  if (b->block && b->where != HOST) gpu_free(b->where, b->block);
  *b = (buffer){0};
}

void buffer_copy(const buffer *to, const buffer *from) {
  if (!to->bytes) return;
  if (to->where == DEVICE || from->where == DEVICE)
    gpu_copy(to->data, from->data, to->bytes);
  else
    memcpy(to->data, from->data, to->bytes);
}

static int64_t parts_of(weft_type type) { return type == WEFT_CF32 || type == WEFT_CF64 ? 2 : 1; }

static bool is_single(weft_type type) { return type == WEFT_F32 || type == WEFT_CF32; }

buffer buffer_of_numbers(weft_type type, const number *values, int64_t count) {
  const buffer b = guarded((size_t)count * weft_type_size(type));
  const int64_t parts = parts_of(type);
  for (int64_t i = 0; b.data && i < count * parts; i++) {
    const double part = ((const double *)values)[parts == 2 ? i : 2 * i];
    if (is_single(type))
      ((float *)b.data)[i] = (float)part;
    else
      ((double *)b.data)[i] = part;
  }
  return b;
}

void buffer_to_numbers(const buffer *b, weft_type type, number *values) {
  const int64_t count = (int64_t)(b->bytes / weft_type_size(type)), parts = parts_of(type);
  for (int64_t i = 0; i < count; i++) values[i] = 0;
  for (int64_t i = 0; i < count * parts; i++)
    ((double *)values)[parts == 2 ? i : 2 * i] =
        is_single(type) ? ((const float *)b->data)[i] : ((const double *)b->data)[i];
}

/* FNV-1a. */
uint64_t buffer_digest(const buffer *b) {
  uint64_t digest = UINT64_C(0xCBF29CE484222325);
  for (size_t i = 0; i < b->bytes; i++) digest = (digest ^ ((uint8_t *)b->data)[i]) * UINT64_C(0x100000001B3);
  return digest;
}
