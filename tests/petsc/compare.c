/* Compares the type that -mat_type and -dm_mat_type name with AIJ. The first difference ends the program. */
#include "compare.h"

static PetscErrorCode check_rectangle(PetscInt cols, PetscBool empty_rank) {
  Mat pair[BOTH];
  PetscCall(make_pair(cols, empty_rank, pair));
  PetscCall(expect_same_products("a rectangle", pair));
  return destroy_pair(pair);
}

static PetscErrorCode check_conversions(void) {
  Mat pair[BOTH], made[BOTH];
  PetscCall(make_pair(ROWS, PETSC_FALSE, pair));
  PetscCall(MatConvert(pair[WEFT], MATAIJ, MAT_INITIAL_MATRIX, &made[PLAIN]));
  PetscCall(MatConvert(pair[PLAIN], "aijweft", MAT_INITIAL_MATRIX, &made[WEFT]));
  PetscCall(expect_same_products("converted", made));
  PetscCall(MatScale(made[PLAIN], 2));
  PetscCall(MatConvert(made[PLAIN], "aijweft", MAT_REUSE_MATRIX, &made[WEFT]));
  PetscCall(expect_same_products("converted again", made));
  PetscCall(destroy_pair(made));

  PetscCall(MatSetFromOptions(pair[PLAIN]));
  PetscCall(MatConvert(pair[WEFT], MATAIJ, MAT_INITIAL_MATRIX, &made[PLAIN]));
  PetscCall(MatHeaderReplace(pair[WEFT], &made[PLAIN]));
  PetscCall(expect_same_products("converted in place", (Mat[]){pair[WEFT], pair[PLAIN]}));
  return destroy_pair(pair);
}

static PetscErrorCode check_grid(void) {
  Mat pair[BOTH];
  DM grid = NULL;
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_BOX, SIDE, SIDE,
                         PETSC_DECIDE, PETSC_DECIDE, 3, 1, NULL, NULL, &grid));
  PetscCall(DMSetFromOptions(grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateMatrix(grid, &pair[WEFT]));
  PetscCall(MatSetRandom(pair[WEFT], NULL));
  PetscCall(MatConvert(pair[WEFT], MATAIJ, MAT_INITIAL_MATRIX, &pair[PLAIN]));
  PetscCall(expect_same_products("a grid's matrix", pair));
  PetscCall(DMDestroy(&grid));
  return destroy_pair(pair);
}

static PetscErrorCode check_all(void) {
  PetscBool products_only = PETSC_FALSE;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-products_only", &products_only, NULL));
  PetscCall(check_grid());
  for (int empty_rank = 0; empty_rank < 2; empty_rank++) {
    PetscCall(check_rectangle(ROWS - 31, empty_rank));
    PetscCall(check_rectangle(ROWS + 31, empty_rank));
    if (products_only) continue;
    PetscCall(check_changes(empty_rank));
    PetscCall(check_solves(empty_rank));
  }
  PetscCall(check_conversions());
  if (products_only) return 0;
  PetscCall(check_own_arrays());
  PetscCall(check_by_name());
  PetscCall(check_derived());
  PetscCall(check_retyping());
  return check_preconditioner();
}

int main(int argc, char **argv) {
  PetscBool arrays_only = PETSC_FALSE;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-arrays_only", &arrays_only, NULL));
  PetscCall(arrays_only ? check_own_arrays() : check_all());
  return PetscFinalize();
}
