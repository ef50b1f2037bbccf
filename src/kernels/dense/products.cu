/* The dense products that cuBLAS has no call for, or is slow at. */
#include "kernels/common/memory.cuh"
#include "kernels/common/scalar.cuh"
#include "kernels/dense/dense.h"

/* Element (i, j) of one item of a batch. */
DEVICE scalar *locate(const matrix_work &work, const dense_operand &operand, int64_t item, int64_t i,
                      int64_t j) {
  scalar *lowest = work.by_pointers ? static_cast<scalar *const *>(operand.data)[item]
                                    : static_cast<scalar *>(operand.data) + item * operand.item_stride;
  return lowest + (operand.first + i * operand.row_stride + j * operand.col_stride);
}

DEVICE scalar conjugate_if(bool conjugate, scalar value) {
  return from_parts([&](int i) { return i == 1 && conjugate ? -value.part[i] : value.part[i]; });
}

DEVICE scalar narrowed(const double (&parts)[2]) {
  return from_parts([&](int i) { return real(parts[i]); });
}

/* beta c, without reading c if beta is zero. */
DEVICE scalar scaled_output(const matrix_work &work, const scalar *c) {
  if (work.beta[0] == 0 && work.beta[1] == 0) return {};
  return work.beta[0] == 1 && work.beta[1] == 0 ? *c : narrowed(work.beta) * *c;
}

/* A thread for each element of c. Neighbours read neighbours where op(a) is column-major. */
template <int AT_ONCE>
DEVICE void by_element(const matrix_work &work) {
  const int64_t column = thread_in_grid() / work.m, i = thread_in_grid() - column * work.m;
  const int64_t item = work.n == 1 ? column : column / work.n, j = column - item * work.n;
  if (item >= work.count) return;
  scalar *c = locate(work, work.c, item, i, j);
  scalar result = scaled_output(work, c);
  if (work.k) {
    const scalar *a = locate(work, work.a, item, i, 0), *b = locate(work, work.b, item, 0, j);
    scalar sum = {};
#pragma unroll 1
    for (int64_t first = 0; first < work.k; first += AT_ONCE) {
      const int left = int(smaller<int64_t>(work.k - first, AT_ONCE));
      scalar from_a[AT_ONCE] = {}, from_b[AT_ONCE] = {};
#pragma unroll
      for (int l = 0; l < AT_ONCE; l++)
        if (l < left) {
          from_a[l] = a[(first + l) * work.a.col_stride];
          from_b[l] = b[(first + l) * work.b.row_stride];
        }
#pragma unroll
      for (int l = 0; l < AT_ONCE; l++)
        sum = multiply_add(conjugate_if(work.a.conjugate, from_a[l]),
                           conjugate_if(work.b.conjugate, from_b[l]), sum);
    }
    result = multiply_add(narrowed(work.alpha), sum, result);
  }
  *c = result;
}

KERNEL(by_element_1, DENSE_THREADS, 8, const GRID_CONSTANT matrix_work work) { by_element<1>(work); }
KERNEL(by_element_4, DENSE_THREADS, 4, const GRID_CONSTANT matrix_work work) { by_element<4>(work); }
KERNEL(by_element_8, DENSE_THREADS, 4, const GRID_CONSTANT matrix_work work) {
  by_element<SCALAR_BYTES == 16 ? 4 : 8>(work);
}

/* Every TEAM-th term of row i of op(a) x, from `first` on, added up. */
template <int AT_ONCE, int TEAM>
DEVICE scalar sum_terms(const matrix_work &work, int64_t item, int i, int first) {
  const scalar *a = locate(work, work.a, item, i, first), *x = locate(work, work.b, item, first, 0);
  const int64_t a_stride = work.a.col_stride * TEAM, x_stride = work.b.row_stride * TEAM;
  scalar sum = {};
#pragma unroll 1
  for (int left = int(work.k) - first; left > 0; left -= AT_ONCE * TEAM) {
    scalar from_a[AT_ONCE] = {}, from_x[AT_ONCE] = {};
#pragma unroll
    for (int l = 0; l < AT_ONCE; l++, a += a_stride)
      if (l * TEAM < left) from_a[l] = *a;
#pragma unroll
    for (int l = 0; l < AT_ONCE; l++, x += x_stride)
      if (l * TEAM < left) from_x[l] = *x;
#pragma unroll
    for (int l = 0; l < AT_ONCE; l++)
      sum = multiply_add(conjugate_if(work.a.conjugate, from_a[l]), from_x[l], sum);
  }
  return sum;
}

