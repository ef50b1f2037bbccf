/* Times aijweft beside the type -peer, AIJ by default, on a grid of -side N, with -dof N and -box. It times
 * products with random values, or with -solve a Poisson problem, against GAMG. On a busy machine, -cpu_time
 * suits one rank with one thread. */
#include <petsc.h>
#include <time.h>

enum { PEER, WEFT, BOTH };
enum { ROUNDS = 15, PRODUCTS = 10, UPDATES = 4, SET_UPS = 3 };

static char peer[64] = MATAIJ;
static PetscBool cpu_time;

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

/* Puts -1 off the diagonal, and on it the number of neighbours that an inner row has. */
static PetscErrorCode make_poisson(Mat a) {
  Mat blocks[2] = {a, NULL};
  PetscBool parallel = PETSC_FALSE;
  Vec v = NULL;
  PetscReal longest = 0;
  PetscCall(PetscObjectTypeCompare((PetscObject)a, MATMPIAIJ, &parallel));
  if (parallel) PetscCall(MatMPIAIJGetSeqAIJ(a, &blocks[0], &blocks[1], NULL));
  for (int i = 0; i < 2 && blocks[i]; i++) {
    MatInfo info;
    PetscScalar *values = NULL;
    PetscCall(MatGetInfo(blocks[i], MAT_LOCAL, &info));
    PetscCall(MatSeqAIJGetArray(blocks[i], &values));
    for (PetscInt k = 0; k < (PetscInt)info.nz_used; k++) values[k] = -1;
    PetscCall(MatSeqAIJRestoreArray(blocks[i], &values));
  }
  PetscCall(MatCreateVecs(a, NULL, &v));
  PetscCall(MatGetRowSum(a, v));
  PetscCall(VecNorm(v, NORM_INFINITY, &longest));
  PetscCall(MatShift(a, longest));
  PetscCall(MatSetOption(a, MAT_SPD, PETSC_TRUE));
  return VecDestroy(&v);
}

static PetscErrorCode convert(Mat a, int side, Mat *made) {
  return MatConvert(a, side == PEER ? peer : "aijweft", MAT_INITIAL_MATRIX, made);
}

/* Milliseconds, once every rank and its GPU have finished. */
static PetscErrorCode read_clock(double *now) {
#ifdef PETSC_HAVE_CUDA
  PetscDeviceContext context = NULL;
  if (PetscDeviceInitialized(PETSC_DEVICE_CUDA)) PetscCall(PetscDeviceContextGetCurrentContext(&context));
  if (context) PetscCall(PetscDeviceContextSynchronize(context));
#endif
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  *now = 1e3 * (cpu_time ? (double)clock() / CLOCKS_PER_SEC : MPI_Wtime());
  return 0;
}

/* Lowers `best` to the time of one of `count` products. */
static PetscErrorCode time_products(Mat a, PetscBool transposed, int count, Vec x, Vec y, double *best) {
  double start = 0, end = 0;
  PetscCall(read_clock(&start));
  for (int i = 0; i < count; i++) PetscCall((transposed ? MatMultTranspose : MatMult)(a, x, y));
  PetscCall(read_clock(&end));
  *best = fmin(*best, (end - start) / count);
  return 0;
}

