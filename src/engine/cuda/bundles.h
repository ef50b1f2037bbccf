/* Launches the multiply for several columns. kernels/bundles.h draws its layout. */
#ifndef WEFT_CUDA_BUNDLES_H
#define WEFT_CUDA_BUNDLES_H

#include "cuda/matrix.h"

#define BUNDLE_KERNEL_NAME(name, bytes, loads) BUNDLES_##name,
enum { BUNDLE_KERNELS(BUNDLE_KERNEL_NAME) BUNDLES_join, BUNDLES_turn, BUNDLE_KERNEL_COUNT };
#undef BUNDLE_KERNEL_NAME

typedef struct {
  kernel kernels[BUNDLE_KERNEL_COUNT];
} bundles_binding;

weft_status bundles_load(const cuda_matrix *matrix, bundles_binding *binding);

/* `view` has the operands on the device, and `work` their shape. */
weft_status bundles_multiply(const cuda_engine *engine, const cuda_matrix *matrix,
                             const bundles_binding *binding, const product *work, const product_view *view);

#endif
