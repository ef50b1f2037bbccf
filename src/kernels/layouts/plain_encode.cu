#include "kernels/layouts/decode.cuh"
#include "kernels/layouts/plain.h"

KERNEL(decode_plain, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a,
       const GRID_CONSTANT plain_view view) {
  const int64_t i = thread_in_grid();
  if (i >= a.count) return;
  put_indices(a, i, last_at_most(0, view.csr.rows, i, [&](int64_t row) { return row_start(view.csr, row); }),
              column_at(view.csr, i));
  put_stored(a, i, {view.csr.values, view.csr.values, 0, false}, i);
}
