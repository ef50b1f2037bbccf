#include "matrix/encodings.h"

#include "base/forks.h"
#include "base/memory.h"
#include "matrix/bindings.h"
#include "matrix/derive.h"
#include "matrix/original.h"

static void count_bytes(weft_matrix *matrix) {
  const encoding_set *set = &matrix->encodings;
  encoding *list[VARIANTS];
  const int64_t on_host = set->pattern.on_host[AXIS_ROW] ? pattern_size(&set->pattern) : 0;
  int64_t total = set->term_bytes + pattern_size(&set->pattern) - on_host;
  for (int i = 0, count = set_list(set, list); i < count; i++)
    total += encoding_facts(list[i])->bytes + encoding_facts(list[i])->update_bytes;
  matrix->total_bytes = total;
  matrix->host_bytes = on_host;
}

/* Of a set that has only its original. */
static weft_matrix_facts first_facts(const encoding_set *set) {
  weft_matrix_facts facts = set->base->encoded.facts;
  facts.update_bytes += set->term_bytes + pattern_size(&set->pattern);
  return facts;
}

static void destroy(counted *owners) {
  weft_matrix *matrix = (weft_matrix *)owners;
  set_free(matrix, &matrix->encodings);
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
                          .lists_rows = !input->along[AXIS_ROW].compressed,
                          .options = *options,
                          .deriving = PTHREAD_MUTEX_INITIALIZER,
                          .source = source_of(input)};
  TRY_OR_DONE(original_encode(engine, matrix, input, &matrix->encodings));
  TRY_OR_DONE(bindings_get(engine, matrix->encodings.base, &bound));
  matrix->facts = first_facts(&matrix->encodings);
  count_bytes(matrix);
  *created = matrix;
done:
  if (status != WEFT_OK) counted_release(&matrix->owners);
  return status;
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
  const bool base_may_go = !set->by_key[ORIGINAL] || set->base_key != ORIGINAL;
  if (base_may_go) lock(matrix);
  const weft_status status = set_decode(engine, set, variant, order, false, decoded);
  if (base_may_go) unlock(matrix);
  return status;
}

weft_status matrix_write_indices(weft_engine *engine, const weft_matrix *matrix, weft_type type,
                                 void *const arrays[AXES]) {
  csr_matrix decoded = {0};
  input_matrix input;
  TRY(engine->device.table->may_prepare(engine->backend));
  lock(matrix);
  weft_status status = original_input(engine, matrix, &matrix->encodings, &decoded, &input);
  if (status == WEFT_OK) status = pattern_write(engine, &input, matrix->lists_rows, type, arrays);
  unlock(matrix);
  csr_free(&decoded);
  return status;
}

/* A backward pass with blocks is where a device's memory runs short. */
static bool wants_room(const weft_matrix *matrix, matrix_variant variant) {
  return saves_memory(&matrix->options) && variant.transposed && variant.operand != OPERAND_VECTOR;
}

static weft_status provide_once(weft_engine *engine, weft_matrix *matrix, int key) {
  encoding_set *set = &matrix->encodings;
  if (key != set->base_key) TRY(engine->device.table->may_prepare(engine->backend));
  lock(matrix);
  weft_status status = set_provide(engine, matrix, set, key);
  if (status == WEFT_OK && wants_room(matrix, variant_of(matrix, key)))
    status = pattern_move_to_host(engine, &set->pattern);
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
  if (facts) *facts = *encoding_facts(found);
  return bindings_get(engine, found, bound);
}

static weft_status refresh(weft_engine *engine, weft_matrix *matrix, const void *values) {
  encoding *list[VARIANTS];
  backend_matrix *held[VARIANTS];
  const int count = set_list(&matrix->encodings, list);
  for (int i = 0; i < count; i++) held[i] = list[i]->encoded.matrix;
  bool captured = false;
  const weft_status status = engine->device.table->refresh(engine->backend, held, count, values, &captured);
  matrix->update_was_captured |= captured;
  return status;
}

static weft_status encode_original_again(weft_engine *engine, weft_matrix *matrix, const void *values,
                                         encoding_set *next) {
  csr_matrix decoded = {0};
  input_matrix input;
  weft_status status = original_input(engine, matrix, &matrix->encodings, &decoded, &input);
  input.values = values;
  input.half = matrix->source.half;
  if (status == WEFT_OK) status = original_encode(engine, matrix, &input, next);
  csr_free(&decoded);
  return status;
}

/* A successor for each encoding, prepared for this engine. `facts` gets the original's. */
static weft_status encode_again(weft_engine *engine, weft_matrix *matrix, const void *values,
                                encoding_set *next, weft_matrix_facts *facts) {
  backend_binding *bound = NULL;
  encoding *list[VARIANTS];
  for (int i = 0, count = set_list(&matrix->encodings, list); i < count; i++)
    TRY(engine->device.table->may_replace(engine->backend, list[i]->encoded.matrix));
  TRY(encode_original_again(engine, matrix, values, next));
  *facts = first_facts(next);
  for (int key = 0; key < VARIANTS; key++)
    if (matrix->encodings.by_key[key]) TRY(set_provide(engine, matrix, next, key));
  for (int i = 0, count = set_list(next, list); i < count; i++) TRY(bindings_get(engine, list[i], &bound));
  return WEFT_OK;
}

weft_status encodings_update(weft_engine *engine, weft_matrix *matrix, const void *values) {
  if (matrix->options.updatable) return refresh(engine, matrix, values);
  encoding_set next = {.base = NULL};
  weft_matrix_facts facts;
  const weft_status status = encode_again(engine, matrix, values, &next, &facts);
  set_free(matrix, status == WEFT_OK ? &matrix->encodings : &next);
  if (status != WEFT_OK) return status;
  matrix->encodings = next;
  matrix->facts = facts;
  count_bytes(matrix);
  return WEFT_OK;
}
