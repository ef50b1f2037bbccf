/* The multiply for several columns. */
#include "kernels/layouts/product.cuh"
#include "kernels/layouts/spmm.h"

DEVICE void write_element(const product_view &product, const strip_view &strip, int row, int column,
                          scalar sum) {
  const size_t at = size_t(row * strip.y_row_stride + column * strip.y_column_stride);
  store_scalar(product.y, at, blend(product, unsigned(row), at, sum));
}

/* A lane's columns of one piece: LOADS loads of EACH neighbours, with the rest of its team between them. */
template <int BYTES, int LOADS>
struct lane_columns {
  static constexpr int EACH = BYTES ? BYTES / SCALAR_BYTES : 1,
                       BATCH = EACH * LOADS * SCALAR_BYTES > 32 ? 2 : 4;
  struct alignas(EACH *SCALAR_BYTES) neighbours {
    scalar value[EACH];
  };

  const strip_view &strip;
  int member;
  neighbours sums[LOADS] = {};

  DEVICE int column(int l) const { return ((l << strip.team_bits) + member) * EACH; }

  static DEVICE neighbours load(const void *x, int64_t at) {
    if constexpr (BYTES == 0) {
      return {{load_scalar(x, size_t(at))}};
    } else {
      words<BYTES> loaded;
      neighbours values;
      load_coherent<BYTES>(loaded.word, static_cast<const scalar *>(x) + at, 0);
#pragma unroll
      for (int e = 0; e < EACH; e++) values.value[e] = scalar_in(loaded, e);
      return values;
    }
  }

  static DEVICE void store(void *y, int64_t at, const neighbours &values) {
    if constexpr (BYTES == 0)
      store_scalar(y, size_t(at), values.value[0]);
    else
      *reinterpret_cast<neighbours *>(static_cast<scalar *>(y) + at) = values;
  }

  DEVICE void add(const void *x, const spmm_view &a, int64_t slot, int length) {
    int64_t first[LOADS];
#pragma unroll
    for (int l = 0; l < LOADS; l++)
      first[l] = smaller(column(l), strip.width - EACH) * (BYTES ? 1 : strip.x_column_stride);
    const int32_t *columns = a.columns + slot;
    const scalar *values = static_cast<const scalar *>(a.values) + slot;
    int next[BATCH];
#pragma unroll
    for (int b = 0; b < BATCH; b++) next[b] = b < length ? columns[b * WARP] : 0;
    wait_for_earlier_kernels();
#pragma unroll 1
    for (; length > 0; length -= BATCH, values += ptrdiff_t(BATCH) * WARP) {
      neighbours gathered[BATCH][LOADS];
      scalar value[BATCH];
      columns += ptrdiff_t(BATCH) * WARP;
#pragma unroll
      for (int b = 0; b < BATCH; b++) {
        if (b >= length) continue;
#pragma unroll
        for (int l = 0; l < LOADS; l++) gathered[b][l] = load(x, first[l] + next[b] * strip.x_row_stride);
        value[b] = values[b * WARP];
      }
#pragma unroll
      for (int b = 0; b < BATCH; b++)
        if (b + BATCH < length) next[b] = columns[b * WARP];
#pragma unroll
      for (int b = 0; b < BATCH; b++)
        if (b < length) add_products(value[b], gathered[b]);
    }
  }

  DEVICE void add_products(scalar value, const neighbours (&x)[LOADS]) {
#pragma unroll
    for (int l = 0; l < LOADS; l++)
#pragma unroll
      for (int e = 0; e < EACH; e++) sums[l].value[e] = multiply_add(value, x[l].value[e], sums[l].value[e]);
  }

  DEVICE void write(const product_view &product, int32_t target) {
#pragma unroll
    for (int l = 0; l < LOADS; l++) {
      if (column(l) >= strip.columns) return;
      if (target < 0) {
        store(product.partials, int64_t(~target) * strip.width + column(l), sums[l]);
      } else if (BYTES && strip.vector_stores) {
        const int64_t at = target * strip.y_row_stride + column(l);
#pragma unroll
        for (int e = 0; e < EACH; e++)
          sums[l].value[e] = blend(product, unsigned(target), size_t(at + e), sums[l].value[e]);
        store(product.y, at, sums[l]);
      } else {
#pragma unroll
        for (int e = 0; e < EACH; e++)
          if (column(l) + e < strip.columns)
            write_element(product, strip, target, column(l) + e, sums[l].value[e]);
      }
    }
  }
};

