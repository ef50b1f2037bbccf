#include "kernels/common/arrays.cuh"
#include "kernels/layouts/turn.h"

KERNEL(turn_block, TURN_THREADS, 1, const GRID_CONSTANT turning a) {
  __shared__ vector_element tile[TURNED_COLUMNS][TURNED_ROWS + 1];
  const unsigned down = unsigned(divide_up(a.rows, TURNED_ROWS));
  const int64_t top = int64_t(blockIdx.x % down) * TURNED_ROWS,
                left = int64_t(blockIdx.x / down) * TURNED_COLUMNS;
  const int rows = int(smaller<int64_t>(TURNED_ROWS, a.rows - top)), row = thread_in_block() % TURNED_ROWS,
            width = int(smaller<int64_t>(TURNED_COLUMNS, a.width - left));
  wait_for_earlier_kernels();
#pragma unroll 8
  for (int column = thread_in_block() / TURNED_ROWS; column < width && row < rows;
       column += TURN_THREADS / TURNED_ROWS) {
    const size_t at = size_t(top + row + smaller(left + column, a.columns - 1) * a.from_stride);
    tile[column][row] = load_element(a.from, at);
  }
  __syncthreads();
  const int lane_bits = WARP - __clz(width - 1), column = thread_in_block() & ((1 << lane_bits) - 1);
  for (int i = thread_in_block() >> lane_bits; i < rows && column < width; i += TURN_THREADS >> lane_bits)
    store_as_it_is(a.to, size_t((top + i) * a.to_stride + left + column), tile[column][i]);
}
