/* Where a unit of work leaves its sums. */
#ifndef WEFT_KERNELS_LAYOUTS_FINALIZE_CUH
#define WEFT_KERNELS_LAYOUTS_FINALIZE_CUH

#include "kernels/layouts/finalize.h"
#include "kernels/layouts/product.cuh"

DEVICE scalar &head_of(const product_view &product, int unit) {
  return static_cast<scalar *>(product.partials)[2 * int64_t(unit)];
}

DEVICE scalar &tail_of(const product_view &product, int unit) { return (&head_of(product, unit))[1]; }

DEVICE void write_row(const product_view &product, const crossings_view &rows, int row, scalar sum) {
  write_y(product, unsigned(rows.row_list ? rows.row_list[row] : row), sum);
}

#endif
