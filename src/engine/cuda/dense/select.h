/* take and argmax, for the dense table. */
#ifndef WEFT_CUDA_DENSE_SELECT_H
#define WEFT_CUDA_DENSE_SELECT_H

#include "base/dense.h"

weft_status cuda_take(backend_engine *engine, const take_work *work);
weft_status cuda_maxima(backend_engine *engine, const maxima_work *work);

#endif
