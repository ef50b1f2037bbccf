#include "matrix/set.h"

#include "base/memory.h"
#include "matrix/bindings.h"

int key_of(const weft_matrix *matrix, matrix_variant variant) {
  const bool is_complex = matrix->precision->parts == 2;
  const weft_symmetry symmetry = matrix->options.symmetry;
  const bool symmetric =
      symmetry == WEFT_SYMMETRY_SYMMETRIC || (symmetry == WEFT_SYMMETRY_HERMITIAN && !is_complex);
  const int type = variant.type == matrix->facts.value_type ? 0 : 1 + (int)variant.type - WEFT_F32;
  return KEY_TRANSPOSED * (variant.transposed && !symmetric) +
         KEY_CONJUGATED * (variant.conjugated && is_complex) + KEY_OPERAND * (int)variant.operand +
         KEY_TYPE * type;
}

matrix_variant variant_of(const weft_matrix *matrix, int key) {
  const int type = key / KEY_TYPE;
  return (matrix_variant){.type = type ? (weft_type)(WEFT_F32 + type - 1) : matrix->facts.value_type,
                          .transposed = key & KEY_TRANSPOSED,
                          .conjugated = key & KEY_CONJUGATED,
                          .operand = (operand_kind)(key % KEY_TYPE / KEY_OPERAND)};
}

weft_status encoding_create(weft_engine *engine, const weft_matrix *matrix, matrix_variant variant,
                            csr_matrix *csr, encoding **made) {
  const bool is_first = !matrix->encodings.base;
  const encode_request request = {.csr = csr,
                                  .operand = variant.operand,
                                  .may_borrow = is_first && matrix->options.transient &&
                                                !matrix->options.updatable && !csr->release,
                                  .is_sorted = csr->release && !matrix->options.transient,
                                  .is_transpose = variant.transposed,
                                  .source = source_for(matrix->source, variant),
                                  .options = &matrix->options};
  TRY(ALLOCATE_ZEROED(*made, 1));
  (*made)->encoded.facts =
      (weft_matrix_facts){.rows = csr->rows, .cols = csr->cols, .nnz = csr->nnz, .value_type = csr->type};
  return engine->device.table->encode(engine->backend, &request, &(*made)->encoded);
}

void encoding_destroy(const weft_matrix *matrix, encoding *doomed) {
  if (!doomed) return;
  bindings_drop_encoding(doomed);
  if (doomed->encoded.matrix) matrix->device.table->release(doomed->encoded.matrix);
  free(doomed);
}

weft_status set_decode(weft_engine *engine, const encoding_set *set, matrix_variant variant, row_order order,
                       bool with_origins, csr_matrix *decoded) {
  const int key = set->base_key;
  variant.transposed ^= (key & KEY_TRANSPOSED) != 0;
  variant.conjugated ^= (key & KEY_CONJUGATED) != 0;
  return engine->device.table->decode(engine->backend, set->base->encoded.matrix, variant,
                                      key == ORIGINAL ? order : ROWS_SORTED, with_origins, decoded);
}

int set_list(const encoding_set *set, encoding *list[VARIANTS]) {
  int count = 0;
  if (set->base && !set->by_key[set->base_key]) list[count++] = set->base;
  for (int key = 0; key < VARIANTS; key++) {
    const bool is_shared = key & KEY_TRANSPOSED && set->transpose == TRANSPOSE_IS_SAME;
    if (set->by_key[key] && !is_shared) list[count++] = set->by_key[key];
  }
  return count;
}

void set_free(const weft_matrix *matrix, encoding_set *set) {
  encoding *list[VARIANTS];
  for (int i = 0, count = set_list(set, list); i < count; i++) encoding_destroy(matrix, list[i]);
  pattern_free(&set->pattern);
}
