/* An encoded matrix: its device memory, and the launches that multiply it. */
#ifndef WEFT_CUDA_LAYOUTS_MATRIX_H
#define WEFT_CUDA_LAYOUTS_MATRIX_H

#include "cuda/engine.h"
#include "kernels/layouts/decode.h"
#include "kernels/layouts/spmm.h"

/* What a launch is given as its product. */
typedef enum {
  LAUNCH_WRITES_Y,   /* the caller's */
  LAUNCH_ADDS_TO_Y,  /* the caller's with beta = 1 */
  LAUNCH_WRITES_SUMS /* A x alone, into the scratch sums */
} launch_output;

/* One launch. Its kernel takes a product_view and then one member of `view`. */
typedef struct {
  module *module;
  const char *kernel;
  launch_shape shape;
  launch_output output;
  bool reads_x;
  size_t view_bytes;
  union {
    crossings_view crossings; /* segments and tiles begin with one */
    segments_view segments;
    tiles_view tiles;
    diagonals_view diagonals;
    combine_view combine;
    int32_t rows;
  } view;

  /* For decoding. */
  weft_layout holds; /* which view has entries: segments, tiles, diagonals or none */
  segments_shape segments;
  int64_t tile_groups;
} launch_recipe;

enum { MOST_LAUNCHES = 3, MOST_BLOCKS = 20, MOST_MAPS = 2 };

typedef struct {
  counted owners; /* the handle, and the graphs that use it */
  device *gpu;
  weft_type type;
  int64_t rows, cols, nnz;
  value_codec codec;
  weft_gather gather;
  bool alternates; /* successive multiplies go through the matrix in opposite directions */

  bool keeps_order; /* its entries are stored as CSR had them */

  bool spmm; /* it is `bundles`, and has no launches */
  spmm_view slices;
  int turned_columns; /* of a column-major X that are copied to row-major scratch at a time, or 0 */
  launch_recipe launches[MOST_LAUNCHES];
  int launch_count;
  int64_t partial_count, sum_count; /* the scalars of scratch that a multiply needs */
  size_t zeroed_bytes;              /* and the zeroed bytes */
  const uint32_t *empty_rows;       /* as product_view has it */

  /* New values take the maps if the matrix is updatable. If not, an original is encoded again, from copies of
   * the user's index arrays where decoding would not give those back. */
  value_source source;
  update_map maps[MOST_MAPS];
  int map_count;
  bool update_was_captured;
  input_matrix pattern;

  void *blocks[MOST_BLOCKS];
  int block_count;
  int64_t bytes, update_bytes;
} cuda_matrix;

/* Where the sums are in a multiply's scratch. */
static inline void *after_partials(const cuda_matrix *matrix, void *partials) {
  return (char *)partials + (size_t)matrix->partial_count * weft_type_size(matrix->type);
}

/* The back end's table takes these. */
weft_status cuda_matrix_encode(backend_engine *engine, const input_matrix *input,
                               const weft_matrix_options *options, encoded_matrix *encoded);
weft_status cuda_matrix_derive(backend_engine *engine, const backend_matrix *original, matrix_variant variant,
                               const weft_matrix_options *options, encoded_matrix *encoded);
weft_status cuda_matrix_encode_again(backend_engine *engine, const backend_matrix *original,
                                     const void *values, const weft_matrix_options *options,
                                     encoded_matrix *encoded);
weft_status cuda_matrix_to_csr(backend_engine *engine, const backend_matrix *original,
                               const weft_csr_arrays *arrays);
weft_status cuda_matrix_refresh(backend_engine *engine, backend_matrix *const *matrices, int count,
                                const void *values);
weft_status cuda_matrix_may_replace(backend_engine *engine, const backend_matrix *encoded);
void cuda_matrix_release(backend_matrix *encoded);

#endif
