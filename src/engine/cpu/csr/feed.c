#include "cpu/csr/feed.h"

#include <math.h>
#include <string.h>

/* A conversion would lose a subnormal number if the program has set them to count as zero. */
static double widened(float part) {
  uint32_t bits = 0;
  memcpy(&bits, &part, sizeof bits);
  const uint32_t magnitude = bits & INT32_MAX;
  return magnitude >> 23 ? part : copysign(magnitude * 0x1p-149, bits >> 31 ? -1 : 1);
}

/* Defines `name`, which gives part i of an entry's value in the source's own precision. */
#define DEFINE_PART(name, real)                                                                              \
  static real name##_term(const value_source *from, int64_t origin, int i) {                                 \
    const bool mirrored = origin >= from->count;                                                             \
    const real part =                                                                                        \
        from->values                                                                                         \
            ? ((const real *)from->values)[(origin - (mirrored ? from->count : 0)) * from->parts + i]        \
            : (real)!i;                                                                                      \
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
