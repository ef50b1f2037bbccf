#include "cpu/algebra/algebra.h"

#include "base/threads.h"
#include "cpu/algebra/product.h"
#include "cpu/algebra/wide.h"
#include "cpu/csr/host.h"

/* Fewer entries than this are inspected sooner than threads wake. A stretch of rows stays in the cache. */
enum { PARALLEL_ENTRIES = 1 << 16, STRETCH_ROWS = 512 };

/* A stall is a column that is no greater than the one before it, and may only begin a row. Counting them
 * takes no loop for each row, whose end could not be foreseen. */
static bool rows_are_canonical(const csr_matrix *a, int64_t first, int64_t end) {
  const int32_t *columns = host_columns(a);
  const int64_t begin = index_in(&a->offsets, first);
  const uint32_t cols = (uint32_t)a->cols;
  int64_t start = begin, stalls = 0;
  if (begin < 0) return false;
  for (int64_t row = first; row < end; row++) {
    const int64_t next = index_in(&a->offsets, row + 1);
    if (next < start || next > a->nnz) return false;
    if (begin < start && start < next) stalls -= columns[start] <= columns[start - 1];
    start = next;
  }
  uint32_t outside = begin < start && (uint32_t)columns[begin] >= cols;
  for (int64_t k = begin + 1; k < start; k++) {
    stalls += columns[k] <= columns[k - 1];
    outside |= (uint32_t)columns[k] >= cols;
  }
  return !stalls && !outside;
}

static weft_status inspect(backend_engine *engine, const csr_matrix *a, bool *is_canonical) {
  (void)engine;
  bool holds = index_in(&a->offsets, 0) == 0 && index_in(&a->offsets, a->rows) == a->nnz;
#pragma omp parallel for reduction(&& : holds) num_threads(threads_if(a->nnz >= PARALLEL_ENTRIES))
  for (int64_t first = 0; first < a->rows; first += STRETCH_ROWS)
    holds = holds &&
            rows_are_canonical(a, first, first + STRETCH_ROWS < a->rows ? first + STRETCH_ROWS : a->rows);
  *is_canonical = holds;
  return WEFT_OK;
}

static weft_status multiply(backend_engine *engine, const product_work *work) {
  (void)engine;
  return product_is_wide(work) ? cpu_wide_product(work) : cpu_product(work);
}

const algebra_backend cpu_algebra_backend = {inspect, multiply};
