/* A matrix made ready for one engine, and the multiply itself. The back end's table takes these. */
#ifndef WEFT_CUDA_LAYOUTS_BINDING_H
#define WEFT_CUDA_LAYOUTS_BINDING_H

#include "base/backend.h"

weft_status cuda_may_prepare(backend_engine *engine);
weft_status cuda_bind(backend_engine *engine, const backend_matrix *matrix, backend_binding **bound);
void cuda_unbind(backend_binding *bound);
weft_status cuda_prepare_call(backend_binding *bound, const product *work);
weft_status cuda_multiply(backend_binding *bound, const product *work);

#endif
