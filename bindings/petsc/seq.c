/* seqaijweft: an AIJ matrix, and beside it an encoded copy that is made again whenever it is out of date. */
#include "aijweft.h"

#if defined(PETSC_USE_REAL_DOUBLE)
static const weft_type VALUE_TYPE = PetscDefined(USE_COMPLEX) ? WEFT_CF64 : WEFT_F64;
#elif defined(PETSC_USE_REAL_SINGLE)
static const weft_type VALUE_TYPE = PetscDefined(USE_COMPLEX) ? WEFT_CF32 : WEFT_F32;
#else
#error "Weft needs a PETSc in single or double precision"
#endif
static const weft_type INDEX_TYPE = PetscDefined(USE_64BIT_INDICES) ? WEFT_I64 : WEFT_I32;

#define COPY_NAME "weft_encoded_copy"
#define RETRIEVE_NAME "MatRetrieveValues_C"

typedef struct {
  weft_matrix *matrix; /* NULL until the next product */
  Mat source;          /* PETSc may move a matrix's contents to another header, which has its own states */
  PetscObjectState state, whole_state;
} encoded_copy;

/* AIJ's own operations, which are the same for every matrix. */
static struct {
  PetscErrorCode (*destroy)(Mat);
  PetscErrorCode (*retrieve_values)(Mat);
} parent;

static PetscErrorCode free_copy(void *pointer) {
  encoded_copy *copy = pointer;
  weft_matrix_destroy(copy->matrix);
  return PetscFree(copy);
}

/* AIJ's leaves the state as it was. */
static PetscErrorCode retrieve_values(Mat a) {
  PetscCall(parent.retrieve_values(a));
  return PetscObjectStateIncrease((PetscObject)a);
}

/* Attaches on demand, because MatHeaderMerge keeps a matrix's operations but not what is composed with it. */
static PetscErrorCode find_copy(Mat a, encoded_copy **copy) {
  PetscContainer container = NULL;
  PetscCall(PetscObjectQuery((PetscObject)a, COPY_NAME, (PetscObject *)&container));
  if (container) return PetscContainerGetPointer(container, (void **)copy);
  PetscCall(PetscNew(copy));
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, *copy));
  PetscCall(PetscContainerSetUserDestroy(container, free_copy));
  PetscCall(PetscObjectCompose((PetscObject)a, COPY_NAME, (PetscObject)container));
  PetscCall(PetscObjectComposeFunction((PetscObject)a, RETRIEVE_NAME, retrieve_values));
  return PetscContainerDestroy(&container);
}

static void drop_encoding(encoded_copy *copy) {
  weft_matrix_destroy(copy->matrix);
  copy->matrix = NULL;
}

PetscErrorCode seq_follow(Mat block, PetscObjectState whole) {
  encoded_copy *copy = NULL;
  PetscCall(find_copy(block, &copy));
  if (copy->whole_state != whole) drop_encoding(copy);
  copy->whole_state = whole;
  return 0;
}

static PetscErrorCode encode(Mat a, weft_matrix **matrix) {
  const PetscInt *offsets = NULL, *columns = NULL;
  PetscScalar *values = NULL;
  PetscCall(MatSeqAIJGetCSRAndMemType(a, &offsets, &columns, &values, NULL));
  const weft_csr csr = {.rows = a->rmap->n,
                        .cols = a->cmap->n,
                        .nnz = offsets[a->rmap->n],
                        .row_offsets = offsets,
                        .columns = columns,
                        .values = values,
                        .offset_type = INDEX_TYPE,
                        .column_type = INDEX_TYPE,
                        .value_type = VALUE_TYPE};
  PetscCall(engine_encode(&csr, matrix));
  PetscCall(PetscInfo(a, "Weft encoded %" PetscInt64_FMT " entries\n", (PetscInt64)csr.nnz));
  return 0;
}

static PetscErrorCode current_encoding(Mat a, const weft_matrix **matrix) {
  encoded_copy *copy = NULL;
  PetscObjectState state = 0;
  PetscCall(find_copy(a, &copy));
  PetscCall(PetscObjectStateGet((PetscObject)a, &state));
  if (copy->source != a || copy->state != state) drop_encoding(copy);
  if (!copy->matrix) PetscCall(encode(a, &copy->matrix));
  copy->source = a;
  copy->state = state;
  *matrix = copy->matrix;
  return 0;
}

/* z = op(A) x + y, where y may be z or NULL. */
static PetscErrorCode product(weft_op op, Mat a, Vec x, Vec y, Vec z) {
  const weft_matrix *matrix = NULL;
  weft_matrix_facts facts;
  const PetscScalar *input = NULL;
  PetscScalar *output = NULL;
  PetscCall(current_encoding(a, &matrix));
  if (y && y != z) PetscCall(VecCopy(y, z));
  (void)weft_matrix_get_facts(matrix, &facts);
  if (y && facts.nnz == 0) return 0;
  PetscCall(VecGetArrayRead(x, &input));
  PetscCall(y ? VecGetArray(z, &output) : VecGetArrayWrite(z, &output));
  const PetscErrorCode failure = engine_multiply(op, matrix, input, y ? 1 : 0, output);
  PetscCall(y ? VecRestoreArray(z, &output) : VecRestoreArrayWrite(z, &output));
  PetscCall(VecRestoreArrayRead(x, &input));
  PetscCall(failure);
  return PetscLogFlops(2.0 * (double)facts.nnz);
}

static PetscErrorCode mult(Mat a, Vec x, Vec y) { return product(WEFT_OP_NONE, a, x, NULL, y); }

static PetscErrorCode mult_add(Mat a, Vec x, Vec y, Vec z) { return product(WEFT_OP_NONE, a, x, y, z); }

static PetscErrorCode mult_transpose(Mat a, Vec x, Vec y) {
  return product(WEFT_OP_TRANSPOSE, a, x, NULL, y);
}

static PetscErrorCode mult_transpose_add(Mat a, Vec x, Vec y, Vec z) {
  return product(WEFT_OP_TRANSPOSE, a, x, y, z);
}

/* Also runs when the matrix is given another type. */
static PetscErrorCode destroy(Mat a) {
  PetscCall(PetscObjectCompose((PetscObject)a, COPY_NAME, NULL));
  return parent.destroy(a);
}

PetscErrorCode seq_adopt(Mat a) {
  if (!parent.destroy) {
    parent.destroy = a->ops->destroy;
    PetscCall(PetscObjectQueryFunction((PetscObject)a, RETRIEVE_NAME, &parent.retrieve_values));
  }
  a->ops->destroy = destroy;
  a->ops->mult = mult;
  a->ops->multadd = mult_add;
  a->ops->multtranspose = mult_transpose;
  a->ops->multtransposeadd = mult_transpose_add;
  return PetscObjectChangeTypeName((PetscObject)a, MATSEQAIJWEFT);
}
