/* What is asked of a back end for triangular solves and incomplete factorisations. */
#ifndef WEFT_BASE_TRIANGULAR_H
#define WEFT_BASE_TRIANGULAR_H

#include "base/backend.h"

/* One triangle of square, sorted CSR, which may have duplicates. Kernels take it as it is. */
typedef struct {
  csr_matrix a;    /* a view of an owner */
  int64_t *splits; /* where each row's entries off the diagonal end, or in an upper triangle begin */
  bool upper, unit_diagonal;
  void *inverses; /* of the diagonal, while values are loaded */

  /* Unless NULL, row i's element of b is at sources[i], and that of x at places[i]. */
  const int32_t *sources, *places;
} triangle;

CSR_FUNCTION int64_t first_entry(const triangle *t, int64_t row) {
  return t->upper ? t->splits[row] : index_in(&t->a.offsets, row);
}

CSR_FUNCTION int64_t end_of_entries(const triangle *t, int64_t row) {
  return t->upper ? index_in(&t->a.offsets, row + 1) : t->splits[row];
}

/* The row that substitution comes to at that step, and the reverse. */
CSR_FUNCTION int64_t row_at_step(const triangle *t, int64_t step) {
  return t->upper ? t->a.rows - 1 - step : step;
}

/* Element (i, j) of b or x is at i * row + j * column. */
typedef struct {
  int64_t row, column;
} dense_strides;

#ifndef __cplusplus
#include "base/arena.h"

static inline size_t values_bytes(const csr_matrix *a) { return (size_t)a->nnz * weft_type_size(a->type); }

static inline int64_t columns_of(const product *work) { return work->columns ? work->columns : 1; }

static inline dense_strides strides_of(const product *work, int64_t ld) {
  return !work->columns || work->column_major ? (dense_strides){1, ld} : (dense_strides){ld, 1};
}

/* A back end's arrangement of a triangle. Its arrays are in a store, and the rest goes with free(). */
typedef struct backend_triangle backend_triangle;

/* A row's level is 1 more than the highest of the rows that it depends on, or 1. */
typedef struct {
  backend_triangle *plan;
  int64_t entries, levels;
} analysed_triangle;

/* One triangle, or L and then U. */
typedef struct {
  array_store *store;
  int count;
  analysed_triangle of[2];
} triangle_chain;

/* No triangle is empty of rows. */
typedef struct triangular_backend {
  /* Reads no values, and leaves each row's level in `levels`. Free the plan even if it fails. */
  weft_status (*analyse)(arena *scratch, array_store *store, const triangle *t, int32_t *levels,
                         analysed_triangle *made);
  weft_status (*load)(backend_engine *engine, const backend_triangle *plan, const triangle *t);

  /* Solves with each in turn, from work->x to work->y, which may be the same. It ignores the scalars.
   * `prepare`, which may be NULL, makes the solve of one column recordable on that engine. */
  weft_status (*solve)(backend_engine *engine, const triangle_chain *chain, const product *work);
  weft_status (*prepare)(backend_engine *engine, const triangle_chain *chain);

  /* Gaussian elimination within the pattern, of which `lower` is the lower triangle. That has a diagonal and
   * no duplicates, and its values are used up. `factored` gets L, less its unit diagonal, and U. It goes on
   * through any pivot. `by_level` has the rows in the order of their levels. */
  weft_status (*eliminate)(backend_engine *engine, const triangle *lower, const int32_t *by_level,
                           void *factored);
} triangular_backend;
#endif

#endif
