#include "matrix/derive.h"

#include "matrix/bindings.h"
#include "matrix/forms.h"
#include "matrix/original.h"

/* An updatable matrix could lose its symmetry in a graph, and a transient one would not repay the look. */
static bool is_worth_comparing(const weft_matrix *matrix, const encoding_set *set, int key) {
  return key & KEY_TRANSPOSED && set->transpose == TRANSPOSE_NOT_COMPARED && !matrix->options.updatable &&
         !matrix->options.transient && matrix->facts.rows == matrix->facts.cols;
}

/* Makes nothing if it finds that the transpose is the same. Rows are sorted, so that no result depends on
 * which encoding is the base. A transient matrix never has another than its original. */
static weft_status decode_and_encode(arena *scratch, const weft_matrix *matrix, encoding_set *set, int key,
                                     csr_matrix *csr, encoding **made) {
  matrix_variant variant = variant_of(matrix, key);
  variant.to_encode = true;
  bool is_same = false;
  TRY(set_decode(scratch->engine, set, variant, matrix->options.transient ? ROWS_IN_ANY_ORDER : ROWS_SORTED,
                 matrix->options.updatable, csr));
  if (key == ORIGINAL && set->has_unsorted_rows) {
    csr_matrix as_given;
    TRY(pattern_fill(scratch, &set->pattern, csr, &as_given));
    return encoding_create(scratch->engine, matrix, variant, &as_given, made);
  }
  if (is_worth_comparing(matrix, set, key)) {
    TRY(csr_is_symmetric(scratch, csr, &is_same));
    set->transpose = is_same ? TRANSPOSE_IS_SAME : TRANSPOSE_DIFFERS;
  }
  return is_same ? WEFT_OK : encoding_create(scratch->engine, matrix, variant, csr, made);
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

/* The new encoding takes the place of an original that no call has used, if it can. */
static weft_status provide_own(weft_engine *engine, const weft_matrix *matrix, encoding_set *set, int key) {
  encoding *made = NULL;
  if (key == set->base_key) set->by_key[key] = set->base;
  if (set->by_key[key]) return WEFT_OK;
  weft_status status = derive(engine, matrix, set, key, &made);
  if (status == WEFT_OK && made && set->base_key == ORIGINAL && !set->by_key[ORIGINAL] && key < KEY_TYPE)
    status = original_drop(engine, matrix, set, key, made);
  if (status == WEFT_OK)
    set->by_key[key] = made;
  else
    encoding_destroy(matrix, made);
  return status;
}

static int key_for(const weft_matrix *matrix, matrix_variant variant, operand_kind operand) {
  variant.operand = operand;
  return key_of(matrix, variant);
}

/* Whether its encodings for several columns take much more than its CSR. */
static bool is_wasteful(const weft_matrix *matrix, const encoding_set *set, matrix_variant variant) {
  enum { PERCENT_ALLOWED = 115, SLACK_BYTES = 4096 };
  const int64_t index = sizeof(int32_t), entry = index + (int64_t)weft_type_size(variant.type),
                csr_bytes = matrix->facts.nnz * entry +
                            (variant.transposed ? matrix->facts.cols : matrix->facts.rows) * index;
  int64_t bytes = 0;
  for (operand_kind operand = OPERAND_ROWS; operand <= OPERAND_WIDE; operand++) {
    const encoding *each = set->by_key[key_for(matrix, variant, operand)];
    if (each) bytes += encoding_facts(each)->bytes;
  }
  return bytes > csr_bytes * PERCENT_ALLOWED / 100 + SLACK_BYTES;
}

/* Leaves the variant one copy of its entries for several columns: plain CSR. The engine is prepared for that,
 * as calls in a capture now find it. */
static weft_status share_entries(weft_engine *engine, const weft_matrix *matrix, encoding_set *set,
                                 matrix_variant variant) {
  const int wide = key_for(matrix, variant, OPERAND_WIDE);
  backend_binding *bound = NULL;
  TRY(provide_own(engine, matrix, set, wide));
  encoding *plain = set->by_key[wide];
  for (operand_kind operand = OPERAND_ROWS; operand <= OPERAND_COLUMNS; operand++) {
    encoding *narrow = set->by_key[key_for(matrix, variant, operand)];
    if (!narrow || narrow->was_offered) continue;
    if (set->base == narrow) {
      set->base = plain;
      set->base_key = wide;
    }
    narrow->later_facts = narrow->encoded.facts;
    engine->device.table->share_entries(narrow->encoded.matrix, plain->encoded.matrix, &narrow->later_facts);
    narrow->was_offered = true;
  }
  return bindings_get(engine, plain, &bound);
}

weft_status set_provide(weft_engine *engine, const weft_matrix *matrix, encoding_set *set, int key) {
  int own = key;
  if (set->transpose != TRANSPOSE_IS_SAME) TRY(provide_own(engine, matrix, set, key));
  if (set->transpose == TRANSPOSE_IS_SAME) {
    own = key & ~KEY_TRANSPOSED;
    TRY(provide_own(engine, matrix, set, own));
    set->by_key[key] = set->by_key[own];
  }
  const matrix_variant variant = variant_of(matrix, own);
  const bool may_share = engine->device.table->share_entries && saves_memory(&matrix->options) &&
                         variant.operand != OPERAND_VECTOR;
  return may_share && is_wasteful(matrix, set, variant) ? share_entries(engine, matrix, set, variant)
                                                        : WEFT_OK;
}
