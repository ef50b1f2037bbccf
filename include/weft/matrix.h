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

/* In each of these four forms the entries may be unsorted, duplicates add, and NULL values are all ones.
 * Without entries every array may be NULL. The values of a weft_matrix may also be WEFT_F16 or WEFT_BF16. */
typedef struct {
  int64_t rows, cols, nnz;
  const void *row_offsets, *columns, *values; /* host or device memory; copied */
  weft_type offset_type, column_type;         /* WEFT_I32, WEFT_I64 */
  weft_type value_type;                       /* WEFT_F32, WEFT_F64, WEFT_CF32, WEFT_CF64 */
  int index_base;                             /* 0 or 1 */
  int64_t reserved[8];
} weft_csr;

typedef struct {
  int64_t rows, cols, nnz;
  const void *column_offsets, *row_indices, *values;
  weft_type offset_type, index_type, value_type;
  int index_base;
  int64_t reserved[8];
} weft_csc;

typedef struct {
  int64_t rows, cols, nnz;
  const void *row_indices, *column_indices, *values;
  weft_type index_type, value_type;
  int index_base;
  int64_t reserved[8];
} weft_coo;

/* CSR of dense blocks. The offsets and the columns count blocks, and the values are one block after another.
 */
typedef struct {
  int64_t rows, cols; /* of entries: multiples of the blocks' height and width */
  int64_t block_count;
  int block_height, block_width;
  weft_order block_order; /* of the values within a block */
  const void *row_offsets, *columns, *values;
  weft_type offset_type, column_type, value_type;
  int index_base;
  int64_t reserved[8];
} weft_bsr;

/* Entry (j, i) is entry (i, j), its negative, or its conjugate. */
typedef enum {
  WEFT_SYMMETRY_GENERAL = 0,
  WEFT_SYMMETRY_SYMMETRIC,
  WEFT_SYMMETRY_SKEW,
  WEFT_SYMMETRY_HERMITIAN
} weft_symmetry;

/* docs/layouts.md draws each layout and says which devices have it. */
typedef enum {
  WEFT_LAYOUT_AUTO = 0,
  WEFT_LAYOUT_SLICES,
  WEFT_LAYOUT_SEGMENTS,
  WEFT_LAYOUT_PANELS,
  WEFT_LAYOUT_DIAGONALS,
  WEFT_LAYOUT_TILES,
  WEFT_LAYOUT_CSR
} weft_layout;

/* How a GPU gathers x. Both ways give the same bits. */
typedef enum { WEFT_GATHER_AUTO = 0, WEFT_GATHER_TEXTURE, WEFT_GATHER_PLAIN } weft_gather;

typedef struct {
  weft_layout layout;     /* one that the engine's device lacks is WEFT_ERROR_UNSUPPORTED */
  weft_gather gather;     /* plain loads still serve where a texture cannot */
  weft_symmetry symmetry; /* unless general, the arrays hold the diagonal and either one triangle */
  int updatable;          /* if not 0, weft_matrix_update is quick and keeps graphs valid */
  int sum_duplicates;     /* if not 0, they become one entry, here and at each update */

  /* For a matrix that is multiplied once or twice. A GPU then does not encode it, nor copy CSR arrays that it
   * can reach, unless it is updatable: those must stay as they are until its last use is complete. With
   * `unchecked` too, you vouch for their indices, and neither making nor destroying it waits for the GPU. */
  int transient, unchecked;

  /* If not 0, it saves memory, and changes no result. The encoding for y = A x goes when another takes its
   * place before any call has used it, and is made again at first use. On a GPU, the encodings for several
   * columns may come to share their entries, and a copy of unsorted indices may move to the host. */
  int64_t drop_unused;
  int64_t reserved[4];
} weft_matrix_options;

