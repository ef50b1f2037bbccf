/* cuBLAS, for the peers that call it. Only where BENCH_CUBLAS is defined. */
#ifndef WEFT_BENCH_CUBLAS_H
#define WEFT_BENCH_CUBLAS_H

#include <cublas_v2.h>

#include "measure/gpu.h"

#define CUBLAS_SYMBOLS(X)                                                                                    \
  X(cublasCreate)                                                                                            \
  X(cublasDestroy)                                                                                           \
  X(cublasSetStream)                                                                                         \
  X(cublasSetPointerMode)                                                                                    \
  X(cublasSetWorkspace)                                                                                      \
  X(cublasGetStatusString)                                                                                   \
  X(cublasSaxpy)                                                                                             \
  X(cublasDaxpy)                                                                                             \
  X(cublasSdot)                                                                                              \
  X(cublasDdot)                                                                                              \
  X(cublasSgemvStridedBatched)                                                                               \
  X(cublasDgemvStridedBatched)                                                                               \
  X(cublasCgemvStridedBatched)                                                                               \
  X(cublasZgemvStridedBatched)

typedef struct {
  CUBLAS_SYMBOLS(DECLARE_SYMBOL)
} cublas_calls;

extern cublas_calls blas;

/* A handle on the testbed's stream. Close it even if opening fails. */
bool blas_open(cublasHandle_t *handle);
void blas_close(cublasHandle_t handle);

bool blas_checked(cublasStatus_t status);

#endif
