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

input_matrix input_of(const csr_matrix *a) {
  const weft_csr csr = csr_as_public(a);
  return input_csr(&csr);
}

input_matrix input_transposed(input_matrix input) {
  const input_matrix before = input;
  for (int axis = 0; axis < AXES; axis++) {
    input.size[axis] = before.size[!axis];
    input.along[axis] = before.along[!axis];
  }
  return input;
}

static index_array array_of(const input_matrix *input, int axis) {
  return (index_array){(void *)input->along[axis].data, input->along[axis].type == WEFT_I64, input->base};
}

csr_matrix csr_of_input(const input_matrix *input) {
  csr_matrix view = csr_shape(input->size[AXIS_ROW], input->size[AXIS_COLUMN], input->nnz, input->type);
  view.offsets = array_of(input, AXIS_ROW);
  view.columns = array_of(input, AXIS_COLUMN);
  view.values = (void *)input->values;
  return view;
}

size_t input_bytes(const input_matrix *input, int axis) {
  const index_list *list = &input->along[axis];
  if (!list->data) return 0;
  return (size_t)(list->compressed ? input->size[axis] + 1 : input->nnz) * weft_type_size(list->type);
}

static unsigned mirror_flips(weft_symmetry symmetry) {
  switch (symmetry) {
  case WEFT_SYMMETRY_SKEW: return FLIP_REAL | FLIP_IMAGINARY;
  case WEFT_SYMMETRY_HERMITIAN: return FLIP_IMAGINARY;
  default: return 0;
  }
}

value_source source_of(const input_matrix *input) {
  const csr_matrix shape = csr_shape(0, 0, 0, input->type);
  return (value_source){.values = input->values,
                        .count = input->nnz,
                        .parts = shape.parts,
                        .part_bytes = shape.part_bytes,
                        .mirror_flips = mirror_flips(input->symmetry)};
}

value_source source_for(value_source source, matrix_variant variant) {
  source.flips = variant.conjugated ? FLIP_IMAGINARY : 0;
  return source;
}
