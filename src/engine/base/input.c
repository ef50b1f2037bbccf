#include "base/input.h"

input_matrix input_csr(const weft_csr *csr) {
  return (input_matrix){.size = {csr->rows, csr->cols},
                        .nnz = csr->nnz,
                        .along = {{"row_offsets", "offset_type", csr->row_offsets, csr->offset_type, true},
                                  {"columns", "column_type", csr->columns, csr->column_type, false}},
                        .base = csr->index_base,
                        .values = csr->values,
                        .type = csr->value_type};
}

bool input_is_csr(const input_matrix *input) {
  return input->along[AXIS_ROW].compressed && input->symmetry == WEFT_SYMMETRY_GENERAL;
}

weft_csr csr_of_input(const input_matrix *input) {
  return (weft_csr){.rows = input->size[AXIS_ROW],
                    .cols = input->size[AXIS_COLUMN],
                    .nnz = input->nnz,
                    .row_offsets = input->along[AXIS_ROW].data,
                    .columns = input->along[AXIS_COLUMN].data,
                    .values = input->values,
                    .offset_type = input->along[AXIS_ROW].type,
                    .column_type = input->along[AXIS_COLUMN].type,
                    .value_type = input->type,
                    .index_base = input->base};
}

size_t input_bytes(const input_matrix *input, int axis) {
  const index_list *list = &input->along[axis];
  if (!list->data) return 0;
  return (size_t)(list->compressed ? input->size[axis] + 1 : input->nnz) * weft_type_size(list->type);
}

unsigned mirror_flips(weft_symmetry symmetry) {
  switch (symmetry) {
  case WEFT_SYMMETRY_SKEW: return FLIP_REAL | FLIP_IMAGINARY;
  case WEFT_SYMMETRY_HERMITIAN: return FLIP_IMAGINARY;
  default: return 0;
  }
}