static PetscErrorCode compare_products(Mat a, PetscBool transposed) {
  Mat m[BOTH] = {NULL, NULL};
  Vec x = NULL, y[BOTH];
  PetscReal size = 0, difference = 0;
  double first = INFINITY, updated = INFINITY, best[BOTH] = {INFINITY, INFINITY};
  PetscCall(convert(a, PEER, &m[PEER]));
  PetscCall(MatCreateVecs(m[PEER], &x, NULL));
  PetscCall(VecSetRandom(x, NULL));
  for (int i = 0; i < BOTH; i++) PetscCall(VecDuplicate(x, &y[i]));
  PetscCall(time_products(m[PEER], transposed, 1, x, y[WEFT], &best[PEER]));
  for (int round = 0; round < SET_UPS; round++) {
    PetscCall(MatDestroy(&m[WEFT]));
    PetscCall(convert(a, WEFT, &m[WEFT]));
    PetscCall(time_products(m[WEFT], transposed, 1, x, y[WEFT], &first));
  }
  for (int round = 0; round < ROUNDS; round++)
    for (int i = 0; i < BOTH; i++) PetscCall(time_products(m[i], transposed, PRODUCTS, x, y[i], &best[i]));
  PetscCall(VecNorm(y[PEER], NORM_2, &size));
  PetscCall(VecAXPY(y[WEFT], -1, y[PEER]));
  PetscCall(VecNorm(y[WEFT], NORM_2, &difference));
  for (int round = 0; round < UPDATES; round++) {
    PetscCall(MatScale(m[WEFT], 2));
    PetscCall(time_products(m[WEFT], transposed, 1, x, y[WEFT], &updated));
  }
  PetscCall(
      PetscPrintf(PETSC_COMM_WORLD,
                  "%-16s %s %#.3g ms, aijweft %#.3g ms: %.2f times; first %.0f ms, after new values %.0f ms; "
                  "relative difference %.0e\n",
                  transposed ? "MatMultTranspose" : "MatMult", peer, best[PEER], best[WEFT],
                  best[PEER] / best[WEFT], first, updated, (double)(difference / size)));
  for (int i = 0; i < BOTH; i++) PetscCall(VecDestroy(&y[i]));
  for (int i = 0; i < BOTH; i++) PetscCall(MatDestroy(&m[i]));
  return VecDestroy(&x);
}

typedef struct {
  double set_up, whole;
  PetscInt iterations;
  PetscReal residual;
} solve_times;

/* From a matrix that has never been multiplied. Options that begin with -peer_ or -weft_ go to that solver.
 */
static PetscErrorCode time_solve(Mat a, int side, solve_times *best) {
  Mat m = NULL;
  KSP ksp = NULL;
  PC pc = NULL;
  Vec x = NULL, b = NULL;
  double start = 0, ready = 0, end = 0;
  PetscCall(convert(a, side, &m));
  PetscCall(MatCreateVecs(m, &x, &b));
  PetscCall(VecSetRandom(b, NULL));
  PetscCall(VecNormalize(b, NULL));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOptionsPrefix(ksp, side == PEER ? "peer_" : "weft_"));
  PetscCall(KSPSetOperators(ksp, m, m));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, side == PEER ? PCGAMG : "weft"));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(read_clock(&start));
  PetscCall(KSPSetUp(ksp));
  PetscCall(read_clock(&ready));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(read_clock(&end));
  if (end - start < best->whole) *best = (solve_times){.set_up = ready - start, .whole = end - start};
  PetscCall(KSPGetIterationNumber(ksp, &best->iterations));
  PetscCall(VecScale(x, -1));
  PetscCall(MatMultAdd(m, x, b, b));
  PetscCall(VecNorm(b, NORM_2, &best->residual));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return MatDestroy(&m);
}

static PetscErrorCode compare_solves(Mat a) {
  solve_times best[BOTH] = {{.whole = INFINITY}, {.whole = INFINITY}};
  PetscCall(make_poisson(a));
  for (int round = 0; round < SET_UPS; round++)
    for (int i = 0; i < BOTH; i++) PetscCall(time_solve(a, i, &best[i]));
  for (int i = 0; i < BOTH; i++)
    PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                          "%-12s %.0f ms, of which set-up %.0f; %" PetscInt_FMT
                          " iterations, residual %.0e\n",
                          i == PEER ? peer : "aijweft", best[i].whole, best[i].set_up, best[i].iterations,
                          (double)best[i].residual));
  return PetscPrintf(PETSC_COMM_WORLD, "%.2f times\n", best[PEER].whole / best[WEFT].whole);
}

int main(int argc, char **argv) {
  Mat a = NULL;
  PetscBool solve = PETSC_FALSE;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-peer", peer, sizeof peer, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-solve", &solve, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-cpu_time", &cpu_time, NULL));
  PetscCall(make_matrix(&a));
  if (solve) PetscCall(compare_solves(a));
  for (int transposed = 0; !solve && transposed < 2; transposed++) PetscCall(compare_products(a, transposed));
  PetscCall(MatDestroy(&a));
  return PetscFinalize();
}
