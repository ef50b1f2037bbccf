/* What PETSc finds or admits by a type's name gives the same matrix as with AIJ, and leaves its operand
 * Weft's. */
#include "compare.h"

typedef PetscErrorCode making(Mat a, Mat *made);

/* Operands that are made from a matrix. */
static PetscErrorCode itself(Mat a, Mat *made) {
  *made = a;
  return PetscObjectReference((PetscObject)a);
}
static PetscErrorCode plain(Mat a, Mat *made) { return MatConvert(a, MATAIJ, MAT_INITIAL_MATRIX, made); }
static PetscErrorCode dense(Mat a, Mat *made) { return MatConvert(a, MATDENSE, MAT_INITIAL_MATRIX, made); }

static PetscErrorCode dense_on_gpu(Mat a, Mat *made) {
  PetscCall(dense(a, made));
  return MatConvert(*made, MATDENSECUDA, MAT_INPLACE_MATRIX, made);
}

static PetscErrorCode interlaced(Mat a, Mat *made) {
  Mat small = NULL;
  PetscInt own = 0;
  PetscCall(MatGetLocalSize(a, &own, NULL));
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, own / 2, own / 2, ROWS / 2, ROWS / 2, 1, NULL, 0, NULL, &small));
  PetscCall(MatSetRandom(small, NULL));
  PetscCall(MatCreateMAIJ(small, 2, made));
  return MatDestroy(&small);
}

static PetscErrorCode expect_same_matrix(const char *what, Mat made[BOTH]) {
  Vec x = NULL, y[BOTH];
  PetscCall(MatCreateVecs(made[PLAIN], &x, NULL));
  PetscCall(VecSetRandom(x, NULL));
  for (int i = 0; i < BOTH; i++) {
    PetscCall(MatCreateVecs(made[PLAIN], NULL, &y[i]));
    PetscCall(MatMult(made[i], x, y[i]));
  }
  PetscCall(expect_close(what, y[PLAIN], y[WEFT], 500 * PETSC_MACHINE_EPSILON));
  for (int i = 0; i < BOTH; i++) PetscCall(VecDestroy(&y[i]));
  PetscCall(VecDestroy(&x));
  return destroy_pair(made);
}

/* Twice, as a program that reuses the result does. */
static PetscErrorCode multiply(Mat a, making *left, MatProductType type, making *right, Mat *made) {
  Mat operands[2];
  PetscCall(left(a, &operands[0]));
  PetscCall(right(a, &operands[1]));
  PetscCall(MatProductCreate(operands[0], operands[1], NULL, made));
  PetscCall(MatProductSetType(*made, type));
  PetscCall(MatProductSetFromOptions(*made));
  PetscCall(MatProductSymbolic(*made));
  for (int i = 0; i < 2; i++) PetscCall(MatProductNumeric(*made));
  return destroy_pair(operands);
}

static PetscErrorCode check_products(Mat pair[BOTH], PetscBool parallel) {
  static const struct {
    making *left, *right;
    MatProductType type;
    PetscBool sequential;
  } products[] = {{dense, itself, MATPRODUCT_AB, PETSC_FALSE},
                  {itself, dense, MATPRODUCT_AB, PETSC_FALSE},
                  {itself, dense, MATPRODUCT_AtB, PETSC_FALSE},
                  {itself, dense, MATPRODUCT_ABt, PETSC_TRUE},
                  {itself, dense, MATPRODUCT_PtAP, PETSC_FALSE},
                  {itself, interlaced, MATPRODUCT_PtAP, PETSC_FALSE},
                  {itself, plain, MATPRODUCT_AB, PETSC_FALSE},
                  {plain, itself, MATPRODUCT_PtAP, PETSC_FALSE},
                  {itself, MatCreateTranspose, MATPRODUCT_AB, PETSC_TRUE},
                  {MatCreateTranspose, itself, MATPRODUCT_AB, PETSC_FALSE}};
  for (size_t which = 0; which < sizeof products / sizeof *products; which++) {
    Mat made[BOTH];
    if (parallel && products[which].sequential) continue;
    for (int i = 0; i < BOTH; i++)
      PetscCall(
          multiply(pair[i], products[which].left, products[which].type, products[which].right, &made[i]));
    PetscCall(expect_same_matrix(MatProductTypes[products[which].type], made));
  }
  return 0;
}

