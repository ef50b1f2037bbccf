/* Jacobi's inverse diagonal, which is taken from a passing CSR copy of the matrix on the engine's device. */
#include "base/memory.h"
#include "solvers/solver.h"

/* The pass counts the zeros as a norm's squares, so a norm above zero means that there is one. */
static weft_status invert(solving *s, const weft_csr_arrays *csr, bool *has_zero) {
  solver_pass pass = pass_of(s, PASS_INVERT_DIAGONAL, NORM_SUMS);
  double norm = 0;
  pass.matrix = (pass_csr){s->solver->rows, csr->row_offsets, csr->columns, csr->values};
  TRY(weft_matrix_to_csr(s->engine, s->a, csr));
  TRY(queue_pass(s, pass));
  TRY(read_norm(s, &norm));
  *has_zero = norm > 0;
  return WEFT_OK;
}

static weft_status take_diagonal(solving *s, bool *has_zero) {
  weft_status status = WEFT_OK;
  const int64_t nnz = s->a->facts.nnz;
  weft_vector *offsets = NULL, *columns = NULL, *values = NULL;
  TRY_OR_DONE(weft_vector_create(s->engine, WEFT_I64, s->solver->rows + 1, NULL, &offsets));
  TRY_OR_DONE(weft_vector_create(s->engine, WEFT_I32, nnz, NULL, &columns));
  TRY_OR_DONE(weft_vector_create(s->engine, s->solver->type, nnz, NULL, &values));
  const weft_csr_arrays csr = {.row_offsets = weft_vector_data(offsets),
                               .columns = weft_vector_data(columns),
                               .values = weft_vector_data(values),
                               .capacity = nnz,
                               .offset_type = WEFT_I64};
  status = invert(s, &csr, has_zero);
done:
  weft_vector_destroy(offsets);
  weft_vector_destroy(columns);
  weft_vector_destroy(values);
  return status;
}

static weft_status find_zero(const solving *s) {
  weft_solver *solver = s->solver;
  const size_t size = weft_type_size(solver->type);
  char *inverse = memory_allocate((size_t)solver->rows, size);
  if (!inverse) return WEFT_ERROR_MEMORY;
  const weft_status status = copy_vector(s, inverse, solver->common.vectors.inverse_diagonal);
  for (int64_t row = 0; status == WEFT_OK && row < solver->rows && solver->zero_row < 0; row++)
    if (scalar_is_zero(solver->type, inverse + (size_t)row * size)) solver->zero_row = row;
  free(inverse);
  return status;
}

weft_status jacobi_refresh(solving *s) {
  bool has_zero = false;
  if (!s->solver->common.vectors.inverse_diagonal) return WEFT_OK;
  TRY(take_diagonal(s, &has_zero));
  s->solver->zero_row = -1;
  return has_zero ? find_zero(s) : WEFT_OK;
}
