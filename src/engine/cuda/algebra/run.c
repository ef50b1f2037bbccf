#include "cuda/algebra/run.h"

#include <inttypes.h>
#include <math.h>

#include "kernels/csr/entries.h"
#include "modules/entries.h"
#include "modules/product_pattern.h"

/* More blocks than the device holds at once, so that those with slow rows do not leave the others idle. */
enum { WAVES = 4 };

/* With rows this long, and too few for the warps, a block takes each. */
enum { BLOCK_ROW_ENTRIES = 128, WARPS_A_BLOCK_ROW = 4 };

/* With more terms in the mean row, none is merged. */
enum { MERGED_TERMS = 100 };

/* Fewer terms are not worth the wait to learn of bundles. */
enum { BUNDLED_TERMS_A_WARP = 2048 };

enum { LEAST_GROUP_BITS = 2 };

int64_t resident_warps(const product_run *run) {
  const device_limits *limits = &run->engine->gpu->limits;
  return (int64_t)limits->multiprocessors * limits->threads_per_multiprocessor / WARP;
}

int64_t blocks_for_items(const product_run *run, int64_t items, int threads) {
  const int64_t most = WAVES * resident_warps(run) * WARP, lanes = items << run->plan.group_bits;
  return divide_up(lanes < most ? lanes : most, threads);
}

int bits_for(double wanted, int least, int most) {
  while (least < most && (double)(1 << least) < wanted) least++;
  return least;
}

void choose_groups(product_run *run, double lanes) {
  const double rows = (double)rows_reaching(run, run->plan.tier);
  const double to_fill_warps = (double)run->plan.a.rows / rows;
  const double to_fill_device = (double)resident_warps(run) * WARP / 2 * run->plan.bundle / rows;
  run->plan.group_bits =
      bits_for(fmax(lanes, fmax(to_fill_warps, to_fill_device)), LEAST_GROUP_BITS, WARP_BITS);
}

weft_status keep_block(product_run *run, int which, size_t bytes) {
  return cuda_engine_allocate(run->engine, AS_BORROWED, bytes, &run->kept[which]);
}

weft_status read_tally(product_run *run) {
  return cuda_engine_read(run->engine, &run->tally, run->plan.tally, sizeof run->tally);
}

int64_t rows_reaching(const product_run *run, int tier) {
  if (tier <= run->first_tier) return run->plan.a.rows;
  return (int64_t)run->tally.deferred[tier - 1];
}

static int first_tier(const product_run *run) {
  const csr_matrix *a = run->work->a;
  if (a->nnz <= SHORT_ENTRIES * a->rows && mean_length(a) * mean_length(run->work->b) <= MERGED_TERMS)
    return TIER_SHORT;
  const bool few = a->rows * WARPS_A_BLOCK_ROW < resident_warps(run);
  return few && a->nnz > BLOCK_ROW_ENTRIES * a->rows ? TIER_BITMAP : TIER_TABLE;
}

/* The largest that divides the rows, and that the kernel has not ruled out in the tally. */
static weft_status find_size(product_run *run, const char *name, const bool *ruled_out, int64_t rows,
                             int *found) {
  TRY(RUN(run->engine, &product_pattern_module, name, run->plan,
          .blocks = striding_blocks(run->engine, run->plan.a.nnz + run->plan.b.nnz),
          .threads = ENCODER_THREADS));
  TRY(read_tally(run));
  for (int size = 2; size <= MOST_BUNDLED; size++)
    if (rows % size == 0 && !ruled_out[size]) *found = size;
  return WEFT_OK;
}

static weft_status find_bundles(product_run *run) {
  product_plan *plan = &run->plan;
  const double terms = (double)plan->a.nnz * mean_length(&plan->b);
  if (run->first_tier == TIER_SHORT || is_complex_type(plan->a.type) ||
      terms < (double)resident_warps(run) * BUNDLED_TERMS_A_WARP)
    return WEFT_OK;
  TRY(find_size(run, "find_bundles", run->tally.unbundled, plan->a.rows, &plan->bundle));
  return plan->bundle > 1 ? find_size(run, "find_runs", run->tally.broken_runs, plan->b.rows, &plan->run)
                          : WEFT_OK;
}

weft_status copy_offsets(product_run *run, index_array from, const csr_matrix *to) {
  const index_conversion offsets = {from, to->offsets, to->rows + 1};
  return RUN_THREADS(run->engine, &entries_module, "convert_indices", offsets, offsets.count);
}

static weft_status narrow_offsets(product_run *run) {
  csr_matrix *b = &run->plan.b;
  TRY(keep_block(run, KEPT_FOR_OFFSETS, (size_t)(b->rows + 1) * sizeof(int32_t)));
  b->offsets = (index_array){.data = run->kept[KEPT_FOR_OFFSETS]};
  return copy_offsets(run, run->work->b->offsets, b);
}

weft_status product_open(product_run *run) {
  const product_work *work = run->work;
  const size_t rows = (size_t)work->a->rows, lengths = work->to ? rows + 1 : 0;
  product_plan *plan = &run->plan;
  TRY(cuda_engine_refuse_capture(run->engine, "multiply two sparse matrices"));
  if (work->b->nnz > INT32_MAX)
    return FAIL(WEFT_ERROR_UNSUPPORTED,
                "b has %" PRId64 " entries, past a GPU's limit of %d for a right factor", work->b->nnz,
                INT32_MAX);
  *plan = (product_plan){.a = *work->a,
                         .b = *work->b,
                         .c = *work->c,
                         .is_new = work->to,
                         .bundle = 1,
                         .run = 1,
                         .most_entries = work->most_entries};
  run->first_tier = first_tier(run);
  TRY(keep_block(run, KEPT_FOR_ROWS, sizeof run->tally + lengths * sizeof *plan->lengths + rows));
  plan->tally = run->kept[KEPT_FOR_ROWS];
  plan->lengths = (int64_t *)(plan->tally + 1);
  plan->tiers = (uint8_t *)(plan->lengths + lengths);
  TRY(cuda_engine_fill(run->engine, plan->tally, 0, sizeof run->tally));
  if (plan->b.offsets.is_64) TRY(narrow_offsets(run));
  return find_bundles(run);
}

void product_close(product_run *run) {
  const device *gpu = run->engine->gpu;
  device_visit visit;
  if (!run->kept[KEPT_FOR_ROWS] || device_enter(gpu, &visit) != WEFT_OK) return;
  for (int i = 0; i < KEPT_BLOCKS; i++)
    if (run->kept[i]) device_return(gpu, run->engine->stream, run->kept[i]);
  cu.StreamSynchronize(run->engine->stream);
  device_trim(gpu);
  device_leave(&visit);
}
