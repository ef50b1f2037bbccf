/* Setting the type loses nothing where setting AIJ's would lose nothing, whenever the program does it. */
#include "compare.h"

static const MatType TYPES[BOTH] = {MATAIJ, "aijweft"};

/* The steps of a matrix's life. With `preallocates` off, a newer PETSc gathers its entries in a hash table.
 */
enum { TYPED, SET_UP, FILLED, ASSEMBLED, CHANGED_ON_ONE_RANK, ASSEMBLED_AGAIN, RESET, FILLED_AGAIN, STEPS };

static PetscErrorCode take_step(Mat a, int step, PetscBool preallocates) {
  MatNullSpace space = NULL;
  PetscInt first = 0;
  switch (step) {
  case TYPED:
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &space));
    PetscCall(MatSetNullSpace(a, space));
    return MatNullSpaceDestroy(&space);
  case SET_UP:
    if (!preallocates) return MatSetUp(a);
    PetscCall(MatSeqAIJSetPreallocation(a, 7, NULL));
    return MatMPIAIJSetPreallocation(a, 7, NULL, 7, NULL);
  case FILLED:
  case FILLED_AGAIN: return fill(a, ROWS);
  case CHANGED_ON_ONE_RANK: /* in a row of the last */
    PetscCall(MatGetOwnershipRange(a, &first, NULL));
    return first ? 0 : MatSetValue(a, ROWS - 1, ROWS - 1, 3, ADD_VALUES);
  case RESET:
#if PETSC_VERSION_GE(3, 23, 0)
    if (!preallocates) return MatResetHash(a);
#endif
    return MatZeroEntries(a);
  default: return assemble(a);
  }
}

static PetscErrorCode expect_same_room(Mat pair[BOTH]) {
  MatInfo info[BOTH];
  MatNullSpace space = NULL;
  for (int i = 0; i < BOTH; i++) PetscCall(MatGetInfo(pair[i], MAT_LOCAL, &info[i]));
  PetscCall(MatGetNullSpace(pair[WEFT], &space));
  PetscCheck(space, PETSC_COMM_SELF, PETSC_ERR_PLIB, "the null space is lost");
  PetscCheck(info[PLAIN].nz_allocated == info[WEFT].nz_allocated && info[PLAIN].mallocs == info[WEFT].mallocs,
             PETSC_COMM_SELF, PETSC_ERR_PLIB, "the preallocation is lost");
  return 0;
}

static PetscErrorCode create(MatType type, Mat *a) {
  PetscCall(MatCreate(PETSC_COMM_WORLD, a));
  PetscCall(MatSetSizes(*a, PETSC_DECIDE, PETSC_DECIDE, ROWS, ROWS));
  return MatSetType(*a, type);
}

static PetscErrorCode set_from_options(Mat a, MatType type) {
  PetscCall(MatSetOptionsPrefix(a, "retyped_"));
  PetscCall(PetscOptionsSetValue(NULL, "-retyped_mat_type", type));
  return MatSetFromOptions(a);
}

/* pair[WEFT] begins as Weft's or not, and pair[PLAIN] as the other. After the step `when`, each is given its
 * type twice. The two are then compared at the next assembly, and at the end. */
static PetscErrorCode check_life(int when, PetscBool begins_right, PetscBool preallocates) {
  Mat pair[BOTH];
  char what[64];
  PetscCall(PetscSNPrintf(what, sizeof what, "a type after step %d (%d, %d)", when, (int)begins_right,
                          (int)preallocates));
  for (int i = 0; i < BOTH; i++) PetscCall(create(TYPES[begins_right ? i : WEFT - i], &pair[i]));
  for (int step = 0; step <= STEPS; step++) {
    for (int i = 0; i < BOTH; i++) {
      PetscCall(take_step(pair[i], step, preallocates));
      if (step != when) continue;
      PetscCall(set_from_options(pair[i], TYPES[i]));
      PetscCall(MatSetType(pair[i], TYPES[i]));
    }
    if (step < when || (step != ASSEMBLED && step != ASSEMBLED_AGAIN && step != STEPS)) continue;
    PetscCall(expect_same_products(what, pair));
    PetscCall(expect_same_room(pair));
  }
  return destroy_pair(pair);
}

