/* The multiply for several columns. */
#include "kernels/csr/csr.cuh"
#include "kernels/layouts/neighbours.cuh"
#include "kernels/layouts/product.cuh"
#include "kernels/layouts/spmm.cuh"

DEVICE void write_element(const product_view &product, const strips_view &strips, int row, int column,
                          scalar sum) {
  const size_t at = size_t(row * strips.y_row_stride + column * strips.y_column_stride);
  store_element(product.y, at, blend(product, unsigned(row), at, sum));
}

/* A piece's entries are `step` apart. */
struct piece_entries {
  int32_t target;
  int length, height, plane;
  const int32_t *columns;
  const scalar *values;
  int step;
};

template <bool STACKED>
DEVICE piece_entries piece_of_slices(const spmm_view &a, int64_t piece) {
  const piece_place place(a, uint64_t(piece), STACKED);
  return {a.targets[piece], a.lengths[piece],          STACKED ? a.heights[piece] : 1,
          place.plane,      a.columns + place.columns, static_cast<const scalar *>(a.values) + place.values,
          SLICE_PIECES};
}

/* A long row's own team gets a piece of no height. */
DEVICE piece_entries piece_of_csr(const spmm_view &a, const pieces_in_csr &csr, int64_t piece) {
  const bool is_whole = piece >= csr.partials;
  const long_row row =
      is_whole ? long_row{int32_t(piece - csr.partials), 0, 1, 1} : a.long_rows[a.owners[piece]];
  int64_t bounds[2] = {row.row, row.row + 1};
  look_up(csr.offsets, bounds);
  const int64_t first = bounds[0] + (is_whole ? 0 : (int32_t(piece) - row.first_partial) / row.apart),
                length = is_whole ? bounds[1] - first : divide_up(bounds[1] - first, row.pieces);
  return {is_whole ? row.row : ~int32_t(piece),
          int(length),
          length <= csr.piece_length,
          0,
          a.columns + first,
          static_cast<const scalar *>(a.values) + first,
          row.pieces};
}

/* A lane's columns of up to HEIGHT rows of one piece: LOADS loads of EACH neighbours, with the rest of its
 * team between them. */
template <int BYTES, int LOADS, int HEIGHT>
struct lane_columns {
  static constexpr int LOADED = BYTES ? BYTES : ELEMENT_BYTES, EACH = LOADED / ELEMENT_BYTES,
                       ENTRY_BYTES = LOADS * sizeof(words<LOADED>) + (HEIGHT - 1) * SCALAR_BYTES,
                       BATCH = ENTRY_BYTES > 32                            ? 2
                               : !BYTES && ENTRY_BYTES <= 16 && LOADS == 2 ? 8
                                                                           : 4;

  const strips_view &strips;
  int first_column, height;
  neighbours<scalar, EACH> sums[HEIGHT][LOADS] = {};

  DEVICE int column(int l) const { return first_column + l * strips.team * EACH; }

  /* Single elements are loaded without a branch, and kept as they are. */
  static constexpr bool PREDICATED = !BYTES;
  using loaded_type = std::conditional_t<PREDICATED, vector_element, words<LOADED>>;

  template <bool BY_PARTS>
  static DEVICE void gather_if(bool wanted, loaded_type &loaded, const char *from) {
    if constexpr (LOADS > 1) loaded = {};
    if constexpr (BY_PARTS) {
      for (int i = 0; i < PARTS; i++)
        load_coherent_if(wanted, loaded.part[i], reinterpret_cast<const real *>(from) + i);
    } else if constexpr (PREDICATED) {
      load_coherent_if(wanted, loaded, reinterpret_cast<const vector_element *>(from));
    } else if (wanted) {
      loaded = load_neighbours<BYTES>(from);
    }
  }

