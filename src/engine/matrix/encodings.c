#include "matrix/encodings.h"

#include "api/arguments.h"
#include "base/forks.h"
#include "base/memory.h"
#include "matrix/bindings.h"

/* A key is these bits, under a number for the type: 0 for the matrix's own. */
enum { KEY_TRANSPOSED = 1, KEY_CONJUGATED = 2, KEY_SPMM = 4, KEY_COLUMN_MAJOR = 8, KEY_TYPE = 16 };

/* Variants that are the same matrix share a key. */
static int key_of(const weft_matrix *matrix, matrix_variant variant) {
  const bool is_complex = matrix->precision->parts == 2;
  const weft_symmetry symmetry = matrix->options.symmetry;
  const bool symmetric =
      symmetry == WEFT_SYMMETRY_SYMMETRIC || (symmetry == WEFT_SYMMETRY_HERMITIAN && !is_complex);
  const int type = variant.type == matrix->facts.value_type ? 0 : 1 + (int)variant.type - WEFT_F32;
  return KEY_TRANSPOSED * (variant.transposed && !symmetric) +
         KEY_CONJUGATED * (variant.conjugated && is_complex) + KEY_SPMM * variant.spmm +
         KEY_COLUMN_MAJOR * variant.column_major + KEY_TYPE * type;
}

static matrix_variant variant_of(const weft_matrix *matrix, int key) {
  const int type = key / KEY_TYPE;
  return (matrix_variant){.type = type ? (weft_type)(WEFT_F32 + type - 1) : matrix->facts.value_type,
                          .transposed = key & KEY_TRANSPOSED,
                          .conjugated = key & KEY_CONJUGATED,
                          .spmm = key & KEY_SPMM,
                          .column_major = key & KEY_COLUMN_MAJOR};
}

weft_status check_pair(const weft_engine *engine, const weft_matrix *matrix) {
  TRY(REQUIRED(engine));
  if (!matrix) return FAIL(WEFT_ERROR_ARGUMENT, "the matrix is NULL");
  if (engine->device.table == matrix->device.table && engine->device.ordinal == matrix->device.ordinal)
    return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "the matrix was made for another device than this engine's, which is %s",
              engine->facts.device.id);
}

/* One with its shape and type, for a back end to fill in. */
static weft_status encoding_new(const weft_matrix *matrix, int key, encoding **made) {
  const matrix_variant variant = variant_of(matrix, key);
  const int64_t size[AXES] = {matrix->facts.rows, matrix->facts.cols};
  TRY(ALLOCATE_ZEROED(*made, 1));
  (*made)->encoded.facts = (weft_matrix_facts){
      .rows = size[variant.transposed], .cols = size[!variant.transposed], .value_type = variant.type};
  return WEFT_OK;
}

static void encoding_destroy(const weft_matrix *matrix, encoding *doomed) {
  if (!doomed) return;
  bindings_drop_encoding(doomed);
  if (doomed->encoded.matrix) matrix->device.table->release(doomed->encoded.matrix);
  free(doomed);
}

weft_status encodings_create(weft_engine *engine, weft_matrix *matrix, const input_matrix *input) {
  encoding *original = NULL;
  backend_binding *bound = NULL;
  matrix->device = engine->device;
  matrix->precision = precision_of(input->type);
  matrix->input_nnz = input->nnz;
  matrix->facts = (weft_matrix_facts){
      .rows = input->size[AXIS_ROW], .cols = input->size[AXIS_COLUMN], .value_type = input->type};
  TRY(encoding_new(matrix, ORIGINAL, &original));
  matrix->encodings[ORIGINAL] = original;
  TRY(engine->device.table->encode(engine->backend, input, &matrix->options, &original->encoded));
  matrix->facts = original->encoded.facts;
  return bindings_get(engine, original, &bound);
}

/* Destroy `made` even if this fails. */
static weft_status derive(weft_engine *engine, const weft_matrix *matrix, const encoding *original, int key,
                          encoding **made) {
  TRY(encoding_new(matrix, key, made));
  return engine->device.table->derive(engine->backend, original->encoded.matrix, variant_of(matrix, key),
                                      &matrix->options, &(*made)->encoded);
}

/* An encoding is complete on the device before any other thread sees it. */
static weft_status derive_once(weft_engine *engine, weft_matrix *matrix, int key) {
  encoding *made = NULL;
  TRY(engine->device.table->may_prepare(engine->backend));
  forks_defer();
  pthread_mutex_lock(&matrix->deriving);
  const weft_status status =
      matrix->encodings[key] ? WEFT_OK : derive(engine, matrix, matrix->encodings[ORIGINAL], key, &made);
  if (made && status == WEFT_OK) matrix->encodings[key] = made;
  pthread_mutex_unlock(&matrix->deriving);
  forks_allow();
  if (status != WEFT_OK) encoding_destroy(matrix, made);
  return status;
}

weft_status encodings_bind(weft_engine *engine, const weft_matrix *matrix, matrix_variant variant,
                           backend_binding **bound, weft_matrix_facts *facts) {
  const int key = key_of(matrix, variant);
  if (!matrix->encodings[key])
    TRY(derive_once(engine, (weft_matrix *)matrix, key)); /* no part of its value */
  encoding *found = matrix->encodings[key];
  if (facts) *facts = found->encoded.facts;
  return bindings_get(engine, found, bound);
}

static weft_status refresh(weft_engine *engine, const weft_matrix *matrix, const void *values) {
  backend_matrix *held[VARIANTS];
  int count = 0;
  for (int key = 0; key < VARIANTS; key++)
    if (matrix->encodings[key]) held[count++] = matrix->encodings[key]->encoded.matrix;
  return engine->device.table->refresh(engine->backend, held, count, values);
}

/* A successor for each encoding, prepared for this engine. */
static weft_status encode_again(weft_engine *engine, const weft_matrix *matrix, const void *values,
                                encoding **next) {
  backend_binding *bound = NULL;
  TRY(encoding_new(matrix, ORIGINAL, &next[ORIGINAL]));
  TRY(engine->device.table->encode_again(engine->backend, matrix->encodings[ORIGINAL]->encoded.matrix, values,
                                         &matrix->options, &next[ORIGINAL]->encoded));
  for (int key = 0; key < VARIANTS; key++) {
    if (!matrix->encodings[key]) continue;
    if (key != ORIGINAL) TRY(derive(engine, matrix, next[ORIGINAL], key, &next[key]));
    TRY(bindings_get(engine, next[key], &bound));
  }
  return WEFT_OK;
}

weft_status encodings_update(weft_engine *engine, weft_matrix *matrix, const void *values) {
  if (matrix->options.updatable) return refresh(engine, matrix, values);
  for (int key = 0; key < VARIANTS; key++)
    if (matrix->encodings[key])
      TRY(engine->device.table->may_replace(engine->backend, matrix->encodings[key]->encoded.matrix));
  encoding *next[VARIANTS] = {0};
  const weft_status status = encode_again(engine, matrix, values, next);
  if (status == WEFT_OK) matrix->facts = next[ORIGINAL]->encoded.facts;
  for (int key = 0; key < VARIANTS; key++) {
    encoding_destroy(matrix, status == WEFT_OK ? matrix->encodings[key] : next[key]);
    if (status == WEFT_OK) matrix->encodings[key] = next[key];
  }
  return status;
}

void encodings_destroy(weft_matrix *matrix) {
  for (int key = 0; key < VARIANTS; key++) encoding_destroy(matrix, matrix->encodings[key]);
}
