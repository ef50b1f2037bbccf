#include "matrix/encodings.h"

#include "base/arena.h"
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

static void encoding_destroy(const weft_matrix *matrix, encoding *doomed) {
  if (!doomed) return;
  bindings_drop_encoding(doomed);
  if (doomed->encoded.matrix) matrix->device.table->release(doomed->encoded.matrix);
  free(doomed);
}

/* Uses `csr` up. Destroy `made` even if this fails. */
static weft_status encode(weft_engine *engine, const weft_matrix *matrix, matrix_variant variant,
                          csr_matrix *csr, encoding **made) {
  const bool is_first = !matrix->encodings[ORIGINAL];
  const encode_request request = {.csr = csr,
                                  .spmm = variant.spmm,
                                  .column_major = variant.column_major,
                                  .may_borrow = is_first && matrix->options.transient &&
                                                !matrix->options.updatable && !csr->release,
                                  .source = source_for(matrix->source, variant),
                                  .options = &matrix->options};
  TRY(ALLOCATE_ZEROED(*made, 1));
  (*made)->encoded.facts =
      (weft_matrix_facts){.rows = csr->rows, .cols = csr->cols, .nnz = csr->nnz, .value_type = csr->type};
  return engine->device.table->encode(engine->backend, &request, &(*made)->encoded);
}

static void pattern_free(input_pattern *pattern) {
  for (int axis = 0; axis < AXES; axis++) weft_vector_destroy(pattern->arrays[axis]);
}

static weft_status keep_pattern(weft_engine *engine, const input_matrix *input, input_pattern *pattern) {
  pattern->input = *input;
  for (int axis = 0; axis < AXES; axis++) {
    index_list *list = &pattern->input.along[axis];
    const int64_t count = (int64_t)(input_bytes(input, axis) / weft_type_size(list->type));
    TRY(vector_create(engine, list->type, count, list->data, &pattern->arrays[axis]));
    list->data = pattern->arrays[axis]->data;
  }
  return WEFT_OK;
}

/* The terms of summed duplicates, which a graph's encodings may keep beyond the matrix. */
typedef struct {
  counted owners;
  csr_matrix terms;
} kept_terms;

static void destroy_terms(counted *owners) {
  csr_free(&((kept_terms *)owners)->terms);
  free(owners);
}

/* Only an updatable matrix has origins, and so terms, and it comes here once. */
static weft_status sum_duplicates(weft_engine *engine, csr_matrix *csr, value_source *source) {
  kept_terms *kept = NULL;
  TRY(ALLOCATE(kept, 1));
  *kept = (kept_terms){.owners = {1, destroy_terms}};
  const weft_status status = engine->device.table->csr.merge(engine->backend, csr, &kept->terms);
  if (status != WEFT_OK || !kept->terms.release) {
    destroy_terms(&kept->owners);
    return status;
  }
  source->starts = kept->terms.offsets;
  source->origins = kept->terms.origins;
  source->owner = &kept->owners;
  return WEFT_OK;
}

/* Destroy `made` and free `pattern` even if this fails. */
static weft_status encode_original(weft_engine *engine, weft_matrix *matrix, const input_matrix *input,
                                   encoding **made, input_pattern *pattern) {
  weft_status status = WEFT_OK;
  const matrix_variant itself = variant_of(matrix, ORIGINAL);
  const bool updatable = matrix->options.updatable;
  csr_matrix csr = {0};
  bool in_order = true;
  const bool as_given = input_is_csr(input) && !matrix->options.sum_duplicates;
  if (as_given)
    csr = csr_of_input(input);
  else
    TRY_OR_DONE(engine->device.table->csr.sort(engine->backend, input, itself, updatable, &csr, &in_order));
  const int64_t entries = csr.nnz;
  if (matrix->options.sum_duplicates && entries) TRY_OR_DONE(sum_duplicates(engine, &csr, &matrix->source));
  in_order &= csr.nnz == entries;
  TRY_OR_DONE(encode(engine, matrix, itself, &csr, made));
  (*made)->encoded.facts.sorted &= as_given;
  if (matrix->source.owner)
    (*made)->encoded.facts.update_bytes += (int64_t)(indices_bytes(&matrix->source.starts, csr.nnz + 1) +
                                                     indices_bytes(&matrix->source.origins, entries));
  if (updatable || !input->nnz || (in_order && (*made)->encoded.decodes_in_order)) goto done;
  TRY_OR_DONE(keep_pattern(engine, input, pattern));
  (*made)->encoded.facts.update_bytes +=
      (int64_t)(input_bytes(input, AXIS_ROW) + input_bytes(input, AXIS_COLUMN));
done:
  csr_free(&csr);
  return status;
}

static void destroy(counted *owners) {
  weft_matrix *matrix = (weft_matrix *)owners;
  for (int key = 0; key < VARIANTS; key++) encoding_destroy(matrix, matrix->encodings[key]);
  pattern_free(&matrix->pattern);
  if (matrix->source.owner) counted_release(matrix->source.owner);
  pthread_mutex_destroy(&matrix->deriving);
  free(matrix);
}

static weft_status allocate_matrix(const weft_engine *engine, const input_matrix *input,
                                   const weft_matrix_options *options, weft_matrix **matrix) {
  TRY(ALLOCATE(*matrix, 1));
  **matrix = (weft_matrix){.owners = {1, destroy},
                           .device = engine->device,
                           .precision = precision_of(input->type),
                           .facts.value_type = input->type,
                           .options = *options,
                           .deriving = PTHREAD_MUTEX_INITIALIZER,
                           .source = source_of(input)};
  return WEFT_OK;
}

