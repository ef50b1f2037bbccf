/* Launches the multiply for several columns. kernels/layouts/spmm.h draws its layout. */
#ifndef WEFT_CUDA_LAYOUTS_SPMM_H
#define WEFT_CUDA_LAYOUTS_SPMM_H

#include "cuda/layouts/matrix.h"

#define SPMM_KERNEL_NAME(name, bytes, loads) SPMM_##name,
enum { SPMM_KERNELS(SPMM_KERNEL_NAME) SPMM_join, SPMM_turn, SPMM_KERNEL_COUNT };
#undef SPMM_KERNEL_NAME

typedef struct {
  kernel kernels[SPMM_KERNEL_COUNT];
} spmm_binding;

weft_status spmm_load(const cuda_matrix *matrix, spmm_binding *binding);

/* `view` has the operands on the device, and `work` their shape. */
weft_status spmm_multiply(const cuda_engine *engine, const cuda_matrix *matrix, const spmm_binding *binding,
                          const product *work, const product_view *view);

#endif
