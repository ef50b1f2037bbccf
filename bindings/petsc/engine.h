/* The process's one engine, and the calls on it. */
#ifndef WEFT_PETSC_ENGINE_H
#define WEFT_PETSC_ENGINE_H

#include <petscsys.h>
#include <stdbool.h>
#include <weft/weft.h>

#if defined(PETSC_USE_REAL_DOUBLE)
#define VALUE_TYPE (PetscDefined(USE_COMPLEX) ? WEFT_CF64 : WEFT_F64)
#elif defined(PETSC_USE_REAL_SINGLE)
#define VALUE_TYPE (PetscDefined(USE_COMPLEX) ? WEFT_CF32 : WEFT_F32)
#else
#error "Weft needs a PETSc in single or double precision"
#endif

/* Finds this rank's place on its node. Collective. */
PetscErrorCode engine_initialize(void);

/* Opens the engine if need be, and moves it to PETSc's stream. It comes before all that follows. */
PetscErrorCode engine_prepare(void);

const weft_device_facts *engine_device(void);

/* Whether PETSc's CUDA vectors are on the engine's GPU. Only a PETSc that has them opens the engine for this.
 */
PetscErrorCode engine_has_cuda_vectors(bool *has);

/* Whether another of the object's ranks has the same GPU. Collective. */
PetscErrorCode engine_shares_gpu(PetscObject object, PetscBool *shares);

/* Calls a function whose first argument is an engine, with this rank's threads, and gives PETSc's error code.
 */
#define ON_ENGINE(function, ...) engine_leave(function(engine_enter(), __VA_ARGS__))
weft_engine *engine_enter(void);
PetscErrorCode engine_leave(weft_status status);

#endif
