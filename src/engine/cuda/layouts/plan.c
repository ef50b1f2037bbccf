/* The cost model, and the tuned figures of the GPU layouts. They were fitted on an H200; costs are in cycles
 * of one multiprocessor, so that they carry over roughly to other cards. */
#include "cuda/layouts/plan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/csr/survey.h"
#include "kernels/layouts/tiles.h"

static const double CYCLES_A_MICROSECOND = 1980;
static const double BYTES_A_CYCLE = 16.5; /* from device memory */
static const double SECTOR_CYCLES = 1.55; /* for a scattered read of x from the L2 cache */
static const double LAUNCH_MICROSECONDS = 1.2;

/* An encoded matrix may take this much of its CSR bytes, and a little more. */
static const double BYTES_ALLOWED = 1.15;
enum { BYTES_SLACK = 4096 };

/* A spilled group takes as many bytes as a wide one, and waits for memory twice. */
static const double SPILLS_ALLOWED = 0.3;

/* From this many sectors of x an entry on, columns count as scattered. */
static const double SCATTERED = 0.25;

/* Up to this many entries a multiprocessor, latency counts for more than bytes. */
enum { SMALL_ENTRIES = 26000 };

typedef struct {
  const matrix_profile *matrix;
  const device_limits *limits;
  double nnz, rows, x_bytes, vector_bytes;
  int value_bytes, stored_bytes;
  bool small;
} planner;

static double microseconds(const planner *p, double cycles, double launches) {
  return cycles / p->limits->multiprocessors / CYCLES_A_MICROSECOND + launches * LAUNCH_MICROSECONDS;
}

/* The shared memory of a block that is not set aside for a dictionary and a relay. */
static int shared_room(const planner *p) {
  return p->limits->shared_per_block - (DICTIONARY_ENTRIES + WARP) * p->value_bytes;
}

/* The most shared memory that a warp's finished rows can take. */
static int warp_stage(const planner *p) {
  return lane_slots(GRAIN_coarse, p->value_bytes) * WARP * p->value_bytes;
}

static int warps_within(const planner *p, int wanted, int room) {
  return (int)fmin(wanted, room / (double)warp_stage(p));
}

static plan start_plan(const planner *p, weft_layout layout, double matrix_bytes) {
  return (plan){.layout = layout,
                .gather = WEFT_GATHER_PLAIN,
                .streaming = matrix_bytes + p->vector_bytes > 0.5 * p->limits->l2_bytes};
}

/* Reads of x that miss the L1 cache; those that also miss the L2 cache fetch a sector or two from memory. */
static double gather_cycles(const planner *p) {
  if (p->x_bytes < 0.8 * p->limits->shared_per_multiprocessor) return 0;
  const double missed = fmax(0, 1 - 0.5 * p->limits->l2_bytes / p->x_bytes);
  const double repeats = fmax(0, p->matrix->sectors * p->nnz - p->x_bytes / SECTOR_BYTES);
  return p->matrix->sectors * p->nnz * SECTOR_CYCLES + repeats * missed * 1.5 * SECTOR_BYTES / BYTES_A_CYCLE;
}

/* A small matrix is a matter of latency, so its plan goes by what one multiprocessor gets. */
static segment_plan plan_small(const planner *p, segment_plan made) {
  const matrix_profile *m = p->matrix;
  const double entries_each = p->nnz / p->limits->multiprocessors;
  const bool slow_gathers = m->lines > 0.6;
  /* More warps spread the work of very short rows, and hide slow reads of x. */
  if (p->nnz < 6 * p->rows || (slow_gathers && entries_each < 29 * GRAIN_fine * WARP))
    made.grain = GRAIN_fine;
  const double groups_each = entries_each / (lane_slots(made.grain, p->value_bytes) * made.run * WARP);
  /* One block a multiprocessor starts soonest and shares x the most, while the next multiply's block fits
   * beside it. Past that, small blocks balance best. */
  const int warps = groups_each < (slow_gathers ? 29 : 15) ? SEGMENT_THREADS / WARP
                    : groups_each < 30                     ? 8
                                                           : 4;
  made.schedule = (segment_schedule){.warps = warps, .turns = 1, .relay = true};
  if (made.padding > 0) made.padding = 0.3;
  if (m->longest_row <= GRAIN_fine * SEGMENT_THREADS) made.block_padding = warps > 8 ? 0.08 : 0.2;
  /* Where so few bytes come from the L2 cache, short indices cost more to unpack than they save. */
  if (p->stored_bytes == 0 && m->sectors < SCATTERED) made.spills = -1;
  return made;
}

