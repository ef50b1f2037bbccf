/* sampled.h describes the work. Each type has a kernel for each size of load. */
#include "base/half.h"
#include "kernels/algebra/sampled.h"
#include "kernels/common/memory.cuh"
#include "kernels/csr/csr.cuh"

/* Each type says how a number of a row is stored and summed. */
template <class Part, int N>
struct full {
  using part = Part;
  enum { PARTS = N, PART_BYTES = sizeof(Part) };

  template <int BYTES>
  static DEVICE part widen(const words<BYTES> &loaded, int i) {
    if constexpr (PART_BYTES == 8)
      return __longlong_as_double((long long)loaded.template field<8>(i));
    else
      return __uint_as_float(loaded.word[i]);
  }
};

template <weft_type TYPE>
struct halved {
  using part = float;
  enum { PARTS = 1, PART_BYTES = 2 };

  template <int BYTES>
  static DEVICE float widen(const words<BYTES> &loaded, int i) {
    const unsigned word = loaded.word[i / 2];
    if constexpr (TYPE == WEFT_F16) return from_f16(uint16_t(word >> i % 2 * 16));
    return __uint_as_float(i % 2 ? word & 0xffff0000U : word << 16);
  }
  static DEVICE uint16_t narrow(float value) { return TYPE == WEFT_F16 ? to_f16(value) : to_bf16(value); }
};

template <class Type>
struct summed {
  typename Type::part part[Type::PARTS];

  DEVICE void add_product(const typename Type::part *a, const typename Type::part *b) {
#pragma unroll
    for (int i = 0; i < Type::PARTS; i++) part[i] = fma(a[0], b[i], part[i]);
    if constexpr (Type::PARTS == 2) {
      part[0] = fma(-a[1], b[1], part[0]);
      part[1] = fma(a[1], b[0], part[1]);
    }
  }

  /* This plus the `given` of the lane across. */
  DEVICE summed plus_across(summed given, int bit) const {
#pragma unroll
    for (int i = 0; i < Type::PARTS; i++) given.part[i] = part[i] + from_across(given.part[i], bit);
    return given;
  }
};

/* An index that has been checked is in its low word. */
DEVICE unsigned load_index(const index_array &array, int64_t i) {
  unsigned index;
  load_once<4>(&index, static_cast<const uint32_t *>(array.data) + (i << array.is_64), cache_policy(true));
  return index;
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
template <class Type, int LOAD>
struct row_part {
  enum { LOADS = loads_a_pass(LOAD), EACH = LOAD / Type::PART_BYTES, PARTS = LOADS * EACH };
  words<LOAD> loaded[LOADS];

  DEVICE row_part() {
#pragma unroll
    for (words<LOAD> &each : loaded)
#pragma unroll
      for (unsigned &word : each.word) asm("" : "=r"(word));
  }
  DEVICE typename Type::part operator[](int i) const { return Type::widen(loaded[i / EACH], i % EACH); }
};

/* Hides the sum from the compiler, so that each row's address then takes one multiply-add. */
DEVICE const char *moved(const char *start, size_t bytes) {
  start += bytes;
#ifdef __CUDA_ARCH__
  asm("" : "+l"(start));
#endif
  return start;
}

/* Adds this lane's terms of a step's entries. All the loads of a pass are issued before any is used. */
template <class Type, int LOAD>
DEVICE void add_terms(const sampled_view &a, step_rows rows, summed<Type> (&sums)[ENTRIES_AT_ONCE]) {
  using read = row_part<Type, LOAD>;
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
    typename Type::part row[read::PARTS];
#pragma unroll
    for (int e = 0; e < ENTRIES_AT_ONCE; e++) {
      if (is_new(e)) {
#pragma unroll
        for (int i = 0; i < read::PARTS; i++)
          row[i] = i % Type::PARTS && a.conjugates_held ? -x[e][i] : x[e][i];
      }
#pragma unroll
      for (int i = 0; i < read::PARTS; i += Type::PARTS) {
        const typename Type::part other[] = {y[e][i], y[e][i + Type::PARTS - 1]};
        if (within[i / read::EACH]) sums[e].add_product(&row[i], other);
      }
    }
  }
}

