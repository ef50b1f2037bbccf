/* Slices. kernels/layouts/slices.h draws them. */
#include "kernels/layouts/slices.h"

#include <math.h>
#include <stdlib.h>

#include "cuda/layouts/layout.h"
#include "kernels/layouts/relay.h"
#include "modules/slices.h"
#include "modules/slices_encode.h"

#define KERNEL_ENTRY(codec, batch) [CODEC_##codec][(batch) / NARROW_BATCH - 1] = "slices_" #codec "_" #batch,
#define KERNEL_ENTRIES(codec) SLICE_KERNELS_OF(KERNEL_ENTRY, codec)
static const char *const kernels[CODEC_COUNT][WIDE_BATCH / NARROW_BATCH] = {CODECS(KERNEL_ENTRIES)};

static int knob(const char *name, int fallback) { return getenv(name) ? atoi(getenv(name)) : fallback; }

/* A small matrix is spread over as many warps as the device holds at once. A large one has wide slices, since
 * each costs a wait for memory. */
static slice_plan shape_for(const planner *p) {
  const double each = p->nnz / p->limits->multiprocessors, mean_row = p->nnz / fmax(1, p->rows);
  slice_plan made = {.width = WIDE_BATCH, .batch = p->small ? WIDE_BATCH : MIDDLE_BATCH, .warp_bits = 2};
  if (each > ONE_BATCH_ENTRIES)
    made.width = p->small ? 2 * WIDE_BATCH - 1 : mean_row < WARP ? WARP : WIDEST_SLICE;
  if (mean_row < NARROW_ROW) made.batch = NARROW_BATCH;
  if (p->matrix->longest_row > made.width * WARP || made.batch == NARROW_BATCH) made.warp_bits = LONG_KINDS;
  made.interleaves = !p->small && p->matrix->sectors > SCATTERED;
  made.width = knob("W", made.width);
  made.batch = knob("V", made.batch);
  made.warp_bits = knob("B", made.warp_bits);
  made.interleaves = knob("I", made.interleaves);
  return made;
}

static plan estimate(const planner *p, const plan *general) {
  plan made = start_plan(p, p->nnz * (p->stored_bytes + 2));
  made.slices = shape_for(p);
  made.microseconds = (p->small ? 0.5 : 2) * general->microseconds;
  return made;
}

static weft_status run_windows(encoder *e, const char *name, const slices_encoding *built) {
  return RUN(e->engine, &slices_encode_module, name, *built,
             .blocks = divide_up(built->csr.rows, built->window_rows), .threads = built->window_rows);
}

static weft_status run_slices(encoder *e, const char *name, const slices_encoding *built) {
  return RUN_THREADS(e->engine, &slices_encode_module, name, *built, (int64_t)built->count * WARP);
}

/* The longest rows go first, which keeps each row of fewer warps within a block. */
static weft_status seat_rows(encoder *e, slices_encoding *built) {
  const int64_t windows = divide_up(built->csr.rows, built->window_rows), warps = 1 << built->warp_bits;
  slice_counts counts;
  TRY(BORROW(e->engine, built->window_slices, windows + 1 + LONG_KINDS));
  TRY(BORROW(e->engine, built->seats, built->csr.rows));
  TRY(cuda_engine_fill(e->engine, built->window_slices + windows, 0, sizeof counts));
  TRY(run_windows(e, "seat_rows", built));
  TRY(scan_counts(e->engine, built->window_slices, windows, NULL));
  TRY(cuda_engine_read(e->engine, &counts, built->window_slices + windows, sizeof counts));
  int64_t before = 0;
  for (int kind = LONG_KINDS - 1; kind >= 0; before += (int64_t)counts.long_slices[kind--])
    built->first_long[kind] = (int32_t)before;
  built->first_short = (int32_t)(divide_up(before, warps) * warps);
  built->count = (int32_t)(divide_up(built->first_short + counts.short_slices, warps) * warps);
  return WEFT_OK;
}

/* The slices and their marks are one array. */
static weft_status measure(encoder *e, slices_encoding *built, int64_t *size) {
  const size_t count = (size_t)built->count, bytes = count * (sizeof(slice) + WARP * sizeof *built->marks);
  TRY(encoder_keep(e, bytes, (void **)&built->slices));
  built->marks = (uint16_t *)(built->slices + count);
  TRY(BORROW(e->engine, built->sizes, count + 1));
  TRY(cuda_engine_fill(e->engine, built->slices, 0, bytes));
  TRY(run_windows(e, "mark_rows", built));
  TRY(run_slices(e, "measure_slices", built));
  return scan_counts(e->engine, built->sizes, built->count, size);
}

static weft_status add_launch(encoder *e, const slices_encoding *built, value_store values) {
  const matrix_profile *profile = &e->found->profile;
  const slice_plan *chosen = &e->plan->slices;
  const int batch = e->plan->gather == WEFT_GATHER_TEXTURE ? NARROW_BATCH : chosen->batch;
  const slices_view view = {.slices = built->slices,
                            .marks = built->marks,
                            .codes = built->codes,
                            .values = values,
                            .last_column = (uint32_t)profile->cols - 1,
                            .count = (uint32_t)built->count,
                            .interleaves = chosen->interleaves};
  const decoding_recipe decoding = {.module = &slices_encode_module,
                                    .kernel = "decode_slices",
                                    .counter = "count_slices",
                                    .places = profile->nnz,
                                    .threads = (int64_t)built->count * WARP,
                                    .values = values.data};
  if (profile->longest_row > (int64_t)built->long_width * WARP << built->warp_bits)
    e->matrix->zeroed_bytes =
        (size_t)(built->first_short >> built->warp_bits) * relay_post_bytes(profile->value_bytes);
  return encoder_add_launch(
      e, WITH_VIEW(view, .module = &slices_modules[e->matrix->type],
                   .kernel = kernels[profile->codec][batch / NARROW_BATCH - 1],
                   .shape = {.blocks = built->count >> built->warp_bits, .threads = WARP << built->warp_bits},
                   .reads_x = true, .decoding = decoding));
}

static weft_status encode(encoder *e) {
  const matrix_profile *profile = &e->found->profile;
  const slice_plan *chosen = &e->plan->slices;
  slices_encoding built = {.csr = e->found->csr,
                           .window_rows = (int)WINDOW_ROWS,
                           .width = chosen->width,
                           .long_width = (int)fmin(WIDEST_SLICE, 2 * chosen->width),
                           .warp_bits = chosen->warp_bits};
  value_store values;
  int64_t size = 0;
  TRY(seat_rows(e, &built));
  TRY(measure(e, &built, &size));
  const int64_t places = (size >> 32) * WARP, code_words = (int64_t)(uint32_t)size * SECTOR_WORDS;
  TRY(KEEP(e, built.codes, code_words));
  TRY(encoder_keep_values(e, places, &built.values, &values));
  TRY(run_slices(e, "fill_slices", &built));
  e->matrix->keeps_order = true;
  e->facts->groups = built.count;
  e->facts->values_per_thread = built.width;
  encoder_describe(e, ", %.1f bits an index, %.0f %% padding",
                   32. * (double)code_words / (double)profile->nnz,
                   100 * ((double)places / (double)profile->nnz - 1));
  return add_launch(e, &built, values);
}

const cuda_layout slices_layout = {.id = WEFT_LAYOUT_SLICES,
                                   .reason = "neighbouring rows are read side by side",
                                   .estimate = estimate,
                                   .encode = encode,
                                   .multiply = launch_in_order};
