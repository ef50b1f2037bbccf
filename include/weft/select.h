/* Picking elements, by index or by size. These take vectors of any weft_type. */
#ifndef WEFT_SELECT_H
#define WEFT_SELECT_H

#include <weft/blas.h>

#ifdef __cplusplus
extern "C" {
#endif

/* out[i] = source[indices[i]], for every one of the WEFT_I32 or WEFT_I64 indices. A negative index counts
 * from the end. An index out of range is never followed: its output is left alone, and the others are
 * written.
 *
 * `bad_position` gets the position of the first such index, or -1. If it is NULL or in host memory, the call
 * waits, and such an index is an error. If it is in a GPU's memory, the call is asynchronous, and succeeds.
 */
WEFT_API weft_status weft_take(weft_engine *engine, const weft_vector *source, const weft_vector *indices,
                               weft_vector *out, int64_t *bad_position);

/* The same for whole rows of a rows x cols matrix. `out` has the same order, and a row for each index. */
WEFT_API weft_status weft_take_rows(weft_engine *engine, weft_order order, int64_t rows, int64_t cols,
                                    const weft_vector *source, int64_t ld_source, const weft_vector *indices,
                                    weft_vector *out, int64_t ld_out, int64_t *bad_position);

/* Complex numbers can be compared only by magnitude. Either way, the maximum is the element itself. */
typedef enum { WEFT_BY_VALUE = 0, WEFT_BY_MAGNITUDE } weft_comparison;

/* The largest of n elements, n > 0, and its position from 0. The first maximum wins, and NaN beats any
 * number. Either result may be NULL. One in host memory is waited for; one in the device's memory is not. */
WEFT_API weft_status weft_argmax(weft_engine *engine, weft_comparison by, int64_t n, const weft_vector *x,
                                 int64_t incx, void *maximum, int64_t *position);

/* The same for each column of a matrix (axis 0) or each row (axis 1), asynchronously. `positions` is
 * WEFT_I64. Either result may be NULL. */
WEFT_API weft_status weft_argmax_along(weft_engine *engine, weft_comparison by, weft_order order,
                                       int64_t rows, int64_t cols, const weft_vector *a, int64_t lda,
                                       int axis, weft_vector *maxima, weft_vector *positions);

#ifdef __cplusplus
}
#endif

#endif
