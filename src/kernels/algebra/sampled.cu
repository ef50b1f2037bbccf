/* sampled.h describes the work. Each type has a kernel for each size of load. */
#include "kernels/algebra/sampled.h"
#include "kernels/common/arrays.cuh"
#include "kernels/csr/csr.cuh"

constexpr int PART_BYTES = ELEMENT_BYTES / PARTS;

DEVICE unsigned load_index(const index_array &array, int64_t i) {
  return load_index(array, i, cache_policy(true));
}

/* The row of an entry, which is the same in every lane. Each lane tries one place. */
DEVICE int search_together(const sampled_view &a, int64_t entry) {
  unsigned low = 0;
  for (unsigned count = a.majors; count > 1;) {
    const unsigned stride = (count + WARP - 1) / WARP, tried = lane_id() * stride;
    const bool below = at(a.major, low + smaller(tried, count)) <= entry && tried < count;
    const unsigned skipped = (__popc(lanes_where(below)) - 1) * stride;
    low += skipped;
    count = smaller(stride, count - skipped);
  }
  return int(low);
}

/* The row of entry `first` + `own`, where that of `first` is `known` or later. The lanes hold the ends of the
 * next WARP rows, and an entry past them, beyond many empty rows, searches by itself. */
DEVICE int row_from(const sampled_view &a, int known, int64_t first, int own) {
  const int64_t next = smaller<int64_t>(int64_t(known) + 1 + lane_id(), a.majors);
  const int end = int(smaller<int64_t>(at(a.major, next) - first, WARP));
  int passed = 0;
#pragma unroll
  for (int stride = WARP / 2; stride; stride /= 2)
    if (from_lane(end, passed + stride - 1) <= own) passed += stride;
  if (passed < WARP - 1) return known + passed;
  const auto start = [&](int64_t row) { return at(a.major, row) - first; };
  int64_t low = known + passed, reach = 1;
  for (; low + reach < a.majors && start(low + reach) <= own; reach *= 2) low += reach;
  return int(last_at_most(low, smaller<int64_t>(low + reach, a.majors), own, start));
}

struct alignas(16) step_rows {
  unsigned held[ENTRIES_AT_ONCE], gathered[ENTRIES_AT_ONCE];
};

/* What one lane reads of one row in a pass. It begins as whatever its registers held, since zeros would cost
 * as many instructions as the loads. */
template <int LOAD>
struct row_part {
  static constexpr int LOADS = loads_a_pass(LOAD), EACH = LOAD / PART_BYTES, NUMBERS = LOADS * EACH / PARTS;
  words<LOAD> loaded[LOADS];

  DEVICE row_part() {
#pragma unroll
    for (words<LOAD> &each : loaded)
#pragma unroll
      for (unsigned &word : each.word) asm("" : "=r"(word));
  }

  /* A complex number may be in two loads. */
  DEVICE scalar operator[](int n) const {
    if constexpr (EACH >= PARTS)
      return element_in(loaded[n * PARTS / EACH], n % (EACH / PARTS));
    else
      return from_parts(
          [&](int i) { return real_from(loaded[n * PARTS + i].template field<PART_BYTES>(0)); });
  }
};

DEVICE scalar conjugated_if(bool condition, scalar value) {
  if (PARTS == 2 && condition) value.part[PARTS - 1] = -value.part[PARTS - 1];
  return value;
}

/* Adds this lane's terms of a step's entries. All the loads of a pass are issued before any is used. */
template <int LOAD>
DEVICE void add_terms(const sampled_view &a, step_rows rows, scalar (&sums)[ENTRIES_AT_ONCE]) {
  using read = row_part<LOAD>;
  const auto is_new = [&](int e) { return e == 0 || rows.held[e] != rows.held[e - 1]; };
  const unsigned member = lane_id() & (a.team - 1);
  unsigned place = read::LOADS > 1 ? member * a.piece : member, turn = 0;
#pragma unroll 1
  while (place < a.loads) {
    read x[ENTRIES_AT_ONCE], y[ENTRIES_AT_ONCE];
    bool within[read::LOADS];
#pragma unroll
    for (int i = 0; i < read::LOADS; i++) {
      const char *xs = moved(a.held, size_t(place) * LOAD), *ys = moved(a.gathered, size_t(place) * LOAD);
      within[i] = i == 0 || place < a.loads;
#pragma unroll
      for (int e = 0; e < ENTRIES_AT_ONCE; e++) {
        const char *x_at = xs + size_t(rows.held[e]) * a.held_stride,
                   *y_at = ys + size_t(rows.gathered[e]) * a.gathered_stride;
        if (within[i]) load_coherent<LOAD>(y[e].loaded[i].word, y_at, 0);
        if (within[i] && is_new(e)) load_coherent<LOAD>(x[e].loaded[i].word, x_at, 0);
      }
      place += read::LOADS == 1 ? a.team : ++turn & (a.piece - 1) ? 1 : (a.team - 1) * a.piece + 1;
    }
    keep_in_order();
    scalar row[read::NUMBERS];
#pragma unroll
    for (int e = 0; e < ENTRIES_AT_ONCE; e++) {
      if (is_new(e)) {
#pragma unroll
        for (int n = 0; n < read::NUMBERS; n++) row[n] = conjugated_if(a.conjugates_held, x[e][n]);
      }
#pragma unroll
      for (int n = 0; n < read::NUMBERS; n++)
        if (within[n * PARTS / read::EACH]) sums[e] = multiply_add(row[n], y[e][n], sums[e]);
    }
  }
}

