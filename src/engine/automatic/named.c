#include "automatic/named.h"

#include "factors/incomplete.h"
#include "preconditioners/jacobi.h"
#include "preconditioners/multigrid/multigrid.h"
#include "preconditioners/polynomial.h"

weft_status named_preconditioner(weft_engine *engine, const weft_operator *a,
                                 const weft_solver_options *options, bool may_narrow, weft_operator **made) {
  const weft_preconditioner name = options->preconditioner;
  const weft_incomplete_options how = {.kind = name == WEFT_PRECONDITIONER_IC ? WEFT_INCOMPLETE_CHOLESKY
                                                                              : WEFT_INCOMPLETE_LU,
                                       .level = options->fill};
  if (is_factorisation(name)) return incomplete_create(engine, a, &how, made);
  if (name == WEFT_PRECONDITIONER_AMG) return multigrid_create(engine, a, options, may_narrow, made);
  return name == WEFT_PRECONDITIONER_JACOBI ? jacobi_create(engine, a, false, made)
                                            : polynomial_create(engine, a, options, made);
}
