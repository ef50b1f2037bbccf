/* Results against the library's reference. */
#ifndef WEFT_BENCH_VERIFY_H
#define WEFT_BENCH_VERIFY_H

#include "support/failure.h"
#include "support/values.h"

/* Fills a vector with NaN, which shows a row that a multiply has skipped or a y that it should not have read.
 */
void poison(void *vector, weft_type type, int64_t length);

/* Fails, naming the worst row, unless y = alpha A x + beta y_before within the contract's bound. Raises
 * `worst_error`, if it is given, to that row's error over its bound. */
bool verify(const weft_csr *a, double complex alpha, const void *x, double complex beta, const void *y_before,
            const void *y, double *worst_error);

#endif
