/* Products and the preconditioner use vectors where they are on the GPU. The vectors stand in for PETSc's
 * CUDA ones: they give a device pointer through the same calls, and refuse the host's. */
#include <petsc/private/vecimpl.h>
#include <weft/weft.h>

#include "compare.h"

#define MUST(status) PetscCheck(!(status), PETSC_COMM_SELF, PETSC_ERR_LIB, "%s", weft_last_error())

enum { X, Y };

static Vec stand_ins[2];
static weft_vector *elements[2];
static int lent;

static PetscErrorCode lend(Vec v, PetscScalar **data, PetscMemType *memory) {
  *data = weft_vector_data(elements[v == stand_ins[Y]]);
  *memory = PETSC_MEMTYPE_CUDA;
  lent++;
  return 0;
}

static PetscErrorCode take_back(Vec v, PetscScalar **data) {
  PetscCheck(*data == weft_vector_data(elements[v == stand_ins[Y]]), PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "another pointer came back");
  lent--;
  return 0;
}

static PetscErrorCode lend_to_read(Vec v, const PetscScalar **data, PetscMemType *memory) {
  return lend(v, (PetscScalar **)data, memory);
}

static PetscErrorCode take_back_read(Vec v, const PetscScalar **data) {
  return take_back(v, (PetscScalar **)data);
}

static PetscErrorCode refuse(Vec v, PetscScalar **data) {
  (void)v, (void)data;
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_PLIB, "a vector was asked for on the host");
}

static PetscErrorCode make_stand_in(weft_engine *engine, Vec like, int which) {
  const weft_type type = sizeof(PetscScalar) == 16  ? WEFT_CF64
                         : sizeof(PetscScalar) == 8 ? WEFT_F64
                                                    : WEFT_F32;
  const PetscScalar *data = NULL;
  PetscCall(VecGetArrayRead(like, &data));
  MUST(weft_vector_create(engine, type, ROWS, data, &elements[which]));
  PetscCall(VecRestoreArrayRead(like, &data));
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_WORLD, 1, ROWS, NULL, &stand_ins[which]));
  struct _VecOps *ops = stand_ins[which]->ops;
  ops->getarray = ops->getarraywrite = refuse;
  ops->getarrayandmemtype = lend;
  ops->restorearrayandmemtype = take_back;
  ops->getarrayreadandmemtype = lend_to_read;
  ops->restorearrayreadandmemtype = take_back_read;
  return 0;
}

static PetscErrorCode run(int step, Mat a, PC pc, Vec x, Vec y) {
  if (step == 0) return MatMult(a, x, y);
  if (step == 1) return MatMultAdd(a, x, y, y);
  if (step == 2) return MatMultTransposeAdd(a, x, y, y);
  return PCApply(pc, x, y);
}

static PetscErrorCode compare(weft_engine *engine, Mat pair[BOTH], PC pc, Vec x, Vec expected, Vec actual) {
  for (int step = 0; step < 4; step++) {
    PetscScalar *data = NULL;
    PetscCall(run(step, pair[PLAIN], pc, x, expected));
    PetscCall(run(step, pair[WEFT], pc, stand_ins[X], stand_ins[Y]));
    PetscCheck(lent == 0, PETSC_COMM_SELF, PETSC_ERR_PLIB, "a vector was not given back");
    PetscCall(VecGetArrayWrite(actual, &data));
    MUST(weft_vector_download(engine, elements[Y], 0, ROWS, data));
    PetscCall(VecRestoreArrayWrite(actual, &data));
    PetscCall(expect_close("on the GPU", expected, actual, 50 * PETSC_MACHINE_EPSILON));
  }
  return 0;
}

int main(int argc, char **argv) {
  weft_engine *engine = NULL;
  Mat pair[BOTH];
  PC pc = NULL;
  Vec x = NULL, expected = NULL, actual = NULL;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  MUST(weft_engine_create("cuda", &engine));
  PetscCall(make_pair(ROWS, PETSC_FALSE, pair));
  PetscCall(MatCreateVecs(pair[PLAIN], &x, &expected));
  PetscCall(VecDuplicate(x, &actual));
  PetscCall(VecSetRandom(x, NULL));
  for (int i = X; i <= Y; i++) PetscCall(make_stand_in(engine, x, i));
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetType(pc, "weft"));
  PetscCall(PCSetOperators(pc, pair[WEFT], pair[WEFT]));
  for (int round = 0; round < 4; round++) {
    PetscCall(compare(engine, pair, pc, x, expected, actual));
    for (int i = 0; i < BOTH; i++) PetscCall(add_entry(pair[i], 3, 4));
  }
  PetscCall(PCDestroy(&pc));
  for (int i = X; i <= Y; i++) PetscCall(VecDestroy(&stand_ins[i]));
  for (int i = X; i <= Y; i++) weft_vector_destroy(elements[i]);
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&expected));
  PetscCall(VecDestroy(&actual));
  PetscCall(destroy_pair(pair));
  weft_engine_destroy(engine);
  return PetscFinalize();
}
