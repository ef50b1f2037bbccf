/* The layouts that a GPU has. */
#ifndef WEFT_CUDA_LAYOUTS_TABLE_H
#define WEFT_CUDA_LAYOUTS_TABLE_H

#include "cuda/layouts/layout.h"

/* Those for SpMV, ending in NULL. The first is the general one, which serves any matrix. */
extern const cuda_layout *const spmv_layouts[];
enum { MOST_LAYOUTS = 8 };

extern const cuda_layout *const spmm_layout;

#endif
