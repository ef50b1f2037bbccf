#include "measure/cublas.h"

#define VERSIONED(major) "libcublas.so." SYMBOL_TEXT(major)

cublas_calls blas;

bool blas_checked(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS || FAIL("cuBLAS: %s", blas.cublasGetStatusString(status));
}

bool blas_open(cublasHandle_t *handle) {
  static const char *const names[] = {CUBLAS_SYMBOLS(SYMBOL_NAME)};
  static const char *const paths[] = {VERSIONED(CUBLAS_VER_MAJOR),
                                      BENCH_CUDA_LIBRARIES "/" VERSIONED(CUBLAS_VER_MAJOR), NULL};
  return load_symbols(paths, names, sizeof names / sizeof *names, &blas) &&
         blas_checked(blas.cublasCreate(handle)) && blas_checked(blas.cublasSetStream(*handle, gpu_stream()));
}

void blas_close(cublasHandle_t handle) {
  if (handle) blas.cublasDestroy(handle);
}
