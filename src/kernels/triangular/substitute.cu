/* The triangular solve. substitute.h draws it. */
#include "kernels/common/memory.cuh"
#include "kernels/triangular/counts.cuh"
#include "kernels/triangular/mail.cuh"
#include "kernels/triangular/substitute.h"

constexpr int MOST_SLOTS = most_slots(SCALAR_BYTES);

/* A lane's first element of each of a slice's arrays. */
struct slice_view {
  scalar *values, *inverse;
  lane_job *job;
  int32_t *columns;
};

DEVICE slice_view view_of(const sliced_triangle &t, int64_t slice) {
  char *first = t.data + slice * t.slice_bytes;
  return {reinterpret_cast<scalar *>(first) + lane_id(),
          reinterpret_cast<scalar *>(first + t.inverses_at) + lane_id(),
          reinterpret_cast<lane_job *>(first + t.jobs_at) + lane_id(),
          reinterpret_cast<int32_t *>(first + t.columns_at) + lane_id()};
}

KERNEL(load_triangle, ENCODER_THREADS, 1, const GRID_CONSTANT triangle_loading v) {
  if (warp_in_grid() >= v.slices) return;
  const slice_view to = view_of(v.to, warp_in_grid());
  const row_piece piece = v.pieces[thread_in_grid()];
  const int64_t first = first_entry(&v.from, piece.row) + int64_t(piece.index) * v.to.slots;
  const int64_t end = end_of_entries(&v.from, piece.row);
  const auto *columns = static_cast<const int32_t *>(v.from.a.columns.data);
  for (int k = 0; k < v.to.slots; k++) {
    const bool is_there = first + k < end;
    to.columns[k * WARP] = is_there ? v.to.positions[columns[first + k]] : NO_ENTRY;
    to.values[k * WARP] = is_there ? -static_cast<const scalar *>(v.from.a.values)[first + k] : scalar{};
  }
  if (!v.to.unit_diagonal) *to.inverse = static_cast<const scalar *>(v.from.inverses)[piece.row];
}

DEVICE void prefetch_slice([[maybe_unused]] const sliced_triangle &t, [[maybe_unused]] int64_t slice) {
#ifdef __CUDA_ARCH__
  constexpr int CACHE_LINE = 128;
  if (lane_id() * CACHE_LINE < t.slice_bytes)
    asm volatile("prefetch.global.L2 [%0];" ::"l"(t.data + slice * t.slice_bytes + lane_id() * CACHE_LINE));
#endif
}

/* One block's share of a solve. */
struct chunk_state {
  scalar *x;      /* in shared memory, by position: b at first, and a zero after the last row */
  unsigned *done; /* in shared memory: the count of lanes, and one that nothing reads */
  letter *mail;
  int32_t first, rows;
};

/* A lane's entries. One that is from another chunk, or is none, names the zero in shared memory. */
template <int SLOTS>
struct lane_entries {
  scalar values[SLOTS], from_afar;
  const scalar *x[SLOTS];
  int32_t boxes[SLOTS]; /* of the mail that has yet to be taken, or NO_ENTRY */

  /* Looks for mail until all has come, or until the turn has its own and is due. Says which lanes have not
   * taken theirs. A lane takes all of its mail at once, so the order of its sum is fixed. */
  DEVICE unsigned take_mail(const chunk_state &chunk, unsigned turn, unsigned me, unsigned need) {
    letter got[SLOTS];
    unsigned waiting = 0;
#pragma unroll
    for (int k = 0; k < SLOTS; k++) got[k] = boxes[k] == NO_ENTRY ? letter_of({}) : letter{};
    do waiting = lanes_where(is_any_absent(got, [&](int k) { return chunk.mail + boxes[k]; }));
    while (waiting && (waiting & turn || lanes_where(count_so_far(chunk.done) < need)));
#pragma unroll
    for (int k = 0; k < SLOTS; k++) {
      if (boxes[k] == NO_ENTRY || waiting & me) continue;
      from_afar = multiply_add(values[k], got[k].value(), from_afar);
      values[k] = {};
      boxes[k] = NO_ENTRY;
    }
    return waiting;
  }
};

/* `first_of_slice` counts the chunk's lanes before it. A turn's time is that of its instructions one after
 * another, so every lane goes through every turn without a branch, and only the turn's own keep what they
 * found. */
