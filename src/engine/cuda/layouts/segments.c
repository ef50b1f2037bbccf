/* Segments, the general layout. */
#include "cuda/layouts/segments.h"

#include <math.h>

#include "modules/segments.h"
#include "modules/segments_encode.h"

#define KERNEL_ENTRY(codec, form, grain, run)                                                                \
  [CODEC_##codec][INDEX_##form][GRAIN_##grain == GRAIN_coarse][(run)-1] =                                    \
      "segments_" #codec "_" #form "_" #grain "_" #run,
static const char *const kernels[CODEC_COUNT][INDEX_local + 1][2][LONGEST_RUN] = {
    SEGMENT_KERNELS(KERNEL_ENTRY)};

int shared_room(const planner *p) {
  return p->limits->shared_per_block - DICTIONARY_ENTRIES * p->value_bytes;
}

int warp_stage(const planner *p) { return lane_slots(GRAIN_coarse, p->value_bytes) * WARP * p->value_bytes; }

int warps_within(const planner *p, double wanted, double room) {
  return (int)fmin(wanted, room / warp_stage(p));
}

/* Of a full index, above its low half. */
static int high_bytes(int64_t cols) { return cols > 1 << 24 ? 2 : 1; }

static segment_schedule schedule_for(const planner *p, weft_gather gather, double bytes) {
  const bool many = p->share > MANY_ENTRIES;
  const segment_schedule whole_shares = {.warps = SEGMENT_THREADS / WARP};
  if (p->scattered_nearby) return whole_shares;
  /* A texture, and many writes to y, do best when the whole device moves through the matrix together. */
  if (p->small || gather == WEFT_GATHER_TEXTURE || p->rows * p->value_bytes > HEAVY_Y_SHARE * bytes)
    return (segment_schedule){.warps = (int)SMALL_WARPS, .turns = 1};
  /* Long rows make some groups dearer than others, so blocks are many; but each is long enough to reuse x,
   * unless it is the L2 cache that is short of room for x. */
  if (many && p->matrix->longest_row > GRAIN_coarse * WARP)
    return p->x_bytes > L2_KEEPS * p->limits->l2_bytes
               ? (segment_schedule){.warps = (int)FAR_WARPS, .turns = 1}
               : (segment_schedule){.warps = whole_shares.warps, .turns = (int)LONG_ROW_TURNS};
  /* Large values keep a warp waiting long enough that starting a block for it costs nothing, unless its
   * reads of x count on the L1 cache. */
  if (many && p->stored_bytes >= (int)sizeof(double) && p->matrix->sectors < SCATTERED &&
      p->matrix->lines < SHARED_LINES)
    return (segment_schedule){.warps = (int)SMALL_WARPS, .turns = (int)BRIEF_TURNS};
  return whole_shares;
}

static plan estimate(const planner *p, const plan *general) {
  (void)general;
  const matrix_profile *m = p->matrix;
  const int run = m->codec == CODEC_plain ? m->run : 1;
  const double index_cost =
      m->sectors < SCATTERED ? PAGED_INDEX_BYTES : LOCAL_INDEX_BYTES + high_bytes(m->cols);
  const double matrix_bytes = p->nnz * (p->stored_bytes + index_cost / run),
               bytes = matrix_bytes + p->vector_bytes;
  const double sectors =
      sectors_among(p, p->scattered_nearby ? fmin(p->share, NEARBY_SEGMENT_ENTRIES) : SEGMENT_ENTRIES);
  const double memory = bytes / p->bytes_a_cycle,
               l2 = SEGMENT_GATHER_COST * gather_cycles(p, sectors) + SEGMENT_CYCLES_A_BYTE * bytes;
  const double slot_cycles = SEGMENT_CYCLES_A_SLOT * (p->value_bytes == sizeof(float) ? SINGLE_SLOT_COST : 1);
  const double issue =
      SEGMENT_CYCLES_A_ROW * p->rows + (slot_cycles / run + SEGMENT_CYCLES_A_LINE * m->lines) * p->nnz;
  const bool crossing = m->longest_row > GRAIN_coarse * WARP,
             lists_rows = (double)m->empty_rows > p->nnz / ENTRIES_AN_EMPTY_ROW;
  plan made = start_plan(p, matrix_bytes);
  made.microseconds =
      microseconds(p,
                   overlapped(made.streaming * memory, l2, crossing ? CROSSING_COST * issue : issue) +
                       lists_rows * p->rows * p->value_bytes * LISTING_CYCLES_A_BYTE,
                   SEGMENT_LAUNCHES + crossing + lists_rows);

  /* Plain loads are faster where a kernel gains by starting early, and where memory is the limit. */
  const bool misses_x = !p->scattered_nearby && TEXTURE_L2_SHARE * l2 > memory;
  if (!p->small && (misses_x || (issue > memory && p->value_bytes >= (int)sizeof(double))))
    made.gather = WEFT_GATHER_TEXTURE;
  const double whole_padding = p->small                                             ? SMALL_PADDING
                               : matrix_bytes > HUGE_L2_SIZES * p->limits->l2_bytes ? HUGE_PADDING
                                                                                    : WHOLE_ROW_PADDING;
  made.segments = (segment_plan){
      .grain = run > 1 || (p->small && p->nnz < VERY_SHORT_ROW * p->rows) ? GRAIN_fine : GRAIN_coarse,
      .run = run,
      .padding = crossing ? 0 : whole_padding,
      .lists_rows = lists_rows,
      .schedule = schedule_for(p, made.gather, bytes)};
  made.segments.schedule.warps = warps_within(p, made.segments.schedule.warps, shared_room(p));
  return made;
}

/* Unpadded, segments are always small enough. */
static bool economise(plan *made) {
  const bool padded = made->segments.padding > 0;
  made->segments.padding = 0;
  return padded;
}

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

static weft_status place_rows(encoder *e, segments_encoding *view, bool whole_rows) {
  view->whole_rows = whole_rows;
  TRY(cuda_engine_fill(e->engine, view->counts, 0, sizeof *view->counts));
  TRY(RUN_WARPS(e, "place_rows", *view, view->chunks));
  return scan_counts(e->engine, view->chunk_groups, view->chunks, &view->groups);
}

/* As far as the plan allows padding, rows are kept within a group. */
static weft_status place(encoder *e, segments_encoding *view) {
  const segment_plan *chosen = &e->plan->segments;
  segment_counts counts;
  TRY(BORROW(e->engine, view->counts, 1));
  TRY(BORROW(e->engine, view->chunk_groups, view->chunks + 1));
  TRY(borrow_indices(e->engine, view->csr.rows, 2 * (view->csr.nnz + CHUNK_ROWS), &view->starts));
  if (chosen->padding > 0) {
    TRY(place_rows(e, view, false));
    const double tight = (double)view->groups;
    TRY(place_rows(e, view, true));
    TRY(read_counts(e, view, &counts));
    if (!counts.crossing_rows && (double)view->groups <= tight * (1 + chosen->padding)) return WEFT_OK;
  }
  return place_rows(e, view, false);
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

static weft_status spread_groups(encoder *e, segments_encoding *view) {
  const int64_t group_slots = (int64_t)view->slots * WARP;
  if (view->form != INDEX_local ||
      (double)view->csr.nnz < SPREAD_ROW_GROUPS * (double)(view->csr.rows * group_slots))
    return WEFT_OK;
  TRY(KEEP(e, view->moves, view->groups * group_slots));
  return RUN_WARPS(e, "spread_groups", *view, view->groups);
}

static weft_status write_indices(encoder *e, segments_encoding *view, int64_t spilled) {
  const int64_t group_slots = (int64_t)view->slots * WARP;
  if (view->form == INDEX_paged && view->run == 1 && (double)spilled > SPILLS_ALLOWED * (double)view->groups)
    view->form = INDEX_full;
  const int64_t shares = view->form == INDEX_full ? view->groups : spilled;
  TRY(encoder_keep(e, (size_t)(view->groups * group_slots) * sizeof(uint16_t), &view->indices));
  if (view->form == INDEX_paged) TRY(KEEP(e, view->pages, view->groups * GROUP_PAGES));
  for (int byte = 0; shares && byte < high_bytes(view->csr.cols); byte++)
    TRY(encoder_keep(e, (size_t)(shares * group_slots), &view->highs[byte]));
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

static weft_status add_launches(encoder *e, stored_segments stored, const char *name,
                                const segment_source *source, bool crossing) {
  segments_view *view = &stored.view;
  view->finalized = crossing;
  const decoding_recipe decoding = {.module = &segments_encode_module,
                                    .kernel = "decode_segments",
                                    .counter = "count_segments",
                                    .counted = view->rows.count,
                                    .places = source->csr.nnz,
                                    .threads = (int64_t)view->rows.count * WARP,
                                    .by_rows = source->panels == 1,
                                    .values = view->values.data};
  TRY(encoder_add_launch(e, WITH_VIEW(stored, .module = &segments_modules[e->matrix->type], .kernel = name,
                                      .shape = shape_of(e, view), .output = source->output, .reads_x = true,
                                      .view_bytes = sizeof *view, .decoding = decoding)));
  if (!view->finalized) return WEFT_OK;
  e->matrix->partial_count = 2 * (int64_t)view->rows.count;
  return encoder_add_launch(e, finalize_launch(e->matrix, &view->rows, source->output));
}

weft_status encode_segment_source(encoder *e, const segment_source *source) {
  const matrix_profile *profile = &e->found->profile;
  const segment_plan *chosen = &e->plan->segments;
  segments_encoding built = {.csr = source->csr,
                             .panel_rows = source->csr.rows / source->panels,
                             .slots = lane_slots(chosen->grain, profile->value_bytes),
                             .run = chosen->run,
                             .panel_width = source->panel_width,
                             .form = source->panel_width ? INDEX_local : INDEX_paged};
  segment_counts counts;
  value_store values;
  built.panel_chunks = divide_up(built.panel_rows, CHUNK_ROWS);
  built.chunks = built.panel_chunks * source->panels;
  TRY(place(e, &built));
  TRY(fill_slots(e, &built, &counts));
  TRY(spread_groups(e, &built));
  TRY(write_indices(e, &built, counts.spilled_groups));
  TRY(encoder_store_values(e, built.sources, built.groups * WARP, built.slots, built.run, &values));

  const segments_view view = {
      .rows = {.units = built.units, .row_list = source->row_list, .count = (int32_t)built.groups},
      .indices = built.indices,
      .highs = {built.highs[0], built.highs[1]},
      .pages = built.pages,
      .marks = built.marks,
      .empties = built.empties,
      .values = values,
      .panel_groups = built.panel_groups,
      .panels = source->panels,
      .panel_width = source->panel_width,
      .cols = (int32_t)profile->cols,
      .most_rows = counts.most_rows,
      .block_groups = block_groups(e, built.groups)};
  const segments_shape shape = {built.form,       built.slots, built.run, (int32_t)built.panel_rows,
                                built.used_slots, built.moves};
  TRY(add_launches(e, (stored_segments){view, shape},
                   kernels[profile->codec][built.form][chosen->grain == GRAIN_coarse][built.run - 1], source,
                   counts.crossing_rows));
  e->facts->groups += built.groups;
  if (source->is_part) return WEFT_OK;
  e->facts->values_per_thread = built.slots * built.run;
  encoder_describe(e, ", %d-bit indices",
                   16 + (built.form == INDEX_full ? 8 * high_bytes(profile->cols) : 0));
  if (built.run > 1) encoder_describe(e, " for runs of %d", built.run);
  if (built.moves) encoder_describe(e, ", spread over banks");
  if (!counts.crossing_rows) encoder_describe(e, ", whole rows");
  return WEFT_OK;
}

weft_status encode_remainder(encoder *e, csr_matrix entries, bool is_part) {
  const int64_t warps = entries.rows / WARP + 1;
  row_listing listing = {.csr = entries};
  TRY(BORROW(e->engine, listing.counts, warps + 1));
  TRY(RUN_WARPS(e, "count_filled_rows", listing, warps));
  TRY(scan_counts(e->engine, listing.counts, warps, &entries.rows));
  TRY(KEEP(e, listing.list, entries.rows));
  TRY(borrow_indices(e->engine, entries.rows + 1, entries.nnz, &listing.offsets));
  TRY(RUN_WARPS(e, "list_filled_rows", listing, warps));
  entries.offsets = listing.offsets;
  return encode_segment_source(e, &(segment_source){.csr = entries,
                                                    .row_list = listing.list,
                                                    .panels = 1,
                                                    .output = LAUNCH_ADDS_TO_Y,
                                                    .is_part = is_part});
}

static weft_status encode(encoder *e) {
  e->matrix->keeps_order = true;
  if (!e->plan->segments.lists_rows)
    return encode_segment_source(e, &(segment_source){.csr = e->found->csr, .panels = 1});
  TRY(encoder_add_launch(e, scale_launch(e->matrix)));
  encoder_describe(e, ", listed rows");
  return encode_remainder(e, e->found->csr, false);
}

const cuda_layout segments_layout = {.id = WEFT_LAYOUT_SEGMENTS,
                                     .estimate = estimate,
                                     .economise = economise,
                                     .encode = encode,
                                     .multiply = launch_in_order};