/* The team's total for entry lane_id() % ENTRIES_AT_ONCE. A lane hands over half its sums at each of the
 * first two exchanges, so the four entries take three shuffles and not eight. */
DEVICE scalar team_total(const scalar (&sums)[ENTRIES_AT_ONCE], int team) {
  const auto halve = [](scalar low, scalar high, int bit) {
    const bool is_high = lane_id() & bit;
    return (is_high ? high : low) + from_across(is_high ? low : high, bit);
  };
  const scalar first = halve(sums[0], sums[1], 1), second = halve(sums[2], sums[3], 1);
  scalar total = halve(first, second, 2);
#pragma unroll
  for (int bit = ENTRIES_AT_ONCE; bit < WARP; bit *= 2)
    if (bit < team) total = total + from_across(total, bit);
  return total;
}

DEVICE void store_value(const sampled_view &a, size_t entry, scalar sum) {
  const auto given = [](const blas_scalar &factor) {
    return from_parts([&](int i) { return reinterpret_cast<const real *>(&factor)[i]; });
  };
  const bool narrows = IS_HALF && a.narrows;
  scalar result = multiply_add(given(a.alpha), conjugated_if(a.conjugates_sum, sum), {});
  if (a.reads_values)
    result = multiply_add(given(a.beta),
                          narrows ? element_in(load_words<ELEMENT_BYTES>(a.values, entry), 0)
                                  : load_scalar(a.values, entry),
                          result);
  if (narrows)
    store_element(a.values, entry, result);
  else
    store_scalar(a.values, entry, result);
}

/* Lanes past the last entry repeat it. */
template <int LOAD>
DEVICE void sample(const sampled_view &a) {
  __shared__ step_rows steps[SAMPLED_THREADS / ENTRIES_AT_ONCE];
  int64_t first = (int64_t(blockIdx.x) * (SAMPLED_THREADS / WARP) + uniform_warp()) * a.share;
  if (first >= a.nnz) return;
  const int team = int(a.team);
  step_rows *own_step = steps + threadIdx.x / ENTRIES_AT_ONCE;
  int left = int(smaller<int64_t>(a.nnz - first, a.share));
  unsigned minor = load_index(a.minor, first + smaller(lane_id(), left - 1));
  int known = search_together(a, first);
#pragma unroll 1
  for (; left > 0; left -= WARP, first += WARP) {
    const int own = smaller(lane_id(), left - 1);
    const int major =
        a.majors ? row_from(a, known, first, own) : int(load_index(a.major, first + own)) - a.major.base;
    known = from_lane(major, WARP - 1);
    own_step->held[lane_id() % ENTRIES_AT_ONCE] = major;
    own_step->gathered[lane_id() % ENTRIES_AT_ONCE] = minor - a.minor.base;
    __syncwarp();
    if (left > WARP) minor = load_index(a.minor, first + smaller(WARP + lane_id(), left - 1));
    scalar own_sum = {};
    const step_rows *step = steps + (thread_in_block() & -team) / ENTRIES_AT_ONCE;
#pragma unroll 1
    for (int to_do = smaller(team, left); to_do > 0; to_do -= ENTRIES_AT_ONCE, step++) {
      scalar sums[ENTRIES_AT_ONCE] = {};
      add_terms<LOAD>(a, *step, sums);
      const scalar total = team_total(sums, team);
      if (step == own_step) own_sum = total;
    }
    if (lane_id() < left) store_value(a, size_t(first + lane_id()), own_sum);
    __syncwarp();
  }
}

/* As many as leave the kernel its registers. */
constexpr int resident_blocks(int load) {
  return SCALAR_BYTES == 16 ? 5 : ELEMENT_BYTES == 4 && load == WIDEST_LOAD ? 7 : 6;
}

/* A type that has no use for a size of load leaves that kernel empty. */
template <int LOAD>
DEVICE void sample_if_used(const sampled_view &a) {
  if constexpr (LOAD == WIDEST_LOAD || LOAD == PART_BYTES || (IS_HALF && LOAD == 4)) sample<LOAD>(a);
}

#define DEFINE_SAMPLE(load)                                                                                  \
  KERNEL(sample_##load, SAMPLED_THREADS, resident_blocks(load), const GRID_CONSTANT sampled_view a) {        \
    sample_if_used<load>(a);                                                                                 \
  }
DEFINE_SAMPLE(2)
DEFINE_SAMPLE(4)
DEFINE_SAMPLE(8)
DEFINE_SAMPLE(16)
