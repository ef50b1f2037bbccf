/* An encoded matrix: its device memory, and the launches that multiply it. */
#ifndef WEFT_CUDA_LAYOUTS_ENCODING_H
#define WEFT_CUDA_LAYOUTS_ENCODING_H

#include "cuda/engine.h"
#include "kernels/csr/entries.h"

/* What a launch is given as its product. */
typedef enum {
  LAUNCH_WRITES_Y,   /* the caller's */
  LAUNCH_SCALES_Y,   /* the same, of which it does only beta y */
  LAUNCH_ADDS_TO_Y,  /* the caller's with beta = 1 */
  LAUNCH_WRITES_SUMS /* A x alone, into the scratch sums */
} launch_output;

/* The kernel that lists the entries of one launch. It takes a `decoding`, and then that launch's view. */
typedef struct {
  module *module; /* NULL if the launch holds no entries */
  const char *kernel;
  const char *counter; /* unless NULL, a kernel that goes first, and fills the decoding's `starts` */
  int64_t counted;     /* so many of them */
  size_t view_bytes;
  int64_t places;     /* that it fills */
  int64_t threads;    /* 0 for one a place */
  const void *values; /* as they are stored */
  bool by_rows;       /* it lists one row after another, and leaves no place empty */
  int largest_tie;    /* unless 0, it gives each place a key, up to this, by which duplicates are ordered */
} decoding_recipe;

enum { MOST_VIEW_BYTES = 1280 };

/* One launch. Its kernel takes a product_view, and then the first `view_bytes` of `view`. */
typedef struct {
  module *module;
  const char *kernel;
  launch_shape shape;
  launch_output output;
  bool reads_x;
  size_t view_bytes;
  decoding_recipe decoding;
  _Alignas(8) unsigned char view[MOST_VIEW_BYTES];
} launch_recipe;

enum { MOST_LAUNCHES = 5, MOST_BLOCKS = 20, MOST_MAPS = 2 };

/* In which a multiply goes through the matrix, so as to start with what is still in the L2 cache. */
typedef enum {
  DIRECTION_FORWARDS,
  DIRECTION_BACKWARDS,  /* other kernels go forwards, and so leave the ends of x and y there */
  DIRECTION_ALTERNATING /* the last multiply has left its end of the matrix there */
} matrix_direction;

typedef struct cuda_matrix {
  counted owners; /* the handle, and the graphs that use it */
  device *gpu;
  const struct cuda_layout *layout;
  weft_type type;
  int64_t rows, cols, nnz;
  int64_t longest_row; /* 0 unless it has been looked for */
  value_codec codec;
  weft_gather gather;
  matrix_direction direction;
  bool keeps_order; /* its entries are stored as CSR had them */
  bool sorted;      /* a launch that lists by rows lists each by its columns */

  launch_recipe launches[MOST_LAUNCHES];
  int launch_count;
  int64_t partial_count, sum_count; /* the scalars of scratch that a multiply needs */
  size_t zeroed_bytes;              /* and the zeroed bytes */
  bool shares_scratch;              /* it is small, and the engine's own */
  const uint32_t *empty_rows;       /* as product_view has it */

  value_source source; /* of new values, which an updatable matrix takes by its maps */
  update_map maps[MOST_MAPS];
  int map_count;

  /* Unless NULL, the plain CSR that it reads in place of its own entries. See shared_entries.h. */
  struct cuda_matrix *_Atomic plain;
  _Atomic int readers; /* calls under way that may be launching on its own */

  void *blocks[MOST_BLOCKS];
  int block_count;
  int64_t bytes, update_bytes;
} cuda_matrix;

static inline size_t own_scratch_bytes(const cuda_matrix *matrix) {
  return (size_t)(matrix->partial_count + matrix->sum_count) * weft_type_size(matrix->type);
}

/* Where the sums are in a multiply's scratch. */
static inline void *after_partials(const cuda_matrix *matrix, void *partials) {
  return (char *)partials + (size_t)matrix->partial_count * weft_type_size(matrix->type);
}

#endif
