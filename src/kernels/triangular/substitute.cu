/* The triangular solve. substitute.h draws it. */
#include "kernels/common/memory.cuh"
#include "kernels/triangular/mail.cuh"
#include "kernels/triangular/substitute.h"

constexpr int MOST_SLOTS = most_slots(SCALAR_BYTES), CACHE_LINE = 128;

/* How far from its turn a slice looks for all its mail at once. */
constexpr unsigned NEAR_LANES = 4 * WARP;

struct slice_view {
  scalar *values, *inverses;
  lane_job *job;
  int32_t *columns;
};

/* This lane's first of each. */
DEVICE slice_view view_of(const sliced_triangle &t, int64_t slice) {
  char *first = t.data + slice * t.slice_bytes;
  return {reinterpret_cast<scalar *>(first) + lane_id(),
          t.inverses_at == t.jobs_at ? nullptr
                                     : reinterpret_cast<scalar *>(first + t.inverses_at) + lane_id(),
          reinterpret_cast<lane_job *>(first + t.jobs_at) + lane_id(),
          reinterpret_cast<int32_t *>(first + t.columns_at) + lane_id()};
}

DEVICE int64_t first_slice_of(const sliced_triangle &t, int64_t chunk) {
  return t.bundle_starts[divide_up(smaller<int64_t>(chunk * t.chunk_rows, t.rows), BUNDLE_ROWS)];
}

KERNEL(load_triangle, ENCODER_THREADS, 1, const GRID_CONSTANT triangle_loading v) {
  const int64_t slice = warp_in_grid();
  if (slice >= v.slices) return;
  const slice_view to = view_of(v.to, slice);
  const int64_t chunk =
      last_at_most(0, v.to.chunks, slice, [&](int64_t c) { return first_slice_of(v.to, c); });
  const int64_t row = chunk * v.to.chunk_rows + to.job->row, end = end_of_entries(&v.from, row);
  const int64_t first = first_entry(&v.from, row) + int64_t(v.pieces[thread_in_grid()]) * v.to.slots;
  for (int k = 0; k < v.to.slots; k++) {
    const bool is_there = first + k < end;
    to.columns[k * WARP] =
        is_there ? static_cast<const int32_t *>(v.from.a.columns.data)[first + k] : NO_ENTRY;
    to.values[k * WARP] = is_there ? -static_cast<const scalar *>(v.from.a.values)[first + k] : scalar{};
  }
  if (to.inverses) *to.inverses = static_cast<const scalar *>(v.from.inverses)[row];
}

KERNEL(clear_mail, ENCODER_THREADS, 1, const GRID_CONSTANT clearing v) {
  wait_for_earlier_kernels();
  for (int64_t i = thread_in_grid(); i < v.quads; i += grid_threads()) static_cast<uint4 *>(v.memory)[i] = {};
}

DEVICE void prefetch_slice([[maybe_unused]] const sliced_triangle &t, [[maybe_unused]] int64_t slice) {
#ifdef __CUDA_ARCH__
  if (lane_id() * CACHE_LINE < t.slice_bytes)
    asm volatile("prefetch.global.L2 [%0];" ::"l"(t.data + slice * t.slice_bytes + lane_id() * CACHE_LINE));
#endif
}

/* The compiler would work a shared address out again at each use, from a register that is slow to read. */
template <class T>
DEVICE T *in_a_register(T *shared) {
#ifdef __CUDA_ARCH__
  return static_cast<T *>(__cvta_shared_to_generic(from_lane(unsigned(__cvta_generic_to_shared(shared)), 0)));
#else
  return shared;
#endif
}

/* One block's share of a solve. */
struct chunk_state {
  scalar *x;      /* in shared memory: b at first, and a zero after the last row */
  unsigned *done; /* in shared memory: the count of lanes */
  letter *mail;
  int32_t first, rows;

  DEVICE unsigned lanes_done() const {
#ifdef __CUDA_ARCH__
    unsigned count;
    asm volatile("ld.acquire.cta.shared.u32 %0, [%1];"
                 : "=r"(count)
                 : "r"(unsigned(__cvta_generic_to_shared(done)))
                 : "memory");
    return count;
#else
    return *done;
#endif
  }

  DEVICE void count_me_done() const {
#ifdef __CUDA_ARCH__
    asm volatile("red.release.cta.shared.add.u32 [%0], 1;" ::"r"(unsigned(__cvta_generic_to_shared(done)))
                 : "memory");
#else
    ++*done;
#endif
  }
};

/* Sums the terms from other chunks, and leaves the rest with their columns counted within this one. While a
 * slice is far from its turn one lane looks for all, or the waiting blocks would swamp the L2 cache. */
template <int SLOTS>
DEVICE scalar take_mail(const chunk_state &chunk, unsigned need, int32_t (&columns)[SLOTS],
                        scalar (&values)[SLOTS]) {
  const auto is_here = [&](int k) { return unsigned(columns[k] - chunk.first) < unsigned(chunk.rows); };
  const auto box_of = [&](int k) { return chunk.mail + columns[k]; };
  letter got[SLOTS];
#pragma unroll
  for (int k = 0; k < SLOTS; k++) got[k] = is_here(k) || columns[k] == NO_ENTRY ? letter_of({}) : letter{};
  while (const unsigned waiting = lanes_where(is_any_absent(got, box_of))) {
    if (lane_id() == last_lane(waiting))
      while (need > chunk.lanes_done() + NEAR_LANES && is_any_absent(got, box_of)) continue;
    __syncwarp();
  }
  scalar sum = {};
#pragma unroll
  for (int k = 0; k < SLOTS; k++) {
    const bool here = is_here(k);
    if (!here) sum = multiply_add(values[k], got[k].value(), sum);
    if (!here) values[k] = {};
    columns[k] = here ? columns[k] - chunk.first : chunk.rows;
  }
  return sum;
}

