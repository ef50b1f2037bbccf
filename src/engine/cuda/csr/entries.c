#include "cuda/csr/entries.h"

#include "cpu/csr/check.h"
#include "cuda/csr/scan.h"
#include "cuda/layouts/survey.h"
#include "cuda/staging.h"
#include "modules/decode.h"
#include "modules/entries.h"

csr_view csr_shape(int64_t rows, int64_t cols, int64_t nnz, weft_type type) {
  const precision *p = precision_of(type);
  return (csr_view){.rows = rows,
                    .cols = cols,
                    .nnz = nnz,
                    .offsets.is_64 = nnz > INT32_MAX,
                    .parts = p->parts,
                    .part_bytes = (int)p->size / p->parts};
}

static weft_status borrow_values(cuda_engine *engine, int64_t count, int size, const void **values) {
  return cuda_engine_borrow(engine, (size_t)(count * size), (void **)values);
}

weft_status borrow_csr(cuda_engine *engine, csr_view *csr) {
  TRY(cuda_engine_borrow(engine, indices_bytes(&csr->offsets, csr->rows + 1), &csr->offsets.data));
  TRY(cuda_engine_borrow(engine, indices_bytes(&csr->columns, csr->nnz), &csr->columns.data));
  return borrow_values(engine, csr->nnz, csr->parts * csr->part_bytes, &csr->values);
}

input_matrix input_of_view(const csr_view *csr, weft_type type) {
  return input_csr(&(weft_csr){.rows = csr->rows,
                               .cols = csr->cols,
                               .nnz = csr->nnz,
                               .row_offsets = csr->offsets.data,
                               .columns = csr->columns.data,
                               .values = csr->values,
                               .offset_type = csr->offsets.is_64 ? WEFT_I64 : WEFT_I32,
                               .column_type = WEFT_I32,
                               .value_type = type});
}

value_source source_of(const input_matrix *input, const void *values) {
  const csr_view shape = csr_shape(0, 0, 0, input->type);
  return (value_source){.values = values,
                        .count = input->nnz,
                        .parts = shape.parts,
                        .part_bytes = shape.part_bytes,
                        .mirror_flips = mirror_flips(input->symmetry)};
}

weft_status borrow_ones(cuda_engine *engine, const input_matrix *input, const void **values) {
  entry_gathering ones = {.list.values = source_of(input, NULL),
                          .csr = csr_shape(0, 0, input->nnz, input->type)};
  TRY(borrow_values(engine, input->nnz, (int)weft_type_size(input->type), &ones.csr.values));
  *values = ones.csr.values;
  return RUN_THREADS(engine, &entries_module, "gather_entries", ones, input->nnz);
}

static weft_status borrow_list(cuda_engine *engine, entry_list *list) {
  TRY(BORROW(engine, list->index[AXIS_ROW], list->length));
  return BORROW(engine, list->index[AXIS_COLUMN], list->length);
}

/* Sorts stably by one more key, which is at most `largest`. */
static weft_status sort_by(cuda_engine *engine, int32_t *keys, int64_t largest, entry_gathering *sorting) {
  return sort_positions(engine, (index_array){.data = keys}, sorting->list.length, 1, largest + 1,
                        &sorting->order);
}

static weft_status sort_along(cuda_engine *engine, int axis, entry_gathering *sorting) {
  return sort_by(engine, sorting->list.index[axis], sorting->list.size[axis], sorting);
}

static weft_status gather(cuda_engine *engine, const entry_gathering *sorted) {
  TRY(RUN_THREADS(engine, &entries_module, "gather_offsets", *sorted, sorted->csr.rows + 1));
  return RUN_THREADS(engine, &entries_module, "gather_entries", *sorted, sorted->csr.nnz);
}

/* The offsets have passed. */
static weft_status list_input(cuda_engine *engine, const input_matrix *input, entry_listing *listing,
                              listing_counts *counts) {
  for (int axis = 0; axis < AXES; axis++) {
    listing->list.size[axis] = (int32_t)input->size[axis];
    listing->compressed[axis] = input->along[axis].compressed;
    if (!listing->compressed[axis]) TRY(stage_indices(engine, input, axis, &listing->input[axis]));
  }
  TRY(stage_array(engine, "values", input->values, (size_t)input->nnz * weft_type_size(input->type),
                  &listing->list.values.values));
  TRY(borrow_list(engine, &listing->list));
  TRY(BORROW(engine, listing->counts, 1));
  TRY(cuda_engine_fill(engine, listing->counts, 0, sizeof *counts));
  TRY(RUN_THREADS(engine, &entries_module, "list_entries", *listing, input->nnz));
  TRY(cuda_engine_read(engine, counts, listing->counts, sizeof *counts));
  for (int axis = 0; axis < AXES; axis++)
    TRY(report_bad_index(engine, input, axis, &listing->input[axis], counts->bad_index[axis]));
  if (!counts->on_side[0] || !counts->on_side[1]) return WEFT_OK;
  return fault_both_triangles((int64_t)~counts->on_side[0], (int64_t)~counts->on_side[1]);
}

