/* What PETSc itself writes must read back exactly. The argument is a file to write. */
#include <petscmat.h>

#include "check.h"
#include "cpu/csr/read.h"

enum { ROWS = 40, COLS = 30 };

static const char *path;

static bool is_stored(int row, int column) { return row % 7 != 3 && (row * 5 + column * 3) % 11 < 3; }
static double value_at(int row, int column) {
  return is_stored(row, column) ? (row - 9.5) / (column + 3) : 0;
}

static PetscErrorCode save(PetscObject first, PetscObject second, PetscViewerFormat format) {
  PetscViewer viewer = NULL;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_SELF, path, FILE_MODE_WRITE, &viewer));
  PetscCall(PetscViewerPushFormat(viewer, format));
  PetscCall(PetscObjectView(first, viewer));
  PetscCall(PetscObjectView(second, viewer));
  PetscCall(PetscViewerPopFormat(viewer));
  return PetscViewerDestroy(&viewer);
}

/* The vector is the matrix's first column. */
static PetscErrorCode write_file(MatType type, bool vector_first, PetscViewerFormat format) {
  Mat a = NULL, converted = NULL;
  Vec b = NULL;
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, ROWS, COLS, COLS, NULL, &a));
  for (int row = 0; row < ROWS; row++)
    for (int column = 0; column < COLS; column++)
      if (is_stored(row, column))
        PetscCall(MatSetValue(a, row, column, value_at(row, column), INSERT_VALUES));
  PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(a, NULL, &b));
  PetscCall(MatGetColumnVector(a, b, 0));
  PetscCall(MatConvert(a, type, MAT_INITIAL_MATRIX, &converted));
  const PetscObject objects[] = {(PetscObject)converted, (PetscObject)b};
  PetscCall(save(objects[vector_first], objects[!vector_first], format));
  PetscCall(MatDestroy(&converted));
  PetscCall(MatDestroy(&a));
  return VecDestroy(&b);
}

static void check_file(weft_format format, int cols) {
  weft_market m;
  double dense[ROWS][COLS] = {{0}};
  if (CHECK_OK(
          weft_market_read(path, &(weft_market_options){.value_type = WEFT_F64, .format = format}, &m)) &&
      CHECK(m.csr.rows == ROWS && m.csr.cols == cols))
    for (int row = 0; row < ROWS; row++) {
      for (int64_t k = csr_row_start(&m.csr, row); k < csr_row_start(&m.csr, row + 1); k++)
        dense[row][csr_column(&m.csr, k)] = ((const double *)m.csr.values)[k];
      for (int column = 0; column < cols; column++) CHECK(dense[row][column] == value_at(row, column));
    }
  weft_market_free(&m);
}

TEST(matrices_and_vectors_in_either_order) {
  const MatType types[] = {MATSEQAIJ, MATSEQBAIJ, MATSEQDENSE};
  if (sizeof(PetscReal) != sizeof(double)) SKIP("this PETSc is not of double precision");
  for (int i = 0; i < 12; i++) {
    check_context("%s, case %d", types[i / 4], i % 4);
    if (!CHECK(write_file(types[i / 4], i & 1, i & 2 ? PETSC_VIEWER_NATIVE : PETSC_VIEWER_DEFAULT) == 0))
      return;
    check_file(WEFT_FORMAT_AUTO, COLS);
    check_file(WEFT_FORMAT_TABLE, 1);
  }
}

int main(int argc, char **argv) {
  if (argc != 2 || PetscInitializeNoArguments()) return EXIT_FAILURE;
  path = argv[1];
  const int status = check_run(NULL);
  return PetscFinalize() ? EXIT_FAILURE : status;
}