/* The team's total for entry lane_id() % ENTRIES_AT_ONCE. A lane hands over half its sums at each of the
 * first two exchanges, so the four entries take three shuffles and not eight. */
template <class Sum>
DEVICE Sum team_total(const Sum (&sums)[ENTRIES_AT_ONCE], int team) {
  const auto halve = [](Sum low, Sum high, int bit) {
    const bool is_high = lane_id() & bit;
    return Sum(is_high ? high : low).plus_across(is_high ? low : high, bit);
  };
  const Sum first = halve(sums[0], sums[1], 1), second = halve(sums[2], sums[3], 1);
  Sum total = halve(first, second, 2);
#pragma unroll
  for (int bit = ENTRIES_AT_ONCE; bit < WARP; bit *= 2)
    if (bit < team) total = total.plus_across(total, bit);
  return total;
}

template <class Type>
DEVICE void store_value(const sampled_view &a, int64_t entry, summed<Type> sum) {
  using part = typename Type::part;
  const auto scalar = [](const blas_scalar &given) { return reinterpret_cast<const part *>(&given); };
  summed<Type> result = {};
  if (Type::PARTS == 2 && a.conjugates_sum) sum.part[Type::PARTS - 1] = -sum.part[Type::PARTS - 1];
  result.add_product(scalar(a.alpha), sum.part);
  if constexpr (Type::PART_BYTES == 2) {
    if (a.narrows) {
      uint16_t *value = static_cast<uint16_t *>(a.values) + entry;
      const float old = a.reads_values ? Type::widen(words<2>{{*value}}, 0) : 0;
      result.add_product(scalar(a.beta), &old);
      *value = Type::narrow(result.part[0]);
      return;
    }
  }
  summed<Type> *value = static_cast<summed<Type> *>(a.values) + entry;
  if (a.reads_values) result.add_product(scalar(a.beta), value->part);
  *value = result;
}

/* Lanes past the last entry repeat it. */
template <class Type, int LOAD>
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
    summed<Type> own_sum = {};
    const step_rows *step = steps + (thread_in_block() & -team) / ENTRIES_AT_ONCE;
#pragma unroll 1
    for (int to_do = smaller(team, left); to_do > 0; to_do -= ENTRIES_AT_ONCE, step++) {
      summed<Type> sums[ENTRIES_AT_ONCE] = {};
      add_terms<Type, LOAD>(a, *step, sums);
      const summed<Type> total = team_total(sums, team);
      if (step == own_step) own_sum = total;
    }
    if (lane_id() < left) store_value(a, first + lane_id(), own_sum);
    __syncwarp();
  }
}

#define SAMPLE(name, load, blocks, ...)                                                                      \
  KERNEL(sample_##name##_##load, SAMPLED_THREADS, blocks, const GRID_CONSTANT sampled_view a) {              \
    sample<__VA_ARGS__, load>(a);                                                                            \
  }
SAMPLE(f32, 16, 7, full<float, 1>)
SAMPLE(f32, 4, 6, full<float, 1>)
SAMPLE(f64, 16, 6, full<double, 1>)
SAMPLE(f64, 8, 6, full<double, 1>)
SAMPLE(cf32, 16, 6, full<float, 2>)
SAMPLE(cf32, 4, 6, full<float, 2>)
SAMPLE(cf64, 16, 5, full<double, 2>)
SAMPLE(cf64, 8, 5, full<double, 2>)
SAMPLE(f16, 16, 6, halved<WEFT_F16>)
SAMPLE(f16, 4, 6, halved<WEFT_F16>)
SAMPLE(f16, 2, 6, halved<WEFT_F16>)
SAMPLE(bf16, 16, 6, halved<WEFT_BF16>)
SAMPLE(bf16, 4, 6, halved<WEFT_BF16>)
SAMPLE(bf16, 2, 6, halved<WEFT_BF16>)
