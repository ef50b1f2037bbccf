/* What is made from a Weft matrix is Weft's, and what is made from a plain one is plain. */
#include <unistd.h>

#include "compare.h"

static PetscErrorCode duplicate(Mat a, Mat *made) { return MatDuplicate(a, MAT_COPY_VALUES, made); }
static PetscErrorCode transpose(Mat a, Mat *made) { return MatTranspose(a, MAT_INITIAL_MATRIX, made); }

static PetscErrorCode square(Mat a, Mat *made) {
  PetscCall(MatMatMult(a, a, MAT_INITIAL_MATRIX, PETSC_DEFAULT, made));
  return MatMatMult(a, a, MAT_REUSE_MATRIX, PETSC_DEFAULT, made);
}

static PetscErrorCode galerkin(Mat a, Mat *made) {
  Mat p = NULL;
  PetscCall(MatConvert(a, MATAIJ, MAT_INITIAL_MATRIX, &p));
  PetscCall(MatPtAP(a, p, MAT_INITIAL_MATRIX, PETSC_DEFAULT, made));
  return MatDestroy(&p);
}

/* Every `step`th of the rank's rows, from its last. */
static PetscErrorCode choose_rows(Mat a, MPI_Comm ranks, PetscInt step, IS *rows) {
  PetscInt first = 0, end = 0;
  PetscCall(MatGetOwnershipRange(a, &first, &end));
  return ISCreateStride(ranks, (end - first) / step, end - 1, -step, rows);
}

static PetscErrorCode permutation(Mat a, Mat *made) {
  IS rows = NULL;
  PetscCall(choose_rows(a, PETSC_COMM_WORLD, 1, &rows));
  PetscCall(MatPermute(a, rows, rows, made));
  return ISDestroy(&rows);
}

static PetscErrorCode submatrix(Mat a, Mat *made) {
  IS rows = NULL;
  PetscCall(choose_rows(a, PETSC_COMM_WORLD, 2, &rows));
  PetscCall(ISSort(rows));
  PetscCall(MatCreateSubMatrix(a, rows, rows, MAT_INITIAL_MATRIX, made));
  PetscCall(MatCreateSubMatrix(a, rows, rows, MAT_REUSE_MATRIX, made));
  return ISDestroy(&rows);
}

static PetscErrorCode local_submatrix(Mat a, Mat *made) {
  IS rows = NULL;
  Mat *parts = NULL;
  PetscCall(choose_rows(a, PETSC_COMM_SELF, 2, &rows));
  PetscCall(ISSort(rows));
  PetscCall(MatCreateSubMatrices(a, 1, &rows, &rows, MAT_INITIAL_MATRIX, &parts));
  PetscCall(MatCreateSubMatrices(a, 1, &rows, &rows, MAT_REUSE_MATRIX, &parts));
  PetscCall(duplicate(parts[0], made));
  PetscCall(MatDestroySubMatrices(1, &parts));
  return ISDestroy(&rows);
}

static PetscErrorCode around_blocks(Mat a, Mat *made) {
  Mat diagonal = NULL, rest = NULL;
  PetscInt own = 0, *columns = NULL;
  PetscCall(MatGetDiagonalBlock(a, &diagonal));
  PetscCall(duplicate(diagonal, &diagonal));
  PetscCall(MatGetSize(diagonal, &own, NULL));
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, own, ROWS, 1, NULL, &rest));
  PetscCall(assemble(rest));
#if PETSC_VERSION_GE(3, 23, 0)
  return MatCreateMPIAIJWithSeqAIJ(PETSC_COMM_WORLD, ROWS, ROWS, diagonal, rest, columns, made);
#else
  return MatCreateMPIAIJWithSeqAIJ(PETSC_COMM_WORLD, diagonal, rest, columns, made);
#endif
}

/* GAMG's operator on the level below the finest, or its interpolation from there. */
static PetscErrorCode from_gamg(Mat a, PetscBool interpolation, Mat *made) {
  PC pc = NULL;
  KSP smoother = NULL;
  PetscInt levels = 0;
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(PCGAMGSetEigenvalues(pc, 2, 0.1)); /* an estimate would differ in its last digits */
  PetscCall(PCSetOperators(pc, a, a));
  PetscCall(PCSetUp(pc));
  PetscCall(PCMGGetLevels(pc, &levels));
  PetscCall(PCMGGetSmoother(pc, levels - 2, &smoother));
  PetscCall(interpolation ? PCMGGetInterpolation(pc, levels - 1, made)
                          : KSPGetOperators(smoother, made, NULL));
  PetscCall(PetscObjectReference((PetscObject)*made));
  return PCDestroy(&pc);
}

static PetscErrorCode coarse_operator(Mat a, Mat *made) { return from_gamg(a, PETSC_FALSE, made); }
static PetscErrorCode interpolation(Mat a, Mat *made) { return from_gamg(a, PETSC_TRUE, made); }

