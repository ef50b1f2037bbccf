#include "solvers/solver.h"

weft_status jacobi_refresh(solving *s) {
  (void)s;
  return FAIL(WEFT_ERROR_UNSUPPORTED, "Jacobi needs the matrix's diagonal, which cannot be read back");
}