typedef struct {
  int64_t rows, cols, nnz; /* nnz counts both triangles, and each duplicate that was not summed */
  weft_type value_type;
  weft_layout layout;
  weft_gather gather;
  int values_per_thread;
  int64_t groups;       /* units of work: on a GPU, one a warp */
  int64_t bytes;        /* of the encoded matrix */
  char encoding[128];   /* how indices and values are stored, in words */
  char reason[256];     /* why this layout, in words */
  int64_t update_bytes; /* kept beside it, so that new values find their places */
  int64_t sorted;       /* not 0 if it was given as CSR, and its encoder saw that the rows were sorted */
  int64_t total_bytes;  /* from weft_matrix_get_facts: both kinds of bytes, of all its encodings */
  int64_t host_bytes;   /* likewise: what a GPU's matrix has moved to the host, and so out of that total */
  int64_t reserved[4];
} weft_matrix_facts;

/* Encodes a matrix for the engine's device and prepares it for this engine and WEFT_OP_NONE. Unless it is
 * transient, the arrays may be freed when it returns. `options` may be NULL. */
WEFT_API weft_status weft_matrix_from_csr(weft_engine *engine, const weft_csr *csr,
                                          const weft_matrix_options *options, weft_matrix **matrix);
WEFT_API weft_status weft_matrix_from_csc(weft_engine *engine, const weft_csc *csc,
                                          const weft_matrix_options *options, weft_matrix **matrix);
WEFT_API weft_status weft_matrix_from_coo(weft_engine *engine, const weft_coo *coo,
                                          const weft_matrix_options *options, weft_matrix **matrix);
WEFT_API weft_status weft_matrix_from_bsr(weft_engine *engine, const weft_bsr *bsr,
                                          const weft_matrix_options *options, weft_matrix **matrix);

/* Replaces the values by as many new ones as the matrix was made from, in that order and of that type, from
 * host or device memory. No other engine may be multiplying the matrix meanwhile. On failure the old ones
 * stay.
 *
 * An updatable matrix changes in place. With device values the call is then asynchronous on the
 * engine's stream, like a multiply, and can be captured. Any other matrix is encoded again, and the call
 * waits for that; while a CUDA graph uses such a matrix, it is WEFT_ERROR_ARGUMENT. */
WEFT_API weft_status weft_matrix_update(weft_engine *engine, weft_matrix *matrix, const void *values);

/* Where weft_matrix_to_csr writes, in host or device memory. An array that is NULL is left out. */
typedef struct {
  void *row_offsets, *columns, *values; /* the values have the matrix's type */
  int64_t capacity;                     /* of columns and of values: at least the facts' nnz */
  weft_type offset_type, column_type;
  int index_base;
  int64_t reserved[8];
} weft_csr_arrays;

/* Writes the whole matrix, with each row sorted by column and duplicates side by side. Complete on return. */
WEFT_API weft_status weft_matrix_to_csr(weft_engine *engine, const weft_matrix *matrix,
                                        const weft_csr_arrays *arrays);

/* Writes the two index arrays that the matrix was made from, in their order, to host or device memory: as
 * WEFT_I32 or WEFT_I64, and counted from 0. For CSR and BSR `rows` gets the offsets, and for CSC `columns`
 * does. A matrix that is updatable or has no entries is WEFT_ERROR_ARGUMENT. Complete on return. */
WEFT_API weft_status weft_matrix_get_indices(weft_engine *engine, const weft_matrix *matrix, weft_type type,
                                             void *rows, void *columns);

/* Encodes op(A) if no engine has yet, loads the kernels and makes this engine's scratch. weft_spmv does this
 * at first use, except while a CUDA graph is being captured. */
WEFT_API weft_status weft_matrix_prepare(weft_engine *engine, const weft_matrix *matrix, weft_op op);

WEFT_API weft_status weft_matrix_get_facts(const weft_matrix *matrix, weft_matrix_facts *facts);

/* Waits for work in flight. A CUDA graph that uses the matrix stays valid. NULL does nothing. */
WEFT_API void weft_matrix_destroy(weft_matrix *matrix);

/* Lower-case names, or NULL past the last value. */
WEFT_API const char *weft_layout_name(weft_layout layout);
WEFT_API const char *weft_gather_name(weft_gather gather);

#ifdef __cplusplus
}
#endif

#endif
