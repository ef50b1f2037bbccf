/* The original, the encoding for y = A x that is made from the input, and what is kept of that input's order.
 */
#ifndef WEFT_MATRIX_ORIGINAL_H
#define WEFT_MATRIX_ORIGINAL_H

#include "matrix/set.h"

/* Begins a set that is zeroed. Free it even if this fails. */
weft_status original_encode(weft_engine *engine, weft_matrix *matrix, const input_matrix *input,
                            encoding_set *set);

/* Index arrays in the order of the input's values, for a matrix that is not updatable. They may be those of
 * `decoded`, which is to be freed even if this fails. */
weft_status original_input(weft_engine *engine, const weft_matrix *matrix, const encoding_set *set,
                           csr_matrix *decoded, input_matrix *input);

/* Puts another encoding in the place of an original that no call has used. */
weft_status original_drop(weft_engine *engine, const weft_matrix *matrix, encoding_set *set, int key,
                          encoding *successor);

#endif
