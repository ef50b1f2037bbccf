#include "cpu/csr/feed.h"

#include <math.h>
#include <string.h>

#include "base/half.h"
#include "base/threads.h"

enum { PARALLEL_VALUES = 1 << 16 };

/* A conversion would lose a subnormal number if the program has set them to count as zero. */
static double widened(float part) {
  uint32_t bits = 0;
  memcpy(&bits, &part, sizeof bits);
  const uint32_t magnitude = bits & INT32_MAX;
  return magnitude >> 23 ? part : copysign(magnitude * 0x1p-149, bits >> 31 ? -1 : 1);
}

static float half_at(const value_source *from, int64_t position) {
  return from_half(from->half, ((const uint16_t *)from->values)[position]);
}

/* Defines `name`, which gives part i of an entry's value in the source's own precision. */
#define DEFINE_PART(name, real)                                                                              \
  static real name##_term(const value_source *from, int64_t origin, int i) {                                 \
    const bool mirrored = origin >= from->count;                                                             \
    const int64_t position = origin - (mirrored ? from->count : 0);                                          \
    const real part = !from->values ? (real)!i                                                               \
                      : from->half  ? half_at(from, position)                                                \
                                    : ((const real *)from->values)[position * from->parts + i];               \
    return mirrored && from->mirror_flips >> i & 1 ? -part : part;                                           \
  }                                                                                                          \
  static real name(const value_source *from, int64_t origin, int i) {                                        \
    const int64_t *starts = from->starts.data, *origins = from->origins.data;                                \
    if (i >= from->parts) return 0;                                                                          \
    real sum = name##_term(from, starts ? origins[starts[origin]] : origin, i);                              \
    if (starts)                                                                                              \
      for (int64_t k = starts[origin] + 1; k < starts[origin + 1]; k++)                                      \
        sum += name##_term(from, origins[k], i);                                                             \
    return from->flips >> i & 1 ? -sum : sum;                                                                \
  }
DEFINE_PART(single_part, float)
DEFINE_PART(double_part, double)

void feed_value(const value_feed *feed, int64_t origin, char *to) {
  const bool to_single = feed->to->size == feed->to->parts * sizeof(float);
  for (int i = 0; i < feed->to->parts; i++)
    if (feed->from.part_bytes == sizeof(double))
      ((double *)to)[i] = double_part(&feed->from, origin, i);
    else if (to_single)
      ((float *)to)[i] = single_part(&feed->from, origin, i);
    else
      ((double *)to)[i] = widened(single_part(&feed->from, origin, i));
}

void feed_halves(const value_source *from, float *to) {
#pragma omp parallel for num_threads(threads_if(from->count >= PARALLEL_VALUES))
  for (int64_t k = 0; k < from->count; k++) to[k] = half_at(from, k);
}
