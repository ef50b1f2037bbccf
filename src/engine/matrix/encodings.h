/* A matrix's encodings, as calls and threads see them. It holds one for each variant that a call
 * has needed: the original is made from the input, and the others from what that, or the encoding
 * that took its place, decodes to. */
#ifndef WEFT_MATRIX_ENCODINGS_H
#define WEFT_MATRIX_ENCODINGS_H

#include "matrix/matrix.h"

static inline bool op_transposes(weft_op op) { return op == WEFT_OP_TRANSPOSE || op == WEFT_OP_ADJOINT; }

static inline matrix_variant variant_for(weft_op op, weft_type type) {
  return (matrix_variant){.type = type,
                          .transposed = op_transposes(op),
                          .conjugated = op == WEFT_OP_ADJOINT || op == WEFT_OP_CONJUGATE};
}

/* The input and the options have been checked, but for the arrays' contents. Release the matrix's `owners`.
 */
weft_status matrix_create(weft_engine *engine, const input_matrix *input, const weft_matrix_options *options,
                          weft_matrix **created);

/* The matrix as CSR in the engine's memory. Free that even if this fails: within an arena, by csr_drop(). */
weft_status matrix_decode(weft_engine *engine, const weft_matrix *matrix, matrix_variant variant,
                          row_order order, csr_matrix *decoded);

/* As weft_matrix_get_indices, for a matrix that has entries and is not updatable. */
weft_status matrix_write_indices(weft_engine *engine, const weft_matrix *matrix, weft_type type,
                                 void *const arrays[AXES]);

/* The engine's binding to that variant, both made at first use. Any thread may call it, and finding them
 * takes no lock. `facts` may be NULL. */
weft_status encodings_bind(weft_engine *engine, const weft_matrix *matrix, matrix_variant variant,
                           backend_binding **bound, weft_matrix_facts *facts);

/* Gives every encoding the new values, or on failure none. */
weft_status encodings_update(weft_engine *engine, weft_matrix *matrix, const void *values);

#endif
