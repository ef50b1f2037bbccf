/* Tiles. kernels/layouts/tiles.h draws them. */
#include "kernels/layouts/tiles.h"

#include <math.h>

#include "cuda/layouts/layout.h"
#include "modules/tiles.h"
#include "modules/tiles_encode.h"

#define KERNEL_ENTRY(codec) [CODEC_##codec] = "tiles_" #codec,
static const char *const kernels[CODEC_COUNT] = {CODECS(KERNEL_ENTRY)};

#define RUN_ENCODER(e, name, view, threads)                                                                  \
  RUN_THREADS((e)->engine, &tiles_encode_module, name, view, threads)

typedef struct {
  int accumulators, rounds;   /* the most in a tile, and its rounds */
  double waves, entries;      /* of tiles over the device, and of one */
  bool whole_rows, undivided; /* as tiles_encoding has them */
} tiling;

static double waves_for(const planner *p, double rows, int accumulators) {
  return fmax(1, ceil(rows / accumulators / p->limits->multiprocessors));
}

/* Undivided rows are written quickest, but the empty ones take room, and each further wave reads x again. */
static tiling tiling_for(const planner *p) {
  const double longest = (double)p->matrix->longest_row;
  tiling t = {.accumulators = (int)fmin(MOST_ACCUMULATORS,
                                        (p->limits->shared_per_block - TILE_L1_BYTES) / p->value_bytes)};
  t.waves = waves_for(p, p->rows - (double)p->matrix->empty_rows, t.accumulators);
  t.entries = fmax(1, p->nnz / t.waves / p->limits->multiprocessors);
  t.rounds = (int)fmin(MOST_ROUNDS, fmax(LEAST_ROUNDS, t.entries / ROUND_ENTRIES));
  const double spare_waves = p->x_bytes < L2_KEEPS * p->limits->l2_bytes;
  t.undivided = longest <= fmax(LEAST_ROUNDS, UNDIVIDED_FILL * t.rounds) &&
                waves_for(p, p->rows, t.accumulators) <= t.waves + spare_waves;
  t.whole_rows = t.undivided || longest <= fmin(t.accumulators, WHOLE_ROW_SHARE * t.entries);
  if (t.undivided)
    t.rounds =
        (int)fmin(MOST_ROUNDS,
                  fmax(t.rounds, fmin(t.entries / UNDIVIDED_ROUND_ENTRIES, UNDIVIDED_ROUNDS * p->mean_row)));
  return t;
}

static plan estimate(const planner *p, const plan *general) {
  (void)general;
  const tiling t = tiling_for(p);
  const double matrix_bytes = p->nnz * (p->stored_bytes + TILE_INDEX_BYTES) + !t.undivided * 4 * p->rows;
  /* The fewer entries a tile has for each sector of x, the less sorting them saves. */
  const double sectors = fmin(p->matrix->sectors, 1 / (1 + t.entries * SECTOR_BYTES / p->x_bytes));
  /* A row whose columns are close together is dealt out to rounds far from them, which fills few groups. */
  const double buckets = t.rounds * ceil((double)p->matrix->cols / (1 << WINDOW_BITS)) / t.entries;
  const double padded = 1 + BUCKET_PADDING * buckets * (1 - p->matrix->sectors);
  const double cycles = padded * (p->nnz * (TILE_CYCLES_AN_ENTRY + TILE_CYCLES_A_SECTOR * sectors) +
                                  TILE_CYCLES_A_BYTE * matrix_bytes) +
                        (t.undivided ? TILE_CYCLES_AN_UNDIVIDED_ROW : TILE_CYCLES_A_ROW) * p->rows +
                        WAVE_READS * (t.waves - 1) * p->x_bytes / p->bytes_a_cycle;
  /* Where only some rows are scattered, their tiles take as long as if all were. */
  const double uneven = 1 + UNEVEN_TILES * (1 - p->matrix->lines);
  plan made = start_plan(p, matrix_bytes);
  const double memory =
      TILE_MEMORY_COST * made.streaming * (matrix_bytes + p->vector_bytes) / p->bytes_a_cycle;
  if (p->x_bytes > L2_KEEPS * p->limits->l2_bytes) made.bytes_allowed = FAR_TILE_BYTES_ALLOWED;
  made.tile_accumulators = t.accumulators;
  made.microseconds = buckets < MOST_BUCKETS && p->matrix->sectors > LEAST_TILE_SECTORS
                          ? microseconds(p, fmax(uneven * cycles, memory),
                                         t.whole_rows ? TILE_LAUNCHES : FINALIZED_TILE_LAUNCHES)
                          : INFINITY;
  made.too_large =
      p->nnz > UINT32_MAX || 2 * p->nnz / t.rounds + p->rows - (double)p->matrix->empty_rows > INT32_MAX;
  return made;
}

static weft_status deal_rows(encoder *e, tiles_encoding *built) {
  const int64_t rows = built->csr.rows;
  int64_t accumulators = 0;
  TRY(BORROW(e->engine, built->row_counts, rows + 1));
  TRY(RUN_ENCODER(e, "count_accumulators", *built, rows));
  TRY(scan_counts(e->engine, built->row_counts, rows, &accumulators));
  built->accumulators = (int32_t)accumulators;
  if (built->undivided) return WEFT_OK;
  TRY(KEEP(e, built->row_accumulators, rows + 2));
  return RUN_ENCODER(e, "keep_accumulators", *built, rows + 2);
}

