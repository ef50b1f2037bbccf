/* Encodes diagonals. kernels/layouts/diagonals.h draws them. */
#include "modules/diagonals.h"
#include "cuda/layouts/encoder.h"
#include "modules/diagonals_encode.h"

#define KERNEL_ENTRY(codec) [CODEC_##codec] = "diagonals_" #codec,
static const char *const kernels[CODEC_COUNT] = {CODECS(KERNEL_ENTRY)};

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

static weft_status add_launch(encoder *e, const diagonals_view *view) {
  const matrix_profile *profile = &e->found->profile;
  const value_codec codec = view->set.stored_end ? profile->codec : CODEC_constant;
  const int64_t rows_each = lane_rows(profile->value_bytes), stride = view->set.stride;
  const int64_t lanes = divide_up(view->rows, rows_each * stride) * stride;
  const int threads = e->plan->diagonal_threads;
  e->facts->groups = divide_up(lanes, WARP);
  e->facts->values_per_thread = (int)rows_each * view->set.count;
  return encoder_add_launch(
      e, (launch_recipe){.module = &diagonals_modules[e->matrix->type],
                         .kernel = kernels[codec],
                         .shape = {.blocks = divide_up(lanes, threads), .threads = threads},
                         .reads_x = true,
                         .holds = WEFT_LAYOUT_DIAGONALS,
                         .view.diagonals = *view,
                         .view_bytes = sizeof *view});
}

weft_status encode_diagonals(encoder *e) {
  const diagonal_set *set = &e->found->profile.diagonals.set;
  diagonals_encoding built = {.csr = e->found->csr, .set = *set};
  diagonals_view view = {.rows = (int32_t)built.csr.rows,
                         .cols = (int32_t)built.csr.cols,

                         .mask_bytes = mask_bytes(set->count),
                         .set = *set};
  csr_view remainder = built.csr;
  TRY(take_entries(e, &built, &view.values));
  view.masks = built.masks;
  TRY(add_launch(e, &view));
  encoder_describe(e, ", %d stored, %d mirrored and %d constant diagonals", set->arrays,
                   set->stored_end - set->arrays, set->count - set->stored_end);

  TRY(scan_counts(e->engine, built.leftovers, built.csr.rows, &remainder.nnz));
  if (!remainder.nnz) return WEFT_OK;
  encoder_describe(e, ", %lld apart", (long long)remainder.nnz);
  TRY(borrow_indices(e->engine, remainder.nnz, built.csr.nnz, &built.order));
  TRY(RUN_THREADS(e->engine, &diagonals_encode_module, "order_leftovers", built, remainder.nnz));
  remainder.offsets = (index_array){.data = built.leftovers, .is_64 = true};
  remainder.order = built.order;
  return encode_remainder(e, remainder);
}