static PetscErrorCode check_dense_on_gpu(Mat pair[BOTH]) {
  Mat made[BOTH];
  VecType type = NULL;
  PetscCall(MatGetVecType(pair[WEFT], &type));
  if (!strstr(type, VECCUDA)) return 0;
  for (int transposed = 0; transposed < 2; transposed++) {
    for (int i = 0; i < BOTH; i++)
      PetscCall(multiply(pair[i], itself, transposed ? MATPRODUCT_AtB : MATPRODUCT_AB,
                         i == WEFT ? dense_on_gpu : dense, &made[i]));
    PetscCall(MatConvert(made[WEFT], MATDENSE, MAT_INPLACE_MATRIX, &made[WEFT]));
    PetscCall(expect_same_matrix("a dense matrix on the GPU", made));
  }
  return 0;
}

/* There and back, as a copy and in place. */
static PetscErrorCode check_conversion(Mat pair[BOTH], MatType type) {
  Mat made[BOTH], back[BOTH] = {pair[PLAIN], NULL};
  for (int i = 0; i < BOTH; i++) PetscCall(MatConvert(pair[i], type, MAT_INITIAL_MATRIX, &made[i]));
  PetscCall(MatConvert(made[WEFT], "aijweft", MAT_INITIAL_MATRIX, &back[WEFT]));
  PetscCall(expect_same_products(type, back));
  PetscCall(MatConvert(back[WEFT], type, MAT_INPLACE_MATRIX, &back[WEFT]));
  PetscCall(MatConvert(back[WEFT], "aijweft", MAT_INPLACE_MATRIX, &back[WEFT]));
  PetscCall(expect_same_products(type, back));
  PetscCall(MatDestroy(&back[WEFT]));
  for (int i = 0; i < BOTH; i++) /* with CUDA, PETSc cannot multiply its own SELL on the host */
    PetscCall(MatConvert(made[i], MATAIJ, MAT_INPLACE_MATRIX, &made[i]));
  return expect_same_matrix(type, made);
}

static PetscErrorCode kronecker(Mat a, Mat *made) { return MatSeqAIJKron(a, a, MAT_INITIAL_MATRIX, made); }

static PetscErrorCode kronecker_of_plain(Mat a, Mat *made) {
  Mat first = NULL;
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, 2, 2, 2, NULL, &first));
  PetscCall(MatSetRandom(first, NULL));
  PetscCall(MatSeqAIJKron(first, a, MAT_INITIAL_MATRIX, made));
  return MatDestroy(&first);
}

static PetscErrorCode condensed(Mat a, Mat *made) {
  return MatMPIAIJGetLocalMatCondensed(a, MAT_INITIAL_MATRIX, NULL, NULL, made);
}

static PetscErrorCode reordered(Mat a, Mat *made) {
  IS rows = NULL, cols = NULL;
  PetscCall(MatGetOrdering(a, MATORDERINGRCM, &rows, &cols));
  PetscCall(MatPermute(a, rows, cols, made));
  PetscCall(ISDestroy(&rows));
  return ISDestroy(&cols);
}

#ifdef PETSC_HAVE_MUMPS
/* MUMPS takes the right-hand sides as the transpose of an AIJ matrix, all of whose rows are on the first
 * rank. */
static PetscErrorCode solved_for_sparse(Mat a, Mat *made) {
  enum { SIDES = 3 };
  Mat factor = NULL, rows = NULL, sides = NULL;
  MatFactorInfo info;
  PetscBool weft = PETSC_FALSE;
  PetscInt first = 0, own = 0;
  PetscCall(is_wefts(a, &weft));
  PetscCall(MatGetOwnershipRange(a, &first, NULL));
  PetscCall(MatGetLocalSize(a, &own, NULL));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &rows));
  PetscCall(MatSetSizes(rows, first ? 0 : SIDES, own, SIDES, ROWS));
  PetscCall(MatSetType(rows, weft ? "aijweft" : MATAIJ));
  PetscCall(MatSetUp(rows));
  for (PetscInt i = 0; !first && i < SIDES; i++) PetscCall(MatSetValue(rows, i, 7 * i, 2, INSERT_VALUES));
  PetscCall(assemble(rows));
  PetscCall(MatCreateTranspose(rows, &sides));
  PetscCall(MatFactorInfoInitialize(&info));
  PetscCall(MatGetFactor(a, MATSOLVERMUMPS, MAT_FACTOR_LU, &factor));
  PetscCall(MatLUFactorSymbolic(factor, a, NULL, NULL, &info));
  PetscCall(MatLUFactorNumeric(factor, a, &info));
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, own, PETSC_DECIDE, ROWS, SIDES, NULL, made));
  PetscCall(MatMatSolve(factor, sides, *made));
  PetscCall(MatDestroy(&factor));
  PetscCall(MatDestroy(&sides));
  return MatDestroy(&rows);
}
#endif