static segment_schedule schedule_large(const planner *p, weft_gather gather, double bytes) {
  const bool many = p->nnz / p->limits->multiprocessors > 2 * SMALL_ENTRIES;
  /* A texture, and many writes to y, do best when the whole device moves through the matrix together. */
  if (gather == WEFT_GATHER_TEXTURE || p->rows * p->value_bytes > 0.15 * bytes)
    return (segment_schedule){.warps = 4, .turns = 1};
  /* Long rows make some groups dearer than others, so blocks are many; but each is long enough to reuse x. */
  if (many && p->matrix->longest_row > GRAIN_coarse * WARP)
    return (segment_schedule){.warps = 16, .turns = 5};
  /* Wide values keep a warp waiting long enough that starting a block for it costs nothing. */
  if (many && p->stored_bytes >= 8 && p->matrix->sectors < SCATTERED)
    return (segment_schedule){.warps = 2, .turns = 1};
  return (segment_schedule){.warps = SEGMENT_THREADS / WARP};
}

static plan plan_segments(const planner *p) {
  const matrix_profile *m = p->matrix;
  const int run = m->codec == CODEC_plain ? m->run : 1;
  const double matrix_bytes = p->nnz * (p->stored_bytes + (m->sectors < SCATTERED ? 2.5 : 4.3) / run),
               bytes = matrix_bytes + p->vector_bytes;
  const double memory = bytes / BYTES_A_CYCLE, l2 = gather_cycles(p) + 0.04 * bytes, l1 = 0.5 * p->nnz / run;
  const bool crossing = m->longest_row > GRAIN_coarse * WARP;
  plan made = start_plan(p, WEFT_LAYOUT_SEGMENTS, matrix_bytes);
  made.microseconds = microseconds(p, fmax(memory, fmax(l2, l1)) + 0.12 * m->lines * p->nnz,
                                   !crossing  ? 1
                                   : p->small ? 1.5
                                              : 3);

  /* Plain loads are faster where a kernel gains by starting early, and where memory is the limit. */
  if (!p->small && (0.6 * l2 > memory || (l1 > memory && p->value_bytes >= 8)))
    made.gather = WEFT_GATHER_TEXTURE;
  /* Finalizing costs more where y and the partial sums have left the L2 cache by then. */
  const double whole_padding = matrix_bytes > 20.0 * p->limits->l2_bytes ? 0.09 : 0.04;
  made.segments = (segment_plan){.grain = run > 1 ? GRAIN_fine : GRAIN_coarse,
                                 .run = run,
                                 .padding = crossing ? 0 : whole_padding,
                                 .spills = SPILLS_ALLOWED,
                                 .lists_rows = m->empty_rows > m->nnz / 12,
                                 .schedule = schedule_large(p, made.gather, bytes)};
  if (p->small) made.segments = plan_small(p, made.segments);
  made.segments.schedule.warps = warps_within(p, made.segments.schedule.warps, shared_room(p));
  return made;
}

