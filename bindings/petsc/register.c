/* What -dll_append calls. */
#include "aijweft.h"

WEFT_API PetscErrorCode PetscDLLibraryRegister_weft_petsc(void) {
  PetscCall(engine_initialize());
  PetscCall(register_types());
  PetscCall(register_preconditioner());
  return by_name_register();
}
