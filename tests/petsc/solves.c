/* Solvers and preconditioners take as many iterations, and give the same answer, as with AIJ. */
#include "compare.h"

static PetscErrorCode solve(Mat a, KSPType method, PCType preconditioner, PCGAMGType kind, Vec *x,
                            PetscInt *iterations) {
  KSP ksp = NULL;
  PC pc = NULL;
  Vec b = NULL;
  PetscCall(MatCreateVecs(a, x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, a, a));
  PetscCall(KSPSetType(ksp, method));
  PetscCall(KSPSetTolerances(ksp, PETSC_SQRT_MACHINE_EPSILON, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSetErrorIfNotConverged(ksp, PETSC_TRUE));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, preconditioner));
  if (kind) PetscCall(PCGAMGSetType(pc, kind));
  PetscCall(KSPSolve(ksp, b, *x));
  PetscCall(KSPGetIterationNumber(ksp, iterations));
  PetscCall(VecDestroy(&b));
  return KSPDestroy(&ksp);
}

PetscErrorCode check_solves(PetscBool empty_rank) {
  static const char *const solvers[][3] = {
      {KSPCG, PCJACOBI},   {KSPBICG, PCNONE}, {KSPGMRES, PCBJACOBI},     {KSPBCGS, PCASM},
      {KSPCG, PCSOR},      {KSPCG, PCGAMG},   {KSPPREONLY, PCREDUNDANT}, {KSPGMRES, PCGAMG, PCGAMGCLASSICAL},
#ifdef PETSC_HAVE_MUMPS
      {KSPPREONLY, PCLU},
#endif
#ifdef PETSC_HAVE_HYPRE
      {KSPGMRES, PCHYPRE},
#endif
  };
  Mat pair[BOTH];
  PetscCall(make_pair(ROWS, empty_rank, pair));
  for (size_t which = 0; which < sizeof solvers / sizeof *solvers; which++) {
    const char *method = solvers[which][0], *preconditioner = solvers[which][1];
    Vec x[BOTH];
    PetscInt iterations[BOTH];
    for (int i = 0; i < BOTH; i++)
      PetscCall(solve(pair[i], method, preconditioner, solvers[which][2], &x[i], &iterations[i]));
    PetscCheck(PetscAbsInt(iterations[PLAIN] - iterations[WEFT]) <= 1, PETSC_COMM_WORLD, PETSC_ERR_PLIB,
               "%s: %" PetscInt_FMT " iterations, not %" PetscInt_FMT, preconditioner, iterations[WEFT],
               iterations[PLAIN]);
    PetscCall(expect_close(preconditioner, x[PLAIN], x[WEFT], 100 * PETSC_SQRT_MACHINE_EPSILON));
    for (int i = 0; i < BOTH; i++) PetscCall(VecDestroy(&x[i]));
  }
  return destroy_pair(pair);
}
