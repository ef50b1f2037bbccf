/* -pc_type weft, alone and as the solver of a block. */
#include "compare.h"

enum { NODES = 48 };
#define TOLERANCE 1e-4

/* Two fields on a grid, each with a Laplacian. */
static PetscErrorCode make_fields(MatType type, Mat *a) {
  DM grid = NULL;
  DMDALocalInfo own;
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, NODES,
                         NODES, PETSC_DECIDE, PETSC_DECIDE, 2, 1, NULL, NULL, &grid));
  PetscCall(DMSetUp(grid));
  PetscCall(make_on_grid(grid, type, a));
  PetscCall(DMDAGetLocalInfo(grid, &own));
  for (PetscInt k = 0; k < 2 * own.xm * own.ym; k++) {
    static const int steps[][2] = {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    const MatStencil row = {.c = k % 2, .i = own.xs + k / 2 % own.xm, .j = own.ys + k / 2 / own.xm};
    for (int s = 0; s < 5; s++) {
      const MatStencil col = {.c = row.c, .i = row.i + steps[s][0], .j = row.j + steps[s][1]};
      if (col.i >= 0 && col.i < NODES && col.j >= 0 && col.j < NODES)
        PetscCall(MatSetValuesStencil(*a, 1, &row, 1, &col, &(PetscScalar){s ? -1 : 4}, INSERT_VALUES));
    }
  }
  PetscCall(MatAssemblyBegin(*a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*a, MAT_FINAL_ASSEMBLY));
  return DMDestroy(&grid);
}

/* Gives every unknown a random sign, which changes nothing for a multigrid that is told the near-null space.
 */
static PetscErrorCode scramble(Mat a) {
  Vec signs = NULL, modes[2];
  MatNullSpace near_null = NULL;
  PetscRandom random = NULL;
  PetscCall(MatCreateVecs(a, &signs, NULL));
  PetscCall(VecDuplicate(signs, &modes[0]));
  PetscCall(PetscRandomCreate(PETSC_COMM_WORLD, &random));
  PetscCall(PetscRandomSetSeed(random, 7)); /* or the right-hand side would have the same signs */
  PetscCall(PetscRandomSeed(random));
  PetscCall(VecSetRandom(signs, random));
  PetscCall(PetscRandomDestroy(&random));
  PetscCall(VecShift(signs, -0.5));
  PetscCall(VecCopy(signs, modes[0]));
  PetscCall(VecAbs(modes[0]));
  PetscCall(VecPointwiseDivide(signs, signs, modes[0]));
  PetscCall(MatDiagonalScale(a, signs, signs));
  PetscCall(VecDuplicate(signs, &modes[1]));
  for (int i = 0; i < 2; i++) {
    PetscCall(VecCopy(signs, modes[i]));
    PetscCall(VecStrideSet(modes[i], i, 0));
    PetscCall(VecNormalize(modes[i], NULL));
  }
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 2, modes, &near_null));
  PetscCall(MatSetNearNullSpace(a, near_null));
  PetscCall(MatNullSpaceDestroy(&near_null));
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&modes[i]));
  return VecDestroy(&signs);
}