weft_status arrange_input(cuda_engine *engine, const input_matrix *input, bool with_origins,
                          arranged_csr *result, bool *was_sorted) {
  const int64_t length = input->symmetry ? 2 * input->nnz : input->nnz;
  entry_listing listing = {.list = {.length = length, .values = source_of(input, NULL)}};
  listing_counts counts;
  for (int axis = 0; axis < AXES; axis++)
    if (input->along[axis].compressed) TRY(check_offsets(engine, input, axis, &listing.input[axis]));
  *result =
      (arranged_csr){.csr = csr_shape(input->size[AXIS_ROW], input->size[AXIS_COLUMN], length, input->type)};
  TRY(borrow_csr(engine, &result->csr));
  if (with_origins) TRY(borrow_indices(engine, length, length, &result->origins));

  const int mark = engine->borrowed_count;
  TRY(list_input(engine, input, &listing, &counts));
  result->csr.nnz -= (int64_t)counts.on_diagonal;
  entry_gathering sorting = {.list = listing.list, .csr = result->csr, .origins = result->origins};
  *was_sorted = !counts.unsorted && !input->symmetry;
  if (!*was_sorted) {
    if (!input->along[AXIS_COLUMN].compressed || input->symmetry)
      TRY(sort_along(engine, AXIS_COLUMN, &sorting));
    TRY(sort_along(engine, AXIS_ROW, &sorting));
  }
  TRY(gather(engine, &sorting));
  cuda_engine_give_back(engine, mark);
  return WEFT_OK;
}

/* What decodes one of a matrix's launches: a kernel's name, or NULL if the launch holds no entries. */
static const char *plan_decoding(const cuda_matrix *matrix, const launch_recipe *launch, decoding *plan) {
  const value_store *values = NULL;
  const char *name = NULL;
  *plan = (decoding){.codec = matrix->codec, .shape = launch->segments};
  switch (launch->holds) {
  case WEFT_LAYOUT_SEGMENTS:
    name = "decode_segments";
    plan->view.segments = launch->view.segments;
    plan->count = (int64_t)launch->view.segments.rows.count * WARP * plan->shape.slots * plan->shape.run;
    values = &launch->view.segments.values;
    break;
  case WEFT_LAYOUT_TILES:
    name = "decode_tiles";
    plan->view.tiles = launch->view.tiles;
    plan->count = launch->tile_groups * TILE_GROUP;
    values = &launch->view.tiles.values;
    break;
  case WEFT_LAYOUT_DIAGONALS:
    name = "decode_diagonals";
    plan->view.diagonals = launch->view.diagonals;
    plan->count = matrix->rows * launch->view.diagonals.set.count;
    values = &launch->view.diagonals.values;
    break;
  default: return NULL;
  }
  for (int i = 0; i < matrix->map_count; i++)
    if (matrix->maps[i].stored == values->data) plan->origins = matrix->maps[i].origins;
  return name;
}

static weft_status decode(cuda_engine *engine, const cuda_matrix *matrix, entry_list *list) {
  decoding plans[MOST_LAUNCHES];
  const char *names[MOST_LAUNCHES];
  *list = (entry_list){.size = {(int32_t)matrix->rows, (int32_t)matrix->cols}, .values = matrix->source};
  for (int i = 0; i < matrix->launch_count; i++) {
    names[i] = plan_decoding(matrix, &matrix->launches[i], &plans[i]);
    plans[i].first = list->length;
    list->length += plans[i].count;
  }
  list->values.count = list->length;
  TRY(borrow_list(engine, list));
  TRY(borrow_values(engine, list->length, (int)weft_type_size(matrix->type), &list->values.values));
  if (matrix->launches[0].holds == WEFT_LAYOUT_TILES) TRY(BORROW(engine, list->ties, list->length));
  if (matrix->map_count) TRY(borrow_indices(engine, list->length, 2 * matrix->source.count, &list->origins));
  for (int i = 0; i < matrix->launch_count; i++) {
    plans[i].list = *list;
    if (names[i]) TRY(RUN_THREADS(engine, &decode_module, names[i], plans[i], plans[i].count));
  }
  return WEFT_OK;
}

weft_status arrange_decoded(cuda_engine *engine, const cuda_matrix *original, matrix_variant variant,
                            bool sorted, const arranged_csr *result) {
  const int mark = engine->borrowed_count;
  entry_gathering sorting = {.row_axis = variant.transposed, .csr = result->csr, .origins = result->origins};
  TRY(decode(engine, original, &sorting.list));
  sorting.list.values.flips = variant.conjugated ? FLIP_IMAGINARY : 0;
  if (sorting.list.ties) TRY(sort_by(engine, sorting.list.ties, MOST_ACCUMULATORS, &sorting));
  if (!original->keeps_order || (sorted && !variant.transposed))
    TRY(sort_along(engine, !sorting.row_axis, &sorting));
  TRY(sort_along(engine, sorting.row_axis, &sorting));
  TRY(gather(engine, &sorting));
  cuda_engine_give_back(engine, mark);
  return WEFT_OK;
}

weft_status refresh_values(cuda_engine *engine, const cuda_matrix *matrix, const void *values) {
  for (int i = 0; i < matrix->map_count; i++) {
    const update_map *map = &matrix->maps[i];
    value_refresh refresh = {
        .map = *map, .values = matrix->source, .plane_length = map->length / map->planes};
    refresh.values.values = values;
    while (map->planes << (refresh.stretch_bits + 1) <= BLOCK_REFRESHES) refresh.stretch_bits++;
    TRY(RUN(engine, &entries_module, "refresh_values", refresh,
            .blocks = divide_up(refresh.plane_length, 1 << refresh.stretch_bits),
            .threads = ENCODER_THREADS));
  }
  return WEFT_OK;
}

weft_status load_refresh(void) {
  kernel loaded;
  TRY(kernel_load(&entries_module, "refresh_values", &loaded));
  return kernel_load(&entries_module, "fence", &loaded);
}

weft_status fence_values(cuda_engine *engine) {
  const int nothing = 0;
  return RUN(engine, &entries_module, "fence", nothing, .blocks = 1, .threads = WARP);
}
