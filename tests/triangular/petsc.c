/* Usage: triangular_petsc A.mtx [FIRST_LEVEL]
 * Compares ILU(k) with PETSc's for three levels: the number of entries, the action on a vector, and the
 * iterations of GMRES(30). It prints them, and fails if they differ. */
#include <petscksp.h>
#include <weft/weft.h>

#define WEFT(call) PetscCheck((call) == WEFT_OK, PETSC_COMM_SELF, PETSC_ERR_LIB, "%s", weft_last_error())

static const double RTOL = 1e-8;

typedef struct {
  weft_engine *engine;
  weft_matrix *matrix;
  weft_operator *entries;
  Mat a;
  Vec b, ours, theirs;
} system_pair;

typedef struct {
  int64_t entries, iterations;
} outcome;

static PetscErrorCode load(const char *path, system_pair *s) {
  weft_market file;
  WEFT(weft_market_read(path, &(weft_market_options){.value_type = WEFT_F64}, &file));
  WEFT(weft_engine_create("auto", &s->engine));
  WEFT(weft_matrix_from_csr(s->engine, &file.csr, NULL, &s->matrix));
  WEFT(weft_operator_from_matrix(s->engine, s->matrix, WEFT_OP_NONE, WEFT_F64, &s->entries));
  PetscCall(MatCreate(PETSC_COMM_SELF, &s->a));
  PetscCall(MatSetSizes(s->a, file.csr.rows, file.csr.cols, file.csr.rows, file.csr.cols));
  PetscCall(MatSetType(s->a, MATSEQAIJ));
  PetscCall(MatSeqAIJSetPreallocationCSR(s->a, file.csr.row_offsets, file.csr.columns, file.csr.values));
  weft_market_free(&file);
  PetscCall(MatCreateVecs(s->a, &s->b, &s->ours));
  PetscCall(VecDuplicate(s->b, &s->theirs));
  return VecSetRandom(s->b, NULL);
}

/* Each leaves its preconditioner times b in its vector. */
static PetscErrorCode run_petsc(const system_pair *s, int level, outcome *found) {
  KSP gmres = NULL;
  PC ilu = NULL;
  Mat factors = NULL;
  MatInfo info;
  PetscInt iterations = 0;
  PetscCall(KSPCreate(PETSC_COMM_SELF, &gmres));
  PetscCall(KSPSetOperators(gmres, s->a, s->a));
  PetscCall(KSPSetPCSide(gmres, PC_RIGHT));
  PetscCall(KSPSetTolerances(gmres, RTOL, 0, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSetErrorIfNotConverged(gmres, PETSC_TRUE));
  PetscCall(KSPGetPC(gmres, &ilu));
  PetscCall(PCSetType(ilu, PCILU));
  PetscCall(PCFactorSetLevels(ilu, level));
  PetscCall(KSPSolve(gmres, s->b, s->theirs));
  PetscCall(KSPGetIterationNumber(gmres, &iterations));
  PetscCall(PCApply(ilu, s->b, s->theirs));
  PetscCall(PCFactorGetMatrix(ilu, &factors));
  PetscCall(MatGetInfo(factors, MAT_LOCAL, &info));
  *found = (outcome){(int64_t)info.nz_used, iterations};
  return KSPDestroy(&gmres);
}

static PetscErrorCode run_weft(const system_pair *s, int level, outcome *found) {
  weft_solver_options options = {.method = WEFT_METHOD_GMRES};
  weft_solver *gmres = NULL;
  weft_solve_result result;
  weft_triangular_facts facts;
  PetscScalar *b = NULL, *x = NULL;
  PetscInt rows = 0;
  PetscCall(VecGetSize(s->b, &rows));
  PetscCall(VecGetArray(s->b, &b));
  PetscCall(VecGetArray(s->ours, &x));
  WEFT(weft_operator_incomplete(s->engine, s->entries, &(weft_incomplete_options){.level = level},
                                &options.preconditioner_operator));
  WEFT(weft_solver_create(s->engine, s->matrix, &options, &gmres));
  WEFT(weft_solve(s->engine, gmres, s->matrix, b, x, &(weft_solve_options){.rtol = RTOL}, &result));
  WEFT(weft_triangular_solve(s->engine, options.preconditioner_operator, WEFT_ROW_MAJOR, 1, b, 0, x, 0));
  WEFT(weft_triangular_get_facts(options.preconditioner_operator, &facts));
  *found = (outcome){facts.lower_nnz + facts.upper_nnz - rows, result.iterations};
  weft_solver_destroy(gmres);
  weft_operator_destroy(options.preconditioner_operator);
  PetscCall(VecRestoreArray(s->b, &b));
  return VecRestoreArray(s->ours, &x);
}

static PetscErrorCode compare(const system_pair *s, int level) {
  outcome ours = {0}, theirs = {0};
  PetscReal size = 0, difference = 0;
  PetscCall(run_petsc(s, level, &theirs));
  PetscCall(run_weft(s, level, &ours));
  PetscCall(VecAXPY(s->ours, -1, s->theirs));
  PetscCall(VecNorm(s->theirs, NORM_2, &size));
  PetscCall(VecNorm(s->ours, NORM_2, &difference));
  printf("ILU(%d), Weft and PETSc: %ld and %ld entries, %ld and %ld iterations; the actions differ by %.0e\n",
         level, (long)ours.entries, (long)theirs.entries, (long)ours.iterations, (long)theirs.iterations,
         difference / size);
  PetscCheck(ours.entries == theirs.entries && difference <= 1e-10 * size &&
                 10 * labs(ours.iterations - theirs.iterations) <= theirs.iterations,
             PETSC_COMM_SELF, PETSC_ERR_PLIB, "they differ");
  return 0;
}

int main(int argc, char **argv) {
  const int first = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
  system_pair s = {0};
  PetscCall(PetscInitializeNoArguments());
  PetscCheck(argc > 1, PETSC_COMM_SELF, PETSC_ERR_USER, "usage: triangular_petsc A.mtx [FIRST_LEVEL]");
  PetscCall(load(argv[1], &s));
  for (int level = first; level < first + 3; level++) PetscCall(compare(&s, level));
  weft_operator_destroy(s.entries);
  weft_matrix_destroy(s.matrix);
  weft_engine_destroy(s.engine);
  PetscCall(MatDestroy(&s.a));
  PetscCall(VecDestroy(&s.b));
  PetscCall(VecDestroy(&s.ours));
  PetscCall(VecDestroy(&s.theirs));
  return PetscFinalize();
}
