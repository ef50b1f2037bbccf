#include "base/given.h"

given_matrix given_csr(const weft_csr *csr) {
  return (given_matrix){.size = {csr->rows, csr->cols},
                        .nnz = csr->nnz,
                        .along = {{"row_offsets", "offset_type", csr->row_offsets, csr->offset_type, true},
                                  {"columns", "column_type", csr->columns, csr->column_type, false}},
                        .base = csr->index_base,
                        .values = csr->values,
                        .type = csr->value_type};
}

bool given_is_csr(const given_matrix *given) {
  return given->along[AXIS_ROW].compressed && given->symmetry == WEFT_SYMMETRY_GENERAL;
}

weft_csr csr_of_given(const given_matrix *given) {
  return (weft_csr){.rows = given->size[AXIS_ROW],
                    .cols = given->size[AXIS_COLUMN],
                    .nnz = given->nnz,
                    .row_offsets = given->along[AXIS_ROW].data,
                    .columns = given->along[AXIS_COLUMN].data,
                    .values = given->values,
                    .offset_type = given->along[AXIS_ROW].type,
                    .column_type = given->along[AXIS_COLUMN].type,
                    .value_type = given->type,
                    .index_base = given->base};
}

size_t given_bytes(const given_matrix *given, int axis) {
  const index_list *list = &given->along[axis];
  if (!list->data) return 0;
  return (size_t)(list->compressed ? given->size[axis] + 1 : given->nnz) * weft_type_size(list->type);
}

unsigned mirror_flips(weft_symmetry symmetry) {
  switch (symmetry) {
  case WEFT_SYMMETRY_SKEW: return FLIP_REAL | FLIP_IMAGINARY;
  case WEFT_SYMMETRY_HERMITIAN: return FLIP_IMAGINARY;
  default: return 0;
  }
}
