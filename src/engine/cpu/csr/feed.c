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

void feed_value(const value_feed *feed, int64_t origin, char *to) {
  const bool mirrored = origin >= feed->from.count;
  const unsigned flips = feed->from.flips ^ (mirrored ? feed->from.mirror_flips : 0);
  const int64_t first = (origin - (mirrored ? feed->from.count : 0)) * feed->from.parts;
  const bool from_single = feed->from.part_bytes == sizeof(float);
  const bool to_single = feed->to->size == feed->to->parts * sizeof(float);
  for (int i = 0; i < feed->to->parts; i++) {
    const bool held = feed->from.values && i < feed->from.parts,
               flipped = i < feed->from.parts && flips >> i & 1;
    if (from_single) {
      float part = held ? ((const float *)feed->from.values)[first + i] : (float)!i;
      if (flipped) part = -part;
      if (to_single)
        ((float *)to)[i] = part;
      else
        ((double *)to)[i] = widened(part);
    } else {
      const double part = held ? ((const double *)feed->from.values)[first + i] : !i;
      ((double *)to)[i] = flipped ? -part : part;
    }
  }
}