template <int SLOTS>
DEVICE void solve_slice(const sliced_triangle &t, const chunk_state &chunk, const slice_view &slice,
                        unsigned first_of_slice) {
  lane_entries<SLOTS> mine = {};
  const lane_job job = *slice.job;
  scalar inverse = t.unit_diagonal ? scalar{} : *slice.inverse;
  bool has_mail = false;
#pragma unroll
  for (int k = 0; k < SLOTS; k++) {
    mine.boxes[k] = k < t.slots ? slice.columns[k * WARP] : NO_ENTRY;
    mine.values[k] = k < t.slots ? slice.values[k * WARP] : scalar{};
  }
#pragma unroll
  for (int k = 0; k < SLOTS; k++) {
    const unsigned place = smaller(unsigned(mine.boxes[k] - chunk.first), unsigned(chunk.rows));
    mine.x[k] = chunk.x + place;
    if (place < unsigned(chunk.rows)) mine.boxes[k] = NO_ENTRY;
    has_mail |= mine.boxes[k] != NO_ENTRY;
  }
  const unsigned me = from_lane(1U << lane_id(), lane_id()); /* or it is read anew at each turn */
  const unsigned sums = lanes_where(job.flags & BEGINS_SUM);
  const unsigned writer = job.flags & ENDS_SUM ? me : 0, poster = job.flags & ENDS_ROW ? me : 0;
  const bool divides = !t.unit_diagonal && poster;
  if (!divides) inverse.part[0] = 1;
  scalar *own = chunk.x + (writer ? job.position : chunk.rows);
  letter *box = chunk.mail + chunk.first + job.position;

  /* After the first whole level, the warp has only itself to wait for. */
  unsigned later = lanes_where(job.need != from_below(job.need, 1)), need = from_lane(job.need, 0);
  unsigned next_need = need == first_of_slice ? 0 : first_of_slice + first_lane(later);
  for (unsigned unread = lanes_where(has_mail), start = 1; start;) {
    const unsigned end = later & -later, turn = end - start;
    if (unread & turn) unread = mine.take_mail(chunk, turn, me, need);
    if (need)
      while (lanes_where(count_so_far(chunk.done) < need)) let_others_run();
    scalar halves[2] = {mine.from_afar, *own};
#pragma unroll
    for (int k = 0; k < SLOTS; k++) halves[k % 2] = multiply_add(mine.values[k], *mine.x[k], halves[k % 2]);
    scalar sum = halves[0] + halves[1];
    if (sums != ALL_LANES) sum = warp_segmented_sum(sum, sums);
    if (PARTS == 1 || divides) sum = sum * inverse;
    if (writer & turn) *own = sum;
    count_one(chunk.done + !(me & turn));
    post_if(poster & turn, box, sum);
    __syncwarp();
    need = next_need, next_need = 0;
    start = end, later ^= end;
  }
}

DEVICE int64_t first_slice_of(const sliced_triangle &t, int64_t chunk) {
  return t.bundle_starts[divide_up(smaller<int64_t>(chunk * t.chunk_rows, t.rows), BUNDLE_ROWS)];
}

/* Calls visit(the row's scalar in shared memory, its first part in the vector) for each of the chunk's rows.
 * A vector is aligned only as its parts are. */
template <class Visit>
DEVICE void each_row(const sliced_triangle &t, const chunk_state &chunk, const int32_t *map, int64_t stride,
                     Visit visit) {
#pragma unroll 4
  for (int i = thread_in_block(); i < chunk.rows; i += block_threads()) {
    const int32_t row = chunk.first + i;
    visit(chunk.x[__ldg(t.positions + row) - chunk.first], (map ? __ldg(map + row) : row) * stride * PARTS);
  }
}

template <int SLOTS>
DEVICE void solve_chunk(const substitution &v) {
  __shared__ unsigned done[2];
  const sliced_triangle &t = v.t;
  wait_for_earlier_kernels();
  const unsigned ticket = from_lane(take_ticket(v.roll + ROLL_TICKETS), 0);
  const int64_t column = ticket % v.columns;
  const int32_t step = int32_t(ticket / v.columns), index = t.upper ? t.chunks - 1 - step : step;
  const chunk_state chunk = {in_a_register(dynamic_shared<scalar>()), in_a_register(done),
                             static_cast<letter *>(v.mail) + column * t.rows, index * t.chunk_rows,
                             smaller(t.chunk_rows, t.rows - index * t.chunk_rows)};
  const int64_t first_slice = first_slice_of(t, index), end_slice = first_slice_of(t, index + 1);
  const real *b = static_cast<const real *>(v.b) + column * v.b_strides.column * PARTS;
  real *x = static_cast<real *>(v.x) + column * v.x_strides.column * PARTS;
  for (int i = thread_in_block(); i < chunk.rows; i += block_threads()) chunk.mail[chunk.first + i] = {};
  sign_roll(v.roll, ticket);
  each_row(t, chunk, t.sources, v.b_strides.row,
           [&](scalar &own, int64_t at) { own = from_parts([&](int i) { return b[at + i]; }); });
  const int slices = from_lane(int(end_slice - first_slice), 0);
  if (warp_in_block() < slices) prefetch_slice(t, first_slice + warp_in_block());
  if (thread_in_block() == 0) chunk.x[chunk.rows] = {}, done[0] = 0;
  await_earlier_signatures(v.roll, ticket);
  __syncthreads();
  for (int slice = uniform_warp(); slice < slices; slice += block_warps()) {
    if (slice + block_warps() < slices) prefetch_slice(t, first_slice + slice + block_warps());
    solve_slice<SLOTS>(t, chunk, view_of(t, first_slice + slice), unsigned(slice) * WARP);
  }
  if (uniform_warp() == slices % block_warps())
    leave_roll(v.roll); /* the warp that ran out of slices first */
  __syncthreads();
  each_row(t, chunk, t.places, v.x_strides.row, [&](const scalar &own, int64_t at) {
    for (int i = 0; i < PARTS; i++) x[at + i] = own.part[i];
  });
}

KERNEL(solve_few_slots, most_threads(FEW_SLOTS), 1, const GRID_CONSTANT substitution v) {
  solve_chunk<FEW_SLOTS>(v);
}

KERNEL(solve_many_slots, most_threads(MOST_SLOTS), 1, const GRID_CONSTANT substitution v) {
  if constexpr (MOST_SLOTS > FEW_SLOTS) solve_chunk<MOST_SLOTS>(v);
}
