#define SWEEP_PRECISIONS DOUBLE_ONLY
#include "sweeps/define.h"

typedef struct {
  sweep_frame frame;
  csr_matrix from; /* of a conversion, only the offsets, whatever indices they are */
  index_array to;
  bool lists_rows;
  uint32_t *values;
} arguments;

#ifdef PRECISION
SWEEP_FUNCTION void convert(const arguments *v, int64_t i) {
  set_index(&v->to, i, v->lists_rows ? row_of_entry(&v->from, i) : index_in(&v->from.offsets, i));
}

SWEEP_FUNCTION void unsort(const arguments *v, int64_t k) {
  const int words = v->from.parts * v->from.part_bytes / (int)sizeof(uint32_t);
  for (int i = 0; i < words; i++)
    v->values[index_in(&v->from.origins, k) * words + i] = ((const uint32_t *)v->from.values)[k * words + i];
}
#endif

ROW_SWEEP(pattern, pattern_convert, convert)
ROW_SWEEP(pattern, pattern_unsort, unsort)

#ifndef PRECISION
#include "matrix/pattern.h"

#include "base/memory.h"

/* One axis's array in the engine's memory, less `base`. Destroy it even if this fails. */
static weft_status copy_indices(weft_engine *engine, const input_matrix *input, int axis, int base,
                                bool lists_rows, weft_type type, weft_vector **copy) {
  const index_list *list = &input->along[axis];
  const int64_t count = list->compressed ? input->size[axis] + 1 : input->nnz;
  TRY(vector_create(engine, list->type, count, list->data, copy));
  if (type == list->type && !base && !lists_rows) return WEFT_OK;
  weft_vector *given = *copy;
  TRY(vector_create(engine, type, lists_rows ? input->nnz : count, NULL, copy));
  arguments v = {.from = {.rows = input->size[axis], .offsets = {given->data, list->type == WEFT_I64, base}},
                 .to = {.data = (*copy)->data, .is_64 = type == WEFT_I64},
                 .lists_rows = lists_rows};
  const weft_status status = sweep_rows(engine, &pattern_convert, WEFT_F64, (*copy)->size, &v.frame);
  weft_vector_destroy(given); /* which waits for the sweep */
  return status;
}

weft_status pattern_keep(weft_engine *engine, const input_matrix *input, bool lasts, input_pattern *pattern) {
  weft_status status = WEFT_OK;
  pattern->input = *input;
  for (int axis = 0; axis < AXES; axis++) {
    index_list *list = &pattern->input.along[axis];
    if (lasts && (!list->compressed || input->nnz < INT32_MAX)) list->type = WEFT_I32;
    TRY_OR_DONE(copy_indices(engine, input, axis, 0, false, list->type, &pattern->arrays[axis]));
    list->data = pattern->arrays[axis]->data;
  }
done:
  if (status != WEFT_OK) pattern_free(pattern);
  return status;
}

int64_t pattern_size(const input_pattern *pattern) {
  return (int64_t)(input_bytes(&pattern->input, AXIS_ROW) + input_bytes(&pattern->input, AXIS_COLUMN));
}

void pattern_free(input_pattern *pattern) {
  for (int axis = 0; axis < AXES; axis++) {
    weft_vector_destroy(pattern->arrays[axis]);
    free(pattern->on_host[axis]);
  }
  *pattern = (input_pattern){0};
}

weft_status pattern_move_to_host(weft_engine *engine, input_pattern *pattern) {
  weft_status status = WEFT_OK;
  input_pattern moved = {.input = pattern->input};
  if (!pattern->arrays[AXIS_ROW] || engine->facts.device.kind == WEFT_DEVICE_CPU) return WEFT_OK;
  for (int axis = 0; axis < AXES && status == WEFT_OK; axis++) {
    const size_t bytes = input_bytes(&pattern->input, axis);
    moved.input.along[axis].data = moved.on_host[axis] = memory_allocate_large(bytes, 1);
    status = moved.on_host[axis]
                 ? engine_transfer(engine, moved.on_host[axis], pattern->arrays[axis]->data, bytes)
                 : WEFT_ERROR_MEMORY;
  }
  pattern_free(status == WEFT_OK ? pattern : &moved);
  if (status == WEFT_OK) *pattern = moved;
  return status;
}

weft_status pattern_fill(arena *scratch, const input_pattern *pattern, const csr_matrix *sorted,
                         csr_matrix *view) {
  weft_engine *engine = scratch->engine;
  input_matrix input = pattern->input;
  arguments v = {.from = *sorted};
  csr_matrix traced = {0};
  TRY(arena_take(scratch, (size_t)sorted->nnz * weft_type_size(sorted->type), (void **)&v.values));
  input.values = NULL;
  input.half = WEFT_TYPE_DEFAULT;
  weft_status status = engine->device.table->csr.sort(
      engine->backend, &input, (matrix_variant){.type = input.type}, true, &traced, &(bool){0});
  v.from.origins = traced.origins;
  if (status == WEFT_OK) status = sweep_rows(engine, &pattern_unsort, WEFT_F64, sorted->nnz, &v.frame);
  csr_drop(engine, &traced);
  input.values = v.values;
  *view = csr_of_input(&input);
  return status;
}

weft_status pattern_write(weft_engine *engine, const input_matrix *input, bool lists_rows, weft_type type,
                          void *const arrays[AXES]) {
  weft_status status = WEFT_OK;
  for (int axis = 0; axis < AXES && status == WEFT_OK; axis++) {
    weft_vector *copy = NULL;
    status = copy_indices(engine, input, axis, input->base,
                          lists_rows && axis == AXIS_ROW && input->along[axis].compressed, type, &copy);
    if (status == WEFT_OK)
      status = engine_transfer(engine, arrays[axis], copy->data, (size_t)copy->size * weft_type_size(type));
    weft_vector_destroy(copy);
  }
  return status;
}
#endif
