/* SDDMM. Shared with the host.
 *
 * A warp takes `share` consecutive entries, whatever rows they are in, WARP at a time. Its lanes form teams,
 * and a team takes the entries of its own lanes, ENTRIES_AT_ONCE at a step. The team reads their rows side by
 * side, in pieces of 16 bytes a lane where the width is a whole number of those. With teams of 4:
 *
 *   | lane 0 | lane 1 | lane 2 | lane 3 | lane 0 | lane 1 | ...
 *
 * An entry's sum has a term for each lane of the team, which depends on the width and the type alone. Rows
 * that are not aligned to their pieces are read in smaller loads, and summed in the same order. */
#ifndef WEFT_KERNELS_ALGEBRA_SAMPLED_H
#define WEFT_KERNELS_ALGEBRA_SAMPLED_H

#include "base/dense.h"
#include "kernels/common/views.h"

enum { SAMPLED_THREADS = 128, ENTRIES_AT_ONCE = 4, WIDEST_LOAD = 16 };

/* The loads that a lane has in flight for each row. */
SHARED_FUNCTION int loads_a_pass(int load_bytes) { return load_bytes < 4 ? 4 : WIDEST_LOAD / load_bytes; }

/* A row of `held` serves all the entries of a step that share it. It is X, but for CSC. */
typedef struct {
  blas_scalar alpha, beta;
  index_array major, minor; /* the first picks from `held`, and the second from `gathered` */
  int64_t nnz;
  int32_t majors; /* the rows that `major` has offsets for, or 0 if it has an index for each entry */
  int32_t share;
  const char *held, *gathered;
  uint32_t held_stride, gathered_stride; /* in bytes */
  uint32_t loads, piece;                 /* the loads in a row, and in a piece: a power of two */
  uint32_t team;                         /* its lanes */
  bool conjugates_held, conjugates_sum, reads_values, narrows;
  void *values;
} sampled_view;

#endif
