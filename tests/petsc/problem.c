#include "compare.h"

PetscErrorCode assemble(Mat a) {
  PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode fill(Mat a, PetscInt cols) {
  PetscInt first = 0, end = 0;
  PetscCall(MatGetOwnershipRange(a, &first, &end));
  for (PetscInt row = first; row < end; row++) {
    const PetscInt neighbours[] = {row - SIDE, row - 1, row, row + 1, row + SIDE};
    for (int i = 0; i < 5; i++) {
      const PetscInt col = neighbours[i];
      const PetscReal value = col == row ? 4.1 : -1 + 0.01 * (PetscReal)((row + col) % 7);
      if (col >= 0 && col < cols) PetscCall(MatSetValue(a, row, col, value, INSERT_VALUES));
    }
  }
  return 0;
}

PetscErrorCode make_pair(PetscInt cols, PetscBool empty_rank, Mat pair[BOTH]) {
  PetscMPIInt rank = 0, size = 0;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &size));
  PetscInt rows = PETSC_DECIDE;
  if (empty_rank && size > 1) rows = rank == 1 ? 0 : ROWS / (size - 1);
  for (int i = 0; i < BOTH; i++) {
    PetscCall(MatCreate(PETSC_COMM_WORLD, &pair[i]));
    PetscCall(MatSetSizes(pair[i], rows, cols == ROWS ? rows : PETSC_DECIDE, ROWS, cols));
    PetscCall(i == PLAIN ? MatSetType(pair[i], MATAIJ) : MatSetFromOptions(pair[i]));
    PetscCall(MatSetUp(pair[i]));
    PetscCall(fill(pair[i], cols));
    PetscCall(assemble(pair[i]));
  }
  return 0;
}

PetscErrorCode destroy_pair(Mat pair[BOTH]) {
  PetscCall(MatDestroy(&pair[PLAIN]));
  return MatDestroy(&pair[WEFT]);
}

PetscErrorCode make_on_grid(DM grid, MatType type, Mat *a) {
  char given[64] = "";
  PetscCall(PetscOptionsGetString(NULL, NULL, "-mat_type", given, sizeof given, NULL));
  PetscCall(PetscOptionsClearValue(NULL, "-mat_type"));
  PetscCall(DMSetMatType(grid, type));
  PetscCall(DMCreateMatrix(grid, a));
  return *given ? PetscOptionsSetValue(NULL, "-mat_type", given) : 0;
}

