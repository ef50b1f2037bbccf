/* What -dll_append calls. */
#include "aijweft.h"

WEFT_API PetscErrorCode PetscDLLibraryRegister_weft_petsc(void) {
  PetscCall(engine_initialize());
  PetscCall(register_types());
  PetscCall(register_preconditioner());
  PetscCall(by_name_register());
  return kaij_register();
}
