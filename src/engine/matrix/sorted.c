#define SWEEP_PRECISIONS DOUBLE_ONLY
#include "sweeps/define.h"

typedef struct {
  sweep_frame frame;
  csr_matrix a;
  int64_t *unsorted;
  void *to;
  const void *from;
} arguments;

#ifdef PRECISION
SWEEP_FUNCTION void check_row(const arguments *v, int64_t row) {
  int32_t last = -1;
  bool rises = true;
  EACH_ENTRY (k, &v->a, row) {
    rises &= column_at(&v->a, k) > last;
    last = column_at(&v->a, k);
  }
  if (!rises) *v->unsorted = 1;
}

SWEEP_FUNCTION void narrow(const arguments *v, int64_t i) {
  ((float *)v->to)[i] = (float)((const double *)v->from)[i];
}
SWEEP_FUNCTION void widen(const arguments *v, int64_t i) {
  ((double *)v->to)[i] = ((const float *)v->from)[i];
}
#endif

ROW_SWEEP(sorted, sorted_check, check_row)
ROW_SWEEP(sorted, sorted_narrow, narrow)
ROW_SWEEP(sorted, sorted_widen, widen)

#ifndef PRECISION
#include "matrix/sorted.h"

static weft_status sorted_copy(weft_engine *engine, const csr_matrix *a, bool transposed, csr_matrix *copy) {
  const input_matrix input = input_of(a);
  bool was_sorted = false;
  return engine->device.table->csr.sort(engine->backend, &input,
                                        (matrix_variant){.type = a->type, .transposed = transposed}, false,
                                        copy, &was_sorted);
}

weft_status csr_transposed(weft_engine *engine, const csr_matrix *a, csr_matrix *transposed) {
  return sorted_copy(engine, a, true, transposed);
}

static weft_status sort_if_needed(arena *scratch, csr_matrix *a) {
  weft_engine *engine = scratch->engine;
  arguments v = {.a = *a};
  int64_t unsorted = 0;
  TRY(TAKE_FILLED(scratch, v.unsorted, 1, 0));
  TRY(sweep_rows(engine, &sorted_check, WEFT_F64, a->rows, &v.frame));
  TRY(engine_transfer(engine, &unsorted, v.unsorted, sizeof unsorted));
  if (!unsorted) return WEFT_OK;
  *a = (csr_matrix){0};
  const weft_status status = sorted_copy(engine, &v.a, false, a);
  csr_drop(engine, &v.a);
  return status == WEFT_OK ? engine->device.table->csr.merge(engine->backend, a, &(csr_matrix){0}) : status;
}

weft_status csr_make_sorted(weft_engine *engine, csr_matrix *a) {
  arena scratch;
  TRY(arena_open(engine, &scratch));
  return arena_close(&scratch, sort_if_needed(&scratch, a));
}

weft_status convert_values(weft_engine *engine, void *to, weft_type to_type, const void *from,
                           weft_type from_type, int64_t count) {
  arguments v = {.to = to, .from = from};
  if (to_type == from_type) return engine_copy(engine, to, from, (size_t)count * weft_type_size(to_type));
  return sweep_rows(engine, is_single_type(to_type) ? &sorted_narrow : &sorted_widen, WEFT_F64,
                    count * parts_of(to_type), &v.frame);
}

weft_status csr_with_pattern(weft_engine *engine, const csr_matrix *a, weft_type type, csr_matrix *copy) {
  *copy = csr_shape(a->rows, a->cols, a->nnz, type);
  copy->offsets.is_64 = a->offsets.is_64;
  TRY(csr_allocate(engine, copy));
  TRY(engine_copy(engine, copy->offsets.data, a->offsets.data, indices_bytes(&a->offsets, a->rows + 1)));
  return engine_copy(engine, copy->columns.data, a->columns.data, indices_bytes(&a->columns, a->nnz));
}

/* A second owner brings the new values, and leaves with the old. */
weft_status csr_convert(weft_engine *engine, csr_matrix *a, weft_type type) {
  if (a->type == type) return WEFT_OK;
  csr_matrix other = csr_shape(0, 0, a->nnz, type);
  weft_status status = csr_allocate(engine, &other);
  if (status == WEFT_OK) status = convert_values(engine, other.values, type, a->values, a->type, a->nnz);
  if (status == WEFT_OK) {
    void *const before = a->values;
    a->values = other.values;
    a->type = type;
    a->part_bytes = other.part_bytes;
    other.values = before;
  }
  csr_drop(engine, &other);
  return status;
}

weft_status operator_entries(weft_engine *engine, const weft_operator *a, const char *user, weft_type type,
                             csr_matrix *csr) {
  if (!a->table->entries)
    return FAIL(WEFT_ERROR_ARGUMENT, "%s needs a matrix, and this operator has no entries", user);
  TRY(a->table->entries(a, engine, csr));
  TRY(csr_convert(engine, csr, type));
  return csr_make_sorted(engine, csr);
}
#endif
