/* The peer of the batched gemv. */
#include "measure/dense.h"

#ifdef BENCH_CUBLAS
#include <cublas_v2.h>

#include "measure/gpu.h"

#define CUBLAS_SYMBOLS(X)                                                                                    \
  X(cublasCreate)                                                                                            \
  X(cublasDestroy)                                                                                           \
  X(cublasSetStream)                                                                                         \
  X(cublasGetStatusString)                                                                                   \
  X(cublasSgemvStridedBatched)                                                                               \
  X(cublasDgemvStridedBatched)                                                                               \
  X(cublasCgemvStridedBatched)                                                                               \
  X(cublasZgemvStridedBatched)
#define VERSIONED(major) "libcublas.so." SYMBOL_TEXT(major)

static struct { CUBLAS_SYMBOLS(DECLARE_SYMBOL) } blas;

static cublasHandle_t handle;

static bool checked(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS || FAIL("cuBLAS: %s", blas.cublasGetStatusString(status));
}

static bool call_gemv(void *state) {
  const gemv_batch *g = state;
  const void *alpha = &g->alpha, *beta = &g->beta;
#define GEMV(letter)                                                                                         \
  checked(blas.cublas##letter##gemvStridedBatched(                                                           \
      handle, g->op == WEFT_OP_NONE ? CUBLAS_OP_N : CUBLAS_OP_T, g->n, g->n, alpha, weft_vector_data(g->a),  \
      g->n, g->n * g->n, weft_vector_data(g->x), 1, g->n, beta, weft_vector_data(g->y), 1, g->n, g->count))
  switch (g->type) {
  case WEFT_F32: return GEMV(S);
  case WEFT_CF32: return GEMV(C);
  case WEFT_CF64: return GEMV(Z);
  default: return GEMV(D);
  }
}

bool cublas_peer_open(gemv_peer **peer_call) {
  static const char *const names[] = {CUBLAS_SYMBOLS(SYMBOL_NAME)};
  static const char *const paths[] = {VERSIONED(CUBLAS_VER_MAJOR),
                                      BENCH_CUDA_LIBRARIES "/" VERSIONED(CUBLAS_VER_MAJOR), NULL};
  const bool ok = load_symbols(paths, names, sizeof names / sizeof *names, &blas) &&
                  checked(blas.cublasCreate(&handle)) && checked(blas.cublasSetStream(handle, gpu_stream()));
  *peer_call = ok ? call_gemv : NULL;
  return ok;
}

void cublas_peer_close(void) {
  if (handle) blas.cublasDestroy(handle);
}

#else

bool cublas_peer_open(gemv_peer **peer_call) {
  *peer_call = NULL;
  return FAIL("this weft was built without cublas_v2.h");
}

void cublas_peer_close(void) {}

#endif