/* `position` is that of the slice's first lane within the chunk. */
template <int SLOTS>
DEVICE void solve_slice(const chunk_state &chunk, const slice_view &slice, int slots, unsigned position) {
  int32_t columns[SLOTS];
  scalar values[SLOTS];
  const lane_job job = *slice.job;
#pragma unroll
  for (int k = 0; k < SLOTS; k++) {
    columns[k] = k < slots ? slice.columns[k * WARP] : NO_ENTRY;
    values[k] = k < slots ? slice.values[k * WARP] : scalar{};
  }
  const scalar inverse = slice.inverses ? *slice.inverses : scalar{};
  unsigned need = from_lane(job.need, 0);
  const scalar from_afar = take_mail<SLOTS>(chunk, need, columns, values);
  const unsigned sums = lanes_where(job.flags & BEGINS_SUM);
  const unsigned turns = lanes_where(job.need != from_below(job.need, 1));
  const bool divides = slice.inverses && job.flags & ENDS_ROW;
  scalar *own = chunk.x + (job.flags & ENDS_SUM ? job.row : chunk.rows);
  for (unsigned first = 0, awaited = need; first < WARP;) {
    const unsigned later = turns & ~1U << first, end = later ? first_lane(later) : WARP;
    const bool is_mine = job.need == need;
    if (awaited)
      while (chunk.lanes_done() < awaited) let_others_run();
    scalar halves[2] = {from_afar, *own};
#pragma unroll
    for (int k = 0; k < SLOTS; k++)
      halves[k % 2] = multiply_add(values[k], chunk.x[columns[k]], halves[k % 2]);
    scalar sum = halves[0] + halves[1];
    if (sums != ALL_LANES) sum = warp_segmented_sum(sum, sums);
    if (divides) sum = sum * inverse;
    if (is_mine && job.flags & ENDS_SUM) *own = sum;
    if (is_mine) chunk.count_me_done();
    if (is_mine && job.flags & ENDS_ROW) post(chunk.mail + chunk.first + job.row, sum);
    __syncwarp();
    awaited = need == position + first ? 0 : position + end; /* none if this warp did the whole level */
    need = position + end;
    first = end;
  }
}

template <int SLOTS>
DEVICE void solve_chunk(const substitution &v) {
  __shared__ unsigned done;
  const sliced_triangle &t = v.t;
  wait_for_earlier_kernels();
  const unsigned ticket = take_ticket(v.ticket), column = ticket % v.columns, step = ticket / v.columns;
  const int32_t index = int32_t(t.upper ? t.chunks - 1 - step : step), first = index * t.chunk_rows;
  const chunk_state chunk = {in_a_register(dynamic_shared<scalar>()), in_a_register(&done),
                             static_cast<letter *>(v.mail) + int64_t(column) * t.rows, first,
                             smaller(t.chunk_rows, t.rows - first)};
  const int64_t first_slice = first_slice_of(t, index);
  const int slices = int(first_slice_of(t, index + 1) - first_slice);
  /* The vectors are aligned only as their parts are. */
  const auto element = [&](dense_strides strides, const int32_t *map, int row) {
    return ((map ? map[first + row] : first + row) * strides.row + column * strides.column) * PARTS;
  };
#pragma unroll 8
  for (int row = thread_in_block(); row < chunk.rows; row += block_threads()) {
    const real *from = static_cast<const real *>(v.b) + element(v.b_strides, t.sources, row);
    chunk.x[row] = from_parts([&](int i) { return from[i]; });
  }
  if (warp_in_block() < slices) prefetch_slice(t, first_slice + warp_in_block());
  if (thread_in_block() == 0) chunk.x[chunk.rows] = {}, done = 0;
  __syncthreads();
  for (int slice = uniform_warp(); slice < slices; slice += block_warps()) {
    if (slice + block_warps() < slices) prefetch_slice(t, first_slice + slice + block_warps());
    solve_slice<SLOTS>(chunk, view_of(t, first_slice + slice), t.slots, unsigned(slice) * WARP);
  }
  __syncthreads();
  for (int row = thread_in_block(); row < chunk.rows; row += block_threads())
    for (int i = 0; i < PARTS; i++)
      static_cast<real *>(v.x)[element(v.x_strides, t.places, row) + i] = chunk.x[row].part[i];
}

KERNEL(solve_few_slots, solve_threads(FEW_SLOTS), 1, const GRID_CONSTANT substitution v) {
  solve_chunk<FEW_SLOTS>(v);
}

KERNEL(solve_many_slots, solve_threads(MOST_SLOTS), 1, const GRID_CONSTANT substitution v) {
  if constexpr (MOST_SLOTS > FEW_SLOTS) solve_chunk<MOST_SLOTS>(v);
}
