/* The multiply of plain CSR and a wide X. wide.h draws it. */
#include "kernels/layouts/neighbours.cuh"
#include "kernels/layouts/plain.cuh"
#include "kernels/layouts/product.cuh"
#include "kernels/layouts/wide.h"

/* Up to WARP entries, which every lane reads. Those past the last repeat one. */
struct alignas(16) staged_entries {
  unsigned columns[WARP];
  scalar values[WARP];
};

/* This lane's entry of the next to be staged. */
struct coming_entry {
  unsigned column = 0;
  scalar value = {};

  coming_entry() = default;

  DEVICE coming_entry(const wide_view &a, int64_t first, int left) {
    const int64_t i = first + smaller(lane_id(), left - 1);
    const uint64_t policy = cache_policy(a.streaming);
    column = load_index(a.csr.columns, i, policy);
    value = load_value(a.csr, i, policy);
  }

  DEVICE void stage(const wide_view &a, staged_entries &staged) const {
    __syncwarp();
    staged.columns[lane_id()] = column - unsigned(a.csr.columns.base);
    staged.values[lane_id()] = value;
    __syncwarp();
  }
};

/* Or the compiler widens a factor outside the loop, and each product then takes two instructions. */
DEVICE unsigned anew(unsigned value) {
  asm volatile("" : "+r"(value));
  return value;
}

/* Whether this warp is the last of `count` to come here. It then sees what the others stored before, if it
 * reads that past its L1 cache: a fence would empty that for every warp. */
DEVICE bool arrives_last(unsigned *arrivals, unsigned count) {
  unsigned before = 0;
  __syncwarp();
#ifdef __CUDA_ARCH__
  if (lane_id() == 0)
    asm volatile("atom.release.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(arrivals), "r"(count - 1)
                 : "memory");
#else
  if (lane_id() == 0) before = atomicInc(arrivals, count - 1);
#endif
  return from_lane(before, 0) == count - 1;
}

template <class Sums>
DEVICE Sums load_posted(const scalar *from) {
  constexpr int PIECE = alignof(Sums);
  words<sizeof(Sums)> loaded;
  Sums sums;
#pragma unroll
  for (int at = 0; at < int(sizeof sums); at += PIECE)
    load_fresh<PIECE>(&loaded.word[at / 4], from + at / SCALAR_BYTES, 0);
#pragma unroll
  for (int e = 0; e < int(sizeof sums) / SCALAR_BYTES; e++) sums.value[e] = scalar_in(loaded, e);
  return sums;
}

/* A lane's columns of one row: LOADS loads of EACH neighbours, with the rest of the warp between them. A lane
 * past the strip's end repeats its last load, and writes nothing. */
template <int EACH, int LOADS>
struct strip_sums {
  static constexpr int LOADED = EACH * ELEMENT_BYTES, BYTES = LOADS == 1 ? LOADED : 0,
                       SUM_BYTES = LOADS * EACH * SCALAR_BYTES, BATCH = 128 / SUM_BYTES,
                       PARTIALS = BATCH > 8 ? 8 : BATCH;
  using sum_type = neighbours<scalar, EACH>;

  const product_view &product;
  const wide_view &a;
  staged_entries &staged;
  int strip;
  sum_type sums[LOADS] = {};

  DEVICE int end() const { return smaller((strip + 1) * a.strip, a.columns); }
  DEVICE int column(int l) const { return strip * a.strip + (l * WARP + lane_id()) * EACH; }
  DEVICE int read_column(int l) const { return smaller(column(l), end() - EACH); }

  DEVICE void clear() {
#pragma unroll
    for (sum_type &each : sums) each = {};
  }

  /* Calls use(mark, add) for each of `count` staged entries, and then up to a whole batch, with its bit of
   * `marks`. */
  template <class F>
  DEVICE void for_staged(int count, unsigned marks, F use) {
    constexpr int TOGETHER = 16 / SCALAR_BYTES;
    const char *x[LOADS];
#pragma unroll
    for (int l = 0; l < LOADS; l++) x[l] = moved(product.x, size_t(read_column(l)) * ELEMENT_BYTES);
#pragma unroll 1
    for (int first = 0; first < count; first += BATCH, marks >>= BATCH) {
      const unsigned stride = anew(a.x_stride_bytes);
      words<LOADED> gathered[BATCH][LOADS];
      const auto columns = *reinterpret_cast<const neighbours<unsigned, BATCH> *>(staged.columns + first);
#pragma unroll
      for (int b = 0; b < BATCH; b++)
#pragma unroll
        for (int l = 0; l < LOADS; l++)
          gathered[b][l] = load_neighbours<BYTES>(x[l] + size_t(columns.value[b]) * stride);
      keep_in_order();
#pragma unroll
      for (int from = 0; from < BATCH; from += TOGETHER) {
        const auto values =
            *reinterpret_cast<const neighbours<scalar, TOGETHER> *>(staged.values + first + from);
#pragma unroll
        for (int b = from; b < from + TOGETHER; b++)
          use(marks & 1U << b, [&] {
#pragma unroll
            for (int l = 0; l < LOADS; l++) add_products(sums[l], values.value[b - from], gathered[b][l]);
          });
      }
    }
  }

