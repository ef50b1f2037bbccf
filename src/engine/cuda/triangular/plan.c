#include "cuda/triangular/plan.h"

#include <math.h>

#include "base/memory.h"
#include "cuda/csr/scan.h"
#include "kernels/triangular/schedule.h"
#include "modules/schedule.h"
#include "modules/substitute.h"

/* The first four were measured on an H200. */
enum {
  SLICES_A_HOP = 8,     /* that a block gets through while mail goes from one chunk to the next */
  FEW_LEVELS = 64,      /* so few that each may be spread over the whole device */
  LEAST_SLICES = 48,    /* of a chunk then, to repay the block's start */
  NARROW_THREADS = 512, /* where levels are narrow, more warps would only wait, and slow the one that works */
  STATIC_SHARED_BYTES = 1024
};

static weft_status find_levels(cuda_engine *engine, const triangle *t, int32_t *levels,
                               level_counts *counts) {
  level_search search = {.t = *t, .levels = levels};
  TRY(BORROW(engine, search.counts, 1));
  TRY(cuda_engine_fill(engine, search.counts, 0, sizeof *counts));
  TRY(cuda_engine_fill(engine, levels, 0, (size_t)t->a.rows * sizeof *levels));
  TRY(RUN_THREADS(engine, &schedule_module, "find_levels", search, t->a.rows));
  return cuda_engine_read(engine, counts, search.counts, sizeof *counts);
}

/* More chunks share out the slices, but a chain of rows may pay a hop for each, up to one a level. Where the
 * rows come level by level, as in a coloured order, only a level's own chunks work at a time. */
static double chunks_wanted(int multiprocessors, double slices, int64_t levels) {
  if (levels > FEW_LEVELS) return fmin(ceil(sqrt(slices / SLICES_A_HOP)), multiprocessors);
  return multiprocessors * fmax(1, floor(fmin((double)levels, slices / LEAST_SLICES / multiprocessors)));
}

static int32_t rows_a_chunk(const device_limits *limits, int64_t rows, double slices, int64_t levels,
                            size_t value_bytes) {
  const int64_t chunks = (int64_t)chunks_wanted(limits->multiprocessors, slices, levels);
  const int64_t room = (limits->shared_per_block - STATIC_SHARED_BYTES) / (int64_t)value_bytes;
  const int64_t most = (room < MOST_CHUNK_ROWS ? room : MOST_CHUNK_ROWS) / BUNDLE_ROWS;
  const int64_t bundles = divide_up(rows, chunks * BUNDLE_ROWS);
  return (int32_t)(BUNDLE_ROWS * (bundles < most ? bundles : most));
}

static sliced_triangle shape_for(const device_limits *limits, const triangle *t,
                                 const analysed_triangle *made) {
  const int bytes = (int)weft_type_size(t->a.type), most = most_slots(bytes);
  const int64_t rows = t->a.rows, mean = divide_up(made->entries + !made->entries, rows);
  const int slots = mean < most ? (int)mean : most;
  const double slices = fmax((double)rows, (double)made->entries / slots) / WARP;
  const int32_t chunk_rows = rows_a_chunk(limits, rows, slices, made->levels, (size_t)bytes);
  const int inverses_at = slots * WARP * bytes, jobs_at = inverses_at + (t->unit_diagonal ? 0 : WARP * bytes);
  const int columns_at = jobs_at + WARP * (int)sizeof(lane_job);
  return (sliced_triangle){.rows = (int32_t)rows,
                           .chunk_rows = chunk_rows,
                           .chunks = (int32_t)divide_up(rows, chunk_rows),
                           .slots = slots,
                           .slice_bytes = columns_at + slots * WARP * (int)sizeof(int32_t),
                           .inverses_at = inverses_at,
                           .jobs_at = jobs_at,
                           .columns_at = columns_at,
                           .upper = t->upper,
                           .unit_diagonal = t->unit_diagonal,
                           .sources = t->sources,
                           .places = t->places};
}

