#define SWEEP_PRECISIONS DOUBLE_ONLY
#include "base/half.h"
#include "sweeps/define.h"

typedef struct {
  sweep_frame frame;
  csr_matrix a;

  block_shape block;
  int32_t *index[AXES]; /* of each of the blocks' values */

  weft_type half;
  uint16_t *halves;

  int stretch;
  unsigned long long *differs;
} arguments;

#ifdef PRECISION
/* `a` has an entry for each block. A line is a row or a column of one, as its values lie. */
SWEEP_FUNCTION void list_line(const arguments *v, int64_t line) {
  const int across = v->block.column_major ? AXIS_COLUMN : AXIS_ROW, along = 1 - across;
  const int lines = v->block.size[across], length = v->block.size[along];
  const int64_t k = line / lines, row = row_of_entry(&v->a, k), column = column_at(&v->a, k);
  const int64_t first = (index_in(&v->a.origins, k) * lines + line % lines) * length;
  for (int i = 0; i < length; i++) {
    v->index[across][first + i] = (int32_t)((across == AXIS_ROW ? row : column) * lines + line % lines);
    v->index[along][first + i] = (int32_t)((along == AXIS_ROW ? row : column) * length + i);
  }
}

SWEEP_FUNCTION void halve(const arguments *v, int64_t k) {
  const float value = ((const float *)v->a.values)[k];
  v->halves[k] = to_half(v->half, value);
}

/* The nth of some duplicates is mirrored by the nth. */
SWEEP_FUNCTION bool is_mirrored(const csr_matrix *a, int64_t row, int64_t k) {
  const int64_t column = column_at(a, k);
  const int64_t nth = k > 0 && column_at(a, k - 1) == column ? k - first_from(a, row, column) : 0;
  const int64_t mirror = first_from(a, column, row) + nth;
  if (mirror >= row_start(a, column + 1) || column_at(a, mirror) != row) return false;
  const int words = a->parts * a->part_bytes / (int)sizeof(uint32_t);
  const uint32_t *values = (const uint32_t *)a->values;
  for (int i = 0; i < words; i++)
    if (values[k * words + i] != values[mirror * words + i]) return false;
  return true;
}

/* Most matrices differ at once, and the other stretches then leave. */
SWEEP_FUNCTION void compare_stretch(const arguments *v, int64_t stretch) {
  if (*(volatile unsigned long long *)v->differs) return;
  const int64_t first = stretch * v->stretch;
  for (int64_t k = first, row = row_of_entry(&v->a, k); k < first + v->stretch && k < v->a.nnz; k++) {
    if (row_start(&v->a, row + 1) <= k) row++;
    if (row_start(&v->a, row + 1) <= k) row = row_of_entry(&v->a, k);
    if (is_mirrored(&v->a, row, k)) continue;
    keep_most(v->differs, 1);
    return;
  }
}
#endif

ROW_SWEEP(forms, forms_list_blocks, list_line)
ROW_SWEEP(forms, forms_halve, halve)
ROW_SWEEP(forms, forms_compare, compare_stretch)

#ifndef PRECISION
#include "matrix/forms.h"

/* Blocks become COO in the order of their values, which are then read where they are. */
static weft_status sort_blocks(arena *scratch, const input_matrix *input, arguments *v, bool with_origins,
                               csr_matrix *sorted) {
  weft_engine *engine = scratch->engine;
  const csr_backend *table = &engine->device.table->csr;
  const int *size = input->block.size;
  input_matrix pattern = *input, entries = {.nnz = source_of(input).count,
                                            .values = input->values,
                                            .type = input->type,
                                            .half = input->half};
  bool was_sorted = false;
  pattern.block = (block_shape){0};
  pattern.values = NULL;
  pattern.type = WEFT_F32;
  const weft_status status = table->sort(engine->backend, &pattern, (matrix_variant){.type = pattern.type},
                                         true, &v->a, &was_sorted);
  if (status == WEFT_ERROR_ARGUMENT) return FAIL(status, "in the pattern of blocks, %s", weft_last_error());
  TRY(status);
  for (int axis = 0; axis < AXES; axis++) {
    TRY(TAKE(scratch, v->index[axis], entries.nnz));
    entries.size[axis] = input->size[axis] * size[axis];
    entries.along[axis] = (index_list){.name = "indices", .data = v->index[axis], .type = WEFT_I32};
  }
  TRY(sweep_rows(engine, &forms_list_blocks, WEFT_F64,
                 input->nnz * size[input->block.column_major ? AXIS_COLUMN : AXIS_ROW], &v->frame));
  return table->sort(engine->backend, &entries, (matrix_variant){.type = input->type}, with_origins, sorted,
                     &was_sorted);
}

weft_status csr_of_blocks(weft_engine *engine, const input_matrix *input, bool with_origins,
                          csr_matrix *sorted) {
  arguments v = {.block = input->block};
  arena scratch;
  TRY(arena_open(engine, &scratch));
  const weft_status status = arena_close(&scratch, sort_blocks(&scratch, input, &v, with_origins, sorted));
  csr_drop(engine, &v.a);
  return status;
}

static weft_status write_halves(arena *scratch, const csr_matrix *a, weft_type type, void *values) {
  arguments v = {.a = *a, .half = type};
  TRY(TAKE(scratch, v.halves, a->nnz));
  TRY(sweep_rows(scratch->engine, &forms_halve, WEFT_F64, a->nnz, &v.frame));
  return engine_transfer(scratch->engine, values, v.halves, (size_t)a->nnz * sizeof *v.halves);
}

weft_status csr_write_as(weft_engine *engine, const csr_matrix *a, weft_type type,
                         const weft_csr_arrays *arrays) {
  weft_csr_arrays rest = *arrays;
  if (is_half_type(type) && arrays->values) {
    arena scratch;
    TRY(arena_open(engine, &scratch));
    TRY(arena_close(&scratch, write_halves(&scratch, a, type, arrays->values)));
    rest.values = NULL;
  }
  return engine->device.table->csr.write(engine->backend, a, &rest);
}

weft_status csr_is_symmetric(arena *scratch, const csr_matrix *a, bool *is_symmetric) {
  weft_engine *engine = scratch->engine;
  if (engine->device.table->is_symmetric) return engine->device.table->is_symmetric(a, is_symmetric);
  arguments v = {.a = *a, .stretch = stretch_length(engine)};
  unsigned long long differs = 0;
  TRY(TAKE_FILLED(scratch, v.differs, 1, 0));
  TRY(sweep_rows(engine, &forms_compare, WEFT_F64, (a->nnz + v.stretch - 1) / v.stretch, &v.frame));
  TRY(engine_transfer(engine, &differs, v.differs, sizeof differs));
  *is_symmetric = !differs;
  return WEFT_OK;
}
#endif
