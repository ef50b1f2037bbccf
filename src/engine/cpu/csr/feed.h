/* Takes the user's values, in host memory, to the entries of a matrix that was made from them. */
#ifndef WEFT_CPU_CSR_FEED_H
#define WEFT_CPU_CSR_FEED_H

#include "base/input.h"

/* An entry's origin is its position among the values, plus `count` if it is a mirror image. */
typedef struct {
  const char *values; /* NULL for ones */
  int64_t count;
  const precision *from, *to;
  unsigned flips, mirror_flips;
} value_feed;

value_feed feed_of(const input_matrix *input, matrix_variant variant);

/* Writes one value. It is exact in any floating-point mode, and keeps a NaN's bits unless it widens it. */
void feed_value(const value_feed *feed, int64_t origin, char *to);

#endif