static weft_status count_slices(cuda_engine *engine, slicing *v, int64_t levels, int32_t *order,
                                int64_t *slices) {
  const int64_t rows = v->to.rows, bundles = divide_up(rows, BUNDLE_ROWS);
  index_array sorted = {0};
  TRY(BORROW(engine, v->chunks, rows));
  TRY(RUN_THREADS(engine, &schedule_module, "make_keys", *v, rows));
  TRY(sort_positions(engine, (index_array){.data = v->turns}, rows, 1, 2 * levels + 2, &sorted));
  if (v->to.chunks > 1)
    TRY(sort_positions(engine, (index_array){.data = v->chunks}, rows, 1, v->to.chunks, &sorted));
  TRY(cuda_engine_copy(engine, order, sorted.data, indices_bytes(&sorted, rows)));
  v->order = order;
  TRY(RUN_THREADS(engine, &schedule_module, "fill_bundles", *v, bundles * WARP));
  return scan_counts(engine, v->to.bundle_starts, bundles, slices);
}

static int threads_for(int multiprocessors, const sliced_triangle *t, int64_t slices, int64_t levels) {
  const bool is_wide = slices >= levels * multiprocessors && t->chunks <= multiprocessors;
  const int most = is_wide ? most_threads(t->slots) : NARROW_THREADS;
  const int64_t wanted = WARP * divide_up(slices, t->chunks);
  return wanted < most ? (int)wanted : most;
}

static weft_status finish(cuda_engine *engine, const slicing *v, int64_t levels, backend_triangle *plan) {
  module *kernels = &substitute_modules[plan->type];
  plan->sliced = v->to;
  plan->pieces = v->pieces;
  plan->threads = threads_for(engine->gpu->limits.multiprocessors, &v->to, plan->slices, levels);
  plan->shared_bytes = (size_t)(v->to.chunk_rows + 1) * weft_type_size(plan->type);
  TRY(kernel_load(kernels, v->to.slots > FEW_SLOTS ? "solve_many_slots" : "solve_few_slots", &plan->solve));
  TRY(kernel_allow_shared(engine->gpu, &plan->solve, plan->shared_bytes));
  return RUN_THREADS(engine, &schedule_module, "give_jobs", *v, v->to.rows);
}

weft_status cuda_triangle_analyse(arena *temporaries, array_store *store, const triangle *t, int32_t *levels,
                                  analysed_triangle *made) {
  weft_engine *engine = temporaries->engine;
  cuda_engine *self = as_cuda_engine(engine->backend);
  const int64_t rows = t->a.rows;
  level_counts counts = {0};
  int32_t *order = NULL;
  TRY(ALLOCATE_ZEROED(made->plan, 1));
  backend_triangle *plan = made->plan;
  plan->type = t->a.type;
  TRY(cuda_engine_begin(self));
  TRY(cuda_engine_end(self, find_levels(self, t, levels, &counts)));
  made->entries = (int64_t)counts.entries;
  made->levels = counts.levels;
  if (made->levels >= INT32_MAX / 2)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "the triangle has 2^30 levels or more, which is past a GPU's limit");

  slicing v = {.from = *t, .to = shape_for(&self->gpu->limits, t, made), .levels = levels};
  TRY(TAKE(temporaries, v.turns, rows));
  TRY(TAKE(temporaries, v.lanes, rows));
  TRY(TAKE(temporaries, order, rows));
  TRY(KEEP(engine, store, v.to.bundle_starts, divide_up(rows, BUNDLE_ROWS) + 1));
  TRY(cuda_engine_begin(self));
  TRY(cuda_engine_end(self, count_slices(self, &v, made->levels, order, &plan->slices)));

  TRY(KEEP(engine, store, v.to.data, plan->slices * v.to.slice_bytes));
  TRY(KEEP(engine, store, v.to.positions, rows));
  TRY(KEEP(engine, store, v.pieces, plan->slices * WARP));
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, finish(self, &v, made->levels, plan));
}
