/* Jacobi's inverse diagonal, which is taken from a passing CSR copy of the matrix on the engine's device. */
#include "base/memory.h"
#include "solvers/solver.h"

/* The pass counts the zeros as a norm's squares, so a norm above zero means that there is one. */
static weft_status invert(solving *s, const csr_copy *csr, bool *has_zero) {
  solver_pass pass = pass_of(s, PASS_INVERT_DIAGONAL, NORM_SUMS);
  round_state state;
  pass.matrix = csr->view;
  TRY(queue_pass(s, pass));
  TRY(read_norm(s, &state));
  *has_zero = state.residual > 0;
  return WEFT_OK;
}

static weft_status take_diagonal(solving *s, bool *has_zero) {
  csr_copy csr = {0};
  weft_status status = csr_copy_make(s, &csr);
  if (status == WEFT_OK) status = invert(s, &csr, has_zero);
  csr_copy_free(&csr);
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