/* gemv with a team of lanes for each element of y. A team of one suits a column-major op(a), where neighbours
 * read neighbours. by_element could do this, but takes 40 % more instructions. */
template <int AT_ONCE, int TEAM>
DEVICE void by_teams(const matrix_work &work) {
  const int64_t element = thread_in_grid() / TEAM, item = element / work.m;
  const int i = int(element - item * work.m), member = lane_id() % TEAM;
  wait_for_earlier_kernels();
  scalar sum = {};
  if (item < work.count) sum = sum_terms<AT_ONCE, TEAM>(work, item, i, member);
#pragma unroll
  for (int bit = 1; bit < TEAM; bit *= 2) sum = sum + from_across(sum, bit);
  if (item < work.count && !member) {
    scalar *y = locate(work, work.c, item, i, 0);
    *y = multiply_add(narrowed(work.alpha), sum, scaled_output(work, y));
  }
}

KERNEL(by_teams_1, DENSE_THREADS, 3, const GRID_CONSTANT matrix_work work) {
  by_teams<SCALAR_BYTES == 16 ? 4 : 8, 1>(work);
}
KERNEL(by_teams_2, DENSE_THREADS, 3, const GRID_CONSTANT matrix_work work) { by_teams<6, 2>(work); }
KERNEL(by_teams_4, DENSE_THREADS, 3, const GRID_CONSTANT matrix_work work) { by_teams<6, 4>(work); }

/* Sums each of ROWS values over `lanes` lanes, and leaves sum r in the lanes that are r modulo ROWS. A lane
 * gives half its values away at each step, so this takes about one shuffle a value. */
template <int ROWS>
DEVICE scalar sum_each(scalar (&values)[ROWS], int lanes) {
#pragma unroll
  for (int half = ROWS / 2; half; half /= 2) {
    const bool upper = lane_id() & half;
#pragma unroll
    for (int r = 0; r < half; r++) {
      const scalar low = values[r], high = values[r + half];
      values[r] = (upper ? high : low) + from_across(upper ? low : high, half);
    }
  }
  for (int bit = ROWS; bit < lanes; bit *= 2) values[0] = values[0] + from_across(values[0], bit);
  return values[0];
}

/* gemv where op(a) is row-major: a lane for each element of x, and ROWS rows at a time. */
template <int ROWS>
DEVICE void by_lanes(const gemv_view &view) {
  const matrix_work &work = view.work;
  const int64_t item = thread_in_grid() >> first_lane(view.lanes);
  const int lane = lane_id() & (view.lanes - 1), rows = int(work.m);
  const bool reads = item < work.count && lane < work.k;
  wait_for_earlier_kernels();
  const scalar *a = reads ? locate(work, work.a, item, 0, lane) : nullptr;
  const scalar x = reads ? *locate(work, work.b, item, lane, 0) : scalar{};
  for (int first = 0; first < rows; first += ROWS) {
    scalar terms[ROWS] = {};
#pragma unroll
    for (int r = 0; r < ROWS; r++)
      if (reads && first + r < rows) terms[r] = a[(first + r) * work.a.row_stride];
#pragma unroll
    for (int r = 0; r < ROWS; r++) terms[r] = conjugate_if(work.a.conjugate, terms[r]) * x;
    const scalar sum = sum_each(terms, view.lanes);
    if (item < work.count && lane < ROWS && first + lane < rows) {
      scalar *y = locate(work, work.c, item, first + lane, 0);
      *y = multiply_add(narrowed(work.alpha), sum, scaled_output(work, y));
    }
  }
}

KERNEL(by_lanes_4, DENSE_THREADS, 4, const GRID_CONSTANT gemv_view view) { by_lanes<4>(view); }
KERNEL(by_lanes_8, DENSE_THREADS, 4, const GRID_CONSTANT gemv_view view) { by_lanes<8>(view); }
