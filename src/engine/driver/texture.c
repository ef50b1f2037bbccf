#include "driver/texture.h"

CUresult texture_create(CUdeviceptr base, size_t bytes, size_t texel_bytes, CUarray_format format,
                        CUtexObject *object) {
  const CUDA_RESOURCE_DESC resource = {
      .resType = CU_RESOURCE_TYPE_LINEAR,
      .res.linear = {
          .devPtr = base, .format = format, .numChannels = (unsigned)texel_bytes / 4, .sizeInBytes = bytes}};
  const CUDA_TEXTURE_DESC sampling = {.flags = format == CU_AD_FORMAT_FLOAT ? 0 : CU_TRSF_READ_AS_INTEGER};
  return cu.TexObjectCreate(object, &resource, &sampling, NULL);
}

weft_status texture_cache_open(texture_cache *cache, const device *gpu) {
  *cache = (texture_cache){.gpu = gpu};
  return CU(EventCreate, &cache->fence, CU_EVENT_DISABLE_TIMING);
}

void texture_cache_close(texture_cache *cache) {
  for (int i = 0; i < cache->filled; i++) cu.TexObjectDestroy(cache->slots[i].object);
  if (cache->fence) cu.EventDestroy(cache->fence);
}

static texture_slot *find(texture_cache *cache, const texture_slot *wanted) {
  for (texture_slot *slot = cache->slots; slot < cache->slots + cache->filled; slot++)
    if (slot->base == wanted->base && slot->bytes == wanted->bytes &&
        slot->texel_bytes == wanted->texel_bytes && slot->allocation == wanted->allocation)
      return slot;
  return NULL;
}

/* Frees the slot used longest ago if the stream is known to be past it. If not, sets the fence so that a
 * later call can know. */
static bool evict(texture_cache *cache, CUstream stream) {
  texture_slot *oldest = cache->slots;
  for (int i = 1; i < cache->filled; i++)
    if (cache->slots[i].last_use < oldest->last_use) oldest = &cache->slots[i];
  if (oldest->last_use > cache->fenced_uses) {
    if (cu.EventRecord(cache->fence, stream) == CUDA_SUCCESS) cache->fenced_uses = cache->uses;
    return false;
  }
  if (cu.EventQuery(cache->fence) != CUDA_SUCCESS) return false;
  cu.TexObjectDestroy(oldest->object);
  *oldest = cache->slots[--cache->filled];
  return true;
}

/* Texels are unsigned words, so that the texture unit leaves every bit of a value alone. */
static texture_slot *add(texture_cache *cache, CUstream stream, texture_slot wanted) {
  if (cache->filled == TEXTURE_CACHE_SLOTS && !evict(cache, stream)) return NULL;
  if (texture_create(wanted.base, wanted.bytes, wanted.texel_bytes, CU_AD_FORMAT_UNSIGNED_INT32,
                     &wanted.object))
    return NULL;
  cache->slots[cache->filled] = wanted;
  return &cache->slots[cache->filled++];
}

texture texture_cache_get(texture_cache *cache, CUstream stream, const void *elements,
                          const pointer_facts *memory, int64_t count, size_t texel_bytes) {
  const device_limits *limits = &cache->gpu->limits;
  const size_t lead = (uintptr_t)elements % (size_t)limits->texture_alignment;
  const int64_t offset = (int64_t)(lead / texel_bytes);
  const texture_slot wanted = {.base = (uintptr_t)elements - lead,
                               .bytes = lead + (size_t)count * texel_bytes,
                               .texel_bytes = texel_bytes,
                               .allocation = memory->allocation};
  if (count == 0 || lead % texel_bytes || wanted.base < memory->start || count > limits->max_texels - offset)
    return (texture){0};
  texture_slot *slot = find(cache, &wanted);
  if (!slot) slot = add(cache, stream, wanted);
  if (!slot) return (texture){0};
  slot->last_use = ++cache->uses;
  return (texture){.object = slot->object, .offset = (int)offset};
}
