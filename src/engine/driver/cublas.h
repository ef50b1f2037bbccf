/* cuBLAS, opened at first use because it is hundreds of megabytes. */
#ifndef WEFT_DRIVER_CUBLAS_H
#define WEFT_DRIVER_CUBLAS_H

#include "base/dense.h"
#include "driver/libcuda.h"

typedef struct cublasContext *cublas_handle;

/* All are called inside a visit to the device, and only `open` may be given a NULL handle. */
weft_status cublas_open(cublas_handle *handle);
void cublas_close(cublas_handle handle);

/* The work is not empty, and for matrices blas_can_do() it. `on_device` says where alpha or the result is. */
weft_status cublas_vectors(cublas_handle handle, CUstream stream, const vector_work *work, bool on_device);
weft_status cublas_matrices(cublas_handle handle, CUstream stream, const matrix_work *work);

#endif
