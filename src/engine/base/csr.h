/* CSR in an engine's memory: what set-up works on, on either back end. Kernels take it as it is. */
#ifndef WEFT_BASE_CSR_H
#define WEFT_BASE_CSR_H

#include <weft/matrix.h>

#include "base/precision.h"

/* An array of 32- or 64-bit integers, each read less `base`. */
typedef struct {
  void *data;
  bool is_64;
  int base;
} index_array;

static inline size_t indices_bytes(const index_array *array, int64_t count) {
  return (size_t)count * (array->is_64 ? sizeof(int64_t) : sizeof(int32_t));
}

#ifdef __CUDACC__
#define CSR_FUNCTION static __host__ __device__ inline
#else
#define CSR_FUNCTION static inline
#endif

/* The subtraction wraps, because a check reads indices that may be anything. */
CSR_FUNCTION int64_t index_in(const index_array *array, int64_t i) {
  const int64_t held = array->is_64 ? ((const int64_t *)array->data)[i] : ((const int32_t *)array->data)[i];
  return (int64_t)((uint64_t)held - (uint64_t)array->base);
}

/* Into an array that counts from 0. */
CSR_FUNCTION void set_index(const index_array *array, int64_t i, int64_t index) {
  if (array->is_64)
    ((int64_t *)array->data)[i] = index;
  else
    ((int32_t *)array->data)[i] = (int32_t)index;
}

/* The first position from `start` to `end` whose index is at least `wanted`, or else `end`. Where they are
 * not sorted, it is some position that never moves back as `wanted` rises. */
CSR_FUNCTION int64_t first_at_least(const index_array *indices, int64_t start, int64_t end, int64_t wanted) {
  while (start < end) {
    const int64_t middle = start + (end - start) / 2;
    if (index_in(indices, middle) < wanted)
      start = middle + 1;
    else
      end = middle;
  }
  return start;
}

/* Either the owner of its arrays or a view of someone else's. An owner counts from 0 and has 32-bit columns,
 * and on the CPU 64-bit offsets. It outlasts the call and the engine that made it. */
typedef struct csr_matrix {
  int64_t rows, cols, nnz;
  index_array offsets, columns;
  void *values; /* in a view, NULL for ones */
  weft_type type;
  int parts, part_bytes; /* of a value */
  weft_type half;        /* in a view of the user's arrays, as input_matrix has it */
  bool lists_rows; /* `offsets` has instead the row of each entry, in order. Only for the CPU's encoder */

  /* Where new values come from: each entry's origin, as base/input.h has it. Without them, its own position.
   */
  index_array origins;

  /* In a view, positions in `columns` and `values`, which the offsets then count in. So an encoder can pick
   * or rearrange entries without copying them. */
  index_array order;

  void (*release)(struct csr_matrix *self); /* NULL in a view */
  void *device;                             /* for `release` */
} csr_matrix;

#ifndef __cplusplus
/* Without arrays, and with the narrowest types that serve. */
csr_matrix csr_shape(int64_t rows, int64_t cols, int64_t nnz, weft_type type);

csr_matrix csr_view_of(const csr_matrix *a);
weft_csr csr_as_public(const csr_matrix *a);

/* No work may be using it any more. A view, or a zeroed struct, is nothing to free. */
void csr_free(csr_matrix *a);
#endif

#endif
