/* New values for an updatable matrix, in place. */
#ifndef WEFT_CUDA_LAYOUTS_REFRESH_H
#define WEFT_CUDA_LAYOUTS_REFRESH_H

#include "base/backend.h"

/* The back end's table takes this. */
weft_status cuda_refresh(backend_engine *engine, backend_matrix *const *matrices, int count,
                         const void *values, bool *captured);

/* Loads its kernels, which may wait for the device. */
weft_status load_refresh(void);

#endif