  template <bool BY_PARTS>
  DEVICE void add(const void *x, const piece_entries &piece) {
    const char *first = moved(x, size_t(first_column * (BYTES ? 1 : strips.x_column_stride)) * ELEMENT_BYTES);
    const int32_t *columns = piece.columns;
    const scalar *values = piece.values;
    const ptrdiff_t step = piece.step;
    int length = x ? piece.length : 0;
    unsigned next[BATCH];
#pragma unroll
    for (int b = 0; b < BATCH; b++) next[b] = b < length ? columns[b * step] : 0;
    wait_for_earlier_kernels();
#pragma unroll 1
    for (; length > 0; length -= BATCH, values += BATCH * step) {
      loaded_type gathered[BATCH][LOADS];
      scalar value[BATCH][HEIGHT] = {};
      columns += BATCH * step;
#pragma unroll
      for (int b = 0; b < BATCH; b++) {
        if (!PREDICATED && b >= length) continue;
        const char *from = first + next[b] * strips.x_row_bytes;
#pragma unroll
        for (int l = 0; l < LOADS; l++, from += strips.x_load_bytes)
          gather_if<BY_PARTS>(b < length && (l == 0 || column(l) < strips.columns), gathered[b][l], from);
#pragma unroll
        for (int h = 0; h < HEIGHT; h++)
          if (b < length && (h == 0 || h < height))
            value[b][h] = values[b * step + h * ptrdiff_t(piece.plane)];
      }
#pragma unroll
      for (int b = 0; b < BATCH; b++)
        if (b + BATCH < length) next[b] = columns[b * step];
      if (PREDICATED) keep_in_order();
#pragma unroll
      for (int b = 0; b < BATCH; b++)
        if (b < length) add_entry(value[b], gathered[b]);
    }
  }

  /* The sums of rows that the stack lacks are never written. */
  DEVICE void add_entry(const scalar (&values)[HEIGHT], const loaded_type (&x)[LOADS]) {
#pragma unroll
    for (int l = 0; l < LOADS; l++)
#pragma unroll
      for (int h = 0; h < HEIGHT; h++) add_products(sums[h][l], values[h], x[l]);
  }

  DEVICE void write_row(const product_view &product, int32_t target) const {
#pragma unroll
    for (int l = 0; l < LOADS; l++) {
      const neighbours<scalar, EACH> &sum = sums[0][l];
      if (column(l) >= strips.columns) return;
      if (target < 0) {
        scalar *partial = static_cast<scalar *>(product.partials) + int64_t(~target) * strips.width;
        *reinterpret_cast<neighbours<scalar, EACH> *>(partial + column(l)) = sum;
      } else if (BYTES && strips.vector_stores) {
        const int64_t at = target * strips.y_row_stride + column(l);
        neighbours<vector_element, EACH> results;
#pragma unroll
        for (int e = 0; e < EACH; e++)
          results.value[e] = narrowed(blend(product, unsigned(target), size_t(at + e), sum.value[e]));
        store_neighbours<BYTES>(product.y, size_t(at), results);
      } else {
#pragma unroll
        for (int e = 0; e < EACH; e++)
          if (column(l) + e < strips.columns)
            write_element(product, strips, target, column(l) + e, sum.value[e]);
      }
    }
  }

  /* Each row moves up in turn, so that the code for writing stands once. */
  DEVICE void write(const product_view &product, int32_t target) {
#pragma unroll 1
    for (int left = HEIGHT > 1 ? height : 1; left; left--, target += target < 0 ? -1 : 1) {
      write_row(product, target);
#pragma unroll
      for (int h = 1; h < HEIGHT; h++)
#pragma unroll
        for (int l = 0; l < LOADS; l++) sums[h - 1][l] = sums[h][l];
    }
  }
};