/* `status` is that of making the original. On failure the matrix is destroyed. */
static weft_status finish_matrix(weft_engine *engine, weft_matrix *matrix, encoding *original,
                                 weft_status status, weft_matrix **created) {
  backend_binding *bound = NULL;
  matrix->encodings[ORIGINAL] = original;
  if (status == WEFT_OK) status = bindings_get(engine, original, &bound);
  if (status != WEFT_OK) {
    counted_release(&matrix->owners);
    return status;
  }
  matrix->facts = original->encoded.facts;
  *created = matrix;
  return WEFT_OK;
}

weft_status matrix_create(weft_engine *engine, const input_matrix *input, const weft_matrix_options *options,
                          weft_matrix **created) {
  weft_matrix *matrix = NULL;
  encoding *original = NULL;
  TRY(allocate_matrix(engine, input, options, &matrix));
  const weft_status status = encode_original(engine, matrix, input, &original, &matrix->pattern);
  return finish_matrix(engine, matrix, original, status, created);
}

weft_status matrix_adopt(weft_engine *engine, csr_matrix *owner, const weft_matrix_options *options,
                         weft_matrix **created) {
  weft_status status = WEFT_OK;
  const input_matrix input = input_of(owner);
  weft_matrix *matrix = NULL;
  encoding *original = NULL;
  TRY_OR_DONE(allocate_matrix(engine, &input, options, &matrix));
  status = encode(engine, matrix, variant_of(matrix, ORIGINAL), owner, &original);
  status = finish_matrix(engine, matrix, original, status, created);
done:
  csr_drop(engine, owner);
  return status;
}

weft_status matrix_decode(weft_engine *engine, const weft_matrix *matrix, matrix_variant variant,
                          row_order order, csr_matrix *decoded) {
  return engine->device.table->decode(engine->backend, matrix->encodings[ORIGINAL]->encoded.matrix, variant,
                                      order, false, decoded);
}

/* Destroy `made` even if this fails. */
static weft_status derive(weft_engine *engine, const weft_matrix *matrix, const encoding *original, int key,
                          encoding **made) {
  const matrix_variant variant = variant_of(matrix, key);
  csr_matrix csr = {0};
  if (matrix->update_was_captured)
    return FAIL(WEFT_ERROR_ARGUMENT,
                "a graph that was captured with an update of this matrix would not reach the "
                "encoding that this call needs: call weft_matrix_prepare before the capture");
  weft_status status = engine->device.table->decode(engine->backend, original->encoded.matrix, variant,
                                                    ROWS_IN_ANY_ORDER, matrix->options.updatable, &csr);
  if (status == WEFT_OK) status = encode(engine, matrix, variant, &csr, made);
  csr_free(&csr);
  return status;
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

static weft_status refresh(weft_engine *engine, weft_matrix *matrix, const void *values) {
  backend_matrix *held[VARIANTS];
  int count = 0;
  for (int key = 0; key < VARIANTS; key++)
    if (matrix->encodings[key]) held[count++] = matrix->encodings[key]->encoded.matrix;
  bool captured = false;
  const weft_status status = engine->device.table->refresh(engine->backend, held, count, values, &captured);
  matrix->update_was_captured |= captured;
  return status;
}

static weft_status encode_original_again(weft_engine *engine, weft_matrix *matrix, const void *values,
                                         encoding **made, input_pattern *pattern) {
  weft_status status = WEFT_OK;
  csr_matrix decoded = {0};
  input_matrix input = matrix->pattern.input;
  if (!input.nnz) {
    TRY_OR_DONE(matrix_decode(engine, matrix, variant_of(matrix, ORIGINAL), ROWS_AS_ENCODED, &decoded));
    input = input_of(&decoded);
  }
  input.values = values;
  status = encode_original(engine, matrix, &input, made, pattern);
done:
  csr_free(&decoded);
  return status;
}

/* A successor for each encoding, prepared for this engine. */
static weft_status encode_again(weft_engine *engine, weft_matrix *matrix, const void *values, encoding **next,
                                input_pattern *pattern) {
  backend_binding *bound = NULL;
  for (int key = 0; key < VARIANTS; key++)
    if (matrix->encodings[key])
      TRY(engine->device.table->may_replace(engine->backend, matrix->encodings[key]->encoded.matrix));
  TRY(encode_original_again(engine, matrix, values, &next[ORIGINAL], pattern));
  for (int key = 0; key < VARIANTS; key++) {
    if (!matrix->encodings[key]) continue;
    if (key != ORIGINAL) TRY(derive(engine, matrix, next[ORIGINAL], key, &next[key]));
    TRY(bindings_get(engine, next[key], &bound));
  }
  return WEFT_OK;
}

weft_status encodings_update(weft_engine *engine, weft_matrix *matrix, const void *values) {
  if (matrix->options.updatable) return refresh(engine, matrix, values);
  encoding *next[VARIANTS] = {0};
  input_pattern pattern = {0};
  const weft_status status = encode_again(engine, matrix, values, next, &pattern);
  for (int key = 0; key < VARIANTS; key++) {
    encoding_destroy(matrix, status == WEFT_OK ? matrix->encodings[key] : next[key]);
    if (status == WEFT_OK) matrix->encodings[key] = next[key];
  }
  pattern_free(status == WEFT_OK ? &matrix->pattern : &pattern);
  if (status != WEFT_OK) return status;
  matrix->pattern = pattern;
  matrix->facts = next[ORIGINAL]->encoded.facts;
  return WEFT_OK;
}
