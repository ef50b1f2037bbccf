/* A matrix holds an encoding for each variant that a call has needed. */
#ifndef WEFT_MATRIX_ENCODINGS_H
#define WEFT_MATRIX_ENCODINGS_H

#include "api/handles.h"

static inline bool op_transposes(weft_op op) { return op == WEFT_OP_TRANSPOSE || op == WEFT_OP_ADJOINT; }

static inline matrix_variant variant_for(weft_op op, weft_type type) {
  return (matrix_variant){.type = type,
                          .transposed = op_transposes(op),
                          .conjugated = op == WEFT_OP_ADJOINT || op == WEFT_OP_CONJUGATE};
}

/* Fails if either is NULL, or if they are on different devices. */
weft_status check_pair(const weft_engine *engine, const weft_matrix *matrix);

/* Makes the original, in a matrix that has nothing but its options yet. */
weft_status encodings_create(weft_engine *engine, weft_matrix *matrix, const input_matrix *input);

/* The engine's binding to that variant, both made at first use. Any thread may call it, and finding them
 * takes no lock. `facts` may be NULL. */
weft_status encodings_bind(weft_engine *engine, const weft_matrix *matrix, matrix_variant variant,
                           backend_binding **bound, weft_matrix_facts *facts);

/* Gives every encoding the new values, or on failure none. */
weft_status encodings_update(weft_engine *engine, weft_matrix *matrix, const void *values);

/* Waits for work in flight. */
void encodings_destroy(weft_matrix *matrix);

#endif