template <int BYTES, int LOADS>
DEVICE void multiply(const product_view &product, const spmm_view &a, const strip_view &strip) {
  const int64_t unit = strip.across_warps ? warp_in_grid() : thread_in_grid(), team = unit >> strip.team_bits;
  const int64_t piece = strip.across_warps ? team * WARP + lane_id() : team;
  if (piece >= a.pieces) return;
  lane_columns<BYTES, LOADS> lane = {strip, int(unit - (team << strip.team_bits))};
  const int32_t target = a.targets[piece];
  lane.add(product.x, a, a.starts[piece / WARP] * WARP + piece % WARP, product.x ? a.lengths[piece] : 0);
  lane.write(product, target);
}

/* As many as leave the kernel its registers. */
constexpr int resident_blocks(int bytes, int loads) {
  return (bytes ? SCALAR_BYTES <= 8 || loads == 1 : PARTS == 1) ? 8 : 5;
}

#define DEFINE_SPMM(name, bytes, loads)                                                                      \
  KERNEL(spmm_##name, SPMM_THREADS, resident_blocks(bytes, loads), const GRID_CONSTANT product_view product, \
         const GRID_CONSTANT spmm_view a, const GRID_CONSTANT strip_view strip) {                            \
    multiply<bytes, loads>(product, a, strip);                                                               \
  }
SPMM_KERNELS(DEFINE_SPMM)

/* Finishes the long rows. A team has a lane for each column. The first blocks take a row of many pieces each,
 * which their teams share; in the others a team takes a row of few. */
KERNEL(join_pieces, JOIN_THREADS, 1, const GRID_CONSTANT product_view product,
       const GRID_CONSTANT spmm_view a, const GRID_CONSTANT strip_view strip) {
  __shared__ scalar shares[JOIN_THREADS];
  const bool shared = int(blockIdx.x) < a.many;
  const int team = thread_in_block() >> strip.team_bits, teams = JOIN_THREADS >> strip.team_bits;
  const int column = thread_in_block() - (team << strip.team_bits);
  const int64_t index = shared ? a.few + int64_t(blockIdx.x) : (int64_t(blockIdx.x) - a.many) * teams + team;
  const long_row row = column < strip.columns && (shared || index < a.few) ? a.long_rows[index] : long_row{};
  wait_for_earlier_kernels();
  scalar sum = {};
#pragma unroll 8
  for (int piece = shared ? team : 0; piece < row.pieces; piece += shared ? teams : 1)
    sum = sum + static_cast<const scalar *>(
                    product.partials)[int64_t(row.first_partial + piece) * strip.width + column];
  for (int half = teams / 2; shared && half; half /= 2) {
    if (team >= half && team < 2 * half) shares[thread_in_block()] = sum;
    __syncthreads();
    if (team < half) sum = sum + shares[thread_in_block() + (half << strip.team_bits)];
  }
  if (row.pieces && !(shared && team)) write_element(product, strip, row.row, column, sum);
}

/* Copies a column-major X to row-major scratch, where one cache line serves several columns. */
KERNEL(turn_columns, JOIN_THREADS, 1, const GRID_CONSTANT turning a) {
  __shared__ scalar tile[STRIP_COLUMNS][TURNED_ROWS + 1];
  const int64_t first = int64_t(blockIdx.x) * TURNED_ROWS;
  const int rows = int(smaller<int64_t>(TURNED_ROWS, a.rows - first)), row = thread_in_block() % TURNED_ROWS;
  wait_for_earlier_kernels();
#pragma unroll 4
  for (int column = thread_in_block() / TURNED_ROWS; column < a.width && row < rows;
       column += JOIN_THREADS / TURNED_ROWS)
    tile[column][row] = load_scalar(a.from, size_t(first + row + smaller(column, a.columns - 1) * a.stride));
  __syncthreads();
  for (int i = thread_in_block(); i < rows * a.width; i += JOIN_THREADS)
    static_cast<scalar *>(a.to)[first * a.width + i] = tile[i % a.width][i / a.width];
}
