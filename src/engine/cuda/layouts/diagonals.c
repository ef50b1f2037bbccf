/* Diagonals. kernels/layouts/diagonals.h draws them. */
#include "modules/diagonals.h"

#include <math.h>

#include "base/memory.h"
#include "cuda/layouts/segments.h"
#include "modules/diagonals_encode.h"

#define KERNEL_ENTRY(codec) [CODEC_##codec] = "diagonals_" #codec,
static const char *const kernels[CODEC_COUNT] = {CODECS(KERNEL_ENTRY)};

static weft_status sample(cuda_engine *engine, survey *found, bool forced) {
  if (!forced && (double)found->csr.nnz < LEAST_DIAGONAL_ENTRIES * engine->gpu->limits.multiprocessors)
    return WEFT_OK;
  const value_outlook values = found->values_may_change                 ? VALUES_MAY_CHANGE
                               : found->profile.codec == CODEC_constant ? VALUES_ALL_ONE
                                                                        : VALUES_AS_SAMPLED;
  weft_status status = WEFT_OK;
  row_sampling sampling = {.csr = found->csr,
                           .rows = found->csr.rows < SAMPLED_ROWS ? (int)found->csr.rows : SAMPLED_ROWS};
  const int count = sampling.rows * SAMPLED_ENTRIES;
  sampled_entry *entries = NULL;
  TRY(ALLOCATE(entries, count));
  TRY_OR_DONE(BORROW(engine, sampling.entries, count));
  TRY_OR_DONE(RUN_THREADS(engine, &diagonals_encode_module, "sample_rows", sampling, count));
  TRY_OR_DONE(cuda_engine_read(engine, entries, sampling.entries, count * sizeof *entries));
  found->profile.diagonals = choose_diagonals(entries, sampling.rows, found->csr.rows, values);
done:
  free(entries);
  return status;
}

/* The entries left over cost their share of the general plan. */
static plan estimate(const planner *p, const plan *general) {
  const diagonal_set *set = &p->matrix->diagonals.set;
  const double left = fmax(0, p->nnz - p->matrix->diagonals.row_entries * p->rows);
  const double matrix_bytes = p->rows * (set->arrays * p->stored_bytes + mask_bytes(set->count));
  const double mirrored_bytes = p->rows * (set->stored_end - set->arrays) * p->stored_bytes;
  const double revisited_bytes = fmin(left, p->rows) * (4 + 3 * p->value_bytes); /* a row's number, and y */
  const double cycles =
      (matrix_bytes + p->vector_bytes + MIRROR_COST * mirrored_bytes + revisited_bytes) / p->bytes_a_cycle +
      DIAGONAL_CYCLES_A_ROW * set->count * p->rows;
  const double waiting = STORED_WAIT_MICROSECONDS * set->stored_end + DIAGONAL_WAIT_MICROSECONDS * set->count;
  plan made = start_plan(p, matrix_bytes);
  made.microseconds =
      fmax(microseconds(p, made.streaming ? cycles : CACHED_DIAGONALS_COST * cycles, 0), waiting) +
      LAUNCH_MICROSECONDS;
  if (left > NEGLIGIBLE_REMAINDER * p->nnz)
    made.microseconds += REMAINDER_COST * (left / p->nnz * general->microseconds + LAUNCH_MICROSECONDS);
  if (p->matrix->longest_row > GRAIN_coarse * WARP)
    made.microseconds += CROSSING_REMAINDER_LAUNCHES * LAUNCH_MICROSECONDS;
  const bool few_left = left < SMALL_ENTRIES * p->limits->multiprocessors;
  made.segments = (segment_plan){.grain = few_left ? GRAIN_fine : GRAIN_coarse,
                                 .run = 1,
                                 .padding = few_left ? SMALL_PADDING : 0,
                                 .schedule = {.warps = (int)SMALL_WARPS, .turns = 1}};
  return made;
}

