/* A triangle as a GPU solves with it: kernels/triangular/substitute.h draws that. */
#ifndef WEFT_CUDA_TRIANGULAR_PLAN_H
#define WEFT_CUDA_TRIANGULAR_PLAN_H

#include "cuda/engine.h"
#include "kernels/triangular/substitute.h"

struct backend_triangle {
  sliced_triangle sliced;
  weft_type type;
  int64_t slices;
  row_piece *pieces;
  kernel solve;
  int threads;
  size_t shared_bytes;
};

weft_status cuda_triangle_analyse(arena *temporaries, array_store *store, const triangle *t, int32_t *levels,
                                  analysed_triangle *made);

#endif
