/* An encoded matrix: its device memory, and the launches that multiply it. */
#ifndef WEFT_CUDA_MATRIX_H
#define WEFT_CUDA_MATRIX_H

#include "cuda/engine.h"
#include "kernels/diagonals.h"
#include "kernels/segments.h"
#include "kernels/tiles.h"

/* What a launch is given as its product. */
typedef enum {
  STEP_WRITES_Y,   /* the caller's */
  STEP_ADDS_TO_Y,  /* the caller's with beta = 1 */
  STEP_WRITES_SUMS /* A x alone, into the scratch sums */
} step_output;

/* One launch. Its kernel takes a product_view and then one member of `view`. */
typedef struct {
  module *module;
  const char *kernel;
  launch_shape shape;
  step_output output;
  bool reads_x;
  bool takes_partials, takes_sums; /* a binding points `view.crossings` or `view.combine` at its scratch */
  size_t view_bytes;
  union {
    crossings_view crossings; /* segments and tiles begin with one */
    segments_view segments;
    tiles_view tiles;
    diagonals_view diagonals;
    combine_view combine;
    int32_t rows;
  } view;
} step;

enum { MOST_STEPS = 3, MOST_BLOCKS = 16 };

typedef struct {
  device *gpu;
  weft_type type;
  int64_t rows, cols;
  weft_gather gather;
  bool alternates; /* successive multiplies go through the matrix in opposite directions */

  step steps[MOST_STEPS];
  int step_count;
  int64_t partial_count, sum_count; /* the scalars of scratch that each binding needs */

  void *blocks[MOST_BLOCKS];
  int block_count;
  int64_t bytes;
} cuda_matrix;

/* The back end's table takes these. */
weft_status cuda_matrix_encode(backend_engine *engine, const weft_csr *csr,
                               const weft_matrix_options *options, backend_matrix **encoded,
                               weft_matrix_facts *facts);
void cuda_matrix_release(backend_matrix *encoded);

#endif
