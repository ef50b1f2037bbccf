#include "matrix/encodings.h"

#include "base/arena.h"
#include "base/forks.h"
#include "base/memory.h"
#include "matrix/bindings.h"
#include "matrix/forms.h"

/* A key is two bits, under the kind of operand, under a number for the type: 0 for the matrix's own. */
enum { KEY_TRANSPOSED = 1, KEY_CONJUGATED = 2, KEY_OPERAND = 4, KEY_TYPE = KEY_OPERAND * OPERAND_KINDS };

/* Variants that are the same matrix share a key. */
static int key_of(const weft_matrix *matrix, matrix_variant variant) {
  const bool is_complex = matrix->precision->parts == 2;
  const weft_symmetry symmetry = matrix->options.symmetry;
  const bool symmetric =
      symmetry == WEFT_SYMMETRY_SYMMETRIC || (symmetry == WEFT_SYMMETRY_HERMITIAN && !is_complex);
  const int type = variant.type == matrix->facts.value_type ? 0 : 1 + (int)variant.type - WEFT_F32;
  return KEY_TRANSPOSED * (variant.transposed && !symmetric) +
         KEY_CONJUGATED * (variant.conjugated && is_complex) + KEY_OPERAND * (int)variant.operand +
         KEY_TYPE * type;
}

static matrix_variant variant_of(const weft_matrix *matrix, int key) {
  const int type = key / KEY_TYPE;
  return (matrix_variant){.type = type ? (weft_type)(WEFT_F32 + type - 1) : matrix->facts.value_type,
                          .transposed = key & KEY_TRANSPOSED,
                          .conjugated = key & KEY_CONJUGATED,
                          .operand = (operand_kind)(key % KEY_TYPE / KEY_OPERAND)};
}

static void encoding_destroy(const weft_matrix *matrix, encoding *doomed) {
  if (!doomed) return;
  bindings_drop_encoding(doomed);
  if (doomed->encoded.matrix) matrix->device.table->release(doomed->encoded.matrix);
  free(doomed);
}

/* Lists each encoding once, and returns how many there are. */
static int list_encodings(const encoding_set *set, encoding *list[VARIANTS]) {
  int count = 0;
  if (set->base && !set->by_key[set->base_key]) list[count++] = set->base;
  for (int key = 0; key < VARIANTS; key++) {
    const bool is_shared = key & KEY_TRANSPOSED && set->transpose == TRANSPOSE_IS_SAME;
    if (set->by_key[key] && !is_shared) list[count++] = set->by_key[key];
  }
  return count;
}

static void set_free(const weft_matrix *matrix, const encoding_set *set) {
  encoding *list[VARIANTS];
  for (int i = 0, count = list_encodings(set, list); i < count; i++) encoding_destroy(matrix, list[i]);
}

static void count_bytes(weft_matrix *matrix) {
  encoding *list[VARIANTS];
  int64_t total = matrix->encodings.base_key == ORIGINAL ? 0 : matrix->encodings.input_bytes;
  for (int i = 0, count = list_encodings(&matrix->encodings, list); i < count; i++)
    total += list[i]->encoded.facts.bytes + list[i]->encoded.facts.update_bytes;
  matrix->total_bytes = total;
}