static plan plan_panels(const planner *p) {
  const int warps = warps_within(p, SEGMENT_THREADS / WARP, shared_room(p) / 3);
  const int widest =
      (int)fmin(WIDEST_PANEL, (shared_room(p) - warps * warp_stage(p)) / (double)p->value_bytes);
  /* Narrower panels leave the L1 cache room for the matrix's loads, which is worth more than having few. */
  const int width = p->matrix->cols <= widest ? widest : widest * 3 / 5 / WARP * WARP;
  const double panels = ceil((double)p->matrix->cols / width), panel_rows = panels * p->rows;
  const double empty = fmax(panel_rows - p->nnz, panels * (double)p->matrix->empty_rows);
  const double matrix_bytes = (p->nnz + empty) * (p->stored_bytes + 2.3);
  const double cycles = fmax((matrix_bytes + p->vector_bytes) / BYTES_A_CYCLE, 0.4 * (p->nnz + empty));
  plan made = start_plan(p, WEFT_LAYOUT_PANELS, matrix_bytes);
  made.microseconds = panels > 1 ? microseconds(p, cycles + 3 * panel_rows, 6) : microseconds(p, cycles, 3);
  made.too_large = panel_rows > WEFT_MAX_DIMENSION;
  made.panel_width = width;
  made.segments = (segment_plan){.grain = GRAIN_coarse,
                                 .run = 1,
                                 .padding = p->matrix->longest_row > WARP ? 0 : 0.04,
                                 .schedule.warps = warps};
  return made;
}

/* `general` is the plan for segments, which the entries left over cost their share of. */
static plan plan_diagonals(const planner *p, const plan *general) {
  const diagonal_set *set = &p->matrix->diagonals.set;
  const double left = fmax(0, p->nnz - p->matrix->diagonals.row_entries * p->rows);
  const double matrix_bytes = p->rows * (set->arrays * p->stored_bytes + mask_bytes(set->count));
  const double mirrored_bytes = p->rows * (set->stored_end - set->arrays) * p->stored_bytes;
  const double revisited_bytes = fmin(left, p->rows) * (4 + 3 * p->value_bytes);
  const double cycles =
      (matrix_bytes + p->vector_bytes + 0.2 * mirrored_bytes + revisited_bytes) / BYTES_A_CYCLE +
      0.03 * set->count * p->rows;
  const double waiting =
      0.25 * set->stored_end + 0.04 * set->count; /* for one batch of loads after another */
  plan made = start_plan(p, WEFT_LAYOUT_DIAGONALS, matrix_bytes);
  made.microseconds = fmax(microseconds(p, cycles, 0), waiting) + LAUNCH_MICROSECONDS;
  if (left > 0.001 * p->nnz)
    made.microseconds += 1.5 * (left / p->nnz * general->microseconds + LAUNCH_MICROSECONDS);
  made.diagonal_threads = p->small ? DIAGONAL_THREADS / 2 : DIAGONAL_THREADS;
  const bool few_left = left < (double)SMALL_ENTRIES * p->limits->multiprocessors;
  made.segments = (segment_plan){.grain = few_left ? GRAIN_fine : GRAIN_coarse,
                                 .run = 1,
                                 .spills = SPILLS_ALLOWED,
                                 .schedule = {.warps = 4, .turns = 1, .relay = few_left}};
  return made;
}

static plan plan_tiles(const planner *p) {
  enum { L1_BYTES = 32 << 10, ROUND_ENTRIES = 3800, LEAST_ROUNDS = 16, MOST_ROUNDS = 160 };
  const double matrix_bytes = p->nnz * (p->stored_bytes + 4.2) + 4 * p->rows;
  plan made = start_plan(p, WEFT_LAYOUT_TILES, matrix_bytes);
  made.tile_accumulators =
      (int)fmin(MOST_ACCUMULATORS, (p->limits->shared_per_block - L1_BYTES) / (double)p->value_bytes);
  const double filled_rows = p->rows - (double)p->matrix->empty_rows;
  const double waves = fmax(1, ceil(filled_rows / made.tile_accumulators / p->limits->multiprocessors));
  const double tile_entries = fmax(1, p->nnz / waves / p->limits->multiprocessors);
  made.rounds = (int)fmin(MOST_ROUNDS, fmax(LEAST_ROUNDS, tile_entries / ROUND_ENTRIES));

  /* The fewer entries a tile has for each sector of x, the less sorting them saves. */
  const double sectors = fmin(p->matrix->sectors, 1 / (1 + tile_entries * SECTOR_BYTES / p->x_bytes));
  /* A row whose columns are close together is dealt out to rounds far from them, which fills few groups. */
  const double buckets = made.rounds * ceil((double)p->matrix->cols / (1 << WINDOW_BITS)) / tile_entries;
  const double padded = 1 + 8 * buckets * (1 - p->matrix->sectors);
  const double cycles = padded * (p->nnz * (0.55 + 0.3 * sectors) + 0.03 * matrix_bytes) + 2 * p->rows +
                        (waves - 1) * p->x_bytes / BYTES_A_CYCLE;
  /* The encoder counts each bucket, and must not need more memory for that than for the entries. */
  made.microseconds = buckets < 0.25 ? microseconds(p, cycles, 6) : INFINITY;
  made.too_large = p->nnz > UINT32_MAX || 2 * p->nnz / made.rounds + filled_rows > INT32_MAX;
  return made;
}

