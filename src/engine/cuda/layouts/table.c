#include "cuda/layouts/table.h"

extern const cuda_layout segments_layout, panels_layout, diagonals_layout, tiles_layout, slices_layout,
    plain_layout, spmm_row;

const cuda_layout *const spmv_layouts[MOST_LAYOUTS + 1] = {&segments_layout, &panels_layout,
                                                           &diagonals_layout, &tiles_layout, &slices_layout};

const cuda_layout *unplanned_layout(const encode_request *request) {
  const weft_matrix_options *options = request->options;
  if (request->spmm) return &spmm_row;
  return (options->layout ? options->layout == plain_layout.id : options->transient) ? &plain_layout : NULL;
}
