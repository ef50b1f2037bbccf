/* What is asked of a back end for algebra on sparse matrices.
 *
 * CSR is canonical if it counts from 0, has 32-bit columns that rise strictly within each row, and has
 * values, which are aligned to their size. */
#ifndef WEFT_BASE_ALGEBRA_H
#define WEFT_BASE_ALGEBRA_H

#include "base/backend.h"

/* Columns 32 index + i, for each bit i. A product finds its pattern a cluster at a time. */
enum { CLUSTER_COLUMNS = 32 };

typedef struct __attribute__((aligned(8))) {
  uint32_t bits, index;
} column_cluster;

/* Gives a result, which is a csr_shape() with its entries counted, arrays in the engine's memory. It may
 * refuse, and may use the engine. */
typedef struct {
  weft_status (*allocate)(void *context, csr_matrix *c);
  void *context;
} csr_destination;

/* c = a b, all canonical and of one type. An entry starts as +0, and its terms are rounded and added one by
 * one in the order of a's row, so every back end gives the same bits. */
typedef struct {
  const csr_matrix *a, *b;
  csr_matrix *c;
  const csr_destination *to; /* NULL if c has its pattern already */
  int64_t most_entries;      /* counting stops once there are more */
} product_work;

#ifndef __cplusplus
typedef struct algebra_backend {
  /* Looks inside a view that is canonical unless its offsets or columns say otherwise, and waits. */
  weft_status (*inspect)(backend_engine *engine, const csr_matrix *a, bool *is_canonical);

  /* Complete on return. */
  weft_status (*multiply)(backend_engine *engine, const product_work *work);
} algebra_backend;

/* Passes unless `entries`, which the product has at least, are too many. */
weft_status check_product_size(const product_work *work, int64_t entries);
weft_status fault_outside_pattern(int64_t row);
#endif

#endif