template <int BYTES, int LOADS, int HEIGHT, bool IN_CSR>
DEVICE void multiply(const product_view &product, const spmm_view &a, const strips_view &strips,
                     const pieces_in_csr &csr) {
  using lane_type = lane_columns<BYTES, LOADS, HEIGHT>;
  const bool across = !BYTES && strips.across_warps;
  const int64_t unit = across ? warp_in_grid() : thread_in_grid(),
                team = int64_t(__umul64hi(uint64_t(unit) * 2, strips.team_inverse));
  const int64_t piece = across ? team * WARP + lane_id() : team;
  const int member = int(unit - team * strips.team);
  const int first_column = (int(blockIdx.y) * strips.team * LOADS + member) * lane_type::EACH;
  if (piece >= a.pieces || first_column >= strips.columns) return;
  const piece_entries entries =
      IN_CSR ? piece_of_csr(a, csr, piece) : piece_of_slices<(HEIGHT > 1)>(a, piece);
  if (IN_CSR && !entries.height) return;
  lane_type lane = {strips, first_column, entries.height};
  if (BYTES || is_aligned(product.x))
    lane.template add<false>(product.x, entries);
  else if constexpr (!BYTES && PARTS == 2)
    lane.template add<true>(product.x, entries);
  lane.write(product, entries.target);
}

/* As many as leave the kernel its registers. */
constexpr int resident_blocks(int bytes, int loads, int height) {
  if (height > 1) return SCALAR_BYTES == 4 ? 5 : 4;
  if (!bytes && loads == 2 && SCALAR_BYTES > 4) return 5;
  if (loads == 1 || (SCALAR_BYTES == 4 && !(IS_HALF && bytes))) return 8;
  if (!bytes) return PARTS == 1 ? 7 : 5;
  return SCALAR_BYTES == 8 ? 8 : 5;
}

#define DEFINE_SPMM(name, bytes, loads, height, in_csr)                                                      \
  KERNEL(spmm_##name, SPMM_THREADS, resident_blocks(bytes, loads, height),                                   \
         const GRID_CONSTANT product_view product, const GRID_CONSTANT spmm_view a,                          \
         const GRID_CONSTANT strips_view strips, const GRID_CONSTANT pieces_in_csr csr) {                    \
    multiply<bytes, (loads), height, in_csr>(product, a, strips, csr);                                       \
  }
SPMM_KERNELS(DEFINE_SPMM, ELEMENT_BYTES)

/* Finishes the long rows. A team has a lane for each column of a strip, and its size is a power of two. The
 * first blocks take a row of many pieces each, which their teams share; in the others a team takes a row of
 * few. */
KERNEL(join_pieces, JOIN_THREADS, 1, const GRID_CONSTANT product_view product,
       const GRID_CONSTANT spmm_view a, const GRID_CONSTANT strips_view strips) {
  constexpr int BATCH = SCALAR_BYTES > 8 ? 8 : FEW_PIECES / 2;
  __shared__ scalar shares[JOIN_THREADS];
  const bool shared = int(blockIdx.x) < a.many;
  const int team_bits = first_lane(unsigned(strips.team));
  const int team = thread_in_block() >> team_bits, teams = JOIN_THREADS >> team_bits;
  const int column = thread_in_block() + ((int(blockIdx.y) - team) * strips.team);
  const int64_t index = shared ? a.few + int64_t(blockIdx.x) : (int64_t(blockIdx.x) - a.many) * teams + team;
  const long_row row = column < strips.columns && (shared || index < a.few) ? a.long_rows[index] : long_row{};
  wait_for_earlier_kernels();
  scalar sum = {};
  const scalar *partials = static_cast<const scalar *>(product.partials) + column;
#pragma unroll 1
  for (int piece = shared ? team : 0, step = shared ? teams : 1; piece < row.pieces; piece += BATCH * step) {
    scalar loaded[BATCH] = {};
#pragma unroll
    for (int b = 0; b < BATCH; b++)
      load_coherent_if(piece + b * step < row.pieces, loaded[b],
                       partials + (row.first_partial + int64_t(piece + b * step) * row.apart) * strips.width);
    keep_in_order();
#pragma unroll
    for (const scalar &each : loaded) sum = sum + each;
  }
  for (int half = teams / 2; shared && half; half /= 2) {
    if (team >= half && team < 2 * half) shares[thread_in_block()] = sum;
    __syncthreads();
    if (team < half) sum = sum + shares[thread_in_block() + (half << team_bits)];
  }
  if (row.pieces && !(shared && team)) write_element(product, strips, row.row, column, sum);
}
