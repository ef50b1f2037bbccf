/* cuBLAS, opened at first use because it is hundreds of megabytes. */
#ifndef WEFT_DRIVER_CUBLAS_H
#define WEFT_DRIVER_CUBLAS_H

#include "base/dense.h"
#include "driver/libcuda.h"

typedef struct cublasContext *cublas_handle;

/* All are called inside a visit to the device, and only `open` may be given a NULL handle. */
weft_status cublas_open(cublas_handle *handle);
void cublas_close(cublas_handle handle);

typedef struct {
  cublas_handle handle;
  CUstream stream;
  void *workspace; /* aligned to 256 bytes */
  size_t workspace_bytes;
} cublas_call;

/* The work is not empty, and for matrices blas_can_do() it. `on_device` says where alpha or the result is. */
weft_status cublas_vectors(const cublas_call *call, const vector_work *work, bool on_device);
weft_status cublas_matrices(const cublas_call *call, const matrix_work *work);

#endif
