/* The kernels that go before or after a layout's own. */
#include "kernels/layouts/finalize.cuh"

/* y = beta y. */
KERNEL(scale, FINALIZE_THREADS, 1, const GRID_CONSTANT product_view product, const int32_t rows) {
  wait_for_earlier_kernels();
  for (int64_t row = thread_in_grid(); row < rows; row += grid_threads()) scale_y(product, unsigned(row));
}

/* term(first) + term(first + stride) + ..., with a batch of loads in flight however few they are. */
template <class F>
DEVICE scalar sum_terms(int first, int end, int stride, F term) {
  constexpr int BATCH = 8;
  scalar sum = {};
#pragma unroll 1
  for (int left = end - first; left > 0; left -= BATCH * stride) {
    scalar terms[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) terms[k] = k * stride < left ? term(end - left + k * stride) : scalar{};
#pragma unroll
    for (const scalar &each : terms) sum = sum + each;
  }
  return sum;
}

DEVICE scalar sum_tails(const product_view &product, int first, int end, int stride) {
  return sum_terms(first, end, stride, [&](int unit) { return tail_of(product, unit); });
}

/* Finishes the rows that cross units: a thread a unit, and the whole block for a very long row. */
KERNEL(finalize, FINALIZE_THREADS, 1, const GRID_CONSTANT product_view product,
       const GRID_CONSTANT crossings_view rows) {
  constexpr int SERIAL_SPAN = 48;
  __shared__ int long_units[FINALIZE_THREADS], long_count;
  const int unit = int(thread_in_grid());
  const unit_rows *units = rows.units ? rows.units : noted_units(product, rows.count);
  if (!rows.units) wait_for_earlier_kernels();
  const unit_rows own = unit < rows.count ? units[unit] : unit_rows{};
  if (thread_in_block() == 0) long_count = 0;
  __syncthreads();
  if (own.span > SERIAL_SPAN) long_units[atomicAdd(&long_count, 1)] = unit;
  __syncthreads();
  wait_for_earlier_kernels();

  if (own.span > 0 && own.span <= SERIAL_SPAN) {
    const scalar head = head_of(product, unit);
    write_row(product, rows, own.first_row, sum_tails(product, unit - own.span, unit, 1) + head);
  }
  for (int i = 0; i < long_count; i++) {
    const int last = long_units[i];
    const unit_rows row = units[last];
    const scalar sum =
        block_sum(sum_tails(product, last - row.span + thread_in_block(), last, FINALIZE_THREADS)).total;
    if (thread_in_block() == 0) write_row(product, rows, row.first_row, sum + head_of(product, last));
  }
}

/* Adds up the panels' sums: a lane a row, and `sharing` warps to each 32 rows. */
KERNEL(combine, COMBINE_THREADS, 1, const GRID_CONSTANT product_view product,
       const GRID_CONSTANT combine_view a) {
  __shared__ scalar shares[COMBINE_THREADS / WARP][WARP];
  wait_for_earlier_kernels();
  const int64_t row = warp_in_grid() / a.sharing * WARP + lane_id();
  const int share = warp_in_block() % a.sharing;
  scalar sum = sum_terms(share, row < a.rows ? a.panels : 0, a.sharing, [&](int panel) {
    return static_cast<const scalar *>(product.partials)[a.sums_at + int64_t(panel) * a.rows + row];
  });
  shares[warp_in_block()][lane_id()] = sum;
  __syncthreads();
  if (share || row >= a.rows) return;
  for (int other = 1; other < a.sharing; other++) sum = sum + shares[warp_in_block() + other][lane_id()];
  write_y(product, unsigned(row), sum);
}