/* Writes `a` to a file, and reads that into `loaded`. */
static PetscErrorCode reload(Mat a, Mat loaded) {
  char name[64] = "";
  PetscCall(PetscSNPrintf(name, sizeof name, "petsc_compare.%ld.bin", (long)getpid()));
  PetscCallMPI(MPI_Bcast(name, sizeof name, MPI_CHAR, 0, PETSC_COMM_WORLD));
  for (int reads = 0; reads < 2; reads++) {
    PetscViewer file = NULL;
    PetscCall(PetscViewerCreate(PETSC_COMM_WORLD, &file));
    PetscCall(PetscViewerSetType(file, PETSCVIEWERBINARY));
    PetscCall(PetscViewerBinarySkipInfo(file));
    PetscCall(PetscViewerFileSetMode(file, reads ? FILE_MODE_READ : FILE_MODE_WRITE));
    PetscCall(PetscViewerFileSetName(file, name));
    PetscCall(reads ? MatLoad(loaded, file) : MatView(a, file));
    PetscCall(PetscViewerDestroy(&file));
    PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  }
  (void)remove(name);
  return 0;
}

static PetscErrorCode check_load(Mat plain) {
  Mat pair[BOTH] = {plain, NULL};
  PetscCall(MatCreate(PETSC_COMM_WORLD, &pair[WEFT]));
  PetscCall(MatSetFromOptions(pair[WEFT]));
  PetscCall(reload(plain, pair[WEFT]));
  PetscCall(expect_same_products("loaded", pair));
  return MatDestroy(&pair[WEFT]);
}

/* On several ranks, a grid's matrices are written and read in another order than they are stored. */
static PetscErrorCode check_grids_load(void) {
  DM grid = NULL;
  Mat pair[BOTH], copy = NULL;
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 2 * SIDE,
                         SIDE, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, &grid));
  PetscCall(DMSetUp(grid));
  PetscCall(make_on_grid(grid, MATAIJ, &pair[PLAIN]));
  PetscCall(MatSetRandom(pair[PLAIN], NULL));
  PetscCall(make_on_grid(grid, "aijweft", &pair[WEFT]));
  PetscCall(MatCopy(pair[PLAIN], pair[WEFT], SAME_NONZERO_PATTERN));
  PetscCall(duplicate(pair[WEFT], &copy));
  PetscCall(MatZeroEntries(pair[WEFT]));
  PetscCall(reload(copy, pair[WEFT]));
  PetscCall(expect_same_products("a grid's duplicate", (Mat[]){pair[PLAIN], copy}));
  PetscCall(expect_same_products("a grid's matrix, loaded", pair));
  PetscCall(MatDestroy(&copy));
  PetscCall(DMDestroy(&grid));
  return destroy_pair(pair);
}

static PetscErrorCode expect_same_vectors(const char *what, Mat a, Mat made) {
  VecType types[2];
  PetscCall(MatGetVecType(a, &types[0]));
  PetscCall(MatGetVecType(made, &types[1]));
  PetscCheck(strcmp(types[0], types[1]) == 0, PETSC_COMM_SELF, PETSC_ERR_PLIB, "%s: %s vectors, not %s", what,
             types[1], types[0]);
  return 0;
}

PetscErrorCode check_derived(void) {
#define WAY(function)                                                                                        \
  { #function, function }
  static const struct {
    const char *name;
    PetscErrorCode (*make)(Mat, Mat *);
  } ways[] = {WAY(duplicate),       WAY(transpose),    WAY(square),          WAY(galerkin),
              WAY(permutation),     WAY(submatrix),    WAY(local_submatrix), WAY(around_blocks),
              WAY(coarse_operator), WAY(interpolation)};
  Mat pair[BOTH], made[BOTH], converted = NULL;
  PetscCall(make_pair(ROWS, PETSC_FALSE, pair));
  /* A conversion to AIJ begins as a duplicate, so it is the harder kind of plain matrix. */
  PetscCall(MatConvert(pair[WEFT], MATAIJ, MAT_INITIAL_MATRIX, &converted));
  for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
    PetscCall(ways[way].make(pair[WEFT], &made[WEFT]));
    PetscCall(expect_same_vectors(ways[way].name, pair[WEFT], made[WEFT]));
    for (int i = 0; i < 2; i++) {
      PetscCall(ways[way].make(i ? converted : pair[PLAIN], &made[PLAIN]));
      PetscCall(expect_same_products(ways[way].name, made));
      PetscCall(MatDestroy(&made[PLAIN]));
    }
    PetscCall(MatDestroy(&made[WEFT]));
  }
  PetscCall(MatDestroy(&converted));
  PetscCall(check_load(pair[PLAIN]));
  PetscCall(check_grids_load());
  return destroy_pair(pair);
}
