/* Prefix sums and a stable sort, from which the encoders are built. Shared with the host. */
#ifndef WEFT_KERNELS_CSR_SCAN_H
#define WEFT_KERNELS_CSR_SCAN_H

#include "kernels/common/views.h"

/* Replaces counts[0 .. length] by the sum of those before; the last needs no value to begin with. */
typedef struct {
  int64_t *counts, length;
  int64_t *block_totals, block_length;
} scan_view;

/* One pass of a radix sort of positions, by a digit of their keys. A block takes a stretch. */
enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, SORT_STRETCH = 4096 };

typedef struct {
  index_array keys; /* in the first pass, position p has the key keys[p] / divisor */
  unsigned divisor;
  const uint32_t *from_keys; /* in the others, they go along with the positions */
  uint32_t *to_keys;         /* NULL in the last */
  index_array from, to;      /* without `from`, the positions are 0, 1, 2 ... */
  int64_t length;
  int64_t *counts; /* of each digit in each stretch; once summed, where they go */
  int shift;
} sort_pass;

#endif
