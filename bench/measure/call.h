/* The call that a benchmark times: Y = op(A) X, or X Y^T on the pattern of A, without gaps in X or Y. */
#ifndef WEFT_BENCH_CALL_H
#define WEFT_BENCH_CALL_H

#include "support/failure.h"

typedef struct {
  weft_op op;
  int columns;
  weft_order order;
  bool back_to_back; /* with no other kernel in between, as it always is on the CPU */
  bool transient;    /* each call also makes the matrix, and destroys it */
  bool sampled;      /* SDDMM */
} bench_call;

/* The words of --op and --order, or NULL past the last. */
const char *op_name(weft_op op);
const char *order_name(weft_order order);

/* "in a loop", "back to back". */
const char *timing_name(const bench_call *call);

/* "y = A x", "Y = A^T X, 8 row-major columns". */
typedef struct {
  char text[64];
} call_words;
call_words call_in_words(const bench_call *call);

static inline bool call_transposes(const bench_call *call) {
  return call->op == WEFT_OP_TRANSPOSE || call->op == WEFT_OP_ADJOINT;
}

/* Where element (i, j) is in an X or a Y of `rows` rows. */
static inline int64_t call_position(const bench_call *call, int64_t rows, int64_t i, int64_t j) {
  return call->order == WEFT_ROW_MAJOR ? i * call->columns + j : i + j * rows;
}

static inline int64_t call_leading(const bench_call *call, int64_t rows) {
  return call->order == WEFT_ROW_MAJOR ? call->columns : rows;
}

/* SDDMM's X and Y share an array. This is the row at which Y begins, which is aligned as X is. */
static inline int64_t call_y_row(const weft_csr *a) { return (a->rows + 255) / 256 * 256; }

/* op(A) written out, without the library's help, in new arrays. Free them even if this fails. */
bool write_out_op(const bench_call *call, const weft_csr *a, weft_csr *applied);

#endif
