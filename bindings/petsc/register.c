/* What -dll_append calls. */
#include "aijweft.h"

WEFT_API PetscErrorCode PetscDLLibraryRegister_weft_petsc(void) {
  PetscCall(engine_initialize());
  PetscCall(aij_register());
  PetscCall(register_types());
  PetscCall(grid_register());
  return register_preconditioner();
}