/* Uses `csr` up. Destroy `made` even if this fails. */
static weft_status encode(weft_engine *engine, const weft_matrix *matrix, matrix_variant variant,
                          csr_matrix *csr, encoding **made) {
  const bool is_first = !matrix->encodings.base;
  const encode_request request = {.csr = csr,
                                  .operand = variant.operand,
                                  .may_borrow = is_first && matrix->options.transient &&
                                                !matrix->options.updatable && !csr->release,
                                  .is_transpose = variant.transposed,
                                  .source = source_for(matrix->source, variant),
                                  .options = &matrix->options};
  TRY(ALLOCATE_ZEROED(*made, 1));
  (*made)->encoded.facts =
      (weft_matrix_facts){.rows = csr->rows, .cols = csr->cols, .nnz = csr->nnz, .value_type = csr->type};
  return engine->device.table->encode(engine->backend, &request, &(*made)->encoded);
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

static weft_status sort_any(weft_engine *engine, const input_matrix *input, bool with_origins,
                            csr_matrix *sorted, bool *was_sorted) {
  *was_sorted = false;
  if (input_has_blocks(input)) return csr_of_blocks(engine, input, with_origins, sorted);
  return engine->device.table->csr.sort(engine->backend, input, (matrix_variant){.type = input->type},
                                        with_origins, sorted, was_sorted);
}

/* An original that is made again must give the same bits, and rows are only known to come back sorted. */
static void offer_original(const weft_matrix *matrix, encoding_set *set, bool rows_were_sorted) {
  const weft_matrix_options *options = &matrix->options;
  if (!options->drop_unused || options->transient || !rows_were_sorted) set->by_key[ORIGINAL] = set->base;
}

/* Begins a set that is zeroed. Free it and `pattern` even if this fails. */
static weft_status encode_original(weft_engine *engine, weft_matrix *matrix, const input_matrix *input,
                                   encoding_set *set, input_pattern *pattern) {
  weft_status status = WEFT_OK;
  const bool updatable = matrix->options.updatable;
  csr_matrix csr = {0};
  bool in_order = true;
  const bool as_given = input_is_csr(input) && !matrix->options.sum_duplicates;
  if (as_given)
    csr = csr_of_input(input);
  else
    TRY_OR_DONE(sort_any(engine, input, updatable, &csr, &in_order));
  const int64_t entries = csr.nnz;
  if (matrix->options.sum_duplicates && entries) TRY_OR_DONE(sum_duplicates(engine, &csr, &matrix->source));
  in_order &= csr.nnz == entries;
  encoding *made = NULL;
  status = encode(engine, matrix, variant_of(matrix, ORIGINAL), &csr, &made);
  set->base = made;
  if (status != WEFT_OK) goto done;

  weft_matrix_facts *facts = &made->encoded.facts;
  facts->sorted &= as_given;
  offer_original(matrix, set, !as_given || facts->sorted);
  if (matrix->source.owner)
    set->input_bytes = (int64_t)(indices_bytes(&matrix->source.starts, csr.nnz + 1) +
                                 indices_bytes(&matrix->source.origins, entries));
  if (!updatable && input->nnz && !(in_order && made->encoded.decodes_in_order)) {
    TRY_OR_DONE(pattern_keep(engine, input, !matrix->options.transient, pattern));
    set->input_bytes = pattern_size(pattern);
  }
  facts->update_bytes += set->input_bytes;
done:
  csr_free(&csr);
  return status;
}

static void destroy(counted *owners) {
  weft_matrix *matrix = (weft_matrix *)owners;
  set_free(matrix, &matrix->encodings);
  pattern_free(&matrix->pattern);
  if (matrix->source.owner) counted_release(matrix->source.owner);
  pthread_mutex_destroy(&matrix->deriving);
  free(matrix);
}

weft_status matrix_create(weft_engine *engine, const input_matrix *input, const weft_matrix_options *options,
                          weft_matrix **created) {
  weft_status status = WEFT_OK;
  weft_matrix *matrix = NULL;
  backend_binding *bound = NULL;
  TRY(ALLOCATE(matrix, 1));
  *matrix = (weft_matrix){.owners = {1, destroy},
                          .device = engine->device,
                          .precision = precision_of(input->type),
                          .facts.value_type = input->type,
                          .given_type = input->half ? input->half : input->type,
                          .options = *options,
                          .deriving = PTHREAD_MUTEX_INITIALIZER,
                          .source = source_of(input)};
  TRY_OR_DONE(encode_original(engine, matrix, input, &matrix->encodings, &matrix->pattern));
  TRY_OR_DONE(bindings_get(engine, matrix->encodings.base, &bound));
  matrix->facts = matrix->encodings.base->encoded.facts;
  count_bytes(matrix);
  *created = matrix;
done:
  if (status != WEFT_OK) counted_release(&matrix->owners);
  return status;
}

static weft_status decode(weft_engine *engine, const encoding_set *set, matrix_variant variant,
                          row_order order, bool with_origins, csr_matrix *decoded) {
  const int key = set->base_key;
  variant.transposed ^= (key & KEY_TRANSPOSED) != 0;
  variant.conjugated ^= (key & KEY_CONJUGATED) != 0;
  return engine->device.table->decode(engine->backend, set->base->encoded.matrix, variant,
                                      key == ORIGINAL ? order : ROWS_SORTED, with_origins, decoded);
}

/* The lock is no part of a matrix's value. */
static void lock(const weft_matrix *matrix) {
  forks_defer();
  pthread_mutex_lock((pthread_mutex_t *)&matrix->deriving);
}

static void unlock(const weft_matrix *matrix) {
  pthread_mutex_unlock((pthread_mutex_t *)&matrix->deriving);
  forks_allow();
}

weft_status matrix_decode(weft_engine *engine, const weft_matrix *matrix, matrix_variant variant,
                          row_order order, csr_matrix *decoded) {
  const encoding_set *set = &matrix->encodings;
  const bool base_may_go = !set->by_key[ORIGINAL];
  if (base_may_go) lock(matrix);
  const weft_status status = decode(engine, set, variant, order, false, decoded);
  if (base_may_go) unlock(matrix);
  return status;
}

/* An updatable matrix could lose its symmetry in a graph, and a transient one would not repay the look. */
static bool is_worth_comparing(const weft_matrix *matrix, const encoding_set *set, int key) {
  return key & KEY_TRANSPOSED && set->transpose == TRANSPOSE_NOT_COMPARED && !matrix->options.updatable &&
         !matrix->options.transient && matrix->facts.rows == matrix->facts.cols;
}

/* Makes nothing if it finds that the transpose is the same. */
static weft_status decode_and_encode(arena *scratch, const weft_matrix *matrix, encoding_set *set, int key,
                                     csr_matrix *csr, encoding **made) {
  matrix_variant variant = variant_of(matrix, key);
  variant.to_encode = true;
  const bool compares = is_worth_comparing(matrix, set, key);
  bool is_same = false;
  TRY(decode(scratch->engine, set, variant, compares ? ROWS_SORTED : ROWS_IN_ANY_ORDER,
             matrix->options.updatable, csr));
  if (compares) {
    TRY(csr_is_symmetric(scratch, csr, &is_same));
    set->transpose = is_same ? TRANSPOSE_IS_SAME : TRANSPOSE_DIFFERS;
  }
  return is_same ? WEFT_OK : encode(scratch->engine, matrix, variant, csr, made);
}

/* Destroy `made` even if this fails. */
static weft_status derive(weft_engine *engine, const weft_matrix *matrix, encoding_set *set, int key,
                          encoding **made) {
  csr_matrix csr = {0};
  arena scratch;
  if (matrix->update_was_captured)
    return FAIL(WEFT_ERROR_ARGUMENT,
                "a graph that was captured with an update of this matrix would not reach the "
                "encoding that this call needs: call weft_matrix_prepare before the capture");
  TRY(arena_open(engine, &scratch));
  const weft_status status = decode_and_encode(&scratch, matrix, set, key, &csr, made);
  csr_drop(engine, &csr);
  return arena_close(&scratch, status);
}

/* Drops an original that no call has used, if the new encoding can stand in for it. */
static void add_encoding(const weft_matrix *matrix, encoding_set *set, int key, encoding *made) {
  if (set->base_key == ORIGINAL && !set->by_key[ORIGINAL] && key < KEY_TYPE) {
    encoding_destroy(matrix, set->base);
    set->base = made;
    set->base_key = key;
  }
  set->by_key[key] = made;
}

static weft_status provide_own(weft_engine *engine, const weft_matrix *matrix, encoding_set *set, int key) {
  encoding *made = NULL;
  if (key == set->base_key) set->by_key[key] = set->base;
  if (set->by_key[key]) return WEFT_OK;
  const weft_status status = derive(engine, matrix, set, key, &made);
  if (status != WEFT_OK)
    encoding_destroy(matrix, made);
  else if (made)
    add_encoding(matrix, set, key, made);
  return status;
}

/* Gives the key an encoding, which is complete on the device before any other thread sees it. */
static weft_status provide(weft_engine *engine, const weft_matrix *matrix, encoding_set *set, int key) {
  const int untransposed = key & ~KEY_TRANSPOSED;
  if (set->transpose != TRANSPOSE_IS_SAME) TRY(provide_own(engine, matrix, set, key));
  if (set->by_key[key]) return WEFT_OK;
  TRY(provide_own(engine, matrix, set, untransposed));
  set->by_key[key] = set->by_key[untransposed];
  return WEFT_OK;
}

static weft_status provide_once(weft_engine *engine, weft_matrix *matrix, int key) {
  if (key != matrix->encodings.base_key) TRY(engine->device.table->may_prepare(engine->backend));
  lock(matrix);
  const weft_status status = provide(engine, matrix, &matrix->encodings, key);
  count_bytes(matrix);
  unlock(matrix);
  return status;
}

static int usable_key(weft_engine *engine, const weft_matrix *matrix, matrix_variant variant) {
  const int key = key_of(matrix, variant);
  if (matrix->encodings.by_key[key]) return key;
  variant.operand = variant.stand_in;
  const int other = key_of(matrix, variant);
  if (!matrix->encodings.by_key[other]) return key;
  return matrix->update_was_captured || engine->device.table->may_prepare(engine->backend) != WEFT_OK ? other
                                                                                                      : key;
}

weft_status encodings_bind(weft_engine *engine, const weft_matrix *matrix, matrix_variant variant,
                           backend_binding **bound, weft_matrix_facts *facts) {
  const int key = usable_key(engine, matrix, variant);
  if (!matrix->encodings.by_key[key])
    TRY(provide_once(engine, (weft_matrix *)matrix, key)); /* no part of its value */
  encoding *found = matrix->encodings.by_key[key];
  if (facts) *facts = found->encoded.facts;
  return bindings_get(engine, found, bound);
}

static weft_status refresh(weft_engine *engine, weft_matrix *matrix, const void *values) {
  encoding *list[VARIANTS];
  backend_matrix *held[VARIANTS];
  const int count = list_encodings(&matrix->encodings, list);
  for (int i = 0; i < count; i++) held[i] = list[i]->encoded.matrix;
  bool captured = false;
  const weft_status status = engine->device.table->refresh(engine->backend, held, count, values, &captured);
  matrix->update_was_captured |= captured;
  return status;
}

static weft_status encode_original_again(weft_engine *engine, weft_matrix *matrix, const void *values,
                                         encoding_set *next, input_pattern *pattern) {
  weft_status status = WEFT_OK;
  csr_matrix decoded = {0};
  input_matrix input = matrix->pattern.input;
  if (!input.nnz) {
    TRY_OR_DONE(matrix_decode(engine, matrix, variant_of(matrix, ORIGINAL), ROWS_AS_ENCODED, &decoded));
    input = input_of(&decoded);
  }
  input.values = values;
  input.half = matrix->source.half;
  status = encode_original(engine, matrix, &input, next, pattern);
done:
  csr_free(&decoded);
  return status;
}

/* A successor for each encoding, prepared for this engine. `facts` gets the original's. */
static weft_status encode_again(weft_engine *engine, weft_matrix *matrix, const void *values,
                                encoding_set *next, input_pattern *pattern, weft_matrix_facts *facts) {
  backend_binding *bound = NULL;
  encoding *list[VARIANTS];
  for (int i = 0, count = list_encodings(&matrix->encodings, list); i < count; i++)
    TRY(engine->device.table->may_replace(engine->backend, list[i]->encoded.matrix));
  TRY(encode_original_again(engine, matrix, values, next, pattern));
  *facts = next->base->encoded.facts;
  for (int key = 0; key < VARIANTS; key++)
    if (matrix->encodings.by_key[key]) TRY(provide(engine, matrix, next, key));
  for (int i = 0, count = list_encodings(next, list); i < count; i++)
    TRY(bindings_get(engine, list[i], &bound));
  return WEFT_OK;
}

weft_status encodings_update(weft_engine *engine, weft_matrix *matrix, const void *values) {
  if (matrix->options.updatable) return refresh(engine, matrix, values);
  encoding_set next = {.base = NULL};
  input_pattern pattern = {0};
  weft_matrix_facts facts;
  const weft_status status = encode_again(engine, matrix, values, &next, &pattern, &facts);
  set_free(matrix, status == WEFT_OK ? &matrix->encodings : &next);
  pattern_free(status == WEFT_OK ? &matrix->pattern : &pattern);
  if (status != WEFT_OK) return status;
  matrix->encodings = next;
  matrix->pattern = pattern;
  matrix->facts = facts;
  count_bytes(matrix);
  return WEFT_OK;
}