  /* Stores result(its sum, its place) as each element of a row of Y. */
  template <class F>
  DEVICE void store(unsigned row, F result) const {
#pragma unroll
    for (int l = 0; l < LOADS; l++) {
      const size_t at = size_t(row * a.y_stride + read_column(l));
      neighbours<vector_element, EACH> results;
#pragma unroll
      for (int e = 0; e < EACH; e++) results.value[e] = narrowed(result(sums[l].value[e], at + e));
      if (column(l) < end()) store_neighbours<BYTES>(product.y, at, results);
    }
  }

  DEVICE void scale(unsigned row) const {
    store(row, [&](scalar, size_t at) { return scaled_y(product, at); });
  }

  /* The row has entries, and alpha is not zero. */
  DEVICE void write(unsigned row) const {
    if (!product.blends)
      return store(row, [&](scalar sum, size_t) { return scalar_from(product.alpha) * sum; });
    const scalar alpha = coefficient(product.alpha, product.alpha_at),
                 beta = coefficient(product.beta, product.beta_at);
    store(row, [&](scalar sum, size_t at) {
      return is_zero(beta) ? alpha * sum : multiply_add(beta, y_before(product, at), alpha * sum);
    });
  }

  /* Whole rows, with `left` entries from `first` on. The lanes hold the ends of the next WARP rows. */
  DEVICE void multiply_rows(unsigned row, unsigned end_row, int64_t first, int left) {
    const auto end_of_own = [&] { return *low_word(a.csr.offsets, smaller(row + 1 + lane_id(), end_row)); };
    coming_entry coming;
    if (left) coming = coming_entry(a, first, left);
    unsigned own_end = end_of_own();
    while (row < end_row) {
      const int to = int(own_end - unsigned(first + a.csr.offsets.base)), below = from_below(to, 1),
                count = smaller<int>(from_lane(to, WARP - 1), WARP);
      const bool ends = row + lane_id() < end_row && to <= WARP, has_entries = to > (lane_id() ? below : 0);
      const unsigned ending = lanes_where(ends), first_row = row,
                     last_entries = warp_union(ends && has_entries ? 1U << (to - 1) : 0);
      unsigned filled = lanes_where(ends && has_entries);
      coming.stage(a, staged);
      row += __popc(ending);
      first += count;
      left -= count;
      if (left) coming = coming_entry(a, first, left);
      if (row < end_row) own_end = end_of_own();
#pragma unroll 1
      for (unsigned empty = ending & ~filled; empty; empty &= empty - 1) scale(first_row + first_lane(empty));
      for_staged(count, last_entries, [&](bool is_last, auto add) {
        add();
        if (!is_last) return;
        write(first_row + first_lane(filled));
        filled &= filled - 1;
        clear();
      });
      if (count < WARP) clear();
    }
  }

  DEVICE void add_piece(int64_t first, int left) {
    coming_entry coming;
    if (left) coming = coming_entry(a, first, left);
    while (left) {
      const int count = smaller<int>(left, WARP);
      coming.stage(a, staged);
      first += count;
      left -= count;
      if (left) coming = coming_entry(a, first, left);
      for_staged(count, ALL_LANES >> (WARP - count), [&](bool is_entry, auto add) {
        if (is_entry) add();
      });
    }
  }

  DEVICE scalar *partial(unsigned slot, int l) const {
    return static_cast<scalar *>(product.partials) + int64_t(slot) * a.width + read_column(l);
  }

