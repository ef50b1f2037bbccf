#include "cpu/algebra/algebra.h"

#include "base/threads.h"
#include "cpu/algebra/product.h"
#include "cpu/algebra/wide.h"
#include "cpu/csr/host.h"

/* Fewer entries than this are inspected sooner than threads wake. */
enum { PARALLEL_ENTRIES = 1 << 16 };

static bool row_is_canonical(const csr_matrix *a, int64_t row) {
  const int64_t start = index_in(&a->offsets, row), end = index_in(&a->offsets, row + 1);
  const int32_t *columns = host_columns(a);
  if (start < 0 || end < start || end > a->nnz) return false;
  bool rises = start == end || (columns[start] >= 0 && columns[end - 1] < a->cols);
  for (int64_t k = start + 1; k < end; k++) rises &= columns[k - 1] < columns[k];
  return rises;
}

static weft_status inspect(backend_engine *engine, const csr_matrix *a, bool *is_canonical) {
  (void)engine;
  bool holds = index_in(&a->offsets, 0) == 0 && index_in(&a->offsets, a->rows) == a->nnz;
#pragma omp parallel for reduction(&& : holds) num_threads(threads_if(a->nnz >= PARALLEL_ENTRIES))
  for (int64_t row = 0; row < a->rows; row++) holds = holds && row_is_canonical(a, row);
  *is_canonical = holds;
  return WEFT_OK;
}

static weft_status multiply(backend_engine *engine, const product_work *work) {
  (void)engine;
  return product_is_wide(work) ? cpu_wide_product(work) : cpu_product(work);
}

const algebra_backend cpu_algebra_backend = {inspect, multiply};
