/* Sparse matrices, encoded once for a device. */
#ifndef WEFT_MATRIX_H
#define WEFT_MATRIX_H

#include <weft/engine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The most rows, and the most columns, that a matrix may have. */
#define WEFT_MAX_DIMENSION INT64_C(2147483646)

/* Engines on one device may multiply the same matrix at once. */
typedef struct weft_matrix weft_matrix;

typedef enum { WEFT_OP_NONE = 0, WEFT_OP_TRANSPOSE, WEFT_OP_ADJOINT, WEFT_OP_CONJUGATE } weft_op;

/* Columns may be unsorted, and duplicates add. With nnz = 0 the arrays may be NULL. */
typedef struct {
  int64_t rows, cols, nnz;
  const void *row_offsets, *columns, *values; /* host or device memory; copied */
  weft_type offset_type, column_type;         /* WEFT_I32, WEFT_I64 */
  weft_type value_type;                       /* WEFT_F32, WEFT_F64, WEFT_CF32, WEFT_CF64 */
  int index_base;                             /* 0 or 1 */
  int64_t reserved[8];
} weft_csr;

/* docs/layouts.md draws each layout and says which devices have it. */
typedef enum {
  WEFT_LAYOUT_AUTO = 0,
  WEFT_LAYOUT_SLICES,
  WEFT_LAYOUT_SEGMENTS,
  WEFT_LAYOUT_PANELS,
  WEFT_LAYOUT_DIAGONALS,
  WEFT_LAYOUT_TILES
} weft_layout;

/* How a GPU gathers x. Both ways give the same bits. */
typedef enum { WEFT_GATHER_AUTO = 0, WEFT_GATHER_TEXTURE, WEFT_GATHER_PLAIN } weft_gather;

typedef struct {
  weft_layout layout; /* one that the engine's device lacks is WEFT_ERROR_UNSUPPORTED */
  weft_gather gather; /* plain loads still serve where a texture cannot */
  int64_t reserved[8];
} weft_matrix_options;

typedef struct {
  int64_t rows, cols, nnz;
  weft_type value_type;
  weft_layout layout;
  weft_gather gather;
  int values_per_thread;
  int64_t groups;     /* units of work: on a GPU, one a warp */
  int64_t bytes;      /* of the encoded matrix */
  char encoding[128]; /* how indices and values are stored, in words */
  char reason[256];   /* why this layout, in words */
  int64_t reserved[8];
} weft_matrix_facts;

/* Encodes a matrix for the engine's device and prepares it for this engine and WEFT_OP_NONE. The arrays
 * may be freed when it returns. `options` may be NULL. */
WEFT_API weft_status weft_matrix_from_csr(weft_engine *engine, const weft_csr *csr,
                                          const weft_matrix_options *options, weft_matrix **matrix);

/* Loads the kernels and makes this engine's scratch for the matrix. A multiply does this at first use,
 * except while a CUDA graph is being captured. */
WEFT_API weft_status weft_matrix_prepare(weft_engine *engine, const weft_matrix *matrix, weft_op op);

WEFT_API weft_status weft_matrix_get_facts(const weft_matrix *matrix, weft_matrix_facts *facts);

/* Waits for work in flight. NULL does nothing. */
WEFT_API void weft_matrix_destroy(weft_matrix *matrix);

/* Lower-case names, or NULL past the last value. */
WEFT_API const char *weft_layout_name(weft_layout layout);
WEFT_API const char *weft_gather_name(weft_gather gather);

#ifdef __cplusplus
}
#endif

#endif
