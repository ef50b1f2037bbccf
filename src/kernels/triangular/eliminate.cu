/* The numeric phase of ILU. */
#include "kernels/triangular/eliminate.h"
#include "kernels/triangular/mail.cuh"

/* A longer row is worked on where it lies. */
constexpr int SHARED_ENTRIES = 384, AT_ONCE = 3;

DEVICE scalar inverse_of(scalar a) {
  if constexpr (PARTS == 1) return {1 / a.part[0]};
  const real size = hypot(a.part[0], a.part[PARTS - 1]);
  return from_parts([&](int i) { return (i ? -a.part[i] : a.part[i]) / size / size; });
}

struct sorted_row {
  const int32_t *columns;
  int length;

  /* The position of the column, or NO_ENTRY. */
  DEVICE int find(int32_t column) const {
    int at = 0;
    for (int span = length; span > 1; span -= span / 2)
      if (columns[at + span / 2] <= column) at += span / 2;
    return columns[at] == column ? at : NO_ENTRY;
  }
};

/* `own` begins at the entry that is to go, and `upper` at its pivot. The lanes go through the shorter of the
 * two, or a dense row of U would cost every row its length. */
DEVICE void subtract(sorted_row own, scalar *values, sorted_row upper, const letter *mail) {
  const bool by_own = upper.length > AT_ONCE * WARP && upper.length > 4 * int64_t(own.length);
  const sorted_row walked = by_own ? own : upper, searched = by_own ? upper : own;
  const scalar entry = values[0];
  scalar factor = {};
  for (int64_t first = 0; first < walked.length; first += AT_ONCE * WARP) {
    int32_t columns[AT_ONCE];
    int from[AT_ONCE], to[AT_ONCE];
    letter got[AT_ONCE];
#pragma unroll
    for (int k = 0; k < AT_ONCE; k++) {
      const int64_t at = first + k * WARP + lane_id();
      from[k] = to[k] = at < walked.length ? int(at) : NO_ENTRY;
      columns[k] = at < walked.length ? walked.columns[at] : NO_ENTRY;
      got[k] = at < walked.length && !by_own ? look_into(mail + at) : letter{};
    }
#pragma unroll
    for (int k = 0; k < AT_ONCE; k++) {
      const int found = first + k * WARP < walked.length ? searched.find(columns[k]) : NO_ENTRY;
      (by_own ? from[k] : to[k]) = found;
      if (found == NO_ENTRY) to[k] = NO_ENTRY, got[k] = letter_of({});
    }
    while (lanes_where(is_any_absent(got, [&](int k) { return mail + from[k]; }))) let_others_run();
    if (!first) factor = entry * inverse_of(from_lane(got[0].value(), 0));
#pragma unroll
    for (int k = 0; k < AT_ONCE; k++)
      if (to[k] != NO_ENTRY)
        values[to[k]] = to[k] ? multiply_add(-factor, got[k].value(), values[to[k]]) : factor;
  }
  __syncwarp();
}

KERNEL(eliminate, ELIMINATION_WARPS *WARP, 1, const GRID_CONSTANT elimination v) {
  __shared__ scalar shared_values[ELIMINATION_WARPS][SHARED_ENTRIES];
  __shared__ int32_t shared_columns[ELIMINATION_WARPS][SHARED_ENTRIES];
  const csr_matrix &a = v.lower.a;
  const int64_t position = int64_t(take_ticket(v.ticket)) * ELIMINATION_WARPS + warp_in_block();
  if (position >= a.rows) return;
  const auto *all_columns = static_cast<const int32_t *>(a.columns.data);
  auto *mail = static_cast<letter *>(v.factored);
  const int32_t row = v.by_level[position];
  const int64_t start = index_in(&a.offsets, row);
  const int length = int(index_in(&a.offsets, row + 1) - start), lower = int(v.lower.splits[row] - start);
  const int32_t *columns = all_columns + start;
  scalar *values = static_cast<scalar *>(a.values) + start;
  if (length <= SHARED_ENTRIES) {
    for (int k = lane_id(); k < length; k += WARP) {
      shared_values[warp_in_block()][k] = values[k];
      shared_columns[warp_in_block()][k] = columns[k];
    }
    values = shared_values[warp_in_block()];
    columns = shared_columns[warp_in_block()];
    __syncwarp();
  }
  int64_t pivots = 0;
  int lengths = 0;
  for (int k = 0; k < lower; k++) {
    if (k % WARP == 0 && lane_id() < lower - k) {
      const int32_t above = columns[k + lane_id()];
      pivots = v.lower.splits[above];
      lengths = int(index_in(&a.offsets, above + 1) - pivots);
    }
    const int64_t pivot = from_lane(pivots, k % WARP);
    subtract({columns + k, length - k}, values + k, {all_columns + pivot, from_lane(lengths, k % WARP)},
             mail + pivot);
  }
  for (int64_t k = lane_id(); k < length; k += WARP) post_if(true, mail + start + k, values[k]);
}

KERNEL(open_mail, ENCODER_THREADS, 1, const GRID_CONSTANT elimination v) {
  const int64_t k = thread_in_grid();
  if (k >= v.lower.a.nnz) return;
  letter *box = static_cast<letter *>(v.factored) + k;
  for (real_bits &bits : box->bits) bits = ~bits;
}