/* The solver keeps its options, since those of blocks are read at their set-up. */
static PetscErrorCode make_solver(Mat a, const char *given, KSP *ksp) {
  static int made;
  char prefix[32];
  PetscCall(PetscSNPrintf(prefix, sizeof prefix, "solver%d_", made++));
  PetscCall(PetscOptionsPrefixPush(NULL, prefix));
  PetscCall(PetscOptionsInsertString(NULL, "-ksp_type gmres -ksp_pc_side right -ksp_error_if_not_converged"));
  PetscCall(PetscOptionsInsertString(NULL, given));
  PetscCall(PetscOptionsPrefixPop(NULL));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  PetscCall(KSPSetOptionsPrefix(*ksp, prefix));
  PetscCall(KSPSetOperators(*ksp, a, a));
  PetscCall(KSPSetTolerances(*ksp, TOLERANCE, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  return KSPSetFromOptions(*ksp);
}

static PetscErrorCode solve(KSP ksp, PetscBool transposed, PetscInt *iterations) {
  Mat a = NULL;
  Vec x = NULL, b = NULL, ax = NULL;
  PetscCall(KSPGetOperators(ksp, &a, NULL));
  PetscCall(MatCreateVecs(a, &x, &b));
  PetscCall(VecDuplicate(b, &ax));
  PetscCall(VecSetRandom(b, NULL));
  PetscCall(VecShift(b, -0.5));
  PetscCall((transposed ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, iterations));
  PetscCall((transposed ? MatMultTranspose : MatMult)(a, x, ax));
  PetscCall(expect_close("a solve's residual", b, ax, 10 * TOLERANCE));
  PetscCall(VecDestroy(&ax));
  PetscCall(VecDestroy(&b));
  return VecDestroy(&x);
}

static PetscErrorCode count_iterations(Mat a, const char *options, PetscInt *iterations) {
  KSP ksp = NULL;
  PetscCall(make_solver(a, options, &ksp));
  PetscCall(solve(ksp, PETSC_FALSE, iterations));
  return KSPDestroy(&ksp);
}

static PetscErrorCode expect_at_most(const char *what, PetscInt iterations, double most) {
  PetscCheck(iterations <= most, PETSC_COMM_WORLD, PETSC_ERR_PLIB,
             "%s: %" PetscInt_FMT " iterations, over %g", what, iterations, most);
  return 0;
}

/* Weft's factors are PETSc's, so they take as many iterations, through new values and a new pattern. */
static PetscErrorCode check_factors(PetscBool empty_rank) {
  Mat pair[BOTH];
  KSP ksp[BOTH];
  PetscCall(make_pair(ROWS, empty_rank, pair));
  PetscCall(
      make_solver(pair[PLAIN], "-pc_type bjacobi -sub_pc_type ilu -sub_pc_factor_levels 1", &ksp[PLAIN]));
  PetscCall(make_solver(pair[WEFT], "-pc_type weft -pc_weft_type ilu -pc_weft_fill 1", &ksp[WEFT]));
  for (int step = 0; step < 4; step++) {
    PetscInt iterations[BOTH];
    for (int transposed = 0; transposed < 2; transposed++) {
      for (int i = 0; i < BOTH; i++) PetscCall(solve(ksp[i], transposed, &iterations[i]));
      PetscCall(expect_at_most("ILU(1)", PetscAbsInt(iterations[WEFT] - iterations[PLAIN]), 1));
    }
    for (int i = 0; i < BOTH; i++) PetscCall(step == 1 ? add_entry(pair[i], 1, 9) : MatShift(pair[i], 20));
  }
  for (int i = 0; i < BOTH; i++) PetscCall(KSPDestroy(&ksp[i]));
  return destroy_pair(pair);
}

static PetscErrorCode check_multigrid(void) {
  static const char *const ways[] = {"-pc_type weft", "-pc_type bjacobi -sub_pc_type weft",
                                     "-pc_type bjacobi -pc_bjacobi_local_blocks 2 -sub_pc_type weft",
                                     "-pc_type asm -sub_pc_type weft"};
  Mat pair[BOTH];
  for (int i = 0; i < BOTH; i++) PetscCall(make_fields("aijweft", &pair[i]));
  PetscCall(scramble(pair[1]));
  for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
    PetscInt iterations[BOTH];
    for (int i = 0; i < BOTH; i++) PetscCall(count_iterations(pair[i], ways[way], &iterations[i]));
    PetscCall(expect_at_most(ways[way], iterations[1], 1.2 * iterations[0] + 1));
  }
  return destroy_pair(pair);
}

/* A NaN on one rank ends the solve on all, without an error, and the next values are taken. */
static PetscErrorCode check_recovery(void) {
  Mat pair[BOTH];
  KSP ksp = NULL;
  Vec x = NULL, b = NULL;
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  PetscCall(make_pair(ROWS, PETSC_FALSE, pair));
  PetscCall(make_solver(pair[WEFT], "-pc_type weft -pc_weft_type ilu -ksp_error_if_not_converged 0", &ksp));
  PetscCall(MatSetValue(pair[WEFT], 3, 3, NAN, ADD_VALUES));
  PetscCall(add_entry(pair[WEFT], 3, 3));
  PetscCall(MatCreateVecs(pair[WEFT], &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCheck(reason == KSP_DIVERGED_PC_FAILED, PETSC_COMM_SELF, PETSC_ERR_PLIB, "a NaN gave %s",
             KSPConvergedReasons[reason]);
  PetscCall(MatCopy(pair[PLAIN], pair[WEFT], SAME_NONZERO_PATTERN));
  PetscCall(KSPSetOperators(ksp, pair[WEFT], pair[WEFT]));
  PetscCall(solve(ksp, PETSC_FALSE, &(PetscInt){0}));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(KSPDestroy(&ksp));
  return destroy_pair(pair);
}

/* The matrix need not be Weft's. */
static PetscErrorCode check_other_types(void) {
  static const MatType types[] = {"aijweft", MATAIJ, MATBAIJ};
  PetscInt iterations[3];
  for (int i = 0; i < 3; i++) {
    Mat a = NULL;
    PetscCall(make_fields(types[i], &a));
    PetscCall(count_iterations(a, "-pc_type weft", &iterations[i]));
    PetscCall(expect_at_most(types[i], PetscAbsInt(iterations[i] - iterations[0]), 2));
    PetscCall(MatDestroy(&a));
  }
  return 0;
}

PetscErrorCode check_preconditioner(void) {
  for (int empty_rank = 0; empty_rank < 2; empty_rank++) PetscCall(check_factors(empty_rank));
  PetscCall(check_recovery());
  if (!PetscDefined(USE_COMPLEX)) PetscCall(check_multigrid());
  return check_other_types();
}
