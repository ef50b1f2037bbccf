/* Dense work on a GPU: the parts of cuda_dense_backend that have files of their own. */
#ifndef WEFT_CUDA_DENSE_DENSE_H
#define WEFT_CUDA_DENSE_DENSE_H

#include "base/dense.h"

weft_status cuda_take(backend_engine *engine, const take_work *work);
weft_status cuda_maxima(backend_engine *engine, const maxima_work *work);

/* The lanes that share some work: the least power of two from `least` that covers `count`, up to a warp. */
int lanes_for(int64_t count, int least);

#endif
