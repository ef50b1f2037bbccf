/* The kernels, which exist for each instruction set and precision. All instruction sets give the same bits.
 */
#ifndef WEFT_CPU_LAYOUTS_KERNELS_KERNELS_H
#define WEFT_CPU_LAYOUTS_KERNELS_KERNELS_H

#include "base/backend.h"
#include "cpu/layouts/kernels/row_pairs.h"
#include "cpu/layouts/slices.h"

/* Stretches of the vectors, each as long as a band, that are about to be needed. */
typedef struct {
  const void *y, *x;
} upcoming;

typedef struct {
  /* Adds the task's products to `sums`, which has a value for each row of its band. Unless `soon` is NULL it
   * prefetches those stretches and its own stream, which pays only if they are not in a cache. */
  void (*accumulate)(const task *t, const void *x, void *sums, const upcoming *soon);

  /* Adds `others` to `sums`, and leaves `others` zero. */
  void (*merge)(void *sums, void *others, int64_t count);

  /* y = alpha sums + beta y for `count` rows from `first_row` on, and leaves `sums` zero. */
  void (*finish)(const product *work, int64_t first_row, void *sums, int64_t count);

  /* Rows `first` to `end` of a row-major product of several columns, of which `work->y` points at the first.
   * Without `work->x`, the rows count as empty. */
  void (*multiply_rows)(const csr_matrix *a, int64_t first, int64_t end, const product *work,
                        bool prefetches);

  /* to[j][i] = from[i][j], for a block that fits in the nearest cache. */
  void (*transpose)(void *to, int64_t to_stride, const void *from, dense_runs runs);

  /* The dot product of each pair. `totals` has room for a multiple of LANES. */
  void (*dot_pairs)(const row_pairs *pairs, void *totals);
} cpu_kernels;

#endif
