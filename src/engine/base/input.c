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

input_matrix input_csc(const weft_csc *csc) {
  return (input_matrix){
      .size = {csc->rows, csc->cols},
      .nnz = csc->nnz,
      .along = {{"row_indices", "index_type", csc->row_indices, csc->index_type, false},
                {"column_offsets", "offset_type", csc->column_offsets, csc->offset_type, true}},
      .base = csc->index_base,
      .values = csc->values,
      .type = csc->value_type};
}

input_matrix input_coo(const weft_coo *coo) {
  return (input_matrix){
      .size = {coo->rows, coo->cols},
      .nnz = coo->nnz,
      .along = {{"row_indices", "index_type", coo->row_indices, coo->index_type, false},
                {"column_indices", "index_type", coo->column_indices, coo->index_type, false}},
      .base = coo->index_base,
      .values = coo->values,
      .type = coo->value_type};
}

bool input_is_csr(const input_matrix *input) {
  return input->along[AXIS_ROW].compressed && input->symmetry == WEFT_SYMMETRY_GENERAL &&
         !input_has_blocks(input);
}

input_matrix input_of(const csr_matrix *a) {
  const weft_csr csr = csr_as_public(a);
  input_matrix input = input_csr(&csr);
  input.half = a->half;
  return input;
}

input_matrix input_transposed(input_matrix input) {
  const input_matrix before = input;
  for (int axis = 0; axis < AXES; axis++) {
    input.size[axis] = before.size[!axis];
    input.along[axis] = before.along[!axis];
  }
  return input;
}

index_array input_indices(const input_matrix *input, int axis) {
  return (index_array){(void *)input->along[axis].data, input->along[axis].type == WEFT_I64, input->base};
}

csr_matrix csr_of_input(const input_matrix *input) {
  csr_matrix view = csr_shape(input->size[AXIS_ROW], input->size[AXIS_COLUMN], input->nnz, input->type);
  view.offsets = input_indices(input, AXIS_ROW);
  view.columns = input_indices(input, AXIS_COLUMN);
  view.values = (void *)input->values;
  view.half = input->half;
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

size_t source_bytes(const value_source *source) {
  return (size_t)source->count *
         (source->half ? sizeof(uint16_t) : (size_t)source->parts * (size_t)source->part_bytes);
}

value_source source_of(const input_matrix *input) {
  const int *block = input->block.size;
  const csr_matrix shape = csr_shape(0, 0, 0, input->type);
  return (value_source){.values = input->values,
                        .count = input_has_blocks(input) ? input->nnz * block[AXIS_ROW] * block[AXIS_COLUMN]
                                                         : input->nnz,
                        .parts = shape.parts,
                        .part_bytes = shape.part_bytes,
                        .mirror_flips = mirror_flips(input->symmetry),
                        .half = input->half};
}

value_source source_for(value_source source, matrix_variant variant) {
  source.flips = variant.conjugated ? FLIP_IMAGINARY : 0;
  return source;
}
