/* The texture cache. */
#include "rig.h"

enum { WORDS = 4096, TEXELS = 100 };

/* Word i holds a signalling NaN with i in its low bits, which only an exact read leaves alone. */
static uint32_t word(size_t i) { return 0x7f800001 + (uint32_t)i; }

static uint32_t *source_new(void) {
  uint32_t words[WORDS], *source = NULL;
  for (size_t i = 0; i < WORDS; i++) words[i] = word(i);
  CHECK_OK(device_allocate(rig.engine->gpu, sizeof words, (void **)&source));
  CHECK_OK(cuda_engine_copy(rig.engine, source, words, sizeof words));
  return source;
}

static texture texture_of(const uint32_t *elements, int64_t count, int words) {
  const pointer_facts memory = pointer_find(elements);
  return cuda_engine_texture(rig.engine, elements, &memory, count, 4 * (size_t)words);
}

static void fetch(texture from, int count, int words) {
  const fetch_probe p = {.texture = from.object, .offset = from.offset, .words = words, .out = rig.out};
  if (CHECK(from.object))
    CHECK_OK(RUN(rig.engine, &probes_module, "fetch", p, .blocks = 1, .threads = count));
}

TEST(textures_read_every_bit_at_any_offset) {
  rig_open();
  uint32_t *source = source_new();
  for (int words = 1; words <= 4; words *= 2)
    for (size_t first = 0; first < 300; first += 37 * (size_t)words) {
      fetch(texture_of(source + first, TEXELS, words), TEXELS, words);
      rig_read();
      for (int i = 0; i < TEXELS * words; i++)
        if (!CHECK(rig.seen[i] == word(first + (size_t)i))) break;
    }
  device_free(rig.engine->gpu, source);
  rig_close();
}

TEST(plain_loads_serve_where_a_texture_cannot) {
  rig_open();
  uint32_t *source = source_new();
  pointer_facts memory = pointer_find(source);
  CHECK(!texture_of(source + 1, TEXELS, 2).object);
  CHECK(!texture_of(source + 2, TEXELS, 4).object);
  CHECK(!texture_of(source, 0, 1).object);
  CHECK(!texture_of(source + 1, rig.engine->gpu->limits.max_texels, 1).object);
  memory.start += 256; /* as if the allocation were less aligned than a texture must be */
  CHECK(!cuda_engine_texture(rig.engine, source + 64, &memory, TEXELS, 4).object);
  CHECK(rig.engine->textures.filled == 0);
  CHECK_OK(cuda_engine_wait(rig.engine));
  device_free(rig.engine->gpu, source);
  rig_close();
}

TEST(a_texture_is_reused_but_not_for_a_new_allocation) {
  rig_open();
  uint32_t *source = source_new();
  const texture first = texture_of(source, TEXELS, 1);
  CHECK(texture_of(source, TEXELS, 1).object == first.object);
  CHECK(texture_of(source, TEXELS, 2).object != first.object);
  const uintptr_t old_address = (uintptr_t)source;
  device_free(rig.engine->gpu, source);
  source = source_new();
  if (emulated) CHECK((uintptr_t)source == old_address);
  const texture second = texture_of(source, TEXELS, 1);
  CHECK(second.object != first.object);
  fetch(second, TEXELS, 1);
  rig_read();
  CHECK(rig.seen[TEXELS - 1] == word(TEXELS - 1));
  device_free(rig.engine->gpu, source);
  rig_close();
}

/* The emulator runs kernels late, and stops at a fetch from a texture that has been destroyed. */
TEST(the_cache_is_bounded_and_evicts_without_waiting) {
  rig_open();
  uint32_t *source = source_new();
  const int64_t waits_before = emulated ? emulated->synchronizations : 0;
  int made = 0;
  for (int first = 0; first < 1000; first++) {
    const texture next = texture_of(source + first, TEXELS, 1);
    if (next.object) fetch(next, TEXELS, 1);
    made += next.object != 0;
    if (!emulated && first % 100 == 0) rig_read(); /* a shared GPU may fall behind by any amount */
    if (emulated) CHECK(emulated->live_textures <= TEXTURE_CACHE_SLOTS);
  }
  CHECK(made > 2 * TEXTURE_CACHE_SLOTS);
  if (emulated) CHECK(emulated->synchronizations == waits_before);
  rig_read();
  device_free(rig.engine->gpu, source);
  rig_close();
}