  DEVICE void add_partials(unsigned first, unsigned apart, unsigned count) {
    clear();
#pragma unroll 1
    for (unsigned from = 0; from < count; from += PARTIALS) {
      sum_type got[PARTIALS][LOADS];
#pragma unroll
      for (unsigned k = 0; k < PARTIALS; k++)
#pragma unroll
        for (int l = 0; l < LOADS; l++)
          got[k][l] = load_posted<sum_type>(partial(first + smaller(from + k, count - 1) * apart, l));
#pragma unroll
      for (unsigned k = 0; k < PARTIALS; k++)
#pragma unroll
        for (int l = 0; l < LOADS; l++)
#pragma unroll
          for (int e = 0; e < EACH; e++)
            if (from + k < count) sums[l].value[e] = sums[l].value[e] + got[k][l].value[e];
    }
  }

  /* Climbs the tree from the nth of a row's pieces, whose partial sums begin at `slot`. A node takes the
   * place of its first branch, and counts arrivals at its second. */
  DEVICE void join(unsigned row, unsigned slot, unsigned nth, unsigned pieces) {
#pragma unroll 1
    for (int bits = 0; (pieces - 1) >> bits; bits += BRANCH_BITS) {
      const unsigned node = nth >> (bits + BRANCH_BITS) << (bits + BRANCH_BITS), apart = 1U << bits,
                     branches = smaller(((pieces - 1 - node) >> bits) + 1, 1U << BRANCH_BITS);
      if (branches > 1) {
#pragma unroll
        for (int l = 0; l < LOADS; l++)
          if (column(l) < end()) *reinterpret_cast<sum_type *>(partial(slot + nth, l)) = sums[l];
        if (!arrives_last(static_cast<unsigned *>(product.posts) + int64_t(slot + node + apart) * a.strips +
                              strip,
                          branches))
          return;
        add_partials(slot + node, apart, branches);
      }
      nth = node;
    }
    write(row);
  }

  /* The item at which a warp really begins, or the one before it ends. */
  DEVICE int64_t cut_at(const row_search &found, int64_t opening) const {
    const int64_t multiple = found.item >> a.piece_bits;
    return (multiple - 1) * (int64_t(1) << a.piece_bits) >= opening ? multiple << a.piece_bits : opening;
  }

  DEVICE void multiply(int64_t unit) {
    const unit_bounds bounds(a.csr, unit, a.share);
    unsigned row = bounds.start.low;
    const unsigned end_row = bounds.end.low;
    if (!product.x || lanes_where(is_zero(coefficient(product.alpha, product.alpha_at)))) {
      for (; row < end_row; row++) scale(row);
      return;
    }
    const long long own = first_item(a.csr, lane_id() < 2 ? row + lane_id() : end_row);
    const int64_t opening = from_lane(own, 0), closing = from_lane(own, 1) - 1,
                  from = cut_at(bounds.start, opening), to = cut_at(bounds.end, from_lane(own, 2));
    int64_t first = from - row;
    if (from == to) return;
    if (from > opening || row == end_row) {
      const unsigned slot = unsigned((opening - 1) >> a.piece_bits) + 1;
      const unsigned nth = from > opening ? unsigned(from >> a.piece_bits) - slot : 0,
                     pieces = unsigned(closing >> a.piece_bits) + 1 - slot;
      const int64_t last = smaller(to, closing) - row;
      add_piece(first, int(last - first));
      join(row++, slot, nth, pieces);
      clear();
      first = last;
    }
    if (row < end_row) multiply_rows(row, end_row, first, int(to - end_row - first));
  }
};

template <int EACH, int LOADS>
DEVICE void multiply(const product_view &product, const wide_view &a) {
  __shared__ staged_entries staged[WIDE_THREADS / WARP];
  const int warp = uniform_warp(), strip = int(blockIdx.z * gridDim.y + blockIdx.y);
  const int64_t unit = int64_t(blockIdx.x) * (WIDE_THREADS / WARP) + warp;
  if (unit >= a.units || strip >= a.strips) return;
  wait_for_earlier_kernels();
  strip_sums<EACH, LOADS>{product, a, staged[warp], strip}.multiply(unit);
}

/* As many as leave the kernel its registers. */
constexpr int resident_blocks() { return PARTS == 2 ? 6 : 8; }

#define DEFINE_WIDE(name, each, loads)                                                                       \
  KERNEL(wide_##name, WIDE_THREADS, resident_blocks(), const GRID_CONSTANT product_view product,             \
         const GRID_CONSTANT wide_view a) {                                                                  \
    multiply<(each), loads>(product, a);                                                                     \
  }
WIDE_KERNELS(DEFINE_WIDE, SCALAR_BYTES)