static PetscErrorCode kaij(Mat a, Mat *made) {
  static const PetscScalar s[] = {1, 2, 3, 4}, t[] = {5, 6, 7, 8};
  return MatCreateKAIJ(a, 2, 2, s, t, made);
}

/* Each of these steps moves a matrix to another header. */
static PetscErrorCode kaij_of_transpose(Mat a, Mat *made) {
  Mat copy = NULL, transpose = NULL, other = NULL;
  PetscCall(MatDuplicate(a, MAT_COPY_VALUES, &copy));
  PetscCall(MatTranspose(copy, MAT_INPLACE_MATRIX, &copy));
  PetscCall(MatTranspose(a, MAT_INITIAL_MATRIX, &transpose));
  PetscCall(MatAXPY(copy, 2, transpose, DIFFERENT_NONZERO_PATTERN));
  PetscCall(plain(a, &other));
  PetscCall(MatHeaderReplace(other, &copy));
  PetscCall(kaij(other, made));
  PetscCall(MatDestroy(&transpose));
  return MatDestroy(&other);
}

static PetscErrorCode check_made(const char *what, Mat pair[BOTH], making *make) {
  Mat made[BOTH];
  for (int i = 0; i < BOTH; i++) PetscCall(make(pair[i], &made[i]));
  return expect_same_matrix(what, made);
}

static PetscErrorCode check_coloring(Mat pair[BOTH], MatColoringType type) {
  PetscInt colors[BOTH];
  for (int i = 0; i < BOTH; i++) {
    MatColoring coloring = NULL;
    ISColoring result = NULL;
    PetscCall(MatColoringCreate(pair[i], &coloring));
    PetscCall(MatColoringSetType(coloring, type));
    PetscCall(MatColoringApply(coloring, &result));
    PetscCall(ISColoringGetColors(result, NULL, &colors[i], NULL));
    PetscCall(ISColoringDestroy(&result));
    PetscCall(MatColoringDestroy(&coloring));
  }
  PetscCheck(colors[PLAIN] == colors[WEFT], PETSC_COMM_WORLD, PETSC_ERR_PLIB, "%s: other colors", type);
  return 0;
}

PetscErrorCode check_by_name(void) {
  static const MatType types[] = {MATIS, MATSELL, MATBAIJ, MATDENSE, MATAIJPERM};
  Mat pair[BOTH];
  PetscBool parallel = PETSC_FALSE;
  PetscCall(make_pair(ROWS, PETSC_FALSE, pair));
  PetscCall(PetscObjectTypeCompare((PetscObject)pair[PLAIN], MATMPIAIJ, &parallel));
  for (int i = 0; i < BOTH; i++) PetscCall(add_entry(pair[i], 3, 4)); /* so that it is not symmetric */
  PetscCall(expect_same_products("at first", pair));
  PetscCall(check_products(pair, parallel));
  PetscCall(check_dense_on_gpu(pair));
  for (size_t i = 0; i < sizeof types / sizeof *types; i++) PetscCall(check_conversion(pair, types[i]));
  if (!parallel) PetscCall(check_made("Kronecker", pair, kronecker));
  PetscCall(check_made("KAIJ", pair, kaij));
  PetscCall(check_made("KAIJ of a matrix that has changed headers", pair, kaij_of_transpose));
  if (!parallel) PetscCall(check_made("Kronecker, with a plain first operand", pair, kronecker_of_plain));
  PetscCall(check_made("the rank's rows", pair, MatAIJGetLocalMat));
  if (parallel) PetscCall(check_made("the rank's rows, condensed", pair, condensed));
  PetscCall(check_made("an ordering", pair, reordered));
#ifdef PETSC_HAVE_MUMPS
  PetscCall(check_made("sparse right-hand sides", pair, solved_for_sparse));
#endif
  PetscCall(check_coloring(pair, MATCOLORINGGREEDY));
  PetscCall(check_coloring(pair, MATCOLORINGJP));
  PetscCall(expect_same_products("at last", pair));
  return destroy_pair(pair);
}
