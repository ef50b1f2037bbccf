#include "cuda/layouts/table.h"

extern const cuda_layout segments_layout, panels_layout, diagonals_layout, tiles_layout, slices_layout,
    plain_layout, spmm_row;

const cuda_layout *const spmv_layouts[MOST_LAYOUTS + 1] = {&segments_layout, &panels_layout,
                                                           &diagonals_layout, &tiles_layout, &slices_layout};

bool asks_for_plain(const weft_matrix_options *options) {
  return options->layout ? options->layout == WEFT_LAYOUT_CSR : options->transient;
}

const cuda_layout *unplanned_layout(const encode_request *request) {
  if (request->operand == OPERAND_VECTOR) return asks_for_plain(request->options) ? &plain_layout : NULL;
  return request->operand == OPERAND_WIDE ? &plain_layout : &spmm_row;
}
