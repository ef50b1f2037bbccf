/* Slices. kernels/layouts/slices.h draws them. */
#include "kernels/layouts/slices.h"

#include <math.h>

#include "cuda/layouts/layout.h"
#include "kernels/layouts/relay.h"
#include "modules/slices.h"
#include "modules/slices_encode.h"

#define KERNEL_ENTRY(codec) [CODEC_##codec] = {"slices_" #codec "_narrow", "slices_" #codec "_wide"},
static const char *const kernels[CODEC_COUNT][2] = {CODECS(KERNEL_ENTRY)};

/* Of entries and rows together, so that slots and sectors of codes can be counted in 32 bits each. */
static const int64_t MOST_SLICED = INT64_C(1) << 32;

enum { THREE_BATCHES = 3 * WIDE_BATCH - 2 };

static int long_width(int width) { return 2 * width < WIDEST_SLICE ? 2 * width : WIDEST_SLICE; }

/* A GPU deals its first blocks out to the multiprocessors in turn, so each then gets one strand. Nothing but
 * speed counts on that. */
static bool takes_strands(const planner *p) { return p->scattered_nearby && p->share < MANY_ENTRIES; }

/* A small matrix is spread over as many warps as the device holds at once. A large one has wide slices, since
 * each costs a wait for memory, and so has one whose blocks should all start at once. */
static int width_for(const planner *p) {
  if (takes_strands(p) && p->share < FEW_NEARBY_ENTRIES) return WIDE_BATCH;
  if (p->small && !takes_strands(p)) {
    if (p->share < FEW_ENTRIES) return (int)FEW_ENTRIES_WIDTH;
    return p->share > ONE_BATCH_ENTRIES && p->mean_row > TWO_BATCH_ROW ? 2 * WIDE_BATCH - 1 : WIDE_BATCH;
  }
  if (p->value_bytes > (int)sizeof(double)) return (int)WIDEST_VALUES_WIDTH;
  const bool heavy = p->share > MANY_ENTRIES && p->stored_bytes == sizeof(double) &&
                     p->mean_row < THREE_BATCHES * SLICE_THREADS;
  return takes_strands(p) || heavy || p->mean_row < WARP ? THREE_BATCHES : WIDEST_SLICE;
}

/* The narrow batch serves short rows, and warps that would not quite fit the device at once with the wide. */
static bool is_narrow(const planner *p, int width) {
  const bool is_short = p->mean_row < SHORT_MEAN;
  if (p->share > MANY_ENTRIES) return is_short;
  const double empty = (double)p->matrix->empty_rows, filled = fmax(1, p->rows - empty);
  const double lanes = empty + filled * exp2(ceil(log2(fmax(1, p->nnz / filled / width))));
  const double waves =
      lanes / WARP / p->limits->multiprocessors / (p->stored_bytes ? WIDE_WARPS : ONE_VALUE_WIDE_WARPS);
  if (takes_strands(p)) return waves > NARROW_STRAND_WAVES;
  return waves > CROWDED_WAVES && (is_short || waves < NARROW_WAVES) && p->matrix->sectors < SCATTERED;
}

/* Small blocks balance best, unless long rows need their warps or the slices are very many. Two strands mix
 * the scattered part of a large matrix, if it has one, with the rest. */
static slice_plan shape_for(const planner *p) {
  enum { FEW_WARP_BITS = 2 };
  const int width = width_for(p);
  const int64_t longest = p->matrix->longest_row;
  const bool fills_blocks = longest > (int64_t)WARP * (p->small ? long_width(width) << FEW_WARP_BITS : width);
  const bool very_many = p->mean_row < VERY_SHORT_MEAN && !p->small;
  return (slice_plan){.width = width,
                      .narrow = is_narrow(p, width),
                      .warp_bits = fills_blocks || very_many || takes_strands(p) ? LONG_KINDS : FEW_WARP_BITS,
                      .strands = takes_strands(p) ? p->limits->multiprocessors
                                                  : 1 + (!p->small && p->matrix->sectors > SCATTERED)};
}

