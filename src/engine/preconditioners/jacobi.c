#include "sweeps/define.h"

typedef struct {
  sweep_frame frame;
  void *d, *y;
  const void *x;
  unsigned long long *first_zero;
} arguments;

#ifdef PRECISION
/* d = 1 / d. A zero stays zero. */
SWEEP_FUNCTION void invert(const arguments *v, int64_t row) {
  const number64 entry = element(v->d, row);
  if (magnitude(entry) == 0)
    keep_least(v->first_zero, (unsigned long long)row);
  else
    set_element(v->d, row, quotient(number_of(1, 0), entry));
}

/* y = d x */
SWEEP_FUNCTION void scale(const arguments *v, int64_t row) {
  set_element(v->y, row, times(element(v->d, row), element(v->x, row)));
}
#endif

ROW_SWEEP(jacobi, jacobi_invert, invert)
ROW_SWEEP(jacobi, jacobi_scale, scale)

#ifndef PRECISION
#include "preconditioners/jacobi.h"

#include "base/memory.h"
#include "matrix/diagonal.h"

typedef struct {
  weft_operator common;
  weft_vector *memory; /* the padded inverse diagonal, and then the first row with a zero */
} jacobi;

static weft_status apply(const weft_operator *self, weft_engine *engine, const weft_vector *x,
                         weft_vector *y) {
  arguments v = {.d = (void *)self->diagonal, .x = x->data, .y = y->data};
  return sweep_rows(engine, &jacobi_scale, self->type, self->rows, &v.frame);
}

static weft_status invert_diagonal(jacobi *self, weft_engine *engine, const csr_matrix *a) {
  char *d = self->memory->data;
  int64_t first_zero = -1;
  arguments v = {.d = d, .first_zero = (unsigned long long *)(d + padded_vector_bytes(a->rows, a->type))};
  TRY(engine_transfer(engine, v.first_zero, &first_zero, sizeof first_zero));
  weft_status status = csr_diagonal(engine, a, d);
  if (status == WEFT_OK) status = sweep_rows(engine, &jacobi_invert, a->type, a->rows, &v.frame);
  const weft_status waited =
      engine_transfer(engine, &self->common.singular_row, v.first_zero, sizeof first_zero);
  return status == WEFT_OK ? waited : status;
}

static weft_status update(weft_operator *self, weft_engine *engine, const weft_operator *a) {
  csr_matrix csr = {0};
  if (!a->table->entries)
    return FAIL(WEFT_ERROR_ARGUMENT, "Jacobi needs a matrix's diagonal, and this operator has no entries");
  weft_status status = a->table->entries(a, engine, &csr);
  if (status == WEFT_OK) status = invert_diagonal((jacobi *)self, engine, &csr);
  csr_free(&csr);
  return status;
}

static void destroy(counted *owners) {
  weft_vector_destroy(((jacobi *)owners)->memory);
  free(owners);
}

weft_status jacobi_create(weft_engine *engine, const weft_operator *a, weft_operator **made) {
  static const operator_table table = {.apply = apply, .update = update};
  const int64_t words = padded_vector_bytes(a->rows, a->type) / (int64_t)sizeof(int64_t) + 1;
  weft_status status = WEFT_OK;
  jacobi *self = NULL;
  TRY(ALLOCATE(self, 1));
  *self = (jacobi){.common = {.owners = {1, destroy},
                              .table = &table,
                              .device = a->device,
                              .rows = a->rows,
                              .cols = a->rows,
                              .type = a->type,
                              .work = a->rows,
                              .recordable = true}};
  TRY_OR_DONE(vector_create(engine, WEFT_I64, words, NULL, &self->memory));
  self->common.diagonal = self->memory->data;
  TRY_OR_DONE(update(&self->common, engine, a));
  *made = &self->common;
done:
  if (status != WEFT_OK) destroy(&self->common.owners);
  return status;
}
#endif
