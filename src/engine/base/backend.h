/* What the API asks of a back end. The API has checked all that needs no look inside an array, and has
 * replaced default types by real ones. A call that fails leaves nothing allocated. */
#ifndef WEFT_BASE_BACKEND_H
#define WEFT_BASE_BACKEND_H

#include "base/input.h"
#include "base/precision.h"

/* Each back end casts these to structs of its own. */
typedef struct backend_engine backend_engine;   /* a device and a queue of work */
typedef struct backend_matrix backend_matrix;   /* an encoded matrix, which outlives any engine */
typedef struct backend_binding backend_binding; /* one engine's kernels and scratch for one matrix */

struct sampled_work;

/* y = alpha A x + beta y_in. x may be NULL if alpha is zero on the host or A has no columns. */
typedef struct {
  const void *alpha, *x, *beta;
  void *y;
  const void *y_in; /* NULL: y itself */
  bool alpha_on_device, beta_on_device;
  weft_type half_type; /* unless 0, that of x and y, where the matrix and the scalars are floats */

  /* Only for a matrix that was derived for several columns. */
  bool column_major;
  int64_t columns, ldx, ldy;
} product;

static inline weft_type vector_type_of(const product *work, weft_type scalars) {
  return work->half_type ? work->half_type : scalars;
}

static inline bool reads_y(const product *work, weft_type scalars) {
  return work->beta_on_device || !scalar_is_zero(scalars, work->beta);
}

/* A vector, or several, as `count` runs of `length` elements that start `stride` apart. */
typedef struct {
  int64_t count, length, stride;
} dense_runs;

/* Of x or y, which has `rows` rows and the leading dimension `ld`. */
static inline dense_runs runs_of(const product *work, int64_t rows, int64_t ld) {
  if (!work->columns) return (dense_runs){1, rows, rows};
  return work->column_major ? (dense_runs){work->columns, rows, ld} : (dense_runs){rows, work->columns, ld};
}

/* The elements from the first to the last. */
static inline int64_t runs_span(dense_runs runs) {
  return runs.count && runs.length ? (runs.count - 1) * runs.stride + runs.length : 0;
}

/* Copies the runs within host memory, and leaves what is between them alone. */
void runs_copy(dense_runs runs, size_t element_bytes, void *to, const void *from);

/* The order of the entries within the rows of a decoded matrix. */
typedef enum {
  ROWS_AS_ENCODED, /* as they were encoded, if the encoding `decodes_in_order`. Only for the matrix itself */
  ROWS_IN_ANY_ORDER,
  ROWS_SORTED /* by column, with duplicates in their order */
} row_order;

typedef struct {
  csr_matrix *csr; /* an owner, whose arrays the encoder may take over, or the user's unchecked arrays */
  operand_kind operand;
  bool may_borrow;     /* the user's arrays outlast the encoding */
  bool is_sorted;      /* its rows are known to be */
  bool is_transpose;   /* made from another encoding, and so held to a peak of memory */
  value_source source; /* of later values */
  const weft_matrix_options *options;
} encode_request;

/* Where a back end leaves an encoding. It fills in the facts from `layout` on. */
typedef struct {
  backend_matrix *matrix;
  weft_matrix_facts facts;
  bool decodes_in_order;
} encoded_matrix;

/* Each is complete on return, and leaves a result that is to be freed even if it fails. */
typedef struct {
  /* Checks the input, and makes CSR of that variant of it: sorted, with duplicates in their order.
   * `was_sorted` says that no entry has moved, as far as that is known. */
  weft_status (*sort)(backend_engine *engine, const input_matrix *input, matrix_variant variant,
                      bool with_origins, csr_matrix *sorted, bool *was_sorted);

  /* Adds the duplicates of a sorted owner, in their order. If it has both those and origins, the origins move
   * to `terms`, an owner with a row for each sum. */
  weft_status (*merge)(backend_engine *engine, csr_matrix *a, csr_matrix *terms);

  weft_status (*write)(backend_engine *engine, const csr_matrix *a, const weft_csr_arrays *arrays);
} csr_backend;

typedef struct {
  /* Fails, saying why, if there is no device. */
  weft_status (*device_count)(int *count);
  weft_status (*device_facts)(int ordinal, weft_device_facts *facts);

  weft_status (*open)(int ordinal, backend_engine **engine);
  weft_status (*set_stream)(backend_engine *engine, void *stream);
  weft_status (*set_allocator)(backend_engine *engine, const weft_allocator *allocator); /* NULL on the CPU */
  weft_status (*synchronize)(backend_engine *engine);
  void (*close)(backend_engine *engine);

  /* Fails if nothing can be prepared just now. It takes no lock. */
  weft_status (*may_prepare)(backend_engine *engine);

  /* Both are complete on return, the second unless an arena is open. Free the CSR even if that fails. */
  weft_status (*encode)(backend_engine *engine, const encode_request *request, encoded_matrix *encoded);
  weft_status (*decode)(backend_engine *engine, const backend_matrix *matrix, matrix_variant variant,
                        row_order order, bool with_origins, csr_matrix *decoded);

  /* Optional: may give a call with several columns another encoding than that of their order. The matrix
   * has entries. */
  void (*choose_encoding)(const weft_matrix_facts *facts, const weft_matrix_options *options,
                          const product *work, matrix_variant *variant);

  /* Optional: makes an encoding for one order of columns read the entries of that variant's OPERAND_WIDE one,
   * which must last as long, and free its own. Its results stay the same, and it can no longer be decoded. It
   * changes `facts` to match, and does nothing while a graph uses the encoding. */
  void (*share_entries)(backend_matrix *matrix, backend_matrix *plain, weft_matrix_facts *facts);

  /* Fails if new values could not take the place of this encoding's, since a graph uses it. */
  weft_status (*may_replace)(backend_engine *engine, const backend_matrix *matrix);

  /* Gives the encodings of an updatable matrix new values in place, and says whether a graph has captured
   * that.
   */
  weft_status (*refresh)(backend_engine *engine, backend_matrix *const *matrices, int count,
                         const void *values, bool *captured);
  void (*release)(backend_matrix *matrix);

  /* A binding goes before its engine and its matrix do. `unbind` waits for the binding's work in flight,
   * and may come from another thread than the one that is using the engine. */
  weft_status (*bind)(backend_engine *engine, const backend_matrix *matrix, backend_binding **binding);
  void (*unbind)(backend_binding *binding);

  /* Optional: makes now what a call of that shape and type would make at its first use. */
  weft_status (*prepare_call)(backend_binding *binding, const product *work);
  weft_status (*multiply)(backend_binding *binding, const product *work);
  weft_status (*sample)(backend_engine *engine, const struct sampled_work *work);

  /* NULL where the sweep of matrix/forms.h, which searches for each entry's mirror, is the quicker way. */
  weft_status (*is_symmetric)(const csr_matrix *a, bool *is_symmetric);

  csr_backend csr;
  const struct algebra_backend *algebra;
  const struct arena_backend *arenas;
  const struct dense_backend *dense;
  const struct sweep_backend *sweeps;
  const struct triangular_backend *triangular;
  const struct user_kernel_backend *user_kernels; /* NULL on the CPU */
} backend;

#endif