/* Another type empties the matrix, as it does AIJ, and the old entries do not come back after it. */
static PetscErrorCode check_other_type(MatType other, PetscBool preallocates) {
  Mat pair[BOTH];
  for (int i = 0; i < BOTH; i++) {
    PetscCall(create(TYPES[i], &pair[i]));
    for (int step = SET_UP; i == WEFT && step <= FILLED; step++)
      PetscCall(take_step(pair[i], step, preallocates));
    PetscCall(MatSetType(pair[i], other));
    PetscCall(MatSetType(pair[i], TYPES[i]));
    PetscCall(take_step(pair[i], SET_UP, preallocates));
    PetscCall(MatSetValue(pair[i], 3, 4, 1, INSERT_VALUES));
    PetscCall(assemble(pair[i]));
  }
  PetscCall(expect_same_products(other, pair));
  return destroy_pair(pair);
}

/* Another type from the options frees the old contents, of which a null space shows it. */
static PetscErrorCode check_freeing(MatType type, PetscBool preallocates) {
  Mat a = NULL;
  MatNullSpace space = NULL;
  PetscInt users = 0;
  PetscCall(create(type, &a));
  for (int step = TYPED; step <= FILLED; step++) PetscCall(take_step(a, step, preallocates));
  PetscCall(MatGetNullSpace(a, &space));
  PetscCall(PetscObjectReference((PetscObject)space));
  PetscCall(set_from_options(a, MATBAIJ));
  PetscCall(PetscObjectGetReference((PetscObject)space, &users));
  PetscCheck(users == 1, PETSC_COMM_SELF, PETSC_ERR_PLIB, "%s: the old contents are still held", type);
  PetscCall(MatNullSpaceDestroy(&space));
  return MatDestroy(&a);
}

/* A type that derives from AIJ keeps some of the operations that it finds. */
static PetscErrorCode check_relative(MatReuse reuse) {
  Mat pair[BOTH], made = NULL;
  PetscCall(make_pair(ROWS, PETSC_FALSE, pair));
  PetscCall(expect_same_products("before a conversion", pair));
  PetscCall(MatDuplicate(pair[WEFT], MAT_COPY_VALUES, &made));
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(MatDestroy(&made));
  PetscCall(MatConvert(made ? made : pair[WEFT], MATAIJPERM, reuse, &made));
  PetscCall(expect_same_products(MATAIJPERM, (Mat[]){made, pair[WEFT]}));
  PetscCall(MatDestroy(&made));
  return destroy_pair(pair);
}

/* PETSc returns from these before it calls anything of the matrix's. */
static PetscErrorCode check_aij_in_place(void) {
  Mat pair[BOTH];
  PetscCall(make_pair(ROWS, PETSC_FALSE, pair));
  PetscCall(MatConvert(pair[WEFT], MATAIJ, MAT_INPLACE_MATRIX, &pair[WEFT]));
  PetscCall(MatSetType(pair[WEFT], MATAIJ));
  PetscCall(expect_same_products("AIJ's type, in place", pair));
  return destroy_pair(pair);
}

PetscErrorCode check_retyping(void) {
  for (int preallocates = 0; preallocates < 2; preallocates++) {
    for (int when = 0; when < STEPS; when++)
      for (int right = 0; right < 2; right++) PetscCall(check_life(when, right, preallocates));
    for (int i = 0; i < BOTH; i++) PetscCall(check_freeing(TYPES[i], preallocates));
    PetscCall(check_other_type(MATBAIJ, preallocates));
    PetscCall(check_other_type(MATAIJPERM, preallocates));
  }
  PetscCall(check_relative(MAT_INITIAL_MATRIX));
  PetscCall(check_relative(MAT_INPLACE_MATRIX));
  return check_aij_in_place();
}
