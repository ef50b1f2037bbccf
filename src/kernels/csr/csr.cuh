/* Reading the user's CSR arrays, in any index type and precision. */
#ifndef WEFT_KERNELS_CSR_CSR_CUH
#define WEFT_KERNELS_CSR_CSR_CUH

#include "kernels/common/memory.cuh"

DEVICE int64_t at(const index_array &array, int64_t i) { return index_in(&array, i); }

/* Replaces each position by the element there. The loads are issued together, as at()'s would not be. */
template <int N>
DEVICE void look_up(const index_array &array, int64_t (&values)[N]) {
  const auto from = [&](const auto *elements) {
#pragma unroll
    for (int64_t &each : values) each = int64_t(uint64_t(elements[each]) - uint64_t(array.base));
  };
  if (array.is_64)
    from(static_cast<const int64_t *>(array.data));
  else
    from(static_cast<const int32_t *>(array.data));
}

/* Where the low word of an index is, which holds all of a column that has been checked. */
DEVICE const uint32_t *low_word(const index_array &array, int64_t i) {
  return static_cast<const uint32_t *>(array.data) + (i << array.is_64);
}

/* That word, with its base, read once. */
DEVICE unsigned load_index(const index_array &array, int64_t i, uint64_t policy) {
  unsigned index;
  load_once<4>(&index, low_word(array, i), policy);
  return index;
}

DEVICE void put(const index_array &array, int64_t i, int64_t value) { set_index(&array, i, value); }

DEVICE int64_t row_start(const csr_matrix &csr, int64_t row) { return at(csr.offsets, row); }
DEVICE int64_t row_length(const csr_matrix &csr, int64_t row) {
  return row_start(csr, row + 1) - row_start(csr, row);
}

/* Where the view's i-th entry is in the user's arrays. */
DEVICE int64_t position_of(const csr_matrix &csr, int64_t i) { return csr.order.data ? at(csr.order, i) : i; }

DEVICE int column_at(const csr_matrix &csr, int64_t position) { return int(at(csr.columns, position)); }

DEVICE value_bits value_at(const csr_matrix &csr, int64_t position) {
  const auto part = [&](int64_t i) -> uint64_t {
    return csr.part_bytes == 8 ? static_cast<const uint64_t *>(csr.values)[i]
                               : static_cast<const uint32_t *>(csr.values)[i];
  };
  return {{part(position * csr.parts), csr.parts == 2 ? part(position * 2 + 1) : 0}};
}

DEVICE bool operator==(const value_bits &a, const value_bits &b) {
  return a.part[0] == b.part[0] && a.part[1] == b.part[1];
}

/* Keeps the complement of the earliest position in a counter that starts at zero. */
DEVICE void note_first(unsigned long long *first, int64_t position) {
  const unsigned long long complement = ~(unsigned long long)position;
  if (complement > *first) atomicMax(first, complement);
}

/* Bit n, from 2 to LONGEST: runs of n cannot have a break before element i. */
template <int LONGEST, class Index>
DEVICE unsigned runs_across(Index i) {
  unsigned runs = 0;
  for (int run = 2; run <= LONGEST; run++) runs |= unsigned(i % run != 0) << run;
  return runs;
}

DEVICE unsigned scramble(uint64_t key) { return unsigned((key ^ key >> 32) * 0x9e3779b97f4a7c15U >> 32); }

#endif
