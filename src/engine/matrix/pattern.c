#define SWEEP_PRECISIONS DOUBLE_ONLY
#include "sweeps/define.h"

typedef struct {
  sweep_frame frame;
  const int64_t *from;
  int32_t *to;
} arguments;

#ifdef PRECISION
SWEEP_FUNCTION void narrow(const arguments *v, int64_t i) { v->to[i] = (int32_t)v->from[i]; }
#endif

ROW_SWEEP(pattern, pattern_narrow, narrow)

#ifndef PRECISION
#include "matrix/pattern.h"

#include "base/error.h"

/* Destroying the wide one waits for the sweep. */
static weft_status narrow_array(weft_engine *engine, weft_vector **array) {
  weft_vector *wide = *array;
  TRY(vector_create(engine, WEFT_I32, wide->size, NULL, array));
  arguments v = {.from = (const int64_t *)wide->data, .to = (int32_t *)(*array)->data};
  const weft_status status = sweep_rows(engine, &pattern_narrow, WEFT_F64, wide->size, &v.frame);
  weft_vector_destroy(wide);
  return status;
}

weft_status pattern_keep(weft_engine *engine, const input_matrix *input, bool lasts, input_pattern *pattern) {
  pattern->input = *input;
  for (int axis = 0; axis < AXES; axis++) {
    index_list *list = &pattern->input.along[axis];
    weft_vector **array = &pattern->arrays[axis];
    const int64_t count = (int64_t)(input_bytes(input, axis) / weft_type_size(list->type));
    TRY(vector_create(engine, list->type, count, list->data, array));
    if (lasts && list->type == WEFT_I64 && (!list->compressed || input->nnz < INT32_MAX))
      TRY(narrow_array(engine, array));
    list->data = (*array)->data;
    list->type = (*array)->type;
  }
  return WEFT_OK;
}

int64_t pattern_size(const input_pattern *pattern) {
  return (int64_t)(input_bytes(&pattern->input, AXIS_ROW) + input_bytes(&pattern->input, AXIS_COLUMN));
}

void pattern_free(input_pattern *pattern) {
  for (int axis = 0; axis < AXES; axis++) weft_vector_destroy(pattern->arrays[axis]);
}
#endif
