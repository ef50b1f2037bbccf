/* Takes the user's values, in host memory, to the entries of a matrix that was made from them. */
#ifndef WEFT_CPU_CSR_FEED_H
#define WEFT_CPU_CSR_FEED_H

#include "base/input.h"

typedef struct {
  value_source from;
  const precision *to;
} value_feed;

/* Writes one value. Unless it is a sum, it is exact in any floating-point mode, and keeps a NaN's bits unless
 * it widens it. */
void feed_value(const value_feed *feed, int64_t origin, char *to);

/* Writes all the values of a 16-bit source, in their order. */
void feed_halves(const value_source *from, float *to);

#endif
