#include "encoding.h"

#define INDEX_TYPE (PetscDefined(USE_64BIT_INDICES) ? WEFT_I64 : WEFT_I32)

typedef struct {
  PetscInt rows, cols;
  const PetscInt *offsets, *columns;
  const PetscScalar *values;
} entries;

static PetscErrorCode get_entries(Mat a, entries *e) {
  PetscBool done = PETSC_FALSE;
  PetscCall(MatGetSize(a, NULL, &e->cols));
  PetscCall(MatGetRowIJ(a, 0, PETSC_FALSE, PETSC_FALSE, &e->rows, &e->offsets, &e->columns, &done));
  PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_SUP, "Weft cannot read this matrix's pattern");
  return MatSeqAIJGetArrayRead(a, &e->values);
}

/* Passes on the `failure` of what was done with them. */
static PetscErrorCode restore_entries(Mat a, entries *e, PetscErrorCode failure) {
  PetscBool done = PETSC_FALSE;
  PetscCall(MatSeqAIJRestoreArrayRead(a, &e->values));
  PetscCall(MatRestoreRowIJ(a, 0, PETSC_FALSE, PETSC_FALSE, &e->rows, &e->offsets, &e->columns, &done));
  return failure;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return hash ^ hash >> 32;
}

/* In several chains, which the processor runs side by side. */
static uint64_t hash_indices(uint64_t hash, const PetscInt *indices, PetscInt count) {
  enum { CHAINS = 4, PER_WORD = sizeof(uint64_t) / sizeof(PetscInt), STEP = CHAINS * PER_WORD };
  uint64_t chains[CHAINS] = {0};
  PetscInt k = 0;
  for (; k <= count - STEP; k += STEP)
#pragma GCC unroll 4
    for (int i = 0; i < CHAINS; i++) {
      uint64_t word = 0;
      memcpy(&word, indices + k + i * PER_WORD, sizeof word);
      chains[i] = mix(chains[i], word + 1);
    }
  for (; k < count; k++) hash = mix(hash, (uint64_t)indices[k] + 1);
  for (int i = 0; i < CHAINS; i++) hash = mix(hash, chains[i]);
  return hash;
}

static uint64_t hash_pattern(const entries *e) {
  const uint64_t shape = mix(mix(1, (uint64_t)e->rows), (uint64_t)e->cols);
  return hash_indices(hash_indices(shape, e->offsets, e->rows + 1), e->columns, e->offsets[e->rows]);
}

void encoding_clear(encoding *self) {
  weft_matrix_destroy(self->matrix);
  *self = (encoding){0};
}

/* An updatable matrix stores its values in full. Where that would slow its products, one change, such as the
 * setting of boundary conditions, is not yet taken to mean that more will come. */
static bool expects_new_values(const encoding *self) {
  weft_matrix_facts facts;
  (void)weft_matrix_get_facts(self->matrix, &facts);
  return self->new_values > 1 || facts.bytes >= facts.nnz * (int64_t)sizeof(PetscScalar);
}

static PetscErrorCode renew(encoding *self, Mat a, const entries *e) {
  const weft_csr csr = {.rows = e->rows,
                        .cols = e->cols,
                        .nnz = e->offsets[e->rows],
                        .row_offsets = e->offsets,
                        .columns = e->columns,
                        .values = e->values,
                        .offset_type = INDEX_TYPE,
                        .column_type = INDEX_TYPE,
                        .value_type = VALUE_TYPE};
  encoding next = {.pattern = hash_pattern(e)};
  if (self->matrix && self->pattern == next.pattern) {
    if (self->updatable) {
      PetscCall(ON_ENGINE(weft_matrix_update, self->matrix, csr.values));
      return PetscInfo(a, "Weft updated %" PetscInt64_FMT " entries\n", (PetscInt64)csr.nnz);
    }
    next.new_values = ++self->new_values;
    next.updatable = expects_new_values(self);
  }
  encoding_clear(self);
  const weft_matrix_options options = {.updatable = next.updatable};
  PetscCall(ON_ENGINE(weft_matrix_from_csr, &csr, &options, &next.matrix));
  *self = next;
  return PetscInfo(a, "Weft encoded %" PetscInt64_FMT " entries\n", (PetscInt64)csr.nnz);
}

PetscErrorCode encoding_renew(encoding *self, Mat a) {
  entries e;
  PetscCall(get_entries(a, &e));
  return restore_entries(a, &e, renew(self, a, &e));
}

/* In a symmetric pattern, the entries left of a row's diagonal are met in order as mirror images of the
 * earlier rows', and next[row] follows them. Writes the transpose's values, or without room for them stops at
 * the first that differs. */
static symmetry mirror(entries e, PetscInt *next, PetscScalar *transposed) {
  memcpy(next, e.offsets, (size_t)e.rows * sizeof *next);
  for (PetscInt row = 0; row < e.rows; row++)
    for (PetscInt k = next[row], end = e.offsets[row + 1]; k < end; k++) {
      const PetscInt column = e.columns[k], image = column == row ? k : next[column]++;
      if (column < row || image == e.offsets[column + 1] || e.columns[image] != row) return UNSYMMETRIC;
      if (transposed) {
        transposed[image] = e.values[k];
        transposed[k] = e.values[image];
      } else if (e.values[image] != e.values[k]) {
        return SYMMETRIC_PATTERN;
      }
    }
  return transposed ? SYMMETRIC_PATTERN : SYMMETRIC;
}

static PetscErrorCode renew_transposed(encoding *self, Mat a, entries e, symmetry *found) {
  PetscInt *next = NULL;
  weft_vector *room = NULL;
  PetscErrorCode failure = 0;
  PetscCall(PetscMalloc1(e.rows + 1, &next));
  *found = e.rows == e.cols ? mirror(e, next, NULL) : UNSYMMETRIC;
  if (*found == SYMMETRIC_PATTERN)
    failure = ON_ENGINE(weft_vector_create, VALUE_TYPE, e.offsets[e.rows], NULL, &room);
  if (room) *found = mirror(e, next, weft_vector_data(room));
  e.values = weft_vector_data(room);
  if (room && *found == SYMMETRIC_PATTERN)
    failure = renew(self, a, &e);
  else
    encoding_clear(self);
  weft_vector_destroy(room);
  PetscCall(PetscFree(next));
  return failure;
}

PetscErrorCode encoding_renew_transposed(encoding *self, Mat a, symmetry *found) {
  entries e;
  PetscCall(get_entries(a, &e));
  return restore_entries(a, &e, renew_transposed(self, a, e, found));
}
