/* The cost model, and every tuned figure of the GPU layouts. */
#include "cuda/plan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/tiles.h"

typedef struct {
  const matrix_profile *matrix;
  const device_limits *limits;
} planner;

static int stored(const planner *p) { return stored_bytes(p->matrix->codec, p->matrix->value_bytes); }

static plan plan_segments(const planner *p) {
  const matrix_profile *m = p->matrix;
  const double bytes = (double)m->nnz * (stored(p) + 2) + (double)(m->rows + m->cols) * m->value_bytes;
  const bool small = m->nnz<p->limits->multiprocessors * 40000, streaming = bytes> 0.5 * p->limits->l2_bytes;
  const int run = m->codec == CODEC_plain ? m->run : 1;
  return (plan){.layout = WEFT_LAYOUT_SEGMENTS,
                .microseconds = 1,
                .gather = WEFT_GATHER_PLAIN,
                .streaming = streaming,
                .alternates = streaming,
                .segments = {.grain = small || run > 1 ? GRAIN_fine : GRAIN_coarse,
                             .run = run,
                             .padding = m->longest_row > 256 ? 0
                                        : small              ? 0.3
                                                             : 0.04,
                             .spills = 0.3,
                             .warps = small ? 16 : 8,
                             .relay = small,
                             .lists_rows = m->empty_rows > m->nnz / 8}};
}

static plan plan_panels(const planner *p) {
  plan made = plan_segments(p);
  const int size = p->matrix->value_bytes, stage = lane_slots(GRAIN_coarse, size) * WARP * size;
  int width = (p->limits->shared_per_block - 32 * stage - DICTIONARY_ENTRIES * size) / size / 32 * 32;
  if (width > 32736) width = 32736;
  made.layout = WEFT_LAYOUT_PANELS;
  made.panel_width = width;
  made.segments =
      (segment_plan){.grain = GRAIN_coarse, .run = 1, .padding = 0.04, .warps = 32, .resident = 1};
  return made;
}

static plan plan_diagonals(const planner *p) {
  plan made = plan_segments(p);
  made.layout = WEFT_LAYOUT_DIAGONALS;
  made.segments = (segment_plan){.grain = GRAIN_fine, .run = 1, .warps = 16, .relay = true};
  made.diagonal_threads = 256;
  return made;
}

static plan plan_tiles(const planner *p) {
  plan made = plan_segments(p);
  made.layout = WEFT_LAYOUT_TILES;
  made.rounds = (int)fmin(80, fmax(16, (double)p->matrix->nnz / p->limits->multiprocessors / 3800));
  made.tile_accumulators =
      (int)fmin(MOST_ACCUMULATORS, (p->limits->shared_per_block - 32768) / p->matrix->value_bytes);
  return made;
}

weft_status plan_matrix(const matrix_profile *profile, const device_limits *limits,
                        const weft_matrix_options *options, plan_list *list) {
  const planner p = {profile, limits};
  *list = (plan_list){.count = 1};
  switch (options->layout) {
  case WEFT_LAYOUT_AUTO:
  case WEFT_LAYOUT_SEGMENTS: list->plans[0] = plan_segments(&p); break;
  case WEFT_LAYOUT_PANELS: list->plans[0] = plan_panels(&p); break;
  case WEFT_LAYOUT_DIAGONALS: list->plans[0] = plan_diagonals(&p); break;
  case WEFT_LAYOUT_TILES: list->plans[0] = plan_tiles(&p); break;
  default: return FAIL(WEFT_ERROR_UNSUPPORTED, "a GPU has no %s layout", weft_layout_name(options->layout));
  }
  if (options->gather) list->plans[0].gather = options->gather;
  return WEFT_OK;
}

void plan_explain(const plan_list *list, int chosen, const weft_matrix_options *options, char *text,
                  size_t size) {
  (void)list, (void)chosen;
  (void)snprintf(text, size, options->layout ? "the options force it" : "it suits any matrix");
}
