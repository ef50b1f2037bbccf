/* Where a unit of work leaves its sums. */
#ifndef WEFT_KERNELS_FINALIZE_CUH
#define WEFT_KERNELS_FINALIZE_CUH

#include "kernels/finalize.h"
#include "kernels/product.cuh"

DEVICE scalar &head_of(const crossings_view &rows, int unit) {
  return static_cast<scalar *>(rows.partials)[2 * int64_t(unit)];
}

DEVICE scalar &tail_of(const crossings_view &rows, int unit) { return (&head_of(rows, unit))[1]; }

DEVICE void write_row(const product_view &product, const crossings_view &rows, int row, scalar sum) {
  write_y(product, unsigned(rows.row_list ? rows.row_list[row] : row), sum);
}

#endif
