#include "cuda/csr/entries.h"

#include "base/input_faults.h"
#include "cuda/csr/check.h"
#include "cuda/csr/owner.h"
#include "cuda/csr/scan.h"
#include "cuda/staging.h"
#include "modules/entries.h"

static weft_status gather_entries(cuda_engine *engine, const entry_gathering *sorted) {
  return RUN_THREADS(engine, &entries_module, "gather_entries", *sorted,
                     divide_up(sorted->csr.nnz, GATHERED_EACH));
}

weft_status stage_source(cuda_engine *engine, value_source *source) {
  return stage_array(engine, "values", source->values, source_bytes(source), &source->values);
}

weft_status stage_values(cuda_engine *engine, const input_matrix *input, void **values) {
  entry_gathering written = {.list.values = source_of(input),
                             .csr = csr_shape(0, 0, input->nnz, input->type)};
  TRY(stage_source(engine, &written.list.values));
  *values = (void *)written.list.values.values;
  if ((input->values && !input->half) || !input->nnz) return WEFT_OK;
  TRY(cuda_engine_borrow(engine, (size_t)input->nnz * weft_type_size(input->type), values));
  written.csr.values = *values;
  return gather_entries(engine, &written);
}

weft_status borrow_list(cuda_engine *engine, entry_list *list) {
  TRY(BORROW(engine, list->index[AXIS_ROW], list->length));
  return BORROW(engine, list->index[AXIS_COLUMN], list->length);
}

weft_status sort_list_by(cuda_engine *engine, int32_t *keys, int64_t largest, entry_gathering *sorting) {
  return sort_positions(engine, (index_array){.data = keys}, sorting->list.length, 1, largest + 1,
                        &sorting->order);
}

weft_status sort_list_along(cuda_engine *engine, int axis, entry_gathering *sorting) {
  return sort_list_by(engine, sorting->list.index[axis], sorting->list.size[axis], sorting);
}

weft_status gather_offsets(cuda_engine *engine, const entry_gathering *sorted) {
  return RUN_THREADS(engine, &entries_module, "gather_offsets", *sorted, sorted->csr.rows + 1);
}

weft_status gather_list(cuda_engine *engine, const entry_gathering *sorted) {
  TRY(gather_offsets(engine, sorted));
  return gather_entries(engine, sorted);
}

weft_status order_by_mirrors(cuda_engine *engine, entry_gathering *sorting) {
  const entry_list *list = &sorting->list;
  entry_gathering rows = {.list = *list, .csr = {.rows = list->size[AXIS_ROW], .nnz = list->length}};
  entry_mirroring mirroring = {.list = *list};
  const int mark = engine->borrowed_count;
  unsigned fails = 0;
  TRY(borrow_indices(engine, rows.csr.rows + 1, list->length, &rows.csr.offsets));
  TRY(gather_offsets(engine, &rows));
  mirroring.offsets = rows.csr.offsets;
  TRY(borrow_indices(engine, list->length, list->length, &mirroring.order));
  TRY(BORROW(engine, mirroring.fails, 1));
  TRY(cuda_engine_fill(engine, mirroring.fails, 0, sizeof fails));
  TRY(RUN(engine, &entries_module, "find_mirrors", mirroring, .blocks = striding_blocks(engine, list->length),
          .threads = ENCODER_THREADS));
  TRY(cuda_engine_read(engine, &fails, mirroring.fails, sizeof fails));
  if (fails) {
    cuda_engine_give_back(engine, mark);
    return WEFT_OK;
  }
  sorting->order = mirroring.order;
  sorting->offsets = mirroring.offsets;
  return WEFT_OK;
}

/* The offsets have passed. */
static weft_status list_input(cuda_engine *engine, const input_matrix *input, entry_listing *listing,
                              listing_counts *counts) {
  for (int axis = 0; axis < AXES; axis++) {
    listing->list.size[axis] = (int32_t)input->size[axis];
    listing->compressed[axis] = input->along[axis].compressed;
    if (!listing->compressed[axis]) TRY(stage_indices(engine, input, axis, &listing->input[axis]));
  }
  TRY(stage_source(engine, &listing->list.values));
  TRY(borrow_list(engine, &listing->list));
  TRY(BORROW(engine, listing->counts, 1));
  TRY(cuda_engine_fill(engine, listing->counts, 0, sizeof *counts));
  TRY(RUN_THREADS(engine, &entries_module, "list_entries", *listing, divide_up(input->nnz, LISTED_EACH)));
  TRY(cuda_engine_read(engine, counts, listing->counts, sizeof *counts));
  for (int axis = 0; axis < AXES; axis++)
    TRY(report_bad_index(engine, input, axis, &listing->input[axis], counts->bad_index[axis]));
  if (!counts->on_side[0] || !counts->on_side[1]) return WEFT_OK;
  return fault_both_triangles((int64_t)~counts->on_side[0], (int64_t)~counts->on_side[1]);
}

weft_status sort_input(cuda_engine *engine, const input_matrix *original, matrix_variant variant,
                       bool with_origins, csr_matrix *sorted, bool *was_sorted) {
  const input_matrix input = variant.transposed ? input_transposed(*original) : *original;
  const int64_t length = input.symmetry ? 2 * input.nnz : input.nnz;
  entry_listing listing = {.list = {.length = length, .values = source_for(source_of(&input), variant)}};
  listing_counts counts;
  TRY(cuda_engine_refuse_capture(engine, "encode a matrix"));
  for (int axis = 0; axis < AXES; axis++)
    if (input.along[axis].compressed) TRY(stage_offsets(engine, &input, axis, &listing.input[axis]));
  *sorted = csr_shape(input.size[AXIS_ROW], input.size[AXIS_COLUMN], length, variant.type);
  TRY(allocate_csr(engine, with_origins ? length : -1, sorted));
  TRY(list_input(engine, &input, &listing, &counts));
  sorted->nnz -= (int64_t)counts.on_diagonal;
  entry_gathering sorting = {.list = listing.list, .csr = *sorted};
  *was_sorted = !counts.unsorted && !input.symmetry;
  if (!*was_sorted) {
    if (!input.along[AXIS_COLUMN].compressed || input.symmetry)
      TRY(sort_list_along(engine, AXIS_COLUMN, &sorting));
    TRY(sort_list_along(engine, AXIS_ROW, &sorting));
  }
  return gather_list(engine, &sorting);
}
