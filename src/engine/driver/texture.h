/* Texture objects over linear memory, cached because making one costs as much as a small multiply.
 *
 * A cache serves one stream, or streams that are ordered one after another. An object is evicted only when
 * an event shows that the stream has passed its last use, so nothing here waits. A captured graph may run at
 * any time and so must not be given one. */
#ifndef WEFT_DRIVER_TEXTURE_H
#define WEFT_DRIVER_TEXTURE_H

#include "driver/device.h"
#include "driver/pointer.h"

/* Element i is tex1Dfetch<unsigned, uint2 or uint4>(object, offset + i). No object means plain loads. */
typedef struct {
  CUtexObject object;
  int offset;
} texture;

/* Makes an object outside any cache. A texel is one, two or four 32-bit words of the given format. */
CUresult texture_create(CUdeviceptr base, size_t bytes, size_t texel_bytes, CUarray_format format,
                        CUtexObject *object);

enum { TEXTURE_CACHE_SLOTS = 64 };

typedef struct {
  uintptr_t base;
  size_t bytes, texel_bytes;
  uint64_t allocation;
  CUtexObject object;
  uint64_t last_use;
} texture_slot;

typedef struct {
  const device *gpu;
  texture_slot slots[TEXTURE_CACHE_SLOTS];
  int filled;
  uint64_t uses;
  CUevent fence; /* follows the first `fenced_uses` uses */
  uint64_t fenced_uses;
} texture_cache;

/* All three are called inside a visit to the device. Close only when the device has finished its work; a
 * zeroed cache may be closed too. */
weft_status texture_cache_open(texture_cache *cache, const device *gpu);
void texture_cache_close(texture_cache *cache);

/* A texture over `count` elements of 4, 8 or 16 bytes, for a kernel that is about to be put on `stream`,
 * which is not being captured. `memory` is pointer_find(elements). */
texture texture_cache_get(texture_cache *cache, CUstream stream, const void *elements,
                          const pointer_facts *memory, int64_t count, size_t texel_bytes);

#endif