/* Along a long row a warp reads whole lines of x, and so less than the survey expects. */
static double sectors_for(const planner *p) {
  const double share = fmax(LEAST_GATHER_SHARE, fmin(1, (1 - p->warp_neighbours) / p->matrix->sectors));
  return share * sectors_among(p, takes_strands(p) ? fmin(p->share, STRAND_ENTRIES) : SLICE_BLOCK_ENTRIES);
}

static plan estimate(const planner *p, const plan *general) {
  (void)general;
  const matrix_profile *m = p->matrix;
  const double far = 1 - pow(1 - fmin(1, m->far), SLICE_GROUPS);
  const double code_bytes = (NEAR_CODE_BYTES * (1 - far) + FAR_CODE_BYTES * far) *
                            (m->sectors < SHARING_SECTORS ? SHARED_CODES : 1);
  const double slots = p->nnz * ((double)m->longest_row > SKEWED_ROW * p->mean_row ? SKEWED_PADDING : 1);
  const double matrix_bytes = slots * (p->stored_bytes + code_bytes) + SLICE_BYTES_A_ROW * p->rows,
               bytes = matrix_bytes + p->vector_bytes;
  const double l2 = SLICE_GATHER_COST * gather_cycles(p, sectors_for(p)) + SLICE_CYCLES_A_BYTE * bytes;
  const double waits = fmax(0, 1 - p->limits->l2_bytes / bytes) *
                       (SLICE_WAIT_A_ROW * p->rows + SLICE_WAIT_A_FAR_ENTRY * far * p->nnz);
  const double issue = waits + SLICE_CYCLES_A_ROW * p->rows +
                       (SLICE_CYCLES_AN_ENTRY + SLICE_CYCLES_A_LINE * m->lines) * p->nnz;
  plan made = start_plan(p, matrix_bytes);
  made.microseconds =
      microseconds(p, overlapped(made.streaming * bytes / p->bytes_a_cycle, l2, issue), SLICE_LAUNCHES);
  made.slices = shape_for(p);
  made.too_large = p->nnz + p->rows > (double)MOST_SLICED;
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
  const bool narrow = chosen->narrow || e->plan->gather == WEFT_GATHER_TEXTURE;
  const slices_view view = {.slices = built->slices,
                            .marks = built->marks,
                            .codes = built->codes,
                            .values = values,
                            .last_column = (uint32_t)profile->cols - 1,
                            .count = (uint32_t)built->count,
                            .block_slices = 1U << built->warp_bits};
  const decoding_recipe decoding = {.module = &slices_encode_module,
                                    .kernel = "decode_slices",
                                    .counter = "count_slices",
                                    .counted = profile->rows,
                                    .by_rows = true,
                                    .places = profile->nnz,
                                    .threads = (int64_t)built->count * WARP,
                                    .values = values.data};
  if (profile->longest_row > (int64_t)built->long_width * WARP << built->warp_bits)
    e->matrix->zeroed_bytes =
        (size_t)(built->first_short >> built->warp_bits) * relay_post_bytes(profile->value_bytes);
  return encoder_add_launch(
      e,
      WITH_VIEW(view, .module = &slices_modules[e->matrix->type], .kernel = kernels[profile->codec][!narrow],
                .shape = {.blocks = built->count >> built->warp_bits, .threads = WARP << built->warp_bits},
                .reads_x = true, .decoding = decoding));
}

static weft_status encode(encoder *e) {
  const matrix_profile *profile = &e->found->profile;
  const slice_plan *chosen = &e->plan->slices;
  slices_encoding built = {.csr = e->found->csr,
                           .window_rows = (int)WINDOW_ROWS,
                           .width = chosen->width,
                           .long_width = long_width(chosen->width),
                           .warp_bits = chosen->warp_bits,
                           .strands = chosen->strands};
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
  if (built.strands > 1) encoder_describe(e, ", %d strands", built.strands);
  return add_launch(e, &built, values);
}

const cuda_layout slices_layout = {.id = WEFT_LAYOUT_SLICES,
                                   .reason = "neighbouring rows are read side by side",
                                   .estimate = estimate,
                                   .encode = encode,
                                   .multiply = launch_in_order};
