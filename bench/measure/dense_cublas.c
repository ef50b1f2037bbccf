/* The peer of the batched gemv. */
#include "measure/dense.h"

#ifdef BENCH_CUBLAS
#include "measure/cublas.h"

static cublasHandle_t handle;

static bool call_gemv(void *state) {
  const gemv_batch *g = state;
  const void *alpha = &g->alpha, *beta = &g->beta;
#define GEMV(letter)                                                                                         \
  blas_checked(blas.cublas##letter##gemvStridedBatched(                                                      \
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
  const bool ok = blas_open(&handle);
  *peer_call = ok ? call_gemv : NULL;
  return ok;
}

void cublas_peer_close(void) { blas_close(handle); }

#else

bool cublas_peer_open(gemv_peer **peer_call) {
  *peer_call = NULL;
  return FAIL("this weft was built without cublas_v2.h");
}

void cublas_peer_close(void) {}

#endif