static int fastest_first(const void *a, const void *b) {
  const plan *left = a, *right = b;
  if (left->microseconds == right->microseconds) return (int)left->layout - (int)right->layout;
  return left->microseconds < right->microseconds ? -1 : 1;
}

weft_status plan_matrix(const matrix_profile *profile, const device_limits *limits,
                        const weft_matrix_options *options, plan_list *list) {
  const double nnz = (double)profile->nnz, rows = (double)profile->rows,
               x_bytes = (double)profile->cols * profile->value_bytes;
  const planner p = {.matrix = profile,
                     .limits = limits,
                     .nnz = nnz,
                     .rows = rows,
                     .x_bytes = fmax(1, x_bytes),
                     .vector_bytes = fmin(x_bytes, nnz * SECTOR_BYTES) + rows * profile->value_bytes,
                     .value_bytes = profile->value_bytes,
                     .stored_bytes = stored_bytes(profile->codec, profile->value_bytes),
                     .small = profile->nnz < (int64_t)SMALL_ENTRIES * limits->multiprocessors};
  const plan general = plan_segments(&p);
  plan all[] = {general, plan_panels(&p), plan_diagonals(&p, &general), plan_tiles(&p)};
  *list = (plan_list){.byte_limit =
                          (int64_t)(BYTES_ALLOWED * (nnz * (profile->value_bytes + 4) + 4 * (rows + 1))) +
                          BYTES_SLACK};
  qsort(all, sizeof all / sizeof *all, sizeof *all, fastest_first);
  for (plan *next = all; next < all + sizeof all / sizeof *all; next++) {
    if (options->layout && options->layout != next->layout) continue;
    if (next->too_large && !options->layout) continue;
    if (next->too_large)
      return FAIL(WEFT_ERROR_UNSUPPORTED, "the matrix is too large for the %s layout",
                  weft_layout_name(next->layout));
    if (options->gather) next->gather = options->gather;
    list->plans[list->count++] = *next;
    if (next->layout != WEFT_LAYOUT_SEGMENTS) continue;
    if (next->segments.padding + next->segments.block_padding >
        0) { /* unpadded, they are always small enough */
      next->segments.padding = next->segments.block_padding = 0;
      list->plans[list->count++] = *next;
    }
    break;
  }
  return list->count
             ? WEFT_OK
             : FAIL(WEFT_ERROR_UNSUPPORTED, "a GPU has no %s layout", weft_layout_name(options->layout));
}

void plan_explain(const plan_list *list, int chosen, const weft_matrix_options *options, char *text,
                  size_t size) {
  static const char *const reasons[] = {
      [WEFT_LAYOUT_PANELS] = "x is read from shared memory, a panel of columns at a time",
      [WEFT_LAYOUT_DIAGONALS] = "the entries lie on a few diagonals",
      [WEFT_LAYOUT_TILES] = "the columns are scattered, and sorting them saves reads of x"};
  const plan *in_use = &list->plans[chosen], *general = &list->plans[list->count - 1];
  if (options->layout)
    (void)snprintf(text, size, "the options force it");
  else if (in_use->layout != WEFT_LAYOUT_SEGMENTS)
    (void)snprintf(text, size, "%s: an estimated %.1f times as fast as segments", reasons[in_use->layout],
                   general->microseconds / in_use->microseconds);
  else if (list->plans[0].layout != WEFT_LAYOUT_SEGMENTS)
    (void)snprintf(text, size, "%s would take too much memory", weft_layout_name(list->plans[0].layout));
  else
    (void)snprintf(text, size, "no other layout is estimated to be faster");
}
