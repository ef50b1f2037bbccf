/* A product after a change sees the change. */
#include "compare.h"

static const PetscInt SOME_ROWS[] = {0, ROWS / 2 - 1, ROWS / 2, ROWS - 1};

static PetscErrorCode new_value(Mat a) { return add_entry(a, 3, 4); }
static PetscErrorCode new_entry(Mat a) { return add_entry(a, 1, ROWS - 2); }
static PetscErrorCode scale(Mat a) {
  return MatScale(a, PetscSqrtScalar(PetscDefined(USE_COMPLEX) ? -2 : 2));
}
static PetscErrorCode shift(Mat a) { return MatShift(a, 3); }
static PetscErrorCode zero_rows(Mat a) { return MatZeroRows(a, 2, SOME_ROWS, 2, NULL, NULL); }
static PetscErrorCode zero_columns(Mat a) { return MatZeroRowsColumns(a, 2, SOME_ROWS + 2, 2, NULL, NULL); }
static PetscErrorCode transpose(Mat a) { return MatTranspose(a, MAT_INPLACE_MATRIX, &a); }

static PetscErrorCode scale_by_diagonal(Mat a) {
  Vec diagonal = NULL;
  PetscCall(MatCreateVecs(a, NULL, &diagonal));
  PetscCall(MatGetDiagonal(a, diagonal));
  PetscCall(MatDiagonalScale(a, diagonal, NULL));
  return VecDestroy(&diagonal);
}

static PetscErrorCode add_transpose(Mat a) {
  Mat other = NULL;
  PetscCall(MatTranspose(a, MAT_INITIAL_MATRIX, &other));
  PetscCall(MatAXPY(a, 0.25, other, DIFFERENT_NONZERO_PATTERN));
  return MatDestroy(&other);
}

static PetscErrorCode copy_scaled(Mat a) {
  Mat other = NULL;
  PetscCall(MatDuplicate(a, MAT_COPY_VALUES, &other));
  PetscCall(MatScale(other, 0.5));
  PetscCall(MatCopy(other, a, SAME_NONZERO_PATTERN));
  return MatDestroy(&other);
}

static PetscErrorCode write_array(Mat a) {
  Mat block = NULL;
  PetscScalar *values = NULL;
  PetscInt rows = 0;
  PetscCall(MatGetDiagonalBlock(a, &block));
  PetscCall(MatGetSize(block, &rows, NULL));
  PetscCall(MatSeqAIJGetArray(block, &values));
  if (rows) values[0] = 9;
  return MatSeqAIJRestoreArray(block, &values);
}

static PetscErrorCode store_values(Mat a) {
  PetscCall(MatSetOption(a, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
  return MatStoreValues(a);
}

/* MatSOR multiplies by the off-diagonal block, with no product of the whole matrix before it. */
static PetscErrorCode expect_same_blocks(const char *what, Mat pair[BOTH]) {
  Mat blocks[BOTH];
  PetscBool parallel = PETSC_FALSE, same = PETSC_FALSE;
  PetscCall(PetscObjectTypeCompare((PetscObject)pair[PLAIN], MATMPIAIJ, &parallel));
  if (!parallel) return 0;
  for (int i = 0; i < BOTH; i++) PetscCall(MatMPIAIJGetSeqAIJ(pair[i], NULL, &blocks[i], NULL));
  PetscCall(MatMultEqual(blocks[WEFT], blocks[PLAIN], 1, &same));
  PetscCheck(same, PETSC_COMM_SELF, PETSC_ERR_PLIB, "%s: the off-diagonal block is out of date", what);
  return 0;
}

PetscErrorCode check_changes(PetscBool empty_rank) {
#define CHANGE(function)                                                                                     \
  { #function, function }
  static const struct {
    const char *name;
    PetscErrorCode (*apply)(Mat);
  } changes[] = {CHANGE(new_value),         CHANGE(new_entry),      CHANGE(scale),
                 CHANGE(MatConjugate),      CHANGE(shift),          CHANGE(zero_rows),
                 CHANGE(zero_columns),      CHANGE(transpose),      CHANGE(add_transpose),
                 CHANGE(copy_scaled),       CHANGE(write_array),    CHANGE(store_values),
                 CHANGE(scale_by_diagonal), CHANGE(MatZeroEntries), CHANGE(MatRetrieveValues),
                 CHANGE(MatImaginaryPart)};
  Mat pair[BOTH];
  PetscCall(make_pair(ROWS, empty_rank, pair));
  PetscCall(expect_same_products("as assembled", pair));
  for (size_t change = 0; change < sizeof changes / sizeof *changes; change++) {
    for (int i = 0; i < BOTH; i++) PetscCall(changes[change].apply(pair[i]));
    PetscCall(expect_same_blocks(changes[change].name, pair));
    PetscCall(expect_same_products(changes[change].name, pair));
  }
  return destroy_pair(pair);
}

/* This adds no encoding to the count. */
static PetscErrorCode multiply_plain_copy(Mat a) {
  Mat pair[BOTH] = {NULL, a};
  PetscCall(MatConvert(a, MATAIJ, MAT_INITIAL_MATRIX, &pair[PLAIN]));
  PetscCall(expect_same_products("a plain copy", pair));
  return MatDestroy(&pair[PLAIN]);
}

/* The program's own arrays get new values, and then another pattern of which PETSc's nonzero state says
 * nothing. The first entries are symmetric, the next have only a symmetric pattern, and the last have
 * neither. updates.sh counts the encodings that this takes. */
PetscErrorCode check_own_arrays(void) {
  PetscInt offsets[] = {0, 2, 4, 5}, columns[] = {0, 1, 0, 1, 2};
  PetscScalar values[] = {4, 1, 1, 5, 6};
  Mat pair[BOTH];
  for (int i = 0; i < BOTH; i++)
    PetscCall(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, 3, 3, offsets, columns, values, &pair[i]));
  PetscCall(MatSetOption(pair[PLAIN], MAT_USE_INODES, PETSC_FALSE)); /* they would miss the new pattern */
  PetscCall(MatConvert(pair[WEFT], "aijweft", MAT_INPLACE_MATRIX, &pair[WEFT]));
  for (int step = 0; step < 8; step++) {
    PetscCall(expect_same_products("the program's arrays", pair));
    if (step == 0) PetscCall(multiply_plain_copy(pair[WEFT]));
    values[1] += 0.1;
    if (step == 6) columns[1] = 2;
    for (int i = 0; i < BOTH; i++) PetscCall(MatAssemblyBegin(pair[i], MAT_FINAL_ASSEMBLY));
    for (int i = 0; i < BOTH; i++) PetscCall(MatAssemblyEnd(pair[i], MAT_FINAL_ASSEMBLY));
  }
  return destroy_pair(pair);
}
