/* Checks of arguments that more than one call takes. None looks inside an array. */
#ifndef WEFT_API_ARGUMENTS_H
#define WEFT_API_ARGUMENTS_H

#include <weft/matrix.h>

#include "base/error.h"
#include "matrix/matrix.h"

/* Has the value of a status, whose message names the argument as the code does. */
#define REQUIRED(pointer) ((pointer) ? WEFT_OK : FAIL(WEFT_ERROR_ARGUMENT, "%s is NULL", #pointer))

#define RESERVED_IS_ZERO(pointer)                                                                            \
  check_reserved(#pointer, (pointer)->reserved, sizeof(pointer)->reserved / sizeof(int64_t))
weft_status check_reserved(const char *owner, const int64_t *reserved, size_t count);

/* So that no count of bytes overflows. */
#define MOST_ENTRIES (INT64_C(1) << 56)

weft_status check_op(weft_op op);
weft_status check_extent(const char *name, int64_t size, int64_t limit);

/* Fails if either is NULL, or if they are on different devices. */
weft_status check_pair(const weft_engine *engine, const weft_matrix *matrix);

/* For a call that takes no 16-bit type. */
weft_status check_not_half(const char *name, weft_type type);

/* For the type of the vectors that a matrix is multiplied by. */
weft_status check_vector_type(weft_type type, weft_type matrix_type);

/* As in C, a complex number is aligned like its parts. */
static inline size_t type_alignment(weft_type type) { return weft_type_size(type) / (size_t)parts_of(type); }

/* An array that is not `needed` may be NULL. */
static inline weft_status check_array(const char *name, const void *array, bool needed, size_t alignment) {
  if (!array && needed) return FAIL(WEFT_ERROR_ARGUMENT, "%s is NULL", name);
  if ((uintptr_t)array & (alignment - 1))
    return FAIL(WEFT_ERROR_ARGUMENT, "%s is at %p, which is not aligned to %zu bytes", name, array,
                alignment);
  return WEFT_OK;
}

/* These two put real types in place of the defaults. */
weft_status check_index_type(const char *name, weft_type *type);
weft_status check_input(input_matrix *input);

weft_status check_index_base(int base);

/* Copies `csr` to `checked`, with real types in place of the defaults. */
weft_status check_csr(const weft_csr *csr, weft_csr *checked);

/* For what the CPU is to read or write. NULL passes. */
weft_status check_on_host(const char *name, const void *array);
weft_status check_csr_on_host(const weft_csr *csr);

/* For what the engine is to read or write. NULL passes. */
weft_status check_place(const weft_engine *engine, const char *name, const void *array);
weft_status check_input_place(const weft_engine *engine, const input_matrix *input);

/* For arrays that are to take `nnz` entries of `type`. It puts real types in place of the defaults. */
weft_status check_arrays(const weft_engine *engine, int64_t nnz, weft_type type, weft_csr_arrays *arrays);

weft_status check_dense_order(weft_order order);

/* Of a dense operand with `rows` rows. It replaces a leading dimension of 0 by the least. */
weft_status check_leading(const char *name, const product *work, int64_t rows, int64_t *ld);

/* Fails if `input`, which may be NULL, overlaps `result`. The caller knows them as `name` and `output`. */
weft_status check_runs_apart(weft_type type, const char *name, const void *input, dense_runs read,
                             const char *output, const void *result, dense_runs written);

#endif