/* Cuts whole waves of tiles, as few as keep each within shared memory. */
static weft_status cut_tiles(encoder *e, tiles_encoding *built, int *largest) {
  const int64_t multiprocessors = e->matrix->gpu->limits.multiprocessors, room = e->plan->tile_accumulators;
  const int mark = e->engine->borrowed_count;
  int64_t waves = divide_up(built->accumulators, multiprocessors * room);
  for (;; waves = divide_up(waves * *largest, room)) {
    built->tiles = (int32_t)(waves * multiprocessors);
    TRY(BORROW(e->engine, built->starts, built->tiles + 1));
    TRY(BORROW(e->engine, built->units, built->tiles));
    TRY(BORROW(e->engine, built->largest, 1));
    TRY(cuda_engine_fill(e->engine, built->largest, 0, sizeof *largest));
    TRY(RUN_ENCODER(e, "cut_tiles", *built, built->tiles + 1));
    TRY(RUN_ENCODER(e, "link_tiles", *built, built->tiles));
    TRY(cuda_engine_read(e->engine, largest, built->largest, sizeof *largest));
    if (*largest <= room) break;
    cuda_engine_give_back(e->engine, mark);
  }
  const tiles_encoding borrowed = *built;
  TRY(KEEP(e, built->starts, built->tiles + 1));
  TRY(KEEP(e, built->units, built->tiles));
  TRY(cuda_engine_copy(e->engine, built->starts, borrowed.starts,
                       (built->tiles + 1) * sizeof *built->starts));
  return cuda_engine_copy(e->engine, built->units, borrowed.units, built->tiles * sizeof *built->units);
}

static weft_status fill_buckets(encoder *e, tiles_encoding *built, int64_t *groups) {
  const int64_t rounds = (int64_t)built->tiles * built->rounds, buckets = rounds * built->windows;
  TRY(BORROW(e->engine, built->bucket_entries, buckets));
  TRY(BORROW(e->engine, built->bucket_groups, buckets + 1));
  TRY(cuda_engine_fill(e->engine, built->bucket_entries, 0, buckets * sizeof *built->bucket_entries));
  TRY(RUN_ENCODER(e, "count_buckets", *built, built->accumulators));
  TRY(RUN_ENCODER(e, "size_buckets", *built, buckets));
  TRY(scan_counts(e->engine, built->bucket_groups, buckets, groups));

  const int64_t slots = *groups * TILE_GROUP;
  TRY(KEEP(e, built->headers, *groups));
  TRY(KEEP(e, built->indices, slots));
  TRY(borrow_indices(e->engine, slots, built->csr.nnz, &built->sources));
  TRY(cuda_engine_fill(e->engine, built->indices, UINT8_MAX, slots * sizeof *built->indices));
  TRY(cuda_engine_fill(e->engine, built->sources.data, UINT8_MAX, indices_bytes(&built->sources, slots)));
  TRY(RUN_ENCODER(e, "fill_buckets", *built, built->accumulators));
  TRY(RUN(e->engine, &tiles_encode_module, "finish_buckets", *built, .blocks = rounds,
          .threads = TILE_SORT_THREADS));
  if (e->found->profile.value_bytes == sizeof(float)) return WEFT_OK;
  return RUN_ENCODER(e, "spread_banks", *built, *groups * WARP);
}

static weft_status encode(encoder *e) {
  const matrix_profile *profile = &e->found->profile;
  const planner p = planner_for(profile, &e->matrix->gpu->limits);
  const tiling t = tiling_for(&p);
  tiles_encoding built = {.csr = e->found->csr,
                          .sorted = e->found->sorted,
                          .rounds = t.rounds,
                          .whole_rows = t.whole_rows,
                          .undivided = t.undivided,
                          .windows = (int32_t)divide_up(profile->cols, 1 << WINDOW_BITS)};
  value_store values;
  int64_t groups = 0;
  int largest = 0;
  TRY(deal_rows(e, &built));
  TRY(cut_tiles(e, &built, &largest));
  TRY(fill_buckets(e, &built, &groups));
  TRY(encoder_store_values(e, built.sources, groups * WARP, TILE_SLOTS, 1, &values));

  const tiles_view view = {.rows = {.units = built.units, .count = built.tiles},
                           .starts = built.starts,
                           .row_accumulators = built.row_accumulators,
                           .headers = built.headers,
                           .indices = built.indices,
                           .values = values,
                           .rounds = built.rounds,
                           .finalized = !t.whole_rows};
  const decoding_recipe decoding = {.module = &tiles_encode_module,
                                    .kernel = "decode_tiles",
                                    .places = groups * TILE_GROUP,
                                    .values = values.data,
                                    .largest_tie = e->found->distinct ? 0 : MOST_ACCUMULATORS};
  const launch_shape shape = {.blocks = built.tiles,
                              .threads = tile_threads(profile->value_bytes),
                              .shared_bytes = (size_t)largest * profile->value_bytes};
  TRY(encoder_add_launch(e, WITH_VIEW(view, .module = &tiles_modules[e->matrix->type],
                                      .kernel = kernels[profile->codec], .shape = shape, .reads_x = true,
                                      .decoding = decoding)));
  e->facts->groups = groups;
  e->facts->values_per_thread = TILE_SLOTS;
  encoder_describe(e, ", 32-bit indices, %d tiles of %d rounds, %s rows", built.tiles, built.rounds,
                   t.undivided    ? "undivided"
                   : t.whole_rows ? "whole"
                                  : "crossing");
  if (!view.finalized) return WEFT_OK;
  e->matrix->partial_count = 2 * (int64_t)built.tiles;
  return encoder_add_launch(e, finalize_launch(e->matrix, &view.rows, LAUNCH_WRITES_Y));
}

const cuda_layout tiles_layout = {.id = WEFT_LAYOUT_TILES,
                                  .reason = "the columns are scattered, and sorting them saves reads of x",
                                  .estimate = estimate,
                                  .encode = encode,
                                  .multiply = launch_in_order};
