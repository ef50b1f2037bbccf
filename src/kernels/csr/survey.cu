#include "kernels/csr/csr.cuh"
#include "kernels/csr/survey.h"

DEVICE void note_broken_runs(survey_counts *counts, unsigned broken) {
  if (broken & ~counts->broken_runs) atomicOr(&counts->broken_runs, broken);
}

constexpr unsigned ALL_RUNS = (2U << LONGEST_RUN) - 4;

KERNEL(survey_rows, ENCODER_THREADS, 1, const GRID_CONSTANT survey_view a) {
  unsigned long long longest = 0;
  unsigned empty = 0, broken = 0;
  if (thread_in_grid() == 0) {
    a.counts->first_offset = row_start(a.csr, 0);
    a.counts->last_offset = row_start(a.csr, a.csr.rows);
  }
  for (int64_t row = thread_in_grid(); row < a.csr.rows; row += grid_threads()) {
    const int64_t start = row_start(a.csr, row), end = row_start(a.csr, row + 1);
    if (end < start) note_first(&a.counts->falling_offset, row + 1);
    longest = larger(longest, (unsigned long long)end - (unsigned long long)start);
    empty += end == start;
    broken |= runs_across<LONGEST_RUN>(end);
  }
  empty = warp_sum(empty);
  if (empty && lane_id() == 0) atomicAdd(&a.counts->empty_rows, (unsigned long long)empty);
  for (int bit = 1; bit < WARP; bit *= 2) {
    longest = larger(longest, from_across(longest, bit));
    broken |= from_across(broken, bit);
  }
  if (lane_id()) return;
  if (longest > a.counts->longest_row) atomicMax(&a.counts->longest_row, longest);
  note_broken_runs(a.counts, broken);
}

KERNEL(survey_columns, ENCODER_THREADS, 1, const GRID_CONSTANT survey_view a) {
  constexpr int BATCH = 4;
  const int64_t threads = grid_threads();
  unsigned broken = 0;
  unsigned long long falls = 0, repeats = 0;
  for (int64_t first = thread_in_grid(); first < a.csr.nnz; first += BATCH * threads) {
    int64_t pairs[2 * BATCH]; /* each column, and the one before it */
#pragma unroll
    for (int k = 0; k < 2 * BATCH; k++)
      pairs[k] = larger<int64_t>(smaller(first + k / 2 * threads, a.csr.nnz - 1) - k % 2, 0);
    look_up(a.csr.columns, pairs);
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      const int64_t i = first + k * threads, column = pairs[2 * k], before = pairs[2 * k + 1];
      if (i >= a.csr.nnz) break;
      falls += column < before;
      repeats += i && column == before;
      if (column < 0 || column >= a.csr.cols)
        note_first(&a.counts->bad_column, i);
      else if (before != column - 1 && broken != ALL_RUNS)
        broken |= runs_across<LONGEST_RUN>(i);
    }
  }
  for (int64_t row = thread_in_grid(); row < a.csr.rows; row += threads) {
    const int64_t start = row_start(a.csr, row);
    if (start == 0 || row_length(a.csr, row) == 0) continue;
    const int64_t column = at(a.csr.columns, start), before = at(a.csr.columns, start - 1);
    falls -= column < before;
    repeats -= column == before;
  }
  falls = warp_sum(falls);
  repeats = warp_sum(repeats);
  if (falls && lane_id() == 0) atomicAdd(&a.counts->falls, falls);
  if (repeats && lane_id() == 0) atomicAdd(&a.counts->repeats, repeats);
  for (int bit = 1; bit < WARP; bit *= 2) broken |= from_across(broken, bit);
  if (lane_id() == 0) note_broken_runs(a.counts, broken);
}

/* Sectors are counted in a bitmap of their hashes, which is sparse enough to miss few. */
KERNEL(survey_locality, ENCODER_THREADS, 1, const GRID_CONSTANT survey_view a) {
  constexpr unsigned WORDS = LOCALITY_STRETCH;
  __shared__ unsigned seen[WORDS];
  for (unsigned i = threadIdx.x; i < WORDS; i += ENCODER_THREADS) seen[i] = 0;
  __syncthreads();
  const int value_bytes = a.csr.parts * a.csr.part_bytes;
  const int64_t first = a.csr.nnz / gridDim.x * blockIdx.x,
                end = smaller(first + LOCALITY_STRETCH, a.csr.nnz);
  unsigned sectors = 0, lines = 0, neighbours = 0, far_groups = 0, first_sectors = 0;
  for (int64_t start = first; start < end; start += int64_t(ENCODER_THREADS) * LANE_ENTRIES) {
    bool far = false;
    for (int k = 0; k < LANE_ENTRIES; k++) {
      const int64_t i = start + int64_t(thread_in_block()) * LANE_ENTRIES + k;
      const uint64_t byte = i < end ? uint64_t(at(a.csr.columns, i)) * value_bytes : 0;
      const unsigned alike = __match_any_sync(ALL_LANES, unsigned(byte / LINE_BYTES));
      if (i >= end) continue;
      const unsigned hash = scramble(byte / SECTOR_BYTES), bit = 1U << (hash >> 27);
      lines += lane_id() == first_lane(alike);
      sectors += !(atomicOr(&seen[(hash >> 14) % WORDS], bit) & bit);
      const uint64_t before = uint64_t(at(a.csr.columns, larger<int64_t>(i - 1, 0))) * value_bytes;
      neighbours += before / LINE_BYTES == byte / LINE_BYTES;
      far |= byte > before + uint64_t(UINT16_MAX) * value_bytes;
    }
    far_groups += lanes_where(far) != 0;
    if (start > first) continue;
    first_sectors = warp_sum(sectors);
    __syncthreads();
  }
  neighbours = warp_sum(neighbours);
  sectors = warp_sum(sectors);
  lines = warp_sum(lines);
  if (thread_in_block() == 0) {
    atomicAdd(&a.counts->sampled_entries, unsigned(end - first));
    atomicAdd(&a.counts->first_entries, smaller<unsigned>(end - first, ENCODER_THREADS * LANE_ENTRIES));
  }
  if (lane_id()) return;
  atomicAdd(&a.counts->first_sectors, first_sectors);
  atomicAdd(&a.counts->sampled_sectors, sectors);
  atomicAdd(&a.counts->sampled_lines, lines);
  atomicAdd(&a.counts->sampled_neighbours, neighbours);
  atomicAdd(&a.counts->sampled_far, far_groups);
}

/* A thread a row. */
KERNEL(mark_empty_rows, ENCODER_THREADS, 1, const GRID_CONSTANT row_marking a) {
  const int64_t row = thread_in_grid();
  const unsigned empty = lanes_where(row < a.csr.rows && !row_length(a.csr, row));
  if (lane_id() == 0 && row < a.csr.rows) a.bits[row / WARP] = empty;
}
