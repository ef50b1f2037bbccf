/* Threads share the entries, whatever rows those are in, and take them a batch at a time. */
#include "cpu/sampled.h"

#include <fenv.h>
#include <omp.h>

#include "base/error.h"
#include "base/half.h"
#include "base/threads.h"
#include "cpu/csr/check.h"

enum { BATCH = 256, TURNS_PER_THREAD = 16 };

/* Fewer products than this are done sooner than threads wake. An entry costs as much as OVERHEAD of them. */
enum { PARALLEL_PRODUCTS = 1 << 17, OVERHEAD = 16 };

/* A factor that is larger is not in the nearer caches. */
enum { NEAR_BYTES = 1 << 20 };

/* The last of `count` rows or columns that starts at or before the entry. */
static int64_t holder_of(const index_array *offsets, int64_t count, int64_t entry) {
  int64_t low = 0;
  for (int64_t high = count; high - low > 1;) {
    const int64_t middle = low + (high - low) / 2;
    *(index_in(offsets, middle) <= entry ? &low : &high) = middle;
  }
  return low;
}

/* The factor's row for each of `count` entries. */
static void find_rows(const sampled_work *work, int axis, int64_t first, int count, const char **rows) {
  const index_array indices = input_indices(&work->pattern, axis);
  const char *factor = work->factor[axis];
  const int64_t stride = work->ld[axis] * (int64_t)weft_type_size(work->type);
  if (!work->pattern.along[axis].compressed) {
    for (int i = 0; i < count; i++) rows[i] = factor + index_in(&indices, first + i) * stride;
    return;
  }
  for (int64_t i = 0, holder = holder_of(&indices, work->pattern.size[axis], first); i < count; holder++) {
    const int64_t end = index_in(&indices, holder + 1) - first;
    for (; i < end && i < count; i++) rows[i] = factor + holder * stride;
  }
}

static void finish_halves(const cpu_kernels *kernels, weft_type type, bool reads, product scaling,
                          uint16_t *values, void *sums, int count) {
  float wide[BATCH];
  for (int i = 0; reads && i < count; i++) wide[i] = from_half(type, values[i]);
  scaling.y = wide;
  kernels->finish(&scaling, 0, sums, count);
  for (int i = 0; i < count; i++) values[i] = to_half(type, wide[i]);
}

static void sample_batch(const cpu_kernels *kernels, const sampled_work *work, int64_t first) {
  const int64_t left = work->pattern.nnz - first;
  const int count = left < BATCH ? (int)left : BATCH;
  const int known = left < BATCH + PAIRS_AHEAD ? (int)left : BATCH + PAIRS_AHEAD;
  const product scaling = {.alpha = &work->alpha, .beta = &work->beta, .y = work->values};
  _Alignas(CACHE_LINE) double sums[2 * BATCH];
  const char *rows[AXES][BATCH + PAIRS_AHEAD];
  row_pairs pairs = {.count = count, .width = work->width, .type = work->type, .conjugate = work->conjugate};
  for (int axis = 0; axis < AXES && work->width; axis++) {
    find_rows(work, axis, first, known, rows[axis]);
    for (int i = known; i < count + PAIRS_AHEAD; i++) rows[axis][i] = rows[axis][known - 1];
    pairs.rows[axis] = rows[axis];
    pairs.prefetches[axis] = !work->pattern.along[axis].compressed && factor_bytes(work, axis) > NEAR_BYTES;
  }
  kernels->dot_pairs(&pairs, sums);
  if (is_half_type(work->value_type))
    finish_halves(kernels, work->value_type, work->reads_values, scaling, (uint16_t *)work->values + first,
                  sums, count);
  else
    kernels->finish(&scaling, first, sums, count);
}

void cpu_sample_with(const isa *with, const sampled_work *work) {
  const int64_t nnz = work->pattern.nnz, batches = (nnz + BATCH - 1) / BATCH;
  const int leader = threads_processor();
#pragma omp parallel num_threads(threads_for(nnz, PARALLEL_PRODUCTS / (work->width + OVERHEAD)))
  {
    threads_leave(leader);
    femode_t programs_mode;
    fegetmode(&programs_mode);
    fesetmode(FE_DFL_MODE);
#pragma omp for schedule(dynamic, batches / TURNS_PER_THREAD / omp_get_num_threads() + 1)
    for (int64_t batch = 0; batch < batches; batch++)
      sample_batch(with->kernels[summed_as(work->type)], work, batch * BATCH);
    fesetmode(&programs_mode);
  }
}

weft_status cpu_sample(backend_engine *engine, const sampled_work *work) {
  (void)engine;
  if (!work->unchecked) TRY(input_check(&work->pattern));
  cpu_sample_with(isa_best(), work);
  return WEFT_OK;
}
