/* The forms of a matrix that no back end knows: blocks on the way in, 16-bit values on the way out, and a
 * symmetry that nobody declared. */
#ifndef WEFT_MATRIX_FORMS_H
#define WEFT_MATRIX_FORMS_H

#include "base/arena.h"

/* As csr_backend's `sort`, for the matrix itself, from input that has blocks. */
weft_status csr_of_blocks(weft_engine *engine, const input_matrix *input, bool with_origins,
                          csr_matrix *sorted);

/* As csr_backend's `write`, with the values in `type`: their own, or for floats one of 16 bits. */
weft_status csr_write_as(weft_engine *engine, const csr_matrix *a, weft_type type,
                         const weft_csr_arrays *arrays);

/* Whether a square, sorted owner is its own transpose, bit for bit and duplicate for duplicate. It waits. */
weft_status csr_is_symmetric(arena *scratch, const csr_matrix *a, bool *is_symmetric);

#endif
