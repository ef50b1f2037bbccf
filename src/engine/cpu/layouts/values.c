#include "cpu/layouts/values.h"

/* A double's halves are tested apart, since any instruction set can compare several of those at once. */
static codec shortest_for_doubles(const char *parts, size_t count) {
  enum { PAST_FLOAT = (1 << 29) - 1, PAST_SHORT = (1 << 13) - 1, LEAST = 1023 - 126, MOST = 1023 + 127 };
  uint32_t lows = 0, highs = 0, out_of_range = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t low, high;
    memcpy(&low, parts + i * sizeof(double), sizeof low);
    memcpy(&high, parts + i * sizeof(double) + sizeof low, sizeof high);
    lows |= low;
    highs |= high;
    out_of_range |= (high >> 20 & 0x7FF) - LEAST > MOST - LEAST ? high << 1 | low : 0;
  }
  if (lows & PAST_FLOAT || out_of_range) return CODEC_FULL;
  return lows || highs & PAST_SHORT ? CODEC_NARROW : CODEC_SHORT;
}

static codec shortest_for_floats(const char *parts, size_t count) {
  uint32_t used = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t word;
    memcpy(&word, parts + i * sizeof word, sizeof word);
    used |= word;
  }
  return used & UINT16_MAX ? CODEC_FULL : CODEC_SHORT;
}

/* Most matrices show at once that they need full values, so the stretches start small. */
codec shortest_codec(const value_array *values, int64_t start, int64_t count) {
  codec longest = CODEC_SHORT;
  for (int64_t done = 0, end = 1; done < count && longest != CODEC_FULL; done = end, end *= 16) {
    const size_t parts = (size_t)((end < count ? end : count) - done) * values->format.parts;
    const char *at = value_address(values, start + done);
    const codec c =
        has_doubles(values->format) ? shortest_for_doubles(at, parts) : shortest_for_floats(at, parts);
    if (c > longest) longest = c;
  }
  return longest;
}

static uint16_t short_of_float(float number) {
  uint32_t word;
  memcpy(&word, &number, sizeof word);
  return (uint16_t)(word >> 16);
}

void shorten(value_format format, codec c, const char *values, size_t count, char *codes) {
  const size_t parts = count * format.parts;
  if (c == CODEC_NARROW)
    for (size_t i = 0; i < parts; i++) ((float *)codes)[i] = (float)((const double *)values)[i];
  else if (has_doubles(format))
    for (size_t i = 0; i < parts; i++)
      ((uint16_t *)codes)[i] = short_of_float((float)((const double *)values)[i]);
  else
    for (size_t i = 0; i < parts; i++) ((uint16_t *)codes)[i] = short_of_float(((const float *)values)[i]);
}

void lengthen(value_format format, codec c, const char *codes, size_t count, char *values) {
  const size_t parts = count * format.parts;
  if (c == CODEC_NARROW)
    for (size_t i = 0; i < parts; i++) ((double *)values)[i] = ((const float *)codes)[i];
  else if (has_doubles(format))
    for (size_t i = 0; i < parts; i++) ((double *)values)[i] = float_of_short(((const uint16_t *)codes)[i]);
  else
    for (size_t i = 0; i < parts; i++) ((float *)values)[i] = float_of_short(((const uint16_t *)codes)[i]);
}
