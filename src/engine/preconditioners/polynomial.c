#include "preconditioners/polynomial.h"

#include "base/memory.h"
#include "matrix/operator.h"
#include "matrix/sorted.h"
#include "preconditioners/nodes.h"
#include "preconditioners/smoother.h"

/* With an odd number of steps the operator is definite even if an eigenvalue lies above the estimate. */
enum { DEFAULT_DEGREE = 3 };

/* Block Jacobi is one step of weight 1, which needs no matrix. */
typedef struct {
  smoother smoother;
  array_store *store;
} parts;

typedef struct {
  weft_operator common;
  parts now;
  int block_size, degree; /* that is 0 for block Jacobi */
} polynomial;

static void free_parts(parts *self) {
  if (self->smoother.a) counted_release(&self->smoother.a->owners);
  store_release(self->store);
}

static weft_status apply_in(const weft_operator *common, weft_engine *engine, const void *x, void *y,
                            char *scratch) {
  const parts *now = &((const polynomial *)common)->now;
  return smooth(engine, &now->smoother, (smoothing){.b = (void *)x, .x = y, .r = scratch, .from_zero = true});
}

static weft_status prepare(const weft_operator *common, weft_engine *engine) {
  return matrix_prepare(engine, ((const polynomial *)common)->now.smoother.a);
}

static weft_status make_parts(weft_engine *engine, const polynomial *self, const csr_matrix *a, parts *made,
                              int64_t *singular_row) {
  smoother *s = &made->smoother;
  s->inverse = (block_inverse){.rows = a->rows, .type = a->type};
  TRY(find_node_size(engine, a, self->block_size, &s->inverse.size));
  TRY(store_create(engine, &made->store));
  TRY(store_take(engine, made->store, block_inverse_bytes(&s->inverse), &s->inverse.entries));
  TRY(blocks_invert(engine, a, (block_limits){0}, &s->inverse, singular_row));
  smoother_weigh_evenly(s, 1, 1);
  if (!self->degree) return WEFT_OK;
  TRY(matrix_of_copy(engine, a, a->type, &s->a));
  TRY(smoother_estimate(engine, s));
  smoother_weigh_as_chebyshev(s, self->degree, 1.0 / (3 * self->degree * self->degree));
  return WEFT_OK;
}

/* On failure the old parts stay. */
static weft_status update(weft_operator *common, weft_engine *engine, const weft_operator *a) {
  polynomial *self = (polynomial *)common;
  csr_matrix csr = {0};
  parts made = {0};
  int64_t singular_row = -1;
  weft_status status =
      operator_entries(engine, a, self->degree ? "Chebyshev" : "block Jacobi", a->type, &csr);
  if (status == WEFT_OK) status = make_parts(engine, self, &csr, &made, &singular_row);
  csr_drop(engine, &csr);
  free_parts(status == WEFT_OK ? &self->now : &made);
  TRY(status);
  const int64_t steps = made.smoother.steps;
  self->now = made;
  common->singular_row = singular_row;
  common->work = (steps - 1) * a->work + steps * (2 + made.smoother.inverse.size) * a->rows;
  common->launches = 2 * steps - 1;
  common->scratch_bytes = steps > 1 ? a->rows * (int64_t)weft_type_size(a->type) : 0;
  return WEFT_OK;
}

static void describe(const weft_operator *common, weft_solver_facts *facts) {
  const parts *now = &((const polynomial *)common)->now;
  facts->block_size = now->smoother.inverse.size;
  facts->bytes = now->store->kept.bytes + (now->smoother.a ? now->smoother.a->facts.bytes : 0);
}

static void destroy(counted *owners) {
  free_parts(&((polynomial *)owners)->now);
  free(owners);
}

weft_status polynomial_create(weft_engine *engine, const weft_operator *a, const weft_solver_options *options,
                              weft_operator **made) {
  static const operator_table table = {
      .apply_in = apply_in, .prepare = prepare, .update = update, .describe = describe};
  polynomial *self = NULL;
  TRY(ALLOCATE(self, 1));
  *self = (polynomial){.common = preconditioner_of(a, &table, destroy), .block_size = options->block_size};
  if (options->preconditioner == WEFT_PRECONDITIONER_CHEBYSHEV)
    self->degree = options->degree ? options->degree : DEFAULT_DEGREE;
  const weft_status status = update(&self->common, engine, a);
  if (status == WEFT_OK)
    *made = &self->common;
  else
    destroy(&self->common.owners);
  return status;
}
