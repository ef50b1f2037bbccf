#include "cuda/layouts/table.h"

extern const cuda_layout segments_layout, panels_layout, diagonals_layout, tiles_layout, slices_layout,
    spmm_row;

const cuda_layout *const spmv_layouts[MOST_LAYOUTS + 1] = {&segments_layout, &panels_layout,
                                                           &diagonals_layout, &tiles_layout, &slices_layout};

const cuda_layout *const spmm_layout = &spmm_row;
