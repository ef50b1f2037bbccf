#include "cuda/layouts/decode.h"

#include "cuda/csr/entries.h"
#include "cuda/csr/owner.h"
#include "cuda/csr/scan.h"
#include "cuda/layouts/encoding.h"
#include "kernels/layouts/decode.h"

static weft_status run(cuda_engine *engine, const launch_recipe *launch, const char *name, decoding plan) {
  const decoding_recipe *recipe = &launch->decoding;
  call_stack stack;
  kernel loaded;
  stack.size = 0;
  CALL_STACK_PUSH(&stack, plan);
  call_stack_push(&stack, launch->view, recipe->view_bytes, __alignof__(plan));
  TRY(kernel_load(recipe->module, name, &loaded));
  return call_stack_launch(
      &stack, &loaded,
      &(launch_shape){.stream = engine->stream,
                      .blocks = divide_up(recipe->threads ? recipe->threads : plan.count, ENCODER_THREADS),
                      .threads = ENCODER_THREADS});
}

static weft_status list_launch(cuda_engine *engine, const cuda_matrix *matrix, const launch_recipe *launch,
                               decoding plan) {
  const decoding_recipe *recipe = &launch->decoding;
  plan.count = recipe->places;
  for (int i = 0; i < matrix->map_count && plan.list.origins.data; i++)
    if (matrix->maps[i].stored == recipe->values) plan.origins = matrix->maps[i].origins;
  if (recipe->counter) {
    TRY(BORROW(engine, plan.starts, recipe->counted + 1));
    TRY(cuda_engine_fill(engine, plan.starts, 0, (size_t)recipe->counted * sizeof *plan.starts));
    TRY(run(engine, launch, recipe->counter, plan));
    TRY(scan_counts(engine, plan.starts, recipe->counted, NULL));
  }
  return run(engine, launch, recipe->kernel, plan);
}

/* The one launch that holds entries, or NULL if several do. */
static const decoding_recipe *only_decoding(const cuda_matrix *matrix) {
  const decoding_recipe *found = NULL;
  for (const launch_recipe *launch = matrix->launches; launch < matrix->launches + matrix->launch_count;
       launch++) {
    if (!launch->decoding.module) continue;
    if (found) return NULL;
    found = &launch->decoding;
  }
  return found;
}

/* Without its arrays. */
static entry_list list_for(const cuda_matrix *matrix) {
  const csr_matrix shape = csr_shape(0, 0, 0, matrix->type);
  entry_list list = {.size = {(int32_t)matrix->rows, (int32_t)matrix->cols},
                     .values = {.parts = shape.parts, .part_bytes = shape.part_bytes}};
  for (int i = 0; i < matrix->launch_count; i++) list.length += matrix->launches[i].decoding.places;
  list.values.count = list.length;
  return list;
}

static weft_status list_entries(cuda_engine *engine, const cuda_matrix *matrix, const entry_list *list) {
  const launch_recipe *const end = matrix->launches + matrix->launch_count;
  decoding plan = {.list = *list, .codec = matrix->codec};
  for (const launch_recipe *launch = matrix->launches; launch < end; plan.first += launch++->decoding.places)
    if (launch->decoding.module) TRY(list_launch(engine, matrix, launch, plan));
  return WEFT_OK;
}

/* Entries that need no sorting and no conversion go straight to their places. */
static weft_status decode_directly(cuda_engine *engine, const cuda_matrix *matrix, int64_t last_origin,
                                   csr_matrix *decoded) {
  TRY(allocate_csr(engine, last_origin, decoded));
  entry_gathering listed = {.list = list_for(matrix), .csr = *decoded};
  TRY(BORROW(engine, listed.list.index[AXIS_ROW], listed.list.length));
  listed.list.index[AXIS_COLUMN] = decoded->columns.data;
  listed.list.values.values = decoded->values;
  listed.list.origins = decoded->origins;
  TRY(list_entries(engine, matrix, &listed.list));
  return gather_offsets(engine, &listed);
}

static weft_status decode(cuda_engine *engine, const cuda_matrix *matrix, matrix_variant variant,
                          row_order order, bool with_origins, csr_matrix *decoded) {
  const int64_t size[AXES] = {matrix->rows, matrix->cols},
                last_origin = with_origins ? 2 * matrix->source.count : -1;
  const decoding_recipe *only = only_decoding(matrix);
  const int row_axis = variant.transposed, largest_tie = only ? only->largest_tie : 0;
  const bool sorts_within =
      !only || !only->by_rows || (order == ROWS_SORTED && !variant.transposed && !matrix->sorted);
  const bool sorts_rows = sorts_within || variant.transposed;
  TRY(cuda_engine_refuse_capture(engine, "write a matrix out"));
  *decoded = csr_shape(size[row_axis], size[!row_axis], matrix->nnz, variant.type);
  if (!sorts_rows && !variant.conjugated && variant.type == matrix->type)
    return decode_directly(engine, matrix, last_origin, decoded);

  entry_gathering sorting = {.list = list_for(matrix), .row_axis = row_axis};
  entry_list *list = &sorting.list;
  TRY(borrow_list(engine, list));
  TRY(cuda_engine_borrow(engine, (size_t)list->length * weft_type_size(matrix->type),
                         (void **)&list->values.values));
  if (largest_tie) TRY(BORROW(engine, list->ties, list->length));
  if (with_origins) TRY(borrow_indices(engine, list->length, last_origin, &list->origins));
  TRY(list_entries(engine, matrix, list));
  list->values = source_for(list->values, variant);
  if (largest_tie) TRY(sort_list_by(engine, list->ties, largest_tie, &sorting));
  if (sorts_within) TRY(sort_list_along(engine, !row_axis, &sorting));
  if (variant.transposed && !sorts_within && matrix->sorted && matrix->rows == matrix->cols)
    TRY(order_by_mirrors(engine, &sorting));
  if (sorts_rows && !sorting.offsets.data) TRY(sort_list_along(engine, row_axis, &sorting));
  /* Only now, so that it takes the memory that the sorts gave back. */
  TRY(allocate_csr(engine, last_origin, decoded));
  sorting.csr = *decoded;
  return gather_list(engine, &sorting);
}

weft_status cuda_decode(backend_engine *engine, const backend_matrix *matrix, matrix_variant variant,
                        row_order order, bool with_origins, csr_matrix *decoded) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end_queued(
      self, decode(self, (const cuda_matrix *)matrix, variant, order, with_origins, decoded));
}
