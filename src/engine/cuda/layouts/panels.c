/* Panels: segments of a matrix that is cut by columns, so that x is read from shared memory. */
#include <math.h>

#include "cuda/layouts/segments.h"
#include "modules/segments_encode.h"

static plan estimate(const planner *p, const plan *general) {
  (void)general;
  const int warps = warps_within(p, (double)SEGMENT_THREADS / WARP, PANEL_STAGE_SHARE * shared_room(p));
  const int widest =
      (int)fmin(WIDEST_PANEL, (shared_room(p) - warps * warp_stage(p)) / (double)p->value_bytes);
  const int width = p->matrix->cols <= widest ? widest : (int)(PANEL_WIDTH_SHARE * widest) / WARP * WARP;
  const double panels = ceil((double)p->matrix->cols / width), panel_rows = panels * p->rows;
  const double slots = p->nnz + fmax(panel_rows - p->nnz, panels * (double)p->matrix->empty_rows);
  const double matrix_bytes = slots * (p->stored_bytes + LOCAL_INDEX_BYTES);
  const double cycles =
      fmax((matrix_bytes + p->vector_bytes) / p->bytes_a_cycle,
           (PANEL_CYCLES_A_SLOT + PANEL_CONFLICT_CYCLES * pow(p->warp_neighbours, 4)) * slots);
  plan made = start_plan(p, matrix_bytes);
  made.microseconds =
      panels > 1
          ? microseconds(p, cycles + PANEL_CYCLES_A_SUM * panel_rows + PANEL_CYCLES_AN_X_BYTE * p->x_bytes,
                         PANELS_LAUNCHES)
          : microseconds(p, cycles + PANEL_CYCLES_A_ROW * p->rows, ONE_PANEL_LAUNCHES);
  made.too_large = panel_rows > WEFT_MAX_DIMENSION;
  made.panel_width = width;
  made.segments = (segment_plan){.grain = GRAIN_coarse,
                                 .run = 1,
                                 .padding = p->matrix->longest_row > WARP ? 0 : WHOLE_ROW_PADDING,
                                 .schedule.warps = warps};
  return made;
}

static weft_status encode(encoder *e) {
  const csr_matrix *whole = &e->found->csr;
  const int width = e->plan->panel_width, panels = (int)divide_up(whole->cols, width);
  panel_cutting cutting = {.whole = *whole, .cut = *whole, .panel_width = width};
  encoder_describe(e, ", %d panel%s", panels, panels > 1 ? "s" : "");
  e->matrix->keeps_order = panels == 1;
  if (panels == 1)
    return encode_segment_source(e, &(segment_source){.csr = *whole, .panels = 1, .panel_width = width});

  cutting.cut.rows = e->matrix->sum_count = whole->rows * panels;
  TRY(sort_positions(e->engine, whole->columns, whole->nnz, (unsigned)width, panels, &cutting.cut.order));
  TRY(borrow_indices(e->engine, cutting.cut.rows + 1, whole->nnz, &cutting.cut.offsets));
  TRY(RUN_THREADS(e->engine, &segments_encode_module, "cut_panels", cutting, cutting.cut.rows + 1));
  TRY(encode_segment_source(
      e, &(segment_source){
             .csr = cutting.cut, .panels = panels, .panel_width = width, .output = LAUNCH_WRITES_SUMS}));
  return encoder_add_launch(e, combine_launch(e->matrix, panels));
}

const cuda_layout panels_layout = {.id = WEFT_LAYOUT_PANELS,
                                   .reason = "x is read from shared memory, a panel of columns at a time",
                                   .estimate = estimate,
                                   .encode = encode,
                                   .multiply = launch_in_order};
