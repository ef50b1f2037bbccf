/* Encodes segments, and panels, which are segments of a matrix cut by columns. kernels/layouts/segments.h
 * draws them.
 */
#include "modules/segments.h"
#include "cuda/layouts/encoder.h"
#include "cuda/layouts/launches.h"
#include "modules/segments_encode.h"

#define KERNEL_ENTRY(codec, form, grain, run)                                                                \
  [CODEC_##codec][INDEX_##form][GRAIN_##grain == GRAIN_coarse][(run)-1] =                                    \
      "segments_" #codec "_" #form "_" #grain "_" #run,
static const char *const kernels[CODEC_COUNT][INDEX_local + 1][2][LONGEST_RUN] = {
    SEGMENT_KERNELS(KERNEL_ENTRY)};

/* What is encoded, and where its products go. */
typedef struct {
  csr_view csr;
  const int32_t *row_list;
  int panels, panel_width; /* the width is 0 unless x is read from shared memory */
  launch_output output;
} segment_source;

#define RUN_WARPS(e, name, view, warps)                                                                      \
  RUN_THREADS((e)->engine, &segments_encode_module, name, view, (warps)*WARP)

static weft_status read_counts(encoder *e, const segments_encoding *view, segment_counts *counts) {
  return cuda_engine_read(e->engine, counts, view->counts, sizeof *counts);
}

/* The groups of one block, when `groups` are spread evenly over the multiprocessors. */
static int block_groups(const encoder *e, int64_t groups) {
  const segment_schedule *chosen = &e->plan->segments.schedule;
  const int64_t multiprocessors = e->matrix->gpu->limits.multiprocessors;
  const int64_t blocks_each =
      chosen->turns ? divide_up(groups, multiprocessors * chosen->warps * chosen->turns) : 1;
  return (int)divide_up(groups, multiprocessors * blocks_each);
}

static weft_status place_rows(encoder *e, segments_encoding *view, int whole_groups) {
  view->whole_groups = whole_groups;
  TRY(cuda_engine_fill(e->engine, view->counts, 0, sizeof *view->counts));
  TRY(RUN_WARPS(e, "place_rows", *view, view->chunks));
  return scan_counts(e->engine, view->chunk_groups, view->chunks, &view->groups);
}

/* As far as the plan allows padding, rows are kept within a group, or else within a block. */
static weft_status place(encoder *e, segments_encoding *view) {
  const segment_plan *chosen = &e->plan->segments;
  segment_counts counts;
  TRY(BORROW(e->engine, view->counts, 1));
  TRY(BORROW(e->engine, view->chunk_groups, view->chunks + 1));
  TRY(borrow_indices(e->engine, view->csr.rows, 2 * (view->csr.nnz + CHUNK_ROWS), &view->starts));
  TRY(place_rows(e, view, 0));
  const double tight = (double)view->groups;
  if (chosen->padding > 0) {
    TRY(place_rows(e, view, 1));
    TRY(read_counts(e, view, &counts));
    if (!counts.crossing_rows && (double)view->groups <= tight * (1 + chosen->padding)) return WEFT_OK;
  }
  if (chosen->block_padding > 0) {
    const int64_t most = (int64_t)(tight * (1 + chosen->block_padding));
    TRY(place_rows(e, view, block_groups(e, most)));
    if (view->groups <= most) return WEFT_OK;
  }
  return view->whole_groups ? place_rows(e, view, 0) : WEFT_OK;
}

static weft_status fill_slots(encoder *e, segments_encoding *view, segment_counts *counts) {
  const int64_t lanes = view->groups * WARP;
  TRY(borrow_indices(e->engine, lanes * view->slots, e->found->csr.nnz, &view->sources));
  TRY(read_counts(e, view, counts));
  if (counts->empty_rows) TRY(KEEP(e, view->empties, lanes));
  TRY(KEEP(e, view->marks, lanes));
  TRY(KEEP(e, view->units, view->groups));
  TRY(KEEP(e, view->used_slots, view->groups));
  if (view->form == INDEX_local) TRY(KEEP(e, view->panel_groups, view->chunks / view->panel_chunks + 1));
  TRY(RUN_WARPS(e, "fill_slots", *view, view->groups));
  if (view->form == INDEX_paged) TRY(RUN_WARPS(e, "count_spills", *view, view->groups));
  return read_counts(e, view, counts);
}

static weft_status write_indices(encoder *e, segments_encoding *view, int64_t spilled) {
  const int64_t group_slots = (int64_t)view->slots * WARP;
  if (view->form == INDEX_paged && view->run == 1 &&
      (double)spilled > e->plan->segments.spills * (double)view->groups)
    view->form = INDEX_full;
  TRY(encoder_keep(e, (size_t)(view->groups * group_slots) * index_bytes(view->form), &view->indices));
  if (view->form == INDEX_paged) {
    TRY(KEEP(e, view->pages, view->groups * GROUP_PAGES));
    if (spilled) TRY(encoder_keep(e, (size_t)(spilled * group_slots) * sizeof(uint16_t), &view->spills));
  }
  return RUN_WARPS(e, "write_indices", *view, view->groups);
}

static launch_shape shape_of(const encoder *e, const segments_view *view) {
  const segment_schedule *chosen = &e->plan->segments.schedule;
  const int warps = view->block_groups < chosen->warps ? view->block_groups : chosen->warps;
  const int panel = view->panel_width < view->cols ? view->panel_width : view->cols;
  return (launch_shape){.blocks = divide_up(view->rows.count, view->block_groups),
                        .threads = warps * WARP,
                        .shared_bytes =
                            (size_t)(warps * view->most_rows + panel) * weft_type_size(e->matrix->type)};
}

static weft_status plan_relay(encoder *e, segments_view *view) {
  const int64_t blocks = divide_up(view->rows.count, view->block_groups);
  relay_planning planning = {.rows = view->rows, .block_units = view->block_groups};
  TRY(KEEP(e, planning.links, blocks));
  TRY(cuda_engine_fill(e->engine, planning.links, 0, (size_t)blocks * sizeof *planning.links));
  view->links = planning.links;
  e->matrix->alternates = false;
  e->matrix->zeroed_bytes = (size_t)blocks * relay_post_bytes(e->found->profile.value_bytes);
  return RUN_WARPS(e, "link_blocks", planning, (int64_t)view->rows.count);
}

static weft_status add_launches(encoder *e, segments_view view, const char *name, launch_output output,
                                bool crossing, segments_shape held) {
  if (crossing && e->plan->segments.schedule.relay) TRY(plan_relay(e, &view));
  view.finalized = crossing && !view.links;
  TRY(encoder_add_launch(e, (launch_recipe){.module = &segments_modules[e->matrix->type],
                                            .kernel = name,
                                            .shape = shape_of(e, &view),
                                            .output = output,
                                            .reads_x = true,
                                            .holds = WEFT_LAYOUT_SEGMENTS,
                                            .segments = held,
                                            .view.segments = view,
                                            .view_bytes = sizeof view}));
  if (!view.finalized) return WEFT_OK;
  e->matrix->partial_count = 2 * (int64_t)view.rows.count;
  return encoder_add_launch(e, finalize_launch(e->matrix, &view.rows, output));
}

static weft_status encode_source(encoder *e, const segment_source *source) {
  const matrix_profile *profile = &e->found->profile;
  const segment_plan *chosen = &e->plan->segments;
  segments_encoding built = {.csr = source->csr,
                             .panel_rows = source->csr.rows / source->panels,
                             .slots = lane_slots(chosen->grain, profile->value_bytes),
                             .run = chosen->run,
                             .panel_width = source->panel_width,
                             .form = source->panel_width  ? INDEX_local
                                     : chosen->spills < 0 ? INDEX_full
                                                          : INDEX_paged};
  segment_counts counts;
  value_store values;
  built.panel_chunks = divide_up(built.panel_rows, CHUNK_ROWS);
  built.chunks = built.panel_chunks * source->panels;
  TRY(place(e, &built));
  TRY(fill_slots(e, &built, &counts));
  TRY(write_indices(e, &built, counts.spilled_groups));
  TRY(encoder_store_values(e, built.sources, built.groups * WARP, built.slots, built.run, &values));

  const segments_view view = {
      .rows = {.units = built.units, .row_list = source->row_list, .count = (int32_t)built.groups},
      .indices = built.indices,
      .spills = built.spills,
      .pages = built.pages,
      .marks = built.marks,
      .empties = built.empties,
      .values = values,
      .panel_groups = built.panel_groups,
      .panels = source->panels,
      .panel_width = source->panel_width,
      .cols = (int32_t)profile->cols,
      .most_rows = counts.most_rows,
      .block_groups = built.whole_groups > 1 ? built.whole_groups : block_groups(e, built.groups)};
  TRY(add_launches(
      e, view, kernels[profile->codec][built.form][chosen->grain == GRAIN_coarse][built.run - 1],
      source->output, counts.crossing_rows,
      (segments_shape){built.form, built.slots, built.run, (int32_t)built.panel_rows, built.used_slots}));
  e->facts->groups += built.groups;
  if (e->plan->layout == WEFT_LAYOUT_DIAGONALS) return WEFT_OK;
  e->facts->values_per_thread = built.slots * built.run;
  encoder_describe(e, ", %d-bit indices", 8 * index_bytes(built.form));
  if (built.run > 1) encoder_describe(e, " for runs of %d", built.run);
  if (!counts.crossing_rows) encoder_describe(e, ", whole rows");
  return WEFT_OK;
}

weft_status encode_remainder(encoder *e, csr_view entries) {
  const int64_t warps = entries.rows / WARP + 1;
  row_listing listing = {.csr = entries};
  TRY(BORROW(e->engine, listing.counts, warps + 1));
  TRY(RUN_WARPS(e, "count_filled_rows", listing, warps));
  TRY(scan_counts(e->engine, listing.counts, warps, &entries.rows));
  TRY(KEEP(e, listing.list, entries.rows));
  TRY(borrow_indices(e->engine, entries.rows + 1, entries.nnz, &listing.offsets));
  TRY(RUN_WARPS(e, "list_filled_rows", listing, warps));
  entries.offsets = listing.offsets;
  return encode_source(
      e,
      &(segment_source){.csr = entries, .row_list = listing.list, .panels = 1, .output = LAUNCH_ADDS_TO_Y});
}

weft_status encode_segments(encoder *e) {
  if (!e->plan->segments.lists_rows)
    return encode_source(e, &(segment_source){.csr = e->found->csr, .panels = 1});
  TRY(encoder_add_launch(e, scale_launch(e->matrix)));
  encoder_describe(e, ", listed rows");
  return encode_remainder(e, e->found->csr);
}

weft_status encode_panels(encoder *e) {
  const csr_view *whole = &e->found->csr;
  const int width = e->plan->panel_width, panels = (int)divide_up(whole->cols, width);
  panel_cutting cutting = {.whole = *whole, .cut = *whole, .panel_width = width};
  encoder_describe(e, ", %d panel%s", panels, panels > 1 ? "s" : "");
  if (panels == 1)
    return encode_source(e, &(segment_source){.csr = *whole, .panels = 1, .panel_width = width});

  cutting.cut.rows = e->matrix->sum_count = whole->rows * panels;
  TRY(sort_positions(e->engine, whole->columns, whole->nnz, (unsigned)width, panels, &cutting.cut.order));
  TRY(borrow_indices(e->engine, cutting.cut.rows + 1, whole->nnz, &cutting.cut.offsets));
  TRY(RUN_THREADS(e->engine, &segments_encode_module, "cut_panels", cutting, cutting.cut.rows + 1));
  TRY(encode_source(
      e, &(segment_source){
             .csr = cutting.cut, .panels = panels, .panel_width = width, .output = LAUNCH_WRITES_SUMS}));
  return encoder_add_launch(e, combine_launch(e->matrix, panels));
}
