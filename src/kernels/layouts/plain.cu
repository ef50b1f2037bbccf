/* The multiply for plain CSR. A chunk's products go to shared memory, and a lane sums each row's. */
#include "kernels/layouts/finalize.cuh"
#include "kernels/layouts/plain.cuh"

/* Of `count` entries from `first` on. */
template <class Reader>
DEVICE void store_products(const csr_matrix &csr, int64_t first, int count, bool streaming, Reader x,
                           scalar *products) {
  constexpr int EACH = PLAIN_CHUNK / WARP;
  const uint64_t policy = cache_policy(streaming);
  unsigned columns[EACH];
  scalar values[EACH], gathered[EACH];
#pragma unroll
  for (int k = 0; k < EACH; k++) {
    const int64_t i = first + smaller(k * WARP + lane_id(), count - 1);
    columns[k] = load_index(csr.columns, i, policy);
    values[k] = load_value(csr, i, policy);
  }
  __syncwarp(); /* which keeps the compiler from putting off the values' loads */
#pragma unroll
  for (int k = 0; k < EACH; k++) gathered[k] = x(columns[k] - unsigned(csr.columns.base));
  __syncwarp();
#pragma unroll
  for (int k = 0; k < EACH; k++) products[k * WARP + lane_id()] = values[k] * gathered[k];
  __syncwarp();
}

/* The entries of lane i's row, which is `row` + i, as places in the chunk from `first` on. */
struct row_part {
  int from, to;

  DEVICE row_part(const csr_matrix &csr, unsigned row, int64_t first) {
    const auto place = [&](int64_t of) {
      return int(larger<int64_t>(
          smaller<int64_t>(row_start(csr, smaller(of, csr.rows)) - first, PLAIN_CHUNK + 1), -1));
    };
    from = place(int64_t(row) + lane_id());
    to = place(int64_t(row) + lane_id() + 1);
  }
};

KERNEL(multiply_plain, PLAIN_THREADS, 8, const GRID_CONSTANT product_view product,
       const GRID_CONSTANT plain_view a) {
  __shared__ scalar block_products[PLAIN_THREADS / WARP][PLAIN_CHUNK];
  scalar *products = block_products[warp_in_block()];
  const csr_matrix &csr = a.csr;
  const int unit = int(warp_in_grid());
  if (unit >= a.units) return;
  wait_for_earlier_kernels();
  const auto [start, end] = unit_bounds(csr, unit, a.share);
  const int64_t opening = first_item(csr, start.low), last = end.item - end.low;
  const bool has_head = start.low < end.low && opening < start.item;
  unsigned row = start.low;
  scalar carried = {};
  for (int64_t first = start.item - start.low;; first += PLAIN_CHUNK) {
    const int count = int(smaller<int64_t>(last - first, PLAIN_CHUNK));
    row_part own(csr, row, first);
    if (count) with_x(product, [&](auto x) { store_products(csr, first, count, a.streaming, x, products); });
    for (;; own = row_part(csr, row, first)) {
      const unsigned own_row = row + lane_id();
      const bool ends = own_row < end.low && own.to <= count;
      const int ended = __popc(lanes_where(ends));
      scalar sum =
          sum_range<WARP>(products, larger(own.from, 0), lane_id() <= ended ? smaller(own.to, count) : 0);
      if (lane_id() == 0) sum = carried + sum;
      if (ends && has_head && own_row == start.low)
        head_of(product, unit) = sum;
      else if (ends && own.from == own.to)
        scale_y(product, own_row);
      else if (ends)
        write_y(product, own_row, sum);
      carried = ended < WARP ? from_lane(sum, ended) : scalar{};
      row += ended;
      if (ended < WARP) break;
    }
    if (first + count == last) break;
  }
  if (lane_id()) return;
  tail_of(product, unit) = carried;
  noted_units(product, a.units)[unit] = {int32_t(start.low),
                                         has_head ? int32_t(unit - opening / a.share) : 0};
}
