/* CUDA's built-in functions, which the emulator must compute as a GPU does. */
#include <string.h>

#include "rig.h"

static bool thread_saw_the_right_values(const uint32_t *seen, uint32_t block, uint32_t t, uint32_t threads) {
  const uint32_t lane = t % 32, first = t - lane;
  const uint32_t expected[COLLECTIVES] = {[SHUFFLE] = first + 3,
                                          [SHUFFLE_UP] = lane < 3 ? t : t - 3,
                                          [SHUFFLE_DOWN] = t % 8 < 6 ? t + 2 : t,
                                          [SHUFFLE_XOR] = t ^ 5,
                                          [SHUFFLE_WIDE] = 2 * (t ^ 16) + 1,
                                          [BALLOT] = 0x22222222,
                                          [ANY_ALL] = (first == 32) + 2 * (first != 64),
                                          [MATCH] = 0xffU << lane / 8 * 8,
                                          [BLOCK_VOTES] = 2 * threads + 1,
                                          [MIRROR] = threads - 1 - t + block};
  for (int i = 0; i < COLLECTIVES; i++)
    if (!CHECK_THAT(seen[i] == expected[i], "thread %u, result %d: %u, not %u", t, i, seen[i], expected[i]))
      return false;
  return true;
}

TEST(shuffles_votes_and_barriers) {
  rig_open();
  for (uint32_t threads = 32; threads <= 1024; threads *= 2) { /* the other warps return at once */
    const probe p = {.out = rig.out, .value = threads};
    CHECK_OK(RUN(rig.engine, &probes_module, "collectives", p, .blocks = 3, .threads = 1024));
    rig_read();
    for (uint32_t i = 0; i < 3 * threads; i++)
      if (!thread_saw_the_right_values(rig.seen + i * COLLECTIVES, i / threads, i % threads, threads)) break;
  }
  rig_close();
}

TEST(integer_atomics) {
  rig_open();
  const probe p = {.out = rig.out};
  const uint32_t expected[] = {0, 500, (uint32_t)-1000, 0xfffff, 999, (uint32_t)-999, 9, 1};
  CHECK_OK(RUN(rig.engine, &probes_module, "atomics", p, .blocks = 10, .threads = 100));
  rig_read();
  CHECK(memcmp(rig.seen, expected, sizeof expected) == 0);
  rig_close();
}

TEST(functions_of_bits) {
  rig_open();
  const probe p = {.out = rig.out, .value = 0x01234560};
  const uint32_t expected[] = {9,          7,          6,          39,         0x06a2c480,
                               0x8923ef60, 0x9abcdef0, 0xef012345, 0x009ca39a, 0x41723456};
  CHECK_OK(RUN(rig.engine, &probes_module, "bit_functions", p, .blocks = 1, .threads = 1));
  rig_read();
  for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
    CHECK_THAT(rig.seen[i] == expected[i], "result %zu: %#x", i, rig.seen[i]);
  rig_close();
}
