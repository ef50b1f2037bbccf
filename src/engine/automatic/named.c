#include "automatic/named.h"

#include "base/error.h"
#include "preconditioners/jacobi.h"
#include "preconditioners/multigrid/multigrid.h"
#include "preconditioners/polynomial.h"

weft_status named_preconditioner(weft_engine *engine, const weft_operator *a,
                                 const weft_solver_options *options, bool may_narrow, weft_operator **made) {
  const weft_preconditioner name = options->preconditioner;
  if (is_factorisation(name))
    return FAIL(WEFT_ERROR_UNSUPPORTED, "there are no incomplete factorisations yet");
  if (name == WEFT_PRECONDITIONER_AMG) return multigrid_create(engine, a, options, may_narrow, made);
  return name == WEFT_PRECONDITIONER_JACOBI ? jacobi_create(engine, a, false, made)
                                            : polynomial_create(engine, a, options, made);
}

void describe_preconditioner(const weft_operator *m, weft_preconditioner name, weft_solver_facts *facts) {
  if (m->table->describe) m->table->describe(m, facts);
  (void)name;
}