PetscErrorCode add_entry(Mat a, PetscInt row, PetscInt col) {
  PetscCall(MatSetOption(a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetValue(a, row, col, 0.5, ADD_VALUES));
  return assemble(a);
}

PetscErrorCode expect_close(const char *what, Vec expected, Vec actual, PetscReal tolerance) {
  PetscReal size = 0, error = 0;
  PetscCall(VecNorm(expected, NORM_2, &size));
  PetscCall(VecAXPY(actual, -1, expected));
  PetscCall(VecNorm(actual, NORM_2, &error));
  PetscCheck(error <= tolerance * size, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "%s: off by %g in %g", what,
             (double)error, (double)size);
  return 0;
}

PetscErrorCode is_wefts(Mat a, PetscBool *is) {
  MPI_Comm ranks = PetscObjectComm((PetscObject)a);
  char summary[4096] = "";
  PetscViewer viewer = NULL;
  FILE *file = fmemopen(summary, sizeof summary - 1, "w");
  PetscCheck(file, PETSC_COMM_SELF, PETSC_ERR_MEM, "no file for the summary");
  PetscCall(PetscViewerASCIIOpenWithFILE(ranks, file, &viewer));
  PetscCall(PetscViewerPushFormat(viewer, PETSC_VIEWER_ASCII_INFO));
  PetscCall(MatView(a, viewer));
  PetscCall(PetscViewerPopFormat(viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  fclose(file);
  int says = strstr(summary, "Weft multiplies on ") != NULL;
  PetscCallMPI(MPI_Bcast(&says, 1, MPI_INT, 0, ranks));
  *is = says ? PETSC_TRUE : PETSC_FALSE;
  return 0;
}

static PetscErrorCode expect_own_product(const char *what, Mat a) {
  Mat pair[BOTH] = {NULL, a};
  MatType type = NULL;
  void (*product[BOTH])(void);
  PetscCall(MatGetType(a, &type));
  PetscCheck(!strcmp(type, MATSEQAIJ) || !strcmp(type, MATMPIAIJ), PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "%s: the type's name is %s", what, type);
  PetscCall(MatCreate(PETSC_COMM_SELF, &pair[PLAIN]));
  PetscCall(MatSetType(pair[PLAIN], type));
  for (int i = 0; i < BOTH; i++) PetscCall(MatGetOperation(pair[i], MATOP_MULT, (void *)&product[i]));
  PetscCheck(product[PLAIN] != product[WEFT], PETSC_COMM_SELF, PETSC_ERR_PLIB, "%s: the product is AIJ's",
             what);
  return MatDestroy(&pair[PLAIN]);
}

static PetscErrorCode expect_side(const char *what, Mat a, int side) {
  Mat parts[] = {a, NULL, NULL};
  PetscBool is = PETSC_FALSE;
  PetscCall(PetscObjectTypeCompare((PetscObject)a, MATMPIAIJ, &is));
  if (is) PetscCall(MatMPIAIJGetSeqAIJ(a, &parts[1], &parts[2], NULL));
  for (int i = 0; i < 3 && parts[i]; i++) {
    PetscCall(is_wefts(parts[i], &is));
    PetscCheck(is == (side == WEFT), PETSC_COMM_SELF, PETSC_ERR_PLIB, "%s: %s is %sWeft's", what,
               i ? "a block" : "the matrix", is ? "" : "not ");
    if (is) PetscCall(expect_own_product(what, parts[i]));
  }
  return 0;
}

static PetscErrorCode compare_products(const char *what, Mat pair[BOTH], PetscBool transposed) {
  PetscErrorCode (*const mult)(Mat, Vec, Vec) = transposed ? MatMultTranspose : MatMult;
  PetscErrorCode (*const add)(Mat, Vec, Vec, Vec) = transposed ? MatMultTransposeAdd : MatMultAdd;
  Vec x = NULL, y = NULL, z[BOTH] = {NULL, NULL};
  PetscCall(MatCreateVecs(pair[WEFT], transposed ? &y : &x, transposed ? &x : &y));
  PetscCall(VecSetRandom(x, NULL));
  PetscCall(VecSetRandom(y, NULL));
  for (int i = 0; i < BOTH; i++) {
    PetscCall(VecDuplicate(y, &z[i]));
    PetscCall(VecSet(z[i], 7));
    PetscCall(mult(pair[i], x, z[i]));
  }
  PetscCall(expect_close(what, z[PLAIN], z[WEFT], 50 * PETSC_MACHINE_EPSILON));
  for (int i = 0; i < BOTH; i++) {
    PetscCall(add(pair[i], x, y, z[i]));
    PetscCall(add(pair[i], x, z[i], z[i]));
  }
  PetscCall(expect_close(what, z[PLAIN], z[WEFT], 50 * PETSC_MACHINE_EPSILON));
  for (int i = 0; i < BOTH; i++) PetscCall(VecDestroy(&z[i]));
  PetscCall(VecDestroy(&x));
  return VecDestroy(&y);
}

PetscErrorCode expect_same_products(const char *what, Mat pair[BOTH]) {
  PetscCall(compare_products(what, pair, PETSC_FALSE));
  PetscCall(compare_products(what, pair, PETSC_TRUE));
  for (int i = 0; i < BOTH; i++) PetscCall(expect_side(what, pair[i], i));
  return 0;
}
