#include "sweeps/define.h"

enum { ZERO, POSITIVE, NEGATIVE, KINDS };

typedef struct {
  sweep_frame frame;
  void *d, *y;
  const void *x;
  csr_matrix a;
  const void *diagonal;
  unsigned long long *first; /* row with a zero, a positive and a negative entry: the complements */
  int64_t mends;
} arguments;

#ifdef PRECISION
/* What elimination of its neighbours would leave in a row's empty diagonal, as in a saddle point; or else its
 * largest entry. */
SWEEP_FUNCTION double stand_in(const arguments *v, int64_t row) {
  double sum = 0, largest = 0;
  EACH_ENTRY (k, &v->a, row) {
    const double size = magnitude(element(v->a.values, k)),
                 other = magnitude(element(v->diagonal, column_at(&v->a, k)));
    if (other > 0) sum += size / other * size;
    largest = fmax(largest, size);
  }
  return sum > 0 ? sum : largest;
}

/* d = 1 / diagonal. Unless it is mended, a zero stays zero. */
SWEEP_FUNCTION void invert(const arguments *v, int64_t row) {
  number64 entry = element(v->diagonal, row);
  const bool is_zero = magnitude(entry) == 0;
  if (is_zero && v->mends) entry = number_of(stand_in(v, row), 0);
  const bool is_empty = magnitude(entry) == 0;
  if (!is_empty || !v->mends)
    keep_most(&v->first[is_zero ? ZERO : entry.re > 0 ? POSITIVE : NEGATIVE], ~(unsigned long long)row);
  set_element(v->d, row, is_empty ? entry : quotient(number_of(1, 0), entry));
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

#include "base/arena.h"
#include "base/memory.h"
#include "matrix/diagonal.h"

typedef struct {
  weft_operator common;
  array_store *store; /* of the padded inverse diagonal */
  bool mends, has_one_sign;
} jacobi;

static weft_status apply(const weft_operator *self, weft_engine *engine, const weft_vector *x,
                         weft_vector *y) {
  arguments v = {.d = (void *)self->diagonal, .x = x->data, .y = y->data};
  TRY(engine_keep(engine, &((const jacobi *)self)->store->owners));
  return sweep_rows(engine, &jacobi_scale, self->type, self->rows, &v.frame);
}

static weft_status invert_diagonal(arena *scratch, jacobi *self, const csr_matrix *a) {
  weft_engine *engine = scratch->engine;
  arguments v = {.d = (void *)self->common.diagonal, .a = *a, .mends = self->mends};
  int64_t first[KINDS];
  void *diagonal = NULL;
  TRY(arena_take(scratch, (size_t)a->rows * weft_type_size(a->type), &diagonal));
  TRY(TAKE_FILLED(scratch, v.first, KINDS, 0));
  TRY(csr_diagonal(engine, a, diagonal));
  v.diagonal = diagonal;
  TRY(sweep_rows(engine, &jacobi_invert, a->type, a->rows, &v.frame));
  TRY(engine_transfer(engine, first, v.first, sizeof first));
  self->common.singular_row = self->mends ? -1 : ~first[ZERO];
  self->has_one_sign = !first[ZERO] && !(first[POSITIVE] && first[NEGATIVE]);
  return WEFT_OK;
}

static weft_status update(weft_operator *self, weft_engine *engine, const weft_operator *a) {
  csr_matrix csr = {0};
  arena scratch;
  if (!a->table->entries)
    return FAIL(WEFT_ERROR_ARGUMENT, "Jacobi needs a matrix's diagonal, and this operator has no entries");
  TRY(arena_open(engine, &scratch));
  weft_status status = a->table->entries(a, engine, &csr);
  if (status == WEFT_OK) status = invert_diagonal(&scratch, (jacobi *)self, &csr);
  csr_drop(engine, &csr);
  return arena_close(&scratch, status);
}

static void describe(const weft_operator *self, weft_solver_facts *facts) {
  facts->block_size = 1;
  facts->bytes = ((const jacobi *)self)->store->kept.bytes;
}

static void destroy(counted *owners) {
  store_release(((jacobi *)owners)->store);
  free(owners);
}

bool jacobi_has_one_sign(const weft_operator *self) { return ((const jacobi *)self)->has_one_sign; }

weft_status jacobi_create(weft_engine *engine, const weft_operator *a, bool mends, weft_operator **made) {
  static const operator_table table = {.apply = apply, .update = update, .describe = describe};
  const size_t bytes = (size_t)padded_vector_bytes(a->rows, a->type);
  weft_status status = WEFT_OK;
  jacobi *self = NULL;
  void *d = NULL;
  TRY(ALLOCATE(self, 1));
  *self = (jacobi){.common = preconditioner_of(a, &table, destroy), .mends = mends};
  TRY_OR_DONE(store_create(engine, &self->store));
  TRY_OR_DONE(store_take(engine, self->store, bytes, &d));
  TRY_OR_DONE(engine_fill(engine, d, 0, bytes));
  self->common.diagonal = d;
  TRY_OR_DONE(update(&self->common, engine, a));
  *made = &self->common;
done:
  if (status != WEFT_OK) destroy(&self->common.owners);
  return status;
}
#endif
