/* Column-major operands by way of row-major scratch, where one cache line serves several columns. */
#ifndef WEFT_CUDA_LAYOUTS_TURN_H
#define WEFT_CUDA_LAYOUTS_TURN_H

#include "cuda/engine.h"
#include "kernels/layouts/turn.h"

/* How many columns of that length may be in scratch at once: it may take about the matrix's size. */
int64_t turned_columns_allowed(int64_t length, int64_t nnz, weft_type type);

weft_status turn_load(weft_type vectors, kernel *loaded);
weft_status turn_block(const cuda_engine *engine, const kernel *loaded, turning work);

#endif
