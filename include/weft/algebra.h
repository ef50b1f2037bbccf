/* Products, sums and other functions of sparse matrices, which give sparse matrices.
 *
 * An operand's entries are sorted and its duplicates added first. A result is sorted and has no duplicates,
 * and keeps the entries that come to zero. Each call follows the engine's earlier work, and is complete on
 * return. */
#ifndef WEFT_ALGEBRA_H
#define WEFT_ALGEBRA_H

#include <weft/matrix.h>

#ifdef __cplusplus
extern "C" {
#endif

/* op(A), where A is either CSR arrays, in host or device memory, or a matrix. The other is NULL. */
typedef struct {
  const weft_csr *csr;
  const weft_matrix *matrix;
  weft_op op;
  int64_t reserved[5];
} weft_operand;

/* Called once, when a result's entries have been counted, to fill in the zeroed `arrays`. It may use the
 * engine. Any other status than WEFT_OK ends the call, which returns it. The arrays are yours to free, even
 * if the call then fails, and must not overlap an operand's. */
typedef weft_status weft_allocate_callback(void *context, int64_t nnz, weft_csr_arrays *arrays);

/* Where a result goes: to a new matrix, or to the arrays that `allocate` gives. The other is NULL. */
typedef struct {
  weft_matrix **matrix;
  const weft_matrix_options *options; /* for that matrix, or NULL */
  weft_allocate_callback *allocate;
  void *context;
  weft_type value_type; /* by default the narrowest that holds the operands' values */
  int64_t reserved[8];
} weft_result;

/* C = A B */
WEFT_API weft_status weft_spgemm(weft_engine *engine, const weft_operand *a, const weft_operand *b,
                                 const weft_result *c);

/* The values of A B alone, where `c` is an earlier result with the same pattern, or with more entries, which
 * become zero. `values` is host or device memory, of c's type and in its sorted order, as weft_matrix_update
 * takes them. It may be c's own array. A term that has no place is WEFT_ERROR_ARGUMENT. */
WEFT_API weft_status weft_spgemm_values(weft_engine *engine, const weft_operand *a, const weft_operand *b,
                                        const weft_operand *c, void *values);

/* C = alpha A + beta B. The scalars have C's type, and are in host memory. NULL is 1. */
WEFT_API weft_status weft_sparse_add(weft_engine *engine, const void *alpha, const weft_operand *a,
                                     const void *beta, const weft_operand *b, const weft_result *c);

/* C = alpha diag(left) A diag(right). All three have C's type, and NULL is 1. alpha is in host memory; the
 * vectors, with an element for each row and for each column, in host or device memory. */
WEFT_API weft_status weft_sparse_scale(weft_engine *engine, const void *alpha, const void *left,
                                       const weft_operand *a, const void *right, const weft_result *c);

typedef enum { WEFT_MAP_SAME = 0, WEFT_MAP_ABS, WEFT_MAP_REAL, WEFT_MAP_IMAGINARY } weft_map;

/* Each entry of C is that function of A's, rounded to C's type, which may be narrower. All but the first are
 * real, and so by default is C. A real C cannot take complex values. */
WEFT_API weft_status weft_sparse_map(weft_engine *engine, weft_map function, const weft_operand *a,
                                     const weft_result *c);

/* Writes each entry (i, i + offset) that lies within A, or zero where there is none. `diagonal` has A's type,
 * and is host or device memory. */
WEFT_API weft_status weft_sparse_diagonal(weft_engine *engine, const weft_operand *a, int64_t offset,
                                          void *diagonal);

#ifdef __cplusplus
}
#endif

#endif
