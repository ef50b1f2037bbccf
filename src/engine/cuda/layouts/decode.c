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
    TRY(BORROW(engine, plan.row_starts, matrix->rows + 1));
    TRY(cuda_engine_fill(engine, plan.row_starts, 0, (size_t)matrix->rows * sizeof *plan.row_starts));
    TRY(run(engine, launch, recipe->counter, plan));
    TRY(scan_counts(engine, plan.row_starts, matrix->rows, NULL));
  }
  return run(engine, launch, recipe->kernel, plan);
}

static weft_status list_entries(cuda_engine *engine, const cuda_matrix *matrix, bool with_origins,
                                int largest_tie, entry_list *list) {
  const launch_recipe *const end = matrix->launches + matrix->launch_count;
  const csr_matrix shape = csr_shape(0, 0, 0, matrix->type);
  *list = (entry_list){.size = {(int32_t)matrix->rows, (int32_t)matrix->cols},
                       .values = {.parts = shape.parts, .part_bytes = shape.part_bytes}};
  for (const launch_recipe *launch = matrix->launches; launch < end; launch++)
    list->length += launch->decoding.places;
  list->values.count = list->length;
  TRY(borrow_list(engine, list));
  TRY(cuda_engine_borrow(engine, (size_t)list->length * weft_type_size(matrix->type),
                         (void **)&list->values.values));
  if (largest_tie) TRY(BORROW(engine, list->ties, list->length));
  if (with_origins) TRY(borrow_indices(engine, list->length, 2 * matrix->source.count, &list->origins));
  decoding plan = {.list = *list, .codec = matrix->codec};
  for (const launch_recipe *launch = matrix->launches; launch < end; plan.first += launch++->decoding.places)
    if (launch->decoding.module) TRY(list_launch(engine, matrix, launch, plan));
  return WEFT_OK;
}

static weft_status decode(cuda_engine *engine, const cuda_matrix *matrix, matrix_variant variant,
                          row_order order, bool with_origins, csr_matrix *decoded) {
  const int64_t size[AXES] = {matrix->rows, matrix->cols};
  const int row_axis = variant.transposed, largest_tie = matrix->launches[0].decoding.largest_tie;
  TRY(cuda_engine_refuse_capture(engine, "write a matrix out"));
  entry_gathering sorting = {.row_axis = row_axis};
  TRY(list_entries(engine, matrix, with_origins, largest_tie, &sorting.list));
  sorting.list.values = source_for(sorting.list.values, variant);
  if (largest_tie) TRY(sort_list_by(engine, sorting.list.ties, largest_tie, &sorting));
  const bool by_rows =
      matrix->keeps_order || (matrix->launch_count == 1 && matrix->launches[0].decoding.by_rows);
  if (variant.transposed ? !by_rows : !matrix->keeps_order || order == ROWS_SORTED)
    TRY(sort_list_along(engine, !row_axis, &sorting));
  if (sorting.order.data || variant.transposed || !matrix->launches[0].decoding.counter)
    TRY(sort_list_along(engine, row_axis, &sorting));
  /* Only now, so that it takes the memory that the sorts gave back. */
  *decoded = csr_shape(size[row_axis], size[!row_axis], matrix->nnz, variant.type);
  TRY(allocate_csr(engine, with_origins ? 2 * matrix->source.count : -1, decoded));
  sorting.csr = *decoded;
  return gather_list(engine, &sorting);
}

weft_status cuda_decode(backend_engine *engine, const backend_matrix *matrix, matrix_variant variant,
                        row_order order, bool with_origins, csr_matrix *decoded) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self,
                         decode(self, (const cuda_matrix *)matrix, variant, order, with_origins, decoded));
}
