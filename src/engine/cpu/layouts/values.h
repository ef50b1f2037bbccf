/* Values as bits, and the codecs that store them. Every NaN and either zero is kept as it came. */
#ifndef WEFT_CPU_LAYOUTS_VALUES_H
#define WEFT_CPU_LAYOUTS_VALUES_H

#include <string.h>

#include "base/memory.h"
#include "cpu/layouts/slices.h"

typedef struct {
  uint64_t words[2]; /* zero past the value's bytes */
} bits;

typedef struct {
  const char *data;
  value_format format;
} value_array;

static inline value_array value_array_of(const void *data, weft_type type) {
  const precision *p = precision_of(type);
  return (value_array){data, {p->size, (size_t)p->parts}};
}

static inline bool has_doubles(value_format format) { return format.size == format.parts * sizeof(double); }

static inline const char *value_address(const value_array *values, int64_t position) {
  return values->data + (size_t)position * values->format.size;
}

static inline bits value_at(const value_array *values, int64_t position) {
  const char *at = value_address(values, position);
  uint64_t first = 0, second = 0;
  if (values->format.size == 4)
    memcpy(&first, at, 4);
  else
    memcpy(&first, at, 8);
  if (values->format.size == 16) memcpy(&second, at + 8, 8);
  return (bits){{first, second}};
}

static inline bool same_bits(bits a, bits b) { return a.words[0] == b.words[0] && a.words[1] == b.words[1]; }

/* The first of CODEC_SHORT, CODEC_NARROW and CODEC_FULL that keeps all these values. A double is narrowed
 * only if it is zero or a normal float, which converts exactly in any floating-point mode. */
codec shortest_codec(const value_array *values, int64_t start, int64_t count);

/* Writes `count` values in CODEC_SHORT or CODEC_NARROW, and reads them back. */
void shorten(value_format format, codec c, const char *values, size_t count, char *codes);
void lengthen(value_format format, codec c, const char *codes, size_t count, char *values);

/* Evaluates CALL(size) with the size as a constant, so that the copy of a value is one move. */
#define WITH_CONSTANT_SIZE(size, CALL) ((size) == 8 ? CALL(8) : (size) == 4 ? CALL(4) : CALL(16))

enum { DICTIONARY_SLOT_BITS = 10, DICTIONARY_SLOTS = 1 << DICTIONARY_SLOT_BITS };

typedef struct {
  int size;
  bits values[DICTIONARY_SIZE];
  uint16_t slots[DICTIONARY_SLOTS]; /* a hash table of codes plus one */
} dictionary;

static inline void dictionary_clear(dictionary *d) {
  d->size = 0;
  memset(d->slots, 0, sizeof d->slots);
}

/* The value's code, new if need be, or -1 if there is no room for it. */
static inline int dictionary_code(dictionary *d, bits value) {
  const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15), mixed = value.words[0] ^ value.words[1] * odd;
  size_t slot = (mixed ^ mixed >> 32) * odd >> (64 - DICTIONARY_SLOT_BITS);
  for (; d->slots[slot]; slot = (slot + 1) % DICTIONARY_SLOTS)
    if (same_bits(d->values[d->slots[slot] - 1], value)) return d->slots[slot] - 1;
  if (d->size == DICTIONARY_SIZE) return -1;
  d->values[d->size] = value;
  d->slots[slot] = (uint16_t)++d->size;
  return d->size - 1;
}

#endif
