/* The layouts that a GPU has. */
#ifndef WEFT_CUDA_LAYOUTS_TABLE_H
#define WEFT_CUDA_LAYOUTS_TABLE_H

#include "cuda/layouts/layout.h"

/* Those for SpMV, ending in NULL. The first is the general one, which serves any matrix. */
extern const cuda_layout *const spmv_layouts[];
enum { MOST_LAYOUTS = 8 };

/* The layout for a request that leaves nothing to plan, or NULL. It has no estimate, and gets no survey. */
const cuda_layout *unplanned_layout(const encode_request *request);

bool asks_for_plain(const weft_matrix_options *options);

#endif
