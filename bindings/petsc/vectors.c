#include "vectors.h"

typedef enum { READ, WRITE, READ_AND_WRITE } vector_access;

/* A vector's elements, while Weft has them. */
typedef struct {
  Vec vector;
  vector_access access;
  PetscScalar *data;
  PetscInt size;
  bool anywhere; /* PETSc was free to give them on its device */
  PetscMemType memory;
} loan;

/* Asking for a device's pointer moves the elements there, so it must be the engine's device. */
static PetscErrorCode may_borrow_anywhere(bool *may) {
  PetscCall(engine_has_cuda_vectors(may));
  *may |= !PetscDefined(HAVE_DEVICE) && engine_device()->kind == WEFT_DEVICE_CUDA;
  return 0;
}

static bool is_staged(const loan *l) {
  return engine_device()->kind == WEFT_DEVICE_CUDA && PetscMemTypeHost(l->memory);
}

static PetscErrorCode borrow(Vec v, vector_access access, loan *l) {
  const PetscScalar **read_only = (const PetscScalar **)&l->data;
  *l = (loan){.vector = v, .access = access, .memory = PETSC_MEMTYPE_HOST};
  PetscCall(VecGetLocalSize(v, &l->size));
  PetscCall(may_borrow_anywhere(&l->anywhere));
  if (!l->anywhere)
    return access == READ ? VecGetArrayRead(v, read_only)
                          : (access == WRITE ? VecGetArrayWrite : VecGetArray)(v, &l->data);
  if (access == READ) return VecGetArrayReadAndMemType(v, read_only, &l->memory);
  return (access == WRITE ? VecGetArrayWriteAndMemType : VecGetArrayAndMemType)(v, &l->data, &l->memory);
}

/* Weft's own copies count in -log_view, like PETSc's. */
static PetscErrorCode log_copies(const loan *l) {
  if (l->access != WRITE) PetscCall(PetscLogCpuToGpu((double)l->size * sizeof(PetscScalar)));
  if (l->access != READ) PetscCall(PetscLogGpuToCpu((double)l->size * sizeof(PetscScalar)));
  return 0;
}

static PetscErrorCode give_back(loan *l) {
  const PetscScalar **read_only = (const PetscScalar **)&l->data;
  Vec v = l->vector;
  if (is_staged(l)) PetscCall(log_copies(l));
  if (!l->anywhere)
    return l->access == READ ? VecRestoreArrayRead(v, read_only)
                             : (l->access == WRITE ? VecRestoreArrayWrite : VecRestoreArray)(v, &l->data);
  if (l->access == READ) return VecRestoreArrayReadAndMemType(v, read_only);
  return (l->access == WRITE ? VecRestoreArrayWriteAndMemType : VecRestoreArrayAndMemType)(v, &l->data);
}

static PetscErrorCode begin(Vec x, Vec y, vector_access access, loan *in, loan *out) {
  PetscCall(borrow(x, READ, in));
  PetscCall(borrow(y, access, out));
  if (!PetscMemTypeHost(out->memory)) PetscCall(PetscLogGpuTimeBegin());
  return 0;
}

/* The vectors go back even after a failure. */
static PetscErrorCode end(loan *in, loan *out, PetscErrorCode failure) {
  if (!PetscMemTypeHost(out->memory)) PetscCall(PetscLogGpuTimeEnd());
  PetscCall(give_back(out));
  PetscCall(give_back(in));
  return failure;
}

PetscErrorCode vectors_multiply(weft_op op, const weft_matrix *a, Vec x, bool adds, Vec y) {
  const PetscScalar one = 1, beta = adds;
  weft_matrix_facts facts;
  loan in, out;
  (void)weft_matrix_get_facts(a, &facts);
  if (adds && facts.nnz == 0) return 0;
  PetscCall(begin(x, y, adds ? READ_AND_WRITE : WRITE, &in, &out));
  PetscCall(end(&in, &out, ON_ENGINE(weft_spmv, op, &one, a, in.data, &beta, out.data)));
  if (PetscDefined(HAVE_DEVICE) && engine_device()->kind == WEFT_DEVICE_CUDA)
    return PetscLogGpuFlops(2.0 * (double)facts.nnz);
  return PetscLogFlops(2.0 * (double)facts.nnz);
}

/* Unlike a product, an operator takes only the engine's memory. */
static weft_status in_engine(weft_engine *engine, const loan *l, weft_vector **made) {
  if (!is_staged(l)) return weft_vector_wrap(engine, VALUE_TYPE, l->size, l->data, made);
  return weft_vector_create(engine, VALUE_TYPE, l->size, l->access == READ ? l->data : NULL, made);
}

static weft_status apply(weft_engine *engine, const weft_operator *m, const loan *in, const loan *out) {
  weft_vector *x = NULL, *y = NULL;
  weft_status status = in_engine(engine, in, &x);
  if (status == WEFT_OK) status = in_engine(engine, out, &y);
  if (status == WEFT_OK) status = weft_operator_apply(engine, m, x, y);
  if (status == WEFT_OK && is_staged(out)) status = weft_vector_download(engine, y, 0, out->size, out->data);
  weft_vector_destroy(x);
  weft_vector_destroy(y);
  return status;
}

PetscErrorCode vectors_apply(const weft_operator *m, Vec x, Vec y) {
  loan in, out;
  PetscCall(begin(x, y, WRITE, &in, &out));
  return end(&in, &out, ON_ENGINE(apply, m, &in, &out));
}
