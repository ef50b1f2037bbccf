/* Copies up to two vectors between a 16-bit type and floats. Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_HALVES_H
#define WEFT_KERNELS_LAYOUTS_HALVES_H

#include "kernels/common/views.h"

enum { HALVES_THREADS = 256, HALVES_A_BLOCK = 4 * HALVES_THREADS };

typedef struct {
  struct {
    uint16_t *halves;
    float *floats;
    int64_t length;
  } vectors[2];
  weft_type type;
} half_copies;

#endif
