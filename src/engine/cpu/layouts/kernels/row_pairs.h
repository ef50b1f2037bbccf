/* What the kernel for SDDMM is given. */
#ifndef WEFT_CPU_LAYOUTS_KERNELS_ROW_PAIRS_H
#define WEFT_CPU_LAYOUTS_KERNELS_ROW_PAIRS_H

#include "base/input.h"

/* Rows of X and of Y. Each list goes on for PAIRS_AHEAD past `count`, unless the width is zero. */
enum { PAIRS_AHEAD = 16 };
typedef struct {
  const char *const *rows[AXES];
  int count;
  int64_t width;
  weft_type type; /* the kernel's own, or for floats a 16-bit one */
  bool conjugate; /* Y */
  bool prefetches[AXES];
} row_pairs;

#endif
