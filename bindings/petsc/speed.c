/* Times aijweft beside AIJ on a grid's matrix of random values. Options: -side N, -dof N and -box. */
#include <petsc.h>

enum { ROUNDS = 15, PRODUCTS = 10 };

static PetscErrorCode make_matrix(Mat *a) {
  PetscInt side = 100, dof = 1;
  PetscBool box = PETSC_FALSE;
  DM grid = NULL;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-side", &side, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-dof", &dof, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-box", &box, NULL));
  PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE,
                         box ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR, side, side, side, PETSC_DECIDE,
                         PETSC_DECIDE, PETSC_DECIDE, dof, 1, NULL, NULL, NULL, &grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateMatrix(grid, a));
  PetscCall(MatSetRandom(*a, NULL));
  return DMDestroy(&grid);
}

/* Lowers `best` to the milliseconds that one of `count` products took the slowest rank. */
static PetscErrorCode time_products(Mat a, PetscBool transposed, int count, const Vec v[2], double *best) {
  PetscCall(PetscBarrier((PetscObject)a));
  const double start = MPI_Wtime();
  for (int i = 0; i < count; i++) PetscCall((transposed ? MatMultTranspose : MatMult)(a, v[0], v[1]));
  PetscCall(PetscBarrier((PetscObject)a));
  *best = fmin(*best, 1e3 * (MPI_Wtime() - start) / count);
  return 0;
}

int main(int argc, char **argv) {
  Mat aij = NULL, weft = NULL;
  Vec v[2] = {NULL, NULL};
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(make_matrix(&aij));
  PetscCall(MatConvert(aij, "aijweft", MAT_INITIAL_MATRIX, &weft));
  PetscCall(MatCreateVecs(aij, &v[0], &v[1]));
  PetscCall(VecSetRandom(v[0], NULL));
  for (int transposed = 0; transposed < 2; transposed++) {
    double first = INFINITY, aij_best = INFINITY, weft_best = INFINITY;
    PetscCall(time_products(weft, transposed, 1, v, &first));
    for (int round = 0; round < ROUNDS; round++) {
      PetscCall(time_products(aij, transposed, PRODUCTS, v, &aij_best));
      PetscCall(time_products(weft, transposed, PRODUCTS, v, &weft_best));
    }
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%-16s aij %.2f ms, aijweft %.2f ms: %.2f times; first %.0f ms\n",
                          transposed ? "MatMultTranspose" : "MatMult", aij_best, weft_best,
                          aij_best / weft_best, first));
  }
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&v[i]));
  PetscCall(MatDestroy(&aij));
  PetscCall(MatDestroy(&weft));
  return PetscFinalize();
}
