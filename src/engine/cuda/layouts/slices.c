/* Slices. kernels/layouts/slices.h draws them. */
#include "kernels/layouts/slices.h"
#include "kernels/layouts/relay.h"

#include <math.h>
#include <stdlib.h>

#include "cuda/layouts/layout.h"
#include "modules/slices.h"
#include "modules/slices_encode.h"

#define KERNEL_ENTRY(codec) [CODEC_##codec] = {"slices_" #codec, "slices_" #codec "_in_turns"},
static const char *const kernels[CODEC_COUNT][2] = {CODECS(KERNEL_ENTRY)};

static int knob(const char *name, int fallback) { return getenv(name) ? atoi(getenv(name)) : fallback; }

static plan estimate(const planner *p, const plan *general) {
  plan made = start_plan(p, p->nnz * (p->stored_bytes + 2));
  made.microseconds = 2 * general->microseconds;
  if (knob("NS", 0)) made.streaming = false;
  if (knob("TEX", 0)) made.gather = WEFT_GATHER_TEXTURE;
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

static weft_status encode(encoder *e) {
  const matrix_profile *profile = &e->found->profile;
  const bool small = planner_for(profile, &e->matrix->gpu->limits).small;
  slices_encoding built = {.csr = e->found->csr,
                           .window_rows = knob("S", 512),
                           .width = knob("W", small ? 8 : 32),
                           .warp_bits = knob("B", 3),
                           .blur = knob("Q", 0),
                           .least_code = knob("C", 1),
                           .shares = knob("SH", 1)};
  built.long_width = (int)fmin(WIDEST_SLICE, knob("LW", 2) * built.width);
  slices_view view = {0};
  int64_t size = 0;
  TRY(seat_rows(e, &built));
  TRY(measure(e, &built, &size));
  const int64_t places = (size >> 32) * WARP, code_words = (int64_t)(uint32_t)size * SECTOR_WORDS;
  TRY(KEEP(e, built.codes, code_words));
  TRY(encoder_keep_values(e, places, &built.values, &view.values));
  TRY(run_slices(e, "fill_slices", &built));

  const int warps = 1 << built.warp_bits, turns = knob("T", 1);
  const int64_t multiprocessors = e->matrix->gpu->limits.multiprocessors;
  view.slices = built.slices;
  view.marks = built.marks;
  view.codes = built.codes;
  view.count = built.count;
  view.last_column = (uint32_t)profile->cols - 1;
  view.block_slices =
      warps * (turns > 0 ? turns : (int)divide_up(built.count, multiprocessors * -turns * warps));
  const bool in_turns =
      view.block_slices > warps || e->plan->streaming || e->plan->gather == WEFT_GATHER_TEXTURE;
  e->matrix->keeps_order = true;
  if (profile->longest_row > (int64_t)built.long_width * WARP * warps)
    e->matrix->zeroed_bytes = (size_t)built.first_short / warps * relay_post_bytes(profile->value_bytes);
  e->facts->groups = built.count;
  e->facts->values_per_thread = built.width;
  encoder_describe(e, ", %.1f bits an index, %.0f %% padding",
                   32. * (double)code_words / (double)profile->nnz,
                   100 * ((double)places / (double)profile->nnz - 1));
  const decoding_recipe decoding = {.module = &slices_encode_module,
                                    .kernel = "decode_slices",
                                    .counter = "count_slices",
                                    .places = profile->nnz,
                                    .threads = (int64_t)built.count * WARP,
                                    .values = view.values.data};
  return encoder_add_launch(
      e,
      WITH_VIEW(view, .module = &slices_modules[e->matrix->type], .kernel = kernels[profile->codec][in_turns],
                .shape = {.blocks = divide_up(view.count, view.block_slices), .threads = warps * WARP},
                .reads_x = true, .decoding = decoding));
}

const cuda_layout slices_layout = {.id = WEFT_LAYOUT_SLICES,
                                   .reason = "neighbouring rows are read side by side",
                                   .estimate = estimate,
                                   .encode = encode,
                                   .multiply = launch_in_order};