static weft_status take_entries(encoder *e, diagonals_encoding *built, value_store *values) {
  const int64_t rows = built->csr.rows, slots = built->set.arrays * array_length(rows);
  TRY(encoder_keep(e, (size_t)rows * mask_bytes(built->set.count), &built->masks));
  TRY(BORROW(e->engine, built->taken, rows));
  TRY(BORROW(e->engine, built->leftovers, rows + 1));
  const int mark = e->engine->borrowed_count;
  TRY(borrow_indices(e->engine, slots, built->csr.nnz, &built->sources));
  TRY(cuda_engine_fill(e->engine, built->sources.data, UINT8_MAX, indices_bytes(&built->sources, slots)));
  TRY(RUN_THREADS(e->engine, &diagonals_encode_module, "take_diagonals", *built, rows));
  built->mirrors = built->set.stored_end > built->set.arrays;
  if (built->mirrors) TRY(RUN_THREADS(e->engine, &diagonals_encode_module, "take_diagonals", *built, rows));
  TRY(encoder_store_values(e, built->sources, slots, 1, 1, values));
  if (e->matrix->map_count) e->matrix->maps[0].planes = built->set.arrays;
  cuda_engine_give_back(e->engine, mark);
  return WEFT_OK;
}

static weft_status add_launch(encoder *e, const diagonals_view *view, int64_t entries) {
  const matrix_profile *profile = &e->found->profile;
  const value_codec codec = view->set.stored_end ? profile->codec : CODEC_constant;
  const int64_t rows_each = lane_rows(profile->value_bytes), stride = view->set.stride;
  const int64_t lanes = divide_up(view->rows, rows_each * stride) * stride;
  const int threads =
      e->plan->streaming || view->set.count <= LONG_STENCIL ? DIAGONAL_THREADS : DIAGONAL_THREADS / 2;
  e->facts->groups = divide_up(lanes, WARP);
  e->facts->values_per_thread = (int)rows_each * view->set.count;
  const decoding_recipe decoding = {.module = &diagonals_encode_module,
                                    .kernel = "decode_diagonals",
                                    .counter = "count_diagonals",
                                    .counted = view->rows,
                                    .places = entries,
                                    .threads = view->rows,
                                    .values = view->values.data,
                                    .by_rows = true};
  return encoder_add_launch(e, WITH_VIEW(*view, .module = &diagonals_modules[e->matrix->type],
                                         .kernel = kernels[codec],
                                         .shape = {.blocks = divide_up(lanes, threads), .threads = threads},
                                         .reads_x = true, .decoding = decoding));
}

static weft_status encode(encoder *e) {
  const diagonal_set *set = &e->found->profile.diagonals.set;
  diagonals_encoding built = {.csr = e->found->csr, .set = *set};
  diagonals_view view = {.rows = (int32_t)built.csr.rows,
                         .cols = (int32_t)built.csr.cols,
                         .mask_bytes = mask_bytes(set->count),
                         .set = *set};
  csr_matrix remainder = built.csr;
  TRY(take_entries(e, &built, &view.values));
  view.masks = built.masks;
  TRY(scan_counts(e->engine, built.leftovers, built.csr.rows, &remainder.nnz));
  TRY(add_launch(e, &view, built.csr.nnz - remainder.nnz));
  e->matrix->sorted = true;
  encoder_describe(e, ", %d stored, %d mirrored and %d constant diagonals", set->arrays,
                   set->stored_end - set->arrays, set->count - set->stored_end);

  if (!remainder.nnz) return WEFT_OK;
  encoder_describe(e, ", %lld apart", (long long)remainder.nnz);
  TRY(borrow_indices(e->engine, remainder.nnz, built.csr.nnz, &built.order));
  TRY(RUN_THREADS(e->engine, &diagonals_encode_module, "order_leftovers", built, remainder.nnz));
  remainder.offsets = (index_array){.data = built.leftovers, .is_64 = true};
  remainder.order = built.order;
  return encode_remainder(e, remainder, true);
}

const cuda_layout diagonals_layout = {.id = WEFT_LAYOUT_DIAGONALS,
                                      .reason = "the entries lie on a few diagonals",
                                      .sample = sample,
                                      .estimate = estimate,
                                      .encode = encode,
                                      .multiply = launch_in_order};
